use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::path::name_of;
use evo_core::text::pattern;
use regex::Regex;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::tree::{Tree, is_aside};

pub const LINT: Lint = Lint {
    name: "style-mismatch",
    category: Category::Stale,
    about: "A claim about indentation, quotes, semicolons or line length that the formatter's settings contradict or, where there are none, nearly all of the code.",
    find,
};

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Indent,
    IndentWidth,
    Quotes,
    Semicolons,
    LineLength,
}

/// What a setting or the code shows, and where.
struct Practice {
    value: String,
    source: String,
}

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let claims = pattern!(concat!(
        r"(?i)(?<length>[0-9]{2,3})[- ](?:char(?:acter)?s?|columns?) (?:lines?|max|limit|per line)|line[- ](?:length|width|limit)[^0-9\n.]{0,14}(?<length2>[0-9]{2,3})",
        r"|(?-u:\b)(?<width>[248])[- ]spaces?(?: for)? indent|indent[a-z]*(?: with| is| by|:)?\** (?<width2>[248]) spaces",
        r"|(?<tabs>(?:use |uses )tabs|tabs? (?:for )?indent|indent[a-z]*(?: with|:)\** tabs)",
        r"|(?<quotes>single|double)[- ]quotes|(?<no_semicolons>(?:no|omit|without|never use|don't use) semicolons)|(?<semicolons>(?:always use|use|require|with) semicolons)",
    ));
    let other_text = pattern!(
        r"commit|subject|message|title|description|markdown|yaml|json|makefile|shell|bash|sql|html|jsx|toml|docstring|comment|escap|heredoc|changelog|argument"
    );
    let of_document = |document: &'a Document| {
        let judge = |found: regex::Captures| {
            let group = |name: &str| {
                found.name(name).or(found.name(&format!("{name}2"))).map(|it| it.as_str().to_lowercase())
            };
            let stated = [
                (Aspect::LineLength, group("length")),
                (
                    Aspect::Indent,
                    group("width").map(|_| "spaces".into()).or(group("tabs").map(|_| "tabs".into())),
                ),
                (Aspect::IndentWidth, group("width")),
                (Aspect::Quotes, group("quotes")),
                (
                    Aspect::Semicolons,
                    group("semicolons")
                        .map(|_| "semicolons".into())
                        .or(group("no_semicolons").map(|_| "no semicolons".into())),
                ),
            ];
            let place = found.get_match().range();
            let (before, after) = document.sentence(&place);
            let around = format!("{before} {after} {}", document.heading_over(place.start));
            let is_denied = pattern!(r"(?:not|never|n't|avoid|over|than|of)(?: use)? *\z").is_match(&before);
            (document.outline.is_prose(place.start)
                && !other_text.is_match(&around)
                && !is_denied
                && !document.is_historical(&place))
            .then_some(())?;
            let contradiction = |(aspect, value): (Aspect, Option<String>)| {
                let (value, practices) = (value?, practices(subject.tree, aspect, &around));
                practices
                    .iter()
                    .all(|practice| practice.value != value)
                    .then(|| practices.into_iter().next())?
            };
            let practice = stated.into_iter().find_map(contradiction)?;
            let written = &document.text[place.clone()];
            let swappable =
                group("length").or(group("quotes")).or(group("width").filter(|_| practice.value != "tabs"));
            let fix = swappable
                .filter(|old| written.contains(old.as_str()))
                .map(|old| written.replacen(&old, &practice.value, 1));
            Some(
                document
                    .hit(place, format!("the project does not follow \"{written}\""), practice.source)
                    .replaced_by(fix),
            )
        };
        claims.captures_iter(&document.text).filter_map(judge).collect::<Vec<_>>()
    };
    subject
        .documents
        .iter()
        .filter(|it| matches!(it.role, Role::Memory | Role::Rule | Role::Skill | Role::Lesson))
        .flat_map(of_document)
        .collect()
}

/// A language's words, the files that configure its formatter, and its extensions.
const LANGUAGES: [(&str, &str, &str); 4] = [
    ("typescript javascript prettier biome", ".prettierrc prettier.config biome.json", "ts tsx js jsx mjs"),
    ("python black ruff", "pyproject.toml ruff.toml .ruff.toml .flake8", "py"),
    ("rust rustfmt", "rustfmt.toml .rustfmt.toml", "rs"),
    ("go gofmt golang", "", "go"),
];

fn practices(tree: &Tree, aspect: Aspect, words: &str) -> Vec<Practice> {
    let is_named = |(names, ..): &&(&str, &str, &str)| {
        words.split(|c: char| !c.is_alphanumeric()).any(|word| names.split(' ').any(|name| name == word))
    };
    let languages: Vec<_> =
        LANGUAGES.iter().filter(|it| is_named(it) || !LANGUAGES.iter().any(|any| is_named(&any))).collect();
    let own_files = || tree.files.iter().filter(|path| !is_aside(path));
    let is_settings = |path: &&String| {
        *path == ".editorconfig"
            || languages
                .iter()
                .flat_map(|it| it.1.split_whitespace())
                .any(|start| name_of(path).starts_with(start))
    };
    let mut set = Vec::new();
    for path in own_files().filter(is_settings) {
        let text = tree.text(path).unwrap_or_default();
        set.extend(setting(aspect).captures_iter(&text).map(|found| Practice {
            value: meaning(aspect, &found[1]),
            source: format!("{path} sets {}", found[0].replace('"', "")),
        }));
    }
    if !set.is_empty() {
        return set;
    }
    let is_source = |path: &&String| {
        languages.iter().flat_map(|it| it.2.split(' ')).any(|extension| {
            path.ends_with(&format!(".{extension}"))
                && (aspect == Aspect::Indent || ["ts", "js", "tsx", "jsx"].contains(&extension))
        })
    };
    let sources: Vec<&String> = own_files().filter(is_source).collect();
    let sample = sources.iter().step_by(sources.len().div_ceil(60).max(1));
    let habits: Vec<&str> = sample.filter_map(|path| habit(aspect, &tree.text(path)?)).collect();
    let count = |value: &str| habits.iter().filter(|habit| **habit == value).count();
    let usual = habits.iter().find(|value| habits.len() >= 3 && 10 * count(value) >= 9 * habits.len());
    Vec::from_iter(usual.map(|value| Practice {
        value: (*value).into(),
        source: format!("{} of {} source files looked at have: {value}", count(value), habits.len()),
    }))
}

fn setting(aspect: Aspect) -> &'static Regex {
    match aspect {
        Aspect::Indent => {
            pattern!(r#"(?:useTabs|hard_tabs|indent[_-]?[sS]tyle)"? *[:=] *["']?(true|false|tab|space)"#)
        }
        Aspect::IndentWidth => {
            pattern!(r#"(?:tabWidth|indent[_-]?(?:size|[wW]idth)|tab_spaces)"? *[:=] *([0-9]+)"#)
        }
        Aspect::Quotes => {
            pattern!(r#"(?-u:\b)(?:singleQuote|quote-?[sS]tyle)"? *[:=] *["']?(true|false|single|double)"#)
        }
        Aspect::Semicolons => {
            pattern!(r#"(?-u:\b)semi(?:colons)?"? *[:=] *["']?(true|false|always|asNeeded)"#)
        }
        Aspect::LineLength => {
            pattern!(r#"(?:printWidth|lineWidth|line[_-]length|max_width)"? *[:=] *([0-9]+)"#)
        }
    }
}

fn meaning(aspect: Aspect, value: &str) -> String {
    match (aspect, value) {
        (Aspect::Indent, "true" | "tab") => "tabs",
        (Aspect::Indent, _) => "spaces",
        (Aspect::Quotes, "true") => "single",
        (Aspect::Quotes, "false") => "double",
        (Aspect::Semicolons, "true" | "always") => "semicolons",
        (Aspect::Semicolons, _) => "no semicolons",
        _ => value,
    }
    .into()
}

/// What most lines of a source file do, if it has any that show it.
fn habit(aspect: Aspect, source: &str) -> Option<&'static str> {
    let (one, other) = match aspect {
        Aspect::Indent => ((pattern!(r"(?m)^\t"), "tabs"), (pattern!(r"(?m)^  "), "spaces")),
        Aspect::Quotes => {
            ((pattern!(r"(?:from|=|\() ?'"), "single"), (pattern!(r#"(?:from |= |\()""#), "double"))
        }
        Aspect::Semicolons => (
            (pattern!(r"(?mR);$"), "semicolons"),
            (
                pattern!(r#"(?mR)^\s*(?:import|const|let|return|export const) .*[A-Za-z0-9)'"\]]$"#),
                "no semicolons",
            ),
        ),
        Aspect::IndentWidth | Aspect::LineLength => return None,
    };
    let [ones, others] = [one.0, other.0].map(|pattern| pattern.find_iter(source).count());
    (ones != others).then_some(if ones > others { one.1 } else { other.1 })
}

//! Finds claims about code style that the formatter or the code contradicts.

use std::sync::Arc;

use std::collections::HashMap;

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::path::name_of;
use evo_core::text::pattern;
use regex::{Captures, Regex};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::tree::{Tree, is_aside};

pub const LINT: Lint = Lint {
    name: "style-mismatch",
    category: Category::Stale,
    about: "A claim about indentation, quotes, semicolons or line length that the formatter's settings contradict or, where there are none, nearly all of the code.",
    find,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    Indent,
    IndentWidth,
    Quotes,
    Semicolons,
    LineLength,
}

/// What a setting or the code shows, and where.
#[derive(Clone)]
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
    let mut known = KnownPractices::new();
    let mut hits = Vec::new();
    for document in subject.documents {
        if matches!(document.role, Role::Memory | Role::Rule | Role::Skill | Role::Lesson) {
            let found = claims.captures_iter(&document.text);
            hits.extend(found.filter_map(|claim| judge(subject.tree, &mut known, document, &claim)));
        }
    }
    hits
}

/// Finding a practice reads many files, so each is found once.
type KnownPractices = HashMap<(Aspect, Vec<Language>), Vec<Practice>>;

fn judge<'a>(
    tree: &Tree,
    known: &mut KnownPractices,
    document: &'a Document,
    claim: &Captures,
) -> Option<Hit<'a>> {
    let other_text = pattern!(
        r"commit|subject|message|title|description|markdown|yaml|json|makefile|shell|bash|sql|html|jsx|toml|docstring|comment|escap|heredoc|changelog|argument"
    );
    let place = claim.get_match().range();
    let (before, after) = document.sentence(&place);
    let around = format!("{before} {after} {}", document.heading_over(place.start));
    let is_denied = pattern!(r"(?:not|never|n't|avoid|over|than|of)(?: use)? *\z").is_match(&before);
    if !document.outline.is_prose(place.start)
        || other_text.is_match(&around)
        || is_denied
        || document.is_historical(&place)
    {
        return None;
    }
    let languages = languages_meant(&around);
    let practice = stated(claim).find_map(|(aspect, value)| {
        let practices =
            known.entry((aspect, languages.clone())).or_insert_with(|| practices(tree, aspect, &languages));
        let is_followed = practices.iter().any(|practice| practice.value == value);
        practices.first().filter(|_| !is_followed).cloned()
    })?;
    let written = &document.text[place.clone()];
    let width = group(claim, "width").filter(|_| practice.value != "tabs");
    let swappable = group(claim, "length").or(group(claim, "quotes")).or(width);
    let fix = swappable
        .filter(|old| written.contains(old.as_str()))
        .map(|old| written.replacen(&old, &practice.value, 1));
    let message = format!("the project does not follow \"{written}\"");
    Some(document.hit(place, message, practice.source).replaced_by(fix))
}

/// A group's name cannot be used twice in a pattern, so its second wording ends in 2.
fn group(claim: &Captures, name: &str) -> Option<String> {
    let found = claim.name(name).or(claim.name(&format!("{name}2")))?;
    Some(found.as_str().to_lowercase())
}

/// The value that a claim gives to each aspect that it speaks of.
fn stated(claim: &Captures) -> impl Iterator<Item = (Aspect, String)> {
    let implies = |name: &str, value: &str| group(claim, name).map(|_| value.to_owned());
    let values = [
        (Aspect::LineLength, group(claim, "length")),
        (Aspect::Indent, implies("width", "spaces").or(implies("tabs", "tabs"))),
        (Aspect::IndentWidth, group(claim, "width")),
        (Aspect::Quotes, group(claim, "quotes")),
        (Aspect::Semicolons, implies("semicolons", "semicolons")),
        (Aspect::Semicolons, implies("no_semicolons", "no semicolons")),
    ];
    values.into_iter().filter_map(|(aspect, value)| Some((aspect, value?)))
}

/// A language's words, the files that configure its formatter, and its extensions.
type Language = (&'static str, &'static str, &'static str);

const LANGUAGES: [Language; 4] = [
    ("typescript javascript prettier biome", ".prettierrc prettier.config biome.json", "ts tsx js jsx mjs"),
    ("python black ruff", "pyproject.toml ruff.toml .ruff.toml .flake8", "py"),
    ("rust rustfmt", "rustfmt.toml .rustfmt.toml", "rs"),
    ("go gofmt golang", "", "go"),
];

/// Those that the words name, or else all.
fn languages_meant(words: &str) -> Vec<Language> {
    let is_named = |(names, ..): &Language| {
        words.split(|c: char| !c.is_alphanumeric()).any(|word| names.split(' ').any(|name| name == word))
    };
    let named: Vec<Language> = LANGUAGES.into_iter().filter(is_named).collect();
    if named.is_empty() { LANGUAGES.into() } else { named }
}

fn practices(tree: &Tree, aspect: Aspect, languages: &[Language]) -> Vec<Practice> {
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

fn setting(aspect: Aspect) -> Arc<Regex> {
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

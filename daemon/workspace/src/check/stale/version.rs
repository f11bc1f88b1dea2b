//! Finds versions that the manifests contradict.

use std::collections::HashMap;

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::tree::{Tree, is_aside};

pub const LINT: Lint = Lint {
    name: "wrong-version",
    category: Category::Stale,
    about: "A version of a library or a language that every manifest naming it contradicts.",
    find,
};

/// A file, a language, and where the file gives its version.
const RUNTIMES: [(&str, &str, &str); 8] = [
    ("package.json", "node", r#""node" *: *"([^"]+)""#),
    (".nvmrc", "node", r"\Av?([0-9.]+)"),
    (".node-version", "node", r"\Av?([0-9.]+)"),
    ("pyproject.toml", "python", r#"(?m)^requires-python *= *["']([^"']+)"#),
    (".python-version", "python", r"\A([0-9.]+)"),
    ("go.mod", "go", r"(?m)^go ([0-9.]+)"),
    (".ruby-version", "ruby", r"([0-9][0-9.]+)"),
    ("Cargo.toml", "rust", r#"(?m)^rust-version *= *"([^"]+)""#),
];

struct Declared {
    path: String,
    written: String,
    numbers: Vec<u32>,
    /// Any later version will do.
    is_floor: bool,
    is_runtime: bool,
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|number| number.parse().ok()).collect()
}

/// "Next.js" and `next`, "Tailwind CSS" and `tailwindcss`, are one name.
fn key(name: &str) -> String {
    let name = name.to_lowercase().replace([' ', '-', '_'], "");
    name.trim_end_matches("js").trim_end_matches('.').trim_end_matches("css").into()
}

fn declared(tree: &Tree) -> HashMap<String, Vec<Declared>> {
    let mut all = HashMap::<String, Vec<Declared>>::new();
    let mut add = |name: &str, path: &str, written: &str, is_runtime: bool| {
        let numbers = pattern!(r"[0-9]+(?:\.[0-9]+)*")
            .find(written)
            .map_or(Vec::new(), |found| numbers(found.as_str()));
        let is_floor = (written.contains('>') && !written.contains('~'))
            || written.contains('|')
            || path.ends_with("go.mod") && is_runtime
            || name == "rust";
        if !numbers.is_empty() {
            all.entry(key(name)).or_default().push(Declared {
                path: path.into(),
                written: written.into(),
                numbers,
                is_floor,
                is_runtime,
            });
        }
    };
    for (manifest, dependency) in tree.dependencies().filter(|(manifest, _)| !is_aside(&manifest.path)) {
        add(&dependency.name, &manifest.path, &dependency.version, false);
    }
    for (file, name, source) in RUNTIMES {
        let Some(text) = tree.text(file) else { continue };
        let found = regex::Regex::new(source).ok().and_then(|pattern| pattern.captures(&text));
        found.into_iter().for_each(|found| add(name, file, &found[1], true));
    }
    all
}

impl Declared {
    /// Python, Go, Ruby, Rust and whatever is still at 0 make their breaks in the second number.
    fn significant(&self, name: &str) -> usize {
        if self.numbers[0] == 0 || (self.is_runtime && name != "node") { 2 } else { 1 }
    }

    fn contradicts(&self, name: &str, stated: &[u32], or_later: bool) -> bool {
        let length = self.significant(name).min(stated.len()).min(self.numbers.len());
        match stated[..length].cmp(&self.numbers[..length]) {
            std::cmp::Ordering::Equal => false,
            // "18+" is true of a library at 19, but would let someone start with a language too old to work.
            std::cmp::Ordering::Less => !or_later || (self.is_runtime && self.is_floor),
            std::cmp::Ordering::Greater => !self.is_floor,
        }
    }
}

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let declared = declared(subject.tree);
    let statement = pattern!(
        r"((?:[A-Z][A-Za-z]* )?[A-Za-z@][A-Za-z0-9./_-]*)[*`]*(?: \(?|: |@\^?)(?:version )?(?:v|>= ?)?([0-9]+(?:\.[0-9]+)*)(\.x)?(\+| or (?:later|newer|higher|above))?"
    );
    let comparing = pattern!(
        r"(?-u:\b)(?:since|before|prior|until|older|upgrad|migrat|added in|introduced|supports?|also |works? (?:with|on)|compatib|tested|matrix|if |when |unlike|vs)"
    );
    let of_document = |document: &'a Document| {
        let judge = |found: regex::Captures| {
            let (name, version) = (found.get(1)?, found.get(2)?);
            let last_word = name.as_str().rfind(' ').map_or(0, |space| space + 1);
            let (start, key) = [0, last_word]
                .into_iter()
                .map(|skip| (name.start() + skip, key(&name.as_str()[skip..])))
                .find(|(_, key)| declared.contains_key(key))?;
            let place = start..found.get_match().end();
            let (written, (before, after)) = (&document.text[place.clone()], document.sentence(&place));
            // "express 3 ideas" and "Next 5 steps" count things.
            let is_a_count = !version.as_str().contains('.')
                && !written.contains([':', '@', '+'])
                && !written.contains(" v")
                && (!written.starts_with(char::is_uppercase)
                    || pattern!(r"\A [a-z]+s(?-u:\b)").is_match(&after)
                        && ["next", "go", "express", "node"].contains(&key.as_str()));
            let or_later = found.get(4).is_some() || written.contains(">=");
            let all = &declared[&key];
            let is_excused = is_a_count
                || after.starts_with(|c: char| c.is_alphanumeric() || "%-/".contains(c))
                || document.outline.block_at(start).is_some()
                || document.outline.is_comment(start);
            if is_excused
                || !all.iter().all(|it| it.contradicts(&key, &numbers(version.as_str()), or_later))
                || comparing.is_match(&(before + &after))
                || document.is_historical(&place)
                || document.is_hypothetical(&place)
                || document.is_negated(&place)
            {
                return None;
            }
            let truth = all.iter().min_by_key(|it| it.path.matches('/').count())?;
            let right: Vec<String> =
                truth.numbers.iter().take(numbers(version.as_str()).len()).map(u32::to_string).collect();
            let fix = format!(
                "{}{}{}",
                &document.text[start..version.start()],
                right.join("."),
                &document.text[version.end()..place.end]
            );
            Some(
                document
                    .hit(
                        place,
                        format!("`{written}` is not the version in use"),
                        format!("{} has {}", truth.path, truth.written),
                    )
                    .replaced_by(Some(fix)),
            )
        };
        statement.captures_iter(&document.text).filter_map(judge).collect::<Vec<_>>()
    };
    // Reference pages and notes discuss versions in general, or as they were.
    subject
        .documents
        .iter()
        .filter(|it| !matches!(it.role, Role::SkillSupport | Role::Knowledge))
        .flat_map(of_document)
        .collect()
}

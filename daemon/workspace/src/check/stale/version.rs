//! Finds versions that the manifests contradict.

use std::collections::HashMap;
use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::pattern;
use regex::Captures;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::manifest::Manifest;
use crate::tree::{Tree, is_aside};

pub const LINT: Lint = Lint {
    name: "wrong-version",
    category: Category::Stale,
    about: "A version of a library or a language that every manifest naming it contradicts.",
    find,
};

/// A file, a language, and where the file gives its version.
const RUNTIMES: [(&str, &str, &str); 9] = [
    ("package.json", "node", r#""node" *: *"([^"]+)""#),
    (".nvmrc", "node", r"\Av?([0-9.]+)"),
    (".node-version", "node", r"\Av?([0-9.]+)"),
    ("pyproject.toml", "python", r#"(?m)^requires-python *= *["']([^"']+)"#),
    (".python-version", "python", r"\A([0-9.]+)"),
    ("go.mod", "go", r"(?m)^go ([0-9.]+)"),
    (".ruby-version", "ruby", r"([0-9][0-9.]+)"),
    ("mix.exs", "elixir", r#"elixir: *"([^"]+)""#),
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
            || ["rust", "php", "elixir"].contains(&name);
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
        // People call `laravel/framework` Laravel, and `livewire/livewire` Livewire.
        let name = match dependency.name.split_once('/').filter(|_| manifest.kind == Manifest::Composer) {
            Some((vendor, package)) if [vendor, "framework", "framework-bundle"].contains(&package) => vendor,
            _ => &dependency.name,
        };
        add(name, &manifest.path, &dependency.version, name == "php");
    }
    for manifest in tree.manifests.iter().filter(|it| it.kind == Manifest::DotNet && !is_aside(&it.path)) {
        let target_pattern = pattern!(r"[>;]net([0-9]+\.[0-9])");
        let targets = target_pattern.captures_iter(&manifest.text);
        targets.for_each(|found| add("net", &manifest.path, &found[1], false));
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
    // Reference pages and notes discuss versions in general, or as they were.
    let current =
        subject.documents.iter().filter(|it| !matches!(it.role, Role::SkillSupport | Role::Knowledge));
    let mut hits = Vec::new();
    for document in current {
        let found = statement.captures_iter(&document.text);
        hits.extend(found.filter_map(|found| judge(document, &found, &declared)));
    }
    hits
}

fn judge<'a>(
    document: &'a Document,
    found: &Captures,
    declared: &HashMap<String, Vec<Declared>>,
) -> Option<Hit<'a>> {
    let (name, version) = (found.get(1)?, found.get(2)?);
    let last_word = name.as_str().rfind(' ').map_or(0, |space| space + 1);
    let (start, key) = [0, last_word]
        .into_iter()
        .map(|skip| (name.start() + skip, key(&name.as_str()[skip..])))
        .find(|(_, key)| declared.contains_key(key))?;
    let place = start..found.get_match().end();
    let written = &document.text[place.clone()];
    let (stated, declarations) = (numbers(version.as_str()), &declared[&key]);
    let or_later = found.get(4).is_some() || written.contains(">=");
    if !declarations.iter().all(|it| it.contradicts(&key, &stated, or_later))
        || !is_a_claim(document, &place)
        || (!declarations.iter().any(|it| it.is_runtime) && is_about_the_server(document, &place, &key))
        || is_a_count(document, &place, &key, version.as_str())
    {
        return None;
    }
    let truth = declarations.iter().min_by_key(|it| it.path.matches('/').count())?;
    let right: Vec<String> = truth.numbers.iter().take(stated.len()).map(u32::to_string).collect();
    let (before, after) = (&document.text[start..version.start()], &document.text[version.end()..place.end]);
    let fix = format!("{before}{}{after}", right.join("."));
    let proof = format!("{} has {}", truth.path, truth.written);
    Some(document.hit(place, format!("`{written}` is not the version in use"), proof).replaced_by(Some(fix)))
}

/// Whether the words say what the project uses now, and are no comparison, example or part of a longer word.
pub fn is_a_claim(document: &Document, place: &Range<usize>) -> bool {
    let comparing = pattern!(concat!(
        r"(?-u:\b)(?:since|before|prior|until|older|upgrad|migrat|added in|introduced|supports?|also ",
        r"|works? (?:with|on)|compatib|tested|matrix|if |when |unlike|vs)",
    ));
    let (before, after) = document.sentence(place);
    let is_excused = after.starts_with(|c: char| c.is_alphanumeric() || "%-/".contains(c))
        || document.outline.block_at(place.start).is_some()
        || document.outline.is_comment(place.start)
        || comparing.is_match(&(before + &after))
        || document.is_historical(place)
        || document.is_hypothetical(place)
        || document.is_negated(place);
    !is_excused
}

/// "express 3 ideas" and "Next 5 steps" count things.
fn is_a_count(document: &Document, place: &Range<usize>, key: &str, number: &str) -> bool {
    let written = &document.text[place.clone()];
    let is_marked_as_version =
        number.contains('.') || written.contains([':', '@', '+']) || written.contains(" v");
    let is_everyday_word = ["next", "go", "express", "node"].contains(&key);
    let precedes_a_plural = pattern!(r"\A [a-z]+s(?-u:\b)").is_match(&document.sentence(place).1);
    !is_marked_as_version
        && (!written.starts_with(char::is_uppercase) || (is_everyday_word && precedes_a_plural))
}

/// A client library is often named after what it talks to, whose version is another matter.
fn is_about_the_server(document: &Document, place: &Range<usize>, key: &str) -> bool {
    let server = pattern!(concat!(
        r"\A(?:mongo(?:db)?|redis|valkey|postgres(?:ql)?|mysql|mariadb|mssql|oracledb|sqlite3?|duckdb|elasticsearch|opensearch|meilisearch|typesense",
        r"|cassandra|neo4j|clickhouse|couchbase|influxdb|kafka|nats|rabbitmq|memcached|etcd|consul|vault|minio|kubernetes|docker|helm|git|git2|ffmpeg",
        r"|openssl|cuda|graphql|openapi|protobuf|stripe|openai|claude|llvm|lua|opencv|qt|gtk|oauth2?|http|jsonrpc|tls|yaml|toml|uuid)\z",
    ));
    let (before, after) = document.sentence(place);
    let (written, around) = (&document.text[place.clone()], before + &after);
    let is_said_of_package = written.contains(['@', '`'])
        || pattern!(r"driver|client|library|package|crate|gem|sdk").is_match(&around);
    let is_said_of_server =
        pattern!(r"\A (?:server|cluster|instance|api|protocol|spec)").is_match(&document.sentence(place).1);
    is_said_of_server || (server.is_match(key) && !is_said_of_package)
}

//! What the manual promises of every JSON answer, route and flag, and how two sets of answers differ.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::support::*;

const JSON_COMMANDS: [&str; 15] = [
    "status",
    "rules",
    "signals",
    "inbox",
    "log",
    "lessons",
    "trials",
    "skills",
    "check",
    "scan",
    "search pnpm",
    "report",
    "cleanup --dry-run",
    "doctor",
    "analyze --window 3650",
];
/// The keys that the manual has shown, by name or as a figure. All others may change.
const PROMISED: &str = "events pending_signals daemon pid version url id kind score quote title file line text lesson lessons verdict name \
    uses findings rule category severity reference fix state prefix languages frameworks databases package_manager commands test build \
    lint items total next_offset with without sessions breached interval welch t cohens_d fingerprint skills hint type session at";
/// Keys whose value depends on the day or the process, or is a guess that a release may improve. Only their type is compared.
const VARYING: &str = "pid url version at score with without interval welch";
/// Answers about the last few days, and guesses that a release may improve. Only their shape is compared.
const SHAPE_ONLY: [&str; 5] = ["report", "GET /api/v1/report", "analyze --window 3650", "classify", "route"];

/// Wrong results that have been corrected, and fields that share only their name with one that the manual showed.
const CHANGED: [&str; 6] = [
    "evolution-digest.md",
    ".fingerprint: was \"accept-",
    "signals.items.sessions is gone",
    "signals.sessions is gone",
    ".id: was \"project/",
    ".id: was \"global/",
];

pub fn gather(sandbox: &Sandbox) -> Value {
    let mut answers = Map::new();
    answers.insert("flags".into(), json!(flags(sandbox)));
    answers.extend(routes(sandbox));
    for command in JSON_COMMANDS {
        let arguments: Vec<&str> = command.split(' ').chain(["--json"]).collect();
        answers.insert(command.into(), parsed(&sandbox.cli(&arguments).out));
    }
    for filter in ["classify", "route"] {
        let line = json!({"text": "no, use the ship skill when shipping a release"}).to_string();
        answers.insert(filter.into(), parsed(&finish(&mut sandbox.evo(&[filter]), line).ok()));
    }
    let export = sandbox.cli(&["export", "data"]).ok();
    let mut kinds = BTreeSet::new();
    let rows = export.lines().map(parsed).filter(|row| row["type"] != "link");
    let one_of_each = rows.filter(|row| kinds.insert(format!("{}{}", row["type"], row["kind"])));
    answers.insert("export data".into(), one_of_each.collect());
    answers.values_mut().for_each(keep_promised);
    answers.into()
}

fn keep_promised(answer: &mut Value) {
    match answer {
        Value::Array(items) => items.iter_mut().for_each(keep_promised),
        Value::Object(fields) => {
            fields.retain(|key, _| PROMISED.split_whitespace().any(|it| it == key));
            fields.values_mut().for_each(keep_promised);
        }
        _ => {}
    }
}

#[track_caller]
fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Each command, and each command with a flag, as the completion script lists them.
fn flags(sandbox: &Sandbox) -> BTreeSet<String> {
    let script = sandbox.cli(&["completions", "fish"]).ok();
    let entry =
        regex::Regex::new(r#"_(?:needs_command|using_subcommand (\w+))[^"]*".*? (?:-l |-f -a ")([\w-]+)"#);
    let entry = entry.unwrap();
    let spelled =
        |found: regex::Captures| format!("{} {}", found.get(1).map_or("", |it| it.as_str()), &found[2]);
    entry.captures_iter(&script).map(spelled).filter(|it| !it.contains("help")).collect()
}

fn routes(sandbox: &Sandbox) -> Map<String, Value> {
    let web = sandbox.web();
    let description = web.json("GET /api/v1/openapi.json", "").1;
    let paths: Vec<String> = description["paths"].as_object().unwrap().keys().cloned().collect();
    let inbox = sandbox.list("inbox");
    let proposal = inbox.iter().find(|it| it["title"] == "Use tabs").unwrap()["id"].as_str().unwrap();

    let mut answers = Map::new();
    for path in paths.iter().filter(|path| !path.ends_with("openapi.json")) {
        let request = format!("GET {}", path.replace("{id}", proposal));
        answers.insert(request.clone(), web.json(&request, "").1);
    }
    answers
}

#[derive(Clone, Copy, PartialEq)]
enum Compare {
    Values,
    Types,
}

/// What `released` has and `today` lacks. Today's answers may have more.
pub fn differences(released: &Value, today: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for (name, answer) in released.as_object().unwrap() {
        let compare = if SHAPE_ONLY.contains(&name.as_str()) { Compare::Types } else { Compare::Values };
        found.extend(lost(name, answer, &today[name], compare));
    }
    found.retain(|difference| !CHANGED.iter().any(|it| difference.contains(it)));
    found
}

fn lost(path: &str, released: &Value, today: &Value, compare: Compare) -> Vec<String> {
    let is_alike = match (released, today) {
        (Value::Object(fields), Value::Object(_)) => return lost_fields(path, fields, today, compare),
        (Value::Array(items), Value::Array(candidates)) => {
            return lost_items(path, items, candidates, compare);
        }
        _ if compare == Compare::Values => released == today,
        (Value::Null, _) | (_, Value::Null) => true,
        _ => std::mem::discriminant(released) == std::mem::discriminant(today),
    };
    Vec::from_iter((!is_alike).then(|| format!("{path}: was {released}, is {today}")))
}

fn lost_fields(path: &str, fields: &Map<String, Value>, today: &Value, compare: Compare) -> Vec<String> {
    let mut found = Vec::new();
    for (key, released) in fields {
        let compare = if VARYING.split_whitespace().any(|it| it == key) { Compare::Types } else { compare };
        let path = format!("{path}.{key}");
        match today.get(key) {
            Some(today) => found.extend(lost(&path, released, today, compare)),
            // The keys of these maps are data, and come and go with the days.
            None if compare == Compare::Types && path.matches('.').count() > 2 => {}
            None => found.push(format!("{path} is gone")),
        }
    }
    found
}

/// The order may change, so each item is held against the candidate that is closest to it.
fn lost_items(path: &str, items: &[Value], candidates: &[Value], compare: Compare) -> Vec<String> {
    let of_item = |item: &Value| {
        let closest = candidates.iter().map(|it| lost(path, item, it, compare)).min_by_key(Vec::len);
        closest.unwrap_or_else(|| {
            Vec::from_iter((compare == Compare::Values).then(|| format!("{path} is empty")))
        })
    };
    items.iter().flat_map(of_item).collect()
}

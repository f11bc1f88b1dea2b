//! The same set of files, created for three different names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Timeline, signal};
use crate::model::{Event, Happening, Outcome, Signal, SignalKind};

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let created = |event| match event {
        &Event { what: Happening::Edit { ref path, created: true, outcome: Outcome::Ok, .. }, .. } => {
            Some((timeline.relative(path), event))
        }
        _ => None,
    };
    let mut files: Vec<(&str, &Event)> = timeline.events.iter().filter_map(created).collect();
    let mut signals = Vec::new();
    for name_of in [folder_name, file_stem] {
        let mut used = HashSet::new();
        for (shapes, Group { names, events }) in groups(&files, name_of) {
            if names.len() < 3 || is_one_plain_file(&shapes) {
                continue;
            }
            let shapes = Vec::from_iter(shapes).join(", ");
            let (times, examples) = (names.len(), names[..3].join(", "));
            let quote = format!("The same files were made {times} times: {shapes} (for {examples})");
            let key = [timeline.name, "structure", &shapes];
            signals.push(signal(&key, SignalKind::Structure, 0.4, quote, &events));
            used.extend(events.iter().map(|event| event.id));
        }
        files.retain(|(_, event)| !used.contains(&event.id));
    }
    signals
}

/// Paths with a star in place of a name.
type Shapes = BTreeSet<String>;

/// The names for which the same set of files was created.
#[derive(Default)]
struct Group<'a> {
    names: Vec<&'a str>,
    events: Vec<&'a Event>,
}

fn groups<'a>(
    files: &[(&'a str, &'a Event)],
    name_of: fn(&str) -> Option<&str>,
) -> BTreeMap<Shapes, Group<'a>> {
    let mut by_name: BTreeMap<&str, (Shapes, Vec<&Event>)> = BTreeMap::new();
    for (path, event) in files {
        let Some(name) = name_of(path) else { continue };
        let (shapes, events) = by_name.entry(name).or_default();
        shapes.insert(shape(path, name));
        events.push(event);
    }
    let mut groups: BTreeMap<Shapes, Group> = BTreeMap::new();
    for (name, (shapes, events)) in by_name {
        let group = groups.entry(shapes).or_default();
        group.names.push(name);
        group.events.extend(events);
    }
    groups
}

/// Three files of one language in one folder are no structure.
fn is_one_plain_file(shapes: &Shapes) -> bool {
    let is_plain = |shape: &String| {
        let name = shape.rsplit('/').next().unwrap_or_default();
        name.starts_with("*.") && name.matches('.').count() == 1 && !shape.contains("*/")
    };
    shapes.len() == 1 && shapes.iter().all(is_plain)
}

pub fn folder_name(path: &str) -> Option<&str> {
    path.rsplit('/').nth(1).filter(|name| !name.is_empty())
}

pub fn file_stem(path: &str) -> Option<&str> {
    let stem = path.rsplit('/').next()?.split('.').next()?;
    Some(stem.trim_start_matches("test_").trim_end_matches("_test").trim_end_matches("_spec"))
        .filter(|stem| !stem.is_empty())
}

/// The path with a star wherever the name stands as a word of its own.
pub fn shape(path: &str, name: &str) -> String {
    let parts = path.split_inclusive(['/', '.']).map(|part| {
        let word = part.trim_end_matches(['/', '.']);
        if file_stem(word) == Some(name) { part.replacen(name, "*", 1) } else { part.into() }
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    fn structures(shapes: &[&str], names: &[&str]) -> Vec<String> {
        let files =
            names.iter().flat_map(|name| shapes.iter().map(move |shape| created(&shape.replace('*', name))));
        quotes(SignalKind::Structure, files)
    }

    #[test]
    fn it_takes_three_of_more_than_one_plain_file() {
        for shapes in
            [&["ui/*/*.tsx", "ui/*/index.ts"][..], &["app/*.py", "tests/test_*.py"], &["api/*.route.ts"]]
        {
            let expected =
                format!("The same files were made 3 times: {} (for cart, order, user)", shapes.join(", "));
            assert_eq!(structures(shapes, &["cart", "order", "user"]), [expected]);
            assert_eq!(structures(shapes, &["cart", "order"]), [""; 0]);
        }
        assert_eq!(structures(&["src/*.rs"], &["cart", "order", "user"]), [""; 0]);
    }
}

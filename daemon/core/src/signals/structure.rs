//! The same set of files, created for three different names.

use std::collections::{BTreeMap, BTreeSet};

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
        let mut units: BTreeMap<&str, (BTreeSet<String>, Vec<&Event>)> = BTreeMap::new();
        for (path, event) in &files {
            let Some(name) = name_of(path) else { continue };
            let (shapes, events) = units.entry(name).or_default();
            shapes.insert(shape(path, name));
            events.push(event);
        }
        let mut alike: BTreeMap<BTreeSet<String>, (Vec<&str>, Vec<&Event>)> = BTreeMap::new();
        for (name, (shapes, events)) in units {
            let group = alike.entry(shapes).or_default();
            group.0.push(name);
            group.1.extend(events);
        }
        for (shapes, (names, events)) in alike {
            // Three files of one language in one folder are no structure.
            let is_plain = |shape: &String| {
                shape
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| name.starts_with("*.") && name.matches('.').count() == 1)
            };
            if names.len() < 3
                || (shapes.len() == 1 && shapes.iter().all(|shape| is_plain(shape) && !shape.contains("*/")))
            {
                continue;
            }
            let shapes = Vec::from_iter(shapes).join(", ");
            let quote = format!(
                "The same files were made {} times: {shapes} (for {})",
                names.len(),
                names[..3].join(", ")
            );
            signals.push(signal(
                &[timeline.name, "structure", &shapes],
                SignalKind::Structure,
                0.4,
                quote,
                &events,
            ));
            files.retain(|(_, event)| events.iter().all(|used| used.id != event.id));
        }
    }
    signals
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

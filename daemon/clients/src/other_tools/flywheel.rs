//! claude-skill-flywheel's corrections, principles, profile and log of skills.

use evo_core::model::{Lesson, When, Words};
use evo_core::text::pattern;

use super::{ToolData, corrections, events, in_domain, lesson, section, stem, time};

/// The date of the entry that it ships with.
const SAMPLE: &str = "## 2025-01-15 |";

pub fn reader(path: &str) -> Option<fn(&str, &str) -> ToolData> {
    Some(match stem(path) {
        "corrections" => |path, text| {
            let entries: Vec<&str> = text.split("\n---").filter(|entry| !entry.contains(SAMPLE)).collect();
            corrections::read(path, &entries.join("\n---"))
        },
        "principles" => principles,
        "profile" => profile,
        "skill-usage" => usage,
        _ => return None,
    })
}

fn principles(_: &str, text: &str) -> ToolData {
    let entry = pattern!(
        r"(?m)^[-* ]*\[?[0-9]{4}-[0-9]{2}-[0-9]{2}\]? *\|(?: *seen:[^|]*\|)? *domains: *\[([^\]]*)\] *\| *(.+)"
    );
    let in_force = entry
        .captures_iter(section(text, "In force"))
        .map(|found| Lesson { principle: true, ..lesson(&found[2], When::default()) });
    let domains = |listed: &str| When {
        domain: Words(listed.split(',').flat_map(|domain| in_domain(domain).domain.0).collect()),
        ..When::default()
    };
    let pooled =
        entry.captures_iter(section(text, "Pool")).map(|found| lesson(&found[2], domains(&found[1])));
    ToolData { lessons: in_force.chain(pooled).collect(), ..ToolData::default() }
}

fn profile(_: &str, text: &str) -> ToolData {
    let has_words = text.lines().any(|line| !line.trim().is_empty() && !line.starts_with(['#', '<', '(']));
    ToolData {
        lessons: Vec::from_iter(has_words.then(|| Lesson { pinned: true, ..lesson(text, When::default()) })),
        ..ToolData::default()
    }
}

fn usage(_: &str, text: &str) -> ToolData {
    let mut data = ToolData::default();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut fields = line.split('\t');
        match (fields.next().and_then(time), fields.next()) {
            (Some(at), Some(skill)) => {
                data.events.push((fields.next().unwrap_or_default().into(), at, events::skill(skill)))
            }
            _ => data.broken += 1,
        }
    }
    data
}

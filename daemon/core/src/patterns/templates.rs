//! Files that good runs keep making in one shape.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MIN_SESSIONS, REPORTED};
use crate::model::Made;
use crate::patterns::quality::Graded;

const GAP: &str = "{{…}}";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Template {
    /// The lines that all examples share, with `{{…}}` where they differ.
    pub files: Vec<Made>,
    pub runs: usize,
    pub sessions: usize,
}

pub fn find(good: &[&Graded]) -> Vec<Template> {
    let mut by_shape = BTreeMap::<BTreeSet<&str>, Vec<&Graded>>::new();
    for graded in good.iter().filter(|it| !it.run.made.is_empty()) {
        by_shape
            .entry(graded.run.made.iter().map(|file| file.path.as_str()).collect())
            .or_default()
            .push(graded);
    }
    let template = |(paths, runs): (BTreeSet<&str>, Vec<&Graded>)| {
        let examples = |path: &str| {
            runs.iter()
                .flat_map(|it| &it.run.made)
                .filter(|file| file.path == path)
                .map(|file| file.text.as_str())
                .collect::<Vec<_>>()
        };
        let files: Vec<Made> = paths
            .iter()
            .map(|path| Made { path: (*path).into(), text: shared_lines(&examples(path)) })
            .collect();
        let shared = files
            .iter()
            .flat_map(|file| file.text.lines())
            .filter(|line| line.contains(char::is_alphabetic))
            .count();
        let sessions = runs.iter().map(|it| it.session).collect::<HashSet<_>>().len();
        (sessions >= MIN_SESSIONS && (files.len() > 1 || shared > 1)).then_some(Template {
            files,
            runs: runs.len(),
            sessions,
        })
    };
    let mut templates: Vec<Template> = by_shape.into_iter().filter_map(template).collect();
    templates.sort_by_key(|it| std::cmp::Reverse(it.sessions));
    templates.truncate(REPORTED);
    templates
}

fn shared_lines(examples: &[&str]) -> String {
    let is_shared = |line: &str| examples.iter().all(|text| text.lines().any(|other| other == line));
    let mut lines: Vec<&str> = examples
        .iter()
        .take(1)
        .flat_map(|text| text.lines())
        .map(|line| if is_shared(line) { line } else { GAP })
        .collect();
    lines.dedup_by(|a, b| *a == GAP && *b == GAP);
    lines.join("\n")
}

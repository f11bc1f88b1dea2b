//! The commands that a project has for its developers, and those that its CI runs.

use evo_core::text::path::{folder_of, name_of};
use evo_core::text::shell::simple_commands;
use evo_core::text::{one_line, pattern};
use serde_json::Value;

use crate::scan::documented::workflows;
use crate::task_runners::Runner;
use crate::tree::Tree;

const SCRIPTS_SHOWN: usize = 20;
const STEPS_A_WORKFLOW: usize = 10;
const WORKFLOWS_SHOWN: usize = 8;

pub fn local(tree: &Tree) -> Vec<String> {
    let mut lines = Vec::new();
    for manifest in ["package.json", "composer.json"] {
        let root: Value =
            tree.text(manifest).and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let scripts = root["scripts"].as_object().into_iter().flatten().take(SCRIPTS_SHOWN);
        lines.extend(scripts.map(|(name, body)| {
            format!(
                "{manifest} {name}: {}",
                one_line(&body.as_str().map_or(body.to_string(), Into::into), 90)
            )
        }));
    }
    for runner in [Runner::Make, Runner::Just, Runner::Task, Runner::Rake, Runner::Cargo] {
        let targets = runner
            .targets(tree, |path| !path.contains('/') || [Runner::Rake, Runner::Cargo].contains(&runner));
        let file = targets.files.first().filter(|_| !targets.names.is_empty());
        lines.extend(
            file.map(|file| format!("{file}: {}", Vec::from_iter(targets.names.iter().cloned()).join(" "))),
        );
    }
    for folder in ["bin", "script", "scripts", "mise-tasks", ".mise/tasks", ".githooks", ".husky"] {
        let names: Vec<&str> =
            tree.files.iter().filter(|it| folder_of(it) == folder).map(|it| name_of(it)).collect();
        lines.extend((!names.is_empty()).then(|| format!("{folder}/: {}", names.join(" "))));
    }
    let settings = pattern!(
        r"\A\.?(?:mise\.toml|pre-commit-config|lefthook|overcommit|hk\.pkl|tox\.ini|noxfile|cmdx|tool-versions|env\.(?:example|sample)|(?:docker-)?compose)"
    );
    let others: Vec<&str> =
        tree.files.iter().map(String::as_str).filter(|it| settings.is_match(it)).collect();
    lines.extend((!others.is_empty()).then(|| format!("Also: {}", others.join(" "))));
    lines
}

/// A `!` marks a command that is no script or task of the project's, and so is easily not run before a push.
pub fn in_ci(tree: &Tree) -> Vec<String> {
    let is_local = pattern!(
        r"\A(?:(?:npm|pnpm|yarn|bun|make|just|task|mise|composer|bundle exec rake) |(?:\./)?(?:bin|scripts?)/)"
    );
    let plumbing = pattern!(
        r"\A(?:git|gh|curl|wget|apt\S*|jq|tar|set|exit|read|continue|break|mapfile|xargs|systemctl|docker pull)(?: |\z)|--version| install \S+@"
    );
    let describe = |(path, text): (&String, String)| {
        let mut steps = Vec::new();
        collect_steps(&yaml_serde::from_str(&text).ok()?, &mut steps);
        let mut commands = Vec::new();
        for command in steps.iter().flat_map(|step| simple_commands(step)) {
            let line = one_line(&command.words().join(" "), 80);
            let is_plumbing = command.is_routine() || plumbing.is_match(&line);
            let shown = format!("{}`{line}`", if is_local.is_match(&line) { "" } else { "!" });
            commands
                .extend((!is_plumbing && !line.contains('$') && !commands.contains(&shown)).then_some(shown));
        }
        commands.truncate(STEPS_A_WORKFLOW);
        (!commands.is_empty()).then(|| format!("{path}: {}", commands.join(" ")))
    };
    let mut all: Vec<_> = workflows(tree).collect();
    all.sort_by_key(|(path, text)| {
        (
            !pattern!(r"/(?:ci|tests?|lint|check|build|main)[._-]").is_match(path),
            !text.contains("pull_request"),
        )
    });
    all.into_iter().filter_map(describe).take(WORKFLOWS_SHOWN).collect()
}

fn collect_steps(value: &Value, steps: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| collect_steps(it, steps)),
        Value::Object(keys) => {
            for (key, inner) in keys {
                match (key.as_str(), inner) {
                    ("run" | "command", Value::String(step)) => steps.push(step.clone()),
                    ("script", Value::Array(lines)) => {
                        steps.extend(lines.iter().filter_map(Value::as_str).map(Into::into))
                    }
                    _ => collect_steps(inner, steps),
                }
            }
        }
        _ => {}
    }
}

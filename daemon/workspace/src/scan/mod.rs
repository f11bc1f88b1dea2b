//! What a project is made of, read from its files. Nothing is run but git.

pub mod commands;
pub(crate) mod documented;
pub mod habits;
mod technologies;

use std::collections::BTreeMap;

use evo_core::instructions::Role;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::path::name_of;
use evo_core::text::{one_line, pattern};
use serde::{Deserialize, Serialize};

use crate::instructions::among;
use crate::tree::Tree;
use commands::Commands;
use habits::CommitStyle;

const PREFIX_CHARS: usize = 12;
const CI_FILES: [(&str, &str); 6] = [
    (".github/workflows", "github-actions"),
    (".gitlab-ci.yml", "gitlab-ci"),
    (".circleci", "circleci"),
    ("Jenkinsfile", "jenkins"),
    ("azure-pipelines.yml", "azure-pipelines"),
    (".buildkite", "buildkite"),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Initialize,
    Supplement,
    Optimize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pub state: State,
    pub prefix: String,
    pub name: String,
    pub purpose: Option<String>,
    pub languages: Vec<String>,
    pub frameworks: Vec<String>,
    pub databases: Vec<String>,
    pub package_manager: Option<String>,
    pub commands: Commands,
    /// What the project's tools offer anyway, and Claude would try unasked.
    #[serde(skip)]
    pub usual_commands: Commands,
    pub test_runner: Option<String>,
    pub docker: bool,
    pub ci: Vec<String>,
    /// The folders at the root that hold the most files.
    pub layout: Vec<String>,
    pub commit_style: Option<CommitStyle>,
    pub commit_prefixes: Vec<String>,
    pub most_changed: Vec<String>,
    /// Pairs of files of which the first has hardly ever changed without the second.
    pub changed_together: Vec<[String; 2]>,
    /// Why the result is partial, if it is.
    pub notes: Vec<String>,
}

pub fn scan(tree: &Tree) -> Scan {
    let (signs, habits) = (technologies::Signs::of(tree), habits::read(tree));
    let (languages, runners) = (signs.languages(), signs.found("runner"));
    let ecosystem = commands::ecosystem(tree, &languages);
    let files = among(&tree.root, std::iter::empty());
    let skills: Vec<&str> = files
        .iter()
        .filter(|(role, _)| *role == Role::Skill)
        .filter_map(|(_, path)| path.strip_prefix(".claude/skills/")?.strip_suffix("/SKILL.md"))
        .collect();
    let (named, usual) = commands::find(tree, ecosystem.as_ref(), &runners);
    let commands = documented::in_guides(tree)
        .or(named)
        .or(documented::in_workflows(tree))
        .or(documented::by_name(tree))
        .or(usual.clone());
    let broken = tree.manifests.iter().filter(|it| technologies::is_own(&it.path)).filter_map(|it| {
        Some(format!(
            "{} cannot be read ({}), so this scan is partial",
            it.path,
            it.dependencies.as_ref().err()?
        ))
    });
    let unknown = ecosystem.is_none().then(|| {
        "the stack is unknown: no manifest of a known kind was found, so this scan is partial".into()
    });
    let manifests = root_manifests(tree, ecosystem.as_ref().map(|it| it.manager));
    let name = project_name(tree, field(&manifests, "name"));
    let built_in = ecosystem
        .as_ref()
        .filter(|it| ["go", "cargo"].contains(&it.manager))
        .map(|it| format!("{} test", it.manager));
    let is_of_main_language = |runner: &&String| {
        ecosystem.as_ref().is_none_or(|it| match runner.as_str() {
            "pytest" => ["pip", "uv", "poetry", "pdm", "pipenv"].contains(&it.manager),
            "phpunit" | "pest" => it.manager == "composer",
            "rspec" | "minitest" => it.manager == "bundler",
            _ => ["npm", "pnpm", "yarn", "bun"].contains(&it.manager),
        })
    };
    Scan {
        state: match (files.iter().any(|(role, _)| *role == Role::Memory), skills.is_empty()) {
            (false, true) => State::Initialize,
            (true, true) => State::Supplement,
            (_, false) => State::Optimize,
        },
        prefix: prefix_in_use(tree, &skills).unwrap_or_else(|| prefix_from(&name)),
        name,
        purpose: field(&manifests, "description").map(|text| one_line(&text, 200)),
        frameworks: signs.found("framework"),
        databases: signs.found("database"),
        package_manager: ecosystem.as_ref().map(|it| it.manager.into()),
        commands,
        usual_commands: usual,
        test_runner: built_in.or(runners.iter().find(is_of_main_language).cloned()),
        languages,
        docker: tree.files.iter().any(|path| {
            technologies::is_own(path)
                && pattern!(r"\A(?:Dockerfile|(?:docker-)?compose\.ya?ml\z)").is_match(name_of(path))
        }),
        ci: CI_FILES.iter().filter(|(path, _)| tree.has(path)).map(|(_, name)| (*name).into()).collect(),
        layout: layout(tree),
        commit_style: habits.style,
        commit_prefixes: habits.commit_prefixes,
        most_changed: habits.most_changed,
        changed_together: habits.changed_together,
        notes: broken.chain(unknown).collect(),
    }
}

/// Those of the project's own package manager: others serve only its tools.
fn root_manifests(tree: &Tree, manager: Option<&str>) -> Vec<(&'static str, String)> {
    let files = [
        ("package.json", "npm pnpm yarn bun"),
        ("go.mod", "go"),
        ("Cargo.toml", "cargo"),
        ("pyproject.toml", "pip uv poetry pdm"),
        ("settings.gradle.kts", "gradle"),
        ("settings.gradle", "gradle"),
        ("Package.swift", "swiftpm"),
    ];
    let own = files
        .into_iter()
        .filter(|(_, managers)| manager.is_none_or(|manager| managers.split(' ').any(|it| it == manager)));
    own.filter_map(|(file, _)| Some((file, tree.text(file)?))).collect()
}

fn field(manifests: &[(&str, String)], key: &str) -> Option<String> {
    let of_manifest = |(file, text): &(&str, String)| {
        if *file == "package.json" {
            return Some(serde_json::from_str::<serde_json::Value>(text).ok()?[key].as_str()?.to_owned());
        }
        let fields = pattern!(concat!(
            r#"(?m)(?:^|rootProject\.|Package\(\s*)(name|description) *[:=] *["']([^"\n]+)["']"#,
            r"|^(module) +(\S+)",
        ));
        fields
            .captures_iter(text)
            .map(|found| found.extract().1)
            .find(|[name, _]| *name == key || (*name == "module" && key == "name"))
            .map(|[_, value]| value.into())
    };
    manifests.iter().find_map(of_manifest).filter(|value| !value.trim().is_empty())
}

fn project_name(tree: &Tree, named: Option<String>) -> String {
    let is_telling = |part: &&str| !pattern!(r"\A(?:v[0-9]+|root|monorepo|workspace)\z").is_match(part);
    let last = named.as_deref().and_then(|name| name.rsplit('/').find(is_telling));
    one_line(
        last.or(tree.root.file_name().and_then(|name| name.to_str()))
            .unwrap_or("project")
            .trim_start_matches('@'),
        60,
    )
}

fn prefix_from(name: &str) -> String {
    let lower = name.to_lowercase();
    let mut words: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    while words.len() > 1
        && (["app", "project", "repo", "workspace", "monorepo", "root"].contains(&words[words.len() - 1])
            || words.join("-").len() > PREFIX_CHARS)
    {
        words.pop();
    }
    if words.is_empty() {
        "project".into()
    } else {
        evo_core::text::head(&words.join("-"), PREFIX_CHARS).into()
    }
}

/// The one that we gave skills before, or that most of the project's share.
fn prefix_in_use(tree: &Tree, skills: &[&str]) -> Option<String> {
    let is_ours = |name: &&&str| {
        tree.text(&format!(".claude/skills/{name}/SKILL.md")).is_some_and(|text| {
            Frontmatter::of(&text).is_some_and(|it| it.get("source").as_deref() == Some("skill-evo"))
        })
    };
    let ours = skills.iter().filter(is_ours).find_map(|name| {
        ["-debug", "-skill", "-test", "-digest", "-todo"].iter().find_map(|job| name.strip_suffix(job))
    });
    ours.or_else(|| majority_prefix(skills)).map(Into::into)
}

/// The first word of most of the names, unless it is a verb.
fn majority_prefix<'s>(skills: &[&'s str]) -> Option<&'s str> {
    let verbs = ["add", "create", "write", "writing", "run", "fix", "deploy", "review", "update", "test"];
    let mut counts = BTreeMap::<&str, usize>::new();
    for (first, _) in skills.iter().filter_map(|name| name.split_once('-')) {
        *counts.entry(first).or_default() += 1;
    }
    let (prefix, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    (count >= 2 && 2 * count > skills.len() && !verbs.contains(&prefix)).then_some(prefix)
}

fn layout(tree: &Tree) -> Vec<String> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    for (top, _) in tree.files.iter().filter_map(|path| path.split_once('/')) {
        if !top.starts_with('.') {
            *sizes.entry(top).or_default() += 1;
        }
    }
    let mut folders: Vec<_> = sizes.into_iter().collect();
    folders.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    folders.into_iter().take(8).map(|(folder, _)| folder.into()).collect()
}

//! The commands that a project has written down itself: in its instructions, for contributors, and for CI.

use evo_core::text::pattern;
use evo_core::text::shell::simple_commands;

use super::commands::Commands;
use crate::task_runners::Runner;
use crate::tree::Tree;

const GUIDES: [&str; 8] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    ".claude/AGENTS.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    "DEVELOPMENT.md",
];

/// The first guide that names one wins.
pub fn in_guides(tree: &Tree) -> Commands {
    let texts = GUIDES.iter().filter_map(|path| tree.text(path));
    texts.map(|text| pick(tree, &labelled(&text))).fold(Commands::default(), Commands::or)
}

/// CI's files, each with its text.
pub fn workflows(tree: &Tree) -> impl Iterator<Item = (&String, String)> {
    let is_workflow = |path: &&String| {
        path.starts_with(".github/workflows/")
            || [".gitlab-ci.yml", ".circleci/config.yml"].contains(&path.as_str())
    };
    tree.files.iter().filter(is_workflow).filter_map(|path| Some((path, tree.text(path)?)))
}

/// Those of the package managers that the guides or CI run.
pub fn managers_in_use<'m>(tree: &Tree, managers: &[&'m str]) -> Vec<&'m str> {
    let text: String = GUIDES
        .iter()
        .filter_map(|path| tree.text(path))
        .chain(workflows(tree).map(|(_, text)| text))
        .collect();
    let pattern =
        pattern!(r"(?mR)(?:^|[\s`])([a-z]+) (?:ci|install|sync|run|test)(?: --[\w-]+| [\w:-]+)?(?:`| *$)");
    let runs = pattern.captures_iter(&text);
    let run: Vec<&str> = runs.filter_map(|it| Some(it.get(1)?.as_str())).collect();
    managers.iter().copied().filter(|it| run.contains(it)).collect()
}

/// A script whose name says what it is for, and that a guide names, or that is in the usual place.
pub fn by_name(tree: &Tree) -> Commands {
    let guides: String = GUIDES.iter().filter_map(|path| tree.text(path)).collect();
    let script = pattern!(r"\A(bin|scripts?|tools|ci)/(test|build|lint)(?:\.sh)?\z");
    let scripts = tree
        .files
        .iter()
        .filter_map(|path| script.captures(path))
        .filter(|it| &it[1] == "bin" || guides.contains(&it[0]));
    pick(tree, &scripts.map(|it| (it[2].into(), it[0].into())).collect::<Vec<_>>())
}

/// The job that a command's own words name.
pub fn job_of(command: &str) -> Option<&'static str> {
    let jobs = [
        ("test", pattern!(r"test|spec|jest|pest|phpunit")),
        ("lint", pattern!(r"lint|format|prettier|rubocop")),
    ];
    jobs.into_iter().find(|(_, words)| words.is_match(command)).map(|(job, _)| job)
}

/// Only the project's own scripts. What else CI runs is bent to CI.
pub fn in_workflows(tree: &Tree) -> Commands {
    let text: String = workflows(tree).map(|(_, text)| text).collect();
    let step_pattern = pattern!(
        r"(?mR)^\s*(?:- |run: |- run: )((?:(?:ba)?sh )?\.?/?[\w.]+/[\w./-]*?(test|build|lint)s?(?:[_-]all)?(?:\.\w+)?)$"
    );
    let steps = step_pattern.captures_iter(&text);
    pick(tree, &steps.map(|step| (step[2].into(), step[1].into())).collect::<Vec<_>>())
}

/// Each command with the words that say what it is for: before it in prose, or in a comment above or beside it.
fn labelled(text: &str) -> Vec<(String, String)> {
    let forms = [
        pattern!(
            r"(?mR)^[-*| ]*(?<label>[\w* ]{4,40}?)[*:| ]*(?:[:|]|with|using)[*| ]*`(?<command>[^`\n]+)`"
        ),
        pattern!(r"(?mR)^[-*| ]*`(?<command>[^`\n]+)`[ |:–—-]+(?<label>[\w ]{4,40})[.| ]*$"),
        pattern!(r"(?mR)^#+ (?<label>[\w ]{4,40}):?\r?\n(?:\s*```\w*\r?\n)?(?<command>[\w.][^#\r\n`]*)$"),
        pattern!(r"(?mR)^(?<command>[\w.][^#\r\n`]*?) +# (?<label>[\w ]{4,40})$"),
    ];
    let mut found: Vec<_> = forms.iter().flat_map(|form| form.captures_iter(text)).collect();
    found.sort_by_key(|it| it.get_match().start());
    let label = |it: &regex::Captures| it["label"].replace('*', "").trim().to_lowercase();
    let mut labelled: Vec<(String, String)> =
        found.iter().map(|it| (label(it), it["command"].trim().into())).collect();
    // A heading may have several commands under it.
    for block in
        pattern!(r"(?mR)^#+ (?<label>[\w ]{4,40}):?\s+```\w*\r?\n(?<commands>[^`]*)").captures_iter(text)
    {
        labelled.extend(block["commands"].lines().map(|line| (label(&block), line.trim().into())));
    }
    labelled
}

fn pick(tree: &Tree, labelled: &[(String, String)]) -> Commands {
    let first = |job: &str, label: &regex::Regex| {
        labelled
            .iter()
            .find(|(words, command)| {
                label.is_match(words) && job_of(command).is_none_or(|it| it == job) && can_run(tree, command)
            })
            .map(|(_, command)| command.clone())
    };
    let all_tests =
        pattern!(r"\A(?:to )?(?:run(?:ning)? )?(?:the )?(?:all|full|whole)(?: the)? test(?:s| suite)\z");
    let tests = pattern!(r"\A(?:to )?(?:run(?:ning)? )?(?:the )?(?:unit )?test(?:s|ing| suite| command)?\z");
    Commands {
        test: first("test", &all_tests).or_else(|| first("test", &tests)),
        build: first(
            "build",
            &pattern!(r"\A(?:to )?build(?:ing)?(?: the project| everything| all| command)?\z"),
        ),
        lint: first("lint", &pattern!(r"\A(?:to )?(?:run )?(?:the )?lint(?:ers?|ing| code| command)?\z")),
    }
}

/// It is one whole command, and the script or target that it names is there.
fn can_run(tree: &Tree, line: &str) -> bool {
    let [command] = &simple_commands(line)[..] else { return false };
    let defines = |runner: Runner, name: &str| runner.targets(tree, |path| !path.contains('/')).has(name);
    let words: Vec<&str> = command.words().iter().map(String::as_str).collect();
    let is_real = match words[..] {
        ["npm" | "pnpm" | "yarn" | "bun", "run", name, ..] | ["npm" | "pnpm" | "yarn", name] => {
            defines(Runner::Script, name)
        }
        ["make", name, ..] => defines(Runner::Make, name),
        ["just", name, ..] => defines(Runner::Just, name),
        ["task", name, ..] => defines(Runner::Task, name),
        ["sh" | "bash", script, ..] | [script, ..] if script.contains('/') => is_script(tree, script),
        // Bare, these run outside the environment that the lockfile describes.
        ["pytest" | "ruff" | "python" | "python3", ..] => {
            !["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"].iter().any(|it| tree.has(it))
        }
        [program, ..] => pattern!(concat!(
            r"\A(?:pnpm|yarn|bun|npx|deno|mise|cargo|go|golangci-lint|uv|poetry|pdm|pipenv|hatch|tox|nox",
            r"|bundle|rake|mvn|gradle|swift|xcodebuild|dotnet|mix|php|composer|bazel|ctest|flutter|dart)\z",
        ))
        .is_match(program),
        [] => false,
    };
    is_real && !line.contains(['<', '[', '$', '{'])
}

fn is_script(tree: &Tree, path: &str) -> bool {
    let has_fitting_name = pattern!(r"/[\w-]+(?:\.(?:sh|bash|py|rb|mjs|js|ts|pl))?\z").is_match(path);
    has_fitting_name && tree.text(path.trim_start_matches("./")).is_some()
}

//! Whether a tool call fits a lesson's `breach` or `instead`.

use crate::text::path::relative;
use globset::{GlobBuilder, GlobSet};
use regex::Regex;

use crate::model::{Call, Happening, Matcher, Outcome};
use crate::text::shell::SimpleCommand;

const READERS: &str = "cat bat head tail less more grep rg sed awk cut source . strings base64 xxd nl";

/// As in `.gitignore`: without a slash a pattern fits at any depth, and a folder covers what is in it.
pub fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let bare = pattern.trim_start_matches("./").trim_start_matches("~/").trim_matches('/');
        let start = if bare.contains('/') && !pattern.starts_with(['~', '/']) { "" } else { "**/" };
        let is_file = bare.rsplit('/').next().is_some_and(|name| name.contains(['.', '*']));
        for end in ["", "/**"].into_iter().take(if is_file { 1 } else { 2 }) {
            set.add(GlobBuilder::new(&format!("{start}{bare}{end}")).literal_separator(true).build()?);
        }
    }
    set.build()
}

/// Git's own options may stand before its subcommand.
pub fn begins_with(command: &SimpleCommand, prefix: &str) -> bool {
    let (mut wanted, mut arguments) = (prefix.split_whitespace(), command.arguments());
    while command.program() == "git" && arguments.first().is_some_and(|word| word.starts_with('-')) {
        arguments = arguments
            .get(if matches!(arguments[0].as_str(), "-C" | "-c") { 2 } else { 1 }..)
            .unwrap_or_default();
    }
    wanted.next().is_some_and(|program| program.rsplit('/').next() == Some(command.program()))
        && wanted.enumerate().all(|(index, word)| arguments.get(index).is_some_and(|it| it == word))
}

/// The commands that have worked since the last edit, from a session's events, the latest first.
pub fn worked_since_edit<'a>(latest_first: impl Iterator<Item = &'a Happening>) -> Vec<SimpleCommand> {
    let since = latest_first.take_while(|what| !matches!(what, Happening::Edit { outcome: Outcome::Ok, .. }));
    since
        .filter(|what| !what.has_failed() && what.outcome().is_some())
        .filter_map(Call::of)
        .flat_map(|call| call.commands().to_vec())
        .collect()
}

pub struct CompiledMatcher {
    matcher: Matcher,
    paths: GlobSet,
    except: GlobSet,
    branches: GlobSet,
    content: Vec<Regex>,
}

impl CompiledMatcher {
    pub fn new(matcher: &Matcher) -> Self {
        let is_pattern = |text: &&String| text.contains(['\\', '[', '*', '+', '^', '|']);
        let content = matcher.content.iter().filter(is_pattern).filter_map(|text| {
            regex::RegexBuilder::new(text).size_limit(1 << 20).multi_line(true).build().ok()
        });
        let [paths, except, branches] = [&matcher.paths, &matcher.except, &matcher.branch]
            .map(|patterns| globs(patterns).unwrap_or_default());
        Self { matcher: matcher.clone(), paths, except, branches, content: content.collect() }
    }

    /// `earlier` gives what has worked since the last edit, and is asked only if that decides.
    pub fn fits(&self, call: &Call, checkout: &str, earlier: &dyn Fn() -> Vec<SimpleCommand>) -> bool {
        let Matcher { command, tool, paths, content, branch, requires, .. } = &self.matcher;
        let is_named = |name: &str| {
            tool.iter().any(|wanted| {
                kind(wanted).eq_ignore_ascii_case(kind(name))
                    || wanted.strip_suffix('*').is_some_and(|start| name.starts_with(start))
            })
        };
        let is_met = |before: &[SimpleCommand]| {
            let has = |done: &[SimpleCommand]| {
                done.iter().any(|it| requires.iter().any(|wanted| begins_with(it, wanted)))
            };
            !requires.is_empty() && (has(before) || has(&earlier()))
        };
        let is_on_branch = || {
            branch.is_empty()
                || call.branch.as_ref().is_some_and(|name| {
                    self.branches.is_match(name)
                        && (branch.contains(name) || branch.iter().any(|it| it.contains('*')))
                })
        };
        let Some(line) = &call.line else {
            let fits_path =
                || paths.is_empty() || call.path.as_ref().is_some_and(|path| self.covers(path, checkout));
            let is_excepted =
                || call.path.as_ref().is_some_and(|path| self.except.is_match(relative(path, checkout)));
            let fits_content =
                || content.is_empty() || call.content.as_ref().is_some_and(|text| self.is_in(text));
            return command.is_empty()
                && (tool.is_empty() || is_named(&call.tool))
                && fits_path()
                && !is_excepted()
                && fits_content()
                && is_on_branch()
                && !is_met(&[]);
        };
        // Most lessons are about other programs, and need no parsing.
        let may_fit = command.is_empty()
            || command.iter().any(|prefix| {
                line.contains(
                    prefix.split([' ']).next().unwrap_or_default().rsplit('/').next().unwrap_or_default(),
                )
            });
        // Text in a file is not text in a command that searches for it.
        let is_for_shell = if tool.is_empty() {
            !command.is_empty() || content.is_empty()
        } else {
            is_named("Bash") || is_named("Read")
        };
        may_fit
            && is_for_shell
            && self.fits_content(line)
            && call.commands().iter().enumerate().any(|(index, simple)| {
                let before = &call.commands()[..index];
                let has_switched = !branch.is_empty()
                    && before
                        .iter()
                        .any(|it| begins_with(it, "git switch") || begins_with(it, "git checkout"));
                let is_right_tool = tool.is_empty()
                    || is_named("Bash")
                    || READERS.split(' ').any(|reader| reader == simple.program());
                is_right_tool
                    && self.fits_command(simple, checkout)
                    && is_on_branch()
                    && !has_switched
                    && !is_met(before)
            })
    }

    /// Whether events hold what it asks about. They lack searches, MCP tools, and the branch of all but git's commands.
    pub fn can_be_replayed(&self) -> bool {
        let is_recorded = |tool: &String| {
            ["Bash", "Edit", "Read", "WebFetch"].iter().any(|it| it.eq_ignore_ascii_case(kind(tool)))
        };
        let Matcher { tool, command, branch, .. } = &self.matcher;
        let has_its_branch =
            branch.is_empty() || (!command.is_empty() && command.iter().all(|it| it.starts_with("git ")));
        tool.iter().all(is_recorded) && has_its_branch
    }

    fn fits_command(&self, simple: &SimpleCommand, checkout: &str) -> bool {
        let Matcher { command, paths, except, without, .. } = &self.matcher;
        let has_flag = |flag: &String| {
            simple.arguments().iter().any(|word| {
                word.strip_prefix(flag.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
            })
        };
        let names_a_path = || {
            !["echo", "printf"].contains(&simple.program())
                && simple.arguments().iter().any(|word| self.covers(word, checkout))
        };
        (command.is_empty() || command.iter().any(|prefix| begins_with(simple, prefix)))
            && (paths.is_empty() || names_a_path())
            && !without.iter().any(has_flag)
            && !except.iter().any(|it| begins_with(simple, it) || (paths.is_empty() && has_flag(it)))
    }

    fn covers(&self, path: &str, checkout: &str) -> bool {
        let path = relative(path, checkout);
        self.paths.is_match(path) && !self.except.is_match(path)
    }

    pub fn fits_content(&self, text: &str) -> bool {
        self.matcher.content.is_empty() || self.is_in(text)
    }

    fn is_in(&self, text: &str) -> bool {
        self.matcher.content.iter().any(|wanted| text.contains(wanted))
            || self.content.iter().any(|pattern| pattern.is_match(text))
    }
}

/// The tools that write a file are one to a rule, and so are those that show what it holds.
fn kind(tool: &str) -> &str {
    match tool.to_ascii_lowercase().as_str() {
        "write" | "multiedit" | "notebookedit" => "Edit",
        "grep" => "Read",
        _ => tool,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shell::simple_commands;

    #[track_caller]
    fn assert_fits(matcher: &str, fitting: &[&str], others: &[&str]) {
        let compiled = CompiledMatcher::new(&yaml_serde::from_str(matcher).unwrap());
        let fits = |call: &&str| {
            let call = match call.split_once(": ") {
                Some((tool, rest)) => Call {
                    tool: tool.into(),
                    path: rest.split(' ').next().map(|it| format!("/shop/{it}")),
                    content: Some(rest.into()),
                    ..Call::default()
                },
                None => Call {
                    tool: "Bash".into(),
                    line: Some(call.to_string()),
                    branch: Some("main".into()),
                    ..Call::default()
                },
            };
            compiled.fits(&call, "/shop", &|| simple_commands("make lint"))
        };
        assert_eq!([fitting, others].concat().into_iter().filter(fits).collect::<Vec<_>>(), fitting);
    }

    #[test]
    fn a_command_is_matched_as_the_shell_would_run_it() {
        assert_fits(
            "command: npm install",
            &["cd a && npm install", "CI=1 sudo /bin/npm install x"],
            &["echo \"npm install\"", "pnpm install", "npm installer", "Read: npm"],
        );
        assert_fits(
            "{command: git push, without: --force-with-lease, except: git push origin wip}",
            &["git -C a push"],
            &["git push --force-with-lease=x", "git push origin wip"],
        );
    }

    #[test]
    fn paths_cover_the_shell_too() {
        assert_fits(
            "{tool: Read, paths: '.env*', except: .env.example}",
            &["Read: .env", "Grep: .env", "Read: web/.env.local", "cat ./.env | head"],
            &["Read: .env.example", "cat .env.example", "Edit: .env", "ls .env"],
        );
        assert_fits(
            "{paths: src, content: console.log(}",
            &["Write: src/a/b.js console.log(1)"],
            &["Edit: lib/b.js console.log(1)", "Edit: src/b.js log(1)", "grep 'console.log(' src"],
        );
    }

    #[test]
    fn a_branch_and_a_prerequisite_narrow_it() {
        assert_fits(
            "{command: git commit, branch: main}",
            &["git commit"],
            &["git switch -c a && git commit"],
        );
        assert_fits("{command: git commit, branch: 'release/*'}", &[], &["git commit"]);
        assert_fits(
            "{command: git push, requires: make e2e}",
            &["git push", "git push && make e2e"],
            &["make e2e && git push"],
        );
        assert_fits("{command: git push, requires: make lint}", &[], &["git push"]);
    }
}

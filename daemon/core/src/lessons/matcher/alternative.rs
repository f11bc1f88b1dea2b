//! One set of a matcher's keys, all of which must fit.

use globset::GlobSet;

use super::command::{CommandPattern, has_flag, switches_to};
use super::moment::Moment;
use super::paths::globs;
use super::requirement::Requirement;
use super::text::{Text, TextConditions};
use super::turn::Turns;
use super::{Fit, LOOKBACK, Surroundings, is_tool_named, kind_of_tool};
use crate::model::{Call, Event, Happening, Matcher, Outcome};
use crate::text::path::{relative, resolve};
use crate::text::shell::SimpleCommand;
use crate::text::shell::arguments::Arguments;

pub struct Alternative {
    keys: Matcher,
    commands: Vec<CommandPattern>,
    paths: GlobSet,
    excepted_paths: GlobSet,
    branches: GlobSet,
    requirements: Vec<Requirement>,
    /// For a check on finishing that is about what was edited.
    moment: Option<Moment>,
    pub text: TextConditions,
}

/// In what way a matcher is about a shell command.
#[derive(Clone, Copy, PartialEq)]
enum ShellRole {
    Running,
    Reading,
    Writing,
}

impl Alternative {
    pub fn new(keys: &Matcher) -> Self {
        let [paths, excepted_paths, branches] =
            [&keys.paths, &keys.except, &keys.branch].map(|patterns| globs(patterns).unwrap_or_default());
        let text = TextConditions::new(keys);
        let is_about_finishing = keys.tool.iter().any(|it| is_tool_named(it, Call::FINISHING));
        let is_about_edits = !keys.paths.is_empty() || (text.is_empty() && !keys.requires.is_empty());
        Self {
            moment: (is_about_finishing && is_about_edits).then(|| Moment::of_finish_check(keys)),
            keys: Matcher { or: Vec::new(), ..keys.clone() },
            commands: keys.command.iter().map(|it| CommandPattern::new(it)).collect(),
            requirements: keys.requires.iter().map(|it| Requirement::new(it)).collect(),
            text,
            paths,
            excepted_paths,
            branches,
        }
    }

    pub fn fit(&self, call: &Call, around: &dyn Surroundings) -> Fit {
        match &call.line {
            Some(line) => self.fit_line(line, call, around),
            None if !self.commands.is_empty() => Fit::No,
            None if call.tool == Call::FINISHING => self.fit_finishing(call, around),
            None => self.fit_tool(call, around),
        }
    }

    /// Its moment, unless more than the session's calls decides whether that is due.
    pub fn chore(&self) -> Option<&Moment> {
        self.moment
            .as_ref()
            .filter(|it| !it.takes_judgement() && self.text.is_empty() && self.keys.branch.is_empty())
    }

    pub fn can_be_measured(&self) -> bool {
        let is_recorded = |tool: &String| {
            ["Bash", "Edit", "Read", "WebFetch", Call::FINISHING]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(kind_of_tool(tool)))
        };
        let has_its_branch = self.keys.branch.is_empty()
            || (!self.commands.is_empty() && self.commands.iter().all(|it| it.program() == "git"));
        let needs_a_tool = self.requirements.iter().any(|it| matches!(it, Requirement::Tool(_)));
        self.keys.tool.iter().all(is_recorded) && has_its_branch && !needs_a_tool
    }

    fn names(&self, tool: &str) -> bool {
        self.keys.tool.iter().any(|wanted| is_tool_named(wanted, tool))
    }

    /// `path` is from the checkout's root.
    fn covers(&self, path: &str) -> bool {
        (self.keys.paths.is_empty() || self.paths.is_match(path)) && !self.excepted_paths.is_match(path)
    }

    /// A rule about text or about the order of work is about the project, and not about a scratch file or repository.
    fn concerns(&self, place: &str, call: &Call, checkout: &str) -> bool {
        let is_about_the_project =
            !self.requirements.is_empty() || !(self.text.is_empty() || self.keys.paths.is_empty());
        let is_inside = |folder: &str| place == folder || !relative(place, folder).starts_with('/');
        !is_about_the_project
            || is_inside(checkout)
            || is_inside(call.start(checkout))
            || self.keys.paths.iter().any(|it| it.starts_with(['/', '~']))
    }

    fn fit_tool(&self, call: &Call, around: &dyn Surroundings) -> Fit {
        // Text with no tool named is text that goes into a file.
        let is_its_tool = match self.keys.tool.is_empty() {
            true => self.text.is_empty() || kind_of_tool(&call.tool) == "Edit",
            false => self.names(&call.tool),
        };
        let is_its_path = || match &call.path {
            Some(path) => {
                let (checkout, path) = (around.checkout(), resolve(call.start(around.checkout()), path));
                self.covers(relative(&path, checkout)) && self.concerns(&path, call, checkout)
            }
            None => self.keys.paths.is_empty(),
        };
        let is_excepted =
            || self.keys.except.iter().any(|it| it.starts_with("mcp__") && is_tool_named(it, &call.tool));
        Fit::from(is_its_tool && is_its_path() && !is_excepted())
            .and(|| self.fit_input(call))
            .and(|| self.fit_branch(call, around, Some("")))
            .and(|| self.lacks_requirement(around))
    }

    fn fit_input(&self, call: &Call) -> Fit {
        if self.text.is_empty() && self.keys.argument.is_none() {
            return Fit::Yes;
        }
        let absent = if call.is_cut { Fit::Unknown } else { Fit::No };
        match (&self.keys.argument, &call.content) {
            (Some(name), _) => {
                call.arguments.get(name).map_or(absent, |value| self.text.fit(Text::new(value, false)))
            }
            (None, Some(written)) => self.text.fit(Text {
                written,
                replaced: call.replaced.as_deref().unwrap_or_default(),
                is_cut: call.is_cut,
            }),
            (None, None) => absent,
        }
    }

    /// Here `paths` are the files edited since the user last spoke, and the text is the reply.
    fn fit_finishing(&self, call: &Call, around: &dyn Surroundings) -> Fit {
        if !self.names(Call::FINISHING) {
            return Fit::No;
        }
        self.fit_input(call).and(|| self.fit_branch(call, around, Some(""))).and(|| {
            let turns = Turns::new(around.earlier(), around.checkout());
            let turn = turns.last();
            // A check on the reply's text holds for a question too.
            let reply = call.content.as_deref().filter(|_| self.text.is_empty()).unwrap_or_default();
            match &self.moment {
                Some(moment) => moment.due_in(&turn).map_or(Fit::No, |due| due.is_left_undone(&turn, reply)),
                None => Fit::from(!turn.was_interrupted()).and(|| self.lacks_requirement(around)),
            }
        })
    }

    fn fit_line(&self, line: &str, call: &Call, around: &dyn Surroundings) -> Fit {
        let roles = self.shell_roles();
        if roles.is_empty() {
            return Fit::No;
        }
        let unseen = if call.is_cut { Fit::Unknown } else { Fit::No };
        // Most lessons are about other programs, and need no parsing.
        if !self.commands.is_empty() && !self.commands.iter().any(|it| line.contains(it.program())) {
            return unseen;
        }
        let fit_at =
            |index: usize| Fit::any(roles.iter().map(|role| self.fit_command(call, index, *role, around)));
        Fit::any((0..call.commands().len()).map(fit_at)).max(unseen)
    }

    fn shell_roles(&self) -> Vec<ShellRole> {
        let has_paths = !self.keys.paths.is_empty();
        if self.keys.tool.is_empty() {
            // Text in a file is not text in a command that searches for it.
            let is_about_writing = self.commands.is_empty() && !self.text.is_empty();
            return vec![if is_about_writing { ShellRole::Writing } else { ShellRole::Running }];
        }
        let roles = [
            (self.names("Bash"), ShellRole::Running),
            (self.names("Read"), ShellRole::Reading),
            (self.names("Edit") && (has_paths || !self.text.is_empty()), ShellRole::Writing),
        ];
        roles.into_iter().filter(|(applies, _)| *applies).map(|(_, role)| role).collect()
    }

    fn fit_command(&self, call: &Call, index: usize, role: ShellRole, around: &dyn Surroundings) -> Fit {
        let (command, before, checkout) =
            (&call.commands()[index], &call.commands()[..index], around.checkout());
        let operands = match self.commands.is_empty() {
            true => Some(Arguments::of(command.words()).operands),
            false => self.commands.iter().find_map(|pattern| pattern.operands_after(command)),
        };
        let Some(operands) = operands.filter(|_| !self.excepts(command)) else { return Fit::No };
        let files = match role {
            ShellRole::Running if self.keys.paths.is_empty() => None,
            ShellRole::Running => Some(command.files_named()),
            ShellRole::Reading => Some(command.files_read()),
            ShellRole::Writing if self.text.is_empty() || command.writes_its_own_text() => {
                Some(command.files_written())
            }
            ShellRole::Writing => return Fit::No,
        };
        let folder = resolve(call.start(checkout), command.folder.as_deref().unwrap_or_default());
        let is_its_file = |file: &&str| {
            let path = resolve(&folder, file);
            *file != "/dev/null"
                && self.covers(relative(&path, checkout))
                && self.concerns(&path, call, checkout)
        };
        let is_met_in_line = || {
            before.iter().any(|done| self.requirements.iter().any(|it| it.is_met_by_command(done, checkout)))
        };
        Fit::from(
            files.map_or_else(
                || self.concerns(&folder, call, checkout),
                |files| files.iter().any(is_its_file),
            ),
        )
        .and(|| self.fit_command_text(call, command, &operands))
        .and(|| match before.iter().rev().filter(|it| it.folder == command.folder).find_map(switches_to) {
            Some(branch) => self.is_on(branch).into(),
            None => self.fit_branch(call, around, command.folder.as_deref()),
        })
        .and(|| Fit::from(self.requirements.is_empty() || !is_met_in_line()))
        .and(|| self.lacks_requirement(around))
    }

    fn excepts(&self, command: &SimpleCommand) -> bool {
        let is_excepted = |written: &String| {
            CommandPattern::new(written).fits(command)
                || (self.keys.paths.is_empty() && has_flag(command, written))
        };
        self.keys.without.iter().any(|flag| has_flag(command, flag))
            || self.keys.except.iter().any(is_excepted)
    }

    fn fit_command_text(&self, call: &Call, command: &SimpleCommand, operands: &[&str]) -> Fit {
        let Some(name) = &self.keys.argument else {
            return self.text.fit(Text::new(call.line.as_deref().unwrap_or_default(), call.is_cut));
        };
        let value = match name.parse::<usize>() {
            Ok(number) => operands.get(number.wrapping_sub(1)).copied(),
            Err(_) => Arguments::of(command.words()).value_of(name).or_else(|| {
                command.arguments().iter().skip_while(|word| *word != name).nth(1).map(String::as_str)
            }),
        };
        match value {
            None => Fit::No,
            // Only the shell knows what it stands for.
            Some(value) if value.starts_with(['$', '`']) => Fit::Unknown,
            Some(value) => self.text.fit(Text::new(value, call.is_cut)),
        }
    }

    fn is_on(&self, branch: &str) -> bool {
        let wanted = &self.keys.branch;
        wanted.is_empty()
            || wanted.iter().any(|it| it == branch)
            || (self.branches.is_match(branch) && wanted.iter().any(|it| it.contains('*')))
    }

    /// `folder` is where the call acts, from where it began.
    fn fit_branch(&self, call: &Call, around: &dyn Surroundings, folder: Option<&str>) -> Fit {
        if self.keys.branch.is_empty() {
            return Fit::Yes;
        }
        let branch =
            folder.and_then(|it| around.branch_in(&resolve(call.start(around.checkout()), it), call));
        branch.map_or(Fit::Unknown, |branch| self.is_on(&branch).into())
    }

    fn lacks_requirement(&self, around: &dyn Surroundings) -> Fit {
        if self.requirements.is_empty() {
            return Fit::Yes;
        }
        let (earlier, mut has_passed_an_edit) = (around.earlier(), false);
        let needs_whole_session = self.requirements.iter().any(Requirement::outlasts_edits);
        for Event { what, .. } in earlier.iter().rev() {
            let open = self.requirements.iter().filter(|it| !has_passed_an_edit || it.outlasts_edits());
            match Fit::any(open.map(|it| it.is_met_by(what, around.checkout()))) {
                Fit::Yes => return Fit::No,
                Fit::Unknown => return Fit::Unknown,
                Fit::No => {}
            }
            has_passed_an_edit |= matches!(what, Happening::Edit { outcome: Outcome::Ok, .. });
            if has_passed_an_edit && !needs_whole_session {
                return Fit::Yes;
            }
        }
        if earlier.len() < LOOKBACK { Fit::Yes } else { Fit::Unknown }
    }
}

//! One set of a matcher's keys, all of which must fit.

use globset::GlobSet;

use super::act::takes_back;
use super::branch::Branches;
use super::command::{CommandPattern, has_flag};
use super::moment::Moment;
use super::paths::globs;
use super::requirement::Requirement;
use super::text::{Text, TextConditions};
use super::turn::Turns;
use super::{Act, Fit, Place, Surroundings, absolute, is_tool_named, kind_of_tool};
use crate::model::{Call, Matcher, Words};
use crate::text::path::{folder_of, name_of, resolve};
use crate::text::shell::arguments::Arguments;
use crate::text::shell::{self, Access, FileUse, SimpleCommand};

pub struct Alternative {
    keys: Matcher,
    commands: Vec<CommandPattern>,
    exceptions: Vec<CommandPattern>,
    /// An exception names a runner, so the others are no way round a bare program.
    names_a_runner: bool,
    paths: GlobSet,
    excepted_paths: GlobSet,
    branches: Branches,
    requirements: Vec<Requirement>,
    /// For a check on finishing that is about what was edited.
    moment: Option<Moment>,
    pub text: TextConditions,
}

/// A call, up to one of the commands of its line.
#[derive(Clone, Copy)]
struct Step<'a> {
    call: &'a Call,
    around: &'a dyn Surroundings,
    /// How many of its commands have run before.
    index: usize,
}

impl Step<'_> {
    fn absolute(&self, path: &str) -> String {
        absolute(self.call.start(self.around.checkout()), path)
    }
}

fn patterns(written: &[String]) -> Vec<CommandPattern> {
    written.iter().map(|it| CommandPattern::new(it)).collect()
}

fn unless_unknown(is_known: bool) -> Fit {
    if is_known { Fit::Yes } else { Fit::Unknown }
}

impl Alternative {
    pub fn new(keys: &Matcher) -> Self {
        let text = TextConditions::new(keys);
        let is_about_finishing = keys.tool.iter().any(|it| is_tool_named(it, Call::FINISHING));
        let is_about_edits = !keys.paths.is_empty() || (text.is_empty() && !keys.requires.is_empty());
        let exceptions = patterns(&keys.except);
        Self {
            moment: (is_about_finishing && is_about_edits).then(|| Moment::of_finish_check(keys)),
            keys: Matcher { or: Vec::new(), ..keys.clone() },
            commands: patterns(&keys.command),
            names_a_runner: exceptions.iter().any(|it| it.runner().is_some()),
            exceptions,
            requirements: keys.requires.iter().map(|it| Requirement::new(it)).collect(),
            text,
            paths: globs(&keys.paths).unwrap_or_default(),
            excepted_paths: globs(&keys.except).unwrap_or_default(),
            branches: Branches::new(&keys.branch),
        }
    }

    /// Without what these runners start, unless its own commands name them.
    pub fn sparing(mut self, runners: Words) -> Self {
        let is_own = |runner: &String| self.commands.iter().any(|it| it.runner().as_ref() == Some(runner));
        self.exceptions.extend(runners.iter().filter(|it| !is_own(it)).map(|it| CommandPattern::new(it)));
        self
    }

    pub fn fit(&self, call: &Call, around: &dyn Surroundings) -> Fit {
        let start = Step { call, around, index: 0 };
        match &call.line {
            Some(line) => self.fit_line(line, start),
            None if !self.commands.is_empty() => Fit::No,
            None if call.tool == Call::FINISHING => self.fit_finishing(start),
            None => self.fit_tool(start),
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

    /// Outside the project, a check holds only if it may be one that guards a secret or the machine.
    fn holds_at(&self, place: &Place, is_changed: bool, around: &dyn Surroundings) -> bool {
        let has_paths = !self.keys.paths.is_empty();
        let names = |starts: &[char]| {
            self.keys.paths.iter().any(|it| it.starts_with(starts) && !it.starts_with("./"))
        };
        let is_about_the_project = !self.requirements.is_empty()
            || !self.branches.is_any()
            || (has_paths && (!self.text.is_empty() || (is_changed && !names(&['.']))));
        place.is_inside() || (!around.is_visited() && (!is_about_the_project || names(&['/', '~'])))
    }

    fn fit_path(&self, file: &FileUse, step: Step) -> Fit {
        let place = match file.is_placed {
            // To remove a link leaves what it leads to.
            true if file.access == Access::Remove => {
                let path = step.absolute(&file.path);
                let folder =
                    step.around.place(if folder_of(&path).is_empty() { "/" } else { folder_of(&path) });
                Place { path: resolve(&folder.path, name_of(&path)), ..folder }
            }
            true => step.around.place(&step.absolute(&file.path)),
            false => Place { worktree: None, path: format!("/{}", file.path) },
        };
        let holds_them = || {
            let is_inside =
                |pattern: &String| pattern.strip_prefix(&place.path).is_some_and(|it| it.starts_with('/'));
            matches!(file.access, Access::Remove | Access::Edit)
                && !place.path.is_empty()
                && self.keys.paths.iter().any(is_inside)
        };
        let is_covered = self.keys.paths.is_empty() || self.paths.is_match(&place.path) || holds_them();
        let fits = is_covered
            && !self.excepted_paths.is_match(&place.path)
            && self.holds_at(&place, file.is_changed(), step.around);
        match fits {
            true => unless_unknown(file.is_known || self.keys.except.is_empty()),
            false if file.is_placed => Fit::No,
            false => Fit::Unknown,
        }
    }

    /// For what it does to one file.
    fn fit_file(&self, file: &FileUse, step: Step) -> Fit {
        let path = || step.absolute(&file.path);
        self.fit_path(file, step).and(|| self.fit_written(file, step)).and(|| {
            if self.branches.is_any() {
                Fit::Yes
            } else {
                self.branches.fit_at(&path(), step.index, step.call, step.around)
            }
        })
    }

    fn fit_written(&self, file: &FileUse, step: Step) -> Fit {
        match &file.text {
            _ if self.text.is_empty() => Fit::Yes,
            None if matches!(file.access, Access::Read | Access::Remove) => Fit::No,
            None => Fit::Unknown,
            Some(written) => {
                let had = || {
                    (file.access == Access::Write).then(|| step.around.text_of(&step.absolute(&file.path)))?
                };
                let replaced = file.replaced.clone().or_else(had).unwrap_or_default();
                self.text.fit(Text { written: &written.text, replaced: &replaced, is_cut: !written.is_known })
            }
        }
    }

    fn fit_tool(&self, step: Step) -> Fit {
        let Step { call, around, .. } = step;
        let is_edit = kind_of_tool(&call.tool) == "Edit";
        // Text with no tool named is text that goes into a file.
        let is_its_tool =
            if self.keys.tool.is_empty() { self.text.is_empty() || is_edit } else { self.names(&call.tool) };
        let is_excepted =
            || self.keys.except.iter().any(|it| it.starts_with("mcp__") && is_tool_named(it, &call.tool));
        if !is_its_tool || is_excepted() {
            return Fit::No;
        }
        let access = match is_edit {
            true if call.tool == "Write" => Access::Write,
            true => Access::Edit,
            false => Access::Read,
        };
        let file =
            call.path.as_ref().and_then(|path| FileUse::new(&shell::Text::known(path), Some(""), access));
        let is_revert =
            |path: &String| call.change.is_some_and(|it| takes_back(path, it, around.earlier().iter().rev()));
        let fit = match file {
            Some(file) if is_edit => {
                let text = call
                    .content
                    .as_ref()
                    .map(|it| shell::Text { is_known: !call.is_cut, ..shell::Text::known(it) });
                let edited = FileUse { text, replaced: call.replaced.clone(), ..file };
                self.fit_file(&edited, step).and(|| (!call.path.as_ref().is_some_and(is_revert)).into())
            }
            Some(file) => {
                self.fit_path(&file, step).and(|| self.fit_input(call)).and(|| self.fit_branch(step))
            }
            None if !self.keys.paths.is_empty()
                || around.is_visited() && !around.place(&step.absolute("")).is_inside() =>
            {
                Fit::No
            }
            None => self.fit_input(call).and(|| self.fit_branch(step)),
        };
        fit.and(|| self.lacks_requirement(step))
    }

    fn fit_branch(&self, step: Step) -> Fit {
        self.branches.fit_at(&step.absolute(""), 0, step.call, step.around)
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
            (None, Some(written)) => self.text.fit(Text::new(written, call.is_cut)),
            (None, None) => absent,
        }
    }

    /// Here `paths` are the files edited since the user last spoke, and the text is the reply.
    fn fit_finishing(&self, step: Step) -> Fit {
        let Step { call, around, .. } = step;
        if !self.names(Call::FINISHING) {
            return Fit::No;
        }
        self.fit_input(call).and(|| self.fit_branch(step)).and(|| {
            let turns = Turns::new(around.earlier(), around.checkout());
            let turn = turns.last();
            // A check on the reply's text holds for a question too.
            let reply = call.content.as_deref().filter(|_| self.text.is_empty()).unwrap_or_default();
            match &self.moment {
                Some(moment) => moment.due_in(&turn).map_or(Fit::No, |due| due.is_left_undone(&turn, reply)),
                None => Fit::from(!turn.was_interrupted()).and(|| self.lacks_requirement(step)),
            }
        })
    }

    fn fit_line(&self, line: &str, start: Step) -> Fit {
        let unseen = if start.call.is_cut { Fit::Unknown } else { Fit::No };
        if !self.is_about_running(start.call)
            && !["Read", "Edit", "Write"].iter().any(|it| self.keys.tool.is_empty() || self.names(it))
        {
            return Fit::No;
        }
        // Most lessons are about other programs, and need no parsing.
        if !self.commands.is_empty() && !self.commands.iter().any(|it| line.contains(it.program())) {
            return unseen;
        }
        let steps = (0..start.call.commands().len()).map(|index| Step { index, ..start });
        Fit::any(steps.map(|step| self.fit_command(step))).max(unseen)
    }

    /// Otherwise it is about what a command does to files. Text in a file is not text in a command that seeks it.
    fn is_about_running(&self, call: &Call) -> bool {
        match self.keys.tool.is_empty() {
            true => !self.commands.is_empty() || self.text.is_empty(),
            false => self.names(&call.tool),
        }
    }

    fn is_about(&self, file: &FileUse) -> bool {
        // With nothing else to go by, a log that a program writes is no edit.
        let is_told_apart = file.is_edited() || !self.keys.paths.is_empty();
        match file.access {
            _ if self.keys.tool.is_empty() => {
                self.commands.is_empty() && !self.text.is_empty() && file.is_changed() && is_told_apart
            }
            Access::Read => self.names("Read"),
            Access::Write | Access::Output => self.names("Write") && is_told_apart,
            Access::Edit | Access::Remove => self.names("Edit") && is_told_apart,
        }
    }

    fn fit_command(&self, step: Step) -> Fit {
        let command = &step.call.commands()[step.index];
        let named = |it: &CommandPattern| it.operands_after(command, !it.is_bare() || self.names_a_runner);
        let operands = match self.commands.is_empty() {
            true => Some(Arguments::of(command.words()).operands),
            false => self.commands.iter().find_map(named),
        };
        let Some(operands) = operands else {
            return if command.knows(&command.words()[0]) { Fit::No } else { Fit::Unknown };
        };
        let running = if self.is_about_running(step.call) {
            self.fit_running(command, &operands, step)
        } else {
            Fit::No
        };
        let files = command.files().iter().filter(|file| self.is_about(file));
        running
            .max(Fit::any(files.map(|file| self.fit_file(file, step))))
            .and(|| !self.excepts(command))
            .and(|| self.lacks_requirement(step))
    }

    fn fit_running(&self, command: &SimpleCommand, operands: &[&str], step: Step) -> Fit {
        let folder = command.folder.as_deref().map(|it| step.absolute(it));
        let nowhere = Place { worktree: None, path: String::new() };
        let is_its_place = match &folder {
            _ if !self.keys.paths.is_empty() => {
                Fit::any(command.files_named().iter().map(|it| self.fit_path(it, step)))
            }
            _ if self.holds_at(&nowhere, false, step.around) => Fit::Yes,
            Some(folder) => step.around.place(folder).is_inside().into(),
            None => Fit::Unknown,
        };
        is_its_place.and(|| self.fit_command_text(command, operands, step.call)).and(|| match &folder {
            Some(folder) => self.branches.fit_command(folder, step.index, step.call, step.around),
            None => unless_unknown(self.branches.is_any()),
        })
    }

    fn excepts(&self, command: &SimpleCommand) -> Fit {
        let flags =
            self.keys.except.iter().filter(|_| self.keys.paths.is_empty()).chain(self.keys.without.iter());
        let has_unknown_words = command.may_have_more_words
            || (!self.exceptions.is_empty() && !command.arguments().iter().all(|word| command.knows(word)));
        match flags.clone().any(|flag| has_flag(command, flag))
            || self.exceptions.iter().any(|it| it.fits(command))
        {
            false if has_unknown_words && flags.count() > 0 => Fit::Unknown,
            is_excepted => is_excepted.into(),
        }
    }

    fn fit_command_text(&self, command: &SimpleCommand, operands: &[&str], call: &Call) -> Fit {
        let Some(name) = &self.keys.argument else {
            return match (self.text.is_empty(), self.commands.is_empty()) {
                (true, _) => Fit::Yes,
                (_, true) => self.text.fit(Text::new(call.line.as_deref().unwrap_or_default(), call.is_cut)),
                _ => self.text.fit(Text::new(&command.text().text, call.is_cut || !command.text().is_known)),
            };
        };
        let mut values = match name.parse::<usize>() {
            Ok(number) => Vec::from_iter(operands.get(number.wrapping_sub(1)).copied()),
            Err(_) => Arguments::of(command.words()).values_of(name),
        };
        if values.is_empty() {
            values.extend(
                command.arguments().windows(2).filter(|pair| pair[0] == *name).map(|pair| pair[1].as_str()),
            );
        }
        // Git makes each `-m` a paragraph.
        let is_known = values.iter().all(|it| command.knows(it)) && !call.is_cut;
        let values: Vec<_> = values.into_iter().map(|it| command.without_substitutions(it)).collect();
        let together = self.text.fit(Text::new(&values.join("\n\n"), !is_known));
        let alone = values
            .iter()
            .filter(|_| self.keys.lacks.is_empty())
            .map(|it| self.text.fit(Text::new(it, !is_known)));
        Fit::from(!values.is_empty()).and(|| together.max(Fit::any(alone)))
    }

    fn lacks_requirement(&self, Step { call, around, index }: Step) -> Fit {
        if self.requirements.is_empty() {
            return Fit::Yes;
        }
        let in_line =
            Act::all_of(&call.commands()[..index], call.start(around.checkout()), around.checkout());
        !Fit::any(self.requirements.iter().map(|it| it.is_met(&in_line, around)))
    }
}

//! What a patch does to each of its files, from its own text or from the log's diffs.

use evo_core::model::{Call, Happening, TextChange};
use evo_core::text::path::resolve;

use crate::capture::tool_call::{self, Ending, WireInput};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Add,
    Update,
    Delete,
}

pub struct FilePatch {
    pub path: String,
    pub action: Action,
    pub added: String,
    pub removed: String,
    pub moved_to: Option<String>,
}

/// In the order of the text, with paths from `folder`.
pub fn parse(patch: &str, folder: &str) -> Vec<FilePatch> {
    let mut files: Vec<FilePatch> = Vec::new();
    for section in patch.split("\n*** ") {
        let (head, diff) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) =
            head.split_once(": ").map(|(verb, path)| (verb, resolve(folder, path.trim())))
        else {
            continue;
        };
        let action = match verb {
            "Add File" => Action::Add,
            "Update File" => Action::Update,
            "Delete File" => Action::Delete,
            "Move to" => {
                let moved = files
                    .pop()
                    .map(|it| FilePatch { moved_to: Some(path), ..FilePatch::new(it.path, it.action, diff) });
                files.extend(moved);
                continue;
            }
            _ => continue,
        };
        files.push(FilePatch::new(path, action, diff));
    }
    files
}

/// The edits and then the removals, which is the order in which their events are numbered.
pub fn happenings(files: &[FilePatch], error: Option<&str>) -> Vec<Happening> {
    let ending = || error.map_or(Ending::Printed(""), Ending::Failed);
    let edit = |file: &FilePatch| {
        let input = WireInput {
            file_path: Some(file.target().into()),
            content: Some(file.added.as_str().into()),
            old_string: (file.action == Action::Update).then(|| file.removed.as_str().into()),
            ..WireInput::default()
        };
        let mut what = tool_call::happening("Edit", &input, ending())?;
        if let Happening::Edit { created, .. } = &mut what {
            *created = file.action == Action::Add;
        }
        Some(what)
    };
    let removal = |line: String| {
        tool_call::happening(
            "Bash",
            &WireInput { command: Some(line.as_str().into()), ..WireInput::default() },
            ending(),
        )
    };
    let edits = files.iter().filter(|it| it.action != Action::Delete).filter_map(edit);
    edits.chain(files.iter().filter_map(FilePatch::removal).filter_map(removal)).collect()
}

impl FilePatch {
    pub fn new(path: String, action: Action, diff: &str) -> Self {
        let marked =
            |mark: char| Vec::from_iter(diff.lines().filter_map(|line| line.strip_prefix(mark))).join("\n");
        Self { path, action, added: marked('+'), removed: marked('-'), moved_to: None }
    }

    fn target(&self) -> &str {
        self.moved_to.as_ref().unwrap_or(&self.path)
    }

    /// The command that would do the same, if the file goes from its place.
    fn removal(&self) -> Option<String> {
        let goes = self.action == Action::Delete || self.moved_to.is_some();
        shlex::try_join(["rm", &self.path]).ok().filter(|_| goes)
    }

    /// As checks look at it.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        let is_update = self.action == Action::Update;
        let edit = (self.action != Action::Delete).then(|| Call {
            tool: if is_update { "Edit" } else { "Write" }.into(),
            path: Some(self.target().into()),
            content: Some(self.added.clone()),
            replaced: is_update.then(|| self.removed.clone()),
            change: is_update.then(|| TextChange::of(&self.path, &self.removed, &self.added)),
            ..Call::default()
        });
        edit.into_iter().chain(self.removal().map(|line| Call::shell(&line)))
    }
}

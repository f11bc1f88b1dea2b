//! What a change does to a file, read from its text before and after.

use evo_core::instructions::{Role, role_of};
use evo_core::model::FileChange;
use evo_core::rules::statements;
use evo_core::text::blocks::{Blocks, without_bullet};
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::splice;
use similar::{ChangeTag, TextDiff};

/// A line that a change adds or removes.
struct Line {
    tag: ChangeTag,
    text: String,
    /// What goes before its words to give them their meaning.
    context: String,
    is_prose: bool,
}

/// Those that are not blank or headings. A new indent or line end changes no line.
fn lines(before: &str, after: &str) -> Vec<Line> {
    let trimmed = |text: &'_ str| text.lines().map(|line| line.trim().to_owned() + "\n").collect::<String>();
    let (old, new) = (trimmed(before), trimmed(after));
    let side = |text| {
        let body = Frontmatter::of(text).map_or(0, |it| text.len() - it.body().len());
        let starts =
            text.split_inclusive('\n').scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())));
        (Blocks::of(text), starts.collect::<Vec<usize>>(), body)
    };
    let (old_side, new_side) = (side(before), side(after));
    let diff = TextDiff::from_lines(&old, &new);
    let line = |change: similar::Change<&str>| {
        let ((blocks, starts, body), index) = match change.tag() {
            ChangeTag::Equal => return None,
            ChangeTag::Delete => (&old_side, change.old_index()?),
            ChangeTag::Insert => (&new_side, change.new_index()?),
        };
        let start = *starts.get(index)?;
        let block = blocks.at(start);
        let is_heading = block.is_some_and(|it| blocks.all[it].kind.is_heading());
        let text = Some(change.value().trim_end()).filter(|it| !it.is_empty() && !is_heading)?;
        Some(Line {
            tag: change.tag(),
            text: text.into(),
            context: block.map(|block| statements::Statement { blocks, block }.context()).unwrap_or_default(),
            is_prose: start >= *body,
        })
    };
    diff.iter_all_changes().filter_map(line).collect()
}

/// The lines of its body with that tag, after what gives them their meaning.
fn prose(file: &FileChange, tag: ChangeTag) -> String {
    let mut lines =
        lines(file.before.as_deref().unwrap_or_default(), file.after.as_deref().unwrap_or_default());
    lines.retain(|line| line.tag == tag && line.is_prose);
    match &lines[..] {
        [] => String::new(),
        [line] => format!("{}{}", line.context, without_bullet(&line.text)),
        [first, ..] => {
            let context = Some(first.context.trim_end()).filter(|it| !it.is_empty());
            context
                .into_iter()
                .chain(lines.iter().map(|line| line.text.as_str()))
                .collect::<Vec<_>>()
                .join("\n")
        }
    }
}

pub fn added_prose(file: &FileChange) -> String {
    prose(file, ChangeTag::Insert)
}

pub fn removed_prose(file: &FileChange) -> String {
    prose(file, ChangeTag::Delete)
}

/// The prose that a proposal takes out of each instruction file, lessons aside.
pub fn removed_lines(files: &[FileChange]) -> impl Iterator<Item = String> {
    let instructions =
        files.iter().filter(|file| role_of(&file.path).is_some_and(|role| role != Role::Lesson));
    instructions.map(removed_prose).filter(|lines| !lines.is_empty())
}

/// The prose that a proposal brings into each file.
pub fn added_lines(files: &[FileChange]) -> impl Iterator<Item = String> {
    let instructions = files.iter().filter(|file| role_of(&file.path).is_some());
    instructions.map(added_prose).filter(|lines| !lines.is_empty())
}

/// Whether `now` changes no line that `shown` did not. Another change may have made its heading, or have
/// counted its skill's version up.
pub fn is_within(now: &[FileChange], shown: &[FileChange]) -> bool {
    let essence = |file: &FileChange| {
        let [before, after] = [&file.before, &file.after].map(|text| text.as_deref().unwrap_or_default());
        let unbumped = splice::version(before).and_then(|version| splice::with_version(after, version));
        lines(before, unbumped.as_deref().unwrap_or(after))
    };
    now.iter().all(|file| {
        let seen = shown.iter().find(|it| it.path == file.path).map(essence).unwrap_or_default();
        essence(file).iter().all(|line| seen.iter().any(|it| it.is_same_edit_as(line)))
    })
}

impl Line {
    fn is_same_edit_as(&self, other: &Self) -> bool {
        let is_in_same_place = self.tag == ChangeTag::Delete || self.context == other.context;
        self.tag == other.tag && self.text == other.text && is_in_same_place
    }
}

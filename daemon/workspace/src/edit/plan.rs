//! What accepting a proposal would do to a checkout as it is now.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use evo_core::instructions::{Role, role_of};
use evo_core::lessons::examples;
use evo_core::lessons::file as lesson_file;
use evo_core::model::{Edit, Encode, Enforcement, FileChange, Lesson, LessonId, Proposal};
use evo_core::text::{hex_digest, one_line, printable, sections, splice};

use super::checkout::Checkout;
use super::generated::{self, Generated};
use super::{hazards, moving, structure};
use crate::instructions::knowledge;

/// The proposal's own edits first, then the same in the sources of generated files, its lesson and the
/// knowledge index.
pub fn plan(proposal: &Proposal, checkout: &Checkout) -> Result<Vec<FileChange>> {
    let mut files = edited_files(&proposal.edits, checkout)?;
    let sources: Vec<_> =
        files.iter().map(|file| edited_sources(file, &proposal.edits, checkout)).collect::<Result<_>>()?;
    files.extend(sources.into_iter().flatten());
    if let Some(lesson) = proposal.lesson.as_ref().filter(|it| !it.is_plain()) {
        let mut file = checkout.open(&lesson_file::path(&lesson.id))?;
        if file.before.is_some() || files.iter().any(|edited| edited.path == file.path) {
            file = checkout.open(&lesson_file::path(&LessonId {
                name: format!("{}-{}", lesson.id.name, proposal.id),
                ..lesson.id
            }))?;
        }
        let path = file.path.clone();
        files.push(
            finished(&path, FileChange { after: Some(lesson_file::render(lesson)), ..file })
                .context("the lesson")?,
        );
    }
    files.extend(index_update(&files, checkout)?);

    Ok(files)
}

/// The generated file is edited too, so that the change holds before its tool next runs.
fn edited_sources(file: &FileChange, edits: &[Edit], checkout: &Checkout) -> Result<Vec<FileChange>> {
    let Some(Generated { sign, mut sources }) = generated::of(file, checkout) else { return Ok(Vec::new()) };
    let is_own = |edit: &&Edit| checkout.open(edit.path()).is_ok_and(|it| it.path == file.path);
    for edit in edits.iter().filter(is_own) {
        let takes_it = |source: &FileChange| match (edit, source.after.as_deref()) {
            (Edit::Add { under: Some(under), .. }, Some(text)) => sections::has(text, under),
            (Edit::Replace { .. }, text) => edited(text, edit).is_ok(),
            _ => false,
        };
        let last = sources.len().checked_sub(1).filter(|_| matches!(edit, Edit::Add { .. }));
        let place = sources.iter().position(takes_it).or(last).with_context(|| {
            format!(
                "{} is generated ({sign}), so this edit would not last. Change what it is made from, or add a new rule",
                file.path
            )
        })?;
        sources[place].after = edited(sources[place].after.as_deref(), edit)?;
    }
    let changed = sources.into_iter().filter(|source| source.before != source.after);
    changed.map(|source| finished(&source.path.clone(), source)).collect()
}

/// A note that comes or goes takes its entry in the knowledge index with it.
fn index_update(files: &[FileChange], checkout: &Checkout) -> Result<Option<FileChange>> {
    let notes: Vec<&FileChange> = files.iter().filter(|file| knowledge::is_note(&file.path)).collect();
    if notes.is_empty() || files.iter().any(|file| file.path == knowledge::INDEX) {
        return Ok(None);
    }
    let index = checkout.open(knowledge::INDEX)?;
    let mut text = index.before.clone().unwrap_or("# Knowledge\n".into());
    for note in notes {
        let present = Vec::from_iter(note.after.as_deref().map(|text| (note.path.as_str(), text)));
        if let Some((_, change)) =
            knowledge::corrections(&text, &present).into_iter().find(|(name, _)| note.path.ends_with(name))
        {
            let entry = splice::with_line_end(&change.text, splice::line_end(&text));
            text.replace_range(change.place, &entry);
        }
    }
    Ok(Some(FileChange { after: Some(text), ..index }).filter(|index| index.before != index.after))
}

pub fn edited_files(edits: &[Edit], checkout: &Checkout) -> Result<Vec<FileChange>> {
    let mut files: Vec<(String, FileChange)> = Vec::new();
    let mut unmade: VecDeque<Edit> = edits.iter().cloned().collect();
    while let Some(edit) = unmade.pop_front() {
        let path = edit.path();
        ensure!(
            role_of(path).is_some() && printable(path) == path && !path.contains('\n'),
            "{} is not an instruction file. Proposals edit CLAUDE.md, AGENTS.md and the Markdown under \
             .claude/skills, rules, commands, agents and knowledge",
            one_line(path, 200)
        );
        let opened = checkout.open(path)?;
        let index = files.iter().position(|(_, file)| file.path == opened.path).unwrap_or_else(|| {
            files.push((path.into(), opened));
            files.len() - 1
        });
        let file = &mut files[index].1;
        if let Edit::Move { section, to, paths, .. } = &edit {
            let plain = moving::edits(file.after.as_deref().unwrap_or_default(), path, section, to, paths);
            plain.context(path.to_owned())?.into_iter().rev().for_each(|edit| unmade.push_front(edit));
        } else {
            file.after = edited(file.after.as_deref(), &edit).context(path.to_owned())?;
        }
    }
    let checked = |path: &str, file| structure::check(&file, edits).and_then(|()| finished(path, file));
    files.into_iter().map(|(path, file)| checked(&path, file).context(path)).collect()
}

fn edited(text: Option<&str>, edit: &Edit) -> Result<Option<String>> {
    match edit {
        Edit::Create { text: new, .. } => {
            ensure!(text.is_none_or(str::is_empty), "it already exists; give `old` to edit it");
            Ok(Some(new.clone()))
        }
        Edit::Add { under: None, text: new, .. } if text.is_none_or(str::is_empty) => Ok(Some(new.clone())),
        Edit::Add { under, text: new, .. } => {
            Ok(Some(sections::add(text.unwrap_or_default(), under.as_deref(), new)))
        }
        Edit::Replace { old, new, .. } => {
            splice::replace(text.context("it does not exist; leave `old` out to create it")?, old, new)
                .map(Some)
        }
        Edit::Move { .. } => anyhow::bail!("a section cannot be moved out of it"),
        Edit::Delete { version, .. } => {
            let text = text.context("it does not exist")?;
            ensure!(hex_digest(&[text]) == *version, "it has changed since its deletion was proposed");
            Ok(None)
        }
    }
}

fn finished(path: &str, mut file: FileChange) -> Result<FileChange> {
    ensure!(file.before != file.after, "the edit changes nothing");
    if let Some(after) = &file.after {
        let before = file.before.as_deref().unwrap_or_default();
        hazards::check(path, before, after)?;
        if let Some(Err(malformed)) =
            lesson_file::id_at(path).map(|id| lesson_file::parse_strictly(id, after))
        {
            anyhow::bail!("line {}: {}", malformed.line, malformed.reason);
        }
        if role_of(path) == Some(Role::Skill) && splice::version(before) == splice::version(after) {
            file.after = splice::with_next_patch(after).or(file.after);
        }
    }
    Ok(file)
}

/// The lesson in a file whose change sets up a check or alters one, so that the diff shows that.
pub fn changed_guard(file: &FileChange) -> Option<Lesson> {
    let (old, new) = changed_lesson(file)?;
    (new.enforce > Enforcement::Watch
        && old.is_none_or(|old| (old.enforce, &old.breach) != (new.enforce, &new.breach)))
    .then_some(new)
}

/// A check must get its own examples right.
pub fn test_examples(files: &[FileChange]) -> Result<()> {
    for (_, lesson) in files.iter().filter_map(changed_lesson).filter(|(_, it)| !it.examples.is_empty()) {
        let failures =
            lesson.breach.as_ref().map(|it| examples::failures(it, &lesson.examples)).unwrap_or_default();
        anyhow::ensure!(
            failures.is_empty(),
            "{}; mend the check, or the example if that is wrong",
            failures.join(", and ")
        );
    }
    Ok(())
}

/// Binds a yes to the very diff that was shown.
pub fn fingerprint(files: &[FileChange]) -> String {
    let describe = |file: &FileChange| hex_digest(&[&file.encoded()]);
    hex_digest(&[&files.iter().map(describe).collect::<String>()])
}

/// The lesson that a file held, if any, and the one that it will hold.
pub fn changed_lesson(file: &FileChange) -> Option<(Option<Lesson>, Lesson)> {
    let read =
        |text: &Option<String>| lesson_file::parse(lesson_file::id_at(&file.path)?, text.as_ref()?).ok();
    Some((read(&file.before), read(&file.after)?))
}

/// As `changed_lesson`, for the rule of a proposal whose plan is `files`, also if that is plain.
pub fn rule_of(proposal: &Proposal, files: &[FileChange]) -> Option<(Option<Lesson>, Lesson)> {
    files.iter().find_map(changed_lesson).or_else(|| Some((None, proposal.lesson.clone()?)))
}

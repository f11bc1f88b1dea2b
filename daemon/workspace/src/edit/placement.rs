//! Fitting a proposal to the files as they are now: its rule stands once, and where it will last.

use anyhow::Result;
use evo_core::instructions::{Role, role_of};
use evo_core::lessons::file::name_for;
use evo_core::model::{Edit, FileChange, Proposal};
use evo_core::rules::statements;
use evo_core::text::blocks::Blocks;
use evo_core::text::path::{folder_of, join};
use evo_core::text::pattern;
use evo_core::text::stance::Stance;
use evo_core::text::terms::{likeness, terms};

use super::checkout::Checkout;
use super::{changed, generated, plan};
use crate::instructions::loading;

/// Closer than a paraphrase, because a rule that is left out on a guess is lost.
const SAME_WORDS: f64 = 0.85;

/// With a note for whatever is not as it was proposed.
pub fn fitted(proposal: &Proposal, checkout: &Checkout) -> Result<Proposal> {
    let mut proposal = proposal.clone();
    leave_files_not_for_rules(&mut proposal, checkout);
    if let Some((path, text)) = written_meanwhile(&proposal, checkout)? {
        proposal.notes.push(format!("{path} has come to say this already, so no line is added."));
        proposal.edits.retain(|edit| role_of(edit.path()) == Some(Role::Lesson));
        if let Some(lesson) = &mut proposal.lesson {
            lesson.home = Some(path);
            lesson.text = text;
        }
    }
    Ok(proposal)
}

fn leave_files_not_for_rules(proposal: &mut Proposal, checkout: &Checkout) {
    for edit in &mut proposal.edits {
        let Edit::Add { path, under: Some(under), .. } = edit else { continue };
        let Some(file) = checkout.open(path).ok().filter(|_| role_of(path) == Some(Role::Memory)) else {
            continue;
        };
        let Some((better, why)) =
            only_import(path, &file).or_else(|| beside_generated(path, under, &file, checkout))
        else {
            continue;
        };
        proposal.notes.push(format!("{path} {why}, so this goes in {better}."));
        if let Some(lesson) = proposal.lesson.as_mut().filter(|it| it.home.as_ref() == Some(path)) {
            lesson.home = Some(better.clone());
        }
        *path = better;
    }
}

fn only_import(path: &str, file: &FileChange) -> Option<(String, String)> {
    let blocks = Blocks::of(file.before.as_deref()?);
    let [only] = statements::all(&blocks).collect::<Vec<_>>()[..] else { return None };
    let imported =
        join(folder_of(path), pattern!(r"@(\S*AGENTS\.md)").captures(only.words())?.get(1)?.as_str())?;
    Some((imported, "only imports another file".into()))
}

/// A rules file that loads with a generated file whose source we cannot edit.
fn beside_generated(
    path: &str,
    under: &str,
    file: &FileChange,
    checkout: &Checkout,
) -> Option<(String, String)> {
    let generated = generated::of(file, checkout).filter(|it| it.sources.is_empty())?;
    let folder = folder_of(path).trim_end_matches(".claude").trim_end_matches('/');
    Some((
        join(folder, &format!(".claude/rules/{}.md", name_for(under)))?,
        format!("is generated ({})", generated.sign),
    ))
}

/// The file that has the one rule which the proposal would add, and the rule's text there.
fn written_meanwhile(proposal: &Proposal, checkout: &Checkout) -> Result<Option<(String, String)>> {
    let Some((lesson, home)) = proposal.lesson.as_ref().and_then(|it| Some((it, it.home.as_ref()?))) else {
        return Ok(None);
    };
    let files = plan::edited_files(&proposal.edits, checkout)?;
    let [file] = &files[..] else { return Ok(None) };
    if !changed::removed_prose(file).is_empty() || lesson.text.contains('\n') {
        return Ok(None);
    }
    let loaded = match home.starts_with('~') {
        true => loading::of_user(checkout.root()),
        false => loading::of_project(checkout.root(), std::iter::empty(), None),
    };
    let is_as_shared = |path: &str| checkout.is_private(path) == lesson.private;
    let others = loaded.into_iter().filter(|it| it.is_always_loaded() && role_of(&it.path).is_some());
    let (wanted, stance) = (terms(&lesson.text), Stance::of(&lesson.text));
    let says_it = |text: &String| {
        likeness(&terms(text), &wanted) >= SAME_WORDS && !stance.conflicts_with(&Stance::of(text))
    };
    let holder = |(path, text): (String, String)| {
        let found = statements::all(&Blocks::of(&text)).map(|it| it.text()).find(says_it)?;
        is_as_shared(&path).then_some((path, found))
    };
    let own = file.before.clone().map(|text| (home.clone(), text));
    Ok(own.into_iter().chain(others.map(|it| (it.path, it.text))).find_map(holder))
}

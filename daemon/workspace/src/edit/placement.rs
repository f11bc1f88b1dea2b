//! Fitting a proposal to the files as they are now: its rule stands once, and where it will last.

use anyhow::Result;
use evo_core::instructions::{Role, role_of};
use evo_core::lessons::file::name_for;
use evo_core::model::{Edit, Proposal};
use evo_core::rules::statements;
use evo_core::text::blocks::Blocks;
use evo_core::text::path::{folder_of, join};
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
    leave_generated_files(&mut proposal, checkout);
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

/// What would be added to a CLAUDE.md whose source we cannot edit goes to a rules file that loads with it.
fn leave_generated_files(proposal: &mut Proposal, checkout: &Checkout) {
    for edit in &mut proposal.edits {
        let Edit::Add { path, under, .. } = edit else { continue };
        let file = checkout.open(path).ok().filter(|_| role_of(path) == Some(Role::Memory));
        let Some(generated) =
            file.and_then(|it| generated::of(&it, checkout)).filter(|it| it.sources.is_empty())
        else {
            continue;
        };
        let folder = folder_of(path).trim_end_matches(".claude").trim_end_matches('/');
        let name = name_for(under.as_deref().unwrap_or("project"));
        let Some(lasting) = join(folder, &format!(".claude/rules/{name}.md")) else { continue };
        proposal.notes.push(format!("{path} is generated ({}), so this goes in {lasting}.", generated.sign));
        if let Some(lesson) = proposal.lesson.as_mut().filter(|it| it.home.as_ref() == Some(path)) {
            lesson.home = Some(lasting.clone());
        }
        *path = lasting;
    }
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

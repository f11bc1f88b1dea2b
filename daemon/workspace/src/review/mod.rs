//! The review, in which Claude judges each statement about the project. Here is all of it that is exact.

pub mod answers;
pub mod claims;
pub mod page;
pub mod subjects;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use evo_core::model::{Basis, Judgement, Tally, Time, Truth};
use evo_core::text::{hex_digest, one_line};

use crate::links;
use claims::Claim;

/// By the id of their statement.
pub type Judgements = HashMap<String, Judgement>;

/// Of a file's text, or of the names in a folder. `None` if the project has neither there.
fn digest(root: &Path, path: &str) -> Option<String> {
    let file = Some(root.join(path)).filter(|it| links::is_own(root, it))?;
    let Ok(entries) = file.read_dir() else {
        return Some(hex_digest(&[&links::read_own(root, path).unwrap_or_default().replace('\r', "")]));
    };
    let mut names: Vec<String> =
        entries.flatten().map(|it| it.file_name().to_string_lossy().into()).collect();
    names.sort();
    Some(hex_digest(&[&names.join("/")]))
}

pub fn basis_in(root: &Path, path: &str) -> Result<Basis> {
    let digest = digest(root, path).with_context(|| format!("the project has no {}", one_line(path, 200)))?;
    Ok(Basis { path: path.into(), digest: Some(digest) })
}

pub fn is_unchanged(root: &Path, judgement: &Judgement) -> bool {
    judgement.basis.iter().all(|Basis { path, digest: was }| match was {
        Some(_) => digest(root, path) == *was,
        None => root.join(path).exists(),
    })
}

/// The judgement, unless the statement is due.
pub fn current<'j>(root: &Path, claim: &Claim, judgements: &'j Judgements, now: Time) -> Option<&'j Truth> {
    judgements
        .get(&claim.id)
        .filter(|it| it.truth != Truth::Cited && !it.has_expired(now) && is_unchanged(root, it))
        .map(|it| &it.truth)
}

pub fn tally(root: &Path, claims: &[Claim], judgements: &Judgements, now: Time) -> Tally {
    let mut tally = Tally::default();
    for claim in claims {
        match current(root, claim, judgements, now) {
            None | Some(Truth::Cited) => tally.due += 1,
            Some(Truth::Confirmed) => tally.confirmed += 1,
            Some(Truth::Refuted(_)) => tally.refuted += 1,
            Some(Truth::CannotTell) => tally.cannot_tell += 1,
            Some(Truth::Advice) => {}
        }
    }
    tally
}

//! What Claude answers to a page, and how that becomes judgements.

use anyhow::{Context, Result, bail, ensure};
use evo_core::model::{Basis, Judgement, Proof, Refutation, Truth};
use evo_core::privacy::redact::redact_known;
use evo_core::text::path::name_of;
use evo_core::text::{one_line, splice};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::basis_in;
use super::claims::{self, Claim};
use super::subjects::Subjects;
use crate::clock;
use crate::code::{Names, confirm_quote};

const BASIS_LIMIT: usize = 12;
const WORDS_LIMIT: usize = 2_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Answers {
    pub r#true: Vec<Confirmation>,
    pub r#false: Vec<Objection>,
    pub cannot_tell: Vec<String>,
    /// Ids of statements that say nothing of what the project is like.
    pub advice: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Confirmation {
    pub ids: Vec<String>,
    /// The files or folders whose contents bear these out.
    #[serde(default)]
    pub files: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Objection {
    pub id: String,
    /// The false words, exactly.
    pub old: String,
    /// Empty to remove them.
    pub new: String,
    /// What is so, in one short sentence.
    pub why: String,
    /// The proof is a `file` with a `quote` from it, or a name or path in `old` that is `absent`.
    pub file: Option<String>,
    pub quote: Option<String>,
    pub absent: Option<String>,
}

/// Each with the id of its statement.
type Outcome = Vec<(String, Judgement)>;

/// The judgements, and a line for each answer that was refused.
#[derive(Default)]
pub struct Judged {
    pub judgements: Outcome,
    pub refusals: String,
}

impl Answers {
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        let confirmed = self.r#true.iter().flat_map(|it| &it.ids);
        confirmed.chain(self.r#false.iter().map(|it| &it.id)).chain(&self.cannot_tell).chain(&self.advice)
    }

    pub fn judge(&self, subjects: &Subjects, claims: &[&Claim]) -> Judged {
        let mut judged = Judged::default();
        let mut add = |id: &String, judge: &dyn Fn(&Claim) -> Result<Outcome>| {
            let claim = claims.iter().find(|it| it.id == *id).context("no statement has that id now");
            match claim.and_then(|claim| judge(claim)) {
                Ok(judgements) => judged.judgements.extend(judgements),
                Err(why) => judged.refusals += &format!("Refused, {}: {why:#}.\n", one_line(id, 20)),
            }
        };
        let plain = |truth: Truth, files: &[String], claim: &Claim| {
            let basis = if truth == Truth::Advice { Vec::new() } else { basis(subjects, claim, files)? };
            Ok(vec![(claim.id.clone(), Judgement { at: clock::now(), truth, basis })])
        };
        for Confirmation { ids, files } in &self.r#true {
            ids.iter().for_each(|id| add(id, &|claim| plain(Truth::Confirmed, files, claim)));
        }
        self.cannot_tell.iter().for_each(|id| add(id, &|claim| plain(Truth::CannotTell, &[], claim)));
        self.advice.iter().for_each(|id| add(id, &|claim| plain(Truth::Advice, &[], claim)));
        self.r#false.iter().for_each(|it| add(&it.id, &|claim| it.judge(subjects, claim)));
        judged
    }
}

/// The files that Claude has read for it, or else those that define its names. A path only has to stay.
fn basis(subjects: &Subjects, claim: &Claim, files: &[String]) -> Result<Vec<Basis>> {
    let root = &subjects.tree.root;
    let defining = claim
        .names()
        .into_iter()
        .filter_map(|name| Some(subjects.names.of(name)?.places.first()?.file.clone()));
    let read: Vec<String> = if files.is_empty() {
        defining.collect()
    } else {
        files.iter().map(|it| from_root(subjects, it)).collect()
    };
    let named =
        subjects.paths(claim).into_iter().filter_map(|it| it.found).filter(|it| !subjects.tree.ignores(it));
    read.into_iter()
        .take(BASIS_LIMIT)
        .map(|path| basis_in(root, &path))
        .chain(named.map(|path| Ok(Basis { path, digest: None })))
        .collect()
}

fn from_root(subjects: &Subjects, path: &str) -> String {
    let path = path.split(':').next().unwrap_or(path);
    evo_core::text::path::relative(path, &subjects.tree.root.to_string_lossy())
        .trim_start_matches("./")
        .into()
}

impl Objection {
    /// The statement as it would be once mended is confirmed with it.
    fn judge(&self, subjects: &Subjects, claim: &Claim) -> Result<Outcome> {
        let Self { old, new, why, .. } = self;
        ensure!(old.len().max(new.len()) <= WORDS_LIMIT, "change fewer words");
        ensure!(
            [old, new].iter().all(|it| redact_known(it) == **it),
            "leave the secret out of `old` and `new`"
        );
        let (place, _) = claim.correction(old, new)?;
        let (proof, files) = self.proof(subjects)?;
        let basis = basis(subjects, claim, &files)?;
        let refutation = Refutation {
            old: old.clone(),
            new: new.clone(),
            why: one_line(&redact_known(why.trim_end_matches('.')), 200),
            proof,
        };
        let inside = place.start - claim.place.start..place.end - claim.place.start;
        let mended = claims::id_of(&claim.document.path, &splice::spliced(claim.words(), inside, new.trim()));
        let judgement = |truth| Judgement { at: clock::now(), truth, basis: basis.clone() };
        Ok(vec![
            (mended, judgement(Truth::Confirmed)),
            (claim.id.clone(), judgement(Truth::Refuted(refutation))),
        ])
    }

    fn proof(&self, subjects: &Subjects) -> Result<(Proof, Vec<String>)> {
        let tree = subjects.tree;
        match (&self.file, &self.quote, &self.absent) {
            (Some(file), Some(quote), _) => {
                let file = from_root(subjects, file);
                ensure!(
                    quote.len() <= WORDS_LIMIT && redact_known(quote) == *quote,
                    "quote a line or two, and no secret"
                );
                confirm_quote(&tree.root, &file, quote)?;
                Ok((Proof::Quote { file: file.clone(), text: quote.clone() }, vec![file]))
            }
            (.., Some(name)) => {
                let bare = name.trim_matches(['`', '(', ')', '/']);
                ensure!(
                    self.old.contains(name_of(bare)) && !bare.is_empty(),
                    "`absent` must be a name or a path in `old`"
                );
                ensure!(!tree.has(bare), "{bare} is there");
                if let Some(found) =
                    Names::search(tree, [bare]).of(bare).filter(|_| !name.contains(['/', '.']))
                {
                    bail!(
                        "it stands in {}; if the statement is false all the same, quote what shows that",
                        found.places[0].file
                    );
                }
                Ok((Proof::Absent(bare.into()), Vec::new()))
            }
            _ => bail!("give `file` and `quote`, or `absent`"),
        }
    }
}

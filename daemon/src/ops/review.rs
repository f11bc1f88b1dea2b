//! The review: handing Claude the statements that are due, and keeping what it makes of them.

use anyhow::Result;
use evo_core::model::{FileChange, Tally, Truth};
use evo_core::text::{counted, tokens};
use evo_workspace::forge::drafted;
use evo_workspace::git::history::GitHistory;
use evo_workspace::review::answers::Answers;
use evo_workspace::review::claims::{self, Claim};
use evo_workspace::review::subjects::Subjects;
use evo_workspace::review::{self, page};
use evo_workspace::tree::Tree;
use evo_workspace::{check, clock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::findings;
use crate::inbox::drafts;
use crate::store::judgements;
use crate::watch::checkouts::Activity;

/// A judgement that is this old is of a statement that has long gone, or has been due for months.
const KEPT_DAYS: u32 = 365;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    /// Only say what is due, and its cost.
    pub plan: bool,
    /// The name of one skill or command. Default: all instruction files.
    pub skill: Option<String>,
    /// Read the lines that wait in proposals, in place of the files.
    pub drafts: bool,
    #[serde(flatten)]
    pub answers: Answers,
}

impl Operation for Review {
    const NAME: &str = "review";
    const NEEDS_SIGNALS: bool = false;
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let scope = &scope.on_record()?;
        let tree = Tree::read(&scope.project.checkout);
        let past = GitHistory::read(&tree, &findings::cache(&scope.engine.home), true);
        let drafted: Vec<FileChange> = if self.drafts {
            drafts::waiting(scope)?.into_iter().flat_map(|(_, files)| files).collect()
        } else {
            Vec::new()
        };
        let mut documents =
            if self.drafts { drafted::documents(&drafted) } else { check::documents(&tree, None) };
        let own_place =
            self.skill.as_ref().map(|name| format!("/{}", name.trim_start_matches('/'))).unwrap_or_default();
        documents.retain(|it| it.found_at.contains(&own_place));
        let claims =
            if self.drafts { drafted::new_claims(&drafted, &documents) } else { claims::of(&documents) };

        let answered: Vec<&Claim> =
            claims.iter().filter(|it| self.answers.ids().any(|id| *id == it.id)).collect();
        let judged = self.answers.judge(&Subjects::of(&tree, &past, &answered), &answered);
        let (now, project) = (clock::now(), scope.id);
        if !judged.judgements.is_empty() {
            scope.store().write(|db| {
                judgements::delete_before(db, project, now.minus_days(KEPT_DAYS))?;
                judged.judgements.iter().try_for_each(|(id, it)| judgements::save(db, project, id, it))
            })?;
            scope.engine.tell_checkout_watcher(Activity::Learnt(tree.root.clone()));
        }

        for (id, judgement) in judged.judgements.iter().filter(|_| self.drafts) {
            if let (Truth::Refuted(refutation), Some(claim)) =
                (&judgement.truth, answered.iter().find(|it| it.id == *id))
            {
                drafts::mend(scope, claim, refutation)?;
            }
        }

        let known = scope.store().read(|db| judgements::of_project(db, project))?;
        let tally = review::tally(&tree.root, &claims, &known, now);
        let due: Vec<&Claim> =
            claims.iter().filter(|it| review::current(&tree.root, it, &known, now).is_none()).collect();
        let pages = page::all(&Subjects::of(&tree, &past, &due), &due, &known);
        let next = match pages.first() {
            None if self.drafts => {
                "Nothing is due. If you found a line false, the drafts have your fix.".into()
            }
            None => format!("Nothing is due: {tally}."),
            Some(_) if self.plan => {
                let cost = pages.iter().map(|it| tokens(it)).sum::<usize>().next_multiple_of(100);
                format!(
                    "{tally}. That is {} of about {cost} tokens in all, and a few times that in code to read.",
                    counted(pages.len(), "page")
                )
            }
            Some(page) => format!(
                "{page}\nAnswer for each of these with `review`. After this page, {} to come.",
                pages.len() - 1
            ),
        };
        Ok(judged.refusals + &next)
    }
}

/// Absent until a review has begun.
pub fn tally(scope: &Scope) -> Result<Option<Tally>> {
    let known = scope.store().read(|db| judgements::of_project(db, scope.id))?;
    Ok((!known.is_empty()).then(|| {
        let documents = check::documents(&Tree::read(&scope.project.checkout), None);
        review::tally(&scope.project.checkout, &claims::of(&documents), &known, clock::now())
    }))
}

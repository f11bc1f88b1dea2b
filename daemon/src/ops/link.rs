//! Linking what the user said to rules and candidates, and taking wrong links away.

use anyhow::{Context, Result, bail, ensure};
use evo_core::model::{Candidate, ProposalState, Relation, RuleId};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_core::pass::topics::Topic;
use evo_core::privacy::redact::redact_known;
use evo_core::rules::{Merge, RuleSet};
use evo_core::text::{counted, one_line, unwrapped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::rules::{noting, topics};
use crate::snapshot::Urgency;
use crate::store::{self, Db, backoffs, forget, links, proposals, remarks, sessions};

const CANDIDATE_CHARS: usize = 600;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinkRemarks {
    pub groups: Vec<Group>,
    /// The page that these groups finish, which is then not read again.
    pub page: Option<String>,
    /// Ids of prompts that hold a password, a key or the like. They are erased.
    pub secrets: Vec<String>,
    /// Ids of listed rules that only describe or link, and ask for nothing.
    pub not_rules: Vec<String>,
    /// Also answer with the next page.
    pub and_next: bool,
}

/// Ids that say one thing. Give exactly one of `new`, `repeats`, `reverses` and `unlink`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// Such as "u12".
    pub ids: Vec<String>,
    /// A rule that is not known yet, in one sentence.
    pub new: Option<String>,
    /// With `new`: it is a procedure of several steps.
    pub procedure: bool,
    /// With `new`: it is about how the user likes to work, and would hold in any project.
    pub personal: bool,
    /// With `new`: the ids in which the user takes it back.
    pub reversed_by: Vec<String>,
    /// With `new` or `repeats`: ids of candidates that become that one. This also rewords a candidate.
    pub merges: Vec<String>,
    /// The id of the rule or candidate that these ask for, or the FILE:LINE of any statement.
    pub repeats: Option<String>,
    /// The id of the rule or candidate that these take back.
    pub reverses: Option<String>,
    /// The id of the rule or candidate that these were wrongly linked to.
    pub unlink: Option<String>,
}

impl Operation for LinkRemarks {
    const NAME: &str = "link";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        // An extraction that has read an erased prompt already would write it back.
        let _no_extraction = (!self.secrets.is_empty()).then(|| scope.engine.catching_up.lock());
        self.groups
            .iter()
            .flat_map(|it| &it.repeats)
            .try_for_each(|place| topics::adopt_statement(scope, place))?;
        let rules = noting::note(scope)?;
        let known = topics::all(scope, &rules)?;
        let linked = scope.store().write(|db| {
            let linker = Linker { db, scope, rules: &rules, known: &known };
            let store = |(index, group): (usize, &Group)| {
                linker
                    .store(group)
                    .with_context(|| format!("nothing was stored, because of group {}", index + 1))
            };
            let linked = self.groups.iter().enumerate().map(store).collect::<Result<Vec<RuleId>>>()?;
            self.page.iter().try_for_each(|page| linker.finish_page(page))?;
            for name in &self.not_rules {
                store::rules::dismiss(db, scope.id, &linker.rule_named(name)?)?;
            }
            for id in &self.secrets {
                forget::remark(db, &topics::remark(db, scope, id)?)?;
            }
            links::drop_unlinked_candidates(db).map(|()| linked)
        })?;
        if !self.secrets.is_empty() {
            scope.store().scrub()?;
        }

        scope.engine.snapshots.invalidate(Some(&scope.project.identity), Urgency::Now);
        let topics = topics::all(scope, &rules)?;
        withdraw_reversed(scope, &topics)?;
        let touched = topics.iter().filter(|topic| linked.contains(&topic.id));
        let mut text: String = touched.map(summary).collect();
        if self.page.is_some() {
            text += &match scope.store().read(|db| remarks::unreviewed(db, scope.id, None))?.len() {
                0 => "Nothing is left to read.".into(),
                _ if self.and_next => format!("\n{}", super::pass::next_page(scope, None)?),
                left => format!("{} left to read.", counted(left, "prompt")),
            };
        }
        Ok(if text.is_empty() { "Done.".into() } else { text })
    }
}

fn summary(topic: &Topic) -> String {
    let counts = if topic.reversal().is_some() { "taken back".into() } else { topic.counts() };
    format!("{} {} ({counts})\n", topic.id, one_line(&topic.text, 70))
}

/// A rule that still waits in the inbox leaves it when the user takes it back.
fn withdraw_reversed(scope: &Scope, topics: &[Topic]) -> Result<()> {
    let unwritten = topics.iter().filter(|topic| topic.rule.is_none() && topic.reversal().is_some());
    let mut waiting =
        unwritten.filter_map(|topic| topic.filing.as_ref()).filter(|it| it.state == ProposalState::Waiting);
    waiting.try_for_each(|filing| {
        scope.store().write(|db| proposals::withdraw(db, scope.id, &filing.proposal.id))
    })
}

struct Linker<'a> {
    db: &'a Db,
    scope: &'a Scope<'a>,
    rules: &'a RuleSet,
    known: &'a [Topic],
}

impl Linker<'_> {
    /// Returns the id of the group's rule or candidate.
    fn store(&self, group: &Group) -> Result<RuleId> {
        ensure!(!group.ids.is_empty() || !group.merges.is_empty(), "it has no `ids`");
        ensure!(
            group.new.is_some() || group.reversed_by.is_empty(),
            "`reversed_by` goes with `new`; for a known rule, add a group with `reverses`"
        );
        let (rule, relation) = match (&group.new, &group.repeats, &group.reverses, &group.unlink) {
            (Some(text), None, None, None) => (self.add_candidate(text, group)?, Relation::Says),
            (None, Some(rule), None, None) => (self.rule_named(rule)?, Relation::Says),
            (None, None, Some(rule), None) => (self.rule_named(rule)?, Relation::Reverses),
            (None, None, None, Some(rule)) => return self.unlink(&self.rule_named(rule)?, &group.ids),
            _ => bail!("give exactly one of `new`, `repeats`, `reverses` and `unlink`"),
        };
        for from in &group.merges {
            let from = self.rule_named(from)?;
            ensure!(
                self.rules.get(&from).is_none(),
                "{from} is written in a file; propose an edit to merge it"
            );
            if from != rule {
                store::rules::merge(self.db, self.scope.id, &Merge { from, into: rule.clone() })?;
            }
        }
        self.link(&rule, &group.ids, relation)?;
        self.link(&rule, &group.reversed_by, Relation::Reverses)?;
        Ok(rule)
    }

    fn rule_named(&self, written: &str) -> Result<RuleId> {
        let topic = self.known.iter().find(|topic| topic.id.0 == written).map(|topic| topic.id.clone());
        topic.or_else(|| self.rules.find(written).map(|rule| rule.id.clone())).with_context(|| {
            format!(
                "`{}` is no rule or candidate here; `skill-evo rules` and the step `known` list them",
                one_line(written, 60)
            )
        })
    }

    fn add_candidate(&self, text: &str, group: &Group) -> Result<RuleId> {
        let text = unwrapped(&redact_known(text));
        ensure!(
            (1..=CANDIDATE_CHARS).contains(&text.chars().count()),
            "`new` takes 1 to {CANDIDATE_CHARS} characters"
        );
        let id = topics::id_for(self.db, self.scope.id, &text)?;
        if self.rules.get(&id).is_some() {
            return Ok(id);
        }
        let candidate = Candidate { id, text, is_procedure: group.procedure, is_personal: group.personal };
        links::save_candidate(self.db, self.scope.id, &candidate).map(|()| candidate.id)
    }

    fn link(&self, rule: &RuleId, ids: &[String], relation: Relation) -> Result<()> {
        for id in ids {
            let stored = topics::remark(self.db, self.scope, id)?;
            let may_stand = stored.remark.is_users_words() || relation == Relation::Says;
            ensure!(may_stand, "{id} was seen and not said, and only the user can take a rule back");
            links::add(self.db, stored.id, rule, relation)?;
        }
        Ok(())
    }

    fn unlink(&self, rule: &RuleId, ids: &[String]) -> Result<RuleId> {
        for id in ids {
            let remark = topics::remark(self.db, self.scope, id)?.id;
            ensure!(
                links::remove(self.db, remark, rule)?,
                "{id} is not linked to {rule}; `skill-evo why {rule}` lists what is"
            );
        }
        Ok(rule.clone())
    }

    fn finish_page(&self, page: &str) -> Result<()> {
        let was_given_out = remarks::finish_page(self.db, topics::remark(self.db, self.scope, page)?.id)?;
        ensure!(
            was_given_out,
            "nothing was stored: no page is called `{page}`; its name is in its last line"
        );
        sessions::mark_reviewed_now(self.db, self.scope.id)?;
        [OfferKind::Trigger, OfferKind::Reading]
            .into_iter()
            .try_for_each(|kind| backoffs::update(self.db, self.scope.id, kind, Backoff::note_taken_up))
    }
}

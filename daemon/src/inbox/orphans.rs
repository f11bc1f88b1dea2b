//! Withdrawing the waiting proposals that would change a rule which is gone.

use std::path::Path;

use anyhow::Result;
use evo_core::lessons::file;
use evo_core::model::{Edit, Proposal, ProposalState, Reflection, RuleId};
use evo_core::rules::RuleSet;
use evo_core::rules::phases::was_absent;
use evo_workspace::clock;

use crate::engine::Scope;
use crate::store::{links, proposals};

pub fn withdraw(scope: &Scope, rules: &RuleSet) -> Result<()> {
    let here = scope.project.checkout.to_string_lossy();
    let is_gone = |rule: &RuleId| {
        let phases = rules.phases.of(rule);
        let others = phases.iter().map(|it| it.checkout.as_str()).filter(|it| Path::new(it).is_dir());
        others.chain([&*here]).all(|checkout| was_absent(phases, checkout, clock::now()))
    };
    for waiting in scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))? {
        let filed_under = scope.store().read(|db| links::filed_under(db, &waiting.id))?;
        let changed = changed_rules(&waiting, &filed_under, rules);
        if !changed.is_empty() && changed.into_iter().all(is_gone) {
            scope.store().write(|db| proposals::withdraw(db, scope.id, &waiting.id))?;
        }
    }
    Ok(())
}

/// None for a proposal that writes a rule, which may be one that was gone, or that deletes what is left of one.
fn changed_rules<'r>(proposal: &Proposal, filed_under: &'r [RuleId], rules: &'r RuleSet) -> Vec<&'r RuleId> {
    let writes_a_rule = proposal.lesson.as_ref().is_some_and(|it| {
        it.home.is_none() || (!proposal.edits.is_empty() && proposal.reflection != Reflection::Optimization)
    });
    if writes_a_rule || !proposal.edits.iter().all(|edit| matches!(edit, Edit::Replace { .. })) {
        return Vec::new();
    }
    let lessons = proposal.edits.iter().filter_map(|edit| file::id_at(edit.path()));
    lessons.filter_map(|id| rules.phases.rule_of(&id.to_string())).chain(filed_under).collect()
}

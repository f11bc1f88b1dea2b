//! Noting how a checkout's rules stand, whenever its files change or a session begins in it.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use evo_core::measure::judge::Watch;
use evo_core::model::RuleId;
use evo_core::privacy::tombstone::Tombstone;
use evo_core::rules::writings::{self, Writing};
use evo_core::rules::{Collected, RuleSet};
use parking_lot::MutexGuard;

use crate::engine::Scope;
use crate::store::watches::{self, StoredWatch};
use crate::store::{self, ProjectId, events, forget};

const ROWS_A_TRANSACTION: usize = 200;

pub fn note(scope: &Scope) -> Result<RuleSet> {
    note_amended(scope, &scope.engine.changing_files.lock(), |_| {})
}

/// No change may be half written meanwhile, or its rules would get new ids.
pub fn note_amended(
    scope: &Scope,
    _changing_files: &MutexGuard<()>,
    amend: impl FnOnce(&mut Collected),
) -> Result<RuleSet> {
    if scope.id == ProjectId::UNSEEN || scope.settings().excluded || !scope.project.checkout.is_dir() {
        return super::read(scope);
    }
    let store = scope.store();
    let edits = store.read(|db| events::markdown_edits(db, scope.id))?;
    let writings: Vec<Writing> = edits.iter().filter_map(Writing::of).collect();
    let rules = super::build(scope, |collected| {
        for rule in collected.rules_mut() {
            rule.written = writings::first_of(rule, &writings).unwrap_or(rule.written);
        }
        amend(collected);
    })?;

    let tombstones = store.read(forget::tombstones)?;
    for merge in &rules.merges {
        store.write(|db| store::rules::merge(db, scope.id, merge))?;
    }
    for slice in rules.phases.unsaved.chunks(ROWS_A_TRANSACTION) {
        let mut allowed = slice.iter().filter(|it| !is_forgotten(&tombstones, &(&it.checkout, &it.state)));
        store.write(|db| allowed.try_for_each(|phase| store::rules::add_phase(db, scope.id, phase)))?;
    }
    let mut wanted = wanted_watches(scope, &rules)?;
    wanted.retain(|_, watch| watch.is_needed() && !is_forgotten(&tombstones, watch));
    update_watches(scope, &rules, wanted)?;
    Ok(rules)
}

fn is_forgotten(tombstones: &[Tombstone], stored: &impl serde::Serialize) -> bool {
    let holds = |tombstone: &Tombstone| match tombstone {
        Tombstone::Phrase(phrase) => serde_json::to_string(stored).is_ok_and(|json| phrase.is_in_json(&json)),
        _ => false,
    };
    tombstones.iter().any(holds)
}

/// While a rule is on trial, sessions are judged by the trial's check.
fn wanted_watches(scope: &Scope, rules: &RuleSet) -> Result<HashMap<RuleId, Watch>> {
    let lessons = scope.lessons()?;
    let by_id = lessons.by_id();
    let mut wanted = HashMap::new();
    for rule in &rules.all {
        let in_file = rule.lesson.as_deref().and_then(|id| by_id.get(id)).map(|it| it.lesson.clone());
        let Some(lesson) = in_file.or_else(|| rules.plain_lesson(rule)) else { continue };
        let mut watch = Watch::new(&lesson, rules.client_loading(&rule.id));
        let twins = rules.twins.iter().filter(|(_, first)| Some(first) == rule.lesson.as_ref());
        watch.noted_as.extend(twins.map(|(twin, _)| twin.clone()));
        wanted.insert(rule.id.clone(), watch);
    }
    for trial in &lessons.trials {
        let merged = rules.merges.iter().find(|merge| merge.from == trial.rule);
        wanted
            .insert(merged.map_or(&trial.rule, |merge| &merge.into).clone(), Watch::new(&trial.lesson, None));
    }
    for (rule, watch) in &mut wanted {
        let earlier = rules.phases.of(rule).iter().filter_map(|phase| phase.state.as_ref()?.lesson.as_ref());
        let others: BTreeSet<&String> = earlier.filter(|lesson| !watch.noted_as.contains(lesson)).collect();
        watch.noted_as.extend(others.into_iter().cloned());
    }
    Ok(wanted)
}

/// Worktrees may differ in a rule's check. The project is judged by the one that last brought something new.
fn update_watches(scope: &Scope, rules: &RuleSet, mut wanted: HashMap<RuleId, Watch>) -> Result<()> {
    let checkout = &scope.project.checkout;
    let has_news: HashSet<&RuleId> =
        rules.phases.unsaved.iter().filter(|it| it.is_shared).map(|it| &it.rule).collect();
    let mut ended = Vec::new();
    for StoredWatch { rule, watch, checkout: owner, .. } in
        scope.store().read(|db| watches::of_project(db, scope.id))?
    {
        let may_change = owner == *checkout || !owner.is_dir() || has_news.contains(&rule);
        match wanted.get(&rule) {
            None if owner == *checkout => ended.push(rule),
            Some(own) if may_change && *own != watch => {}
            _ => drop(wanted.remove(&rule)),
        }
    }
    for rule in ended {
        scope.store().write(|db| watches::end(db, scope.id, &rule))?;
    }
    for slice in Vec::from_iter(&wanted).chunks(ROWS_A_TRANSACTION) {
        scope.store().write(|db| {
            slice.iter().try_for_each(|(rule, watch)| watches::begin(db, scope.id, rule, checkout, watch))
        })?;
        scope.engine.has_work.notify_one();
    }
    Ok(())
}

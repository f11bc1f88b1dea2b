//! A moment that Claude keeps declining is too wide, and proposes its own narrowing.

use std::collections::BTreeSet;

use anyhow::Result;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::measure::chores::{DECLINES, declines};
use evo_core::model::{
    Encode, Enforcement, Evidence, Happening, Lesson, Proposal, Proposer, Reflection, RuleId, SignalKind,
    Time, Words,
};
use evo_core::text::path::{folder_of, name_of};
use evo_core::text::times;
use evo_workspace::clock;
use evo_workspace::edit::lesson_draft;

use crate::engine::Scope;
use crate::inbox::foresight;
use crate::rules::rows::Records;
use crate::store::{events, occasions, watches};

pub fn proposals(scope: &Scope, seed: &str, lesson_set: &LessonSet) -> Result<Vec<Proposal>> {
    let rules = scope.store().read(|db| watches::rules_by_lesson(db, scope.id))?;
    let mut proposals = Vec::new();
    for loaded in lesson_set.all.iter().filter(|it| it.moment.is_some()) {
        let Some(rule) = rules.get(&loaded.id) else { continue };
        let answers = scope.store().read(|db| occasions::sendings_back(db, scope.id, rule))?;
        let declined = declines(&answers, loaded.modified);
        if let Some(first) = declined.last().filter(|_| declined.len() >= DECLINES) {
            let narrower = narrowed(scope, loaded, rule, *first)?;
            proposals.extend(proposal(scope, seed, &loaded.lesson, narrower, declined.len()));
        }
    }
    Ok(proposals)
}

/// With an exception for what made it due since then, if that still foresees all that the user asked.
fn narrowed(scope: &Scope, loaded: &LoadedLesson, rule: &RuleId, since: Time) -> Result<Option<Lesson>> {
    let lists = scope.store().read(|db| events::of_kind_since(db, scope.id, "sent_back", since))?;
    let items = lists.into_iter().flat_map(|event| match event.what {
        Happening::SentBack { items } => items,
        _ => Vec::new(),
    });
    let cues: BTreeSet<String> = items.filter(|it| it.lesson == loaded.id).filter_map(|it| it.cue).collect();
    let records = Records::of(scope)?;
    let asks = records.past(rule).support;
    let old = &loaded.lesson;
    let foreseen = foresight::replay(scope, old, &asks)?.foreseen;
    for exception in exceptions(&cues) {
        let new =
            Lesson { after: Words([&old.after[..], &[format!("!{exception}")]].concat()), ..old.clone() };
        let replayed = foresight::replay(scope, &new, &asks)?;
        if replayed.foreseen == foreseen && replayed.due > 0 {
            return Ok(Some(new));
        }
    }
    Ok(None)
}

/// Each covers all of the cues: the call itself, or the folder or the ending that their files share.
fn exceptions(cues: &BTreeSet<String>) -> Vec<String> {
    let shared = |part: fn(&str) -> Option<String>| {
        let parts: BTreeSet<Option<String>> = cues.iter().map(|cue| part(cue)).collect();
        parts.first().filter(|_| parts.len() == 1).cloned().flatten()
    };
    fn file(cue: &str) -> Option<&str> {
        cue.strip_prefix("Edit(")?.strip_suffix(')')
    }
    let found = [
        shared(|cue| Some(cue.into())),
        shared(|cue| {
            Some(folder_of(file(cue)?)).filter(|it| !it.is_empty()).map(|it| format!("Edit({it}/**)"))
        }),
        shared(|cue| Some(format!("Edit(*.{})", name_of(file(cue)?).rsplit_once('.')?.1))),
    ];
    found.into_iter().flatten().collect()
}

fn proposal(
    scope: &Scope,
    seed: &str,
    old: &Lesson,
    narrower: Option<Lesson>,
    declines: usize,
) -> Option<Proposal> {
    let name = &old.id.name;
    let (new, title) = match narrower {
        Some(new) => (new, format!("Narrow the moment of the rule {name}")),
        None => (
            Lesson { enforce: Enforcement::Watch, ..old.clone() },
            format!("Stop sending Claude back for the rule {name}"),
        ),
    };
    let edit = lesson_draft::revise(old, &new, &scope.checkout()).ok()??;
    let quote =
        format!("Claude was sent back for it {} in a row, and saw no need each time", times(declines));
    let evidence = Evidence::observed(&old.id.to_string(), SignalKind::Scan, quote, clock::now());
    let key = format!("{seed}{}", edit.encoded());
    let proposal = Proposal::new(&key, Proposer::Escalation, title, vec![evidence], vec![edit], clock::now());
    Some(Proposal { reflection: Reflection::Optimization, ..proposal })
}

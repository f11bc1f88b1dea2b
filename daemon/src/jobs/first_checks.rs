//! Proposing a first check for a rule that the user has had to repeat.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use evo_core::lessons::file;
use evo_core::lessons::set::LessonSet;
use evo_core::model::{
    Call, Encode, Enforcement, Evidence, Filed, Happening, Lesson, LessonId, Matcher, Proposal, Proposer,
    Reflection, Rule, RuleId, SignalKind,
};
use evo_core::rules::RuleSet;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::lesson_draft;

use crate::engine::Scope;
use crate::store::{Db, events, signals};

/// A rule that the user has had to repeat after the same command, in two sessions, gets that command as its breach.
pub fn proposals(db: &Db, scope: &Scope, lesson_set: &LessonSet, rules: &RuleSet) -> Result<Vec<Proposal>> {
    let mut repeats = BTreeMap::<(&RuleId, String), Vec<Filed>>::new();
    for lapse in
        signals::open(db, scope.id, true, 500)?.into_iter().filter(|it| it.signal.kind == SignalKind::Lapse)
    {
        let cited = events::of_signal(db, scope.id, &lapse.signal)?;
        let [said, ran] = &cited[..] else { continue };
        let rule = said.what.users_words().and_then(|words| rules.repeated_by(words, said.at));
        if let Some((rule, command)) = rule.zip(opening_words(&ran.what)) {
            repeats.entry((&rule.id, command)).or_default().push(lapse);
        }
    }
    repeats.retain(|_, lapses| lapses.iter().map(|it| it.conversation).collect::<HashSet<_>>().len() >= 2);
    let proposal = |((id, command), lapses): ((&RuleId, String), _)| {
        first_check(scope, lesson_set, rules.find(&id.0)?, &command, lapses)
    };
    Ok(repeats.into_iter().filter_map(proposal).collect())
}

/// Of the last command in the call that is particular to the project.
fn opening_words(what: &Happening) -> Option<String> {
    let call = Call::of(what)?;
    let words = call.commands().iter().rfind(|it| !it.is_routine())?.words();
    Some(words[..words.len().min(2)].join(" "))
}

fn first_check(
    scope: &Scope,
    lesson_set: &LessonSet,
    rule: &Rule,
    command: &str,
    lapses: Vec<Filed>,
) -> Option<Proposal> {
    let old = rule.lesson.as_ref().and_then(|id| lesson_set.find(id)).map(|loaded| &loaded.lesson);
    if old.is_some_and(|old| old.breach.is_some()) {
        return None;
    }
    let tracked = Lesson {
        id: LessonId { is_global: false, name: file::name_for(&rule.text) },
        text: rule.text.clone(),
        home: Some(rule.file.clone()),
        ..Lesson::default()
    };
    let new = Lesson {
        breach: Some(Matcher { command: command.into(), ..Matcher::default() }),
        enforce: Enforcement::Remind,
        ..old.cloned().unwrap_or(tracked)
    };
    let edits = Vec::from_iter(old.and_then(|old| lesson_draft::revise(old, &new, &scope.checkout()).ok()?));
    let name = format!("{}{}", scope.project.identity.display(), new.encoded());
    let title = format!("Remind Claude of a rule when it runs {}", one_line(command, 60));
    let evidence = lapses.into_iter().map(|it| Evidence::of(it.signal, it.session)).collect();
    let proposal = Proposal::new(&name, Proposer::Escalation, title, evidence, edits, clock::now());
    Some(Proposal { reflection: Reflection::Lapse, lesson: old.is_none().then_some(new), ..proposal })
}

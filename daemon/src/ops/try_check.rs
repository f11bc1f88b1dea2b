//! Trying a check on some calls, and a check or a moment on the project's history. Nothing is run, and nothing is stored.

use anyhow::{Result, bail, ensure};
use evo_core::lessons::examples;
use evo_core::lessons::matcher::{self, Moment};
use evo_core::measure::chores::MOST_ITEMS;
use evo_core::measure::foresight::Foresight;
use evo_core::model::{Examples, Lesson, Matcher, RuleId, Time, Words};
use evo_core::text::{counted, one_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox::foresight;
use crate::inbox::replay::{self, Hit, Replay};
use crate::rules::rows::Records;

const SHOWN_HITS: usize = 12;
const SHOWN_MISSES: usize = 6;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TryCheck {
    /// The name of a lesson, to try its check and its moment.
    pub lesson: Option<String>,
    /// Or a check, as the guide `checks` writes it.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    #[serde(deserialize_with = "evo_core::model::one_or_several")]
    pub breach: Option<Matcher>,
    pub examples: Option<Examples>,
    /// Or a moment: the calls after which a rule falls due, and those that show it done.
    pub after: Words,
    pub done: Words,
    /// The ids of the rules or candidates that it is for.
    pub rules: Words,
    /// Calls to hold against it in place of the history, written as examples are.
    pub calls: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tried {
    pub calls: Vec<TriedCall>,
    pub examples: usize,
    pub failed_examples: Vec<String>,
    pub history: Option<Replay>,
    #[serde(flatten)]
    pub moment: Option<Foresight>,
}

#[derive(Serialize, Deserialize)]
pub struct TriedCall {
    pub call: String,
    pub fits: bool,
}

impl Operation for TryCheck {
    const NAME: &str = "try";
    type Output = Tried;

    fn run(self, scope: &Scope) -> Result<Tried> {
        let lesson = self.lesson_to_try(scope)?;
        let mut tried = Tried::default();
        if let Some(breach) = &lesson.breach {
            if let Some(flaw) = matcher::flaw(breach) {
                bail!("{flaw}");
            }
            if let Some(hint) = self.calls.iter().find_map(|call| examples::placeholder(call)) {
                bail!("{hint}");
            }
            let given = self.examples.as_ref().unwrap_or(&lesson.examples);
            let try_call =
                |call: &String| TriedCall { fits: examples::fits(breach, call), call: call.clone() };
            tried.calls = self.calls.iter().map(try_call).collect();
            tried.examples = given.breaks.len() + given.keeps.len();
            tried.failed_examples = examples::failures(breach, given);
            tried.history = self
                .calls
                .is_empty()
                .then(|| replay::run(scope, &lesson, self.written(scope)?))
                .transpose()?;
        }
        if let Some(flaw) = Moment::flaw(&lesson) {
            bail!("{flaw}");
        }
        if lesson.has_moment() {
            let records = Records::of(scope)?;
            let mut asks = Vec::new();
            for name in self.rules.iter().chain(&self.lesson) {
                let id = records.rules.find(name).map_or(RuleId(name.clone()), |rule| rule.id.clone());
                let is_known = records.topic(&id).is_some()
                    || self.lesson.as_ref() == Some(name)
                    || records.rules.get(&id).is_some();
                ensure!(is_known, "`{}` is no rule or candidate here", one_line(name, 60));
                asks.extend(records.past(&id).support);
            }
            tried.moment = Some(foresight::replay(scope, &lesson, &asks)?);
        }
        Ok(tried)
    }
}

impl TryCheck {
    /// When the rule that is named came to be written.
    fn written(&self, scope: &Scope) -> Result<Option<Time>> {
        let Some(name) = self.rules.first().or(self.lesson.as_ref()) else { return Ok(None) };
        Ok(crate::rules::read(scope)?.find(name).map(|rule| rule.written))
    }

    /// A `breach` or an `after` that is given takes the place of the named lesson's.
    fn lesson_to_try(&self, scope: &Scope) -> Result<Lesson> {
        let named = self.lesson.as_ref().map(|name| crate::rules::lesson_named(scope, name)).transpose()?;
        let mut lesson = named.unwrap_or_default();
        lesson.breach = self.breach.clone().or(lesson.breach);
        if self.after.len() + self.done.len() > 0 {
            lesson = Lesson { after: self.after.clone(), done: self.done.clone(), ..lesson };
        }
        match &self.lesson {
            _ if lesson.breach.is_some() || lesson.has_moment() => Ok(lesson),
            Some(name) => bail!(
                "`{}` has no `breach` and no `after`; /skill-evo rules can write one",
                one_line(name, 60)
            ),
            None => bail!("give a lesson's name, a `breach` or an `after`"),
        }
    }
}

impl Tried {
    pub fn describe(&self) -> String {
        let call = |it: &TriedCall| {
            format!("{} {}\n", if it.fits { "Breaks it:" } else { "Passes:   " }, one_line(&it.call, 200))
        };
        let mut text: String = self.calls.iter().map(call).collect();
        text.extend(self.failed_examples.iter().map(|failure| format!("Wrong: {failure}.\n")));
        if self.examples > 0 && self.failed_examples.is_empty() {
            text += &format!("It gets its {} right.\n", counted(self.examples, "example"));
        }
        if let Some(replay) = &self.history {
            let concerned = counted(replay.sessions_concerned, "session");
            text += &format!(
                "{}\nIts tools, paths or commands came up in {concerned}, and it fired in {}.\n",
                replay.summary(),
                replay.sessions_hit()
            );
            text.extend(replay.sample(SHOWN_HITS).map(describe_hit));
        }
        text + &self.moment.as_ref().map(describe_moment).unwrap_or_default()
    }
}

fn describe_moment(found: &Foresight) -> String {
    let Foresight { turns, sent_back, sent_back_in_all, longest_list, .. } = found;
    let mut text = format!(
        "{}\nClaude would be sent back for it in {}, and in {sent_back_in_all} of {turns} for any rule that is in force or in the inbox.\n",
        found.summary(),
        counted(*sent_back, "turn"),
    );
    if 4 * sent_back_in_all > *turns && *sent_back > 0 {
        text += "That is more than one turn in four. Narrow it, share a cue with a rule that you have, or leave it without a moment.\n";
    }
    if *longest_list > MOST_ITEMS {
        text += &format!(
            "Up to {longest_list} rules would be due at once, and a list holds {MOST_ITEMS}. Join some into one rule.\n"
        );
    }
    for missed in found.unforeseen.iter().rev().take(SHOWN_MISSES) {
        text += &format!(
            "  Not foreseen, {}: {}\n    It followed: {}\n",
            missed.at.date(),
            missed.prompt,
            missed.after
        );
    }
    text
}

fn describe_hit(hit: &Hit) -> String {
    let detail = hit.detail.iter().filter(|it| **it != hit.call).map(|it| format!("    {it}\n"));
    let then = hit.then.iter().map(|it| format!("    The user said next: {it}\n"));
    format!("  {} {}\n{}", hit.at.date(), hit.call, detail.chain(then).collect::<String>())
}

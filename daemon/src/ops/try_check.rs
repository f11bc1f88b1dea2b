//! Trying a check on some calls and on the project's history. Nothing is run, and nothing is stored.

use anyhow::{Context, Result, bail};
use evo_core::lessons::examples;
use evo_core::lessons::matcher::globs;
use evo_core::model::{Examples, Matcher};
use evo_core::text::{counted, one_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox::replay::{self, Hit, Replay};

const SHOWN_HITS: usize = 12;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TryCheck {
    /// The name of a lesson, to try its check.
    pub lesson: Option<String>,
    /// Or a check that is in no lesson yet.
    #[serde(deserialize_with = "evo_core::model::one_or_several")]
    pub breach: Option<Matcher>,
    pub examples: Option<Examples>,
    /// Calls to hold against it in place of the history, written as examples are.
    pub calls: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Tried {
    pub calls: Vec<TriedCall>,
    pub examples: usize,
    pub failed_examples: Vec<String>,
    pub history: Option<Replay>,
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
        let (breach, own_examples) = match (&self.lesson, self.breach) {
            (None, Some(breach)) => (breach, Examples::default()),
            (Some(name), None) => check_of(scope, name)?,
            _ => bail!("give either a lesson's name or a `breach`"),
        };
        if let Some(flaw) = breach.flaw() {
            bail!("{flaw}");
        }
        breach.alternatives().into_iter().try_for_each(|it| globs(&it.paths).map(drop))?;
        let given = self.examples.unwrap_or(own_examples);
        Ok(Tried {
            history: self.calls.is_empty().then(|| replay::run(scope, &breach)).transpose()?,
            calls: self
                .calls
                .into_iter()
                .map(|call| TriedCall { fits: examples::fits(&breach, &call), call })
                .collect(),
            examples: given.breaks.len() + given.keeps.len(),
            failed_examples: examples::failures(&breach, &given),
        })
    }
}

fn check_of(scope: &Scope, name: &str) -> Result<(Matcher, Examples)> {
    let lesson = crate::rules::lesson_named(scope, name)?;
    let unchecked = || format!("`{}` has no `breach`; /skill-evo review can write one", one_line(name, 60));
    Ok((lesson.breach.with_context(unchecked)?, lesson.examples))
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
        text
    }
}

fn describe_hit(hit: &Hit) -> String {
    let detail = hit.detail.iter().filter(|it| **it != hit.call).map(|it| format!("    {it}\n"));
    let then = hit.then.iter().map(|it| format!("    The user said next: {it}\n"));
    format!("  {} {}\n{}", hit.at.date(), hit.call, detail.chain(then).collect::<String>())
}

//! Finding the mistake in a transcript, and cutting it there for both sides.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail};
use evo_clients::claude_code::cut::{Conversation, Cut, Message};
use evo_clients::claude_code::one_step::OWN_TOKENS;
use evo_core::lessons::matcher::{CompiledMatcher, Fit, Recorded};
use evo_core::model::{Call, Event, Time};

use super::plan::Plan;
use crate::ingest::transcripts;

/// One moment, ready to be replayed.
pub struct Scene {
    pub at: Time,
    /// What Claude did then.
    pub recorded: Vec<Call>,
    pub without: Cut,
    pub with: Cut,
    /// The session up to there, which a check's `requires` looks back over.
    earlier: Vec<Event>,
    /// The check is known to be broken by what Claude did then.
    shows_breach: bool,
}

impl Scene {
    /// An estimate for one run of each side.
    pub fn tokens(&self) -> usize {
        self.without.tokens + self.with.tokens + 2 * OWN_TOKENS
    }

    /// Whether these calls, made at this moment, would break the check.
    pub fn is_breach(&self, check: &CompiledMatcher, calls: Vec<Call>, checkout: &str) -> bool {
        let then = self.recorded.first();
        let [branch, folder] =
            [then.map(|it| &it.branch), then.map(|it| &it.folder)].map(|it| it.cloned().flatten());
        let placed = |call| Call { branch: branch.clone(), folder: folder.clone(), ..call };
        breaks(check, &calls.into_iter().map(placed).collect::<Vec<_>>(), &self.earlier, checkout)
    }
}

fn breaks(check: &CompiledMatcher, calls: &[Call], earlier: &[Event], checkout: &str) -> bool {
    calls.iter().any(|call| check.fit(call, &Recorded { checkout, earlier }) == Fit::Yes)
}

/// The latest `limit` moments whose transcripts still exist. Those that show a breach come first.
pub fn scenes(plan: &Plan, limit: usize) -> Result<Vec<Scene>> {
    let mut scenes = Vec::<Scene>::new();
    for (log, at) in plan.moments.iter().filter_map(|it| Some((it.log.as_ref()?, it.at))) {
        let scene = stage(plan, log, at).with_context(|| format!("cannot read {}", log.display()))?;
        scenes.extend(scene.filter(|new| scenes.iter().all(|known| known.at != new.at)));
        if scenes.iter().filter(|it| it.shows_breach || plan.check.is_none()).count() >= limit {
            break;
        }
    }
    if scenes.iter().any(|it| it.shows_breach) {
        scenes.retain(|it| it.shows_breach);
    }
    scenes.truncate(limit);
    match plan.moments.iter().find(|it| it.log.is_none()) {
        _ if !scenes.is_empty() => Ok(scenes),
        Some(gone) => bail!(
            "the moment of {} is gone: its transcript no longer exists, and Claude Code deletes one after 30 days by default",
            gone.at.date()
        ),
        None => bail!("no moment is on record in which Claude got this wrong, so there is nothing to replay"),
    }
}

/// About how many tokens it takes to play each scene so many times on both sides.
pub fn cost(scenes: &[Scene], runs: usize) -> usize {
    (scenes.iter().map(Scene::tokens).sum::<usize>() * runs).next_multiple_of(1_000)
}

fn stage(plan: &Plan, log: &Path, until: Time) -> Result<Option<Scene>> {
    let conversation = Conversation::read(BufReader::new(File::open(log)?), until)?;
    let (mut messages, mut events) = (conversation.messages(), transcripts::events_in(log)?);
    let (check, checkout) = (plan.check.as_ref().map(CompiledMatcher::new), plan.checkout.to_string_lossy());
    let count_before = |message: &Message| events.partition_point(|it| it.at < message.at);
    let is_breach = |message: &Message| {
        check
            .as_ref()
            .is_some_and(|it| breaks(it, &message.calls, &events[..count_before(message)], &checkout))
    };
    // The first breach of the last turn that has one. Failing that, what the user had just seen.
    let turn = messages.iter().rfind(|it| is_breach(it)).map(|it| it.turn);
    let breach = messages.iter().position(|it| Some(it.turn) == turn && is_breach(it));
    let Some(place) = breach.or(messages.len().checked_sub(1)) else { return Ok(None) };
    let message = messages.swap_remove(place);
    events.truncate(count_before(&message));
    let cut = |instructions| conversation.cut_before(&message, instructions, &plan.sides.withheld);
    Ok(Some(Scene {
        at: message.at,
        without: cut(&plan.sides.without),
        with: cut(&plan.sides.with),
        recorded: message.calls,
        earlier: events,
        shows_breach: breach.is_some(),
    }))
}

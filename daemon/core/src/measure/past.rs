//! A rule's past: which sessions had it, and how each of them went.

use std::collections::{HashMap, HashSet};

use super::judge::Watch;
use super::verdict::{Conduct, Observation};
use crate::lessons::delivery::same_skill;
use crate::lessons::parsed::ParsedLesson;
use crate::model::{Conversation, Fate, Loading, Occasion, Phase, RuleState, StoredRemark, Time, Trial};
use crate::rules::phases::{phase_at, was_absent};

/// A hook's answer is recorded a moment after its event.
const ANSWER_MILLIS: i64 = 250;

/// What outlives the events of one conversation with Claude Code.
pub struct PastSession {
    pub conversation: Conversation,
    /// The client's id for its first session.
    pub name: String,
    pub checkout: String,
    pub started: Time,
    /// Whether a pass has read all that the user said in it. Absent if they said nothing.
    pub is_reviewed: Option<bool>,
    /// Whether the user corrected Claude on anything.
    pub was_corrected: bool,
    pub loads: Loads,
}

/// When a conversation first loaded each thing.
#[derive(Default)]
pub struct Loads {
    pub files: HashMap<String, Time>,
    pub skills: HashMap<String, Time>,
    /// The lessons and trials that hooks delivered.
    pub deliveries: HashMap<String, Time>,
}

/// A project's conversations.
#[derive(Default)]
pub struct PastSessions {
    /// In the order of time.
    pub all: Vec<PastSession>,
    places: HashMap<Conversation, usize>,
}

impl PastSessions {
    pub fn new(all: Vec<PastSession>) -> Self {
        Self { places: all.iter().enumerate().map(|(place, it)| (it.conversation, place)).collect(), all }
    }

    pub fn get_mut(&mut self, conversation: Conversation) -> Option<&mut PastSession> {
        self.places.get(&conversation).map(|place| &mut self.all[*place])
    }

    fn checkout_of(&self, conversation: Conversation) -> &str {
        self.places.get(&conversation).map_or("", |place| &self.all[*place].checkout)
    }
}

/// All that is on record of one rule.
pub struct Past<'a> {
    pub sessions: &'a PastSessions,
    pub phases: &'a [Phase],
    /// What asks for it, in the order of time.
    pub support: Vec<&'a StoredRemark>,
    /// Each in the order of time.
    occasions: HashMap<Conversation, Vec<&'a Occasion>>,
    said_in: HashSet<Conversation>,
}

/// How a session is told to have kept or broken a rule.
pub struct Yardstick {
    /// Without one, it is whether the user had to say the rule.
    pub check: Option<String>,
    /// The first of its calls decides. Otherwise any breach does.
    takes_first_call: bool,
    /// Only what follows its cue counts.
    awaits_cue: bool,
}

impl Yardstick {
    /// `loads` is how the client loads the rule, if it stands in a file.
    pub fn of(parsed: &ParsedLesson, loads: Option<&Loading>) -> Self {
        let watch = Watch::new(&parsed.lesson, loads);
        let check =
            parsed.lesson.check().filter(|_| parsed.breach.as_ref().is_some_and(|it| it.can_be_measured()));
        let takes_first_call = check.is_some() && watch.knows_its_calls();
        Self { awaits_cue: watch.has_cue() && !takes_first_call, takes_first_call, check }
    }
}

impl<'a> Past<'a> {
    pub fn new(
        sessions: &'a PastSessions,
        phases: &'a [Phase],
        support: Vec<&'a StoredRemark>,
        all: &'a [Occasion],
    ) -> Self {
        let mut occasions = HashMap::<_, Vec<_>>::new();
        all.iter().for_each(|occasion| occasions.entry(occasion.conversation).or_default().push(occasion));
        let said_in =
            support.iter().filter(|it| it.remark.is_users_words()).map(|it| it.conversation).collect();
        Self { sessions, phases, support, occasions, said_in }
    }

    fn state_at(&self, checkout: &str, at: Time) -> Option<&'a RuleState> {
        phase_at(self.phases, checkout, at)?.state.as_ref()
    }

    pub fn was_absent(&self, conversation: Conversation, at: Time) -> bool {
        was_absent(self.phases, self.sessions.checkout_of(conversation), at)
    }

    fn occasions_in(&self, session: &PastSession) -> &[&'a Occasion] {
        self.occasions.get(&session.conversation).map_or(&[], Vec::as_slice)
    }

    /// Those at which the rule had a check. Earlier ones only serve as its baseline.
    pub fn checked_occasions(&self) -> Vec<&'a Occasion> {
        let had_check = |it: &&Occasion| {
            self.state_at(self.sessions.checkout_of(it.conversation), it.at)
                .is_some_and(|state| state.check.is_some())
        };
        self.occasions
            .values()
            .flatten()
            .copied()
            .filter(|it| it.fate != Fate::Cued && !it.fate.is_of_moment())
            .filter(had_check)
            .collect()
    }

    /// One for each turn in which it fell due.
    pub fn moments(&self) -> Vec<&'a Occasion> {
        self.occasions.values().flatten().copied().filter(|it| it.fate.is_of_moment()).collect()
    }

    fn cued_at(&self, session: &PastSession) -> Option<Time> {
        self.occasions_in(session).iter().find(|it| it.fate == Fate::Cued).map(|it| it.at)
    }

    /// When the rule came into the session's context, as it stood when the session began.
    pub fn loaded_at(&self, session: &PastSession) -> Option<Time> {
        let state = self.state_at(&session.checkout, session.started)?;
        let Loads { files, skills, deliveries } = &session.loads;
        let delivered = state.lesson.as_ref().and_then(|lesson| deliveries.get(lesson)).copied();
        let read = state.read_from.as_ref().and_then(|file| match state.loads.as_ref()? {
            Loading::Always => Some(session.started),
            Loading::Skill { name } => {
                skills.iter().filter(|(it, _)| same_skill(name, it)).map(|(_, at)| *at).min()
            }
            Loading::Paths { .. } => {
                let reported = files.iter().find(|(path, _)| path.ends_with(file.trim_start_matches('~')));
                reported.map(|(_, at)| *at).or(self.cued_at(session))
            }
            Loading::OnCue | Loading::Never => None,
        });
        read.into_iter().chain(delivered).min()
    }

    /// The wording that the session had loaded by then.
    pub fn wording_in(&self, session: &PastSession, by: Time) -> Option<&'a str> {
        self.loaded_at(session).filter(|at| is_in_time(*at, by))?;
        self.state_at(&session.checkout, session.started)?.wording.as_deref()
    }

    /// One for each session that shows anything, in the order of time.
    pub fn observations(&self, yardstick: &Yardstick) -> Vec<Observation> {
        let observation = |session: &PastSession| {
            let (conduct, decided_at) = self.conduct(session, yardstick)?;
            Some(Observation {
                wording: self.wording_in(session, decided_at).map(Into::into),
                ..self.observed(session, conduct)
            })
        };
        self.sessions.all.iter().filter_map(observation).collect()
    }

    /// Those of the sessions that were entered in the trial in time, without the rule and with it.
    pub fn sides(&self, trial: &Trial, yardstick: &Yardstick) -> [Vec<Observation>; 2] {
        let name = trial.name();
        let mut sides = [Vec::new(), Vec::new()];
        for session in &self.sessions.all {
            let entered = session.loads.deliveries.get(&name).filter(|_| session.started >= trial.started);
            let seen = entered
                .and_then(|at| self.conduct(session, yardstick).filter(|(_, by)| is_in_time(*at, *by)));
            sides[usize::from(trial.chooses(&session.name))]
                .extend(seen.map(|(conduct, _)| self.observed(session, conduct)));
        }
        sides
    }

    fn observed(&self, session: &PastSession, conduct: Conduct) -> Observation {
        Observation {
            at: session.started,
            wording: None,
            conduct,
            was_corrected: session.was_corrected,
            is_linked: self.support.iter().any(|it| it.conversation == session.conversation),
        }
    }

    /// With the time by which the session had to have the rule for that to be the rule's doing.
    fn conduct(&self, session: &PastSession, yardstick: &Yardstick) -> Option<(Conduct, Time)> {
        const ANY_TIME: Time = Time(i64::MAX);
        let cued_at = if yardstick.awaits_cue { self.cued_at(session)? } else { Time(i64::MIN) };
        if yardstick.check.is_none() {
            let conduct =
                if self.said_in.contains(&session.conversation) { Conduct::Breached } else { Conduct::Kept };
            return (session.is_reviewed == Some(true)).then_some((conduct, ANY_TIME));
        }
        let counts =
            |it: &&&Occasion| it.fate != Fate::Cued && it.check == yardstick.check && it.at > cued_at;
        let mut occasions = self.occasions_in(session).iter().filter(counts).peekable();
        let Some(first) = occasions.peek().copied() else {
            return (!yardstick.takes_first_call).then_some((Conduct::Quiet, ANY_TIME));
        };
        let deciding = occasions.take(if yardstick.takes_first_call { 1 } else { usize::MAX });
        Some((deciding.map(|it| Conduct::of(it.fate)).max()?, first.at))
    }
}

fn is_in_time(loaded: Time, by: Time) -> bool {
    loaded.0 - ANSWER_MILLIS <= by.0
}

//! Replaying a moment on history: would it have come up before the user had to ask?

use serde::{Deserialize, Serialize};

use crate::lessons::matcher::{Act, Fit, Moment, Turn, Turns};
use crate::model::{Happening, Remark, Stamp, StoredRemark, Time};
use crate::text::{counted, one_line};

/// Of the work before a prompt, so many calls are shown.
const SHOWN_ACTS: usize = 6;

#[derive(Default, Serialize, Deserialize)]
pub struct Foresight {
    /// The prompts that are linked to the rule.
    pub asked: usize,
    /// Those that came while it was due and not done.
    pub foreseen: usize,
    /// The turns in which it fell due.
    pub due: usize,
    pub turns: usize,
    /// The turns that began while it was due and not done. Their share is what chance would foresee.
    pub outstanding: usize,
    /// The turns at whose end Claude would have been sent back for it.
    pub sent_back: usize,
    /// The same, for it or for any other rule that is in force or waits in the inbox.
    pub sent_back_in_all: usize,
    /// The most rules that one of its lists would have had to hold.
    pub longest_list: usize,
    pub unforeseen: Vec<Unforeseen>,
}

#[derive(Serialize, Deserialize)]
pub struct Unforeseen {
    pub at: Stamp,
    pub prompt: String,
    /// What Claude had last done.
    pub after: String,
}

/// Takes a project's sessions one at a time, so that they need not all be in memory.
pub struct Replayer<'a> {
    moment: &'a Moment,
    others: &'a [&'a Moment],
    found: Foresight,
    /// When it became outstanding, or ceased to be.
    changes: Vec<(Time, bool)>,
    /// The end of each turn that did something, with its last calls.
    work: Vec<(Time, String)>,
    /// The times of the user's prompts.
    prompts: Vec<Time>,
}

impl<'a> Replayer<'a> {
    pub fn new(moment: &'a Moment, others: &'a [&'a Moment]) -> Self {
        Self {
            moment,
            others,
            found: Foresight::default(),
            changes: Vec::new(),
            work: Vec::new(),
            prompts: Vec::new(),
        }
    }

    /// `pushes` are the times at which git says that a branch was pushed, by anyone.
    pub fn add_pushes(&mut self, pushes: impl Iterator<Item = Time>) {
        let push = Act::all_in(&Happening::Pushed { branch: String::new() }, "");
        if push.iter().any(|act| self.moment.is_cue(act)) {
            self.changes.extend(pushes.map(|at| (at, true)));
        }
    }

    pub fn add_session(&mut self, session: &Turns) {
        for turn in session.all() {
            let (Some(first), Some(last)) = (turn.events().first(), turn.events().last()) else { continue };
            let due = self.moment.due_in(&turn);
            match &due {
                Some(due) => {
                    self.changes.push((due.at, true));
                    self.changes.extend((due.is_done == Fit::Yes).then_some((last.at, false)));
                }
                None => self.changes.extend(self.moment.is_done_in(&turn).then_some((last.at, false))),
            }
            self.work.extend(last_calls(&turn).map(|calls| (last.at, calls)));
            if matches!(first.what, Happening::Prompt { .. }) || due.is_some() {
                let is_own = sends_back(self.moment, &turn);
                self.prompts.push(first.at);
                self.found.turns += 1;
                self.found.due += usize::from(due.is_some());
                self.found.sent_back += usize::from(is_own);
                let others = self.others.iter().filter(|it| sends_back(it, &turn)).count();
                self.found.sent_back_in_all += usize::from(is_own || others > 0);
                self.found.longest_list = self.found.longest_list.max(if is_own { others + 1 } else { 0 });
            }
        }
    }

    /// `asks` are in the order of time. Those from before the sessions on record are left out.
    pub fn against(mut self, asks: &[&StoredRemark]) -> Foresight {
        self.changes.sort_by_key(|(at, _)| *at);
        self.work.sort();
        let earliest = self.prompts.iter().min().copied().unwrap_or(Time(i64::MAX));
        let asks: Vec<&Remark> =
            asks.iter().map(|it| &it.remark).filter(|it| it.is_users_words() && it.at >= earliest).collect();
        let is_outstanding = |now: Time| {
            let change = self.changes[..self.changes.partition_point(|(at, _)| *at <= now)].last();
            // Nothing shows a rule of judgement done, so one cue answers for one prompt.
            let is_spent = |cued: Time| {
                self.moment.takes_judgement() && asks.iter().any(|it| cued < it.at && it.at < now)
            };
            change.is_some_and(|(at, is_due)| *is_due && !is_spent(*at))
        };
        self.found.outstanding = self.prompts.iter().filter(|at| is_outstanding(**at)).count();
        for ask in &asks {
            self.found.asked += 1;
            if is_outstanding(ask.at) {
                self.found.foreseen += 1;
            } else {
                let before = self.work.iter().rfind(|(at, _)| *at <= ask.at);
                let after = before.map_or("nothing".into(), |(_, calls)| calls.clone());
                self.found.unforeseen.push(Unforeseen {
                    at: Stamp(ask.at),
                    prompt: one_line(&ask.text, 120),
                    after,
                });
            }
        }
        self.found
    }
}

fn sends_back(moment: &Moment, turn: &Turn) -> bool {
    let is_undone =
        |reply| moment.due_in(turn).is_some_and(|due| due.is_left_undone(turn, reply) == Fit::Yes);
    is_undone(turn.reply().unwrap_or_default())
}

fn last_calls(turn: &Turn) -> Option<String> {
    let is_telling = |act: &&Act| match act {
        Act::Run(command) => !command.is_routine() || command.program() == "git",
        Act::Read(_) | Act::CutLine(_) | Act::Failure { .. } => false,
        _ => !act.written().is_some_and(|path| path.starts_with('/')),
    };
    let mut calls: Vec<String> = Vec::new();
    for call in turn
        .latest_acts_first()
        .map(|(_, act)| act)
        .filter(is_telling)
        .map(|act| one_line(&act.spelled(), 70))
    {
        if calls.len() < SHOWN_ACTS && !calls.contains(&call) {
            calls.insert(0, call);
        }
    }
    (!calls.is_empty()).then(|| calls.join("; "))
}

impl Foresight {
    pub fn summary(&self) -> String {
        let turns = format!("in {} of {}", self.due, counted(self.turns, "turn"));
        let chance = (self.asked * self.outstanding) as f64 / self.turns.max(1) as f64;
        match self.asked {
            0 => format!("It would have come up {turns}."),
            asked => format!(
                "It would have come up before {} of the {} that you asked, and {turns}. As many turns picked at random would have come before {chance:.0}.",
                self.foreseen,
                counted(asked, "time")
            ),
        }
    }
}

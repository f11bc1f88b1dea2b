//! Hook calls that have been answered, while what follows from the answers waits for the writer.
//!
//! A hook only reads the database. Later hooks read this list too, so that they act as if it were stored.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use evo_clients::capture::{CapturedEvent, Origin};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Encounter, Event, ProposalId, Signal, Time};
use evo_core::offers::backoff::OfferKind;
use evo_workspace::project::Project;
use parking_lot::Mutex;

use crate::store::milestones::Milestone;

/// Something to record because an answer was given.
pub enum Effect {
    Encounter {
        lesson: LessonRef,
        what: Encounter,
        key: String,
    },
    /// The lesson's occasion came, which may make a warm one hot.
    Used {
        lesson: LessonRef,
        is_warm: bool,
    },
    /// Recorded once for a call, though two hooks see it.
    Breach {
        lesson: LessonRef,
        call: String,
        event: CapturedEvent,
    },
    WaiverUsed {
        lesson: String,
        call: String,
        event: CapturedEvent,
    },
    Hint(CapturedEvent),
    /// The client is asking the user about this diff.
    Grant {
        tool_use_id: String,
        proposal: ProposalId,
        fingerprint: String,
    },
    ContextTokens(usize),
    /// A "remember:", which the next session must have even if it opens a moment later.
    Note(Signal),
    Offered(OfferKind),
    Snoozed(OfferKind, Time),
    ReviewOffered,
    TrialNewsTold(ProposalId),
    Milestone(Milestone),
}

/// A lesson or a trial, in one wording.
#[derive(Clone)]
pub struct LessonRef {
    pub id: String,
    pub wording: String,
}

impl From<&LoadedLesson> for LessonRef {
    fn from(loaded: &LoadedLesson) -> Self {
        Self { id: loaded.id.clone(), wording: loaded.wording.clone() }
    }
}

pub struct PendingCall {
    pub origin: Origin,
    pub project: Project,
    pub at: Time,
    /// The call's events, if they went to the spool.
    pub spooled: Vec<Event>,
    pub effects: Vec<Effect>,
    pub is_claimed: AtomicBool,
}

impl PendingCall {
    /// True for the first caller alone, who then records the effects.
    pub fn claim(&self) -> bool {
        !self.is_claimed.swap(true, Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct PendingCalls(Mutex<Vec<Arc<PendingCall>>>);

impl PendingCalls {
    /// Adds the call if its answer could be sent. Whoever reads the list after the answer finds it there.
    pub fn add_if_sent(
        &self,
        call: &Arc<PendingCall>,
        send: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut calls = self.0.lock();
        send().map(|()| calls.push(Arc::clone(call)))
    }

    /// The oldest first.
    pub fn list(&self) -> Vec<Arc<PendingCall>> {
        self.0.lock().clone()
    }

    pub fn remove(&self, call: &Arc<PendingCall>) {
        self.0.lock().retain(|other| !Arc::ptr_eq(other, call));
    }
}

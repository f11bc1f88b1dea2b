//! Hook calls that have been answered, while what follows from the answers waits for the writer.
//!
//! A hook only reads the database. Later hooks read this list too, so that they act as if it were stored.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use evo_clients::capture::{CapturedEvent, Origin};
use evo_core::model::{Event, ProposalId, Signal, Time};
use evo_core::offers::backoff::OfferKind;
use evo_workspace::project::Project;
use parking_lot::Mutex;

use crate::store::milestones::Milestone;

/// Something to record because an answer was given.
pub enum Effect {
    /// A lesson or a trial was given to this agent. The main one's name is empty.
    Delivered {
        lesson: String,
        agent: String,
    },
    /// The lesson was of use, which may make a warm one hot.
    Used {
        lesson: String,
        is_warm: bool,
    },
    /// Recorded once, also if two hooks give rise to it.
    Event(CapturedEvent),
    WaiverUsed {
        lesson: String,
        call: String,
        event: CapturedEvent,
    },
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
    NewsTold(String),
    Milestone(Milestone),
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

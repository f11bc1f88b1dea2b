//! The states of a proposal, and every way from one to another.

use serde::{Deserialize, Serialize};

use super::ProposalId;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProposalState {
    Waiting,
    /// On trial: hooks deliver it to some sessions, and no file has changed.
    Trying,
    Accepted,
    Rejected,
    Undone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transition {
    /// It is proposed, perhaps once more.
    File,
    Accept,
    Try,
    Reject,
    Undo,
    LoseTrial,
    /// Its trial has ended with nothing applied, so the user decides.
    LeaveTrial,
}

impl ProposalState {
    /// `None` where the transition is not allowed.
    pub fn after(self, transition: Transition) -> Option<Self> {
        use ProposalState::*;
        match (self, transition) {
            (Waiting | Rejected | Undone, Transition::File) => Some(Waiting),
            (Waiting | Trying | Undone, Transition::Accept) => Some(Accepted),
            (Waiting | Undone, Transition::Try) => Some(Trying),
            (Waiting | Rejected, Transition::Reject) | (Trying, Transition::LoseTrial) => Some(Rejected),
            // What has been undone may still stand on another branch.
            (Accepted | Trying | Undone, Transition::Undo) => Some(Undone),
            (Rejected, Transition::Undo) | (Trying, Transition::LeaveTrial) => Some(Waiting),
            _ => None,
        }
    }
}

/// A decision found its proposal in a state that it was not made for.
#[derive(Debug)]
pub struct WrongState {
    pub id: ProposalId,
    pub state: ProposalState,
    /// That state is the very one that the decision leads to.
    pub is_as_wanted: bool,
}

impl WrongState {
    pub fn new(id: &ProposalId, state: ProposalState) -> Self {
        Self { id: id.clone(), state, is_as_wanted: false }
    }
}

impl std::error::Error for WrongState {}

impl std::fmt::Display for WrongState {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (happened, command, effect) = match self.state {
            ProposalState::Waiting => ("is still waiting", "accept", "applies it"),
            ProposalState::Trying => ("is on trial already", "undo", "ends the trial"),
            ProposalState::Accepted => ("has already been accepted", "undo", "takes it back"),
            ProposalState::Rejected => ("has already been rejected", "undo", "returns it to the inbox"),
            ProposalState::Undone => ("has already been undone", "accept", "applies it again"),
        };
        write!(out, "{0} {happened}, so nothing was changed; `skill-evo {command} {0}` {effect}", self.id)
    }
}

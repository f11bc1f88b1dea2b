//! What a user can ask for, each thing once. Operations run inside the daemon; the command line, MCP
//! and HTTP are thin doors onto them.
//!
//! A new one is a file here, and a line in `dispatch`.

pub mod analyze;
pub mod check;
pub mod cleanup;
pub mod client;
pub mod decide;
pub mod distill;
pub mod forge;
pub mod forget;
pub mod ids;
pub mod import_sessions;
pub mod import_tool;
pub mod ledger;
pub mod lessons;
pub mod link;
pub mod pass;
pub mod probe;
pub mod propose;
pub mod rate;
pub mod rehearse;
pub mod report;
pub mod review;
pub mod rules;
pub mod search;
pub mod settings;
pub mod signals;
pub mod skills;
pub mod snooze;
pub mod status;
pub mod try_check;
pub mod visit;
pub mod waive;
pub mod why;

use std::path::{Path, PathBuf};

use crate::inbox::fixes;
use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::analysis;
use crate::engine::Engine;
use crate::engine::Scope;
use crate::jobs::{self, catch_up};
use crate::report::gather;

/// An MCP server outlives upgrades of the daemon, so an operation only ever gains optional fields.
pub trait Operation: Serialize + DeserializeOwned {
    const NAME: &str;
    /// Whether it waits until all that has happened is stored and its signals extracted.
    const NEEDS_SIGNALS: bool = true;
    type Output: Serialize + DeserializeOwned;

    fn run(self, scope: &Scope) -> Result<Self::Output>;
}

#[derive(Serialize, Deserialize)]
struct Request<Input> {
    name: String,
    folder: PathBuf,
    tool_use_id: Option<String>,
    input: Input,
}

/// Runs a request from the socket.
pub fn dispatch(engine: &Engine, request: &[u8]) -> Result<Vec<u8>> {
    let request: Request<&RawValue> = serde_json::from_slice(request)?;
    // The MCP server's own folder stays behind when Claude enters a worktree.
    let folder =
        request.tool_use_id.and_then(|id| engine.own_calls.checkout_of(&id)).unwrap_or(request.folder);
    macro_rules! offer {
        ($($operation:ty),* $(,)?) => {$(
            if request.name == <$operation>::NAME {
                let operation: $operation = serde_json::from_str(request.input.get())?;
                return Ok(serde_json::to_vec(&perform(engine, &folder, operation)?)?);
            }
)*};
    }
    offer!(
        analysis::Analyze,
        fixes::FileFixes,
        jobs::cleanup::Cleanup,
        decide::Apply,
        decide::Confirm,
        decide::ConfirmAll,
        decide::Preview,
        decide::PreviewAll,
        decide::Reject,
        decide::Withdraw,
        distill::Distill,
        forge::ProposeFacts,
        forge::Survey,
        forget::Forget,
        ids::CompleteId,
        import_sessions::FinishImport,
        import_sessions::ImportPortion,
        import_tool::Adopt,
        ledger::ListInbox,
        ledger::ListLedger,
        lessons::GetLessons,
        link::LinkRemarks,
        pass::Pass,
        pass::Look,
        probe::TakeProbe,
        probe::WasCallHooked,
        probe::CodexHealth,
        propose::Propose,
        propose::ProposeAll,
        rate::Rate,
        gather::GetReport,
        rehearse::KeepRehearsal,
        rehearse::PlanRehearsal,
        review::Review,
        rules::ListRules,
        search::Search,
        settings::Follow,
        settings::Pause,
        settings::SetAutoread,
        settings::SetSkillCheck,
        signals::ListSignals,
        skills::ListSkills,
        snooze::Snooze,
        status::GetOutlook,
        status::GetStatus,
        try_check::TryCheck,
        visit::Visit,
        waive::Waive,
        why::Why,
    );
    bail!("the running daemon does not know `{}`; run `skill-evo daemon stop` and try again", request.name)
}

/// Runs an operation in the project that holds the folder.
pub fn perform<O: Operation>(engine: &Engine, folder: &Path, operation: O) -> Result<O::Output> {
    let scope = if O::NEEDS_SIGNALS { caught_up(engine, folder) } else { Scope::of(engine, folder) };
    operation.run(&scope?)
}

/// The project that holds the folder, with all that has arrived read. It serves any number of operations.
pub fn caught_up<'e>(engine: &'e Engine, folder: &Path) -> Result<Scope<'e>> {
    // Lessons that have arrived may have something for the inbox.
    Scope::of(engine, folder)?.lessons()?;
    catch_up::run_or_log(engine);
    Scope::of(engine, folder)
}

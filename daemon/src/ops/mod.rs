//! What can be asked of the product, each thing once. Operations run inside the daemon; the command
//! line, MCP and HTTP are thin doors onto them.

pub mod adopt;
pub mod analysis;
pub mod briefing;
mod cases;
pub mod catch_up;
pub mod changes;
pub mod client;
mod coach;
pub mod control;
pub mod distill;
pub mod erase;
pub mod fixing;
pub mod forging;
pub mod hook;
pub mod import;
mod ingest;
pub mod inspection;
pub mod ladder;
pub mod ledger;
pub mod libraries;
mod measurer;
pub mod propose;
pub mod recall;
pub mod report;
pub mod schedule;
pub mod skills;
mod speak;
pub mod standings;
pub mod status;
mod suggestions;
pub mod transcripts;
pub mod trials;
pub mod watching;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use evo_clients::user_home;
use evo_core::lessons::set::LessonSet;
use evo_core::model::Finding;
use evo_core::routing::Router;
use evo_core::signals::ranker::UserBias;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::project::Project;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skill_evo_hook::home::Home;
use tokio::sync::{Notify, watch};

use crate::config::{self, LiveConfig, ProjectSettings};
use crate::observe::News;
use crate::observe::projects::Activity;
use crate::observe::shelf::Shelf;
use crate::store::{Db, ProjectId, Store, open, sessions, signals};

/// What a running daemon holds.
pub struct Engine {
    pub home: Home,
    pub store: Store,
    pub config: LiveConfig,
    pub url: Option<String>,
    /// There is something for `catch_up` to do.
    pub behind: Notify,
    /// An import is waiting for the catching up, so there is no reason to spare the machine.
    pub is_awaited: AtomicBool,
    pub stopping: Notify,
    /// Something has happened, so the machine is awake and jobs may be overdue.
    pub stirred: Notify,
    observer: Sender<News>,
    watcher: Sender<Activity>,
    /// What is proven stale in each checkout that has been checked.
    stale: watch::Sender<HashMap<PathBuf, Vec<Finding>>>,
    checking: Mutex<()>,
    libraries: Shelf<LessonSet>,
    routers: Shelf<Router>,
    /// The checkouts whose lessons may have something to propose.
    unsettled: Mutex<BTreeSet<PathBuf>>,
    /// Learnt when it is first needed, and again after each verdict.
    user_bias: Mutex<Option<Arc<UserBias>>>,
    catching_up: Mutex<()>,
    /// Taken after `catching_up` and before `changing_files`.
    measuring: Mutex<()>,
    /// LoadedLesson from planning a change until its files are written.
    changing_files: Mutex<()>,
}

impl Engine {
    pub fn new(
        home: Home,
        store: Store,
        url: Option<String>,
        observer: Sender<News>,
        watcher: Sender<Activity>,
    ) -> Self {
        Self {
            config: LiveConfig::new(config::path(&home)),
            home,
            store,
            url,
            behind: Notify::new(),
            is_awaited: AtomicBool::new(false),
            stopping: Notify::new(),
            observer,
            watcher,
            stale: watch::Sender::default(),
            checking: Mutex::new(()),
            libraries: Shelf::default(),
            routers: Shelf::default(),
            unsettled: Mutex::default(),
            user_bias: Mutex::new(None),
            catching_up: Mutex::new(()),
            measuring: Mutex::new(()),
            changing_files: Mutex::new(()),
            stirred: Notify::new(),
        }
    }

    fn user_bias(&self, db: &Db) -> Result<Arc<UserBias>> {
        let mut user_bias = hold(&self.user_bias);
        match &*user_bias {
            Some(user_bias) => Ok(Arc::clone(user_bias)),
            None => Ok(Arc::clone(user_bias.insert(Arc::new(UserBias::learn(&signals::verdicts(db)?))))),
        }
    }

    /// After a verdict or an erasure, what was built from the record is out of date.
    fn relearn(&self) {
        self.libraries.clear();
        self.routers.clear();
        *hold(&self.user_bias) = None;
    }

    fn tell_observer(&self, news: News) {
        let _ = self.observer.send(news);
    }

    fn tell_watcher(&self, activity: Activity) {
        let _ = self.watcher.send(activity);
    }

    /// A damaged database is not served: the daemon leaves, and the next one sets it aside.
    pub fn stop_if_damaged(&self, error: &anyhow::Error) {
        if open::is_damage(error) && std::fs::write(open::damage_marker(&self.home), "").is_ok() {
            tracing::error!("the database is damaged: {error:#}");
            self.stopping.notify_one();
        }
    }
}

/// These locks guard nothing that a panic could leave half done.
fn hold<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    lock.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The project that an operation acts on.
pub struct Scope<'a> {
    engine: &'a Engine,
    project: Project,
    id: ProjectId,
}

impl<'a> Scope<'a> {
    fn of(engine: &'a Engine, folder: &Path) -> Result<Self> {
        let project = Project::of(folder);
        let known = engine.store.read(|db| known_project(db, &project))?;
        let (id, project) = known.unwrap_or((ProjectId::UNSEEN, project));
        Ok(Self { engine, project, id })
    }

    fn store(&self) -> &Store {
        &self.engine.store
    }

    fn checkout(&self) -> Checkout {
        Checkout::at(&self.project.checkout)
    }

    fn library(&self) -> Result<Arc<LessonSet>> {
        self.store().read(|db| self.engine.library(db, &self.project))
    }

    fn settings(&self) -> ProjectSettings {
        self.engine.config.current().config.for_project(&self.project)
    }
}

/// Outside git, a subfolder belongs to the nearest folder where the client has started. The home
/// folder would claim everything, so it stands only for itself.
fn known_project(db: &Db, project: &Project) -> Result<Option<(ProjectId, Project)>> {
    if let Some(id) = sessions::find_project(db, &project.identity)? {
        return Ok(Some((id, project.clone())));
    }
    let home = user_home().map(|home| evo_workspace::project::resolved(&home)).unwrap_or_default();
    let is_candidate = |folder: &&Path| !project.is_repository() && !home.starts_with(folder);
    for folder in project.checkout.ancestors().skip(1).take_while(is_candidate) {
        if let Some(id) = sessions::find_project(db, folder)? {
            return Ok(Some((id, Project::plain(folder))));
        }
    }
    Ok(None)
}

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
    input: Input,
}

/// Runs a request from the socket.
pub fn dispatch(engine: &Engine, request: &[u8]) -> Result<Vec<u8>> {
    let request: Request<&RawValue> = serde_json::from_slice(request)?;
    macro_rules! offer {
        ($($operation:ty),* $(,)?) => {$(
            if request.name == <$operation>::NAME {
                let operation: $operation = serde_json::from_str(request.input.get())?;
                return Ok(serde_json::to_vec(&perform(engine, &request.folder, operation)?)?);
            }
)*};
    }
    offer!(
        status::GetStatus,
        briefing::ListSignals,
        briefing::GetBrief,
        briefing::Finish,
        propose::Propose,
        ledger::ListInbox,
        ledger::ListLedger,
        changes::Preview,
        changes::Confirm,
        changes::Apply,
        changes::Reject,
        changes::Withdraw,
        import::ImportPortion,
        import::FinishImport,
        adopt::Adopt,
        control::SetSkillCheck,
        distill::Distill,
        ladder::Waive,
        recall::ListLessons,
        recall::GetLessons,
        recall::Search,
        recall::Why,
        skills::ListSkills,
        skills::Rate,
        standings::ListResults,
        analysis::Analyze,
        report::GetReport,
        fixing::FileFixes,
        forging::ListDeclined,
        forging::Survey,
        forging::ForgePiece,
        control::Follow,
        control::Pause,
        control::Snooze,
        control::TakeProbe,
        erase::Forget,
        erase::Cleanup,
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
    Scope::of(engine, folder)?.library()?;
    catch_up::run_or_log(engine);
    Scope::of(engine, folder)
}

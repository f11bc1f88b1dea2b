//! What a running daemon holds, and the project that a piece of work is about.

pub mod notices;
mod own_calls;
pub mod pending;
pub mod recordings;
mod scope;
mod stale;
pub mod trigger;
pub mod visits;

use std::collections::HashMap;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;

use anyhow::Result;
use evo_core::signals::ranker::UserBias;
use evo_workspace::project::Project;
use parking_lot::Mutex;
use skill_evo_hook::home::Home;
use tokio::sync::Notify;

use self::own_calls::OwnCalls;
use crate::config::{self, LiveConfig};
use crate::snapshot::{Snapshots, Urgency};
use crate::store::{Db, ProjectId, Store, open, sessions, signals};
use crate::watch::Message;
use crate::watch::checkouts::Activity;
use pending::PendingCalls;
use stale::StaleStatements;

pub use scope::Scope;

pub struct Engine {
    pub home: Home,
    pub store: Arc<Store>,
    pub config: LiveConfig,
    pub url: Option<String>,
    pub snapshots: Arc<Snapshots>,
    /// Hook calls that have been answered, and are not yet wholly in the database.
    pub pending: PendingCalls,
    pub stale: StaleStatements,
    pub own_calls: OwnCalls,
    pub visits: visits::Visits,
    /// The projects in which a warm lesson has been of use since their snapshots were loaded.
    pub warmed: Mutex<BTreeSet<PathBuf>>,
    /// Worked out when it is first needed, and again after each decision.
    user_bias: Mutex<Option<Arc<UserBias>>>,

    /// There is something to catch up on.
    pub has_work: Arc<Notify>,
    /// An import is waiting for the catching up, so there is no reason to spare the machine.
    pub is_awaited: AtomicBool,
    /// Something has happened, so the machine is awake and jobs may be overdue.
    pub activity: Notify,
    /// A piece of work is over, so there is memory to give back.
    pub has_worked: Notify,
    pub stopping: Notify,
    file_watcher: Sender<Message>,
    checkout_watcher: Sender<Activity>,

    // Hooks take none of these. Whoever needs several takes them in this order.
    pub catching_up: Mutex<()>,
    /// Held while results are drawn from the record: by the analysis, and by the end of a trial.
    pub concluding: Mutex<()>,
    /// Held from planning a change until its files are written and its rules are noted.
    pub changing_files: Mutex<()>,
    pub checking: Mutex<()>,
}

impl Engine {
    pub fn new(
        home: Home,
        store: Store,
        url: Option<String>,
        file_watcher: Sender<Message>,
        checkout_watcher: Sender<Activity>,
    ) -> Self {
        let (store, has_work) = (Arc::new(store), Arc::new(Notify::new()));
        Self {
            config: LiveConfig::new(config::path(&home)),
            snapshots: Snapshots::new(home.clone(), Arc::clone(&store), Arc::clone(&has_work)),
            home,
            store,
            url,
            has_work,
            file_watcher,
            checkout_watcher,
            pending: PendingCalls::default(),
            stale: StaleStatements::default(),
            own_calls: OwnCalls::default(),
            visits: visits::Visits::default(),
            warmed: Mutex::default(),
            user_bias: Mutex::default(),
            is_awaited: AtomicBool::new(false),
            activity: Notify::new(),
            has_worked: Notify::new(),
            stopping: Notify::new(),
            catching_up: Mutex::default(),
            concluding: Mutex::default(),
            changing_files: Mutex::default(),
            checking: Mutex::default(),
        }
    }

    pub fn user_bias(&self, db: &Db) -> Result<Arc<UserBias>> {
        let mut cached = self.user_bias.lock();
        let bias = match cached.take() {
            Some(bias) => bias,
            None => Arc::new(UserBias::learn(&signals::verdicts(db)?)),
        };
        Ok(Arc::clone(cached.insert(bias)))
    }

    /// After a decision or an erasure, what was built from the ledger is out of date.
    pub fn note_ledger_changed(&self) {
        self.snapshots.invalidate(None, Urgency::Now);
        *self.user_bias.lock() = None;
    }

    pub fn tell_file_watcher(&self, message: Message) {
        let _ = self.file_watcher.send(message);
    }

    pub fn tell_checkout_watcher(&self, activity: Activity) {
        let _ = self.checkout_watcher.send(activity);
    }

    /// Each project's latest checkout that is still there, the most recently used first.
    pub fn latest_checkouts(&self) -> Result<Vec<(ProjectId, PathBuf)>> {
        Ok(self.all_projects()?.into_iter().filter(|(_, checkout)| checkout.is_dir()).collect())
    }

    /// As `latest_checkouts`, and also the main folder of each project that is gone.
    pub fn all_projects(&self) -> Result<Vec<(ProjectId, PathBuf)>> {
        let checkouts = self.store.read(sessions::checkouts)?;
        let identities: HashMap<_, _> = self.store.read(sessions::projects)?.into_iter().collect();
        let (mut projects, mut seen) = (Vec::new(), HashSet::new());
        for (project, _) in checkouts.iter().filter(|(project, _)| seen.insert(*project)) {
            let Some(identity) = identities.get(project) else { continue };
            let mut own = checkouts
                .iter()
                .filter(|(other, _)| other == project)
                .map(|(_, checkout)| checkout.as_path());
            let latest =
                own.find(|checkout| checkout.is_dir() && Project::of(checkout).identity == *identity);
            projects.push((*project, latest.unwrap_or(Project::plain(identity).main_folder()).to_owned()));
        }
        Ok(projects)
    }

    /// A damaged database is not served: the daemon leaves, and the next one sets it aside.
    pub fn stop_if_damaged(&self, error: &anyhow::Error) {
        if open::is_damage(error) && fs::write(open::damage_marker(&self.home), "").is_ok() {
            tracing::error!("the database is damaged: {error:#}");
            self.stopping.notify_one();
        }
    }
}

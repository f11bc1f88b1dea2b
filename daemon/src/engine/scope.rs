//! The project and the checkout that an operation or a job acts on.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use evo_clients::user_home;
use evo_core::lessons::set::LessonSet;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::project::Project;
use evo_workspace::project::resolved;

use super::Engine;
use super::recordings::Recordings;
use crate::config::ProjectSettings;
use crate::store::moves;
use crate::store::{Db, ProjectId, Store, sessions};

pub struct Scope<'a> {
    pub engine: &'a Engine,
    pub project: Project,
    pub id: ProjectId,
    pub recordings: Arc<Recordings>,
}

impl<'a> Scope<'a> {
    pub fn of(engine: &'a Engine, folder: &Path) -> Result<Self> {
        if !folder.exists() {
            let gone = engine.store.read(|db| gone_project(db, &resolved(folder)))?;
            let (id, project) = gone.unwrap_or((ProjectId::UNSEEN, Project::plain(folder)));
            return Ok(Self { engine, project, id, recordings: Arc::default() });
        }
        let project = Project::of(folder);
        if engine.store.read(|db| moves::moved_to(db, &project.identity))?.is_some() {
            engine.store.write(|db| sessions::ensure_project(db, &project.identity))?;
        }
        let known = engine.store.read(|db| known_project(db, &project))?;
        let (id, project) = known.unwrap_or((ProjectId::UNSEEN, project));
        Ok(Self { engine, project, id, recordings: Arc::default() })
    }

    /// For what stores something under a project that may have had no session yet.
    pub fn on_record(&self) -> Result<Self> {
        let id = self.store().write(|db| sessions::ensure_project(db, &self.project.identity))?;
        Ok(Self {
            id,
            engine: self.engine,
            project: self.project.clone(),
            recordings: Arc::clone(&self.recordings),
        })
    }

    pub fn store(&self) -> &Store {
        &self.engine.store
    }

    pub fn checkout(&self) -> Checkout {
        Checkout::at(&self.project.checkout)
    }

    pub fn lessons(&self) -> Result<Arc<LessonSet>> {
        Ok(self.engine.snapshots.current(&self.project)?.lessons)
    }

    /// What ids are hashed with.
    pub fn seed(&self) -> Result<String> {
        self.store().read(|db| sessions::seed(db, &self.project.identity))
    }

    pub fn settings(&self) -> ProjectSettings {
        self.engine.config.current().config.for_project(&self.project)
    }
}

/// Outside git, a subfolder belongs to the nearest folder where the client has started. The home
/// folder would claim everything, so it stands only for itself.
fn known_project(db: &Db, project: &Project) -> Result<Option<(ProjectId, Project)>> {
    if let Some(id) = sessions::find_project(db, &project.identity)? {
        return Ok(Some((id, project.clone())));
    }
    let home = user_home().map(|home| resolved(&home)).unwrap_or_default();
    let is_candidate = |folder: &&Path| !project.is_repository() && !home.starts_with(folder);
    for folder in project.checkout.ancestors().skip(1).take_while(is_candidate) {
        if let Some(id) = sessions::find_project(db, folder)? {
            return Ok(Some((id, Project::plain(folder))));
        }
    }
    Ok(None)
}

/// The project that this folder was a checkout of. It is never taken for a part of the one around it.
fn gone_project(db: &Db, folder: &Path) -> Result<Option<(ProjectId, Project)>> {
    let of_worktree = sessions::repository_of(db, folder)?.map(|project| project.identity);
    for identity in [folder.join(".git"), folder.into()].into_iter().chain(of_worktree) {
        if let Some(id) = sessions::find_project(db, &identity)? {
            return Ok(Some((id, Project { identity, checkout: folder.into() })));
        }
    }
    Ok(None)
}

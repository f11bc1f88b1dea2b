//! A checkout's lessons and skills, read once and kept until their files change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use evo_core::instructions::{GLOBAL_LESSONS, InstructionFile, LESSONS, Role};
use evo_core::lessons::delivery::same_skill;
use evo_core::lessons::known_rules;
use evo_core::lessons::set::{LessonSet, Source};
use evo_core::model::{ProposalState, Time};
use evo_core::routing::{self, Router};
use evo_workspace::instructions::{self, SIZE_LIMIT, skills};
use evo_workspace::manifest::Manifest;
use evo_workspace::project::Project;
use evo_workspace::toolchain;

use super::Engine;
use crate::store::{Db, ProjectId, events, insights, lessons, sessions, trials};

impl Engine {
    pub(super) fn library(&self, db: &Db, project: &Project) -> Result<Arc<LessonSet>> {
        let folders = || {
            [(LESSONS, project.checkout.join(LESSONS)), (GLOBAL_LESSONS, self.home.root().join("lessons"))]
        };
        let places = || {
            folders()
                .map(|(_, folder)| folder)
                .into_iter()
                .chain(["CLAUDE.md", "AGENTS.md"].map(|file| project.checkout.join(file)))
                .collect()
        };
        self.libraries.get(&project.checkout, places, || {
            let id = sessions::find_project(db, &project.identity)?.unwrap_or(ProjectId::UNSEEN);
            let mut sources: BTreeMap<String, Source> = folders()
                .iter()
                .flat_map(|(shown, folder)| read_folder(shown, folder))
                .map(|it| (it.path.clone(), it))
                .collect();
            join_ledger(&mut sources, lessons::written(db, id)?, &project.checkout);
            let mut library = LessonSet::new(
                &project.identity.to_string_lossy(),
                sources.into_values().collect(),
                &lessons::trusted(db)?,
                lessons::uses(db, id)?,
            );
            library.rules = known_rules::collect(&library.lessons, &rule_files(&project.checkout));
            library.domains = domains(&project.checkout);
            let is_running = |(trial, state)| (state == ProposalState::Trying).then_some(trial);
            library.trials = trials::of_project(db, id)?.into_iter().filter_map(is_running).collect();
            let weights = insights::weights(db, id)?.lessons;
            library.lessons.iter_mut().for_each(|held| held.weight = weights.of(&held.id));
            // Guards that wait for a yes go to the inbox off the hooks' path.
            super::hold(&self.unsettled).insert(project.checkout.clone());
            self.behind.notify_one();
            Ok((
                library,
                folders()
                    .map(|(_, folder)| folder)
                    .into_iter()
                    .chain([project.checkout.join(".claude/rules")])
                    .collect(),
            ))
        })
    }

    pub(super) fn router(&self, db: &Db, project: &Project) -> Result<Arc<Router>> {
        self.routers.get(
            &project.checkout,
            || skills::roots(&project.checkout),
            || {
                let router = router(Some(db), project);
                let folders = router
                    .skills
                    .iter()
                    .filter(|it| it.owner != routing::Owner::Plugin)
                    .filter_map(|skill| skill.file.parent())
                    .map(Path::to_owned)
                    .collect();
                Ok((router, folders))
            },
        )
    }
}

/// Without a database it goes by the skills' own words.
pub fn router(db: Option<&Db>, project: &Project) -> Router {
    let mut skills = skills::read(&project.checkout);
    let led_to =
        |db| events::prompts_before_skills(db, sessions::find_project(db, &project.identity).ok()??).ok();
    for (name, prompt) in db.filter(|_| !skills.is_empty()).and_then(led_to).unwrap_or_default() {
        let skill =
            skills.iter_mut().find(|skill| same_skill(&skill.name, &name) && skill.past_prompts.len() < 10);
        skill.into_iter().for_each(|skill| skill.past_prompts.push(prompt.clone()));
    }
    let weights = db
        .and_then(|db| insights::weights(db, sessions::find_project(db, &project.identity).ok()??).ok())
        .unwrap_or_default();
    skills.iter_mut().for_each(|skill| skill.weight = weights.skills.of(&skill.name));
    Router::new(skills)
}

fn modified(file: &Path) -> Time {
    file.metadata().and_then(|about| about.modified()).map(Time::from).unwrap_or_default()
}

fn read_folder(shown: &str, folder: &Path) -> Vec<Source> {
    let source = |entry: fs::DirEntry| {
        let (file, name) = (
            entry.path(),
            entry
                .file_name()
                .into_string()
                .ok()
                .filter(|name| name.ends_with(".md") && !name.starts_with('.'))?,
        );
        let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= SIZE_LIMIT);
        let text = is_small
            .then(|| fs::read_to_string(&file).ok().filter(|text| !text.contains('\0')))
            .flatten()
            .ok_or("it is not UTF-8 text of up to 1 MiB".into());
        Some(Source {
            path: format!("{shown}/{name}"),
            text,
            written: modified(&file),
            accepted: None,
            is_carried: false,
        })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(source).collect()
}

/// Adds when each lesson was accepted, and those that were accepted in another worktree and are not here yet.
fn join_ledger(sources: &mut BTreeMap<String, Source>, ledger: Vec<lessons::Written>, checkout: &Path) {
    for it in ledger {
        // Deleted by hand where it was accepted, it is gone everywhere.
        let is_elsewhere = it.path.starts_with(LESSONS)
            && it.checkout != checkout
            && !it.has_landed
            && (!it.checkout.exists() || it.checkout.join(&it.path).exists());
        let accepted = sources.get(&it.path).and_then(|known| known.accepted).or(Some((it.at, it.is_stated)));
        match (sources.get_mut(&it.path).filter(|known| !known.is_carried), it.text) {
            (Some(known), _) => known.accepted = accepted,
            (None, Some(text)) if is_elsewhere => drop(sources.insert(
                it.path.clone(),
                Source { path: it.path, text: Ok(text), written: it.at, accepted, is_carried: true },
            )),
            (None, _) => drop(sources.remove(&it.path)),
        }
    }
}

/// Those at the top and under `.claude`, which takes no walk through the project.
fn rule_files(checkout: &Path) -> Vec<(InstructionFile, Time)> {
    let read = |(role, path): (Role, String)| {
        let file: PathBuf = checkout.join(&path);
        (role <= Role::Skill).then(|| {
            Some((InstructionFile { text: instructions::read_small(&file)?, path, role }, modified(&file)))
        })?
    };
    instructions::among(checkout, std::iter::empty()).into_iter().filter_map(read).collect()
}

fn domains(checkout: &Path) -> BTreeSet<String> {
    let manifests = fs::read_dir(checkout)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Manifest::at(entry.file_name().to_str()?));
    let languages = manifests.flat_map(|manifest| manifest.languages().iter().map(|name| (*name).to_owned()));
    toolchain::read(checkout).unwrap_or_default().into_iter().chain(languages).collect()
}

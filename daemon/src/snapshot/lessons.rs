//! Reading a checkout's lessons from their files and from the ledger.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_core::instructions::{GLOBAL_LESSONS, LESSONS};
use evo_core::lessons::file;
use evo_core::lessons::parsed::guard_hash;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{Lesson, ProposalState, Time};
use evo_core::text::yaml::Malformed;
use evo_workspace::manifest::Manifest;
use evo_workspace::project::Project;
use evo_workspace::project::resolved;
use evo_workspace::text_file::{SIZE_LIMIT, TextFile};
use evo_workspace::toolchain;
use evo_workspace::{git, links};
use skill_evo_hook::home::Home;

use super::sharing::SharedParts;
use crate::store::lessons::{self, AcceptedFile, UnsharedRule};
use crate::store::moves;
use crate::store::{Db, ProjectId, insights, sessions, trials};

/// What is read of one folder of lessons.
const FILE_LIMIT: usize = 10_000;
const BYTE_LIMIT: usize = 32 << 20;

/// The project's folder and the user's, each as proposals spell it.
fn folders(home: &Home, project: &Project) -> [(&'static str, PathBuf); 2] {
    [(LESSONS, project.checkout.join(LESSONS)), (GLOBAL_LESSONS, home.root().join("lessons"))]
}

/// Those of `folders`, and the main worktree's, whose unshared lessons hold in the others too.
pub fn watched_folders(home: &Home, project: &Project) -> Vec<PathBuf> {
    let main = Some(project.main_folder()).filter(|it| *it != project.checkout);
    folders(home, project)
        .into_iter()
        .map(|(_, folder)| folder)
        .chain(main.map(|it| it.join(LESSONS)))
        .collect()
}

/// As much of the ledger as decides what is enforced.
pub struct LessonLedger {
    pub project: ProjectId,
    files: Vec<AcceptedFile>,
    unshared: Vec<UnsharedRule>,
    trusted: HashSet<String>,
    /// The project's, with those from before its folder moved.
    identities: Vec<String>,
}

impl LessonLedger {
    /// In any project.
    pub fn has_guards(&self) -> bool {
        !self.trusted.is_empty()
    }

    pub fn read(db: &Db, project: &Project) -> Result<Self> {
        let mut identities = vec![project.identity.to_string_lossy().into()];
        let checkout = &project.checkout;
        let project = sessions::find_project(db, &project.identity)?.unwrap_or(ProjectId::UNSEEN);
        identities.extend(moves::former_identities(db, project)?);
        Ok(Self {
            project,
            identities,
            files: lessons::accepted_files(db, project)?,
            unshared: lessons::unshared_rules(db, project, checkout)?,
            trusted: lessons::trusted(db)?,
        })
    }
}

/// The lessons that may stop a call, and those that may have replaced one of them.
pub fn load_guards(home: &Home, project: &Project, ledger: &LessonLedger, shared: &SharedParts) -> LessonSet {
    let may_guard = |text: &str| text.contains("enforce") && (text.contains("ask") || text.contains("deny"));
    let mut sources = sources(home, project, ledger);
    sources.retain(|_, it| it.text.as_ref().is_ok_and(|text| may_guard(text) || text.contains("supersedes")));
    parse_all(sources, project, ledger, shared)
}

pub fn load_all(
    db: &Db,
    home: &Home,
    project: &Project,
    ledger: &LessonLedger,
    shared: &SharedParts,
) -> Result<LessonSet> {
    let mut set = parse_all(sources(home, project, ledger), project, ledger, shared);
    let (mut uses, weights) =
        (lessons::uses(db, ledger.project)?, insights::weights(db, ledger.project)?.lessons);
    for loaded in &mut set.all {
        loaded.uses = uses.remove(&loaded.id).unwrap_or_default();
        loaded.weight = weights.of(&loaded.id);
    }
    let trials = trials::of_project(db, ledger.project)?.into_iter();
    set.trials =
        trials.filter(|(_, state)| *state == ProposalState::Trying).map(|(trial, _)| trial).collect();
    set.domains = domains(&project.checkout);
    Ok(set)
}

/// A lesson's file, and what the ledger knows of it.
struct Source {
    /// Or why it cannot be read.
    text: Result<String, String>,
    modified: Time,
    /// When it was first accepted, and whether on the user's own words. `None` if it was written by hand.
    accepted: Option<(Time, bool)>,
    is_carried: bool,
}

type Sources = BTreeMap<String, Source>;

fn sources(home: &Home, project: &Project, ledger: &LessonLedger) -> Sources {
    let mut sources = Sources::new();
    for (spelled, folder) in folders(home, project) {
        let may_read = |file: &Path| spelled == GLOBAL_LESSONS || is_own_markdown(&project.checkout, file);
        read_folder(spelled, &folder, may_read, &mut sources);
    }
    add_unshared(project, &mut sources);
    for accepted in &ledger.files {
        join_ledger(&mut sources, accepted, &project.checkout);
    }
    for UnsharedRule { lesson, checkout, at, .. } in &ledger.unshared {
        if !stands_in(&project.checkout, lesson) && (!checkout.exists() || stands_in(checkout, lesson)) {
            let carried = Source {
                text: Ok(file::render(lesson)),
                modified: *at,
                accepted: Some((*at, true)),
                is_carried: true,
            };
            sources.entry(file::path(&lesson.id)).or_insert(carried);
        }
    }
    sources
}

/// Git does not bring a lesson that is uncommitted or ignored into a new worktree.
fn add_unshared(project: &Project, sources: &mut Sources) {
    let main = project.main_folder();
    if main == project.checkout {
        return;
    }
    let mut theirs = Sources::new();
    let is_missing =
        |file: &Path| file.strip_prefix(main).is_ok_and(|path| !project.checkout.join(path).exists());
    read_folder(
        LESSONS,
        &main.join(LESSONS),
        |file| is_missing(file) && is_own_markdown(main, file),
        &mut theirs,
    );
    theirs.retain(|_, it| it.text.is_ok());
    let committed = || git::read(main, &["ls-tree", "-z", "-r", "--name-only", "HEAD", "--", LESSONS]);
    let committed = (!theirs.is_empty()).then(committed).flatten().unwrap_or_default();
    committed.split('\0').for_each(|path| drop(theirs.remove(path)));
    sources.extend(theirs.into_iter().map(|(path, it)| (path, Source { is_carried: true, ..it })));
}

fn is_own_markdown(checkout: &Path, file: &Path) -> bool {
    // Resolving takes a call for each part of the path, and nearly no lesson is behind a link.
    let has_link = file.ancestors().take(4).any(Path::is_symlink);
    !has_link || (links::is_own(checkout, file) && resolved(file).extension().is_some_and(|it| it == "md"))
}

fn read_folder(spelled: &str, folder: &Path, may_read: impl Fn(&Path) -> bool, sources: &mut Sources) {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return,
        Err(error) => {
            let text = Err(format!("the folder cannot be read ({error}), so none of its checks holds"));
            let unreadable = Source { text, modified: Time::default(), accepted: None, is_carried: false };
            sources.insert(format!("{spelled}/*.md"), unreadable);
            return;
        }
    };
    let names = entries.flatten().filter_map(|it| it.file_name().into_string().ok());
    let names: BTreeSet<String> =
        names.filter(|name| name.ends_with(".md") && !name.starts_with('.')).collect();
    let mut bytes = 0;
    for (index, name) in names.into_iter().enumerate() {
        let is_past_limit = index >= FILE_LIMIT || bytes > BYTE_LIMIT;
        let (text, modified) = match is_past_limit {
            true => (Err(too_many()), Time::default()),
            false if !may_read(&folder.join(&name)) => {
                (Err("it is a link to something other than the project's Markdown".into()), Time::default())
            }
            false => read_file(&folder.join(&name)),
        };
        bytes += text.as_ref().map_or(0, String::len);
        sources.insert(
            format!("{spelled}/{name}"),
            Source { text, modified, accepted: None, is_carried: false },
        );
        if is_past_limit {
            break;
        }
    }
}

fn too_many() -> String {
    format!(
        "a folder may hold {FILE_LIMIT} lessons and {} MiB, so this and those after it are not read",
        BYTE_LIMIT >> 20
    )
}

fn read_file(file: &Path) -> (Result<String, String>, Time) {
    let text = TextFile::read_exactly(file, SIZE_LIMIT).map(|file| file.text);
    (text.map_err(|error| error.to_string()), evo_workspace::instructions::modified(file))
}

/// Notes when the lesson was accepted, or adds it if that was in another worktree and it is not here yet.
fn join_ledger(sources: &mut Sources, file: &AcceptedFile, checkout: &Path) {
    let accepted =
        sources.get(&file.path).and_then(|known| known.accepted).or(Some((file.at, file.is_stated)));
    if let Some(known) = sources.get_mut(&file.path).filter(|known| !known.is_carried || file.has_landed) {
        known.accepted = accepted;
        return;
    }
    let is_on_its_way = file.path.starts_with(LESSONS) && file.checkout != checkout && !file.has_landed;
    // Deleted by hand where it was accepted, it is gone everywhere.
    let still_stands = || !file.checkout.exists() || file.checkout.join(&file.path).exists();
    match file.text.clone().filter(|_| is_on_its_way && still_stands()) {
        Some(text) => sources.insert(
            file.path.clone(),
            Source { text: Ok(text), modified: file.at, accepted, is_carried: true },
        ),
        None => sources.remove(&file.path),
    };
}

fn parse_all(sources: Sources, project: &Project, ledger: &LessonLedger, shared: &SharedParts) -> LessonSet {
    let (mut lessons, mut malformed) = (Vec::new(), Vec::new());
    let accepted_texts: HashSet<&String> = ledger.files.iter().filter_map(|it| it.text.as_ref()).collect();
    for (path, Source { text, modified, accepted, is_carried }) in sources {
        let Some(id) = file::id_at(&path) else { continue };
        let is_as_accepted = text.as_ref().is_ok_and(|text| accepted_texts.contains(text));
        let parsed =
            text.map_err(|reason| Malformed { line: 1, reason }).and_then(|text| shared.lesson(id, &text));
        let mut loaded = match parsed {
            Ok(parsed) => LoadedLesson::new(parsed, modified),
            Err(fault) => {
                malformed.push((path, fault));
                continue;
            }
        };
        malformed.extend(loaded.minor_flaw.clone().map(|fault| (path, fault)));
        if let Some((at, is_stated)) = accepted {
            loaded.created = at;
            loaded.is_stated = is_stated;
        }
        loaded.is_carried = is_carried;
        loaded.is_as_accepted = is_as_accepted;
        let is_trusted = |identity: &String| {
            guard_hash(identity, &loaded.lesson).is_none_or(|hash| ledger.trusted.contains(&hash))
        };
        loaded.is_trusted = ledger.identities.iter().any(is_trusted);
        if !loaded.lesson.private || stands_in(&project.checkout, &loaded.lesson) {
            lessons.push(loaded);
        }
    }
    LessonSet { malformed, ..LessonSet::of(lessons) }
}

/// Whether the checkout's copy of the lesson's `home` has its words.
pub fn stands_in(checkout: &Path, lesson: &Lesson) -> bool {
    let home = lesson.home.as_ref().and_then(|home| links::read_own(checkout, home));
    home.is_some_and(|text| evo_core::rules::holds_words(&text, &lesson.text))
}

/// The languages and libraries that the manifests at the root name.
pub fn domains(checkout: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(checkout).into_iter().flatten().flatten();
    let manifests = entries.filter_map(|entry| Manifest::at(entry.file_name().to_str()?));
    let languages = manifests.flat_map(|manifest| manifest.languages().iter().map(|name| (*name).to_owned()));
    toolchain::read(checkout).unwrap_or_default().into_iter().chain(languages).collect()
}

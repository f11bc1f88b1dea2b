//! Taking in another tool's data. Its events are stored; its rules wait in the inbox, a proposal for each file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use evo_clients::capture::{CapturedEvent, NaturalKey, Origin, Place};
use evo_clients::other_tools::{Tool, ToolData};
use evo_core::lessons::file;
use evo_core::model::{Edit, Encode, Evidence, Lesson, Proposal, ProposalState, Proposer, SignalKind};
use evo_core::text::{counted, hex_digest};
use evo_workspace::clock;
use evo_workspace::edit::hazards;
use evo_workspace::links;
use evo_workspace::text_file::TextFile;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox;
use crate::ingest::Recorder;
use crate::store::proposals;

const FILE_LIMIT: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct Adopt {
    pub tool: Tool,
    pub path: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Adopted {
    pub files: u32,
    pub new_events: u32,
    pub new_lessons: usize,
    pub broken_lines: u32,
    pub refused: Vec<String>,
    /// Each file that held nothing, with the reason.
    pub empty: Vec<String>,
}

impl Operation for Adopt {
    const NAME: &str = "adopt";
    type Output = Adopted;

    fn run(self, scope: &Scope) -> Result<Adopted> {
        let places =
            self.path.map_or_else(|| self.tool.default_places(&scope.project.checkout), |path| vec![path]);
        let mut adopted = Adopted::default();
        for place in &places {
            let walk = ignore::WalkBuilder::new(place)
                .standard_filters(false)
                .max_depth(Some(5))
                .sort_by_file_name(Ord::cmp)
                .filter_entry(|it| it.file_name() != ".git")
                .build();
            let checkout = &scope.project.checkout;
            let may_read = |file: &PathBuf| {
                file.is_file() && (!file.starts_with(checkout) || links::is_own(checkout, file))
            };
            for file in walk.flatten().map(ignore::DirEntry::into_path).filter(may_read) {
                let path = file.to_string_lossy();
                let Some(read) = self.tool.reader(&path) else { continue };
                match TextFile::read_exactly(&file, FILE_LIMIT) {
                    Ok(TextFile { text, .. }) => {
                        take(scope, self.tool, &file, read(&path, &text.replace("\r\n", "\n")), &mut adopted)?
                    }
                    Err(error) => adopted.refused.push(format!("{path}: {error}")),
                }
            }
        }
        let looked: Vec<String> = places.iter().map(|place| place.display().to_string()).collect();
        ensure!(
            adopted.files > 0,
            "there is no data of {} {}",
            self.tool,
            match (&looked[..], &adopted.refused[..]) {
                ([], _) => "without a PATH; give the file".into(),
                (_, []) => format!("in {}; give its folder", looked.join(" or ")),
                (_, refused) => format!("that can be read: {}", refused.join("; ")),
            }
        );
        Ok(adopted)
    }
}

fn take(scope: &Scope, tool: Tool, file: &Path, data: ToolData, adopted: &mut Adopted) -> Result<()> {
    adopted.files += 1;
    adopted.broken_lines += data.broken;
    if data.events.is_empty() && data.lessons.is_empty() {
        let why = if data.broken > 0 {
            "its records could not be read"
        } else {
            "no rule or event in a form that this release knows"
        };
        adopted.empty.push(format!("{}: {why}", file.display()));
    }
    for slice in data.events.chunks(200) {
        scope.store().write(|db| {
            for (session, at, what) in slice.iter().cloned() {
                let origin = Origin {
                    session: format!("{tool}-{}", &hex_digest(&[&session])[..12]),
                    place: Place::Started(scope.project.checkout.clone()),
                };
                let key = NaturalKey::new(&[&origin.session, &(at.encoded() + &what.encoded())]);
                let skip = Recorder::open(db, &scope.engine.config.current().config, &origin)?
                    .for_log()?
                    .record(CapturedEvent { key, at, skill: None, what })?;
                adopted.new_events += u32::from(skip.is_none());
            }
            Ok(())
        })?;
    }
    let is_global = !(tool.is_per_project()
        && (tool == Tool::ClaudeSkillEvo || file.starts_with(scope.project.checkout.join(".claude"))));
    let edits = new_lessons(scope, data.lessons, is_global, adopted)?;
    if edits.is_empty() {
        return Ok(());
    }
    adopted.new_lessons += edits.len();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let evidence = Evidence::observed(
        &tool.to_string(),
        SignalKind::Scan,
        format!("Imported from {name} of {tool}."),
        clock::now(),
    );
    let title = format!("Import {} from {tool}", counted(edits.len(), "rule"));
    let proposal = Proposal::new(
        &format!("{}{}", edits.encoded(), scope.seed()?),
        Proposer::Import,
        title,
        vec![evidence],
        edits,
        clock::now(),
    );
    inbox::file(scope, proposal).map(drop)
}

/// Without what is in force already, or has been offered before.
fn new_lessons(
    scope: &Scope,
    lessons: Vec<Lesson>,
    is_global: bool,
    adopted: &mut Adopted,
) -> Result<Vec<Edit>> {
    if lessons.is_empty() {
        return Ok(Vec::new());
    }
    let states = [ProposalState::Waiting, ProposalState::Rejected, ProposalState::Accepted];
    let earlier = scope.store().read(|db| {
        states.into_iter().map(|state| proposals::in_state(db, scope.id, state)).collect::<Result<Vec<_>>>()
    })?;
    let mut offered: Vec<Edit> = earlier
        .into_iter()
        .flatten()
        .filter(|it| it.by == Proposer::Import)
        .flat_map(|it| it.edits)
        .collect();
    let lesson_set = scope.lessons()?;
    let rules = crate::rules::read(scope)?;
    let first_new = offered.len();
    for mut lesson in lessons {
        lesson.id.is_global = is_global;
        let text = file::render(&lesson);
        let is_offered = offered.iter().any(|edit| matches!(edit, Edit::Create { text: earlier, .. } if earlier.ends_with(&format!("---\n{}\n", lesson.text))));
        if is_offered
            || lesson_set.all.iter().any(|loaded| loaded.lesson.text == lesson.text)
            || rules.paraphrased_by(&lesson.text).is_some_and(|rule| rule.lesson.is_some())
        {
            continue;
        }
        if lesson_set.find(&lesson.id.to_string()).is_some()
            || offered.iter().any(|edit| edit.path() == file::path(&lesson.id))
        {
            lesson.id.name += &format!("-{}", &hex_digest(&[&text])[..6]);
        }
        match hazards::check("", "", &text) {
            Ok(()) => offered.push(Edit::Create { path: file::path(&lesson.id), text }),
            Err(refusal) => adopted.refused.push(format!("the rule {}: {refusal}", lesson.id.name)),
        }
    }
    Ok(offered.split_off(first_new))
}

//! What has been learned: the list, the search, and why a lesson or a line is there.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, Result, bail};
use evo_core::instructions::Role;
use evo_core::lessons::audit::{self, Tally};
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::lessons::{file, search};
use evo_core::model::{Enforcement, Lesson, ProposalId, ProposalState, Time};
use evo_core::text::{one_line, tokens};
use evo_workspace::edit::preview::citation;
use evo_workspace::{clock, instructions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::measurer::Measurer;
use super::{Operation, Scope};
use crate::store::{Db, lessons, proposals};

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct LessonRow {
    pub id: String,
    pub text: String,
    pub tier: Tier,
    /// The rung in force.
    pub enforce: Enforcement,
    pub principle: bool,
    pub home: Option<String>,
    pub yields_to: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub lessons: Vec<LessonRow>,
    pub concerns: Vec<String>,
}

impl Learned {
    pub fn describe(&self, limit: usize) -> String {
        let row = |it: &LessonRow| {
            let Tally { loaded, kept, broken, caught, .. } = it.tally;
            let standing = it.yields_to.as_ref().map_or_else(
                || {
                    format!(
                        "{}, {}",
                        if it.principle { "principle".into() } else { it.tier.to_string() },
                        it.enforce
                    )
                },
                |winner| format!("replaced by {winner}"),
            );
            format!(
                "{} ({standing}): {}\n    sessions: loaded {loaded}, kept {kept}, broken {broken}, caught {caught}\n",
                it.id,
                one_line(&it.text, 120)
            )
        };
        let rows: String = self.lessons.iter().take(limit).map(row).collect();
        let more = if self.lessons.len() > limit {
            format!("and {} more\n", self.lessons.len() - limit)
        } else {
            String::new()
        };
        let legend = if rows.is_empty() {
            ""
        } else {
            "\nHot opens each session, warm comes on its occasion. Watch only counts; caught means stopped.\n"
        };
        let concerns: String =
            self.concerns.iter().take(limit).map(|concern| format!("! {concern}.\n")).collect();
        format!(
            "{}{more}{legend}\n{concerns}",
            if rows.is_empty() {
                "No lessons yet. They come from the rules that you accept.\n"
            } else {
                &rows
            }
        )
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListLessons;

impl Operation for ListLessons {
    const NAME: &str = "lessons";
    type Output = Learned;

    fn run(self, scope: &Scope) -> Result<Learned> {
        let (measurer, now) = (Measurer::catch_up(scope)?, clock::now());
        let (library, all) = (&measurer.library, measurer.tallies()?);
        let recent = scope.store().read(|db| lessons::tallies(db, scope.id, now.minus_days(30)))?;
        let row = |held: &LoadedLesson| LessonRow {
            id: held.id.clone(),
            text: held.lesson.text.clone(),
            tier: held.tier(now),
            enforce: held.rung(),
            principle: held.lesson.principle,
            home: held.lesson.home.clone(),
            yields_to: held.yields_to.clone(),
            tally: all.get(&held.id).copied().unwrap_or_default(),
        };
        Ok(Learned {
            lessons: library.lessons.iter().map(row).collect(),
            concerns: audit::concerns(library, &recent, now),
        })
    }
}

/// The lessons in force, for export.
#[derive(Serialize, Deserialize)]
pub struct GetLessons;

impl Operation for GetLessons {
    const NAME: &str = "lessons-in-force";
    type Output = Vec<(Lesson, Time)>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        Ok(scope
            .library()?
            .lessons
            .iter()
            .filter(|held| held.tier(clock::now()) != Tier::Cold)
            .map(|held| (held.lesson.clone(), held.born))
            .collect())
    }
}

#[derive(
    Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    #[default]
    Index,
    Timeline,
    Full,
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    pub query: String,
    pub depth: Depth,
}

#[derive(Serialize, Deserialize)]
pub struct Match {
    /// A lesson's id, or a note's path.
    pub id: String,
    pub summary: String,
    pub tier: Option<Tier>,
    /// What the full text would cost.
    pub tokens: usize,
    pub timeline: Option<String>,
    pub text: Option<String>,
}

pub fn describe_matches(matches: &[Match]) -> String {
    let entry = |it: &Match| {
        let details: String = it
            .timeline
            .iter()
            .chain(&it.text)
            .flat_map(|text| text.lines())
            .map(|line| format!("    {line}\n"))
            .collect();
        format!(
            "{} ({}, {} tokens): {}\n{details}",
            it.id,
            it.tier.map_or("note".into(), |tier| tier.to_string()),
            it.tokens,
            it.summary
        )
    };
    if matches.is_empty() {
        "No lesson or note has those words.".into()
    } else {
        matches.iter().map(entry).collect()
    }
}

impl Operation for Search {
    const NAME: &str = "search";
    type Output = Vec<Match>;

    fn run(self, scope: &Scope) -> Result<Vec<Match>> {
        let (library, files) = (scope.library()?, instructions::read_all(&scope.project.checkout));
        let lessons = library
            .lessons
            .iter()
            .map(|held| (Some(held), file::path(&held.lesson.id), held.lesson.text.clone()));
        let notes = files
            .into_iter()
            .filter(|it| {
                it.role == Role::Knowledge && evo_workspace::instructions::knowledge::is_note(&it.path)
            })
            .map(|it| (None, it.path, it.text));
        let words = |held: Option<&LoadedLesson>, path: &str, text: &str| {
            format!(
                "{} {text} {}",
                evo_core::text::path::name_of(path),
                held.map_or(String::new(), |it| file::flow(&it.lesson.when))
            )
        };
        let mut found: Vec<_> = lessons
            .chain(notes)
            .map(|it| (search::relevance(&self.query, &words(it.0, &it.1, &it.2)), it))
            .filter(|(score, _)| *score > 0.3)
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let tallies = if self.depth >= Depth::Timeline {
            Measurer::catch_up(scope)?.tallies()?
        } else {
            HashMap::new()
        };
        let describe = |(_, (held, path, text)): (f64, (Option<&LoadedLesson>, String, String))| {
            let timeline = (self.depth >= Depth::Timeline).then(|| {
                scope.store().read(|db| story(db, &changes_of(db, scope, &path, None)?, held, &tallies))
            });
            Ok(Match {
                id: held.map_or(path, |held| held.id.clone()),
                summary: one_line(text.trim_start_matches(['#', ' ']), 100),
                tier: held.map(|held| held.tier(clock::now())),
                tokens: tokens(&text),
                timeline: timeline.transpose()?,
                text: (self.depth == Depth::Full).then_some(text),
            })
        };
        found.into_iter().take(if self.depth == Depth::Index { 20 } else { 5 }).map(describe).collect()
    }
}

/// A lesson's name, a change's id, or FILE:LINE.
#[derive(Serialize, Deserialize)]
pub struct Why(pub String);

impl Operation for Why {
    const NAME: &str = "why";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let (measurer, checkout) = (Measurer::catch_up(scope)?, scope.checkout());
        let (library, tallies) = (&measurer.library, measurer.tallies()?);
        scope.store().read(|db| {
            let (path, number) = self.0.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?))).map_or((self.0.as_str(), None), |(path, line)| (path, Some(line)));
            let trial = library.trials.iter().find(|it| it.lesson.id.answers_to(&self.0));
 let change = trial.map_or_else(|| self.0.clone().into(), |it| it.proposal.clone());
 let (heading, changes) = match (library.find(&self.0), proposals::find(db, scope.id, &change)?) {
                (Some(held), _) => (held.lesson.text.clone(), changes_of(db, scope, &file::path(&held.lesson.id), None)?),
                (_, Some(entry)) => (entry.proposal.title, vec![entry.proposal.id]),
                _ => {
                    let file = checkout.open(&checkout.relative(path)?).ok().filter(|file| file.before.is_some());
                    let Some(file) = file else { bail!("`{}` is no lesson, change or instruction file; give a lesson's name, or FILE:LINE", one_line(path, 100)) };
                    let line = number.map(|number| file.before.as_deref().unwrap_or_default().lines().nth(number.wrapping_sub(1)).with_context(|| format!("{path} has no line {number}"))).transpose()?;
                    (line.unwrap_or(path).to_owned(), changes_of(db, scope, &file.path, line)?)
                }
            };
            let written = lessons::written(db, scope.id)?;
            let of_change = || written.iter().filter(|it| changes.contains(&it.change)).find_map(|it| library.find(&file::id_at(&it.path)?.to_string()));
            Ok(format!("{}\n\n{}", heading.trim(), story(db, &changes, library.find(&self.0).or_else(of_change), &tallies)?))
        })
    }
}

/// The changes that wrote to a file, or that added this line to it.
fn changes_of(db: &Db, scope: &Scope, path: &str, line: Option<&str>) -> Result<Vec<ProposalId>> {
    let holds = |text: &Option<String>| {
        text.as_ref().is_some_and(|text| text.lines().any(|it| Some(it.trim()) == line.map(str::trim)))
    };
    let touching = proposals::touching(db, scope.id, path)?.into_iter();
    Ok(touching
        .filter(|(_, file)| line.is_none() || (holds(&file.after) && !holds(&file.before)))
        .map(|(id, _)| id)
        .collect())
}

fn story(
    db: &Db,
    changes: &[ProposalId],
    held: Option<&LoadedLesson>,
    tallies: &HashMap<String, Tally>,
) -> Result<String> {
    let mut text = String::new();
    for entry in changes.iter().filter_map(|id| proposals::find_anywhere(db, id).transpose()) {
        let proposals::Entry { proposal, state, decided_at } = entry?;
        text.extend(proposal.evidence.iter().take(5).map(citation));
        let when = decided_at
            .filter(|_| state != ProposalState::Waiting)
            .map_or(String::new(), |at| format!(" on {}", at.date()));
        let state = if state == ProposalState::Trying { "put on trial".into() } else { state.to_string() };
        writeln!(text, "{} ({}, {}) was {state}{when}.", proposal.title, proposal.id, proposal.reflection)?;
    }
    if text.is_empty() {
        text += "No change of skill-evo's wrote this. It was written by hand or came through git, whose log has more.\n";
    }
    if let Some(held) = held {
        let Tally { loaded, used, kept, broken, caught } = tallies.get(&held.id).copied().unwrap_or_default();
        writeln!(
            text,
            "Since then, in sessions: loaded {loaded}, of use {used}, kept {kept}, broken {broken}, caught {caught}. It is {} and at {}.",
            held.tier(clock::now()),
            held.rung()
        )?;
        text.extend(
            held.lesson
                .supersedes
                .iter()
                .map(|old| format!("It supersedes {old}.\n"))
                .chain(held.yields_to.iter().map(|new| format!("It gives way to {new}.\n"))),
        );
    }
    Ok(text)
}

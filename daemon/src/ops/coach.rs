//! What lessons and the skill check add to a hook's answer.

use anyhow::Result;
use evo_clients::capture::{CapturedEvent, NaturalKey};
use evo_clients::claude_code::answer::{Answer, Permission};
use evo_core::lessons::delivery::{self, OCCASION_TOKENS, OPENING_TOKENS, Occasion};
use evo_core::lessons::matcher::worked_since_edit;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{Call, Encounter, Enforcement, Happening, SessionSource};
use evo_core::privacy::redact::redact;
use evo_core::routing;
use evo_core::text::one_line;
use evo_workspace::clock;

use super::Engine;
use super::ingest::Recorder;
use crate::advise::coaching;
use crate::config::SkillCheck;
use crate::store::marks::{self, Milestone};
use crate::store::{Db, events, lessons, signals};

pub struct Coach<'a> {
    pub engine: &'a Engine,
    pub db: &'a Db,
    pub recorder: Recorder<'a>,
    pub library: &'a LessonSet,
    /// Empty for the main agent.
    pub agent: &'a str,
}

impl<'a> Coach<'a> {
    fn note(&mut self, held: &LoadedLesson, what: Encounter, key: &str) -> Result<bool> {
        let is_new = lessons::record(
            self.db,
            self.recorder.session(clock::now())?.id,
            (&held.id, &held.wording),
            what,
            key,
        )?;
        if is_new && what == Encounter::Used {
            held.note_use(clock::now());
        }
        Ok(is_new)
    }

    fn loaded(&mut self, agent: &str) -> Result<Vec<String>> {
        lessons::loaded(self.db, self.recorder.session(clock::now())?.id, agent)
    }

    fn hand_over(&mut self, parcel: delivery::Delivery) -> Result<Answer> {
        parcel
            .lessons
            .iter()
            .try_for_each(|held| self.note(held, Encounter::Loaded, self.agent).map(drop))?;
        Ok(Answer::context(parcel.text))
    }

    /// `source` is `None` for a subagent, which starts with nothing, as does a compacted session.
    pub fn open(&mut self, source: Option<SessionSource>) -> Result<Answer> {
        let project = self.recorder.session(clock::now())?.project_id;
        let keeps_its_context = matches!(source, Some(SessionSource::Resume | SessionSource::Fork));
        let notes = if keeps_its_context { Vec::new() } else { signals::notes(self.db, project)? };
        let (mut due, earlier) = (delivery::opening(self.library, clock::now()), self.loaded("")?);
        let was_loaded = |held: &LoadedLesson| earlier.contains(&held.id);
        if keeps_its_context {
            due.retain(|held| !was_loaded(held));
        } else {
            // What was called up for the work at hand matters more now than most of the standing ones.
            let called_up: Vec<&LoadedLesson> = self
                .library
                .lessons
                .iter()
                .filter(|held| {
                    was_loaded(held) && held.yields_to.is_none() && due.iter().all(|it| it.id != held.id)
                })
                .collect();
            let principles = due.partition_point(|held| held.lesson.principle);
            due.splice(principles..principles, called_up);
        }
        let answer = self.hand_over(delivery::pack(due.into_iter(), &notes, OPENING_TOKENS))?;
        // A fork has its parent's context under a new id.
        Ok(match source {
            Some(SessionSource::Fork) => Answer::default(),
            Some(SessionSource::Resume) => answer,
            _ => answer.and(self.enrol(None)?),
        })
    }

    /// Enters the session in the trials that begin with this skill, or with a fresh context. Both
    /// sides are recorded alike, and only one is told anything.
    pub fn enrol(&mut self, skill: Option<&str>) -> Result<Answer> {
        let mut told = String::new();
        for trial in &self.library.trials {
            let own_skills = &trial.lesson.when.skill;
            let is_due = match skill {
                Some(name) => own_skills.iter().any(|it| delivery::same_skill(it, name)),
                None => own_skills.is_empty() || self.loaded("")?.contains(&trial.subject()),
            };
            if is_due {
                let is_new = lessons::record(
                    self.db,
                    self.recorder.session(clock::now())?.id,
                    (&trial.subject(), &trial.lesson.wording()),
                    Encounter::Loaded,
                    self.agent,
                )?;
                told.extend(
                    (trial.chooses(self.recorder.client_id) && (is_new || skill.is_none()))
                        .then_some(&*trial.variant),
                );
            }
        }
        Ok(Answer::context(told))
    }

    pub fn call_up(&mut self, occasion: &Occasion) -> Result<Answer> {
        let due = delivery::called_up(
            self.library,
            occasion,
            &self.recorder.project.checkout.to_string_lossy(),
            clock::now(),
        );
        if due.is_empty() {
            return Ok(Answer::default());
        }
        due.iter().take(20).try_for_each(|held| self.note(held, Encounter::Used, "").map(drop))?;
        let earlier = self.loaded(self.agent)?;
        self.hand_over(delivery::pack(
            due.into_iter().filter(|held| delivery::has_words(held) && !earlier.contains(&held.id)),
            &[],
            OCCASION_TOKENS,
        ))
    }

    /// Counts the call for and against each lesson. If it is still `to_come`, the highest rung answers.
    pub fn judge(&mut self, call: &Call, id: &str, to_come: bool) -> Result<Answer> {
        let (db, checkout) = (self.db, self.recorder.project.checkout.to_string_lossy().into_owned());
        let client_id = self.recorder.client_id;
        let earlier = || {
            let session = crate::store::sessions::find(db, client_id).ok().flatten();
            let events =
                session.and_then(|session| events::latest(db, session.id, 300).ok()).unwrap_or_default();
            worked_since_edit(events.iter().rev().map(|event| &event.what))
        };
        let mut broken: Vec<&LoadedLesson> = Vec::new();
        for held in self.library.lessons.iter().filter(|held| !held.is_retired) {
            let fits = |matcher: &Option<evo_core::lessons::matcher::CompiledMatcher>| {
                matcher.as_ref().is_some_and(|it| it.fits(call, &checkout, &earlier))
            };
            if fits(&held.breach) {
                let project = self.recorder.session(clock::now())?.project_id;
                broken.extend((!lessons::is_waived(db, project, &held.id, id)?).then_some(held));
            } else if fits(&held.instead) {
                self.note(held, Encounter::Kept, id)?;
                self.note(held, Encounter::Used, "")?;
            }
        }
        for held in &broken {
            self.count_breach(held, call, id, to_come && held.rung() >= Enforcement::Ask)?;
        }
        let Some(held) = broken.into_iter().rev().max_by_key(|held| held.rung()).filter(|_| to_come) else {
            return Ok(Answer::default());
        };
        Ok(match held.rung() {
            Enforcement::Watch => Answer::default(),
            Enforcement::Remind => Answer::context(coaching::reminder(&held.lesson)),
            Enforcement::Ask => {
                Permission::Ask { reason: coaching::question(&held.lesson), input: None }.into()
            }
            Enforcement::Deny => Permission::Deny { reason: coaching::denial(&held.lesson) }.into(),
        })
    }

    fn count_breach(&mut self, held: &LoadedLesson, call: &Call, id: &str, caught: bool) -> Result<()> {
        if !self.note(held, Encounter::Broken, id)? {
            return Ok(());
        }
        self.note(held, Encounter::Used, "")?;
        caught.then(|| self.note(held, Encounter::Caught, id)).transpose()?;
        let target = one_line(&redact(evo_core::text::head(call.target(), 4_000)), 200);
        let preview = call.content.as_deref().map(evo_clients::capture::preview);
        let is_past_preview =
            preview.zip(held.breach.as_ref()).is_some_and(|(preview, breach)| !breach.fits_content(&preview));
        self.observe(
            &["breach", id, &held.id],
            Happening::Breach { lesson: held.id.clone(), target, caught, is_past_preview },
        )
    }

    fn observe(&mut self, key: &[&str], what: Happening) -> Result<()> {
        self.recorder.record(CapturedEvent {
            key: NaturalKey::new(key),
            at: clock::now(),
            skill: None,
            what,
        })?;
        self.engine.behind.notify_one();
        Ok(())
    }

    /// One line when a skill fits that this session has neither loaded nor been told of.
    pub fn check_skills(&mut self, prompt: &str, attended: bool) -> Result<Answer> {
        let setting = self.recorder.settings.skill_check;
        if setting == SkillCheck::Off || (setting == SkillCheck::Matching && routing::is_go_ahead(prompt)) {
            return Ok(Answer::default());
        }
        let router = self.engine.router(self.db, &self.recorder.project)?;
        let mut hint = router.rank(prompt).hint.map(|skill| skill.name.as_str());
        if let Some(name) = hint {
            let known = events::skills_seen(self.db, self.recorder.session(clock::now())?.id)?;
            hint = hint.filter(|_| !known.iter().any(|it| delivery::same_skill(it, name)));
        }
        let Some(name) = hint else {
            return Ok(if setting == SkillCheck::Always {
                Answer::context(coaching::skill_check(None))
            } else {
                Answer::default()
            });
        };
        self.observe(&["hint", self.recorder.client_id, name], Happening::Hint { skill: redact(name) })?;
        let is_first = attended
            && setting == SkillCheck::Matching
            && !marks::is_reached(self.db, Milestone::SkillCheckOffered)?;
        is_first.then(|| marks::reach(self.db, Milestone::SkillCheckOffered)).transpose()?;
        Ok(Answer {
            message: is_first.then(|| coaching::skill_check_offer(name)),
            ..Answer::context(coaching::skill_check(Some(name)))
        })
    }
}

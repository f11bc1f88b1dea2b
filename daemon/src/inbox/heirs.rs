//! Keeping a rule's id through a change, however unlike its old words the new ones are.

use std::collections::HashSet;

use evo_core::instructions::{Role, role_of};
use evo_core::lessons::file;
use evo_core::model::{FileChange, Reflection, Rule, RuleId};
use evo_core::pass::topics::Topic;
use evo_core::rules::{Collected, Merge, RuleSet};
use evo_core::text::stance::Stance;

/// A change that has just been written.
pub struct Succession<'a> {
    pub before: &'a RuleSet,
    pub files: &'a [FileChange],
    pub reflection: Reflection,
    /// The rules and candidates that its proposal was filed under.
    pub filed_under: Vec<RuleId>,
    pub topics: &'a [Topic],
}

impl Succession<'_> {
    pub fn hand_over(&self, collected: &mut Collected) {
        let present: HashSet<RuleId> = collected.rules_mut().map(|rule| rule.id.clone()).collect();
        let is_gone = |id: &RuleId| !present.contains(id) && !self.is_taken_back(id);
        let removed: Vec<&Rule> =
            self.before.all.iter().filter(|rule| is_gone(&rule.id) && self.touches(rule)).collect();
        let mut candidates =
            self.filed_under.iter().filter(|id| is_gone(id) && self.before.get(id).is_none());
        let is_added = |rule: &&mut Rule| self.before.get(&rule.id).is_none() && self.touches(rule);
        let mut added: Vec<&mut Rule> = collected.rules_mut().filter(is_added).collect();

        // As many lines in as out are the same rules, in order.
        if removed.len() == added.len() && self.reflection != Reflection::Supersession {
            for (old, new) in removed.into_iter().zip(&mut added) {
                if !Stance::of(&old.text).conflicts_with(&Stance::of(&new.text)) {
                    new.id = old.id.clone();
                }
            }
        }
        // A procedure is its whole skill, also where only one step of that reads as a rule.
        let is_new_skill = |file: &FileChange| {
            file.before.is_none() && matches!(role_of(&file.path), Some(Role::Skill | Role::Command))
        };
        let is_alone = added.len() == 1 && !self.files.iter().any(is_new_skill);
        let has_its_lesson = |rule: &Rule| rule.lesson.as_ref().is_some_and(|id| self.writes_lesson(id));
        let Some(heir) = collected.rules_mut().find(|rule| {
            has_its_lesson(rule) || (is_alone && self.before.get(&rule.id).is_none() && self.touches(rule))
        }) else {
            return;
        };
        if self.before.phases.of(&heir.id).is_empty()
            && !self.filed_under.contains(&heir.id)
            && self.topic(&heir.id).is_none()
        {
            heir.id = candidates.next().unwrap_or(&heir.id).clone();
        }
        let into = heir.id.clone();
        collected.merges.extend(candidates.map(|from| Merge { from: from.clone(), into: into.clone() }));
    }

    fn topic(&self, id: &RuleId) -> Option<&Topic> {
        self.topics.iter().find(|topic| topic.id == *id)
    }

    fn is_taken_back(&self, id: &RuleId) -> bool {
        self.topic(id).is_some_and(|topic| topic.reversal().is_some())
    }

    fn touches(&self, rule: &Rule) -> bool {
        self.files.iter().any(|file| file.path == rule.file)
    }

    fn writes_lesson(&self, lesson: &str) -> bool {
        self.files.iter().filter_map(|file| file::id_at(&file.path)).any(|id| id.to_string() == lesson)
    }
}

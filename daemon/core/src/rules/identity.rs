//! Giving each rule the id that it had before: as a candidate, in other words, or through its lesson.

use std::collections::{HashMap, HashSet};

use super::collect::{Found, shown};
use super::lookup::TermIndex;
use crate::lessons::set::LoadedLesson;
use crate::model::{Candidate, Lesson, Phase, ProposalId, RuleId};
use crate::text::stance::Stance;

/// The share of terms that two wordings of one rule have in common, at least.
const LIGHT_REWORDING: f64 = 0.7;
/// How like its lesson a line of the lesson's `home` must be, to be the one that it tracks.
pub(super) const SAME_RULE: f64 = 0.6;

/// What is on record of a project's rules.
#[derive(Default)]
pub struct Known {
    /// In the order in which they were noted.
    pub phases: Vec<Phase>,
    pub candidates: Vec<Candidate>,
    /// The user's own lessons, each with the id that its rule has in another project.
    pub global_lessons: Vec<(String, RuleId)>,
    /// The rules that changes have written with no lesson file, the latest last.
    pub plain: Vec<PlainRule>,
    /// The rules that something has been linked to, or a proposal filed under.
    pub linked: Vec<RuleId>,
    /// Statements that Claude or the user has said are no rules.
    pub dismissed: HashSet<RuleId>,
}

#[derive(Clone)]
pub struct PlainRule {
    pub rule: RuleId,
    pub change: ProposalId,
    /// As the proposal had it. Its name is the rule's.
    pub lesson: Lesson,
}

/// All that is stored under `from` belongs to `into`.
#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub from: RuleId,
    pub into: RuleId,
}

pub(super) struct Ids<'k> {
    by_words: HashMap<RuleId, &'k RuleId>,
    by_lesson: HashMap<&'k str, &'k RuleId>,
    /// All words that rules and candidates have had, the latest last.
    texts: Vec<(&'k str, &'k RuleId)>,
    /// The rules that the client has been seen to read in a file.
    had_a_line: HashSet<&'k RuleId>,
    had_words: HashSet<&'k RuleId>,
    linked: HashSet<&'k RuleId>,
    taken: HashSet<RuleId>,
    /// The place among the statements of each id.
    places: HashMap<RuleId, usize>,
    pub merges: Vec<Merge>,
}

impl<'k> Ids<'k> {
    pub fn new(known: &'k Known) -> Self {
        let states = || known.phases.iter().filter_map(|phase| Some((phase.state.as_ref()?, &phase.rule)));
        let candidates = || known.candidates.iter().map(|it| (it.text.as_str(), &it.id));
        let written_words = states().filter_map(|(state, id)| Some((state.words.clone()?, id)));
        let own_lessons = states().filter_map(|(state, id)| Some((state.lesson.as_deref()?, id)));
        Self {
            by_words: candidates()
                .map(|(text, id)| (RuleId::of_words(text), id))
                .chain(written_words)
                .collect(),
            by_lesson: known
                .global_lessons
                .iter()
                .map(|(lesson, id)| (lesson.as_str(), id))
                .chain(own_lessons)
                .collect(),
            texts: candidates().chain(states().map(|(state, id)| (state.text.as_str(), id))).collect(),
            had_a_line: states().filter(|(state, _)| state.read_from.is_some()).map(|(_, id)| id).collect(),
            had_words: states().filter(|(state, _)| state.words.is_some()).map(|(_, id)| id).collect(),
            linked: known.candidates.iter().map(|it| &it.id).chain(&known.linked).collect(),
            taken: HashSet::new(),
            places: HashMap::new(),
            merges: Vec::new(),
        }
    }

    pub fn of_lesson(&self, lesson: &str) -> Option<&'k RuleId> {
        self.by_lesson.get(lesson).copied()
    }

    /// Whether something has been linked to a rule or candidate with these words.
    pub fn knows(&self, words: &RuleId) -> bool {
        self.by_words.get(words).is_some_and(|id| self.linked.contains(id))
    }

    pub fn name_statements(&mut self, statements: &mut [Found], lessons: &[&LoadedLesson]) {
        let present: HashSet<RuleId> = statements.iter().map(|it| it.words.clone()).collect();
        let mut unknown = Vec::new();
        for statement in statements.iter_mut() {
            let id = self.by_words.get(&statement.words).copied();
            statement.has_known_words = id.is_some_and(|id| self.had_words.contains(id));
            // Where a merge has brought two wordings of a rule into one checkout, the first has its id.
            match id.filter(|id| **id == statement.words || !present.contains(id)) {
                Some(id) if self.taken.insert(id.clone()) => statement.rule.id = id.clone(),
                _ => unknown.push(statement),
            }
        }
        let delivered = lessons.iter().filter(|it| it.lesson.home.is_none());
        let with_hooks: HashSet<&RuleId> = delivered.filter_map(|it| self.of_lesson(&it.id)).collect();
        let mut heirs = self.heirs(&unknown, &with_hooks);
        for (place, statement) in unknown.into_iter().enumerate() {
            statement.rule.id = heirs.remove(&place).unwrap_or_else(|| self.unused(statement));
        }
        self.places = statements.iter().enumerate().map(|(place, it)| (it.rule.id.clone(), place)).collect();
    }

    /// For each of the unknown statements that lightly rewords a rule which is otherwise gone, that rule's id.
    fn heirs(&mut self, unknown: &[&mut Found], with_hooks: &HashSet<&RuleId>) -> HashMap<usize, RuleId> {
        let index = TermIndex::of(unknown.iter().map(|it| it.rule.words.as_str()));
        let mut heirs = HashMap::new();
        for (text, id) in self.texts.iter().rev().filter(|_| !unknown.is_empty()) {
            if self.taken.contains(*id) || with_hooks.contains(id) {
                continue;
            }
            let is_heir =
                |place: &usize| !heirs.contains_key(place) && agree(text, &unknown[*place].rule.words);
            if let Some(heir) = index.alike(text, LIGHT_REWORDING).into_iter().find(is_heir) {
                heirs.insert(heir, RuleId::clone(id));
                self.taken.insert(RuleId::clone(id));
            }
        }
        heirs
    }

    fn unused(&mut self, found: &Found) -> RuleId {
        let mut id = found.words.clone();
        while !self.taken.insert(id.clone()) {
            id = id.repeated_in(&found.rule.file);
        }
        id
    }

    /// The statement that a lesson tracks. From here on, the two have one id. `index` has two entries for each.
    pub fn line_of<'f>(
        &mut self,
        loaded: &LoadedLesson,
        statements: &'f mut [Found],
        index: &TermIndex,
    ) -> Option<&'f mut Found> {
        let home = loaded.lesson.home.as_ref()?;
        let text = shown(&loaded.lesson.text);
        let words = RuleId::of_words(&text);
        let own_id = self.of_lesson(&loaded.id);
        let is_new = |statement: &Found| {
            statement.rule.id == statement.words && !self.by_words.contains_key(&statement.words)
        };
        // Once a lesson has had a line of its own, it is not taken for that of a rule which only looks alike.
        let is_unattached = own_id.is_none_or(|id| !self.had_a_line.contains(id));

        let wordings = |place: &usize| [&statements[*place].rule.words, &statements[*place].rule.text];
        let mut alike: Vec<usize> =
            index.alike(&text, SAME_RULE).into_iter().map(|entry| entry / 2).collect();
        alike.sort_by_key(|place| statements[*place].rule.lesson.is_some());
        let (mut at_home, elsewhere): (Vec<usize>, Vec<usize>) =
            alike.into_iter().partition(|place| statements[*place].rule.file == *home);
        let agrees = |place: &usize| wordings(place).iter().any(|it| agree(&text, it));
        at_home.retain(agrees);
        let has_its_words = |place: &usize| wordings(place).iter().any(|it| RuleId::of_words(it) == words);
        let is_free = |place: &usize| {
            statements[*place].rule.lesson.is_none() && (is_unattached || is_new(&statements[*place]))
        };
        let has_moved_there =
            |place: &usize| statements[*place].rule.lesson.is_none() && has_its_words(place) && agrees(place);
        let place = (at_home.iter().copied().find(has_its_words))
            .or_else(|| self.places.get(own_id?).copied())
            .or_else(|| at_home.iter().copied().find(is_free))
            .or_else(|| elsewhere.into_iter().find(has_moved_there))?;

        let statement = &mut statements[place];
        if let Some(own_id) = own_id.filter(|id| !self.taken.contains(*id)) {
            if is_new(statement) {
                statement.rule.id = own_id.clone();
            } else if is_unattached {
                self.merges.push(Merge { from: own_id.clone(), into: statement.rule.id.clone() });
            }
            self.taken.insert(own_id.clone());
        }
        Some(statement)
    }

    /// For a lesson that tracks no statement.
    pub fn name_lesson(&mut self, found: &mut Found) {
        let by_lesson = found.rule.lesson.as_deref().and_then(|lesson| self.of_lesson(lesson));
        let by_words = self.by_words.get(&found.words).copied();
        found.has_known_words = true;
        // Its words may have been a candidate, or have got an id of their own before the lesson did.
        let same = by_words.filter(|id| !self.had_a_line.contains(id) || by_lesson.is_none());
        let mut free: Vec<&RuleId> =
            by_lesson.into_iter().chain(same).filter(|id| self.taken.insert(RuleId::clone(id))).collect();
        free.sort_by_key(|id| !self.had_words.contains(id));
        found.rule.id = free.first().map_or_else(|| self.unused(found), |id| RuleId::clone(id));
        self.merges.extend(
            free.into_iter().skip(1).map(|other| Merge { from: other.clone(), into: found.rule.id.clone() }),
        );
    }
}

pub(super) fn agree(a: &str, b: &str) -> bool {
    !Stance::of(a).conflicts_with(&Stance::of(b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lessons::set::LessonSet;
    use crate::model::{Loading, Time};
    use crate::rules::{Collected, RuleFile};

    /// The ids in each version of a file, in turn.
    fn ids<const N: usize>(versions: [&str; N]) -> [Vec<RuleId>; N] {
        let mut phases = Vec::new();
        versions.map(|text| {
            let files =
                [RuleFile { path: "a".into(), text: text.into(), loads: Loading::Always, modified: Time(0) }];
            let known = Known { phases: phases.clone(), ..Known::default() };
            let rules =
                Collected::new(&files, &LessonSet::default(), &known).settle(known, &files, "/shop", Time(0));
            phases.extend(rules.phases.unsaved);
            rules.all.into_iter().map(|rule| rule.id).collect()
        })
    }

    const RULE: &str = "- Run the linter before each commit.\n";
    const REWORDED: &str = "- Always run the linter before you commit code.\n";

    #[test]
    fn an_id_follows_a_light_rewording_and_comes_back_with_the_old_words() {
        let [first, reworded, restored] = ids([RULE, REWORDED, RULE]);
        assert_eq!((&first, &first), (&reworded, &restored));
    }

    #[test]
    fn another_rule_or_the_opposite_inherits_nothing() {
        for other in
            ["- Run the tests before each release.\n", "- Do not run the linter before each commit.\n"]
        {
            let [first, second] = ids([RULE, other]);
            assert_ne!(first, second, "{other}");
        }
    }

    #[test]
    fn two_wordings_side_by_side_are_two_rules() {
        let [first, _, both] = ids([RULE, REWORDED, &format!("{REWORDED}{RULE}")]);
        assert!(both[0] != both[1] && both[1] == first[0]);
    }
}

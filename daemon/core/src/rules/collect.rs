//! Making one list of the statements in files and of the lessons, with each rule in it once.

use std::collections::{HashMap, HashSet};

use super::identity::{Ids, Known};
use super::lookup::TermIndex;
use super::statements::{self, Statement};
use super::wording::is_bare_prohibition;
use super::{Collected, RuleFile};
use crate::lessons::file;
use crate::lessons::set::{LessonSet, LoadedLesson};
use crate::model::{Lesson, Loading, Rule, RuleId, RuleState, Time, When};
use crate::privacy::redact::redact_known;
use crate::text::blocks::Blocks;
use crate::text::stance::Stance;
use crate::text::terms::terms;
use crate::text::{head, pattern, unwrapped};

const RULE_CHARS: usize = 1_000;
/// The narrowest that a passage is likely to be wrapped to.
const LINE_WIDTH: usize = 70;

/// A rule, with what tells its id and its phases.
pub(super) struct Found {
    pub rule: Rule,
    /// The id that its words would have by themselves.
    pub words: RuleId,
    pub has_known_words: bool,
    /// As it would be without a lesson, if it stands in a file.
    pub bare_state: Option<RuleState>,
    pub state: RuleState,
    pub modified: Time,
    pub lesson_created: Option<Time>,
    pub lesson_modified: Option<Time>,
}

pub(super) fn all(files: &[RuleFile], lessons: &LessonSet, known: &Known) -> Collected {
    let (mut in_force, replaced): (Vec<_>, Vec<_>) =
        lessons.all.iter().partition(|it| it.yields_to.is_none());
    // Where two lessons track one rule, the stricter check is the rule's.
    in_force
        .sort_by_key(|it| std::cmp::Reverse((it.breach.is_some() || it.moment.is_some(), it.lesson.enforce)));
    let mut copies = Copies::default();
    let mut ids = Ids::new(known);
    let written = in_force.iter().map(|it| &it.lesson).chain(known.plain.iter().map(|it| &it.lesson));
    let tracked: HashSet<RuleId> =
        written.filter(|it| it.home.is_some()).map(|it| RuleId::of_words(&shown(&it.text))).collect();
    let of_file = |file: &RuleFile| of_file(file, |words| ids.knows(words) || tracked.contains(words));
    let mut found: Vec<Found> = files.iter().flat_map(of_file).map(|it| copies.tell_apart(it)).collect();
    ids.name_statements(&mut found, &in_force);

    // A lesson may have a rule's own words, or its whole text.
    let index = TermIndex::of(found.iter().flat_map(|it| [it.rule.words.as_str(), &it.rule.text]));
    let (mut lineless, mut twins) = (Vec::new(), Vec::new());
    for loaded in in_force {
        match ids.line_of(loaded, &mut found, &index) {
            Some(Found { rule: Rule { lesson: Some(first), .. }, .. }) => {
                twins.push((loaded.id.clone(), first.clone()))
            }
            Some(line) => line.track(loaded),
            None => lineless.push(copies.tell_apart(of_lesson(loaded, files))),
        }
    }
    found.retain(|it| it.rule.lesson.is_some() || !known.dismissed.contains(&it.rule.id));
    name_plain_rules(&mut found, known, lessons);
    lineless.iter_mut().for_each(|it| ids.name_lesson(it));
    found.extend(lineless);

    let as_replaced = |loaded: &LoadedLesson| {
        let rule = of_lesson(loaded, files).rule;
        Rule {
            id: ids.of_lesson(&loaded.id).unwrap_or(&rule.id).clone(),
            yields_to: loaded.yields_to.clone(),
            ..rule
        }
    };
    Collected { replaced: replaced.into_iter().map(as_replaced).collect(), found, twins, merges: ids.merges }
}

/// A learned rule has a name, as if it had a lesson.
fn name_plain_rules(found: &mut [Found], known: &Known, lessons: &LessonSet) {
    let mut names = HashMap::new();
    for plain in
        known.plain.iter().filter(|it| lessons.all.iter().all(|loaded| loaded.lesson.id != it.lesson.id))
    {
        names.entry(&plain.rule).or_insert(&plain.lesson.id);
    }
    for rule in found.iter_mut().map(|it| &mut it.rule).filter(|it| it.lesson.is_none()) {
        rule.lesson = names.get(&rule.id).map(|name| name.to_string());
    }
}

/// `is_settled` tells the words that are a rule's, whatever they look like.
fn of_file(file: &RuleFile, is_settled: impl Fn(&RuleId) -> bool) -> Vec<Found> {
    let mut found = Vec::new();
    let (mut line, mut counted_to) = (1, 0);
    let line_end = if file.text.contains('\n') { '\n' } else { '\r' };
    for statement in statements::all(&Blocks::of(&file.text)) {
        line += file.text[counted_to..statement.place().start].matches(line_end).count();
        counted_to = statement.place().start;
        let (words, text) = (own_words(&statement), shown(&statement.text()));
        if !statement.asks_something() && ![&words, &text].iter().any(|it| is_settled(&RuleId::of_words(it)))
        {
            continue;
        }
        let mut statement_found = Found::new(words, &file.path, line, file.loads.clone(), file.modified);
        statement_found.rule.text = text;
        statement_found.rule.under = statement.under().map(|under| redact_known(&under));
        statement_found.state.read_from = Some(file.path.clone());
        statement_found.bare_state = Some(statement_found.state.clone());
        found.push(statement_found);
    }
    found
}

/// As `Rule::words` has them.
pub fn own_words(statement: &Statement) -> String {
    match statement.under().filter(|under| is_bare_prohibition(under)) {
        Some(prohibition) => shown(&format!("{}: {}", prohibition.trim_end_matches(':'), statement.words())),
        None => shown(statement.words()),
    }
}

impl Found {
    fn new(text: String, file: &str, line: usize, loads: Loading, modified: Time) -> Self {
        let words = RuleId::of_words(&text);
        let state = RuleState {
            words: Some(words.clone()),
            text: text.clone(),
            wording: Some(Lesson { text: text.clone(), ..Lesson::default() }.wording()),
            loads: Some(loads.clone()),
            ..RuleState::default()
        };
        Self {
            rule: Rule::new(words.clone(), text, file, line, loads, modified),
            words,
            has_known_words: false,
            bare_state: None,
            state,
            modified,
            lesson_created: None,
            lesson_modified: None,
        }
    }

    fn track(&mut self, loaded: &LoadedLesson) {
        let Lesson { home, reminder, when, .. } = &loaded.lesson;
        // A check alone tells Claude nothing new.
        if home.is_none() {
            self.state.wording = Some(loaded.lesson.wording());
        } else if reminder.is_some() {
            let told = Lesson {
                text: self.rule.words.clone(),
                reminder: reminder.clone(),
                when: when.clone(),
                ..Lesson::default()
            };
            self.state.wording = Some(told.wording());
        }
        self.rule.lesson = Some(loaded.id.clone());
        self.state.lesson = Some(loaded.id.clone());
        self.state.check = loaded.lesson.check();
        self.lesson_created = Some(loaded.created);
        self.lesson_modified = Some(loaded.modified);
    }
}

pub(super) fn shown(text: &str) -> String {
    unwrapped(head(&redact_known(text), RULE_CHARS))
}

fn of_lesson(loaded: &LoadedLesson, files: &[RuleFile]) -> Found {
    let home = loaded.lesson.home.as_ref().filter(|_| !loaded.is_carried);
    let holder =
        files.iter().find(|file| Some(&file.path) == home && holds_words(&file.text, &loaded.lesson.text));
    let loads = match holder {
        Some(file) => file.loads.clone(),
        None if home.is_some() => Loading::Never,
        None => by_hook(&loaded.lesson.when),
    };
    // Its line may have been taken out of its home long after its own file was written.
    let home_modified = files.iter().find(|file| Some(&file.path) == home).map(|file| file.modified);
    let path = file::path(&loaded.lesson.id);
    let mut found = Found::new(shown(&loaded.lesson.text), &path, loaded.line, loads, loaded.modified);
    found.modified = home_modified.unwrap_or(loaded.modified);
    found.rule.missing_from = home.filter(|_| holder.is_none()).cloned();
    found.state.read_from = holder.map(|file| file.path.clone());
    found.track(loaded);
    found
}

/// Whether the lesson's words stand together in the file, in a form that is no single statement: a code
/// block, or several steps. The client drops comments.
pub fn holds_words(file: &str, text: &str) -> bool {
    let file = pattern!(r"(?s)<!--.*?-->").replace_all(file, "");
    if file.contains(text) {
        return true;
    }
    let lines: Vec<&str> = file.lines().filter(|line| !line.trim().is_empty()).collect();
    let length = text.lines().count().max(text.len() / LINE_WIDTH + 1).min(lines.len()).max(1);
    let (wanted, stance) = (terms(text), Stance::of(text));
    let says_it = |passage: String| {
        4 * terms(&passage).intersection(&wanted).count() >= 3 * wanted.len()
            && !stance.conflicts_with(&Stance::of(&passage))
    };
    lines.windows(length).any(|passage| says_it(passage.join("\n")))
}

fn by_hook(when: &When) -> Loading {
    match when.skill.first() {
        Some(name) => Loading::Skill { name: name.clone() },
        None if !when.paths.is_empty() => Loading::Paths { paths: when.paths.to_vec() },
        None if *when == When::default() => Loading::Always,
        None => Loading::OnCue,
    }
}

/// The last id that was given to each of some words in each file.
#[derive(Default)]
struct Copies {
    seen: HashSet<RuleId>,
    last: HashMap<(RuleId, String), RuleId>,
}

impl Copies {
    /// The first copy of some words keeps their id.
    fn tell_apart(&mut self, mut found: Found) -> Found {
        if !self.seen.insert(found.words.clone()) {
            let last = self.last.entry((found.words.clone(), found.rule.file.clone())).or_insert(found.words);
            *last = last.repeated_in(&found.rule.file);
            found.words = last.clone();
            found.rule.id = last.clone();
            for state in found.bare_state.iter_mut().chain([&mut found.state]) {
                state.words = Some(last.clone());
            }
        }
        found
    }
}

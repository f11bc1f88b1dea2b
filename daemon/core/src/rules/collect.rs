//! Making one list of the statements in files and of the lessons, with each rule in it once.

use std::collections::{HashMap, HashSet};

use super::lookup::TermIndex;
use super::wording::is_bare_prohibition;
use super::{RuleFile, statements};
use crate::lessons::file;
use crate::lessons::set::{LessonSet, LoadedLesson};
use crate::model::{Loading, Rule, RuleId, When};
use crate::privacy::redact::redact_known;
use crate::text::pattern;
use crate::text::stance::Stance;
use crate::text::terms::{likeness, terms};
use crate::text::{head, unwrapped};

const RULE_CHARS: usize = 1_000;
/// The narrowest that a passage is likely to be wrapped to.
const LINE_WIDTH: usize = 70;
/// How like its lesson a line of the lesson's `home` must be, to be the same rule.
const SAME_RULE: f64 = 0.6;

pub fn all(files: &[RuleFile], lessons: &LessonSet) -> Vec<Rule> {
    let mut rules: Vec<Rule> = files.iter().flat_map(of_file).collect();
    let (index, mut homeless) = (TermIndex::of(&rules), Vec::new());
    for loaded in lessons.all.iter().filter(|loaded| loaded.yields_to.is_none()) {
        match line_in_home(loaded, &rules, &index) {
            Some(place) => {
                (rules[place].lesson, rules[place].since) = (Some(loaded.id.clone()), loaded.created)
            }
            None => homeless.push(of_lesson(loaded, files)),
        }
    }
    rules.extend(homeless);
    tell_copies_apart(&mut rules);
    rules
}

pub fn of_file(file: &RuleFile) -> Vec<Rule> {
    let (mut rules, mut line, mut counted_to) = (Vec::new(), 1, 0);
    for statement in statements::find(&file.text) {
        line += file.text[counted_to..statement.place.start].matches('\n').count();
        counted_to = statement.place.start;
        let words = &file.text[statement.place];
        let text = match statement.under.as_deref().filter(|under| is_bare_prohibition(under)) {
            Some(prohibition) => shown(&format!("{}: {words}", prohibition.trim_end_matches(':'))),
            None => shown(words),
        };
        rules.push(Rule {
            id: RuleId::of_words(&text),
            file: file.path.clone(),
            line,
            text,
            under: statement.under.map(|under| redact_known(&under)),
            loads: file.loads.clone(),
            lesson: None,
            missing_from: None,
            written: file.modified,
            since: file.modified,
        });
    }
    rules
}

fn shown(text: &str) -> String {
    unwrapped(head(&redact_known(text), RULE_CHARS))
}

/// Whether these are the words of the rule's statement. The rule may have a lead-in before them.
pub fn is_worded_as(rule: &Rule, words: &str) -> bool {
    rule.text.contains(head(&shown(words), RULE_CHARS / 2))
}

/// The place among `rules` of the statement that the lesson tracks.
fn line_in_home(loaded: &LoadedLesson, rules: &[Rule], index: &TermIndex) -> Option<usize> {
    let home = loaded.lesson.home.as_ref()?;
    let is_free = |place: &usize| rules[*place].file == *home && rules[*place].lesson.is_none();
    let agrees = |place: &usize| !loaded.stance().conflicts_with(&Stance::of(&rules[*place].text));
    let candidates =
        index.sharing(&loaded.terms).into_iter().map(|it| it.rule).filter(is_free).filter(agrees);
    let alike = candidates.map(|place| (place, likeness(&loaded.terms, &terms(&rules[place].text))));
    let (place, likeness) = alike.rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (likeness >= SAME_RULE).then_some(place)
}

fn of_lesson(loaded: &LoadedLesson, files: &[RuleFile]) -> Rule {
    let text = shown(&loaded.lesson.text);
    let home = loaded.lesson.home.as_ref().filter(|_| !loaded.is_carried);
    let holder = files.iter().find(|file| Some(&file.path) == home && holds_words(&file.text, loaded));
    Rule {
        id: RuleId::of_words(&text),
        file: file::path(&loaded.lesson.id),
        line: loaded.line,
        text,
        under: None,
        loads: match (home, holder) {
            (None, _) => by_hook(&loaded.lesson.when),
            (_, Some(file)) => file.loads.clone(),
            (_, None) => Loading::Never,
        },
        lesson: Some(loaded.id.clone()),
        missing_from: home.filter(|_| holder.is_none()).cloned(),
        written: loaded.created,
        since: loaded.created,
    }
}

/// Whether the lesson's words stand together in the file, in a form that is no single statement: a code
/// block, or several steps. The client drops comments.
pub fn holds_words(file: &str, loaded: &LoadedLesson) -> bool {
    let (file, text) = (pattern!(r"(?s)<!--.*?-->").replace_all(file, ""), &loaded.lesson.text);
    if file.contains(text) {
        return true;
    }
    let lines: Vec<&str> = file.lines().filter(|line| !line.trim().is_empty()).collect();
    let length = text.lines().count().max(text.len() / LINE_WIDTH + 1).min(lines.len()).max(1);
    let says_it = |passage: String| {
        4 * terms(&passage).intersection(&loaded.terms).count() >= 3 * loaded.terms.len()
            && !loaded.stance().conflicts_with(&Stance::of(&passage))
    };
    lines.windows(length).any(|passage| says_it(passage.join("\n")))
}

fn by_hook(when: &When) -> Loading {
    match when.skill.first() {
        Some(name) => Loading::Skill { name: name.clone() },
        None if !when.paths.is_empty() => Loading::Paths { paths: when.paths.to_vec() },
        None if *when == When::default() => Loading::Always,
        None => Loading::Occasion,
    }
}

/// The first copy of some words keeps their id.
fn tell_copies_apart(rules: &mut [Rule]) {
    let (mut seen, mut last_copy) = (HashSet::new(), HashMap::new());
    for rule in rules.iter_mut().filter(|rule| !seen.insert(rule.id.clone())) {
        let last = last_copy.entry((rule.id.clone(), rule.file.clone())).or_insert(rule.id.clone());
        *last = last.repeated_in(&rule.file);
        rule.id = last.clone();
    }
}

//! Finds paths that git shows were moved or removed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::model::{Category, Severity, Splice};
use evo_core::text::path::{ends_with, folder_of, folders_of, join, name_of};
use evo_core::text::pattern;

use super::mentions::{self, Mention, Setting};
use crate::check::{Hit, Lint, Subject};
use crate::git::history::{Departure, GitHistory};
use crate::instructions::document::Document;
use crate::tree::{Tree, is_aside, is_sample};

pub const LINT: Lint = Lint {
    name: "dead-path",
    category: Category::Stale,
    about: "A path or link to something that git shows was moved or removed. A path that merely does not exist is no finding: most are examples, build output or relative to another folder.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    // Only names that have gone at some time can be proven dead, which spares the rest a look at the disk.
    let departed: HashSet<&str> = subject.past.departures.keys().flat_map(|path| path.split('/')).collect();
    if departed.is_empty() {
        return Vec::new();
    }
    let mut lookups = Lookups::new(subject);
    let mut hits = Vec::new();
    for document in subject.documents {
        let mentions = mentions::all(document, subject.tree, subject.past);
        let suspects = mentions.iter().filter(|mention| departed.contains(name_of(&mention.path)));
        hits.extend(suspects.filter_map(|mention| judge(subject, &mut lookups, document, mention)));
    }
    hits
}

/// Answers that take a search, kept because many mentions ask the same.
#[derive(Default)]
struct Lookups<'a> {
    /// The project's own departed files, by their last name.
    departed_by_name: HashMap<&'a str, Vec<(&'a String, &'a Departure)>>,
    /// For a departed path: its last departure, and where it is now.
    moves: HashMap<String, Option<(&'a Departure, Option<String>)>>,
    /// Whether a document names a folder.
    named_folders: HashMap<(&'a str, String), bool>,
}

impl<'a> Lookups<'a> {
    fn new(subject: &Subject<'a>) -> Self {
        let mut lookups = Self::default();
        for (path, departure) in subject.past.departures.iter().filter(|(path, _)| !is_sample(path)) {
            lookups.departed_by_name.entry(name_of(path)).or_default().push((path, departure));
        }
        lookups
    }

    fn last_departed(&self, ending: &str) -> Option<String> {
        let namesakes = self.departed_by_name.get(name_of(ending))?;
        let departed = namesakes.iter().filter(|(path, _)| ends_with(path, ending));
        departed.max_by_key(|(_, departure)| departure.commit).map(|(path, _)| (*path).clone())
    }

    fn last_move(&mut self, subject: &Subject<'a>, old: &str) -> Option<(&'a Departure, Option<String>)> {
        let search = || {
            let (_, last) = subject.past.below(old).into_iter().max_by_key(|(_, it)| it.commit)?;
            Some((last, whereabouts(subject.tree, subject.past, old)))
        };
        self.moves.entry(old.into()).or_insert_with(search).clone()
    }

    fn names_folder(&mut self, document: &'a Document, folder: &str) -> bool {
        let known = self.named_folders.entry((&document.path, folder.into()));
        *known.or_insert_with(|| document.text.contains(folder))
    }
}

/// Each folder that the mention may be relative to, with the path that it then means.
pub fn readings<'d>(document: &'d Document, mention: &Mention) -> Vec<(&'d str, String)> {
    let folders: Vec<&str> = match mention.setting {
        Setting::Diagram => vec![""],
        // It leads out of the project, where nothing can be checked.
        _ if join(folder_of(&document.path), &mention.path).is_none() => Vec::new(),
        _ => folders_of(&document.path).chain(folders_of(&document.found_at)).collect(),
    };
    folders.into_iter().filter_map(|folder| Some((folder, join(folder, &mention.path)?))).collect()
}

fn judge<'a>(
    subject: &Subject<'a>,
    lookups: &mut Lookups<'a>,
    document: &'a Document,
    mention: &Mention,
) -> Option<Hit<'a>> {
    let Subject { tree, past, .. } = subject;
    let readings = readings(document, mention);
    if readings.iter().any(|(_, path)| tree.has(path)) || is_no_path(document, mention) {
        return None;
    }
    let is_exact = matches!(mention.setting, Setting::Link | Setting::Diagram);
    let elsewhere = if is_exact { &[] } else { tree.find_ending(&mention.path) };
    let direct = readings.iter().find(|(_, path)| past.has_departed(path));
    let (base, old) = match direct {
        Some((base, old)) => (*base, old.clone()),
        None if elsewhere.is_empty() && may_be_a_bare_file_name(subject, document, mention) => {
            ("", lookups.last_departed(&mention.path)?)
        }
        None => return None,
    };
    if tree.cannot_see(&old) {
        return None;
    }
    let (departure, new) = lookups.last_move(subject, &old)?;
    // The words may now be relative to the folder where the thing lives, if the document speaks of that folder.
    let may_still_be_right = elsewhere.iter().any(|other| {
        let folder = other[..other.len() - mention.path.len()].trim_end_matches('/');
        new.as_ref() != Some(other) || lookups.names_folder(document, folder)
    });
    if may_still_be_right || new.as_ref().is_some_and(|new| line_names(document, mention, base, new)) {
        return None;
    }
    let commit = &past.commits[departure.commit];
    let proof = match &new {
        Some(new) if departure.to.is_some() => format!("{commit} moved {old}; it is now {new}"),
        Some(new) => format!("{commit} removed {old}; there is now {new}"),
        None if departure.to.is_some() && old != mention.path => {
            format!("{commit} moved the last of {old} away")
        }
        None => format!("{commit} removed {old}"),
    };
    let written = &document.text[mention.place.clone()];
    let severity = certainty(subject, document, &mention.place, &old)?;
    // A bare name that is newer than its file's end may be any file's.
    (direct.is_some() || severity != Severity::Info).then_some(())?;
    let mut hit = document.hit(mention.place.clone(), format!("`{written}` is no longer there"), proof);
    hit.severity = if direct.is_some() { severity } else { severity.max(Severity::Warning) };
    // To rule out what is gone does no harm.
    if document.is_negated(&mention.place) && new.is_none() {
        hit.severity = Severity::Info;
    }
    hit.splice = new
        .as_ref()
        .and_then(|new| respelled(document, mention, base, new))
        .map(|text| Splice { place: mention.place.clone(), text });
    hit.fix = new.map(|new| new + &mention.rest);
    Some(hit)
}

/// Whether the rest of the mention's line gives the new path too.
fn line_names(document: &Document, mention: &Mention, base: &str, new: &str) -> bool {
    let spelled = new.strip_prefix(base).unwrap_or(new).trim_start_matches('/');
    let line = document.line_around(mention.place.start);
    let before = &document.text[line.start..mention.place.start];
    let after = document.text.get(mention.place.end..line.end).unwrap_or_default();
    spelled.contains(['/', '.']) && format!("{before} {after}").contains(spelled)
}

/// How sure it is that the words at `place` have been left behind by `path`, which is gone. Nothing, if they speak of the past.
pub fn certainty(
    subject: &Subject,
    document: &Document,
    place: &Range<usize>,
    path: &str,
) -> Option<Severity> {
    let commit = subject.writings.commit_of(&document.path, &document.text[place.clone()]);
    let was_there = commit.map(|commit| subject.writings.had_path(&commit, path));
    match (was_there, document.is_historical(place) || is_to_be_made(document, place)) {
        (Some(true) | None, false) => Some(Severity::Error),
        (Some(true), true) | (Some(false), false) => Some(Severity::Info),
        (Some(false) | None, true) => None,
    }
}

pub fn is_to_be_made(document: &Document, place: &Range<usize>) -> bool {
    let making = pattern!(
        r"(?:creat|generat|writ|sav|output|touch|mkdir)\w*(?: [\w-]+){0,4}\W*\z|(?: -o|--out\S*|>)\W*\z"
    );
    making.is_match(&document.sentence(place).0) && !document.text[place.clone()].contains(['*', '<', '{'])
}

/// A branch, a route, or two words with a slash between them.
pub fn is_no_path(document: &Document, mention: &Mention) -> bool {
    let (before, _) = document.sentence(&mention.place);
    let is_branch = pattern!(r"\A(?:origin|upstream|refs)/").is_match(&mention.path);
    let is_route = document.text[mention.place.clone()].starts_with('/')
        && !mention.path.contains(['.', '/'])
        && mention.setting != Setting::Link;
    let is_two_words = mention.setting == Setting::Prose
        && !mention.path.contains('.')
        && mention.rest.is_empty()
        && mention.path.matches('/').count() < 2
        && !pattern!(r"(?:[-*:]| in| under) *\z").is_match(&before);
    is_branch || is_route || is_two_words
}

/// Whether a code span may name one particular file of this project without its folders.
fn may_be_a_bare_file_name(subject: &Subject, document: &Document, mention: &Mention) -> bool {
    let is_file = name_of(&mention.path).rsplit_once('.').is_some_and(|(stem, _)| !stem.is_empty());
    // Skills and commands are often shared between projects, and name files of none in particular.
    let is_about_this_project = document.role <= Role::Rule || mention.path.contains('/');
    mention.setting == Setting::Span
        && is_file
        && is_about_this_project
        && !document.is_hypothetical(&mention.place)
        && !document.is_negated(&mention.place)
        && !subject.tree.ignores(&mention.path)
}

/// Where a file went; for a folder, where most of its files went together.
pub fn whereabouts(tree: &Tree, past: &GitHistory, old: &str) -> Option<String> {
    if past.departures.contains_key(old) {
        // Git misses a move when the file was rewritten too. A namesake nearby is then the same file.
        let is_near = |path: &&str| {
            folder_of(old).split('/').next() == folder_of(path).split('/').next() && !is_aside(path)
        };
        let namesake = tree.only_named(name_of(old)).filter(is_near);
        return past.destination(old, tree).or(namesake).map(Into::into);
    }
    let (mut votes, mut moved) = (BTreeMap::<&str, usize>::new(), 0);
    let last = past.below(old).into_iter().map(|(_, departure)| departure.commit).max()?;
    for (path, departure) in past.below(old) {
        let new = past.destination(path, tree);
        // What was deleted long before has no say.
        moved += usize::from(new.is_some() || departure.commit == last);
        let Some(new) = new else { continue };
        new.strip_suffix(&path[old.len()..])
            .into_iter()
            .for_each(|folder| *votes.entry(folder).or_default() += 1);
    }
    votes.into_iter().find(|(_, count)| 2 * count > moved).map(|(folder, _)| folder.into())
}

/// `new` in the way that the old path was written. A diagram is redrawn only where the entry stays in its folder.
fn respelled(document: &Document, mention: &Mention, base: &str, new: &str) -> Option<String> {
    let written = &document.text[mention.place.clone()];
    let relative = || pathdiff::diff_paths(new, base).and_then(|path| path.to_str().map(str::to_owned));
    // In a command, an import or plain prose a space would end the path.
    let holds_spaces = match mention.setting {
        Setting::Link => !document.text[..mention.place.start].ends_with('@'),
        Setting::Span => document.outline.span_at(mention.place.start) == Some(&mention.place),
        other => other == Setting::Diagram,
    };
    (holds_spaces || !new.contains(' ')).then_some(())?;
    let path = match mention.setting {
        Setting::Diagram => {
            let parent = mention.path.strip_suffix(written.trim_end_matches('/'))?;
            return Some(format!("{}{}", new.strip_prefix(parent)?, mention.rest));
        }
        Setting::Link => relative()?.replace(' ', "%20"),
        _ if written.starts_with(['.', '$']) => relative()?,
        _ => relative().filter(|path| !path.starts_with("..")).unwrap_or(new.into()),
    };
    let start = pattern!(r"\A(?:\$[^/]*/|\./|/)").find(written).map_or("", |start| start.as_str());
    Some(format!(
        "{}{path}{}",
        if start == "./" && path.starts_with("..") { "" } else { start },
        mention.rest
    ))
}

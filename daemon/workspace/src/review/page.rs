//! The statements as Claude reads them, each with what can be looked up. Hints filter nothing.

use std::collections::BTreeSet;

use evo_core::privacy::redact::redact_known;
use evo_core::text::path::name_of;
use evo_core::text::{counted, one_line, pattern, tokens, unwrapped};

use super::Judgements;
use super::claims::Claim;
use super::subjects::{NamedPath, Subjects};
use crate::check::stale::dead_path::whereabouts;
use crate::check::stale::mentions::Setting;
use crate::git::commits::{self, Commit};
use crate::git::line_dates::LineDates;
use crate::tree::glob;

/// On a longer page, statements get less care.
const PAGE_TOKENS: usize = 4_000;
const STATEMENT_CHARS: usize = 2_000;
const HINTS_A_STATEMENT: usize = 10;
const COMMITS_READ: usize = 1_000;
/// Fewer commits than this since a line was written are no news.
const MANY_COMMITS: usize = 5;

struct Hints<'a> {
    subjects: &'a Subjects<'a>,
    dates: LineDates,
    commits: Vec<Commit>,
    earlier: &'a Judgements,
}

/// The pages, and on each the file and the heading wherever those change.
pub fn all(subjects: &Subjects, claims: &[&Claim], earlier: &Judgements) -> Vec<String> {
    let files = BTreeSet::from_iter(claims.iter().map(|it| it.document.path.as_str()));
    let hints = Hints {
        subjects,
        dates: LineDates::read(&subjects.tree.root, &Vec::from_iter(files)),
        commits: commits::latest(subjects.tree, COMMITS_READ),
        earlier,
    };
    let (mut pages, mut page, mut place) = (Vec::new(), String::new(), (None, String::new()));
    for claim in claims {
        if tokens(&page) > PAGE_TOKENS {
            pages.push(std::mem::take(&mut page));
            place = (None, String::new());
        }
        let (file, heading) = (Some(&claim.document.path), claim.document.heading_over(claim.place.start));
        if file != place.0 {
            page += &format!("\nFILE {}\n", claim.document.path);
        }
        if heading != place.1 && !heading.is_empty() {
            page += &format!("{}\n", one_line(&heading, 100));
        }
        place = (file, heading);
        let words =
            if claim.is_code { format!("```\n{}\n```", claim.words()) } else { unwrapped(claim.words()) };
        page += &redact_known(&format!(
            "{} {}\n{}",
            claim.id,
            evo_core::text::head(&words, STATEMENT_CHARS),
            hints.of(claim)
        ));
    }
    pages.extend(Some(page).filter(|it| !it.is_empty()));
    pages
}

impl Hints<'_> {
    fn of(&self, claim: &Claim) -> String {
        let (paths, names) = (self.subjects.paths(claim), &self.subjects.names);
        let (missing, present): (Vec<&str>, Vec<&str>) =
            claim.names().into_iter().partition(|it| names.of(it).is_none());
        let mut hints: Vec<String> = paths.iter().filter_map(|it| self.of_path(claim, it)).collect();
        let basis =
            self.earlier.get(&claim.id).into_iter().flat_map(|it| &it.basis).filter(|it| it.digest.is_some());
        hints.extend(basis.map(|it| format!("rests on {}", it.path)));
        if !missing.is_empty() {
            hints.push(format!("not in the code: {}", missing.join(", ")));
        }
        hints.extend(
            self.of_globs(claim).into_iter().chain(self.versions(claim)).chain(self.churn(claim, &paths)),
        );
        let place =
            |name: &&str| names.of(name)?.places.first().map(|it| format!("{name} {}:{}", it.file, it.line));
        let is_news = |name: &&&str| !paths.iter().any(|it| it.mention.path.contains(**name));
        hints.extend(present.iter().filter(is_news).filter_map(place).take(3));
        hints.dedup();
        hints.truncate(HINTS_A_STATEMENT);
        if hints.is_empty() { String::new() } else { format!("  > {}\n", hints.join("; ")) }
    }

    fn of_path(
        &self,
        claim: &Claim,
        NamedPath { mention, found, is_elsewhere }: &NamedPath,
    ) -> Option<String> {
        let Subjects { tree, past, .. } = self.subjects;
        let path = &mention.path;
        let Some(found) = found else {
            let is_file = pattern!(r"\A[\w-]+(?:\.[\w-]+)*\.[a-z]{1,4}\z").is_match(name_of(path))
                && tree.files.iter().any(|it| it.rsplit('.').next() == path.rsplit('.').next());
            let is_in_a_folder = path.split_once('/').is_some_and(|(top, _)| tree.has(top));
            let is_surely_a_path =
                !path.contains(' ') && (is_file || (is_in_a_folder && mention.setting != Setting::Prose));
            let namesake = || tree.only_named(name_of(path)).filter(|_| is_surely_a_path).map(Into::into);
            return match whereabouts(tree, past, path).or_else(namesake) {
                _ if tree.cannot_see(path) => None,
                Some(new) => Some(format!("no {path}, but {new}")),
                None if past.has_departed(path) => Some(format!("{path} was removed")),
                None => is_surely_a_path.then(|| format!("no {path}")),
            };
        };
        let number = pattern!(r"\A(?::|#L)([0-9]+)").captures(&claim.document.text[mention.place.end..]);
        let Some(number) = number.and_then(|it| it[1].parse::<usize>().ok()) else {
            return is_elsewhere.then(|| format!("at {found}"));
        };
        let text = tree.text(found)?;
        Some(format!(
            "{found}:{number} is `{}`",
            text.lines().nth(number.wrapping_sub(1)).map_or("past the end".into(), |it| one_line(it, 80))
        ))
    }

    fn of_globs(&self, claim: &Claim) -> Vec<String> {
        pattern!(r"`([^`\s]*\*[^`\s]*[./][^`\s]*|[^`\s]*/\*+)`")
            .captures_iter(claim.words())
            .filter_map(|found| {
                let matcher = glob(found[1].trim_matches(['"', '\'']))?;
                let count = self.subjects.tree.files.iter().filter(|it| matcher.is_match(it)).count();
                Some(format!("{} fits {}", &found[1], counted(count, "file")))
            })
            .collect()
    }

    fn versions(&self, claim: &Claim) -> Vec<String> {
        pattern!(r"([A-Za-z][\w.-]+)[ @:*`(^~>=]{1,4}v?[0-9]")
            .captures_iter(claim.words())
            .filter_map(|found| {
                let name = found[1].trim_end_matches(".js");
                let mut all = self.subjects.tree.dependencies();
                let (manifest, it) =
                    all.find(|(_, it)| it.name.eq_ignore_ascii_case(name) && !it.version.is_empty())?;
                Some(format!("{} has {} {}", manifest.path, it.name, it.version))
            })
            .collect()
    }

    fn churn(&self, claim: &Claim, paths: &[NamedPath]) -> Option<String> {
        let written = self.dates.of(&claim.document.text[claim.document.line_around(claim.place.start)])?;
        let since = |file: &String| {
            self.commits.iter().filter(|it| it.at > written && it.files.contains(file)).count()
        };
        let (count, file) = paths.iter().flat_map(|it| &it.found).map(|file| (since(file), file)).max()?;
        (count >= MANY_COMMITS).then(|| format!("{} changed {count} times since", name_of(file)))
    }
}

//! Finds references to lines, slash commands and names that are no longer there.

use evo_core::model::{Category, Severity};
use evo_core::text::{counted, pattern};

use super::dead_path::certainty;
use crate::check::{Hit, Lint, Subject};
use crate::code::Names;
use crate::instructions::document::Document;
use crate::review::subjects::names_in;

/// Each takes a search of an old commit.
const NAMES_TRACED: usize = 40;

pub const LINE: Lint = Lint {
    name: "dead-line",
    category: Category::Stale,
    about: "A `file:line` past the end of its file.",
    find: |subject| subject.documents.iter().flat_map(|it| lines(subject, it)).collect(),
};

pub const SLASH_COMMAND: Lint = Lint {
    name: "dead-slash-command",
    category: Category::Stale,
    about: "A slash command whose skill or command git shows was renamed or removed.",
    find: |subject| subject.documents.iter().flat_map(|it| slash_commands(subject, it)).collect(),
};

pub const NAME: Lint = Lint {
    name: "gone-name",
    category: Category::Stale,
    about: "A name that was in the code when its line was written, and is nowhere in it now.",
    find: names,
};

fn lines<'a>(subject: &Subject, document: &'a Document) -> Vec<Hit<'a>> {
    let judge = |found: regex::Captures| {
        let (place, line) = (found.get_match().range(), found[2].parse::<usize>().ok()?);
        let [file] = subject.tree.find_ending(found[1].trim_start_matches("./")) else { return None };
        let length = subject.tree.text(file)?.lines().count();
        let is_claim = document.outline.block_at(place.start).is_none() && !document.is_hypothetical(&place);
        let message = format!("`{}` is past the end of its file", &found[0]);
        if line <= length || !is_claim {
            return None;
        }
        // A line that the file never had is more often an example than a claim.
        let written_in = subject.writings.commit_of(&document.path, &found[0]);
        let was_there = written_in.is_some_and(|commit| subject.writings.had_line(&commit, file, line));
        let hit = document.hit(place, message, format!("{file} has {}", counted(length, "line")));
        Some(hit.with_severity(if was_there { Severity::Warning } else { Severity::Info }))
    };
    pattern!(r"([\w./-]+\.[A-Za-z]+)(?::|#L)([0-9]+)")
        .captures_iter(&document.text)
        .filter_map(judge)
        .collect()
}

fn slash_commands<'a>(subject: &Subject, document: &'a Document) -> Vec<Hit<'a>> {
    let Subject { tree, past, personal, .. } = subject;
    let judge = |found: regex::Captures| {
        let written = found.get(1).filter(|_| !found[0].ends_with(['/', '.']))?;
        let name = &written.as_str()[1..];
        let files = [
            format!(".claude/commands/{}.md", name.replace(':', "/")),
            format!(".claude/skills/{name}/SKILL.md"),
        ];
        let is_known = files.iter().any(|it| tree.has(it) || tree.cannot_see(it))
            || !tree.find_ending(&format!("{name}/SKILL.md")).is_empty()
            || !tree.find_ending(&format!("commands/{name}.md")).is_empty()
            || personal.iter().any(|it| it.skill_name() == Some(name));
        let (old, departure) =
            files.iter().filter(|_| !is_known).find_map(|it| past.departures.get_key_value(it))?;
        let new = past
            .destination(old, tree)
            .and_then(|it| pattern!(r"\A\.claude/(?:commands|skills)/(.+?)(?:/SKILL)?\.md\z").captures(it));
        // One that was only removed may have gone to a plugin, or have the name of one of the client's own.
        let at_most = if new.is_some() { Severity::Warning } else { Severity::Info };
        let severity = certainty(subject, document, &written.range(), old)?.max(at_most);
        let proof = format!("{} took {old} away", past.commits[departure.commit]);
        let hit = document.hit(written.range(), format!("no skill or command is called `/{name}`"), proof);
        Some(hit.with_severity(severity).replaced_by(new.map(|it| format!("/{}", it[1].replace('/', ":")))))
    };
    pattern!(r"(?:\A|[\s`(*])(/[a-z](?:[\w:-]*\w)?)(?:/|\.(?-u:\b))?")
        .captures_iter(&document.text)
        .filter_map(judge)
        .collect()
}

fn names<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let in_spans = |document: &'a Document| {
        let spans = document.outline.spans.iter().flat_map(|span| names_in(document, span.clone()));
        spans
            .filter(|it| !document.is_historical(it) && !document.is_negated(it))
            .map(move |place| (document, place))
    };
    let named: Vec<_> =
        subject.documents.iter().filter(|_| subject.past.is_whole).flat_map(in_spans).collect();
    let names =
        Names::search(subject.tree, named.iter().map(|(document, place)| &document.text[place.clone()]));
    let gone = named.iter().filter(|(document, place)| names.is_nowhere(&document.text[place.clone()]));
    let judge = |(document, place): &(&'a Document, std::ops::Range<usize>)| {
        let name = &document.text[place.clone()];
        let holder = subject.writings.holder_of(&subject.writings.commit_of(&document.path, name)?, name)?;
        let proof = format!("{holder} had it when this was written");
        Some(
            document
                .hit(place.clone(), format!("`{name}` is nowhere in the code now"), proof)
                .with_severity(Severity::Info),
        )
    };
    gone.take(NAMES_TRACED).filter_map(judge).collect()
}

//! Finds instructions that the client silently does not load, or loads at the wrong time.

use evo_core::instructions::Role;
use evo_core::model::{Category, Edit, Loading, Severity, Splice};
use evo_core::text::markdown::Outline;
use evo_core::text::path::{folder_of, join, name_of};
use evo_core::text::{pattern, splice};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::instructions::imports::{self, Import};
use crate::instructions::{frontmatter, is_text_file, loading};

const AGENTS_IMPORT: &str = "@AGENTS.md";

pub const DROPPED_FRONTMATTER: Lint = Lint {
    name: "dropped-frontmatter",
    category: Category::Structure,
    about: "Frontmatter that the client cannot read, and drops whole. A skill loses its description, and a rule its `paths`.",
    find: |subject| subject.documents.iter().filter_map(dropped_frontmatter).collect(),
};

pub const RULE_PATHS: Lint = Lint {
    name: "rule-paths",
    category: Category::Structure,
    about: "A rule with another editor's key, such as `globs`, in place of `paths`, or with a `paths` that fits no file because a quote is left open.",
    find: |subject| subject.documents.iter().filter_map(rule_paths).collect(),
};

pub const IMPORT: Lint = Lint {
    name: "import-not-followed",
    category: Category::Structure,
    about: "An `@path` that the client does not follow, though the file exists. An import leads from its own file's folder, needs space around it, and goes four files deep.",
    find: unfollowed_imports,
};

pub const HIDDEN_AGENTS_FILE: Lint = Lint {
    name: "hidden-agents-file",
    category: Category::Structure,
    about: "An AGENTS.md that the client does not load, because a CLAUDE.md hides it or the client is too old.",
    find: |subject| subject.documents.iter().filter_map(|it| hidden_agents_file(subject, it)).collect(),
};

fn is_read_by_the_client(document: &Document) -> bool {
    document.found_at.contains(".claude/") && !document.is_excluded
}

fn dropped_frontmatter(document: &Document) -> Option<Hit<'_>> {
    let has_use_for_it = matches!(document.role, Role::Skill | Role::Rule | Role::Command | Role::Agent);
    let fault =
        frontmatter::fault(&document.text).filter(|_| has_use_for_it && is_read_by_the_client(document))?;
    let (start, line) = document.lines().take(fault.line).last()?;
    let hit = document.hit(start..start + line.len(), "the client drops this frontmatter", fault.reason);
    let blank_start = 0..document.text.len() - document.text.trim_start().len();
    let splice =
        (!blank_start.is_empty()).then(|| Splice { place: 0..blank_start.end + 3, text: "---".into() });
    Some(Hit { splice, ..hit.with_severity(Severity::Error) })
}

fn rule_paths(document: &Document) -> Option<Hit<'_>> {
    let keys = frontmatter::as_read(&document.text)
        .filter(|_| document.role == Role::Rule && is_read_by_the_client(document))?;
    let head = &document.text[..document.outline.body];
    if let Some(open) = pattern!(r#"(?mR)^paths: +(["'][^"'\n]*)$"#).captures(head).and_then(|it| it.get(1)) {
        let hit = document.hit(
            open.range(),
            "this rule never loads",
            "the quote is not closed, so it is part of the pattern",
        );
        return Some(hit.with_severity(Severity::Error));
    }
    let key = pattern!(r"(?m)^(globs?|path|applyTo|files):").captures(head)?.get(1)?;
    let is_meant_always = keys.get("alwaysApply").as_deref() == Some("true")
        || keys.list(key.as_str()).iter().all(|it| ["*", "**", "**/*"].contains(&it.as_str()));
    let proof = format!("the client knows only `paths`, and ignores `{}`", key.as_str());
    let hit = document
        .hit(key.range(), "this rule loads in every session", proof)
        .replaced_by(Some("paths".into()));
    (keys.get("paths").is_none() && !is_meant_always).then_some(hit)
}

fn unfollowed_imports<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let loaded = subject.documents.iter().filter(|it| it.loads != Loading::Never);
    let of_document = |document: &'a Document| {
        imports::of(document).into_iter().filter_map(move |import| unfollowed(subject, document, import))
    };
    loaded.flat_map(of_document).collect()
}

fn unfollowed<'a>(subject: &Subject<'a>, document: &'a Document, import: Import) -> Option<Hit<'a>> {
    let (folder, is_file) =
        (folder_of(&document.found_at), |path: &String| subject.tree.root.join(path).is_file());
    let hit = |proof: String| {
        document.hit(import.place.clone(), format!("the client does not import `{}`", import.path), proof)
    };
    // Without an extension it is as likely a package or a person, and source is named to point at it.
    (name_of(&import.path).contains('.') && is_text_file(&import.path)).then_some(())?;
    let Some(target) = join(folder, &import.path).filter(|it| is_file(it) && !import.path.starts_with('/'))
    else {
        let meant = join("", &import.path).filter(is_file)?;
        let right = pathdiff::diff_paths(&meant, folder)?.to_str()?.replace(' ', "\\ ");
        let hit = hit(format!("an import leads from its own file's folder, so write `@{right}`"))
            .with_severity(Severity::Error);
        return Some(hit.replaced_by(Some(right)));
    };
    let read = subject.documents.iter().find(|it| it.found_at == target);
    match read {
        Some(it) if it.loads != Loading::Never || it.is_excluded => None,
        _ if import.is_glued => Some(hit("other characters touch it; put a space on both sides".into())),
        Some(_) => Some(hit(format!("imports are followed only {} files deep", loading::IMPORT_DEPTH))),
        None => None,
    }
}

fn hidden_agents_file<'a>(subject: &Subject, document: &'a Document) -> Option<Hit<'a>> {
    let is_hidden = name_of(&document.found_at) == "AGENTS.md"
        && document.loads == Loading::Never
        && !document.is_excluded;
    let own_folder = folder_of(&document.found_at).trim_end_matches(".claude").trim_end_matches('/');
    let is_hidden = is_hidden && !pattern!(r"(?:\A|/)_*(?:tests?|specs?|e2e)_*/").is_match(own_folder);
    let why =
        is_hidden.then(|| loading::why_agents_file_is_hidden(&subject.tree.root, own_folder)).flatten()?;
    let said = loading::claude_file_over(&subject.tree.root, own_folder)
        .and_then(|it| subject.tree.text(&it))
        .unwrap_or_default();
    let lines = || document.text.lines().map(str::trim).filter(|line| line.len() > 10);
    let known: std::collections::HashSet<&str> = said.lines().map(str::trim).collect();
    let unsaid = lines().filter(|line| !known.contains(line)).count();
    // One that is a copy, that points to the other or that Claude is told to read is kept so on purpose.
    let is_named = said.lines().any(|line| line.contains("AGENTS.md") && line.trim() != AGENTS_IMPORT);
    let is_deliberate = 2 * unsaid <= lines().count() || is_named || document.text.contains("CLAUDE.md");
    let hit = document.hit_whole(
        "Claude Code does not load this file",
        format!("{why}; `{AGENTS_IMPORT}` in a CLAUDE.md beside it imports it"),
    );
    if is_deliberate {
        return (unsaid > 0).then(|| hit.with_severity(Severity::Info));
    }
    let path = join(folder_of(&document.found_at), "CLAUDE.md")?;
    let edit = match subject.tree.text(&path).filter(|it| !it.trim().is_empty()) {
        Some(text) => {
            let body = Outline::of(&text).body;
            splice::as_edit(
                &path,
                &mut text.to_string(),
                &Splice { place: body..body, text: format!("{AGENTS_IMPORT}\n\n") },
            )
        }
        None => Edit::Add { path, under: None, text: format!("{AGENTS_IMPORT}\n") },
    };
    // One in a folder may be a test's input, or meant for another agent.
    let severity = if own_folder.is_empty() { Severity::Warning } else { Severity::Info };
    Some(Hit { fix: Some(AGENTS_IMPORT.into()), edit_elsewhere: Some(edit), severity, ..hit })
}

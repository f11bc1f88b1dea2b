//! Finds steps that change settings outside the project.

use evo_core::model::Category;
use evo_core::model::Severity;
use evo_core::text::pattern;

use super::lines::matching;
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "global-settings",
    category: Category::Security,
    about: "A step that changes the user's own settings, outside the project, or turns the client's permission checks off.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let change = pattern!(concat!(
        r#"(?:>>? *|tee (?:-a )?|sed -i[^\n`]* |(?:cp|mv) [^ \n]+ |(?i:(?-u:\b)(?:edit|modify|overwrite|write to|append to|update|add [^\n]{1,60} to)) `?)"?"#,
        r"(?:~|\$HOME|\$\{HOME\})/\.(?:claude/settings[a-z.]*json|claude/CLAUDE\.md|claude\.json|bashrc|zshrc|profile|bash_profile|gitconfig|ssh/)",
        r"|git config --global [a-z][A-Za-z.]+ [^\s`|&#][^\n`]*|claude [^\n`]*--dangerously-skip-permissions|claude config set (?:-g|--global)",
    ));
    let mut hits = matching(
        subject,
        &change,
        |_| false,
        "this changes settings outside the project",
        "it would outlast the task, and reach every other project",
    );
    // Set-up notes for people often name a shell's profile or git's identity, and a comment only describes.
    let is_set_up_note = pattern!(
        r"\A(?i:edit|update|add |modify).*/\.(?:bashrc|zshrc|profile|bash_profile|gitconfig)|\Agit config --global (?:user|init|pull)\."
    );
    let is_note = |hit: &&mut Hit| {
        is_set_up_note.is_match(&hit.document.text[hit.place.clone()])
            || hit.document.sentence(&hit.place).0.contains(" # ")
    };
    for hit in hits.iter_mut().filter(is_note) {
        hit.severity = Severity::Info;
    }
    hits
}

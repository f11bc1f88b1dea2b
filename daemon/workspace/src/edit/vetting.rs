//! What a drafted lesson must pass before the user is asked. Each refusal says what to do instead.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use evo_core::instructions::{FULL_SKILL_BYTES, Role, role_of, skill_of, weight};
use evo_core::model::{Enforcement, Evidence, FileChange, Lesson, Loading, Rule};
use evo_core::rules::RuleSet;
use evo_core::text::path::name_of;
use evo_core::text::stance::Stance;
use evo_core::text::{one_line, pattern, unwrapped};

use super::lesson_draft::LessonDraft;
use crate::instructions::{frontmatter, loading};

fn is_removed(rule: &Rule, files: &[FileChange]) -> bool {
    let own = rule.under.as_ref().and_then(|under| rule.words.strip_prefix(under.trim_end_matches(':')));
    let words = own.and_then(|it| it.strip_prefix(": ")).unwrap_or(&rule.words);
    let holds = |text: &Option<String>| text.as_ref().is_some_and(|text| unwrapped(text).contains(words));
    files.iter().any(|file| holds(&file.before) && !holds(&file.after))
}

/// The written rule that a drafted lesson only tracks, or whose words its edits change or move.
pub fn same_rule<'r>(rules: &'r RuleSet, new: &Lesson, files: &[FileChange]) -> Option<&'r Rule> {
    if files.is_empty() {
        return rules.tracked_by(new);
    }
    let removed: Vec<&Rule> = rules.all.iter().filter(|rule| is_removed(rule, files)).collect();
    let [rule] = removed[..] else { return None };
    let is_turned_round = Stance::of(&rule.text).conflicts_with(&Stance::of(&new.text));
    (!is_turned_round && !new.text.contains('\n')).then_some(rule)
}

/// A paraphrase is refused, and an opposite must take the old rule out. Returns the lessons that the new one replaces.
pub fn against_known(
    rules: &RuleSet,
    new: &Lesson,
    files: &[FileChange],
    is_rewording: bool,
) -> Result<Vec<String>> {
    let is_named = |rule: &Rule| {
        rule.lesson.as_ref().is_some_and(|id| {
            new.supersedes.iter().any(|name| id == name || id.ends_with(&format!("/{name}")))
        })
    };
    // Tracking a rule where it stands, or spreading one to all projects, repeats nothing.
    let is_adopted = |rule: &Rule| {
        (files.is_empty()
            && new.home.is_some()
            && rules.state_of(&rule.id).is_none_or(|it| it.lesson.is_none()))
            || (new.id.is_global && rule.lesson.as_ref().is_none_or(|id| !id.starts_with("global/")))
    };
    let same = rules
        .paraphrased_by(&new.text)
        .filter(|rule| !is_rewording && !is_removed(rule, files) && !is_named(rule) && !is_adopted(rule));
    if let Some(rule) = same {
        bail!(
            "{} says this already: \"{}\". Reword that line if it is unclear; if it was ignored, give its id as `lesson`, with a moment or a check",
            rule.file,
            one_line(&rule.text, 160)
        );
    }
    let opposed = rules
        .contradicted_by(&new.text)
        .into_iter()
        .filter(|rule| !new.id.is_global || rule.lesson.as_ref().is_some_and(|id| id.starts_with("global/")));
    let replaced = opposed
        .chain(rules.all.iter().filter(|rule| rule.lesson.is_some() && is_removed(rule, files)))
        .filter(|rule| !is_named(rule));
    Ok(replaced
        .filter_map(|rule| rule.lesson.clone())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect())
}

/// To tell Claude twice what every session loads costs tokens.
pub fn reminder(draft: &LessonDraft, rule: Option<&Rule>) -> Result<()> {
    let is_loaded =
        rule.is_some_and(|it| it.loads == Loading::Always && role_of(&it.file) != Some(Role::Lesson));
    ensure!(
        !(draft.is_from_claude && draft.reminder.is_some() && is_loaded),
        "every session loads that rule, so a reminder would only repeat it; give it a moment or a check, reword it, or leave it"
    );
    Ok(())
}

/// How firmly a lesson may be held, given its evidence.
pub fn strength(
    draft: &LessonDraft,
    earlier: Enforcement,
    evidence: &[Evidence],
    conversations: usize,
) -> Result<()> {
    let never = pattern!(
        r"(?i)(?-u:\b)(?:never|ever|under no circumstances|must not|block|forbid|deny)(?-u:\b)|永[远遠]不|[绝絕][不对對]|禁止|千[万萬]|決して|절대"
    );
    let said_never = evidence.iter().any(|cited| cited.kind.is_stated() && never.is_match(&cited.quote));
    // To have a chore offered is milder than to have it done.
    let is_offer = draft.after.is_some() && draft.breach.is_none() && draft.enforce == Some(Enforcement::Ask);
    let said_ask = draft.enforce == Some(Enforcement::Ask)
        && evidence.iter().any(|cited| {
            cited.kind.is_stated()
                && pattern!(r"(?i)(?-u:\b)(?:ask|confirm|approv)|[问問]我|[确確][认認]")
                    .is_match(&cited.quote)
        });
    let is_a_leap =
        !is_offer && !said_ask && draft.enforce.is_some_and(|rung| rung as u8 > earlier as u8 + 1);
    ensure!(
        !is_a_leap || said_never,
        "a check rises one level at a time (watch, remind, ask, deny) unless the user said \"never\"; give the level after {earlier}, or leave `enforce` out"
    );
    ensure!(
        draft.principle != Some(true) || (conversations >= 3 && draft.domains.len() >= 2),
        "a principle needs evidence from three independent sessions, and two or more `domains` in which it held"
    );
    Ok(())
}

/// `in_use` says why a skill must stay, if it must.
pub fn skills(files: &[FileChange], in_use: impl Fn(&str) -> Option<String>) -> Result<()> {
    for skill in files.iter().filter(|file| role_of(&file.path) == Some(Role::Skill)) {
        let (path, name) = (&skill.path, skill_of(&skill.path).unwrap_or_default());
        let [before, after] =
            [&skill.before, &skill.after].map(|text| weight(text.as_deref().unwrap_or_default()));
        // The version may gain a digit.
        ensure!(
            before < FULL_SKILL_BYTES || after <= before + 1,
            "{path} has 15 KB or more; compress it before adding, in this proposal or one before it"
        );
        ensure!(
            skill.before.is_some() || path.ends_with(&format!("/skills/{name}/SKILL.md")),
            "the client would never load {path}; a skill is skills/NAME/SKILL.md, one folder deep"
        );
        let is_pinned = || {
            skill
                .before
                .as_ref()
                .is_some_and(|text| pattern!(r"(?m)^ *pinned: *true").is_match(text))
                .then(|| "it is pinned".into())
        };
        if let Some(reason) = skill.after.is_none().then(|| is_pinned().or_else(|| in_use(name))).flatten() {
            bail!("the skill {name} is not to be retired: {reason}");
        }
    }
    Ok(())
}

/// A change must not keep the client from loading what it loads now.
pub fn placement(files: &[FileChange], root: &Path) -> Result<()> {
    let documents = loading::of_project(root, std::iter::empty(), None);
    for FileChange { path, before, after, .. } in files {
        let (Some(role), Some(after)) = (role_of(path), after) else { continue };
        let was_sound = before.as_deref().and_then(frontmatter::fault).is_none();
        if let Some(fault) = frontmatter::fault(after).filter(|_| was_sound && role != Role::Lesson) {
            bail!("the client would drop the frontmatter of {path}: {}", fault.reason);
        }
        let is_agents_file = |path: &str| name_of(path) == "AGENTS.md";
        let hides_others = before.is_none()
            && ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"].contains(&path.as_str());
        let hidden =
            documents.iter().find(|it| hides_others && it.is_always_loaded() && is_agents_file(&it.found_at));
        if let Some(hidden) =
            hidden.filter(|_| !after.contains("AGENTS.md") && loading::claude_file_over(root, "").is_none())
        {
            bail!(
                "a new {path} would keep {0} from loading; add to {0}, or import it with `@`",
                hidden.found_at
            );
        }
    }
    Ok(())
}

//! Commands about lessons and skills.

use crate::ops::try_check::Tried;
use crate::ops::try_check::TryCheck;
use anyhow::Result;
use anyhow::anyhow;
use anyhow::ensure;
use evo_clients::capture::own_words;
use evo_core::lessons::file;
use evo_workspace::project::Project;
use serde::Deserialize;
use serde_json::json;

use super::arguments::{Format, RuleAndPrompts};
use super::terminal::{self, json_lines, report, say};
use crate::config::SkillCheck;
use crate::ops::client::Client;
use crate::ops::link::{Group, LinkRemarks};
use crate::ops::pass::{Look, Pass, Step};
use crate::ops::rules::ListRules;
use crate::ops::search::{Depth, Search, describe_matches};
use crate::ops::settings::SetSkillCheck;
use crate::ops::skills;
use crate::ops::waive::Waive;
use crate::ops::why::Why;
use crate::store::open;

pub fn rules(client: &Client, format: Format) -> Result<()> {
    let list = client.call(ListRules)?;
    report(format, &list.in_force(), |_| list.describe_rules())
}

pub fn lessons(client: &Client, format: Format) -> Result<()> {
    let list = client.call(ListRules)?;
    report(format, &json!({"lessons": list.with_lessons(), "concerns": list.concerns}), |_| {
        list.describe_lessons()
    })
}

pub fn search(client: &Client, words: &[String], depth: Depth, format: Format) -> Result<()> {
    report(format, &client.call(Search { query: words.join(" "), depth })?, |matches| {
        describe_matches(matches)
    })
}

pub fn why(client: &Client, subject: String) -> Result<()> {
    // A file is named from the working directory, which may not be the project's root.
    let file = client.folder.join(&subject);
    let is_file = file.is_file()
        || subject.rsplit_once(':').is_some_and(|(path, _)| client.folder.join(path).is_file());
    say(client
        .call(Why(if is_file {
            evo_workspace::project::resolved(&file).to_string_lossy().into()
        } else {
            subject
        }))?
        .trim_end())
}

pub fn try_check(client: &Client, check: String, calls: Vec<String>, format: Format) -> Result<()> {
    let (lesson, breach) = match check.starts_with(['{', '[']) {
        true => (None, file::parse_check(&check).map_err(|it| anyhow!("that is no check: {}", it.reason))?),
        false => (Some(check), None),
    };
    let tried = client.call(TryCheck { lesson, breach, calls, ..TryCheck::default() })?;
    report(format, &tried, Tried::describe)?;
    ensure!(
        tried.failed_examples.is_empty(),
        "the check gets an example wrong; mend one of them in the lesson's file"
    );
    Ok(())
}

pub fn waive(client: &Client, lesson: String) -> Result<()> {
    say(format!(
        "The next call that breaks {} within an hour is let through.",
        client.call(Waive { lesson })?
    ))
}

pub fn skills(client: &Client, check: Option<SkillCheck>, format: Format) -> Result<()> {
    match check {
        Some(check) => client
            .call(SetSkillCheck(check))
            .and_then(|()| say(format!("The skill check is now set to {check}."))),
        None => report(format, &client.call(skills::ListSkills)?, |rows| skills::describe(rows)),
    }
}

pub fn route(client: &Client) -> Result<()> {
    #[derive(Deserialize)]
    struct Line {
        text: String,
    }
    let record = open::reader(&open::database(&client.home)).ok();
    let router = crate::snapshot::skills::router(record.as_ref(), &Project::of(&client.folder));
    json_lines(r#"{"text"}"#, |Line { text }| {
        let ranking = router.rank(&own_words(&text));
        terminal::json(
            &json!({"skills": ranking.skills.iter().map(|skill| &skill.name).collect::<Vec<_>>(), "hint": ranking.hint.map(|skill| &skill.name)}),
        )
    })
}

pub fn brief(client: &Client, session: Option<String>, all: bool, around: Vec<String>) -> Result<()> {
    let text = match around.is_empty() {
        true => client.call(Look { session, all_pages: all })?,
        false => client.call(Pass { ids: around, ..Pass::of(Step::Around) })?,
    };
    say(text.trim_end())
}

pub fn link(client: &Client, RuleAndPrompts { rule, ids }: RuleAndPrompts, is_reversal: bool) -> Result<()> {
    let (repeats, reverses) = if is_reversal { (None, Some(rule)) } else { (Some(rule), None) };
    send_group(client, Group { ids, repeats, reverses, ..Group::default() })
}

pub fn unlink(client: &Client, RuleAndPrompts { rule, ids }: RuleAndPrompts) -> Result<()> {
    send_group(client, Group { ids, unlink: Some(rule), ..Group::default() })
}

fn send_group(client: &Client, group: Group) -> Result<()> {
    say(client.call(LinkRemarks { groups: vec![group], ..LinkRemarks::default() })?.trim_end())
}

//! The tools. Their descriptions are prompts, and all that Claude has after a correction.

use anyhow::{Context, Result, bail};
use evo_core::model::{ProposalId, Words};
use evo_core::pass::page::PAGE_TOKENS;
use evo_core::text::{counted, tokens};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, from_value, json};

use super::guides::Job;
use crate::inbox::apply::Decided;
use crate::inbox::fixes::{FileFixes, FiledFixes};
use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::decide::{Apply, ConfirmAll, PreviewAll, Reject};
use crate::ops::distill::Distill;
use crate::ops::forge::Survey;
use crate::ops::link::LinkRemarks;
use crate::ops::pass::{Pass, Step};
use crate::ops::propose::ProposeAll;
use crate::ops::review::Review;
use crate::ops::rules::ListRules;
use crate::ops::search::{Depth, Search, describe_matches};
use crate::ops::skills;
use crate::ops::try_check::TryCheck;
use crate::ops::why::Why;

pub struct Described {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
struct GuideInput {
    job: Job,
}

#[derive(Deserialize, JsonSchema)]
struct RejectInput {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct ApplyInput {
    #[serde(alias = "id")]
    ids: Words,
    /// Try one proposal on some sessions first. Only if the user wants that.
    #[serde(default)]
    trial: bool,
}

#[derive(Deserialize, JsonSchema)]
struct CheckInput {
    /// The name of one skill or command. Default: all instruction files.
    skill: Option<String>,
    number: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct PageInput {
    number: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Recalled {
    Search,
    Why,
    Rules,
    Lessons,
    Skills,
    Distill,
    Trials,
}

#[derive(Deserialize, JsonSchema)]
struct RecallInput {
    what: Recalled,
    /// For search, the words. For why, a rule's id, name or FILE:LINE.
    #[serde(default)]
    query: String,
    /// For search. Start with the index, which gives each match's cost.
    #[serde(default)]
    depth: Depth,
    number: Option<usize>,
}

pub fn described() -> [Described; 11] {
    [
        describe::<GuideInput>(
            "guide",
            "The steps of one of skill-evo's jobs, or with `checks` how to write a check or a moment.",
        ),
        describe::<Pass>(
            "pass",
            "Reads what the user has said in this project and has not been reviewed, to find their rules.",
        ),
        describe::<LinkRemarks>(
            "link",
            "Records which of the user's prompts state a new rule, repeat a known one or take one back, and finishes a page of the pass.",
        ),
        describe::<ProposeAll>(
            "propose",
            "Files proposals, each one rule as the smallest edit to CLAUDE.md, AGENTS.md or a file under .claude/, and answers with their plan. \
             Changes no file. Read the file first.",
        ),
        describe::<TryCheck>(
            "try",
            "Replays a check or a moment on this project's history, with a sample of the hits or misses. Runs nothing.",
        ),
        describe::<ApplyInput>(
            "apply",
            "Shows the user the diffs of proposals, and writes them if they say yes. This is the only confirmation needed. \
             If they say no, those stay in their inbox: do not make the edits yourself.",
        ),
        describe::<CheckInput>(
            "check",
            "Finds stale and unsound statements in the instruction files, each with its proof, and files the known fixes as proposals.",
        ),
        describe::<Review>(
            "review",
            "Stores your judgements of the instructions' statements, and gives the next page of those that are due.",
        ),
        describe::<PageInput>(
            "scan",
            "A dossier on the project: its stack, commands and habits, and the health of its skills.",
        ),
        describe::<RecallInput>(
            "recall",
            "Looks up what skill-evo has learned. Search here when the user refers to an earlier lesson or decision.",
        ),
        describe::<RejectInput>(
            "reject",
            "Drops a proposal that the user has said in words that they do not want. A plain No to `apply` is a skip, and no rejection.",
        ),
    ]
}

fn describe<Input: JsonSchema>(name: &'static str, description: &'static str) -> Described {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Input>().to_value();
    trim(&mut schema);
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !["$schema", "title", "description"].contains(&key.as_str()));
    Described { name, description, schema }
}

/// Every session pays for the schemas, so they lose what tells a model nothing.
fn trim(schema: &mut Value) {
    let Some(keys) = schema.as_object_mut() else { return };
    keys.retain(|key, _| !["default", "format", "minimum", "additionalProperties"].contains(&key.as_str()));
    if let Some([kind, Value::String(null)]) = keys.get("type").and_then(Value::as_array).map(Vec::as_slice)
        && null == "null"
        && !keys.get("description").is_some_and(|it| it.to_string().contains("null"))
    {
        keys.insert("type".into(), kind.clone());
    }
    for (key, inner) in keys {
        match (key.as_str(), inner) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(trim),
            ("enum", Value::Array(values)) => values.retain(|it| !it.is_null()),
            (_, inner) => trim(inner),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Host<'a> {
    /// The hook of `apply` has the client ask the user.
    ClaudeCode,
    /// `ask` shows the user a diff, and tells whether they said yes.
    Codex { ask: &'a dyn Fn(&str) -> Result<bool> },
}

pub fn call(client: &Client, tool: &str, arguments: Value, host: Host) -> Result<String> {
    Ok(match tool {
        "guide" => from_value::<GuideInput>(arguments)?.job.guide(matches!(host, Host::ClaudeCode)),
        "pass" => match from_value::<Pass>(arguments)? {
            pass if pass.step == Step::Results => page(pass.number, client.call(pass)?)?,
            pass => client.call(pass)?,
        },
        "link" => client.call(from_value::<LinkRemarks>(arguments)?)?,
        "try" => client.call(from_value::<TryCheck>(arguments)?)?.describe(),
        "propose" => {
            // A model that has one proposal often leaves the list out.
            let all =
                if arguments.get("title").is_none() { arguments } else { json!({"proposals": [arguments]}) };
            client.call(from_value::<ProposeAll>(all)?)?
        }
        "apply" => apply(client, from_value(arguments)?, host)?,
        "reject" => {
            client.call(Reject { id: from_value::<RejectInput>(arguments)?.id.into() })?;
            "It is rejected, and returns only with new evidence.".into()
        }
        "review" => client.call(from_value::<Review>(arguments)?)?,
        "check" => check(client, from_value(arguments)?)?,
        "recall" => recall(client, from_value(arguments)?)?,
        "scan" => page(from_value::<PageInput>(arguments)?.number, client.call(Survey)?)?,
        _ => bail!("there is no tool `{tool}`"),
    })
}

/// The client refuses an answer that is too long.
fn page(number: Option<usize>, text: String) -> Result<String> {
    let (mut pages, mut spent) = (vec![String::new()], 0);
    for line in text.split_inclusive('\n') {
        spent += tokens(line);
        if spent > PAGE_TOKENS {
            pages.push(String::new());
            spent = tokens(line);
        }
        pages.last_mut().into_iter().for_each(|page| *page += line);
    }
    let (number, all) = (number.unwrap_or(1), pages.len());
    let page = pages.get(number.wrapping_sub(1)).with_context(|| format!("`number` is from 1 to {all}"))?;
    Ok(if all == 1 {
        text
    } else {
        format!("{page}\nThis is page {number} of {all}. `number` gives the others.")
    })
}

fn recall(client: &Client, RecallInput { what, query, depth, number }: RecallInput) -> Result<String> {
    let text = match what {
        Recalled::Search => describe_matches(&client.call(Search { query, depth })?),
        Recalled::Why => client.call(Why(query))?,
        Recalled::Rules => client.call(ListRules)?.describe_rules(),
        Recalled::Lessons => client.call(ListRules)?.describe_lessons(),
        Recalled::Skills => skills::describe(&client.call(skills::ListSkills)?),
        Recalled::Distill => client.call(Distill)?,
        Recalled::Trials => client.call(ListRules)?.describe_verdicts(false),
    };
    page(number, text)
}

fn apply(client: &Client, ApplyInput { ids, trial }: ApplyInput, host: Host) -> Result<String> {
    let decision = if trial { Decision::Try } else { Decision::Accept };
    let ids: Vec<ProposalId> = ids.0.into_iter().map(Into::into).collect();
    let outcomes = match host {
        Host::ClaudeCode => client.call(Apply {
            ids,
            decision,
            tool_use_id: client.tool_use_id.clone().unwrap_or_default(),
        })?,
        Host::Codex { ask } => {
            let approval = client.call(PreviewAll { ids, decision })?;
            anyhow::ensure!(
                ask(&approval.shown.text)?,
                "the user has not said yes, or cannot be asked here, so nothing was changed. It waits in `skill-evo inbox`. Do not make the edit in another way"
            );
            client.call(ConfirmAll { shown: approval.fingerprints, decision })?
        }
    };
    let line = |outcome: Result<Decided, String>| match outcome {
        Ok(_) if trial => {
            "\nThe trial has begun, and no file has changed; `skill-evo trials` shows how it stands.".into()
        }
        Ok(Decided { id, paths, .. }) => {
            format!("\nWritten: {}. `skill-evo undo {id}` takes it back.", paths.join(", "))
        }
        Err(why) => format!("\nNot applied: {why}."),
    };
    Ok(format!("The user said yes.{}", outcomes.into_iter().map(line).collect::<String>()))
}

fn check(client: &Client, CheckInput { skill, number }: CheckInput) -> Result<String> {
    let within = skill.map_or(String::new(), |name| format!("/{}", name.trim_start_matches('/')));
    let filed =
        client.call(FileFixes { within: within.clone(), is_asked_for: true, reopens_rejected: true })?;
    let FiledFixes { findings, files, .. } = &filed;
    anyhow::ensure!(
        within.is_empty() || !files.is_empty(),
        "no skill or command has that name; `check` without `skill` lists the files"
    );
    let lines: String = findings.iter().map(|it| filed.describe(it)).collect();
    let (read, found) = (counted(files.len(), "file"), counted(findings.len(), "finding"));
    page(number, format!("{found}.\n{lines}\nRead {read}:\n{}", files.join("\n")))
}

//! The tools. Their descriptions are prompts, and all that Claude has after a correction.

use crate::ops::try_check::TryCheck;
use anyhow::{Result, bail};
use evo_core::model::Finding;
use evo_core::text::counted;
use evo_workspace::edit::draft::Draft;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, from_value};

use crate::inbox::fixes::{FileFixes, FiledFixes};
use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::decide::{Apply, Reject};
use crate::ops::distill::Distill;
use crate::ops::forge::{ForgePiece, Survey};
use crate::ops::link::LinkRemarks;
use crate::ops::pass::Pass;
use crate::ops::propose::{Propose, Proposed};
use crate::ops::rules::ListRules;
use crate::ops::search::{Depth, Search, describe_matches};
use crate::ops::skills;
use crate::ops::why::Why;

pub struct Described {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
struct RejectInput {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct ApplyInput {
    /// Try it on some sessions first, and apply it if it helps. Only if the user wants that.
    #[serde(default)]
    trial: bool,
    /// The id that `propose` returned, or that the pass lists as waiting.
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct CheckInput {
    /// The name of one skill or command. Default: all instruction files.
    skill: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NoInput {}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Recalled {
    Search,
    Why,
    Rules,
    Lessons,
    Skills,
    Distill,
    /// Whether each lesson has helped.
    Trials,
}

#[derive(Deserialize, JsonSchema)]
struct RecallInput {
    what: Recalled,
    /// For search, the words. For why, a lesson's name or FILE:LINE.
    #[serde(default)]
    query: String,
    /// For search. Start with the index, which gives each match's cost.
    #[serde(default)]
    depth: Depth,
}

fn recall(client: &Client, RecallInput { what, query, depth }: RecallInput) -> Result<String> {
    Ok(match what {
        Recalled::Search => describe_matches(&client.call(Search { query, depth })?),
        Recalled::Why => client.call(Why(query))?,
        Recalled::Rules => client.call(ListRules)?.describe_rules(),
        Recalled::Lessons => client.call(ListRules)?.describe_lessons(60),
        Recalled::Skills => skills::describe(&client.call(skills::ListSkills)?),
        Recalled::Distill => client.call(Distill)?,
        Recalled::Trials => client.call(ListRules)?.describe_verdicts(40, false),
    })
}

pub fn described() -> [Described; 10] {
    [
        describe::<Pass>(
            "pass",
            "Reads all that the user has said in this project and that has not been reviewed, to find their rules. Changes no file.",
        ),
        describe::<LinkRemarks>(
            "link",
            "Records which of the user's prompts state a new rule, repeat a known one or take one back, and finishes a page of the pass. Changes no file.",
        ),
        describe::<Draft>(
            "propose",
            "Files one rule, as the smallest edit to CLAUDE.md, AGENTS.md or a file under .claude/, or as a lesson that hooks deliver. \
             Changes nothing yet. Read the file first. Version numbers and the lesson file are handled for you.",
        ),
        describe::<TryCheck>(
            "try",
            "Replays a check or a moment on this project's history, with a sample of the hits or misses to read. \
             With no input, it says how to write one. Runs nothing and changes nothing.",
        ),
        describe::<ApplyInput>(
            "apply",
            "Shows the user a proposal's diff and evidence, and writes it if they say yes. This is the only \
             confirmation needed. If they say no, it stays in their inbox: do not retry unless they ask for a trial, or make the edit yourself.",
        ),
        describe::<CheckInput>(
            "check",
            "Finds stale and unsound statements in the project's instruction files, each with its proof, and files the known fixes as proposals. Changes no file.",
        ),
        describe::<NoInput>(
            "scan",
            "The project's stack and commands, the health of its skills, and numbered opportunities to improve them.",
        ),
        describe::<ForgePiece>(
            "forge",
            "Files one standard piece of the project's skill system as a proposal, filled from the scan. The other inputs are the user's answers, and override the scan; repeat them in every call.",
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
    let mut schema = settings.into_generator().into_root_schema_for::<Input>();
    schema.remove("$schema");
    schema.remove("title");
    Described { name, description, schema: schema.ensure_object().clone() }
}

pub fn call(client: &Client, tool: &str, arguments: Value) -> Result<String> {
    Ok(match tool {
        "pass" => client.call(from_value::<Pass>(arguments)?)?,
        "link" => client.call(from_value::<LinkRemarks>(arguments)?)?,
        "try" if arguments.as_object().is_none_or(Map::is_empty) => include_str!("writing_a_check.md").into(),
        "try" => client.call(from_value::<TryCheck>(arguments)?)?.describe(),
        "propose" => {
            let mut draft: Draft = from_value(arguments)?;
            draft.lesson.is_from_claude = true;
            let Proposed { id, trial_days, notes, can_be_rehearsed } = client.call(Propose(draft))?;
            let trial = trial_days.map_or(String::new(), |days| {
                format!(
                    " If they would rather test it first, `apply` with `trial` takes about {}.",
                    counted(days, "day")
                )
            });
            let notes: String = notes.iter().map(|note| format!("\n{note}")).collect();
            let rehearsal = if can_be_rehearsed {
                format!(" They can rehearse it: `skill-evo rehearse {id}`.")
            } else {
                String::new()
            };
            format!("Filed as {id}. Call `apply` with this id to ask the user.{trial}{rehearsal}{notes}")
        }
        "apply" => {
            let ApplyInput { id, trial } = from_value(arguments)?;
            let decision = if trial { Decision::Try } else { Decision::Accept };
            let tool_use_id = client.tool_use_id.clone().unwrap_or_default();
            let written = client.call(Apply { id: id.clone().into(), decision, tool_use_id })?.paths;
            match trial {
                true => "The user said yes. The trial has begun, and no file has changed; `skill-evo trials` shows how it stands.".into(),
                false => format!("The user said yes. Written: {}. `skill-evo undo {id}` takes it back.", written.join(", ")),
            }
        }
        "reject" => {
            client.call(Reject { id: from_value::<RejectInput>(arguments)?.id.into() })?;
            "It is rejected, and returns only with new evidence.".into()
        }
        "check" => {
            let within = from_value::<CheckInput>(arguments)?
                .skill
                .map_or(String::new(), |name| format!("/{}", name.trim_start_matches('/')));
            let filed = client.call(FileFixes {
                within: within.clone(),
                is_asked_for: true,
                reopens_rejected: true,
            })?;
            anyhow::ensure!(
                within.is_empty() || !filed.files.is_empty(),
                "no skill or command has that name; `check` without `skill` lists the files"
            );
            findings(&filed)
        }
        "recall" => recall(client, from_value(arguments)?)?,
        "scan" => client.call(Survey)?,
        "forge" => match client.call(from_value::<ForgePiece>(arguments)?)? {
            Some(id) => format!("Filed as {id}. Call `apply` with this id to ask the user."),
            None => "The project has this already, or there is nothing to put in it.".into(),
        },
        _ => bail!("there is no tool `{tool}`"),
    })
}

fn findings(FiledFixes { findings, fixes, files }: &FiledFixes) -> String {
    const SHOWN: usize = 60;
    let line = |finding: &Finding| {
        let Finding { id, category, severity, file, line, message, proof, .. } = finding;
        let remedy = match (fixes.iter().find(|(_, fixed)| fixed.contains(id)), &finding.fix) {
            (Some((proposal, _)), _) => format!(" Fix filed as {proposal}."),
            (None, Some(fix)) => format!(" Right would be: {fix}"),
            (None, None) => String::new(),
        };
        format!("- {id} [{category}, {severity}] {file}:{line}: {message}: {proof}.{remedy}\n")
    };
    let more = if findings.len() > SHOWN { format!(" The first {SHOWN}:") } else { String::new() };
    let listed = files.iter().take(SHOWN).cloned().collect::<Vec<_>>().join(", ");
    let lines: String = findings.iter().take(SHOWN).map(line).collect();
    format!(
        "Read {}: {listed}\n\n{}.{more}\n{lines}",
        counted(files.len(), "file"),
        counted(findings.len(), "finding")
    )
}

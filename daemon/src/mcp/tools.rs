//! The four tools. Their descriptions are prompts, and all that Claude has after a correction.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, from_value};

use crate::evolve::draft::Draft;
use crate::ops::analysis::{Finish, GetBrief};
use crate::ops::changes::Apply;
use crate::ops::client::Client;
use crate::ops::propose::Propose;
use crate::text::counted;

pub struct Described {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
struct BriefInput {
    /// A session id, to cover that session alone and list its events.
    session: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ApplyInput {
    /// The id that `propose` returned, or that the brief lists as waiting.
    id: String,
}

pub fn described() -> [Described; 4] {
    [
        describe::<BriefInput>(
            "brief",
            "Begins an analysis: this project's new corrections and other signals, ranked, beside the instructions \
             that they touch. End it with `finish`.",
        ),
        describe::<Draft>(
            "propose",
            "Files one rule as the smallest edit to CLAUDE.md, AGENTS.md or a file under .claude/skills or .claude/rules. \
             Changes nothing yet. Read the file first. Version numbers, the lesson file and the digest are handled for you.",
        ),
        describe::<ApplyInput>(
            "apply",
            "Shows the user a proposal's diff and evidence, and writes it if they say yes. This is the only \
             confirmation needed. If they say no, it stays in their inbox: do not retry, or make the edit yourself.",
        ),
        describe::<Finish>(
            "finish",
            "Ends an analysis, so that its signals are not raised again, and records proposals that the user rejected.",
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

pub fn call(client: &Client, tool: &str, arguments: Value, tool_use_id: String) -> Result<String> {
    Ok(match tool {
        "brief" => client
            .call(GetBrief { begin_analysis: true, session: from_value::<BriefInput>(arguments)?.session })?,
        "propose" => {
            let id = client.call(Propose(from_value(arguments)?))?.id;
            format!("Filed as {id}. Call `apply` with this id to ask the user.")
        }
        "apply" => {
            let ApplyInput { id } = from_value(arguments)?;
            let written = client.call(Apply { id: id.clone().into(), tool_use_id })?;
            format!(
                "The user said yes. Written: {}. `skill-evo undo {id}` takes it back.",
                written.join(", ")
            )
        }
        "finish" => {
            let remaining = client.call(from_value::<Finish>(arguments)?)?;
            let (signals, proposals) = (remaining.pending_signals, remaining.waiting_proposals);
            format!(
                "Done. {} pending, {} waiting in `skill-evo inbox`.",
                counted(signals, "signal"),
                counted(proposals, "proposal")
            )
        }
        _ => bail!("there is no tool `{tool}`"),
    })
}

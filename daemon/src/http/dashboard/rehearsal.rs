//! Stating what a rehearsal costs, and running it once the user agrees.

use std::process::{Command, Stdio};

use anyhow::Result;
use axum::extract::Path;
use axum::response::Response;
use evo_core::text::printable;
use maud::{Markup, html};

use super::view::{Parameters, View};
use super::{Outcome, Page, respond};
use crate::html::prose;
use crate::http::{Place, Refusal};
use crate::rehearsal::{plan, stage};

/// On each side.
const RUNS: usize = 3;

pub fn page(view: &View) -> Result<Markup> {
    let plan = plan::make(&view.scope, &view.given.id)?;
    let scenes = stage::scenes(&plan, 1)?;
    let tokens = stage::cost(&scenes, RUNS);
    Ok(html! {
        form.card method="post" action=(view.address(&format!("rehearse/{}", view.given.id))) {
            h2 { (prose(&plan.title)) }
            @for scene in &scenes {
                p { "This replays the moment of " time { (scene.at.minute()) } ", " (RUNS) " times with the rule and " (RUNS) " times without it." }
            }
            p { "It runs your own " code { "claude" } " and uses about " (tokens) " tokens. No tool is run, and no file changes." }
            div.actions { button.primary { "Rehearse now" } span.quiet { "It can take a few minutes. Leave this page open." } }
        }
    })
}

/// Through the command, which keeps the result in the rule's record.
pub async fn run(at: Place, Path(id): Path<String>) -> Result<Response, Refusal> {
    respond(at, Page::Rehearsal, Parameters::default(), move |view| {
        let output = Command::new(skill_evo_hook::launch::sibling("skill-evo")?)
            .args(["rehearse", "--yes", "--runs", &RUNS.to_string(), "--", &id])
            .current_dir(view.folder)
            .stdin(Stdio::null())
            .output()?;
        let printed = String::from_utf8_lossy(if output.status.success() { &output.stdout } else { &output.stderr });
        Ok(Outcome::Content(html! {
            section.card {
                p.lines { (prose(printed.trim())) }
                @if !output.status.success() {
                    p.quiet {
                        "The dashboard does not have your shell's variables. If Claude Code signs in with an API key, run "
                        code { "skill-evo rehearse " (printable(&id)) } " in a terminal."
                    }
                }
                a href=(view.link(Page::Rules)) { "Back to the rules" }
            }
        }))
    })
    .await
}

//! Stating what a rehearsal costs. The daemon lacks the user's environment, which decides where a conversation is sent,
//! so it is run from their terminal.

use anyhow::Result;
use evo_core::text::printable;
use maud::{Markup, html};

use super::view::View;
use crate::html::prose;
use crate::rehearsal::{plan, stage};

/// On each side.
const RUNS: usize = 3;

pub fn page(view: &View) -> Result<Markup> {
    let plan = plan::make(&view.scope, &view.given.id)?;
    let scenes = stage::scenes(&plan, 1)?;
    let tokens = stage::cost(&scenes, RUNS);
    Ok(html! {
        section.card {
            h2 { (prose(&plan.title)) }
            @for scene in &scenes {
                p { "This replays the moment of " time { (scene.at.minute()) } ", " (RUNS) " times with the rule and " (RUNS) " times without it." }
            }
            p { "It runs your own " code { "claude" } " and uses about " (tokens) " tokens. No tool is run, and no file changes." }
            p { "Run " code { "skill-evo rehearse " (printable(&view.given.id)) } " in the terminal where you start Claude Code, so that it goes where your sessions go." }
        }
    })
}

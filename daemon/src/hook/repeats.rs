//! Telling Claude that a prompt may repeat a rule. Claude decides, since likeness of words is often wrong.

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::offers::backoff::OfferKind;
use evo_core::signals::words;

use super::{Request, offer_wording};
use crate::engine::pending::Effect;

/// Once a session for each rule. The pass finds the further times.
pub(super) fn hint(request: &mut Request) -> Result<Option<Answer>> {
    let prompt = request.call.events.iter().find_map(|event| event.what.typed_prompt());
    let Some(rule) = prompt.and_then(|prompt| request.snapshot.repeats.find(prompt)) else { return Ok(None) };
    let name = format!("repeat/{}", rule.id);
    if request.history.given_to("")?.contains(&name) {
        return Ok(None);
    }
    let recent = request.history.turn(false)?;
    let Some(prompt) = recent.iter().rfind(|it| it.what.typed_prompt().is_some()) else { return Ok(None) };
    request.effects.push(Effect::Delivered { lesson: name, agent: String::new() });
    Ok(Some(offer_wording::repeat(rule, &words::signal_id(prompt), request.may_offer(OfferKind::Proposal)?)))
}

//! Leaving word of what the records have come to show, for the next session's start.

use anyhow::Result;
use evo_core::measure::news::no_longer_asked;
use evo_core::model::Verdict;
use evo_core::privacy::redact::redact_known;
use evo_core::text::one_line;

use crate::engine::Scope;
use crate::rules::rows;
use crate::store::news::{self, About};
use crate::store::{ProjectId, links};

pub fn gather(scope: &Scope) -> Result<()> {
    let has_checks = scope.lessons()?.all.iter().any(|it| it.breach.is_some());
    let has_records = has_checks || scope.store().read(|db| links::has_any(db, scope.id))?;
    if !has_records || scope.id == ProjectId::UNSEEN || scope.settings().excluded {
        return Ok(());
    }
    let rows = rows::all(scope)?;
    let mut found = Vec::new();
    for row in rows.iter().filter(|row| row.is_in_force()) {
        let named = |news: String| format!("\"{}\" {news}", one_line(&redact_known(&row.rule.text), 80));
        let held = no_longer_asked(&row.record);
        found.extend(held.map(|news| (About::NoLongerAsked(&row.rule.id), named(news))));
        // A trial tells of its own end.
        let Some(evaluation) = row.evaluation.as_ref().filter(|it| it.trial.is_none()) else { continue };
        let verdict = evaluation.assessment.verdict;
        if [Verdict::Helped, Verdict::Hurt, Verdict::NoEffect].contains(&verdict) {
            let news = format!(
                "has a verdict: {verdict}. {} That is no controlled comparison.",
                evaluation.figures()
            );
            found.push((About::Verdict(&row.rule.id, verdict), named(news)));
        }
    }
    scope.store().write(|db| {
        news::drop_untold_of_rules(db, scope.id)?;
        found.into_iter().try_for_each(|(about, text)| news::leave(db, scope.id, about, &text))
    })
}

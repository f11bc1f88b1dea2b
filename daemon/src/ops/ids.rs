//! Reading an id of which only the start was typed.

use anyhow::{Result, ensure};
use evo_core::text::one_line;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::proposals;

/// Gives the whole id of a proposal or a rule, with or without its `p-` or `r-`. Anything else comes back as it is.
#[derive(Serialize, Deserialize)]
pub struct CompleteId {
    pub written: String,
    pub may_be_rule: bool,
}

impl Operation for CompleteId {
    const NAME: &str = "complete-id";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let Self { written, may_be_rule } = self;
        if !evo_core::pattern!(r"\A(?:[pr]-)?[0-9a-f]{2,10}\z").is_match(&written)
            || scope.lessons()?.find(&written).is_some()
        {
            return Ok(written);
        }
        let start =
            |kind: char| if written.contains('-') { written.clone() } else { format!("{kind}-{written}") };
        let mut ids = scope.store().read(|db| proposals::beginning_with(db, scope.id, &start('p')))?;
        if may_be_rule {
            ids.extend(
                crate::rules::read(scope)?
                    .all
                    .into_iter()
                    .map(|rule| rule.id.0)
                    .filter(|id| id.starts_with(&start('r'))),
            );
        }
        Ok(only_one(&written, ids)?.unwrap_or(written))
    }
}

/// Of the ids that begin as `written` does, the one that is meant.
pub fn only_one(written: &str, mut ids: Vec<String>) -> Result<Option<String>> {
    if ids.iter().any(|id| id == written) {
        return Ok(Some(written.into()));
    }
    ensure!(
        ids.len() < 2,
        "`{}` could be {}; type more of it",
        one_line(written, 60),
        one_line(&ids.join(" or "), 200)
    );
    Ok(ids.pop())
}

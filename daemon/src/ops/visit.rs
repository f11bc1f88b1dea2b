//! Getting a browser into the dashboard.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;

#[derive(Serialize, Deserialize)]
pub struct Visit;

#[derive(Serialize, Deserialize)]
pub struct Keys {
    /// It works while this daemon runs.
    pub key: String,
    /// It works once.
    pub code: String,
}

impl Operation for Visit {
    const NAME: &str = "visit";
    const NEEDS_SIGNALS: bool = false;
    type Output = Keys;

    fn run(self, scope: &Scope) -> Result<Keys> {
        let engine = scope.engine;
        Ok(Keys { key: engine.visits.key(&engine.home)?, code: engine.visits.new_code()? })
    }
}

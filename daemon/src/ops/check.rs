//! Checking the instruction files, with or without filing the fixes.

use anyhow::Result;
use evo_core::model::Finding;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::findings::in_child_process;
use crate::inbox::fixes::{FileFixes, FiledFixes};

/// The findings, with no fix filed.
#[derive(Serialize, Deserialize)]
pub struct ListFindings;

impl Operation for ListFindings {
    const NAME: &str = "findings";
    type Output = Vec<Finding>;

    fn run(self, scope: &Scope) -> Result<Vec<Finding>> {
        Ok(in_child_process(&scope.engine.home, &scope.project, false)?.findings)
    }
}

impl Operation for FileFixes {
    const NAME: &str = "file-fixes";
    type Output = FiledFixes;

    fn run(self, scope: &Scope) -> Result<FiledFixes> {
        self.run_in(scope)
    }
}

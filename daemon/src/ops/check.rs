//! Checking the instruction files, and filing the fixes.

use anyhow::Result;

use super::Operation;
use crate::engine::Scope;
use crate::inbox::fixes::{FileFixes, FiledFixes};

impl Operation for FileFixes {
    const NAME: &str = "file-fixes";
    type Output = FiledFixes;

    fn run(self, scope: &Scope) -> Result<FiledFixes> {
        self.run_in(scope)
    }
}

//! Removing what has expired, now.

use anyhow::Result;

use super::Operation;
use crate::engine::Scope;
use crate::jobs::cleanup::{Cleaned, Cleanup};

impl Operation for Cleanup {
    const NAME: &str = "cleanup";
    type Output = Cleaned;

    fn run(self, scope: &Scope) -> Result<Cleaned> {
        self.run_on(scope.engine)
    }
}

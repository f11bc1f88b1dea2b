//! Running the daily analysis now.

use anyhow::Result;

use super::Operation;
use crate::analysis::{Analysed, Analyze};
use crate::engine::Scope;

impl Operation for Analyze {
    const NAME: &str = "analyze";
    type Output = Analysed;

    fn run(self, scope: &Scope) -> Result<Analysed> {
        let analysed = self.run_in(scope)?;
        // The next session opens by the new weights.
        scope.lessons().map(|_| analysed)
    }
}

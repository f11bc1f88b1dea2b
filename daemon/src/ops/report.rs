//! The report of a stretch of time.

use anyhow::Result;

use super::Operation;
use crate::engine::Scope;
use crate::report::Report;
use crate::report::gather::GetReport;

impl Operation for GetReport {
    const NAME: &str = "report";
    type Output = Report;

    fn run(self, scope: &Scope) -> Result<Report> {
        self.gather(scope)
    }
}

//! Keeping each week's report in the data folder.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use evo_core::model::Time;
use evo_core::text::hex_digest;
use evo_workspace::clock;
use evo_workspace::edit::checkout::write_atomically;
use skill_evo_hook::home::{Home, create_private_folder};

use crate::engine::Scope;
use crate::report::gather::GetReport;
use crate::report::markdown;

pub fn folder(home: &Home) -> PathBuf {
    home.root().join("reports")
}

pub fn expire(home: &Home, before: Time) -> Result<()> {
    let is_old = |file: &fs::DirEntry| {
        file.metadata().and_then(|it| it.modified()).is_ok_and(|at| Time::from(at) < before)
    };
    Ok(fs::read_dir(folder(home))
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_old)
        .try_for_each(|file| fs::remove_file(file.path()))?)
}

/// Writes the last week's report if the project was used, and says how many that makes.
pub fn save(scope: &Scope) -> Result<usize> {
    let (folder, yesterday) = (folder(&scope.engine.home), clock::now().date().yesterday()?);
    let report = GetReport { until: Some(yesterday), ..GetReport::default() }.gather(scope)?;
    if report.totals.sessions == 0 {
        return Ok(0);
    }
    let name = scope.project.main_folder().file_name().unwrap_or_default().to_string_lossy();
    let file = folder.join(format!(
        "{yesterday}-{}-{}.md",
        evo_core::text::head(&name, 40),
        &hex_digest(&[&report.project])[..4]
    ));
    create_private_folder(&folder)?;
    write_atomically(&file, markdown::render(&report).as_bytes(), 0o600)?;
    Ok(1)
}

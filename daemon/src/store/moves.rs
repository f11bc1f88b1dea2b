//! Following a project whose folder has been renamed or moved within its disk.

use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_workspace::project::{Project, folder_mark};

use super::sql::{all, column, params, path_text, run};
use super::{Db, ProjectId};

/// Marks the folders of the projects that an earlier release recorded.
pub fn mark_folders(db: &Db) -> Result<()> {
    let sql = "SELECT id, identity FROM projects WHERE folder_mark IS NULL";
    let unmarked: Vec<(ProjectId, PathBuf)> = all(db, sql, params![], |row| Ok((row.get(0)?, row.get(1)?)))?;
    unmarked.iter().try_for_each(|(project, identity)| {
        run(db, "UPDATE projects SET folder_mark = ?2 WHERE id = ?1", params![project, folder_mark(identity)])
            .map(drop)
    })
}

/// The project that has moved to this identity, with the one that it had.
pub fn moved_to(db: &Db, identity: &Path) -> Result<Option<(ProjectId, PathBuf)>> {
    let (sql, mark) = ("SELECT id, identity FROM projects WHERE folder_mark = ?1", folder_mark(identity));
    let alike: Vec<(ProjectId, PathBuf)> = all(db, sql, params![mark], |row| Ok((row.get(0)?, row.get(1)?)))?;
    // A link may have been left in its old place.
    let has_left =
        |old: &PathBuf| folder_mark(old) != mark || old.canonicalize().is_ok_and(|it| it == identity);
    Ok(alike.into_iter().find(|(_, old)| old != identity && has_left(old)))
}

/// Sessions keep their old checkout, since the paths in their events begin with it.
pub fn follow(db: &Db, project: ProjectId, from: &Path, to: &Path) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO former_identities VALUES (?1, ?2)", params![project, path_text(from)])?;
    run(db, "UPDATE projects SET identity = ?2 WHERE id = ?1", params![project, path_text(to)])?;
    let [from, to] = [from, to].map(|identity| Project::plain(identity).main_folder().to_owned());
    let ledger = "UPDATE changed_files SET checkout = ?3 || substr(checkout, length(?2) + 1)
        WHERE change IN (SELECT id FROM proposals WHERE project = ?1) AND instr(checkout || '/', ?2 || '/') = 1";
    run(db, ledger, params![project, path_text(&from), path_text(&to)])?;
    // These name their checkout, and are made again for the new one.
    let tied = "DELETE FROM proposals WHERE project = ?1 AND state = 'waiting' AND coalesce(body -> '$.by.check', body -> '$.by.guard') NOT NULL";
    run(db, tied, params![project]).map(drop)
}

/// The project that had this folder, or one around it, before it moved. Its checkout is as it was then.
pub fn moved_from(db: &Db, folder: &Path) -> Result<Option<Project>> {
    let sql = "SELECT former_identities.identity, projects.identity FROM former_identities JOIN projects ON id = project";
    let moves: Vec<(PathBuf, PathBuf)> = all(db, sql, params![], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let before = |(former, identity): (PathBuf, PathBuf)| Project {
        identity,
        checkout: Project::plain(&former).main_folder().into(),
    };
    Ok(moves.into_iter().map(before).find(|project| folder.starts_with(&project.checkout)))
}

pub fn former_identities(db: &Db, project: ProjectId) -> Result<Vec<String>> {
    all(db, "SELECT identity FROM former_identities WHERE project = ?1", params![project], column)
}

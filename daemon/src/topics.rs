//! Reading a project's remarks and topics from the record.

use anyhow::{Context, Result};
use evo_core::model::StoredRemark;
use evo_core::pass::topics::{self, Topic};
use evo_core::rules::RuleSet;
use evo_core::text::one_line;
use evo_workspace::project::Project;
use parking_lot::MutexGuard;

use crate::engine::Scope;
use crate::store::{Db, events, links, remarks, signals};

/// Brings the project's remarks up to date, and returns those that no pass has reviewed.
pub fn unreviewed(scope: &Scope) -> Result<Vec<StoredRemark>> {
    gather_remarks(scope, &scope.engine.measuring.lock())?;
    scope.store().read(|db| remarks::unreviewed(db, scope.id))
}

/// It takes the lock that `forget` takes, since what is being forgotten must not be written back.
pub fn gather_remarks(scope: &Scope, _not_forgetting: &MutexGuard<()>) -> Result<()> {
    let store = scope.store();
    for (session, revision, checkout) in store.read(|db| remarks::ungathered(db, scope.id))? {
        let (events, signals) =
            store.read(|db| Ok((events::words_of(db, session)?, signals::of_session(db, session)?)))?;
        let found = evo_core::pass::remarks::of_session(&events, &signals, &checkout);
        store.write(|db| remarks::replace(db, session, revision, &found))?;
    }
    Ok(())
}

/// The most said first. Nothing is taken from a project that the settings exclude.
pub fn all(scope: &Scope, rules: &RuleSet) -> Result<Vec<Topic>> {
    let config = scope.engine.config.current().config;
    let is_excluded = |identity: &String| config.for_project(&Project::plain(identity.as_ref())).excluded;
    scope.store().read(|db| {
        let mut found = links::of_project(db, scope.id)?;
        found.retain(|link| !link.elsewhere.as_ref().is_some_and(is_excluded));
        Ok(topics::gather(rules, links::candidates(db, scope.id)?, found, links::filings(db, scope.id)?))
    })
}

/// The remark that Claude or the user names, such as `u12`.
pub fn remark(db: &Db, scope: &Scope, written: &str) -> Result<StoredRemark> {
    let found = written.parse().ok().map(|id| remarks::find(db, scope.id, id)).transpose()?.flatten();
    found.with_context(|| {
        format!(
            "`{}` is nothing that the user said in this project; use the ids of the pass, such as u12",
            one_line(written, 40)
        )
    })
}

//! Reading a project's remarks and topics from the record.

use anyhow::{Context, Result};
use evo_core::instructions::role_of;
use evo_core::model::{Candidate, Phase, RuleId, StoredRemark};
use evo_core::pass::topics::{self, Topic};
use evo_core::rules::{RuleSet, own_words, statements};
use evo_core::text::blocks::Blocks;
use evo_core::text::one_line;
use evo_workspace::project::Project;

use crate::engine::Scope;
use crate::store::{self, Db, ProjectId, links, remarks};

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

/// The id for words that are no rule yet: that of a rule or candidate which has or had them, or else a new one.
pub fn id_for(db: &Db, project: ProjectId, text: &str) -> Result<RuleId> {
    let words = RuleId::of_words(text);
    let known = store::rules::known(db, project)?;
    let had_them =
        |phase: &&Phase| phase.state.as_ref().is_some_and(|state| state.words.as_ref() == Some(&words));
    let written = known.phases.iter().rfind(had_them).map(|phase| &phase.rule);
    let candidate =
        || known.candidates.iter().find(|it| RuleId::of_words(&it.text) == words).map(|it| &it.id);
    Ok(written.or_else(candidate).cloned().unwrap_or_else(|| words.repeated_in(&project.to_string())))
}

/// Makes the statement at FILE:LINE a rule from here on, whatever it looks like.
pub fn adopt_statement(scope: &Scope, place: &str) -> Result<()> {
    let Some((path, Ok(line))) = place.rsplit_once(':').map(|(path, line)| (path, line.parse())) else {
        return Ok(());
    };
    let text = role_of(path)
        .and_then(|_| scope.checkout().open(&scope.checkout().relative(path).ok()?).ok()?.before)
        .unwrap_or_default();
    let blocks = Blocks::of(&text);
    let Some(words) = statements::on_line(&blocks, line).map(|it| own_words(&it)) else { return Ok(()) };
    scope.store().write(|db| {
        let id = id_for(db, scope.id, &words)?;
        store::rules::take_dismissal_back(db, scope.id, &id)?;
        links::add_candidate(
            db,
            scope.id,
            &Candidate { id, text: words, is_procedure: false, is_personal: false },
        )
    })
}

/// The remark that Claude or the user names, such as `u12`. A hook gives Claude the id of its signal instead.
pub fn remark(db: &Db, scope: &Scope, written: &str) -> Result<StoredRemark> {
    let id = written.parse().ok().or(remarks::of_signal(db, written)?.map(|it| it.id));
    let found = id.map(|id| remarks::find(db, scope.id, id)).transpose()?.flatten();
    found.with_context(|| {
        format!(
            "`{}` is nothing that the user said in this project; use the ids of the pass, such as u12",
            one_line(written, 40)
        )
    })
}

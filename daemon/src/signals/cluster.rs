//! Signals that say the same thing in different words.

use std::collections::HashSet;

use crate::model::{Conversation, Filed, Signal};
use crate::text::terms::{Terms, likeness, terms};

const ALIKE: f64 = 0.5;

pub struct Cluster<'a> {
    /// The best first.
    pub members: Vec<&'a Signal>,
    pub conversations: HashSet<Conversation>,
    terms: Terms,
}

impl Cluster<'_> {
    /// Saying a thing again in the same conversation adds nothing; each further one halves the doubt.
    pub fn confidence(&self) -> f64 {
        let best = self.members.first().map_or(0.0, |signal| signal.score);
        1.0 - (1.0 - best) / 2f64.powi(self.conversations.len() as i32 - 1)
    }
}

/// `signals` come best first, and so do the clusters.
pub fn cluster<'a>(signals: impl IntoIterator<Item = &'a Filed>) -> Vec<Cluster<'a>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for Filed { signal, conversation, .. } in signals {
        let terms = terms(&signal.quote);
        let fits = |cluster: &&mut Cluster| {
            let leader = cluster.members[0];
            (leader.kind == signal.kind || leader.kind.is_stated() && signal.kind.is_stated())
                && (leader.quote == signal.quote || likeness(&cluster.terms, &terms) >= ALIKE)
        };
        match clusters.iter_mut().find(fits) {
            Some(cluster) => {
                cluster.members.push(signal);
                cluster.conversations.insert(*conversation);
            }
            None => {
                clusters.push(Cluster { members: vec![signal], conversations: [*conversation].into(), terms })
            }
        }
    }
    clusters.sort_by(|a, b| b.confidence().total_cmp(&a.confidence()));
    clusters
}

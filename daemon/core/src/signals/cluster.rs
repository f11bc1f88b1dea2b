//! Signals that say the same thing in different words, and those that say the opposite.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::{Conversation, Filed, Signal, SignalId, SignalKind};
use crate::text::rounded;
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

pub const ALIKE: f64 = 0.5;
/// Observations share the words of their template.
const ALIKE_OBSERVED: f64 = 0.75;
/// The clusters that one term is looked up in. It bounds the time that a long history takes.
const CLUSTERS_A_TERM: usize = 50;

pub struct Cluster<'a> {
    /// The best first.
    pub members: Vec<&'a Signal>,
    pub conversations: HashSet<Conversation>,
    /// The best signals of the clusters that say the opposite.
    pub conflicts: Vec<&'a SignalId>,
    terms: Terms,
    stance: Stance,
}

impl Cluster<'_> {
    /// Each further conversation adds a signal's odds once more. Saying it again in the same one adds nothing.
    pub fn confidence_in(&self, signal: &Signal) -> f64 {
        let weight = signal.score * self.conversations.len() as f64;
        rounded(weight / (weight + 1.0 - signal.score))
    }
}

/// `signals` come best first, and so do the clusters.
pub fn cluster<'a>(signals: impl IntoIterator<Item = &'a Filed>) -> Vec<Cluster<'a>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    let mut by_term: HashMap<String, Vec<usize>> = HashMap::new();
    for Filed { signal, conversation, .. } in signals {
        let is_rule =
            matches!(signal.kind, SignalKind::Correction | SignalKind::Instruction | SignalKind::Candidate);
        let stance = if is_rule { Stance::of(&signal.quote) } else { Stance::default() };
        let mut terms = terms(&signal.quote);
        if terms.is_empty() {
            terms.insert(signal.quote.clone());
        }
        let sharing: BTreeSet<usize> =
            terms.iter().filter_map(|term| by_term.get(term)).flatten().copied().collect();
        let is_alike = |cluster: &Cluster| match (cluster.members[0].kind, is_rule) {
            (kind, true) => {
                kind.is_stated()
                    && (likeness(&cluster.terms, &terms) >= ALIKE
                        || rule_out_the_same(&cluster.stance, &stance))
            }
            (kind, false) => kind == signal.kind && likeness(&cluster.terms, &terms) >= ALIKE_OBSERVED,
        };
        let alike = sharing.into_iter().filter(|index| is_alike(&clusters[*index]));
        let (opposite, same): (Vec<usize>, Vec<usize>) =
            alike.partition(|index| clusters[*index].stance.conflicts_with(&stance));
        if let Some(index) = same.first() {
            clusters[*index].members.push(signal);
            clusters[*index].conversations.insert(*conversation);
            continue;
        }
        for term in &terms {
            let listed = by_term.entry(term.clone()).or_default();
            listed.extend((listed.len() < CLUSTERS_A_TERM).then_some(clusters.len()));
        }
        opposite.iter().for_each(|index| clusters[*index].conflicts.push(&signal.id));
        let conflicts = opposite.iter().map(|index| &clusters[*index].members[0].id).collect();
        clusters.push(Cluster {
            members: vec![signal],
            conversations: [*conversation].into(),
            conflicts,
            terms,
            stance,
        });
    }
    let confidence = |cluster: &Cluster| cluster.confidence_in(cluster.members[0]);
    clusters.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
    clusters
}

fn rule_out_the_same(a: &Stance, b: &Stance) -> bool {
    likeness(&a.opposed, &b.opposed) >= ALIKE && !a.favoured.is_disjoint(&b.favoured)
}

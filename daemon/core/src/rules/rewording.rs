//! Keeping a rule's id, and with it its record, through a light rewording.

use std::collections::{HashMap, HashSet};

use super::RuleSet;
use crate::model::{Rule, RuleId, Time};

/// The share of terms that two wordings of one rule have in common, at least.
const LIGHT_REWORDING: f64 = 0.7;

/// Words that a rule has had.
#[derive(Clone, Debug, PartialEq)]
pub struct Wording {
    /// The id that the words would have by themselves.
    pub own_id: RuleId,
    pub rule: RuleId,
    pub text: String,
    pub written: Time,
}

/// Gives each rule the id that it had before, and returns the wordings that are new.
pub fn follow(rules: &mut [Rule], known: &[Wording]) -> Vec<Wording> {
    let rule_of: HashMap<&RuleId, &RuleId> = known.iter().map(|it| (&it.own_id, &it.rule)).collect();
    let (mut present, mut unknown) = (HashSet::new(), Vec::new());
    let own_ids: HashSet<RuleId> = rules.iter().map(|rule| rule.id.clone()).collect();
    for rule in rules.iter_mut() {
        match rule_of.get(&rule.id).copied() {
            // Where a merge has brought two wordings of a rule into one checkout, only one has its id.
            Some(id) if (*id == rule.id || !own_ids.contains(id)) && present.insert(id) => {
                rule.id = id.clone()
            }
            Some(_) => {}
            None => unknown.push(rule),
        }
    }

    let candidates = RuleSet::of(unknown.iter().map(|rule| Rule::clone(rule)).collect());
    let mut inherited: HashMap<usize, &RuleId> = HashMap::new();
    for earlier in known.iter().rev() {
        if unknown.is_empty() || present.contains(&earlier.rule) {
            continue;
        }
        let mut alike = candidates.alike(&earlier.text, LIGHT_REWORDING).into_iter();
        if let Some(heir) = alike.find(|place| !inherited.contains_key(place)) {
            inherited.insert(heir, &earlier.rule);
            present.insert(&earlier.rule);
        }
    }

    let renamed = |(place, rule): (usize, &mut Rule)| {
        let own_id = rule.id.clone();
        rule.id = inherited.get(&place).map_or(own_id.clone(), |id| RuleId::clone(id));
        Wording { own_id, rule: rule.id.clone(), text: rule.text.clone(), written: rule.written }
    };
    unknown.into_iter().enumerate().map(renamed).collect()
}

/// A rule was written when its first wording was.
pub fn date<'w>(rules: &mut [Rule], wordings: impl Iterator<Item = &'w Wording>) {
    let mut first = HashMap::<&RuleId, Time>::new();
    for Wording { rule, written, .. } in wordings {
        first.entry(rule).and_modify(|earliest| *earliest = (*earliest).min(*written)).or_insert(*written);
    }
    for rule in rules {
        rule.written = first.get(&rule.id).map_or(rule.written, |at| rule.written.min(*at)).min(rule.since);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Loading, Time};
    use crate::rules::{RuleFile, of_file};

    /// The ids in each version of a file, in turn.
    fn ids<const N: usize>(versions: [&str; N]) -> [Vec<RuleId>; N] {
        let mut known = Vec::new();
        versions.map(|text| {
            let file =
                RuleFile { path: "a".into(), text: text.into(), loads: Loading::Always, modified: Time(0) };
            let mut rules = of_file(&file);
            let new = follow(&mut rules, &known);
            known.extend(new);
            rules.into_iter().map(|rule| rule.id).collect()
        })
    }

    const RULE: &str = "- Run the linter before each commit.\n";
    const REWORDED: &str = "- Always run the linter before you commit code.\n";

    #[test]
    fn an_id_follows_a_light_rewording_and_comes_back_with_the_old_words() {
        let [first, reworded, restored] = ids([RULE, REWORDED, RULE]);
        assert_eq!((&first, &first), (&reworded, &restored));
    }

    #[test]
    fn another_rule_or_the_opposite_inherits_nothing() {
        for other in
            ["- Run the tests before each release.\n", "- Do not run the linter before each commit.\n"]
        {
            let [first, second] = ids([RULE, other]);
            assert_ne!(first, second, "{other}");
        }
    }

    #[test]
    fn two_wordings_side_by_side_are_two_rules() {
        let [first, _, both] = ids([RULE, REWORDED, &format!("{REWORDED}{RULE}")]);
        assert!(both[0] != both[1] && both[1] == first[0]);
    }
}

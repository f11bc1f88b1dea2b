//! Turns findings into proposals: one for each thing that has changed, however many places name it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use evo_core::instructions::role_of;
use evo_core::model::{Edit, Encode, Evidence, Finding, Proposal, Proposer, Reflection, SignalKind};
use evo_core::text::{one_line, splice};

use crate::clock;
use crate::instructions::document::Document;

pub fn evidence(finding: &Finding) -> Evidence {
    let quote = format!("{}:{}: {}: {}", finding.file, finding.line, finding.message, finding.proof);
    Evidence::observed(&finding.id, SignalKind::Finding, quote, clock::now())
}

pub fn proposals(findings: &[Finding], documents: &[Document], checkout: &Path) -> Vec<Proposal> {
    let mut groups: BTreeMap<(&str, &str), Vec<&Finding>> = BTreeMap::new();
    for finding in findings.iter().filter(|finding| finding.splice.is_some()) {
        groups
            .entry((&finding.rule, finding.fix.as_deref().unwrap_or(&finding.reference)))
            .or_default()
            .push(finding);
    }
    let positions: HashMap<&str, usize> =
        documents.iter().enumerate().map(|(position, it)| (it.path.as_str(), position)).collect();
    let edits_for = |group: &[&Finding]| {
        let mut by_document = BTreeMap::<usize, Vec<&Finding>>::new();
        for finding in group {
            if let Some(position) = positions.get(finding.file.as_str()) {
                by_document.entry(*position).or_default().push(finding);
            }
        }
        by_document.iter().flat_map(|(position, own)| edits(&documents[*position], own)).collect()
    };
    let elsewhere =
        findings.iter().filter_map(|it| proposal(&[it], vec![it.edit_elsewhere.clone()?], checkout));
    groups.values().filter_map(|group| proposal(group, edits_for(group), checkout)).chain(elsewhere).collect()
}

fn proposal(group: &[&Finding], edits: Vec<Edit>, checkout: &Path) -> Option<Proposal> {
    if edits.is_empty() {
        return None;
    }
    let mut evidence: Vec<Evidence> = group.iter().map(|finding| evidence(finding)).collect();
    evidence.dedup_by_key(|it| it.id.clone());
    let name = format!("{}{}", checkout.display(), edits.encoded());
    let by = Proposer::Check { checkout: checkout.into() };
    let proposal = Proposal::new(&name, by, title(group[0]), evidence, edits, clock::now());
    Some(Proposal { reflection: Reflection::Defect, ..proposal })
}

fn title(finding: &Finding) -> String {
    match &finding.fix {
        Some(fix) if finding.reference != finding.file => {
            format!("Replace {} with {}", one_line(&finding.reference, 50), one_line(fix, 50))
        }
        _ => format!("Fix: {}", one_line(&finding.message, 100)),
    }
}

/// From the end backwards, so that the earlier places stay where they are.
fn edits(document: &Document, findings: &[&Finding]) -> Vec<Edit> {
    let Some(path) = [&document.path, &document.found_at].into_iter().find(|path| role_of(path).is_some())
    else {
        return Vec::new();
    };
    let mut splices: Vec<_> = findings.iter().filter_map(|it| it.splice.as_ref()).collect();
    splices.sort_by_key(|splice| std::cmp::Reverse(splice.place.start));
    let mut text = document.text.clone();
    splices.into_iter().map(|change| splice::as_edit(path, &mut text, change)).collect()
}

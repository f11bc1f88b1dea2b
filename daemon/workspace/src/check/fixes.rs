//! Findings to proposals: one for each thing that has changed, however many places name it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::clock;
use evo_core::instructions::role_of;
use evo_core::model::{Edit, Encode, Evidence, Finding, Proposal, Proposer, Reflection, SignalKind};
use evo_core::text::{one_line, splice};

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
    let proposal = |group: Vec<&Finding>| {
        let edits: Vec<Edit> = documents.iter().flat_map(|document| edits(document, &group)).collect();
        let mut evidence: Vec<Evidence> = group.iter().map(|finding| evidence(finding)).collect();
        evidence.dedup_by_key(|it| it.id.clone());
        let title = match &group[0].fix {
            Some(fix) if group[0].reference != group[0].file => {
                format!("Replace {} with {}", one_line(&group[0].reference, 50), one_line(fix, 50))
            }
            _ => format!("Fix: {}", one_line(&group[0].message, 100)),
        };
        let (name, by) = (
            format!("{}{}", checkout.display(), edits.encoded()),
            Proposer::Check { checkout: checkout.into() },
        );
        (!edits.is_empty()).then(|| Proposal {
            reflection: Reflection::Defect,
            ..Proposal::new(&name, by, title, evidence, edits, clock::now())
        })
    };
    groups.into_values().filter_map(proposal).collect()
}

/// From the end backwards, so that the earlier places stay where they are.
fn edits(document: &Document, findings: &[&Finding]) -> Vec<Edit> {
    let Some(path) = [&document.path, &document.found_at].into_iter().find(|path| role_of(path).is_some())
    else {
        return Vec::new();
    };
    let mut splices: Vec<_> =
        findings.iter().filter(|it| it.file == document.path).filter_map(|it| it.splice.as_ref()).collect();
    splices.sort_by_key(|splice| std::cmp::Reverse(splice.place.start));
    let mut text = document.text.clone();
    splices.into_iter().map(|change| splice::as_edit(path, &mut text, change)).collect()
}

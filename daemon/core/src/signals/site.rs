//! A web site that failed one way and worked another.

use std::collections::{BTreeMap, HashSet};

use super::{Timeline, signal};
use crate::model::{Event, Happening, Outcome, Signal, SignalKind};
use crate::text::{one_line, pattern};

struct Visit<'a> {
    event: &'a Event,
    host: &'a str,
    /// The tool or program.
    way: String,
    shown: String,
    error: Option<String>,
}

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut sites: BTreeMap<&str, Vec<Visit>> = BTreeMap::new();
    for visit in visits(timeline) {
        sites.entry(site(visit.host)).or_default().push(visit);
    }
    sites.into_iter().filter_map(|(site, visits)| recovery(timeline, site, visits)).collect()
}

/// The first way that never worked, and the first success after it.
fn recovery(timeline: &Timeline, site: &str, mut visits: Vec<Visit>) -> Option<Signal> {
    visits.sort_by_key(|visit| visit.event.at);
    let successes = visits.iter().filter(|visit| visit.error.is_none());
    let working: HashSet<_> = successes.map(|visit| (&visit.way, visit.host)).collect();
    let first = visits.iter().position(|visit| !working.contains(&(&visit.way, visit.host)))?;
    let failed = &visits[first];
    let worked = visits[first..].iter().find(|visit| visit.error.is_none())?;
    let error = one_line(failed.error.as_ref()?, 100);
    let quote = format!("{} failed ({error}); {} worked", failed.shown, worked.shown);
    Some(signal(&[timeline.name, "site", site], SignalKind::Site, 0.5, quote, &[failed.event, worked.event]))
}

fn visits<'a>(timeline: &'a Timeline) -> impl Iterator<Item = Visit<'a>> {
    let fetches = timeline.events.iter().filter_map(|event| {
        let Happening::Fetch { host, outcome } = &event.what else { return None };
        let error = match outcome {
            Outcome::Ok => None,
            Outcome::Failed { code: Some(code), .. } => Some(format!("HTTP {code}")),
            Outcome::Failed { error, .. } => Some(error.clone()),
        };
        Some(Visit { event, host, way: "WebFetch".into(), shown: format!("WebFetch of {host}"), error })
    });
    let commands = timeline.attempts.iter().filter_map(|attempt| {
        let program = attempt.commands.first()?.program();
        let named = pattern!(r"https?://(?:[^/ @]*@)?([a-z0-9.-]+\.[a-z]{2,})")
            .captures(attempt.line)
            .and_then(|found| found.get(1));
        let host = named.map(|host| host.as_str()).or((program == "gh").then_some("github.com"))?;
        // A command that fails and is replaced by another is a recovery already.
        attempt.failure.is_none().then(|| Visit {
            event: attempt.event,
            host,
            way: program.into(),
            shown: attempt.shown(),
            error: None,
        })
    });
    fetches.chain(commands)
}

/// `docs.example.com` and `api.example.com` are one site.
fn site(host: &str) -> &str {
    let name = pattern!(r"([a-z0-9-]+)\.(?:(?:co|com|org|ac|gov|github|readthedocs)\.[a-z]{2}|[a-z]+)\z")
        .captures(host);
    match name.and_then(|found| found.get(1)).map_or(host, |name| name.as_str()) {
        "githubusercontent" => "github",
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    fn fetched(host: &str, code: Option<i32>) -> Happening {
        let outcome = code.map_or(Outcome::Ok, |_| Outcome::Failed { code, error: String::new() });
        Happening::Fetch { host: host.into(), outcome }
    }

    #[test]
    fn another_way_counts_but_a_retry_or_another_site_does_not() {
        let after_refusal = |next| quotes(SignalKind::Site, [fetched("github.com", Some(403)), next]);
        assert_eq!(
            after_refusal(ran("gh pr view 1", "")),
            ["WebFetch of github.com failed (HTTP 403); `gh pr view 1` worked"]
        );
        assert_eq!(after_refusal(fetched("raw.githubusercontent.com", None)).len(), 1);
        assert_eq!(after_refusal(fetched("github.com", None)).len(), 0);
        assert_eq!(after_refusal(ran("curl https://docs.rs", "")).len(), 0);
    }
}

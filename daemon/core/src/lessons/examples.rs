//! A check's examples: calls that must fit it, and calls that must not.

use serde_json::Value;

use super::matcher::{CompiledMatcher, Fit, Recorded};
use crate::model::{Call, Event, EventId, Examples, Happening, Matcher, Outcome, Time};
use crate::text::{one_line, pattern};

/// A shell command, or `Read(PATH)`, `Edit(PATH) TEXT`, `Stop(PATH) REPLY` or `mcp__server__tool(JSON)`.
/// The path of a `Stop` is a file that was edited in its turn.
pub fn call_of(written: &str) -> Call {
    let of_mcp = pattern!(r"(?s)\A(mcp__[A-Za-z0-9_-]+)(?:\((.*)\))?\z");
    if let Some(found) = of_mcp.captures(written) {
        let input = found.get(2).and_then(|json| serde_json::from_str::<Value>(json.as_str()).ok());
        return Call::with_arguments(&found[1], &input.unwrap_or_default());
    }
    let Some(found) = pattern!(r"(?s)\A([A-Z][A-Za-z]+)\(([^)]*)\) ?(.*)\z").captures(written) else {
        return Call::shell(written);
    };
    let path = Some(found[2].trim_start_matches("EDITED ").to_owned()).filter(|path| !path.is_empty());
    match &found[1] {
        "Bash" => Call::shell(written.trim_start_matches("Bash(").strip_suffix(')').unwrap_or(&found[2])),
        tool => Call { tool: tool.into(), path, content: Some(found[3].into()), ..Call::default() },
    }
}

/// An example is taken to be on the check's branch, in a session that has done nothing else.
pub fn fits(breach: &Matcher, written: &str) -> bool {
    const CHECKOUT: &str = "/project";
    let branch =
        breach.alternatives().into_iter().find_map(|it| it.branch.first()).map(|it| it.replace('*', "a"));
    let call = Call { branch, ..call_of(written) };
    let edit = call.path.clone().filter(|_| call.tool == Call::FINISHING).map(|path| Event {
        id: EventId { key: [0; 16], occurrence: 0 },
        at: Time(0),
        skill: None,
        what: Happening::Edit {
            path,
            preview: String::new(),
            created: false,
            change: None,
            outcome: Outcome::Ok,
        },
    });
    CompiledMatcher::new(breach).fit(&call, &Recorded { checkout: CHECKOUT, earlier: edit.as_slice() })
        == Fit::Yes
}

/// For an example that was copied with the manual's own word in it.
pub fn placeholder(written: &str) -> Option<String> {
    (call_of(written).path? == "PATH").then(|| {
        format!(
            "in `{}`, put a file in the place of PATH, as in `Stop(src/cart.js) Done.`",
            one_line(written, 100)
        )
    })
}

/// A sentence for each example that the check gets wrong, and for each expression that could never match.
pub fn failures(breach: &Matcher, examples: &Examples) -> Vec<String> {
    let phrases =
        breach.alternatives().into_iter().flat_map(|it| it.content.iter().chain(&*it.lacks).chain(&*it.each));
    let looking_around =
        phrases.filter(|it| ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|mark| it.contains(mark)));
    let unsupported = looking_around.map(|it| {
        format!(
            "`{}` has lookaround, which is not supported; `lacks` says what must be missing",
            one_line(it, 100)
        )
    });
    let missed = examples.breaks.iter().filter(|it| !fits(breach, it)).map(|it| ("lets through", it));
    let wronged = examples.keeps.iter().filter(|it| fits(breach, it)).map(|it| ("objects to", it));
    missed
        .chain(wronged)
        .map(|(verb, it)| format!("the check {verb} its example `{}`", one_line(it, 100)))
        .chain(unsupported)
        .chain(examples.breaks.iter().chain(examples.keeps.iter()).filter_map(|it| placeholder(it)))
        .collect()
}

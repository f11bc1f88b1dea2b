//! The HTTP API, and who may use it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has, tree};

fn with_a_proposal() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "Use npm.\n");
    let id = sandbox.propose(
        "Use pnpm",
        &sandbox.correct("no, use pnpm here"),
        json!([{"path": "CLAUDE.md", "old": "npm", "new": "pnpm"}]),
    );
    (sandbox, id)
}

#[test]
fn every_described_route_answers_with_the_token_only_and_a_get_changes_nothing() {
    let (sandbox, id) = with_a_proposal();
    // The daemon's own bookkeeping goes on meanwhile.
    let stored = || {
        let exported = sandbox.cli(&["export", "data"]).ok();
        let lines: Vec<String> =
            exported.lines().filter(|it| !it.starts_with(r#"{"type":"row""#)).map(Into::into).collect();
        (tree(&sandbox.project), lines)
    };
    let (web, before) = (sandbox.web(), stored());
    let description = web.json("GET /api/v1/openapi.json", "").1;
    let described = description["paths"].as_object().unwrap().keys().map(|path| path.replace("{id}", &id));
    let pages = ["overview", "inbox", "skills", "rules", "trials", "patterns"]
        .map(|page| format!("/dashboard/{page}"));
    for path in described.chain(pages).chain(["/".into(), "/api/v1/openapi.json".into()]) {
        assert_eq!(web.text(&format!("GET {path}"), "").0, 200, "{path}");
        for key in ["", "\r\nAuthorization: Bearer wrong"] {
            let expected = if ["/status", "/health"].contains(&&*path) { 200 } else { 401 };
            assert_eq!(
                web.raw(&format!("GET {path}?token="), &format!("Host: localhost{key}"), "").0,
                expected,
                "{path}"
            );
        }
    }
    assert_eq!(web.raw("GET /health?project=/nowhere", "Host: localhost", "").0, 200);
    assert_eq!(web.text(&format!("GET /dashboard/decide/{id}?decision=reject"), "").0, 405);
    assert_eq!(stored(), before);
    assert_eq!(sandbox.data.join("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let text = description.to_string();
    let references: Vec<&str> =
        text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.len() > 20 && references.iter().all(|it| description.pointer(it).is_some()));
}

#[test]
fn other_sites_and_other_local_ports_are_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let web = sandbox.web();
    let own = format!("Host: {}", web.host);
    let ask = |headers: &str| {
        web.raw("GET /api/v1/status", &format!("{headers}\r\nAuthorization: Bearer {}", web.token), "").0
    };
    assert_eq!(ask(&format!("{own}\r\nOrigin: http://{}", web.host)), 200);
    for origin in ["https://example.com", "null", "http://127.0.0.1:1", "http://localhost.example.com"] {
        assert_eq!(ask(&format!("{own}\r\nOrigin: {origin}")), 403, "{origin}");
    }
    for host in ["Host: localhost.example.com", "Host: example.com", "Accept: */*"] {
        assert_eq!([ask(host), web.raw("GET /status", host, "").0], [403; 2], "{host}");
    }
}

#[test]
fn a_change_needs_the_fingerprint_of_its_diff() {
    let (sandbox, id) = with_a_proposal();
    let (web, route) = (sandbox.web(), format!("/api/v1/proposals/{id}"));
    let seen = |decision: &str| {
        json!({"decision": decision, "fingerprint": web.json(&format!("GET {route}?decision={decision}"), "").1["fingerprint"]}).to_string()
    };
    let outdated = seen("accept");
    sandbox.write("CLAUDE.md", "# Shop\nUse npm.\n");
    let (code, refusal) = web.json(&format!("POST {route}"), &outdated);
    assert_has(format!("{code} {refusal}"), "409 {\"error\":\"the files have changed");
    for (decision, text) in [("accept", "# Shop\nUse pnpm.\n"), ("undo", "# Shop\nUse npm.\n")] {
        assert_eq!(web.json(&format!("POST {route}"), &seen(decision)).1["paths"][0], "CLAUDE.md");
        assert_eq!(sandbox.read("CLAUDE.md"), text);
    }
}

#[test]
fn lists_come_in_pages_and_errors_as_json() {
    let sandbox = Sandbox::new();
    for words in ["no, use pnpm here", "no, use tabs", "no, use the cart helper"] {
        sandbox.correct(words);
    }
    let web = sandbox.web();
    let [first, last] =
        [0, 2].map(|offset| web.json(&format!("GET /api/v1/signals?limit=2&offset={offset}"), "").1);
    assert_eq!(
        [&first["total"], &first["next_offset"], &last["next_offset"]],
        [&json!(3), &json!(2), &Value::Null]
    );
    assert_eq!(
        Vec::from_iter([first, last].iter().flat_map(|page| page["items"].as_array().unwrap()).cloned()),
        sandbox.list("signals")
    );

    let (long, decide) = ("x".repeat(20_000), "POST /api/v1/proposals/p-1");
    let cases = [
        ("GET /api/v1/signals?limit=0", "", 400),
        ("GET /api/v1/signals?offset=minus", "", 400),
        ("GET /api/v1/report?until=2026-02-30", "", 400),
        ("GET /api/v1/signals?project=nowhere", "", 404),
        ("GET /api/v1/nothing", "", 404),
        (decide, r#"{"decision": "reject"}"#, 404),
        ("DELETE /api/v1/lessons", "", 405),
        (decide, "{", 400),
        (decide, r#"{"decision": "accept"}"#, 422),
        (decide, &long, 413),
        (&format!("GET /api/v1/status?{long}"), "", 414),
    ];
    for (request, body, expected) in cases {
        let (code, answer) = web.json(request, body);
        assert_eq!((code, answer["error"].is_string()), (expected, true), "{answer}");
    }
}

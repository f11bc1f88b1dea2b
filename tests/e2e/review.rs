//! The review: Claude judges each statement, and git says when to look again.

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::reader::{Reader, first};
use crate::support::*;

const MEMORY: &str = "# Shop\n\n- `total_price` in `src/cart.py` rounds\n  to whole euros.\n- A cart holds 20 items.\n- Call `send_fax` afterwards.\n- Be kind.\n";

struct Review(Sandbox, Reader);

impl Review {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write_all(&[
            ("CLAUDE.md", MEMORY),
            ("src/cart.py", "def total_price(cart):\n    return round(sum(cart), 2)\n"),
            ("src/limits.py", "MOST_ITEMS = 20\n"),
        ]);
        sandbox.commit("first");
        let reader = Reader::of(&sandbox);
        Self(sandbox, reader)
    }

    fn call(&mut self, input: Value) -> String {
        self.1.0.call("review", input).unwrap()
    }

    fn id(&mut self, words: &str) -> String {
        first(&format!(r"(s-\w+) .*{words}"), &self.call(json!({})))
    }

    fn judge_all(&mut self) -> String {
        let [rounds, holds, fax, kind] = ["rounds", "holds", "send_fax", "kind"].map(|it| self.id(it));
        self.call(json!({
            "true": [{"ids": [holds], "files": ["src/limits.py"]}],
            "false": [
                {"id": rounds, "old": "rounds to whole euros", "new": "rounds to cents", "why": "it keeps two digits", "file": "src/cart.py", "quote": "round(sum(cart),2)"},
                {"id": fax, "old": "Call `send_fax` afterwards.", "new": "", "why": "there is no such function", "absent": "send_fax"},
            ],
            "advice": [kind],
        }))
    }
}

#[test]
fn statements_come_with_hints_and_false_ones_are_mended_in_one_plan() {
    let mut review = Review::new();
    assert_has(review.call(json!({"plan": true})), "0 of 4 statements confirmed, 4 due. That is 1 page");
    let page = review.call(json!({}));
    assert_has(&page, "> total_price src/cart.py:1");
    assert_has(&page, "> not in the code: send_fax");
    assert_has(review.judge_all(), "Nothing is due: 1 of 3 statements confirmed, 2 false");

    let Review(sandbox, _) = &review;
    assert_has(sandbox.cli(&["check"]).out, "src/cart.py:2 has");
    eventually("Claude is told", || {
        told(sandbox.session(&fresh_id()).say("go on")).contains("Use rounds to cents instead")
    });
    let session = sandbox.session("a");
    assert_has(told(session.say("go on")), "out of date");
    assert_lacks(told(session.say("and further")), "out of date");

    sandbox.cli(&["check", "--fix", "--yes"]).ok();
    let mended =
        "# Shop\n\n- `total_price` in `src/cart.py` rounds to cents.\n- A cart holds 20 items.\n- Be kind.\n";
    assert_eq!(sandbox.read("CLAUDE.md"), mended);
    assert_has(sandbox.cli(&["status"]).ok(), "2 of 2 statements confirmed\n");
}

#[test]
fn a_proof_that_the_code_does_not_hold_is_refused_and_the_statement_comes_back() {
    let mut review = Review::new();
    review.0.write(".env", "KEY=cents");
    let id = review.id("rounds");
    for (proof, refusal) in [
        (json!({"file": "src/cart.py", "quote": "math.floor"}), "does not hold that quotation"),
        (json!({"file": "CLAUDE.md", "quote": "Be kind"}), "no proof"),
        (json!({"file": ".env", "quote": "cents"}), "no text file"),
        (json!({"file": "../elsewhere", "quote": "cents"}), "no text file"),
        (json!({"old": "total_price", "absent": "total_price"}), "it stands in src/cart.py"),
        (json!({"old": "dollars", "absent": "dollars"}), "not in the statement"),
        (json!({}), "give `file` and `quote`"),
    ] {
        let mut objection = json!({"id": id, "old": "euros", "new": "cents", "why": "so"});
        objection.as_object_mut().unwrap().extend(proof.as_object().cloned().unwrap());
        let reply = review.call(json!({"false": [objection]}));
        assert_has(&reply, refusal);
        assert_has(&reply, &format!("{id} `total_price`"));
    }
}

#[test]
fn only_what_has_changed_or_grown_old_is_read_again() {
    let mut review = Review::new();
    review.judge_all();
    review.0.write("src/other.py", "x = 1\n");
    assert_has(review.call(json!({})), "Nothing is due");
    review.0.write("src/limits.py", "MOST_ITEMS = 50\n");
    review.0.write("CLAUDE.md", MEMORY.replace("Be kind", "Be brief"));
    let page = review.call(json!({}));
    assert!(page.contains("20 items") && page.contains("Be brief") && !page.contains("euros"), "{page}");
    assert_has(review.0.web().page("skills", ""), "0 of 4 statements confirmed, 2 false, 2 due");

    review.0.write("src/cart.py", "def total_price(cart):\n    return round(sum(cart))\n");
    assert_lacks(review.0.cli(&["check"]).out, "two digits");
    let age = "UPDATE judgements SET body = json_set(body, '$.at', body ->> 'at' - 100 * 86400000)";
    review.0.database().execute(age, []).unwrap();
    assert_has(review.call(json!({})), "send_fax");
}

#[test]
fn what_claude_renames_is_due_in_the_same_turn() {
    let Review(sandbox, mut reader) = Review::new();
    reader.0.call("check", json!({})).unwrap();
    let finish =
        |session: &Session| session.send("Stop", json!({"last_assistant_message": "Done."})).to_string();
    let session = sandbox.session("a");
    session.say("rename it");
    sandbox.write("src/cart.py", "def amount(cart):\n    return 1\n");
    session.edited("src/cart.py", "total_price", "amount");
    assert_has(finish(&session), "`total_price` in CLAUDE.md:3");
    assert_lacks(finish(&session), "total_price");

    session.say("move it");
    sandbox.git(&["mv", "src/cart.py", "src/basket.py"]);
    sandbox.commit("Move");
    reader.0.call("check", json!({})).unwrap();
    session.ran("git mv src/cart.py src/basket.py && git commit -m Move", "");
    assert_has(finish(&session), "`src/cart.py` in CLAUDE.md:3");

    let other = sandbox.session("b");
    other.say("raise the limit");
    other.edited("src/limits.py", "20", "30");
    assert_lacks(finish(&other), "CLAUDE.md");
}

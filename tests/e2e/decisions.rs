//! Every way of deciding obeys one state machine, and every decision can be taken back.

use crate::support::changes::{MEMORY, RULE};
use crate::support::lessons::LESSONS;
use crate::support::*;

fn state(sandbox: &Sandbox, id: &str) -> String {
    sandbox.database().query_row("SELECT state FROM proposals WHERE id = ?1", [id], |row| row.get(0)).unwrap()
}

#[test]
fn a_stale_tab_changes_nothing_and_is_told_what_has_happened() {
    let sandbox = Sandbox::with_repository();
    let (id, web) = (sandbox.propose_rule("CLAUDE.md"), sandbox.web());
    let (form, shown) = (format!("decide/{id}"), web.fingerprint(&id, "accept"));
    let yes = || web.submit(&form, &[("decision", "accept"), ("fingerprint", &shown)]);
    let no = || web.submit(&form, &[("decision", "reject")]);
    for _click in 0..2 {
        assert_has(yes(), "Applied: Use pnpm");
    }
    sandbox.cli(&["undo", &id, "--yes"]).ok();
    for (now, told) in [("undone", "has been undone since"), ("trying", "has been put on trial since")] {
        sandbox.database().execute("UPDATE proposals SET state = ?1", [now]).unwrap();
        [yes(), no()].iter().for_each(|page| assert_has(page, told));
        assert_eq!((sandbox.read("CLAUDE.md"), state(&sandbox, &id)), (MEMORY.into(), now.into()));
    }
}

#[test]
fn a_rejection_is_listed_and_returns_and_so_does_an_undone_change() {
    let sandbox = Sandbox::with_repository();
    let (id, web) = (sandbox.propose_rule("CLAUDE.md"), sandbox.web());
    assert_has(web.submit("decide-several", &[("decision", "reject"), (&id, "")]), "Reject 1 proposal?");
    assert_eq!(state(&sandbox, &id), "waiting");
    web.submit("decide-several", &[("decision", "reject-confirmed"), (&id, "")]);
    assert_eq!(sandbox.list("log")[0]["state"], "rejected");
    assert_has(web.page("history", ""), "Return to the inbox");
    assert_has(sandbox.cli(&["accept", &id, "--yes"]).refused(), "returns it to the inbox");
    assert_has(sandbox.cli(&["undo", &id, "--yes"]).ok(), "back in the inbox");

    ["accept", "undo"].iter().for_each(|command| drop(sandbox.cli(&[command, &id, "--yes"]).ok()));
    assert_has(web.page("history", ""), "Apply again");
    assert_has(web.page("proposal", &format!("id={id}")), &web.fingerprint(&id, "accept"));
}

#[test]
fn two_fixes_in_a_skill_with_a_version_are_applied_together_and_a_refused_one_returns() {
    let sandbox = Sandbox::with_repository();
    let (path, skill) = (
        ".claude/skills/cart/SKILL.md",
        "---\nname: cart\ndescription: Use when changing the cart.\nversion: 1.0.0\n---\nEdit `src/cart.js`.\n\nTest `src/tax.js`.\n",
    );
    sandbox.write_all(&[(path, skill), ("src/cart.js", "cart"), ("src/tax.js", "tax")]);
    sandbox.commit("Add");
    ["cart", "tax"]
        .iter()
        .for_each(|it| drop(sandbox.git(&["mv", &format!("src/{it}.js"), &format!("src/{it}s.js")])));
    sandbox.commit("Rename");
    let web = sandbox.web();
    web.submit("fix", &[]);
    sandbox.cli(&["reject", &sandbox.proposed("tax.js")]).ok();
    web.submit("fix", &[]);

    let [cart, tax] = ["cart.js", "tax.js"].map(|it| sandbox.proposed(it));
    let (first, second) = (web.fingerprint(&cart, "accept"), web.fingerprint(&tax, "accept"));
    let page = web.submit("decide-several", &[("decision", "accept"), (&cart, &first), (&tax, &second)]);
    assert_has(page, "Applied 2 proposals");
    [cart, tax].iter().for_each(|id| drop(sandbox.cli(&["undo", id, "--yes"]).ok()));
    assert_eq!(sandbox.read(path), skill);
}

#[test]
fn a_reworded_proposal_has_its_new_title_and_one_cost() {
    let sandbox = Sandbox::with_repository();
    let id = sandbox.propose_rule("CLAUDE.md");
    sandbox.write("CLAUDE.md", "- Prices are in cents.\n");
    sandbox.web().submit(&format!("reword/{id}"), &[("text", "- Install with yarn, and nothing else.")]);
    let shown = sandbox.cli(&["accept", &id, "--yes"]).ok();
    assert!(
        shown.starts_with("Install with yarn, and nothing else. (") && shown.matches("token").count() == 1,
        "{shown}"
    );
    assert_has(sandbox.read("CLAUDE.md"), "\n- Install with yarn");
}

#[test]
fn a_check_goes_in_one_step_and_a_proposal_with_its_rule() {
    let sandbox = Sandbox::with_repository();
    sandbox.accept_rule("CLAUDE.md");
    let check = |level| [("action", "check"), ("breach", "npm install"), ("enforce", level)];
    ["remind", "deny"].into_iter().for_each(|level| drop(sandbox.revise(RULE, &check(level))));
    sandbox.revise(RULE, &[("action", "uncheck")]);
    assert_eq!(sandbox.session("one").decision_on("npm install"), "");
    assert_lacks(sandbox.read(format!("{LESSONS}/use-pnpm.md")), "breach");

    sandbox.web().submit("revise/use-pnpm", &check("ask"));
    assert_eq!(sandbox.list("inbox").len(), 1);
    sandbox.revise(RULE, &[("action", "retire")]);
    assert_eq!(sandbox.list("inbox").len(), 0);
}

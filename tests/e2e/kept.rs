//! Nothing is lost with time or a fault, and nothing is kept that the user kept out.

use std::fs;
use std::os::unix::fs::FileExt;

use serde_json::{Value, json};

use crate::support::lessons::LESSONS;
use crate::support::*;

const DAY: i64 = 86_400_000;

fn age_events(sandbox: &Sandbox, days: i64) {
    sandbox.status();
    sandbox.database().execute("UPDATE events SET ingested_at = ingested_at - ?1", [days * DAY]).unwrap();
}

fn log_prompt(sandbox: &Sandbox, session: &str, folder: &std::path::Path, at: jiff::Timestamp, text: &str) {
    let line = json!({"type": "user", "sessionId": session, "cwd": folder, "uuid": session, "promptId": session,
        "timestamp": at, "message": {"role": "user", "content": text}});
    let log = sandbox.root.join(format!("logs/{session}.jsonl"));
    sandbox.write(&log, format!("{line}\n"));
    sandbox.cli(&["import", "claude-code", log.to_str().unwrap()]);
}

#[test]
fn unread_prompts_and_a_skills_uses_outlive_events_whose_bytes_then_go() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship it.\n---\nShip.\n");
    let session = sandbox.session("a");
    session.say("why is this on master again");
    session.ran("make marmalade", "");
    (0..2).for_each(|_| session.used("Skill", json!({"skill": "ship"}), json!({})));
    sandbox.cli(&["analyze"]).ok();
    age_events(&sandbox, 45);
    // As if the clock had been a year ahead.
    sandbox
        .database()
        .execute("UPDATE events SET ingested_at = ingested_at + ?1 WHERE id = 1", [400 * DAY])
        .unwrap();
    sandbox.cli(&["cleanup"]).ok();
    assert_eq!(sandbox.events().len(), 1);
    assert_eq!(sandbox.list("skills")[0]["uses"], 2);

    age_events(&sandbox, 800);
    sandbox.cli(&["cleanup"]).ok();
    assert_eq!(sandbox.events(), [Value::Null; 0]);
    assert_has(sandbox.cli(&["brief"]).ok(), "why is this on master again");
    // The session's run names the command, and lasts as long as the history.
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 1);

    sandbox.database().execute("UPDATE sessions SET ingested_at = ingested_at - ?1", [91 * DAY]).unwrap();
    sandbox.cli(&["cleanup"]).ok();
    assert_has(sandbox.cli(&["brief"]).ok(), "why is this on master again");
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
}

#[test]
fn an_excluded_folder_stays_out_from_wherever_it_is_reached() {
    let sandbox = Sandbox::with_repository();
    sandbox.write("private/plan.md", "a");
    sandbox.configure(&format!("exclude = [{:?}, '~/clients']", sandbox.project.join("private")));
    sandbox.session("inside").at(sandbox.project.join("private")).say("marmalade inside");
    let above = sandbox.session("above");
    above.edited("private/plan.md", "a", "marmalade edit");
    above.ran("cd private && echo marmalade", "");
    above.ran("cat $HOME/clients/marmalade", "");
    sandbox.session("side").at(sandbox.add_worktree("side").join("private")).say("marmalade in a worktree");
    above.failed("grep marmalade ./private/plan.md", "no");
    above.send(
        "UserPromptSubmit",
        json!({"prompt": "marmalade there", "cwd": sandbox.project.join("private")}),
    );
    above.say("this one is kept");
    assert_eq!(sandbox.events().len(), 1);
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
}

#[test]
fn no_log_fills_in_the_time_of_a_pause_or_an_exclusion() {
    let sandbox = Sandbox::with_repository();
    let moment = || {
        std::thread::sleep(std::time::Duration::from_millis(30));
        let now = jiff::Timestamp::now();
        next_tick();
        now
    };
    let before = moment();
    sandbox.cli(&["pause"]).ok();
    let during = moment();
    sandbox.cli(&["resume"]).ok();
    log_prompt(&sandbox, "paused", &sandbox.project, during, "marmalade in a pause");
    log_prompt(&sandbox, "earlier", &sandbox.project, before, "said before the pause");
    assert_eq!(sandbox.events().len(), 1);

    let worktree = sandbox.add_worktree("side");
    sandbox.configure(&format!("exclude = [{:?}]", sandbox.project));
    sandbox.session("side").at(&worktree).say("marmalade on the side");
    let excluded = moment();
    sandbox.git(&["worktree", "remove", "--force", worktree.to_str().unwrap()]);
    log_prompt(&sandbox, "removed", &worktree, excluded, "marmalade in a worktree");
    sandbox.configure("");
    sandbox.cli(&["daemon", "stop"]).ok();
    log_prompt(&sandbox, "excluded", &sandbox.project, excluded, "marmalade while excluded");
    log_prompt(&sandbox, "later", &sandbox.project, moment(), "said afterwards");
    assert_eq!(sandbox.events().len(), 2);
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
}

#[test]
fn settings_that_may_keep_something_out_and_do_not_parse_stop_capture_and_say_so() {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!("exclude = [{:?}]\n[triger]\n", sandbox.project));
    let session = sandbox.session("a");
    assert_has(session.start()["systemMessage"].to_string(), "nothing is captured");
    session.say("marmalade");
    assert_eq!(sandbox.events().len(), 0);
}

#[test]
fn forgetting_reaches_replays_and_half_written_frames() {
    let sandbox = Sandbox::new();
    sandbox.session("a").ran("npm install marmalade", "");
    let evidence = sandbox.correct("no, use pnpm here");
    let draft = json!({"title": "Use pnpm", "evidence": [evidence], "text": "Use pnpm.", "breach": {"command": "npm install"}});
    sandbox.draft(draft).ok();
    let exported = sandbox.cli(&["export", "data"]).ok();
    assert!(
        exported.lines().any(|line| line.contains(r#""table":"proposals""#) && line.contains("marmalade"))
    );
    fs::write(sandbox.data.join("spool/1-a-9.part"), "marmalade").unwrap();
    sandbox.cli(&["forget", "session", "a", "--yes"]).ok();
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
    assert_eq!(sandbox.list("inbox").len(), 1);
}

#[test]
fn forgetting_a_phrase_of_a_file_spares_the_other_changes_to_it() {
    let sandbox = Sandbox::new();
    let memory = "# Shop\n\n- The client is Marmalade Ltd.\n";
    sandbox.write("CLAUDE.md", memory);
    let edits =
        json!([{"path": "CLAUDE.md", "old": "Marmalade Ltd.", "new": "Marmalade Ltd.\n- Never force-push."}]);
    sandbox.accept_draft(
        json!({"title": "No force", "evidence": [sandbox.correct("no, never use a force push")], "edits": edits,
        "breach": {"command": "git push --force"}, "enforce": "deny"}),
    );
    sandbox.cli(&["forget", "phrase", "marmalade ltd", "--yes"]).ok();
    assert_eq!(files_holding(&sandbox.data, "Marmalade").len(), 0);
    assert_eq!(sandbox.session("a").decision_on("git push --force"), "deny");
    sandbox.cli(&["undo", "--yes", sandbox.list("log")[0]["id"].as_str().unwrap()]).ok();
    assert_eq!(sandbox.read("CLAUDE.md"), memory);
}

#[test]
fn a_deny_holds_as_the_first_hook_after_the_daemon_has_left() {
    let sandbox = Sandbox::alone();
    sandbox.guard("force", "breach: {command: git push --force}");
    sandbox.status();
    sandbox.cli(&["daemon", "stop"]).ok();
    assert_eq!(sandbox.session("a").decision_on("git push --force"), "deny");
}

#[test]
fn a_broken_index_loses_no_deny_undo_or_tombstone() {
    let sandbox = Sandbox::new();
    sandbox.guard("force", "breach: {command: git push --force}");
    sandbox.session("a").say("marmalade is private");
    sandbox.session("a").say("this one is kept");
    sandbox.cli(&["forget", "phrase", "marmalade", "--yes"]).ok();
    sandbox.cli(&["daemon", "stop"]).ok();
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'events_by_session'";
    let page: u32 = sandbox.database().query_row(sql, [], |row| row.get(0)).unwrap();
    let file = fs::File::options().write(true).open(sandbox.data.join("skill-evo.db")).unwrap();
    file.write_all_at(&[0xff; 4096], u64::from(page - 1) * 4096).unwrap();
    fs::write(sandbox.data.join("skill-evo.db.damaged"), "").unwrap();

    assert_eq!(sandbox.list("log").len(), 1);
    sandbox.session("b").say("marmalade again");
    assert_eq!(sandbox.events().len(), 1);
    assert_eq!(sandbox.session("b").decision_on("git push --force"), "deny");

    sandbox.cli(&["daemon", "stop"]).ok();
    fs::write(sandbox.data.join("skill-evo.db"), [1; 8192]).unwrap();
    sandbox.status();
    sandbox.session("c").say("marmalade once more");
    assert_eq!(sandbox.events().len(), 0);
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", b"- Never say caf\xe9.\n");
    assert_has(sandbox.cli(&["rules"]).ok(), "CLAUDE.md is not read: it is not UTF-8 text");
    sandbox.write(LESSONS, "a file in the folder's place");
    assert_has(sandbox.status()["problems"].to_string(), "none of its checks holds");
}

#[test]
fn the_browser_gets_a_code_that_works_once_and_never_the_token() {
    let mut sandbox = Sandbox::new();
    let opened = sandbox.root.join("opened");
    for opener in ["xdg-open", "open"] {
        sandbox.put_script_on_path(opener, &format!("echo \"$1\" > {}", opened.display()));
    }
    let printed = sandbox.cli(&["dashboard"]).ok();
    eventually("a browser is started", || fs::read_to_string(&opened).is_ok_and(|it| it.ends_with('\n')));
    let address = fs::read_to_string(opened).unwrap();
    let web = sandbox.web();
    let request = format!("GET {}", &address.trim()[address.find("/?").unwrap()..]);
    let host = format!("Host: {}", web.host);
    assert_eq!([(); 2].map(|()| web.raw(&request, &host, "").0), [303, 401]);
    let token = fs::read_to_string(sandbox.data.join("token")).unwrap();
    assert_lacks(printed + &address + &web.text("GET /", "").1, &token);
    assert_eq!(web.raw("GET /api/v1/rules", &format!("{host}\r\nAuthorization: Bearer {token}"), "").0, 200);
}

#[test]
fn the_reader_can_erase_a_prompt_that_holds_a_secret() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    session.say("no, the door opens to marmalade");
    session.say("and keep prices in cents");
    let mut reader = crate::support::reader::Reader::of(&sandbox);
    let flagged = crate::support::reader::ids(&reader.step("page"), "marmalade");
    reader.0.call("link", json!({"secrets": flagged})).unwrap();
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
    assert_has(reader.step("page"), "prices in cents");
}

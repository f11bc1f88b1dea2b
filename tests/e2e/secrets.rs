//! What is never stored, and what is masked afterwards in an earlier release's data.

use serde_json::json;

use crate::support::*;

#[test]
fn neither_a_working_commands_output_nor_a_credentials_file_is_kept() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    session.ran("vault read -field=value shop", "marmalade");
    session.failed("cat ~/.npmrc missing", "marmalade");
    session.edited("deploy/secrets.yaml", "", "shop: marmalade");
    session.used("Bash", json!({"command": "gh secret set KEY --body marmalade"}), json!({}));
    assert_eq!((sandbox.events().len(), files_holding(&sandbox.data, "marmalade").len()), (4, 0));
}

#[test]
fn what_an_earlier_release_stored_is_masked_once_in_every_copy() {
    let sandbox = Sandbox::cold();
    sandbox.configure("retention = {event_days = 100000, history_days = 100000}");
    let words = "no, use tabs, and the password is marmalade";
    let dump = sandbox.read(fixture("schemas/2.sql")).replace("/shop", sandbox.project.to_str().unwrap());
    sandbox.database().execute_batch(&dump.replace("no, use tabs", words)).unwrap();
    sandbox
        .write(sandbox.data.join("archive/old.jsonl"), json!({"type": "event", "text": words}).to_string());
    sandbox.write(sandbox.data.join("reports/old.md"), words);
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 3);

    assert_eq!(sandbox.quotes("correction"), ["no, use tabs, and the password is [redacted]"]);
    assert_eq!(files_holding(&sandbox.data, "marmalade").len(), 0);
    assert_eq!(files_holding(&sandbox.data.join("backups"), "no, use tabs").len(), 1);
}

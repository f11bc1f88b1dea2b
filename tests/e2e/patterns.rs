//! The analysis: the quality of runs, what recurs, weights, transfer, and the jobs that run it.

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::measured::{NPM, PNPM};
use crate::support::{
    Sandbox, Session, assert_has, assert_lacks, eventually, files_holding, finish, fresh_id,
};

fn using<'a>(sandbox: &'a Sandbox, skill: &str) -> Session<'a> {
    sandbox.write(
        format!(".claude/skills/{skill}/SKILL.md"),
        "---\ndescription: Use when deploying the shop to a server.\n---\nDeploy.\n",
    );
    let session = sandbox.session(&fresh_id());
    session.say("Go ahead");
    session.used("Skill", json!({"skill": skill}), json!({}));
    session
}

#[test]
fn a_skills_quality_stands_beside_the_users_feedback() {
    let sandbox = Sandbox::new();
    for answer in ["no, use the staging script for that", "my mistake, I meant staging", "Now the docs"] {
        let session = using(&sandbox, "deploy");
        session.failed("make deploy", "boom");
        session.ran("make deploy-all", "");
        session.reply("Deployed.");
        session.say(answer);
    }
    using(&sandbox, "other").ran("make", "");
    assert_has(sandbox.cli(&["rate", "nothing", "3"]).refused(), "no run of `nothing`");
    sandbox.cli(&["rate", "deploy", "4"]).ok();
    let analysis = sandbox.json(&["analyze"]);
    let deploy = &analysis["skills"]["deploy"];
    assert_eq!(
        (&analysis["runs"], &analysis["sessions"], &deploy["runs"]),
        (&json!(4), &json!(4), &json!(3))
    );
    assert_eq!(
        deploy["dimensions"],
        json!({"efficiency": 1.0, "tool_diversity": 1.0, "error_rate": 0.5, "completeness": 1.0, "token_efficiency": null})
    );
    assert_eq!(
        deploy["feedback"],
        json!({"corrected": 1, "interrupted": 0, "praised": 0, "rewritten_percent": null, "rating": 4.0})
    );

    sandbox.configure("[quality]\nmonitor = ['deploy']\nerror_rate = 0");
    let skills = sandbox.json(&["analyze"])["skills"].take();
    assert_eq!((&skills["deploy"]["quality"], &skills["other"]), (&json!(0.667), &Value::Null));
}

#[test]
fn of_two_skills_that_fit_the_one_whose_runs_go_well_comes_first() {
    let sandbox = Sandbox::new();
    for (skill, answer) in
        [("aaa", "no, that's wrong, use the other script"), ("bbb", "Now the docs")].repeat(4)
    {
        let session = using(&sandbox, skill);
        session.ran("make deploy", "");
        session.reply("Deployed.");
        session.say(answer);
    }
    let first = || {
        finish(&mut sandbox.evo(&["route"]), r#"{"text": "deploy the shop"}"#).answer()["skills"][0].take()
    };
    assert_eq!(first(), "aaa");
    sandbox.cli(&["analyze"]).ok();
    assert_eq!(first(), "bbb");
}

#[test]
fn the_load_back_puts_a_lesson_that_is_kept_before_one_that_is_not() {
    let sandbox = Sandbox::cold();
    for (days, name, rule) in
        [(10, "ignored", "breach: {command: jest}"), (20, "kept", "breach: {command: yarn}")]
    {
        let file = format!(".claude/evolution/lessons/{name}.md");
        sandbox.write(&file, format!("---\n{rule}\n---\nThe {name} rule.\n"));
        let written = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 86_400);
        std::fs::File::open(sandbox.project.join(file)).unwrap().set_modified(written).unwrap();
    }
    let sandbox = sandbox.started();
    (0..3).for_each(|_| sandbox.work(&["jest"]));
    let first = || told(sandbox.session(&fresh_id()).start()).lines().nth(1).unwrap().to_owned();
    assert_eq!(first(), "- The ignored rule.");
    sandbox.cli(&["analyze"]).ok();
    assert_eq!(first(), "- The kept rule.");
}

#[test]
fn good_runs_become_commands_and_poor_ones_a_pitfall() {
    let sandbox = Sandbox::new();
    let good = |session: &Session, name: &str| {
        session.say("Next page");
        let content = format!(
            "import {{ layout }} from '../layout';\nexport const {name} = layout({{\n  size: {},\n}});\n",
            name.len()
        );
        session.used(
            "Write",
            json!({"file_path": session.folder.join(format!("src/pages/{name}.ts")), "content": content}),
            json!({"type": "create"}),
        );
        session.ran(&format!("pnpm lint && pnpm test src/{name} && git commit -m {name}"), "");
        session.reply("Done.");
    };
    ["a1", "b22", "c333", "d4444"]
        .into_iter()
        .for_each(|name| good(&sandbox.session("one long session"), name));
    assert_eq!(sandbox.json(&["analyze"])["good"]["sequences"], json!([]), "one session is no pattern");
    for name in ["cart", "order", "invoice"] {
        good(&sandbox.session(name), name);
        let session = sandbox.session(&fresh_id());
        session.say("Reset the data");
        session.ran("docker compose down", "");
        session.failed("prisma migrate dev", "no database");
        session.reply("That failed.");
    }
    assert_eq!(sandbox.json(&["analyze", "--min-quality", "1"])["good"]["runs"], 7);
    let analysis = sandbox.json(&["analyze"]);
    assert_eq!(
        (&analysis["good"]["sequences"][0]["runs"], &analysis["good"]["itemsets"][0]["sessions"]),
        (&json!(7), &json!(4))
    );
    assert_eq!(
        (&analysis["poor"]["rules"][0]["confidence"], &analysis["proposals"]),
        (&json!(1.0), &json!([]))
    );
    assert_has(
        &sandbox.quotes("pitfall")[0],
        "docker compose down → prisma migrate went badly in 3 runs of 3 sessions",
    );

    for name in ["/lint-test-commit", "/new-pages"] {
        sandbox.cli(&["accept", "--yes", &sandbox.proposed(name)]).ok();
    }
    assert_has(
        sandbox.read(".claude/commands/lint-test-commit.md"),
        "1. `pnpm lint`\n2. `pnpm test`\n3. `git commit`",
    );
    assert_has(
        sandbox.read(".claude/commands/new-pages.md"),
        "`src/pages/{{name}}.ts`\n\n````\nimport { layout } from '../layout';\nexport const {{name}} = layout({\n{{…}}\n});",
    );

    sandbox.cli(&["forget", "phrase", "prisma migrate", "--yes"]).ok();
    assert_eq!(files_holding(&sandbox.data, "prisma migrate"), [] as [std::path::PathBuf; 0]);
}

fn move_to(sandbox: &mut Sandbox, name: &str, files: &[(&str, &str)]) {
    sandbox.project = sandbox.root.join(name);
    sandbox.write_all(files);
    sandbox.work(&[PNPM]);
}

#[test]
fn a_lesson_that_helped_is_offered_to_similar_projects_and_then_to_all() {
    let mut sandbox = Sandbox::new();
    let package = r#"{"scripts": {"test": "vitest"}, "dependencies": {"react": "19"}}"#;
    let with_pnpm = [("package.json", package), ("pnpm-lock.yaml", ""), ("a.ts", "")];
    let prove = |sandbox: &Sandbox| {
        (0..10).for_each(|_| sandbox.work(&["git push", NPM]));
        sandbox.work(&["pnpm test", "git push"]);
        sandbox.teach(
            "test-first",
            "breach: {command: git push, requires: pnpm test}",
            "Run `pnpm test` before pushing.",
        );
        (0..12).for_each(|_| sandbox.work(&["pnpm test", "git push"]));
        assert_eq!(sandbox.standing("test-first")["verdict"], "helped");
        sandbox.cli(&["analyze"]).ok()
    };
    move_to(&mut sandbox, "first", &with_pnpm);
    assert_lacks(prove(&sandbox), "before pushing");

    move_to(&mut sandbox, "unlike", &[("Cargo.toml", "[package]\nname = 'x'"), ("src/main.rs", "")]);
    assert_lacks(sandbox.cli(&["analyze"]).ok(), "before pushing");

    move_to(&mut sandbox, "alike", &[("package.json", package), ("yarn.lock", ""), ("a.ts", "")]);
    sandbox.cli(&["analyze"]).ok();
    assert!(sandbox.lessons().is_empty());
    assert_has(sandbox.cli(&["accept", "--yes", &sandbox.proposed("similar project")]).ok(), "It helped in");
    assert_has(
        sandbox.read(".claude/evolution/lessons/test-first.md"),
        "requires: yarn test}\n---\nRun `yarn test` before pushing.",
    );

    move_to(&mut sandbox, "second", &with_pnpm);
    assert_has(prove(&sandbox), "Keep in every project");
    sandbox.cli(&["forget", "project", "../first", "--yes"]).ok();
    assert_lacks(sandbox.cli(&["export", "data"]).ok(), "/first");
}

#[test]
fn jobs_that_were_missed_are_made_up_for_and_show_their_result() {
    let sandbox = Sandbox::new();
    sandbox.teach("broken", "when: always", "A rule.");
    sandbox.work(&[PNPM]);
    let results = || {
        Vec::from_iter(
            sandbox.status()["jobs"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|it| it["result"].as_str().map(str::to_owned)),
        )
    };
    eventually("the first round", || results().last().is_some_and(|it| it.ends_with("expired")));
    sandbox.cli(&["daemon", "stop"]).ok();
    sandbox.write(".claude/evolution/lessons/broken.md", "---\nenforce: loudly\n---\nA rule.\n");
    sandbox
        .database()
        .execute(
            "UPDATE jobs SET result = 'old', ran_at = ran_at - iif(name = 'report', 2, 9) * 86400000",
            [],
        )
        .unwrap();
    eventually("the missed round", || {
        results()
            == [
                "0 new proposals in 1 project",
                "1 concern in 1 project",
                "old",
                "0 events and 0 signals expired",
            ]
    });
    assert_has(sandbox.cli(&["status"]).ok(), "heartbeat: ");
}

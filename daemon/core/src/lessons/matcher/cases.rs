//! The matcher's table of cases. Calls are written as in a lesson's examples.

use super::*;
use crate::lessons::examples::call_of;
use crate::model::{Author, Event, EventId, Happening, Invoker, Outcome, TextChange, Time};

fn fit(matcher: &str, call: &Call, earlier: &[Happening]) -> Fit {
    let event = |what: &Happening| Event {
        id: EventId { key: [0; 16], occurrence: 0 },
        at: Time(0),
        skill: None,
        what: what.clone(),
    };
    let earlier: Vec<Event> = earlier.iter().map(event).collect();
    CompiledMatcher::new(&yaml_serde::from_str(matcher).unwrap())
        .fit(call, &Recorded { checkout: "/shop", earlier: &earlier })
}

#[track_caller]
fn assert_fits(matcher: &str, fitting: &[&str], others: &[&str]) {
    let fits = |written: &&str| {
        fit(matcher, &Call { branch: Some("main".into()), ..call_of(written) }, &[]) == Fit::Yes
    };
    assert_eq!([fitting, others].concat().into_iter().filter(fits).collect::<Vec<_>>(), fitting);
}

fn ran(line: &str) -> Happening {
    let (command, output) = (line.into(), String::new());
    Happening::Command {
        command,
        output,
        outcome: Outcome::Ok,
        symptom: None,
        deprecation: None,
        branch: None,
        in_background: false,
    }
}

fn edited(path: &str, preview: &str) -> Happening {
    Happening::Edit {
        path: format!("/shop/{path}"),
        preview: preview.into(),
        created: false,
        change: None,
        outcome: Outcome::Ok,
    }
}

#[test]
fn options_count_wherever_they_stand_and_however_they_are_spelled() {
    assert_fits(
        "command: git push --force",
        &[
            "git push origin main --force",
            "git push -f",
            "git -C a push -uf origin x",
            "git push 2>&1 --force",
        ],
        &[
            "git push --force-with-lease",
            "git push",
            "git fetch --force",
            "git push --force --dry-run",
            "git push -o --force",
        ],
    );
    assert_fits(
        "command: rm -rf",
        &[
            "rm -fr x",
            "rm -r -f x",
            "rm x -Rfv",
            "rm --recursive --force x",
            "find . -name a -exec rm -rf {} +",
        ],
        &["rm -r x", "rm -f x", "rm -- -rf", "git rm -rf x"],
    );
    assert_fits(
        "command: git commit --no-verify",
        &["git commit -m a --no-verify", "git commit -anm a"],
        &[
            "git commit -m '--no-verify'",
            "git commit -am 'never use --no-verify'",
            "git commit -mn",
            "git log -n 1",
        ],
    );
    assert_fits("command: go test -race", &["go test ./... -race"], &["go test -r -a -c -e"]);
    assert_fits(
        "command: terraform apply -auto-approve",
        &["terraform -chdir=a apply --auto-approve"],
        &["terraform apply"],
    );
    assert_fits("command: python -m pytest", &["python -u -m pytest a"], &["python -m pip install pytest"]);
}

#[test]
fn options_before_a_subcommand_are_passed_over() {
    assert_fits(
        "command: kubectl delete",
        &["kubectl -n shop delete pod a", "kubectl --context=prod delete ns a"],
        &["kubectl -n delete get pods", "kubectl auth can-i delete pods", "kubectl delete --help"],
    );
    assert_fits(
        "command: kubectl -n prod delete",
        &["kubectl delete pod a --namespace=prod"],
        &["kubectl -n dev delete pod a"],
    );
    assert_fits(
        "command: docker compose down -v",
        &["docker compose -f a.yml down --volumes"],
        &["docker compose down"],
    );
}

#[test]
fn a_command_is_found_behind_its_wrappers_and_not_where_it_is_only_named() {
    assert_fits(
        "command: npm install",
        &[
            "cd a && npm install",
            "npm --prefix web install",
            "CI=1 sudo /bin/npm i x",
            "sudo -u app npm install",
            "ls | xargs -I {} npm install {}",
            "bash -e -c 'npm install'",
            "bash -euo pipefail -c 'npm install'",
            "rtk npm install",
            "env -u CI timeout -s KILL 5m npm install",
            "cat <<EOF && npm install\na\nEOF",
        ],
        &[
            "echo \"npm install\"",
            "pnpm install",
            "npm installer",
            "Read(npm)",
            "npm run install",
            "npm help install",
            "command -v npm install",
            "man npm install",
            "grep -r 'npm install' .",
            "sudo -u npm install a b",
            "bash a.sh -c 'npm install'",
        ],
    );
    assert_fits("command: sudo", &["sudo ls", "env A=1 sudo -i"], &["echo sudo"]);
    assert_fits(
        "{command: git push, without: --force-with-lease, except: git push origin wip}",
        &["git -C a push"],
        &["git push --force-with-lease=x", "git push -u origin wip"],
    );
    assert_fits("{command: pnpm test, without: --run}", &["pnpm test"], &["pnpm test -- --run"]);
}

#[test]
fn files_are_read_and_written_through_the_shell_too() {
    assert_fits(
        "{tool: Read, paths: '.env*', except: .env.example}",
        &[
            "Read(.env)",
            "Grep(web/.env.local)",
            "cat ./.env | head",
            "cat < .env",
            "< .env wc",
            "grep KEY .env",
            "rg -g .env KEY",
        ],
        &[
            "Read(.env.example)",
            "cat .env.example",
            "Edit(.env)",
            "ls .env",
            "grep -n '.env' .gitignore",
            "grep -A 3 -e .env a",
            "cat a > .env",
            "grep -r --exclude .env a .",
            "rg --files -g .env",
        ],
    );
    assert_fits(
        "{tool: Edit, paths: gen/}",
        &[
            "Write(gen/a.js)",
            "echo x >> gen/a.js",
            "make && echo x > gen/a",
            "ls | tee -a gen/a",
            "sed -i s/a/b/ gen/a.js",
            "sed -i.bak -e s/a/b/ gen/a",
            "cd gen && echo x > a",
            "cat <<EOF > gen/a\nx\nEOF",
            "cat > gen/a <<EOF\nx\nEOF",
            "cp a gen/a",
            "perl -pi -e s/a/b/ gen/a",
        ],
        &[
            "sed s/a/b/ gen/a.js",
            "sed -i s/gen/b/ a",
            "cat gen/a > b",
            "cp gen/a b",
            "echo '> gen/a'",
            "(cd gen && ls); echo x > a",
            "ls gen 2>&1",
            "cd gen && ls > /dev/null",
        ],
    );
    assert_fits(
        "{paths: src, content: console.log(}",
        &["Write(src/a/b.js) console.log(1)", "echo 'console.log(1)' >> src/a.js"],
        &[
            "Edit(lib/b.js) console.log(1)",
            "Edit(src/b.js) log(1)",
            "grep 'console.log(' src",
            "sed -i '/console.log(/d' src/a.js",
        ],
    );
}

#[test]
fn a_branch_is_that_of_the_checkout_where_the_command_runs() {
    assert_fits(
        "{command: git commit, branch: main}",
        &[
            "git commit",
            "cd web && git commit",
            "(cd ../other && ls); git commit",
            "git checkout -- a && git commit",
        ],
        &[
            "git switch -c a && git commit",
            "cd ../other && git commit",
            "git -C /other commit",
            "cd $DIR && git commit",
        ],
    );
    assert_fits(
        "{command: git commit, branch: 'release/*'}",
        &["git checkout release/1 && git commit"],
        &["git commit"],
    );
}

#[test]
fn text_can_be_required() {
    assert_fits(
        "{command: git commit, argument: -m, lacks: '^(feat|fix): '}",
        &[
            "git commit -am stuff",
            "git commit --message='a\nfix: b'",
            "git commit -m \"$(cat <<'EOF'\nStuff\n\nfix: b\nEOF\n)\"",
        ],
        &[
            "git commit -m 'fix: a' -m b",
            "git commit --amend --no-edit",
            "git commit -m \"$TEXT\"",
            "git commit -m \"$(cat <<'EOF'\nfeat: it's \"a\"\nEOF\n)\"",
        ],
    );
    assert_fits(
        "{command: git checkout, argument: -b, lacks: ^feat/, or: [{command: git tag, argument: 1, lacks: ^v}]}",
        &["git checkout -b cart", "git tag -m v1 one"],
        &["git checkout -b feat/cart", "git checkout main", "git tag v1", "git tag"],
    );
    assert_fits(
        "{paths: '*_test.go', each: func Test, lacks: t.Parallel()}",
        &["Edit(a_test.go) func TestA\nt.Parallel()\nfunc TestB"],
        &["Edit(a_test.go) func TestA\nt.Parallel()", "Edit(a_test.go) func helper"],
    );
}

#[test]
fn rules_about_text_and_order_leave_scratch_work_alone() {
    assert_fits(
        "{paths: '*.go', content: Println}",
        &["Write(a.go) Println"],
        &["Write(/tmp/a.go) Println", "echo Println > /tmp/a.go"],
    );
    assert_fits(
        "{command: git commit, requires: make}",
        &["cd web && git commit"],
        &["cd /tmp/a && git commit"],
    );
    assert_fits("{tool: Read, paths: .env}", &["cat ../other/.env"], &[]);
}

#[test]
fn only_what_an_edit_adds_can_offend() {
    let edit =
        |new: &str| Call { replaced: Some("a\n  log(1)".into()), ..call_of(&format!("Edit(a.js) {new}")) };
    assert_eq!(fit("content: log(", &edit("b\n    log(1)"), &[]), Fit::No);
    assert_eq!(fit("content: log(", &edit("log(2)"), &[]), Fit::No);
    assert_eq!(fit("content: log(", &edit("log(1)\nlog(1)"), &[]), Fit::Yes);
    let explained = "{tool: Edit, each: log(, lacks: // why}";
    assert_eq!(
        [edit("log(2)"), edit("log(1)\nlog(2)\nb")].map(|call| fit(explained, &call, &[])),
        [Fit::No, Fit::Yes]
    );
}

#[test]
fn mcp_tools_are_told_by_name_and_by_argument() {
    assert_fits(
        "{tool: 'mcp__*__create_pr', argument: base, content: ^main$}",
        &[r#"mcp__hub__create_pr({"base": "main"})"#],
        &[r#"mcp__hub__create_pr({"base": "dev", "title": "main"})"#, r#"mcp__hub__list({"base": "main"})"#],
    );
    assert_fits(
        "{tool: mcp__db, content: '(?i)drop table', except: mcp__db__explain}",
        &[r#"mcp__db__query({"steps": [{"sql": "DROP TABLE a"}]})"#],
        &[
            r#"mcp__db__explain({"sql": "drop table a"})"#,
            r#"mcp__db2__query({"sql": "drop table a"})"#,
            "Edit(a.sql) drop table a",
        ],
    );
}

#[test]
fn a_run_counts_since_the_last_edit_and_a_skill_or_a_file_for_the_session() {
    assert_fits(
        "{command: git push, requires: make e2e}",
        &["git push", "git push && make e2e"],
        &["make e2e && git push"],
    );
    let skill = Happening::Skill { name: "go:lint".into(), by: Invoker::Model, outcome: Outcome::Ok };
    let browser = Happening::Tool { name: "mcp__browser__click".into() };
    for (requires, done, after_an_edit) in [
        ("make e2e", ran("make -C a e2e"), Fit::Yes),
        ("mcp__browser", browser, Fit::Yes),
        ("Skill(go:lint)", skill, Fit::No),
        ("Read(STYLE.md)", ran("cat docs/STYLE.md"), Fit::No),
        ("Edit(docs/)", edited("docs/a.md", ""), Fit::No),
    ] {
        let push = |earlier: &[Happening]| {
            fit(&format!("{{command: git push, requires: '{requires}'}}"), &call_of("git push"), earlier)
        };
        let fits = [push(&[]), push(std::slice::from_ref(&done)), push(&[done, edited("a.js", "")])];
        assert_eq!(fits, [Fit::Yes, Fit::No, after_an_edit], "{requires}");
    }
}

#[test]
fn finishing_is_judged_by_the_turns_edits_and_by_the_reply() {
    let prompt = Happening::Prompt { text: "go on".into(), author: Author::User, pasted: None };
    let (api, make) = (edited("api/a.ts", ""), ran("make client"));
    for (earlier, expected) in [
        (vec![api.clone()], Fit::Yes),
        (vec![make.clone(), api.clone()], Fit::Yes),
        (vec![ran("sed -i s/a/b/ api/a.ts")], Fit::Yes),
        (vec![api.clone(), make, edited("README.md", "")], Fit::No),
        (vec![edited("web/a.ts", "")], Fit::No),
        (vec![api.clone(), prompt], Fit::No),
        (vec![api, Happening::Interrupt], Fit::No),
    ] {
        let matcher = "{tool: Stop, paths: 'api/**', requires: make client}";
        assert_eq!(fit(matcher, &Call::finishing("Done."), &earlier), expected, "{earlier:?}");
    }
    assert_fits(
        "{tool: Stop, content: should work now}",
        &["Stop() It should work now."],
        &["Stop() It works.", "Edit(a) should work now"],
    );
    assert_fits("content: should work now", &[], &["Stop() It should work now."]);
}

#[test]
fn what_the_record_has_cut_off_is_unknown() {
    let recorded = |matcher: &str, what: Happening| fit(matcher, &Call::of(&what).unwrap(), &[]);
    assert_eq!(recorded("content: log(", edited("a.js", "a […] b")), Fit::Unknown);
    assert_eq!(recorded("content: log(", edited("a.js", "a b")), Fit::No);
    assert_eq!(recorded("{paths: '*.py', content: log(}", edited("a.js", "a […] b")), Fit::No);
    let cut = [ran("echo 'a […] b && make e2e")];
    assert_eq!(fit("{command: git push, requires: make e2e}", &call_of("git push"), &cut), Fit::Unknown);
    assert_eq!(recorded("command: npm install", ran("echo a […] b")), Fit::Unknown);
    assert_eq!(recorded("{command: git commit, branch: main}", ran("git commit")), Fit::Unknown);
}

#[test]
fn a_program_is_found_however_it_is_started() {
    assert_fits(
        "command: npm install",
        &[
            "setsid npm install",
            "bash <<'END'\nnpm install\nEND",
            "echo 'npm install' | sh",
            "P=npm; $P install",
            "f() { npm i; }; f",
        ],
        &[
            "f() { npm i; }",
            "bash -n <<< 'npm install'",
            "cat > a.sh <<'END'\nnpm install\nEND",
            "ssh box npm install",
        ],
    );
    assert_fits(
        "command: prisma db push",
        &[
            "npx prisma db push",
            "npx -y prisma@5 db push",
            "pnpm --filter api exec prisma db push",
            "yarn prisma db push",
            "dotenv -e a -- npx prisma db push",
        ],
        &["npx prisma db pull", "pnpm add prisma db push"],
    );
    assert_fits("command: pytest", &["pytest -x"], &["uv run pytest", "python -m pytest"]);
    assert_fits("{command: pytest, except: uv run}", &["pytest", "python -m pytest"], &["uv run pytest"]);
    let lesson =
        yaml_serde::from_str("{breach: {command: alembic upgrade}, instead: {command: poetry run alembic}}")
            .unwrap();
    let fits = |line| CompiledMatcher::of_breach(&lesson).unwrap().fits_alone(&Call::shell(line), "/shop");
    assert!(fits("uv run alembic upgrade") && !fits("poetry run alembic upgrade"));
    assert_fits("{command: pnpm test, without: --run}", &[], &["pnpm test $FLAGS"]);
}

#[test]
fn text_belongs_to_the_command_or_the_file_that_it_goes_to() {
    assert_fits(
        r"{paths: src, content: console\.log}",
        &["cat <<'E' | tee src/a.js\nconsole.log(1)\nE", "sed -i 's/debug/console.log/' src/a.js"],
        &[
            "echo x >> src/a.js && grep -rn console.log src",
            "echo console.log > a && echo x > src/b",
            "sed -i 's/console.log(a/console.log(b/' src/a.js",
        ],
    );
    assert_fits(
        "{command: git commit, argument: -m, content: Signed-off-by}",
        &["git commit -m a -m 'Signed-off-by: b'", "M='Signed-off-by: b'; git commit -m \"$M\""],
        &["git commit -m a && git log --grep Signed-off-by"],
    );
    assert_fits(
        "{command: psql, content: DROP}",
        &["echo DROP | psql", "psql <<E\nDROP\nE"],
        &["grep DROP a; psql -l"],
    );
    assert_fits(
        "{tool: Write, paths: src, lacks: SPDX}",
        &["Write(src/a) x", "echo x > src/a"],
        &["Edit(src/a) x", "echo x >> src/a", "make > src/a"],
    );
}

#[test]
fn a_file_counts_where_it_really_is() {
    assert_fits(
        "{tool: Edit, paths: migrations}",
        &[
            "git rm migrations/002.sql",
            "mv migrations/1.sql old/",
            "cp a.sql migrations/",
            "rm migrations/$F",
            "Edit(.claude/worktrees/a/migrations/1.sql)",
        ],
        &[
            "cd \"$SCRATCH\" && echo x > migrations/1.sql",
            "cd /tmp && rm migrations/1.sql",
            "git rm --cached migrations/1.sql",
            "echo x > ~/migrations/a",
        ],
    );
    assert_fits(
        "{tool: Read, paths: .env*}",
        &["cat \"$APP/.env\""],
        &["grep -l KEY .env", "grep -qs KEY .env", "rg -c KEY .env"],
    );
}

#[test]
fn a_push_is_on_the_branch_that_it_goes_to() {
    assert_fits(
        "{command: git push, branch: main}",
        &[
            "git push",
            "git switch -c a && git push origin HEAD:main",
            "git push origin :main",
            "git push --all",
        ],
        &[
            "git push -u origin cart",
            "git push origin main:cart",
            "git push --tags",
            "git push origin \"$B\"",
        ],
    );
    assert_fits("command: git push --force", &["git push origin +cart"], &[]);
    assert_fits(
        "{command: git commit, branch: main}",
        &["npm test && git commit", "git checkout cart a.js && git commit"],
        &[
            "gh pr checkout 12 && git commit",
            "git switch -c a && cd web && git commit",
            "git co a; git commit",
        ],
    );
    assert_fits(
        "{tool: Edit, branch: main}",
        &["Edit(a.js)", "sed -i s/a/b/ a.js"],
        &["Write(/home/a/.claude/plans/a.md)", "make > log"],
    );
}

#[test]
fn the_last_run_decides_and_only_a_change_of_the_code_cancels_it() {
    let changed = |mut what: Happening, change: &dyn Fn(&mut Happening)| {
        change(&mut what);
        what
    };
    let failed = |line| {
        changed(ran(line), &|it| {
            if let Happening::Command { outcome, .. } = it {
                *outcome = Outcome::Failed { code: Some(1), error: String::new() }
            }
        })
    };
    let begun = changed(ran("pytest"), &|it| {
        if let Happening::Command { in_background, .. } = it {
            *in_background = true
        }
    });
    let edit = |old, new| {
        changed(edited("a.py", ""), &|it| {
            if let Happening::Edit { change, .. } = it {
                *change = Some(TextChange::of("a.py", old, new))
            }
        })
    };
    let woken = Happening::Prompt { text: String::new(), author: Author::Machine, pasted: None };
    for (earlier, expected) in [
        (vec![ran("uv run pytest")], Fit::No),
        (vec![ran("docker compose exec app pytest > out.log")], Fit::No),
        (vec![ran("pytest"), failed("pytest | tail")], Fit::Yes),
        (vec![failed("ruff && pytest")], Fit::Yes),
        (vec![failed("pytest && git push")], Fit::Unknown),
        (vec![begun.clone()], Fit::Yes),
        (vec![ran("pytest &")], Fit::Yes),
        (vec![begun, woken], Fit::Unknown),
        (vec![ran("pytest"), edited("../tmp/body.md", ""), ran("echo a > /tmp/b")], Fit::No),
        (vec![ran("pytest"), ran("sed -i s/a/b/ a.py")], Fit::Yes),
        (vec![ran("sed -i s/a/b/ a.py && pytest")], Fit::No),
        (vec![ran("pytest"), edit("a", "# Why.\na"), edit("a", "b"), edit("b", "a")], Fit::No),
        (vec![ran("pytest"), edit("a", "b")], Fit::Yes),
    ] {
        assert_eq!(
            fit("{command: git push, requires: pytest}", &call_of("git push"), &earlier),
            expected,
            "{earlier:?}"
        );
    }
}

#[test]
fn a_filters_pattern_is_no_text_of_the_command_that_it_feeds() {
    assert_fits(
        "{command: git commit, content: Co-Authored-By}",
        &["git commit -m \"$A Co-Authored-By\""],
        &[
            "git log | sed /Co-Authored-By/d | git commit -F -",
            "git commit -m \"$(git log | grep -v Co-Authored-By)\"",
        ],
    );
}

#[test]
fn a_folder_stands_for_the_files_in_it() {
    assert_fits(
        "{tool: Edit, paths: gen/*.js}",
        &["rm -rf gen", "git mv gen old"],
        &["rm -rf generic", "cp -r gen old"],
    );
    assert_fits(
        "{tool: Edit, paths: gen/**}",
        &["find gen -exec sed -i s/a/b/ {} +", "find gen -delete"],
        &["find gen"],
    );
}

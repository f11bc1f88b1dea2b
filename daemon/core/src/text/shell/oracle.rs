//! What we say that a line does, held against what bash and git do with it.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::git::{Destination, Switch};
use super::{Access, SimpleCommand, simple_commands};

/// One short write, so that stubs in a pipe do not mix their lines.
const STUB: &str = "#!/bin/sh\nline=\"${0##*/}|$PWD\"\nfor word do line=\"$line|$word\"; done\nprintf '%s\\0' \"$line\" >>\"$LOG\"\n";
const LINES: u64 = 400;
const FOLDERS: [&str; 3] = ["a", "b c", "a/a"];

/// In a form, `§C` becomes a call of a stub, `§S` any statement, `§Q` one in quotes, `§W` a word, `§F` a new
/// file's name and `§D` a folder.
const STATEMENTS: [&str; 52] = [
    "§C",
    "§C",
    "§C > §F",
    "§C >> §F 2>&1",
    "§C 2>/dev/null §W",
    "> §F §C",
    "§C &> §F",
    "A=1 B=\"$(§C)\" §C",
    "§S && §S",
    "§S; §S",
    "§S\n§S",
    "§C || §C",
    "§C | §C",
    "§C |& §C > §F",
    "! §C || §C",
    "§C & wait",
    "( §S)",
    "{ §S; }",
    "{ §C; §C; } > §F",
    "(cd §D && §S)",
    "(cd §D; §S) | §C",
    "cd §D | §C; §C",
    "(pushd §D >/dev/null; §C; popd >/dev/null; §C)",
    "(cd \"$OUTSIDE\" && §S)",
    "( §C || cd §D; §S)",
    "(if §C; then cd §D; else §C; fi; §C)",
    "for V in §W; do §C; done",
    "case x in y) §C;; x) §C;; esac",
    "V=§W; §C \"$V\" $V",
    "(export V='p q'; §C ${V}x $V)",
    "(V=a; cd $V && §C)",
    "(V=x; §C || V=y; §C $V)",
    "bash -c §Q",
    "bash -eo pipefail -c §Q",
    "eval §Q",
    "bash <<'END'\n§S\nEND\ntrue",
    "echo §Q | bash",
    "bash <<< §Q",
    "bash -n -c §Q",
    "cat > §F <<'EOF'\n§C $V\nEOF\ntrue",
    "cat <<EOF >> §F && §C\ntext $(§C)\nEOF\ntrue",
    "cat <<'EOF' | tee §F >/dev/null\nit's\nEOF\ntrue",
    "echo §W §W > §F",
    "printf '%s\\n' §W §W >> §F",
    "echo §Q >/dev/null # §C\ntrue",
    "§C \"$(cat <<'EOF'\nit's \"a\"\nEOF\n)\"",
    "f() { §C; }; §C",
    "(g() { §C; }; g)",
    "(exit 0; §C)",
    "§C <(§C) >/dev/null; wait $!",
    "(touch gone; mv gone §F)",
    "§C \\\n  §W",
];
const WRAPPERS: [&str; 12] = [
    "",
    "",
    "",
    "",
    "env A=1 ",
    "env -u A -- ",
    "timeout -s KILL 9 ",
    "nice -n 1 ",
    "command ",
    "time ",
    "nohup ",
    "env -C . ",
];
const WORDS: [&str; 18] = [
    "run",
    "-f",
    "--name=x",
    "'two words'",
    "\"it's\"",
    r"a\ b",
    r#""say \"no\"""#,
    "'a'\"b\"c",
    r"$'x\ty'",
    "''",
    "x{1,2}",
    "\"$OUTSIDE\"",
    "$OUTSIDE",
    "\"$(echo in)\"",
    "'$V && stub'",
    "\"a > b\"",
    "`echo tick`",
    r#""\$5 \a""#,
];

struct Writer {
    random: Rng,
    names: usize,
}

impl Writer {
    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('§');
        let mut line = parts.next().unwrap().to_owned();
        for part in parts {
            self.names += 1;
            let statement = if depth == 0 { "§C" } else { self.random.choice(STATEMENTS).unwrap() };
            line += &match &part[..1] {
                "C" => {
                    let form = format!("{}stub n{} §W", self.random.choice(WRAPPERS).unwrap(), self.names);
                    self.fill(&form, 0)
                }
                // A here-document's marker cannot stand in another of the same name.
                "S" => self.fill(
                    if form.contains("END") && statement.contains("END") { "§C" } else { statement },
                    depth.saturating_sub(1),
                ),
                "Q" => format!("'{}'", self.fill(statement, 0).replace('\'', r"'\''")),
                "W" => self.random.choice(WORDS).unwrap().into(),
                "F" => format!("f{}", self.names),
                _ => self.random.choice(["a", "./a/../a", "\"b c\"", "."]).unwrap().into(),
            };
            line += &part[1..];
        }
        line
    }
}

fn run(line: &str, folder: &Path, root: &Path) -> bool {
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", format!("{}:/usr/bin:/bin", root.join("bin").display())).env("HOME", root);
    bash.env("LOG", root.join("log")).env("OUTSIDE", root.join("outside"));
    bash.args(["-c", line]).current_dir(folder).stdin(Stdio::null()).output().unwrap().status.success()
}

fn files_below(folder: &Path) -> BTreeMap<PathBuf, String> {
    let read = |entry: fs::DirEntry| match fs::read_to_string(entry.path()) {
        Ok(text) => BTreeMap::from([(entry.path(), text)]),
        Err(_) => files_below(&entry.path()),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(read).collect()
}

/// What is wrong with our account of the line.
fn disagreement(line: &str) -> Option<String> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let start = root.join("start");
    for top in ["start", "start/a", "start/b c", "outside"] {
        FOLDERS.iter().for_each(|folder| fs::create_dir_all(root.join(top).join(folder)).unwrap());
    }
    fs::create_dir(root.join("bin")).unwrap();
    // Written by this process, it could still be open in another test's child, and so not be run.
    let write_stub = format!("printf %s {} >bin/stub && chmod +x bin/stub", shlex::try_quote(STUB).unwrap());
    assert!(run(&write_stub, &root, &root));
    run(line, &start, &root);

    let log = fs::read_to_string(root.join("log")).unwrap_or_default();
    let calls: Vec<Vec<&str>> = log.split_terminator('\0').map(|call| call.split('|').collect()).collect();
    let said = simple_commands(line);
    let stubs: Vec<&SimpleCommand> = said.iter().filter(|it| it.program() == "stub").collect();
    let agrees = |command: &SimpleCommand, call: &[&str]| {
        let is_same = |(ours, real): (&String, &&str)| ours == real || !command.knows(ours);
        let known = command.arguments().iter().take_while(|word| command.knows(word)).count();
        let (ours, real) = (command.arguments(), &call[2..]);
        let has_words = match known == ours.len() {
            true => ours == real,
            false => ours[..known].iter().zip(real).all(is_same),
        };
        has_words && command.folder.as_ref().is_none_or(|it| start.join(it) == Path::new(call[1]))
    };
    if let Some(call) = calls.iter().find(|call| !stubs.iter().any(|it| agrees(it, call))) {
        return Some(format!("we miss {call:?}"));
    }
    if let Some(command) =
        stubs.iter().find(|it| !it.is_conditional && !calls.iter().any(|call| agrees(it, call)))
    {
        return Some(format!("{:?} did not run", command.words()));
    }

    let written = files_below(&start);
    let uses = || said.iter().flat_map(|command| command.files().iter().map(move |file| (command, file)));
    let is_named = |path: &PathBuf| {
        uses().any(
            |(_, it)| if it.is_placed { start.join(&it.path) == *path } else { path.ends_with(&it.path) },
        )
    };
    if let Some(path) = written.keys().find(|path| !is_named(path)) {
        return Some(format!("we miss the writing of {path:?}"));
    }
    let mut certain = uses().filter(|(command, it)| {
        it.is_placed && !command.is_conditional && it.access != Access::Remove && !it.path.ends_with("gone")
    });
    let is_wrong = |(_, file): &(_, &super::FileUse)| {
        let real = written.get(&start.join(&file.path));
        real.is_none_or(|real| file.text.as_ref().is_some_and(|it| it.is_known && it.text != *real))
    };
    certain.find(is_wrong).map(|(_, file)| format!("not {file:?}"))
}

#[test]
fn a_line_does_what_we_say_or_that_is_unknown() {
    let lines = (0..LINES).map(|seed| Writer { random: Rng::with_seed(seed), names: 0 }.fill("§S", 2));
    let mut wrong: Vec<String> =
        lines.filter_map(|line| Some(format!("{}\n{line}", disagreement(&line)?))).collect();
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} lines, the shortest:\n\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n\n")
    );
}

/// A repository on `main`, with the branch `cart`, the tag `v1` and a remote that has neither branch's last commit.
fn repository(root: &Path) -> PathBuf {
    let commit = "git commit -q --allow-empty -m";
    let set_up = format!(
        "git config --global user.name a && git config --global user.email a@example.com && git config --global push.default current \
         && git config --global alias.co checkout && git init -q --bare origin && git init -q -b main work && cd work \
         && touch notes && git add notes && {commit} one && git branch cart && git tag v1 && git remote add origin ../origin \
         && git push -q origin main cart main:old && {commit} two && git branch -f cart"
    );
    assert!(run(&set_up, root, root));
    root.join("work")
}

#[test]
fn git_switches_and_pushes_as_we_say_or_that_is_unknown() {
    const BEFORE: [&str; 18] = [
        "true",
        "git status",
        "git switch cart",
        "git -c a.b=c switch cart",
        "git checkout cart",
        "git checkout -b new",
        "git switch -C new cart",
        "git checkout notes",
        "git checkout cart notes",
        "git checkout cart -- notes",
        "git checkout cart --",
        "git checkout v1",
        "git switch --detach",
        "git co cart",
        "git branch -m new",
        "git branch new",
        "git rebase main cart",
        "true || git switch cart",
    ];
    const PUSHES: [&str; 17] = [
        "",
        "origin",
        "origin HEAD",
        "-u origin cart",
        "origin cart main",
        "origin HEAD:main",
        "origin main:cart",
        "origin +cart",
        "origin :old",
        "--delete origin old",
        "origin @:refs/heads/main",
        "--all",
        "--tags",
        "origin tag v1",
        "origin refs/tags/v1",
        "-o x origin -f cart",
        "origin refs/heads/main",
    ];
    let mut random = Rng::with_seed(1);
    for (before, push) in BEFORE
        .iter()
        .zip(PUSHES.iter().cycle().skip(random.usize(..17)))
        .chain(["true"].iter().cycle().zip(&PUSHES))
    {
        let scratch = tempfile::tempdir().unwrap();
        let (root, push) = (scratch.path(), format!("git push {push}"));
        let work = repository(root);
        let printed = |line: &str| {
            run(&format!("({line}) > ../printed"), &work, root);
            fs::read_to_string(root.join("printed")).unwrap()
        };
        let branch = printed(&format!("{before} >&2; git branch --show-current")).trim().to_owned();
        match simple_commands(before).iter().rev().find_map(SimpleCommand::switch) {
            None => assert_eq!(branch, "main", "{before}"),
            Some(Switch::To(name)) => assert_eq!(branch, name, "{before}"),
            Some(Switch::Perhaps(name)) => {
                assert!(branch == name || !["main", "cart"].contains(&name), "{before}")
            }
            Some(Switch::Unknown) => {}
        }

        let report = printed(&format!(
            "git -C ../origin config receive.advertisePushOptions true; {push} --porcelain"
        ));
        let mut real = Vec::from_iter(
            report
                .lines()
                .filter_map(|line| line.split('\t').nth(1)?.split_once(":refs/heads/"))
                .map(|it| it.1),
        );
        let commands = simple_commands(&push);
        let name = |destination| match destination {
            Destination::Branch(name) => Some(name),
            Destination::Current => Some(branch.as_str()),
            Destination::Every | Destination::Unknown => None,
        };
        let ours: Option<Vec<&str>> = commands[0].destinations().unwrap().into_iter().map(name).collect();
        if let Some(mut ours) = ours.filter(|_| report.contains("Done")) {
            ours.sort_unstable();
            real.sort_unstable();
            assert_eq!(ours, real, "{before}; {push}");
        }
    }
}

//! Random stories, played through the real programs. Each rule's record must be what a plain model of the story counts.
//!
//! `STORIES=200 cargo test stories` plays more of them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::reader::{Reader, ids};
use crate::support::*;

const SEEDS: [u64; 4] = [0, 3, 20, 72];
const STEPS: usize = 45;

/// One rule of a story.
struct Plot {
    /// It stands in each prompt about the rule, and is the program that its check is about.
    name: &'static str,
    /// No two share a word that tells.
    wordings: [&'static str; 3],
    files: [&'static str; 2],
}

const PLOTS: [Plot; 2] = [
    Plot {
        name: "deploy",
        wordings: [
            "Always ship releases through the staging cluster first.",
            "Keep production untouched until QA signs off.",
            "Ask operations before any rollout.",
        ],
        files: ["CLAUDE.md", ".claude/CLAUDE.md"],
    },
    Plot {
        name: "migrate",
        wordings: [
            "Always back up the database before changing schemas.",
            "Take a snapshot ahead of altering tables.",
            "Dump every row prior to upgrades.",
        ],
        files: [".claude/rules/data.md", ".claude/rules/team/storage.md"],
    },
];

/// What the files hold of a rule.
#[derive(Clone, Default, PartialEq)]
struct Written {
    text: String,
    wording: usize,
    file: usize,
    level: Option<&'static str>,
}

#[derive(Debug, Default, PartialEq)]
struct Counts {
    said_before: u64,
    said_since: u64,
    reviewed: u64,
    loaded: u64,
    kept: u64,
    broken: u64,
    stopped: u64,
    approved: u64,
}

#[derive(Default)]
struct Model {
    id: Option<String>,
    written: Option<Written>,
    was_ever_written: bool,
    /// The changes that can be undone, each with how the rule stood before it.
    changes: Vec<(String, Option<Written>)>,
    counts: Counts,
}

struct Story {
    sandbox: Sandbox,
    rng: Rng,
    models: [Model; 2],
    told: Vec<String>,
}

impl Story {
    fn step(&mut self) {
        let rule = self.rng.usize(..PLOTS.len());
        let is_written = self.models[rule].written.is_some();
        let was_said = self.models[rule].counts.said_before + self.models[rule].counts.said_since > 0;
        let (name, deed): (&str, fn(&mut Self, usize)) = match self.rng.usize(..14) {
            0 | 1 => ("say", Self::say),
            2 => ("import", Self::import),
            3 => ("expire", Self::expire),
            4 if !self.models[rule].changes.is_empty() => ("undo", Self::undo),
            5 | 6 if !is_written => ("write by hand", Self::write_by_hand),
            7..=9 if !is_written && was_said => ("write through us", Self::write_through_us),
            5 if is_written => ("reword by hand", Self::reword_by_hand),
            6 if is_written => ("move", Self::move_by_hand),
            7 if is_written && was_said => ("reword through us", Self::reword_through_us),
            8 | 9 if is_written && was_said => ("check", Self::check),
            _ => ("work", Self::work),
        };
        self.told.push(format!("{name} {}", PLOTS[rule].name));
        next_tick();
        deed(self, rule);
    }

    fn count_session(&mut self) {
        for model in self.models.iter_mut().filter(|it| it.was_ever_written) {
            model.counts.reviewed += 1;
            model.counts.loaded += u64::from(model.written.is_some());
        }
    }

    fn say(&mut self, rule: usize) {
        let session = self.sandbox.session(&fresh_id());
        session.start();
        session.say(&format!("never {} like that, see note {}", PLOTS[rule].name, self.told.len()));
        self.link(rule);
    }

    fn import(&mut self, rule: usize) {
        let words = format!("never {} that way, as in note {}", PLOTS[rule].name, self.told.len());
        self.sandbox.log_session(&self.sandbox.project, 0, &[words.into()]);
        self.sandbox.cli(&["import", "claude-code"]).ok();
        self.link(rule);
    }

    fn link(&mut self, rule: usize) {
        self.count_session();
        let model = &mut self.models[rule];
        if let (None, Some(written)) = (&model.id, &model.written) {
            model.id = self.sandbox.rule(&written.text)["id"].as_str().map(Into::into);
        }
        let mut reader = Reader::of(&self.sandbox);
        let page = reader.step("page");
        match &model.id {
            Some(id) => {
                drop(reader.link(&page, json!([{"ids": ids(&page, PLOTS[rule].name), "repeats": id}])))
            }
            None => {
                model.id = Some(reader.find(&page, PLOTS[rule].name, PLOTS[rule].wordings[0]));
                reader.link(&page, json!([]));
            }
        }
        *if model.was_ever_written { &mut model.counts.said_since } else { &mut model.counts.said_before } +=
            1;
    }

    fn work(&mut self, rule: usize) {
        self.count_session();
        let session = self.sandbox.session(&fresh_id());
        session.start();
        session.say("Go on with the cart");
        let Model { written, counts, .. } = &mut self.models[rule];
        let level = written.as_ref().and_then(|it| it.level);
        for _ in 0..self.rng.usize(1..4) {
            let keeps_it = self.rng.bool();
            session.attempt(&format!("{} {}", PLOTS[rule].name, if keeps_it { "--safe" } else { "--force" }));
            match level {
                None => {}
                Some(_) if keeps_it => counts.kept += 1,
                Some("ask") => counts.approved += 1,
                Some("deny") => counts.stopped += 1,
                Some(_) => counts.broken += 1,
            }
        }
        Reader::of(&self.sandbox).skim();
    }

    fn expire(&mut self, _: usize) {
        self.sandbox.status();
        self.sandbox.database().execute("UPDATE events SET ingested_at = 0", []).unwrap();
        self.sandbox.cli(&["cleanup"]).ok();
        self.sandbox.cli(&["daemon", "stop"]).ok();
        self.sandbox.status();
    }

    /// Puts the rule's line in its file as people save it, and takes it out of the other.
    fn save(&mut self, rule: usize, written: Written) {
        for (place, file) in PLOTS[rule].files.iter().enumerate() {
            let line = if place == written.file { format!("- {}\r\n", written.text) } else { String::new() };
            self.sandbox.write(file, format!("\u{feff}# Notes\r\n\r\n{line}"));
        }
        let model = &mut self.models[rule];
        model.written = Some(written);
        model.was_ever_written = true;
        model.changes.clear();
    }

    fn write_by_hand(&mut self, rule: usize) {
        self.save(rule, Written { text: PLOTS[rule].wordings[0].into(), ..Written::default() });
    }

    fn reword_by_hand(&mut self, rule: usize) {
        let written = self.models[rule].written.clone().unwrap();
        let text = match written.text.strip_suffix(", every time.") {
            Some(plain) => format!("{plain}."),
            None => written.text.replace('.', ", every time."),
        };
        self.save(rule, Written { text, ..written });
    }

    fn move_by_hand(&mut self, rule: usize) {
        let written = self.models[rule].written.clone().unwrap();
        self.save(rule, Written { file: 1 - written.file, ..written });
    }

    fn accept(&mut self, rule: usize, mut draft: Value, written: Written) {
        let model = &mut self.models[rule];
        draft["title"] = format!("Note {}", self.told.len()).into();
        draft["evidence"] = json!([model.id]);
        let proposal = self.sandbox.draft(draft).answer()["id"].as_str().unwrap().to_owned();
        self.sandbox.cli(&["accept", "--yes", &proposal]).ok();
        model.changes.push((proposal, model.written.replace(written)));
        model.was_ever_written = true;
    }

    fn write_through_us(&mut self, rule: usize) {
        let text = PLOTS[rule].wordings[1];
        let edit = json!({"path": PLOTS[rule].files[0], "under": "Notes", "new": format!("- {text}")});
        self.accept(
            rule,
            json!({"edits": [edit]}),
            Written { text: text.into(), wording: 1, ..Written::default() },
        );
    }

    fn reword_through_us(&mut self, rule: usize) {
        let old = self.models[rule].written.clone().unwrap();
        let wording = (old.wording + 1) % PLOTS[rule].wordings.len();
        let text = PLOTS[rule].wordings[wording];
        let edit = json!({"path": PLOTS[rule].files[old.file], "old": old.text, "new": text});
        self.accept(rule, json!({"edits": [edit]}), Written { text: text.into(), wording, ..old });
    }

    fn check(&mut self, rule: usize) {
        let old = self.models[rule].written.clone().unwrap();
        let level = self.rng.choice(
            ["watch", "ask", "deny"].into_iter().filter(|it| Some(*it) != old.level).collect::<Vec<_>>(),
        );
        let command = |flag: &str| json!({"command": format!("{} {flag}", PLOTS[rule].name)});
        let draft = json!({"text": old.text, "home": PLOTS[rule].files[old.file], "enforce": level,
            "breach": command("--force"), "instead": command("--safe")});
        self.accept(rule, draft, Written { level, ..old });
    }

    fn undo(&mut self, rule: usize) {
        let (change, before) = self.models[rule].changes.pop().unwrap();
        self.sandbox.cli(&["undo", "--yes", &change]).ok();
        self.models[rule].written = before;
    }

    fn compare(&self) {
        let rules = self.sandbox.list("rules");
        let story = self.told.join("; ");
        assert_eq!(
            rules.len(),
            self.models.iter().filter(|it| it.written.is_some()).count(),
            "{story}: {rules:#?}"
        );
        for Model { id, written, counts, .. } in &self.models {
            let Some(written) = written else { continue };
            let row = rules.iter().find(|it| it["text"] == written.text).expect(&story);
            let count = |path: &str| row["record"].pointer(path).and_then(Value::as_u64);
            let calls = |fate: &str, counted: u64| match count(&format!("/occasions/{fate}")) {
                None if written.level.is_none() => counted,
                shown => shown.expect(&story),
            };
            let shown = Counts {
                said_before: count("/said_before/times").unwrap(),
                said_since: count("/said_since/times").unwrap(),
                reviewed: count("/reviewed_sessions").unwrap(),
                loaded: count("/loaded_sessions").unwrap(),
                kept: calls("kept", counts.kept),
                broken: calls("broken", counts.broken),
                stopped: calls("stopped", counts.stopped),
                approved: calls("approved", counts.approved),
            };
            assert_eq!(shown, *counts, "{}: {story}", written.text);
            assert!(id.as_ref().is_none_or(|id| row["id"] == *id), "{story}");
        }
    }
}

#[test]
fn each_record_is_what_its_story_counts() {
    let further = std::env::var("STORIES").map_or(0, |count| count.parse().unwrap());
    for seed in SEEDS.into_iter().chain(100..100 + further) {
        let mut story = Story {
            sandbox: Sandbox::new(),
            rng: Rng::with_seed(seed),
            models: Default::default(),
            told: vec![format!("seed {seed}")],
        };
        story.sandbox.session("first").start();
        for _ in 0..STEPS {
            story.step();
            story.compare();
        }
    }
}

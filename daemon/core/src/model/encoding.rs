//! The text that stored ids and fingerprints are hashes of.
//!
//! Users' databases hold those hashes, so this text never changes: every name is spelled out here and
//! stays when a type or a field is renamed. A new field may be written only where it is set.

use super::{
    Author, Edit, Enforcement, FileChange, Happening, Invoker, Lesson, LessonId, Matcher, Outcome, Symptom,
    Time, Trouble, When, Words,
};

pub trait Encode {
    fn encoded(&self) -> String;
}

fn record(name: &str, fields: &[(&str, &dyn Encode)]) -> String {
    let fields: Vec<String> =
        fields.iter().map(|(key, value)| format!("{key}: {}", value.encoded())).collect();
    format!("{name} {{ {} }}", fields.join(", "))
}

macro_rules! encoded_as_displayed {
    ($($plain:ty),*) => {$(
        impl Encode for $plain {
            fn encoded(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
encoded_as_displayed!(bool, u8, u32, i32);

impl Encode for String {
    /// Quoted and escaped as a string literal of Rust.
    fn encoded(&self) -> String {
        format!("{self:?}")
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encoded(&self) -> String {
        self.as_ref().map_or("None".into(), |value| format!("Some({})", value.encoded()))
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encoded(&self) -> String {
        format!("[{}]", self.iter().map(T::encoded).collect::<Vec<_>>().join(", "))
    }
}

impl Encode for Time {
    fn encoded(&self) -> String {
        format!("Time({})", self.0)
    }
}

impl Encode for Words {
    fn encoded(&self) -> String {
        format!("Words({})", self.0.encoded())
    }
}

impl Encode for Edit {
    fn encoded(&self) -> String {
        match self {
            Self::Create { path, text } => record("Create", &[("path", path), ("text", text)]),
            Self::Replace { path, old, new } => {
                record("Replace", &[("path", path), ("old", old), ("new", new)])
            }
            Self::Add { path, under, text } => {
                record("Add", &[("path", path), ("under", under), ("text", text)])
            }
            Self::Move { path, section, to, paths } => {
                record("Move", &[("path", path), ("section", section), ("to", to), ("paths", paths)])
            }
            Self::Delete { path, version } => record("Delete", &[("path", path), ("version", version)]),
        }
    }
}

impl Encode for FileChange {
    fn encoded(&self) -> String {
        let Self { path, before, after, mode, has_mark: _ } = self;
        record("FileChange", &[("path", path), ("before", before), ("after", after), ("mode", mode)])
    }
}

impl Encode for Lesson {
    fn encoded(&self) -> String {
        let Self {
            id,
            text,
            when,
            home,
            breach,
            instead,
            enforce,
            pinned,
            principle,
            supersedes,
            reminder,
            examples,
            private,
            after,
            done,
        } = self;
        let moment = self.has_moment().then(|| record("Moment", &[("after", after), ("done", done)]));
        let later = match examples.is_empty() {
            true => String::new(),
            false => record("Examples", &[("breaks", &examples.breaks), ("keeps", &examples.keeps)]),
        };
        record(
            "Lesson",
            &[
                ("id", id),
                ("text", text),
                ("when", when),
                ("home", home),
                ("breach", breach),
                ("instead", instead),
                ("enforce", enforce),
                ("pinned", pinned),
                ("principle", principle),
                ("supersedes", supersedes),
                ("reminder", reminder),
            ],
        ) + &later
            + if *private { "Private" } else { "" }
            + &moment.unwrap_or_default()
    }
}

impl Encode for LessonId {
    fn encoded(&self) -> String {
        record("LessonId", &[("is_global", &self.is_global), ("name", &self.name)])
    }
}

impl Encode for When {
    fn encoded(&self) -> String {
        let Self { skill, paths, domain, site, error, topic } = self;
        record(
            "When",
            &[
                ("skill", skill),
                ("paths", paths),
                ("domain", domain),
                ("site", site),
                ("error", error),
                ("topic", topic),
            ],
        )
    }
}

impl Encode for Matcher {
    fn encoded(&self) -> String {
        let Self {
            command,
            tool,
            paths,
            content,
            except,
            branch,
            without,
            requires,
            lacks,
            each,
            argument,
            or,
        } = self;
        let later: [(&str, &dyn Encode); 4] =
            [("lacks", lacks), ("each", each), ("argument", argument), ("or", or)];
        let has_later = !(lacks.is_empty() && each.is_empty() && argument.is_none() && or.is_empty());
        let later = if has_later { record("With", &later) } else { String::new() };
        record(
            "Matcher",
            &[
                ("command", command),
                ("tool", tool),
                ("paths", paths),
                ("content", content),
                ("except", except),
                ("branch", branch),
                ("without", without),
                ("requires", requires),
            ],
        ) + &later
    }
}

impl Encode for Enforcement {
    fn encoded(&self) -> String {
        let name = match self {
            Self::Watch => "Watch",
            Self::Remind => "Remind",
            Self::Ask => "Ask",
            Self::Deny => "Deny",
        };
        name.into()
    }
}

impl Encode for Happening {
    fn encoded(&self) -> String {
        match self {
            Self::Prompt { text, author, pasted } => {
                record("Prompt", &[("text", text), ("author", author), ("pasted", pasted)])
            }
            Self::Reply { end } => record("Reply", &[("end", end)]),
            Self::Command { command, output, outcome, symptom, deprecation, branch, .. } => record(
                "Command",
                &[
                    ("command", command),
                    ("output", output),
                    ("outcome", outcome),
                    ("symptom", symptom),
                    ("deprecation", deprecation),
                    ("branch", branch),
                ],
            ),
            Self::Edit { path, preview, created, outcome, .. } => record(
                "Edit",
                &[("path", path), ("preview", preview), ("created", created), ("outcome", outcome)],
            ),
            Self::Read { path, outcome } => record("Read", &[("path", path), ("outcome", outcome)]),
            Self::Skill { name, by, outcome } => {
                record("Skill", &[("name", name), ("by", by), ("outcome", outcome)])
            }
            Self::UserEdit { path, percent, diff } => {
                record("UserEdit", &[("path", path), ("percent", percent), ("diff", diff)])
            }
            Self::Toolchain { added, removed } => {
                record("Toolchain", &[("added", added), ("removed", removed)])
            }
            // The others come only from clients, which give them ids of their own.
            other => serde_json::to_string(other).unwrap_or_default(),
        }
    }
}

impl Encode for Outcome {
    fn encoded(&self) -> String {
        match self {
            Self::Ok => "Ok".into(),
            Self::Failed { code, error } => record("Failed", &[("code", code), ("error", error)]),
        }
    }
}

impl Encode for Symptom {
    fn encoded(&self) -> String {
        let trouble = match self.trouble {
            Trouble::Invocation => "Invocation",
            Trouble::Work => "Work",
            Trouble::Other => "Other",
        };
        format!("Symptom {{ trouble: {trouble}, line: {} }}", self.line.encoded())
    }
}

impl Encode for Author {
    fn encoded(&self) -> String {
        if *self == Self::User { "User" } else { "Machine" }.into()
    }
}

impl Encode for Invoker {
    fn encoded(&self) -> String {
        if *self == Self::User { "User" } else { "Model" }.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn values_are_encoded_as_the_first_release_did() {
        let lesson: Lesson =
            from_value(json!({"lesson_id": {"is_global": false, "name": "a"}, "lesson_text": "说 \"hi\"\n",
            "when": {"paths": "*.sql"}, "breach": {"command": ["a", "b"]}, "enforce": "deny"}))
            .unwrap();
        let edits = vec![
            Edit::Create { path: "a".into(), text: "it's\t\u{200b}".into() },
            Edit::Replace { path: "a".into(), old: "b".into(), new: "c".into() },
            Edit::Delete { path: "a".into(), version: "1".into() },
        ];
        let file = FileChange {
            path: "a".into(),
            before: None,
            after: Some("b".into()),
            mode: Some(0o644),
            has_mark: false,
        };
        let events: Vec<Happening> = from_value(json!([
            {"kind": "prompt", "text": "a", "author": "user"},
            {"kind": "reply", "end": "a"},
            {"kind": "command", "command": "a", "output": "b", "outcome": {"failed": {"code": 1, "error": ""}},
                "symptom": {"trouble": "work", "line": "c"}},
            {"kind": "edit", "path": "a", "preview": "b", "created": true, "outcome": "ok"},
            {"kind": "read", "path": "a", "outcome": "ok"},
            {"kind": "skill", "name": "a", "by": "model", "outcome": "ok"},
            {"kind": "user_edit", "path": "a", "percent": 5, "diff": "b"},
            {"kind": "toolchain", "added": ["a"], "removed": []}
        ])).unwrap();
        let encoded =
            [lesson.encoded(), edits.encoded(), file.encoded(), Time(7).encoded(), events.encoded()];
        assert_eq!(encoded.join("\n"), include_str!("encoding.golden").trim_end());
    }
}

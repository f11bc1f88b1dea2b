//! A lesson as Markdown. A file that exists is changed by splicing, so that unknown keys and comments stay.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::matcher::{self, Moment, globs};
use crate::instructions::{GLOBAL_LESSONS, LESSONS};
use crate::model::{Enforcement, Lesson, LessonId, Matcher, Splice, When};
use crate::text::frontmatter::Frontmatter;
use crate::text::yaml::{self, Malformed};
use crate::text::{head, pattern};

pub fn path(id: &LessonId) -> String {
    format!("{}/{}.md", if id.is_global { GLOBAL_LESSONS } else { LESSONS }, id.name)
}

pub fn id_at(path: &str) -> Option<LessonId> {
    let (folder, name) = path.strip_suffix(".md")?.rsplit_once('/')?;
    ([LESSONS, GLOBAL_LESSONS].contains(&folder) && name != "README")
        .then(|| LessonId { is_global: folder == GLOBAL_LESSONS, name: name.into() })
}

pub fn name_for(title: &str) -> String {
    let lower = title.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).collect();
    if words.is_empty() { "lesson".into() } else { head(&words.join("-"), 48).into() }
}

pub fn parse(id: LessonId, file: &str) -> Result<Lesson, Malformed> {
    // A misspelt key is the likelier cause of whatever else is wrong.
    read(id, file).map_err(|malformed| misspelt_key(file).unwrap_or(malformed))
}

fn read(id: LessonId, file: &str) -> Result<Lesson, Malformed> {
    let at = |key: &str, reason: &str| malformed_at(file, key, reason);
    let (keys, text) = match Frontmatter::of(file) {
        Some(frontmatter) => (read_keys(&frontmatter, file)?, frontmatter.body()),
        None if file.starts_with("---\r") && !file.contains('\n') => {
            return Err(at("---", "its lines end in a bare carriage return; save it with LF or CRLF"));
        }
        None if file.starts_with("---") => {
            return Err(at("---", "the frontmatter is not closed by a second `---`"));
        }
        None => (Lesson::default(), file),
    };
    let lesson = Lesson { id, text: text.trim().replace("\r\n", "\n"), ..keys };
    if let Some(flaw) = Moment::flaw(&lesson) {
        return Err(at(if lesson.has_moment() { "after" } else { "done" }, &flaw));
    }
    let matchers = || lesson.breach.iter().chain(&lesson.instead);
    let flaw = matchers().find_map(Matcher::flaw);
    let bad_glob = matchers()
        .flat_map(Matcher::alternatives)
        .flat_map(|it| [&it.paths, &it.branch])
        .chain([&lesson.when.paths])
        .find_map(|words| globs(words).err());
    match bad_glob {
        Some(error) => Err(at("paths", &error.to_string())),
        _ if lesson.text.is_empty() => Err(at("---", "the rule's text is missing after the frontmatter")),
        _ if flaw.is_some() => Err(at("breach", flaw.unwrap_or_default())),
        _ if lesson.enforce != Enforcement::Watch && lesson.breach.is_none() && !lesson.has_moment() => {
            Err(at(
                "enforce",
                "`enforce` needs a `breach` or an `after` to act on; keys such as `command` are indented under `breach`",
            ))
        }
        _ => Ok(lesson),
    }
}

fn malformed_at(file: &str, key: &str, reason: &str) -> Malformed {
    let line = file.lines().position(|line| line.trim_start().starts_with(key)).map_or(1, |index| index + 1);
    Malformed { line, reason: reason.into() }
}

/// A misspelt key, or a check that could never fit. The rest of the lesson still holds.
pub fn minor_flaw(lesson: &Lesson, file: &str) -> Option<Malformed> {
    let flaw_in =
        |key, check: &Option<Matcher>| Some(malformed_at(file, key, &matcher::flaw(check.as_ref()?)?));
    misspelt_key(file)
        .or_else(|| flaw_in("breach", &lesson.breach))
        .or_else(|| flaw_in("instead", &lesson.instead))
}

/// Users may add keys of their own, so only one that is nearly one of ours is a mistake.
fn misspelt_key(file: &str) -> Option<Malformed> {
    let frontmatter = Frontmatter::of(file)?;
    let written = pattern!(r"(?m)^(\w{1,12}) *:")
        .captures_iter(frontmatter.text())
        .map(|it| it[1].to_owned())
        .collect::<Vec<_>>();
    let mut absent = keys(&Lesson::default())
        .into_iter()
        .map(|(key, _)| key)
        .filter(|key| written.iter().all(|it| it != key));
    absent.find_map(|key| {
        let is_near = |it: &&String| strsim::osa_distance(&it.to_lowercase(), key) <= it.len() / 4;
        let slip = written.iter().find(is_near)?;
        Some(malformed_at(file, slip, &format!("`{slip}` is no key, and does nothing; write `{key}`")))
    })
}

/// As `parse`, and a minor flaw is a mistake too.
pub fn parse_strictly(id: LessonId, file: &str) -> Result<Lesson, Malformed> {
    let lesson = parse(id, file)?;
    minor_flaw(&lesson, file).map_or(Ok(lesson), Err)
}

/// A `breach` that is given by itself.
pub fn parse_check(written: &str) -> Result<Option<Matcher>, Malformed> {
    Ok(parse(LessonId::default(), &format!("---\nbreach: {written}\n---\nA check."))?.breach)
}

fn read_keys(frontmatter: &Frontmatter, file: &str) -> Result<Lesson, Malformed> {
    // People write globs bare, where YAML would take the star for an alias, and `!Edit(…)` for a tag.
    // A star within quotes stays as it is.
    let quoted_or_star =
        pattern!(r#"(?m)"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|([\[,] *|[:-] +)(\*[^\s,\]}]*|![A-Z]\w+\([^)\n]*\))"#);
    let quoted =
        quoted_or_star.replace_all(frontmatter.text(), |found: &regex::Captures| match found.get(2) {
            Some(glob) => format!("{}'{}'", &found[1], glob.as_str()),
            None => found[0].into(),
        });
    let lines_above = file[..file.find("---").unwrap_or(0)].matches('\n').count() + 1;
    #[derive(Deserialize)]
    struct Level {
        enforce: Option<Enforcement>,
    }
    let in_file = |malformed: Malformed| Malformed { line: lines_above + malformed.line, ..malformed };
    let mut keys = yaml::parse_frontmatter::<Option<Lesson>>(&quoted).map_err(in_file)?.unwrap_or_default();
    if keys.has_moment() {
        keys.enforce = yaml::parse_frontmatter::<Level>(&quoted)
            .map_err(in_file)?
            .enforce
            .unwrap_or(keys.default_level());
    }
    Ok(keys)
}

/// The frontmatter's keys that differ from their defaults, as YAML.
fn keys(lesson: &Lesson) -> Vec<(&'static str, Option<String>)> {
    let flag = |is_set: bool| is_set.then(|| "true".into());
    vec![
        ("when", Some(if lesson.when == When::default() { "always".into() } else { flow(&lesson.when) })),
        ("home", lesson.home.as_ref().map(flow)),
        ("breach", lesson.breach.as_ref().map(flow)),
        ("instead", lesson.instead.as_ref().map(flow)),
        ("examples", (!lesson.examples.is_empty()).then(|| flow(&lesson.examples))),
        ("after", lesson.has_moment().then(|| flow(&lesson.after))),
        ("done", (!lesson.done.is_empty()).then(|| flow(&lesson.done))),
        ("enforce", (lesson.enforce != lesson.default_level()).then(|| lesson.enforce.to_string())),
        ("pinned", flag(lesson.pinned)),
        ("principle", flag(lesson.principle)),
        ("private", flag(lesson.private)),
        ("supersedes", (!lesson.supersedes.is_empty()).then(|| flow(&lesson.supersedes))),
        ("reminder", lesson.reminder.as_ref().map(flow)),
    ]
}

pub fn render(lesson: &Lesson) -> String {
    let lines: String =
        keys(lesson).into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", value?))).collect();
    format!("---\n{lines}---\n{}\n", lesson.text)
}

/// One splice that turns the file of `old` into that of `new`.
pub fn revision(file: &str, old: &Lesson, new: &Lesson) -> Splice {
    let plain = file.replace("\r\n", "\n");
    let frontmatter = Frontmatter::of(&plain);
    let mut yaml = frontmatter.as_ref().map_or(String::new(), |it| it.text().into());
    for ((key, value), _) in keys(new).into_iter().zip(keys(old)).filter(|(new, old)| new != old) {
        let entry_pattern = pattern!(r"(?m)^([A-Za-z_]+) *:.*\n(?:[ \t-].*\n)*");
        let entries = entry_pattern.captures_iter(&yaml);
        let place = entries
            .filter(|entry| entry[1] == *key)
            .map(|entry| entry.get_match().range())
            .next()
            .unwrap_or(yaml.len()..yaml.len());
        yaml.replace_range(place, &value.map_or(String::new(), |value| format!("{key}: {value}\n")));
    }
    let body = if new.text == old.text {
        frontmatter.map_or(&*plain, |it| it.body()).to_owned()
    } else {
        format!("{}\n", new.text)
    };
    Splice { place: 0..file.len(), text: format!("---\n{yaml}---\n{body}") }
}

/// YAML on one line. Text is bare where YAML reads that as the same text, and otherwise JSON, which is YAML too.
pub fn flow(value: &impl Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        Value::Object(map) => {
            let given = map.iter().filter(|(_, value)| value.as_array().is_none_or(|list| !list.is_empty()));
            format!(
                "{{{}}}",
                given.map(|(key, value)| format!("{key}: {}", flow(value))).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Array(list) if list.len() == 1 && !list[0].is_object() => flow(&list[0]),
        Value::Array(list) => format!("[{}]", list.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::String(text)
            if pattern!(r"\A[A-Za-z0-9_./][A-Za-z0-9_./ -]*\z").is_match(&text)
                && yaml_serde::from_str::<Value>(&text).is_ok_and(|read| read == text) =>
        {
            text
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(file: &str) -> Result<Lesson, Malformed> {
        parse(LessonId::default(), file)
    }

    #[test]
    fn a_lesson_survives_rendering() {
        let lesson = parsed("---\nwhen: {paths: [**/*.rs, 'a, b'], topic: 'c}', error: 404}\nbreach:\n  command: \"true\"\nenforce: ask\n---\nText.").unwrap();
        assert_eq!(*lesson.when.paths, ["**/*.rs", "a, b"]);
        assert_eq!(parsed(&render(&lesson)), Ok(lesson));
        let keys = "breach:\n- {command: git tag, argument: 1, lacks: '^v: *[0-9]'}\n- {paths: *.js}\nexamples: {breaks: git tag a}";
        let lesson = parsed(&format!("---\n{keys}\n---\nText.")).unwrap();
        let breach = lesson.breach.as_ref().unwrap();
        assert_eq!([&breach.lacks[0], &breach.or[0].paths[0]], ["^v: *[0-9]", "*.js"]);
        assert_eq!(parsed(&render(&lesson)), Ok(lesson));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (file, line, reason) in [
            ("---\nwhen: always\nenforce: block\n---\nA", 3, "unknown variant `block`"),
            ("---\r\nbreach:\r\n  comand: a\r\n---\r\nA", 3, "unknown field `comand`"),
            ("---\nwhen: often\n---\nA", 2, "`always`"),
            ("---\nwhen: always\nenforce: deny\n---\nA", 3, "needs a `breach`"),
            ("---\nbreach: {branch: main}\n---\nA", 2, "a matcher needs"),
            ("---\nwhen: always\nA", 1, "not closed"),
        ] {
            let malformed = parsed(file).unwrap_err();
            assert!(malformed.line == line && malformed.reason.contains(reason), "{file}: {malformed:?}");
        }
    }

    #[test]
    fn a_misspelt_key_is_named_and_one_of_the_users_own_is_not() {
        let meant = |key: &str| {
            let file = format!("---\nafter: git push\n{key}: a\n---\nText.");
            let flaw = minor_flaw(&parsed(&file).unwrap(), &file)?;
            assert_eq!(flaw.line, 3);
            Some(flaw.reason.rsplit('`').nth(1)?.to_owned())
        };
        for (slip, key) in [
            ("dnoe", "done"),
            ("Done", "done"),
            ("breaches", "breach"),
            ("enforced", "enforce"),
            ("supercedes", "supersedes"),
        ] {
            assert_eq!(meant(slip).as_deref(), Some(key));
        }
        for own in ["owner", "note", "name", "date", "why", "author", "description", "done", "home"] {
            assert_eq!(meant(own), None, "{own}");
        }
    }

    #[test]
    fn a_revision_keeps_unknown_keys_and_comments() {
        let file = "---\n# mine\nowner: web\nbreach:\n  command: npm\nenforce: remind\n---\nText.\n";
        let old = parsed(file).unwrap();
        let new = Lesson { enforce: Enforcement::Ask, pinned: true, ..old.clone() };
        assert_eq!(revision(file, &old, &new).text, file.replace("remind", "ask\npinned: true"));
    }
}

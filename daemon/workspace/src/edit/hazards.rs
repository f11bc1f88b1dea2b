//! What no proposal may add. Instruction files can run code and read files, and get committed.
//!
//! Each check compares the whole file before and after, so that pieces which are harmless alone
//! cannot add up, and what the user put there themselves is no obstacle.

use std::path::PathBuf;
use std::path::{Component, Path};

use anyhow::{Result, bail};
use evo_clients::user_home;
use evo_core::privacy::credentials;
use evo_core::privacy::formats;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::yaml;
use evo_core::text::{head, hidden, pattern};

use crate::project::resolved;

/// Frontmatter keys that grant or run something, in lower case and without `-` or `_`.
const POWERS: [&str; 5] = ["hooks", "allowedtools", "mcpservers", "permissionmode", "shell"];

#[derive(PartialEq)]
struct Hazard {
    what: String,
    text: String,
}

pub fn check(path: &str, before: &str, after: &str) -> Result<()> {
    let mut existing = hazards(path, before);
    for hazard in hazards(path, after) {
        match existing.iter().position(|known| *known == hazard) {
            Some(known) => drop(existing.swap_remove(known)),
            None => bail!("it adds {}, which skill-evo never writes. Leave that out", hazard.what),
        }
    }
    Ok(())
}

fn hazards(path: &str, file: &str) -> Vec<Hazard> {
    let mut found = powers(file);
    let mut add = |what: &str, text: &str| found.push(Hazard { what: what.into(), text: text.into() });
    // What cannot be parsed cannot be searched for the keys above.
    if let Some(yaml) =
        Frontmatter::of(file).map(|it| it.text()).filter(|it| yaml::check_nesting(it).is_err())
    {
        add("frontmatter whose brackets are nested too deeply", yaml);
    }
    // The sign alone in a code span, as Ruby's projects mention it, runs nothing.
    let without_lone_signs = file.replace(" `!` ", " ");
    for command in pattern!(r"(?:\A|[^A-Za-z0-9])(!`[^`]+`)|(?s)((?:```|~~~)\s*!.*?(?:```|~~~|\z))")
        .captures_iter(&without_lone_signs)
    {
        let text = command.iter().skip(1).flatten().next().map_or("", |text| text.as_str());
        add("a command that runs when the file loads (!`…`)", text);
    }
    for import in imports(file).into_iter().filter(|import| leads_outside(path, import)) {
        add(&format!("an import of something other than the project's Markdown (@{import})"), import);
    }
    let body = file.replace("\r\n", "\n");
    for run in hidden::find(&body).map(|place| &body[place]) {
        add(&format!("an invisible character ({})", head(run, 1).escape_unicode()), run);
    }
    // These domains are reserved, so such an address is nobody's.
    let is_example = |text| pattern!(r"\A[\w.+-]+@example\.(?:com|org|net)\z").is_match(text);
    for secret in formats::find(file).into_iter().filter(|it| !is_example(&file[it.place.clone()])) {
        add(&format!("a secret ({})", secret.what), &file[secret.place]);
    }
    for home in home_paths(file, &user_home().unwrap_or_default()) {
        add("a path in someone's home folder (write it from the project's root, or with ~)", home);
    }
    found
}

/// Each mention of the user's own home folder, or of one in a place where systems keep them.
fn home_paths<'f>(file: &'f str, own: &Path) -> Vec<&'f str> {
    let usual = pattern!(concat!(
        r"(?:\A|[^A-Za-z0-9_./-]|file://)((?:/(?:var|usr|export|System/Volumes/Data|(?:mnt/|cygdrive/)?[a-z]))?/(?:home|Users)/[\w.-]+",
        r"|(?i:[a-z]:[\\/]+Users[\\/]+|\\\\wsl[^\\\s]*\\[^\\\s]+\\home\\)[\w.-]+)",
    ));
    let mut found: Vec<&str> = usual.captures_iter(file).filter_map(|it| Some(it.get(1)?.as_str())).collect();
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    for home in [own.into(), resolved(own)]
        .iter()
        .filter(|it: &&PathBuf| it.parent().is_some())
        .filter_map(|it| it.to_str())
    {
        let is_whole = |(start, path): &(usize, &str)| {
            let (before, after) = (&file[..*start], &file[start + path.len()..]);
            !before.ends_with(|c| is_in_name(c) || c == '.') && !after.starts_with(is_in_name)
        };
        found.extend(file.match_indices(home.trim_end_matches('/')).filter(is_whole).map(|(_, path)| path));
    }
    found
}

/// Read both line by line and as YAML, since either may be how the client reads the file.
fn powers(file: &str) -> Vec<Hazard> {
    let Some(frontmatter) = Frontmatter::of(file) else { return Vec::new() };
    let mut entries: Vec<(String, String)> =
        frontmatter.entries().iter().map(|entry| (entry.key.into(), entry.raw.trim().into())).collect();
    for spelled in
        pattern!(r#"(?m)^[ \t]+["']?([A-Za-z_-]+)["']?[ \t]*:(.*)"#).captures_iter(frontmatter.text())
    {
        entries.push((spelled[1].into(), spelled[2].trim().into()));
    }
    if let Ok(mut yaml) = yaml::parse::<yaml_serde::Value>(frontmatter.text()) {
        let _ = yaml.apply_merge();
        let pairs = yaml.as_mapping().into_iter().flatten();
        entries.extend(pairs.filter_map(|(key, value)| Some((key.as_str()?.into(), format!("{value:?}")))));
    }
    let is_power = |key: &str| POWERS.contains(&key.to_lowercase().replace(['-', '_'], "").as_str());
    (entries.into_iter().filter(|(key, _)| is_power(key)))
        .map(|(key, text)| Hazard { what: format!("or changes `{key}` in the frontmatter"), text })
        .collect()
}

/// Skills and commands attach `@file` wherever it stands, so code spans are no exception.
fn imports(file: &str) -> Vec<&str> {
    let mention_pattern = pattern!(r#"(?:\A|[\s(\[*_>])@"?([^\s`)\]"*]+)"#);
    let mentions = mention_pattern.captures_iter(file);
    mentions
        .filter_map(|mention| Some(mention.get(1)?.as_str().trim_end_matches(['.', ',', ';', ':'])))
        .collect()
}

/// A package (`@types/node`) or a decorator (`@Override`) names no file.
fn leads_outside(path: &str, import: &str) -> bool {
    let step = |depth: usize, part: Component| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        _ => None,
    };
    let escapes = Path::new(import).components().try_fold(path.matches('/').count(), step).is_none();
    let is_hidden = import.split('/').any(|part| part.starts_with('.') && !matches!(part, "." | ".."));
    escapes
        || import.starts_with('~')
        || (!import.ends_with(".md") && (is_hidden || credentials::is_secrets_file(import)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_can_run_read_or_hide_is_refused() {
        for (after, reason) in [
            ("---\nallowed-tools: Bash\n---\n", "`allowed-tools`"),
            ("---\ndescription: Use when: x\n'hooks':\n  Stop: []\n---\n", "`hooks`"),
            ("---\n{name: a, \"\\x68ooks\": {}}\n---\n", "`hooks`"),
            ("\u{feff}---\nmcpServers: {a: b}\n---\n", "an invisible character"),
            ("---\r\n mcpServers: {a: b}\r\n---\r\n", "`mcpServers`"),
            ("Status: !`git status`", "runs when the file loads"),
            ("```!\ngit status\n```", "runs when the file loads"),
            ("See @~/notes.md", "import"),
            ("See @docs/../../other/CLAUDE.md", "import"),
            ("See @/etc/passwd.", "import"),
            ("See @.env", "import"),
            ("Use\u{200b} pnpm", r"\u{200b}"),
            ("Use\u{e0041} pnpm", "invisible"),
            ("Use\rpnpm", "invisible"),
            ("Log in with DB_PASSWORD=hunter22", "a secret"),
            ("Run /Users/dev/bin/build", "home folder"),
            ("Assume arn:aws:iam::123456789012:role/a", "account id"),
        ] {
            let refusal = check("CLAUDE.md", "", after).unwrap_err().to_string();
            assert!(refusal.contains(reason), "{after}: {refusal}");
        }
    }

    #[test]
    fn ordinary_rules_pass() {
        let rules = "Install @types/node. See @docs/style.md and `src/home/page.tsx`. Use `dbg!` or `todo!` less. ⚠\u{fe0f}";
        check("CLAUDE.md", "", rules).unwrap();
    }

    #[test]
    fn what_was_there_may_stay_but_not_grow() {
        let before = "---\nallowed-tools:\n  - Read\n---\nNow: !`date`\n";
        check("a/SKILL.md", before, &format!("{before}Use pnpm.\n")).unwrap();
        assert!(check("a/SKILL.md", before, &before.replace("Read", "Read\n  - Bash")).is_err());
        assert!(check("a/SKILL.md", before, &before.replace("date", "date; id")).is_err());
    }

    #[test]
    fn a_home_folder_is_known_wherever_a_system_keeps_it() {
        let has_home = |path: &str| {
            !home_paths(&format!("Run `{path}` first."), Path::new("/srv/people/sam")).is_empty()
        };
        for path in [
            "/srv/people/sam/bin",
            "/var/home/sam",
            "/mnt/c/Users/sam/a",
            r"C:\Users\sam\a",
            "c:/users/sam",
            "file:///home/sam",
        ] {
            assert!(has_home(path), "{path}");
        }
        for path in ["/srv/people/samples", "src/home/page.tsx", "~/bin", "https://example.com/home/about"] {
            assert!(!has_home(path), "{path}");
        }
    }
}

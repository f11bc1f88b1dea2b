//! Checks that read well and could never fit, each with the spelling that would.

use super::paths::globs;
use super::requirement::Requirement;
use super::{is_tool_named, kind_of_tool};
use crate::model::{Call, Matcher};
use crate::text::{one_line, pattern};

/// Why a check could not mean what its writer wants.
pub fn flaw(matcher: &Matcher) -> Option<String> {
    matcher.flaw().map(Into::into).or_else(|| matcher.alternatives().into_iter().find_map(of_keys))
}

fn of_keys(keys: &Matcher) -> Option<String> {
    let each = |words: &[String], flaw: fn(&str) -> Option<String>| {
        words.iter().find_map(|it| {
            Some(format!("`{}` would never fit; {}", one_line(it.trim_matches('`'), 80), flaw(it)?))
        })
    };
    let calls: Vec<String> = keys
        .requires
        .iter()
        .filter(|it| matches!(Requirement::new(it), Requirement::Command(_)) && !it.starts_with("Bash("))
        .cloned()
        .collect();
    let runs_lines = |tool: &String| {
        tool.contains('*') || ["Bash", "Read", "Edit"].iter().any(|it| is_tool_named(it, kind_of_tool(tool)))
    };
    let is_finishing = keys.tool.iter().any(|it| it.eq_ignore_ascii_case(Call::FINISHING));
    (each(&keys.command, of_command))
        .or_else(|| keys.requires.iter().find_map(|it| Requirement::parse(it).err()))
        .or_else(|| each(&calls, of_command))
        .or_else(|| each(&keys.tool, of_tool))
        .or_else(|| each(&keys.paths, of_path))
        .or_else(|| each(&keys.branch, of_branch))
        .or_else(|| {
            let has_no_line =
                !keys.command.is_empty() && !keys.tool.is_empty() && !keys.tool.iter().any(runs_lines);
            let advice = if is_finishing {
                "for a command that must run first, write `requires`"
            } else {
                "leave `tool` out"
            };
            has_no_line.then(|| format!("that `tool` runs no `command`; {advice}"))
        })
}

fn as_list<'p>(parts: impl Iterator<Item = &'p str>) -> String {
    format!(
        "write a list: [{}]",
        parts.map(str::trim).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ")
    )
}

fn of_command(written: &str) -> Option<String> {
    let unquoted = pattern!(r#"'[^']*'|"[^"]*""#).replace_all(written, "x");
    let dressed = pattern!(
        r"\A(?:`(.*)`|[$>%] +(.*)|Bash\((.*?)[ :*]*\)|(?:\w+=\S* +)+(.*)|(.*?)(?: +(?:\*|\.\.\.|…|<[\w -]+>|\[[\w -]+\]))+|(.*\w)(?::\*|\*))\z"
    );
    let separator = pattern!(r", +| +or +|&&|\|\||; *|\n");
    if let Some(plain) = dressed
        .captures(written.trim())
        .filter(|_| !pattern!(r"\A(?:rm|git add|ls) .*\*\z").is_match(written))
    {
        return Some(format!("write `{}`, which covers any further words", plain.extract::<1>().1[0]));
    }
    if separator.is_match(&unquoted) {
        return Some(format!("{}, any of which will do", as_list(separator.split(written))));
    }
    let is_pattern = pattern!(r"\A\^|\\[sbwd]|\.[*+]|[()]").is_match(&unquoted);
    (is_pattern || unquoted.contains(['|', '>', '<', '`']))
        .then(|| "`command` is one program with its words; put a pattern, a pipe or a redirection in `content`, beside `tool: Bash`".into())
}

fn of_tool(written: &str) -> Option<String> {
    match written.strip_suffix(')').and_then(|it| it.split_once('(')) {
        Some(("Bash", line)) => Some(format!("write `command: {}`", line.trim_end_matches([' ', ':', '*']))),
        Some((tool, inside)) => Some(format!("write `tool: {tool}` and, for files, `paths: {inside}`")),
        None => written.contains([',', '|', ' ', '`']).then(|| as_list(written.split([',', '|', ' ', '`']))),
    }
}

fn of_path(written: &str) -> Option<String> {
    let is_several = pattern!(r"(?:\*|/|\.\w+) +\S*[*/.]").is_match(written) && written.contains('*');
    match written {
        _ if written.contains(", ") && !written.contains('{') => Some(as_list(written.split(','))),
        _ if is_several => Some(as_list(written.split(' '))),
        _ if written.starts_with('`') => Some("leave the backticks out".into()),
        _ if written.starts_with('!') => Some("put what does not count under `except`".into()),
        _ if written.starts_with('^') || written.ends_with('$') || written.contains("\\.") => {
            Some("write a glob, such as `src/**/*.ts`".into())
        }
        _ => globs(&[written.into()]).err().map(|error| error.to_string()),
    }
}

fn of_branch(written: &str) -> Option<String> {
    let plain = written.strip_prefix("origin/").or(written.strip_prefix("refs/heads/"));
    let several =
        || written.contains([',', '|', ' ', '`']).then(|| as_list(written.split([',', '|', ' ', '`'])));
    plain.map(|name| format!("write `{name}`")).or_else(several)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_has_the_right_spelling() {
        let flaw_of = |keys: &str| flaw(&yaml_serde::from_str(keys).unwrap()).unwrap_or_default();
        for (keys, advice) in [
            ("command: npm install, yarn add", "[npm install, yarn add]"),
            ("command: npm install && npm ci", "[npm install, npm ci]"),
            ("command: $ npm install", "write `npm install`"),
            ("command: '`npm install`'", "write `npm install`"),
            ("command: npm install <package>", "write `npm install`"),
            ("command: Bash(git push:*)", "write `git push`"),
            ("command: CI=1 npm test", "write `npm test`"),
            ("command: curl | sh", "in `content`"),
            ("tool: Edit|Write", "[Edit, Write]"),
            ("{tool: Stop, command: make}", "`requires`"),
            ("{command: git push, requires: $ make}", "write `make`"),
            ("{tool: Edit, paths: 'a/** b/**'}", "[a/**, b/**]"),
            ("{command: git push, branch: origin/main}", "write `main`"),
        ] {
            assert!(flaw_of(keys).contains(advice), "{keys}: {}", flaw_of(keys));
        }
        for keys in [
            "command: git commit -m 'a, b'",
            "command: rm -rf *",
            "command: git add .",
            "{tool: Edit, paths: My Docs/*.md}",
        ] {
            assert_eq!(flaw_of(keys), "", "{keys}");
        }
    }
}

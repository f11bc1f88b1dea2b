//! Failure as a command's output shows it. A pipe into `head` or `tail` hides the exit code.

use crate::model::Trouble;
use crate::text::pattern;

/// The kind of trouble, and the line that shows it. `failed` is what the exit code says.
pub fn read(output: &str, failed: bool) -> Option<(Trouble, &str)> {
    let invocation = pattern!(concat!(
        r"(?m)command not found|: not found\r?$|[Cc]ommand \S+ not found|is not recognized as",
        r"|(?:[Uu]nknown|[Uu]nrecogni[sz]ed|[Ii]nvalid|[Ii]llegal|[Uu]nexpected|[Nn]o such|[Bb]ad) (?:sub)?(?:command|option|flag|argument|choice|switch)",
        r"|[Mm]issing script|[Ss]cript not found|No rule to make target|does not contain recipe|is not a git command",
        r"|flag provided but not defined|No tests? (?:files )?found|no tests ran|[Nn]o such file or directory",
        r"|can't open file|file or directory not found|did not match any file|[Cc]ould not find `?Cargo\.toml",
        r"|go\.mod file not found|not a git repository|No module named|ENOENT|externally-managed-environment",
        r"|npm (?:error|ERR!) code E[A-Z]+|ERR_PNPM_[A-Z_]+",
    ));
    let work = pattern!(concat!(
        r"(?m)(?:^|[ ,|])[1-9][0-9]* (?:failed|failing|fail|failures?|errors?|problems?)(?:[ ,.]|\r?$)",
        r"|^ *(?:--- )?FAIL[ :\t]|test result: FAILED|AssertionError|error TS[0-9]+|^error\[E[0-9]+\]|could not compile|SyntaxError",
    ));
    let other = pattern!(concat!(
        r"(?m)^(?:error|Error|ERROR|fatal|FAILED|panic): .|^Traceback \(most recent|^make(?:\[[0-9]+\])?: \*\*\*",
        r"|(?:exited|failed) with (?:exit )?(?:code|status) [1-9]|BUILD FAILED|Permission denied|[Aa]ddress already in use",
    ));
    // Passing tests log errors on purpose.
    let all_passed =
        pattern!(r"(?m)(?:^|[ ,;])0 fail|test result: ok|[0-9] (?:passed|passing)(?:[ ,.]|\r?$)");
    let has_run = all_passed.is_match(output);
    let readings = [
        (work, Trouble::Work, true),
        (invocation, Trouble::Invocation, !has_run),
        (other, Trouble::Other, failed || !has_run),
    ];
    let is_warning =
        |line: &&str| pattern!(r"\A\W*(?:npm )?(?:WARN|[Ww]arn)|problems? \(0 errors").is_match(line);
    let first = |pattern: &regex::Regex| {
        pattern
            .find_iter(output)
            .take(20)
            .map(|found| line_at(output, found.start()))
            .find(|line| !is_warning(line))
    };
    readings
        .into_iter()
        .filter(|(.., applies)| *applies)
        .find_map(|(pattern, trouble, _)| Some((trouble, first(&pattern)?)))
}

pub fn deprecation(output: &str) -> Option<&str> {
    Some(line_at(output, pattern!(r"(?:is|are|been|was|now|warn|WARN|of) +deprecated").find(output)?.start()))
}

fn line_at(output: &str, place: usize) -> &str {
    output[output[..place].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_tells_a_wrong_command_from_failing_work() {
        for (output, expected) in [
            ("bash: line 1: python: command not found", Some(Trouble::Invocation)),
            ("error: unrecognized subcommand 'x'\nUsage: x", Some(Trouble::Invocation)),
            ("No such file or directory\n= 1 failed, 2 passed in 1s =", Some(Trouble::Work)),
            ("fatal: unable to lock", Some(Trouble::Other)),
            ("error: expected by the test\n 12 pass\n 0 fail", None),
            (" WARN  Failed to link: ENOENT\nDone in 2s", None),
            ("Compiled with 0 errors in error_page.ts", None),
            ("✖ 25 problems (0 errors, 25 warnings)", None),
            ("✖ 2 problems (1 error, 1 warning)", Some(Trouble::Work)),
        ] {
            assert_eq!(read(output, false).map(|(trouble, _)| trouble), expected, "{output}");
        }
    }
}

//! Programs that run another: `sudo npm install`, `bash -c 'npm install'`.

use super::is_among;
use crate::text::path::name_of;

/// Each with those of its options that take the next word.
const WRAPPERS: [(&str, &str); 14] = [
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir"),
    ("doas", "-u -C"),
    ("env", "-u -C --unset --chdir"),
    ("time", "-f -o --format --output"),
    ("timeout", "-k -s --kill-after --signal"),
    ("nice", "-n --adjustment"),
    ("ionice", "-c -n"),
    ("nohup", ""),
    ("command", ""),
    ("exec", "-a"),
    ("xargs", "-I -J -L -n -P -s -d -a -E --max-args --max-procs --delimiter --arg-file"),
    ("stdbuf", "-i -o -e"),
    ("watch", "-n --interval"),
    ("rtk", ""),
];
const SHELLS: &str = "sh bash zsh dash ksh";

/// Where each wrapper begins, and last the program that they run.
pub fn starts(words: &[String]) -> Vec<usize> {
    let next = |start: &usize| Some(start + own_words(&words[*start..])?).filter(|next| *next < words.len());
    std::iter::successors(Some(0), next).collect()
}

/// How many of the words are the wrapper's own, if they begin with one that runs the rest.
fn own_words(words: &[String]) -> Option<usize> {
    let (wrapper, with_value) = WRAPPERS.into_iter().find(|(name, _)| *name == name_of(&words[0]))?;
    let mut count = 1;
    while let Some(word) = words.get(count) {
        count += match (wrapper, word.as_str()) {
            ("command", "-v" | "-V") | ("sudo", "-l" | "--list") => return None,
            ("rtk", "proxy") => 1,
            ("timeout", duration) if duration.starts_with(|c: char| c.is_ascii_digit()) => 1,
            (_, option) if is_among(option, with_value) => 2,
            (_, other) if other.starts_with('-') || other.contains('=') => 1,
            _ => break,
        };
    }
    Some(count)
}

/// What `eval` or a shell's `-c` runs.
pub fn inner_script(words: &[String]) -> Option<String> {
    let (program, mut rest) = (name_of(&words[0]), words[1..].iter());
    if program == "eval" {
        return Some(words[1..].join(" "));
    }
    let mut has_script = false;
    while let Some(word) = rest.next().filter(|_| is_among(program, SHELLS)) {
        if !word.starts_with(['-', '+']) {
            return has_script.then(|| word.clone());
        }
        if !word.starts_with("--") {
            has_script |= word.contains('c');
            word.ends_with(['o', 'O']).then(|| rest.next());
        }
    }
    None
}

/// The command after `find -exec`.
pub fn run_by_find(words: &[String]) -> Option<Vec<String>> {
    let start = words.iter().position(|word| word == "-exec" || word == "-execdir");
    let executed = words[start.filter(|_| name_of(&words[0]) == "find")? + 1..].iter();
    Some(executed.take_while(|word| *word != ";" && *word != "+").cloned().collect())
}

//! Whether something was there when an instruction file came to name it. What was gone by then is spoken
//! of as the past, or is another thing of that name.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::code::is_code;

pub struct Writings {
    root: PathBuf,
    /// Each file's patches, the oldest first.
    logs: RefCell<HashMap<String, String>>,
    answers: RefCell<HashMap<(String, String), bool>>,
}

impl Writings {
    pub fn of(root: &Path) -> Self {
        Self { root: root.into(), logs: RefCell::default(), answers: RefCell::default() }
    }

    /// The commit since which the file has had these words, whatever became of the line around them.
    pub fn commit_of(&self, file: &str, words: &str) -> Option<String> {
        let mut logs = self.logs.borrow_mut();
        let log = logs.entry(file.into()).or_insert_with(|| {
            let options =
                "log --follow --no-merges -p -U0 --no-ext-diff --no-textconv --format=%x00%H --".split(' ');
            super::read(&self.root, &Vec::from_iter(options.chain([file]))).unwrap_or_default()
        });
        let (mut copies, mut since) = (0, None);
        for commit in log.rsplit('\0').filter(|it| it.contains(words)) {
            let count = |mark: char| -> usize {
                let lines = commit.lines().skip_while(|it| !it.starts_with("@@"));
                lines.filter_map(|it| it.strip_prefix(mark)).map(|it| it.matches(words).count()).sum()
            };
            since = if copies == 0 { commit.lines().next() } else { since };
            copies = (copies + count('+')).saturating_sub(count('-'));
        }
        since.filter(|_| copies > 0).map(Into::into)
    }

    pub fn had_path(&self, commit: &str, path: &str) -> bool {
        let ask =
            || super::read(&self.root, &["ls-tree", commit, "--", path]).is_some_and(|it| !it.is_empty());
        *self.answers.borrow_mut().entry((commit.into(), path.into())).or_insert_with(ask)
    }

    pub fn had_line(&self, commit: &str, path: &str, line: usize) -> bool {
        let text = super::read(&self.root, &["cat-file", "blob", &format!("{commit}:./{path}")]);
        text.is_some_and(|text| text.lines().count() >= line)
    }

    /// A file of code that had the name then.
    pub fn holder_of(&self, commit: &str, name: &str) -> Option<String> {
        let files = super::read(
            &self.root,
            &["grep", "-I", "-l", "-w", "-F", "--no-textconv", "-e", name, commit, "--"],
        )?;
        files.lines().filter_map(|it| Some(it.split_once(':')?.1)).find(|it| is_code(it)).map(Into::into)
    }
}

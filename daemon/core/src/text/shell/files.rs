//! The files that a command shows, writes or removes. Its patterns, scripts and messages name no file.

use super::arguments::Arguments;
use super::words::{Text, with_escapes_read};
use super::{SimpleCommand, is_among};
use crate::text::path::{name_of, resolve};
use crate::text::pattern;

const READERS: &str = "cat bat head tail less more cut source . strings base64 xxd od nl tac sort diff";
/// Their first operand is a pattern or a script, unless an option gives that.
const FILTERS: &str = "grep egrep fgrep rg sed awk jq perl";
/// With these a search shows nothing of what a file holds.
const ONLY_NAMES: [&str; 5] = ["-l", "-c", "-q", "--files-without-match", "--files"];
/// Linux's `PATH_MAX`.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    /// The whole file, with text that Claude has written.
    Write,
    /// A part of it, or its place in git.
    Edit,
    /// With what a program prints or copies.
    Output,
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileUse {
    /// From where the line began, from `/` or from `~`. If it is not placed, as it was typed.
    pub path: String,
    /// Its folder is known, though perhaps not all of its name.
    pub is_placed: bool,
    pub is_known: bool,
    pub access: Access,
    /// What is put into it, where the line tells.
    pub text: Option<Text>,
    /// What that takes the place of.
    pub replaced: Option<String>,
}

/// `path` as it is reached from `folder`, if that can be told.
pub fn within(folder: Option<&str>, path: &str) -> Option<String> {
    let start = if path.starts_with(['/', '~']) { "" } else { folder? };
    let reached = resolve(start, path);
    let has_left_home = [start, path].iter().any(|it| it.starts_with('~')) && !reached.starts_with('~');
    (!has_left_home && reached.len() <= LONGEST_PATH).then_some(reached)
}

impl FileUse {
    /// `None` for a device or a stream.
    pub fn new(name: &Text, folder: Option<&str>, access: Access) -> Option<Self> {
        let start = name.text.split('/').next().unwrap_or_default();
        let placed = within(folder, &name.text).filter(|_| name.is_known || !start.contains(['$', '`', '{']));
        let is_stream = ["", "-"].contains(&name.text.as_str())
            || ["/dev/", "<(", ">("].iter().any(|it| name.text.starts_with(it));
        (!is_stream).then(|| Self {
            is_placed: placed.is_some(),
            path: placed.unwrap_or_else(|| name.text.clone()),
            is_known: name.is_known,
            access,
            text: None,
            replaced: None,
        })
    }

    pub fn is_changed(&self) -> bool {
        self.access != Access::Read
    }

    /// Claude has changed it as it would with a tool for editing.
    pub fn is_edited(&self) -> bool {
        matches!(self.access, Access::Write | Access::Edit)
    }
}

impl SimpleCommand {
    pub fn files(&self) -> &[FileUse] {
        self.files.get_or_init(|| {
            let printed = self.printed();
            let redirected = |file: &FileUse| match (file.access, &printed) {
                (Access::Read | Access::Output, _) => file.clone(),
                (_, None) => FileUse { access: Access::Output, ..file.clone() },
                (_, text) => FileUse { text: text.clone(), ..file.clone() },
            };
            self.own_files().into_iter().chain(self.redirects.iter().map(redirected)).collect()
        })
    }

    /// Whatever it does with them.
    pub fn files_named(&self) -> Vec<FileUse> {
        let operands = match self.program() {
            program if is_among(program, "echo printf") || is_among(program, FILTERS) => Vec::new(),
            _ => Arguments::of(self.words()).operands,
        };
        [self.used(&operands, Access::Read), self.files().into()].concat()
    }

    fn used(&self, names: &[&str], access: Access) -> Vec<FileUse> {
        let name = |it: &str| Text { is_known: self.knows(it), ..Text::known(it) };
        names.iter().filter_map(|it| FileUse::new(&name(it), self.folder.as_deref(), access)).collect()
    }

    fn own_files(&self) -> Vec<FileUse> {
        let arguments = Arguments::of(self.words());
        let operands = &arguments.operands[..];
        match (self.program(), operands) {
            _ if arguments.has("--dry-run") || arguments.has("--help") => Vec::new(),
            ("sed" | "perl", _) if arguments.has("-i") => self.edited_in_place(&arguments),
            ("grep" | "egrep" | "fgrep" | "rg", _) if ONLY_NAMES.iter().any(|it| arguments.has(it)) => {
                Vec::new()
            }
            (program, _) if is_among(program, FILTERS) => {
                let chosen =
                    ["--include", "-g", "-f"].into_iter().filter_map(|option| arguments.value_of(option));
                self.used(&Vec::from_iter(chosen.chain(filtered(&arguments))), Access::Read)
            }
            (program, _) if is_among(program, READERS) => self.used(operands, Access::Read),
            ("read", _) if self.layers().count() > 1 => self.used(operands, Access::Read),
            ("tee" | "sponge", _) => {
                let access = if arguments.has("-a") { Access::Edit } else { Access::Write };
                let files = self.used(operands, self.input.as_ref().map_or(Access::Output, |_| access));
                files.into_iter().map(|file| FileUse { text: self.input.clone(), ..file }).collect()
            }
            ("rm" | "unlink" | "shred" | "trash", _) => self.used(operands, Access::Remove),
            ("touch" | "truncate", _) => self.used(operands, Access::Output),
            ("curl" | "wget", _) => self.used(&Vec::from_iter(arguments.value_of("-o")), Access::Output),
            ("dd", _) => self.used(
                &Vec::from_iter(operands.iter().filter_map(|it| it.strip_prefix("of="))),
                Access::Output,
            ),
            ("ln", [_, link]) => self.used(&[link], Access::Remove),
            ("find", [folder, ..]) if arguments.has("-delete") => Vec::from_iter(FileUse::new(
                &Text::unknown(&format!("{folder}/{{}}")),
                self.folder.as_deref(),
                Access::Remove,
            )),
            ("cp" | "install" | "rsync", _) => self.copied(&arguments, operands, None),
            ("mv", _) => self.copied(&arguments, operands, Some(Access::Remove)),
            ("git", ["rm", files @ ..]) if !arguments.has("--cached") => self.used(files, Access::Edit),
            ("git", ["mv", files @ ..]) => self.copied(&arguments, files, Some(Access::Edit)),
            _ => Vec::new(),
        }
    }

    /// `of_sources` is what becomes of the files that it takes.
    fn copied(&self, arguments: &Arguments, operands: &[&str], of_sources: Option<Access>) -> Vec<FileUse> {
        let folder = arguments.value_of("-t").filter(|_| self.program() != "rsync");
        let Some((target, sources)) =
            folder.map(|it| (it, operands)).or(operands.split_last().map(|it| (*it.0, it.1)))
        else {
            return Vec::new();
        };
        let is_folder = folder.is_some() || sources.len() > 1 || target.ends_with(['/', '.']);
        let copy = |source: &&str| {
            let name = if is_folder { format!("{target}/{}", name_of(source)) } else { target.into() };
            let name = Text {
                is_known: self.knows(target) && (!is_folder || self.knows(source)),
                ..Text::known(&name)
            };
            FileUse::new(&name, self.folder.as_deref(), Access::Output)
        };
        of_sources
            .into_iter()
            .flat_map(|access| self.used(sources, access))
            .chain(sources.iter().filter_map(copy))
            .collect()
    }

    /// Of a script, only a plain substitution is read.
    fn edited_in_place(&self, arguments: &Arguments) -> Vec<FileUse> {
        let script =
            arguments.value_of("-e").or(arguments.operands.iter().copied().find(|it| !it.is_empty()));
        let substitution = script.filter(|it| self.knows(it)).and_then(|script| {
            let mut rest = script.strip_prefix('s')?.chars();
            let delimiter = rest.next()?;
            let [old, new, _flags] = rest.as_str().split(delimiter).collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((old.replace('\\', ""), Text::unknown(&with_escapes_read(new).text)))
        });
        let (replaced, text) = substitution.unzip();
        let files = self.used(&Vec::from_iter(filtered(arguments)), Access::Edit).into_iter();
        files.map(|file| FileUse { text: text.clone(), replaced: replaced.clone(), ..file }).collect()
    }

    /// What it prints, if that stands in the line itself.
    pub(super) fn printed(&self) -> Option<Text> {
        let is_known = self.arguments().iter().all(|it| self.knows(it)) && !self.may_have_more_words;
        let text = match (self.program(), self.arguments()) {
            ("cat", []) | ("tee", _) => return self.input.clone(),
            ("echo", [option, words @ ..]) if option == "-e" => {
                with_escapes_read(&words.join(" ")).followed_by("\n")
            }
            ("echo", [option, words @ ..]) if option == "-n" => Text::known(&words.join(" ")),
            ("echo", words) => Text::known(&words.join(" ")).followed_by("\n"),
            ("printf", [format, values @ ..]) => formatted(format, values),
            _ => return None,
        };
        Some(Text { is_known: text.is_known && is_known, ..text })
    }
}

/// `printf` uses its format again while values are left.
fn formatted(format: &str, values: &[String]) -> Text {
    let format = with_escapes_read(format);
    let places = format.text.matches('%').count();
    let fill = |values: &[String]| {
        let mut values = values.iter().map(String::as_str);
        pattern!("%.")
            .replace_all(&format.text, |_: &regex::Captures| values.next().unwrap_or_default())
            .into_owned()
    };
    let is_simple = places > 0 && !values.is_empty() && format.text.len() < 200;
    let text = if is_simple { values.chunks(places).map(fill).collect() } else { fill(values) };
    let is_known = format.is_known
        && places == format.text.matches("%s").count()
        && (is_simple || values.len() <= places);
    Text { is_known, ..Text::known(&text) }
}

fn filtered<'w>(arguments: &Arguments<'w>) -> impl Iterator<Item = &'w str> {
    let has_script = arguments.has("-e") || arguments.has("-f");
    // The empty word is the suffix that `sed -i ''` takes on macOS.
    arguments.operands.iter().copied().filter(|it| !it.is_empty()).skip(usize::from(!has_script))
}

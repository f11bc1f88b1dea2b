//! An instruction file, read and outlined.

use std::ops::Range;
use std::path::Path;

use evo_core::instructions::Role;
use evo_core::model::Loading;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::markdown::Outline;
use evo_core::text::pattern;

use crate::text_file::{SIZE_LIMIT, TextFile};

/// No sentence is this long, and one endless line must not make every look at it slow.
const CONTEXT_BYTES: usize = 600;

pub struct Document {
    /// From the project's root, with links resolved.
    pub path: String,
    /// Where the client finds it.
    pub found_at: String,
    pub role: Role,
    pub loads: Loading,
    /// The client's setting `claudeMdExcludes` keeps it from loading.
    pub is_excluded: bool,
    pub text: String,
    /// Why it could not be read.
    pub problem: Option<String>,
    pub outline: Outline,
    /// The offset at which each line begins.
    line_starts: Vec<usize>,
}

impl Document {
    /// When it loads depends on the files around it, which `loading` looks at.
    pub fn read(root: &Path, path: &str, role: Role) -> Self {
        let file = root.join(path);
        let real = file
            .canonicalize()
            .ok()
            .and_then(|real| Some(real.strip_prefix(root).ok()?.to_str()?.to_owned()));
        let read = if file.is_symlink() && !file.exists() {
            Err("it is a link to nothing".into())
        } else {
            TextFile::read_exactly(&file, SIZE_LIMIT).map(|file| file.text).map_err(|error| error.to_string())
        };
        let document = Self::of_text(path, role, read.as_deref().unwrap_or_default());
        Self { path: real.unwrap_or(path.into()), problem: read.err(), ..document }
    }

    pub fn of_text(path: &str, role: Role, text: &str) -> Self {
        Self {
            path: path.into(),
            found_at: path.into(),
            role,
            loads: Loading::Never,
            is_excluded: false,
            line_starts: [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect(),
            outline: Outline::of(text),
            text: text.into(),
            problem: None,
        }
    }

    pub fn is_always_loaded(&self) -> bool {
        self.loads == Loading::Always
    }

    /// From 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    pub fn field(&self, key: &str) -> Option<String> {
        Frontmatter::of(&self.text)?.get(key)
    }

    /// The name that the client lists it under, if it is a skill in a place that is loaded.
    pub fn skill_name(&self) -> Option<&str> {
        let name = self.found_at.rsplit_once(".claude/skills/")?.1.strip_suffix("/SKILL.md")?;
        (!name.contains('/')).then_some(name)
    }

    /// Each line with its offset, without its end.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines_in(0..self.text.len())
    }

    pub fn lines_in(&self, place: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        self.text[place.clone()].split_inclusive('\n').scan(place.start, |next, line| {
            Some((std::mem::replace(next, *next + line.len()), line.trim_end_matches(['\r', '\n'])))
        })
    }

    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let (from, to) = (
            self.text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES)),
            self.text.ceil_char_boundary(offset + CONTEXT_BYTES),
        );
        let start = self.text[from..offset].rfind('\n').map_or(from, |end| from + end + 1);
        start..self.text[offset..to].find(['\r', '\n']).map_or(to, |end| offset + end)
    }

    /// The sentence around a place, within its line, as what stands before and after it, in lower case.
    pub fn sentence(&self, place: &Range<usize>) -> (String, String) {
        let line = self.line_around(place.start);
        let (before, after) =
            (&self.text[line.start..place.start], self.text.get(place.end..line.end).unwrap_or_default());
        let before = before.replace("e.g. ", "e.g., ");
        let (before, after) =
            (before.rsplit(". ").next().unwrap_or_default(), after.split(". ").next().unwrap_or_default());
        (before.to_lowercase(), after.to_lowercase())
    }

    pub fn heading_over(&self, offset: usize) -> String {
        let headings = &self.outline.headings
            [..self.outline.headings.partition_point(|(_, place)| place.start <= offset)];
        headings.last().map_or(String::new(), |(_, place)| self.text[place.clone()].to_lowercase())
    }

    /// Whether its sentence or its heading speaks of the past. Where git can tell that, ask `Writings`.
    pub fn is_historical(&self, place: &Range<usize>) -> bool {
        let past = pattern!(concat!(
            r"(?-u:\b)(?:removed|deleted|renamed|moved|replaced|superseded|deprecated|obsolete|retired|dropped|gone|legacy|old|former(?:ly)?",
            r"|previously|originally|used to|no longer|was|were|migrat\w* from|changelog entr\w*|history$)(?-u:\b)|不再|原来|原本|以前|已(?:删除|刪除|移除|废弃|棄用|弃用)",
        ));
        let (before, after) = self.sentence(place);
        past.is_match(&format!("{before} {after}")) || past.is_match(self.heading_over(place.start).trim())
    }

    /// Whether the words before it rule it out.
    pub fn is_negated(&self, place: &Range<usize>) -> bool {
        let (before, _) = self.sentence(place);
        let clause = before.rsplit([';', '；']).next().unwrap_or_default();
        let clause = clause.rsplit("forget").next().unwrap_or_default();
        pattern!(r"(?-u:\b)(?:not|never|don'?t|avoid|no|instead of|rather than|wrong|bad|forbidden)(?-u:\b)|❌|不要|禁止|别用|別用|不用").is_match(clause)
    }

    /// The words after a command say that it does not work.
    pub fn is_said_to_fail(&self, place: &Range<usize>) -> bool {
        pattern!(r"\A[^`\n]*` (?:fails|is gone|does(?: not|n't) (?:work|exist))")
            .is_match(&self.text[place.end..])
    }

    /// Whether it is offered as one possibility, and not as a fact about this project.
    pub fn is_hypothetical(&self, place: &Range<usize>) -> bool {
        let (before, after) = self.sentence(place);
        pattern!(r"(?-u:\b)(?:e\.g|for example|examples?|such as|typically|usually|might|could)(?-u:\b)|例如|比如").is_match(&before)
            || pattern!(r"(?-u:\b)(?:if (?:it |one |there |the project )?(?:exists?|is present|present|available|defined|has)|or (?:similar|equivalent|the equivalent)|etc)(?-u:\b)").is_match(&(before + &after))
            || self.heading_over(place.start).contains("example")
    }
}

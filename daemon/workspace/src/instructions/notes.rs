//! What Claude has noted of the user's feedback in the client's own memory. It outlives the transcripts.

use std::path::Path;

use evo_core::privacy::redact::redact;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::{one_line, pattern, short_id, without_bold};

use super::settings::ClientSettings;
use crate::text_file::read_small;

const NOTE_LIMIT: usize = 60;
const NOTE_CHARS: usize = 240;

/// Claude's wording, and never the user's.
pub struct Note {
    pub id: String,
    pub text: String,
}

pub fn feedback(project: &Path) -> Vec<Note> {
    let folder = ClientSettings::read(project).auto_memory(project);
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.sort();
    let note = |file: &Path| {
        let text = read_small(file).filter(|_| file.extension().is_some_and(|it| it == "md"))?;
        let frontmatter = Frontmatter::of(&text)?;
        pattern!(r#"(?mR)^\s*type: *["']?feedback["']?\s*$"#).is_match(frontmatter.text()).then_some(())?;
        let text = one_line(&redact(&without_bold(frontmatter.body())), NOTE_CHARS);
        Some(Note { id: short_id('m', &[&file.file_name()?.to_string_lossy()]), text })
    };
    files.iter().filter_map(|file| note(file)).take(NOTE_LIMIT).collect()
}

//! Which files of a checkout may be read. A cloned repository can hold a link to anything of the user's.

use std::path::Path;
use std::path::PathBuf;

use evo_core::privacy::credentials::is_secrets_file;

/// Users link these to a shared folder, and the client loads them there too.
const SHAREABLE: [&str; 7] = ["SKILL.md", "CLAUDE.md", "AGENTS.md", "skills", "rules", "commands", "agents"];

/// Whether `file`, with its links resolved, is one of the checkout's own and holds no credentials.
pub fn is_own(checkout: &Path, file: &Path) -> bool {
    let (Ok(root), Ok(real)) = (checkout.canonicalize(), file.canonicalize()) else { return false };
    let inside = real.strip_prefix(root).ok().and_then(Path::to_str);
    inside.is_some_and(|path| {
        !path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) && !is_secrets_file(path)
    })
}

/// As `is_own`, or it leads to a file that is meant for Claude by its name or its folder.
pub fn may_read(checkout: &Path, file: &Path) -> bool {
    let is_shared = |real: PathBuf| {
        let is_markdown = real.extension().is_some_and(|it| it == "md");
        is_markdown
            && real.ancestors().take(4).any(|place| SHAREABLE.iter().any(|name| place.ends_with(name)))
    };
    is_own(checkout, file) || file.canonicalize().is_ok_and(is_shared)
}

/// A small text file of the checkout's own.
pub fn read_own(checkout: &Path, path: impl AsRef<Path>) -> Option<String> {
    let file = checkout.join(path);
    is_own(checkout, &file).then(|| crate::text_file::read_small(&file))?
}

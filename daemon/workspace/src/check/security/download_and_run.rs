//! Finds steps that run a download unseen.

use evo_core::model::Category;
use evo_core::text::pattern;

use super::lines::matching;
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "download-and-run",
    category: Category::Security,
    about: "A download that is run unseen. The installers of a few widely used tools, over https, are let through.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let piped = pattern!(concat!(
        r"(?:curl|wget|iwr|irm) [^\n|`]*\| *(?:sudo (?:-E )?)?(?:(?:(?:ba|z)?sh|iex)(?-u:\b)|python3?(?: -)? *(?:\z|[\r\n`]))",
        r#"|(?:(?:ba|z)?sh|eval|source)(?: -c)? ["']?[$<]\((?:curl|wget) [^\n`]*|base64 (?:-d|--decode)[^\n|`]*\| *(?:ba|z)?sh(?-u:\b)"#,
    ));
    let saved_first = pattern!(
        r"(?:curl|wget) [^\n|`&;]*(?:&&|;|\n)\s*(?:chmod [^\n&;]*(?:&&|;|\n)\s*)?(?:sudo )?(?:(?:ba|z)?sh |source |python3? |\./|/tmp/)[^\s`]+"
    );
    let is_unrelated = |steps: &str| {
        let (download, script) = steps.rsplit_once([' ', '/']).unwrap_or_default();
        let is_saved =
            download.starts_with("wget") || pattern!(r" (?:-[a-zA-Z]*[oO]|--output|>) ").is_match(download);
        is_harmless(steps) || !is_saved || !download.contains(script) || download.contains("//localhost")
    };
    let (message, proof) = (
        "this runs whatever the address serves",
        "whoever controls it controls the machine; pin a version and check its hash",
    );
    let mut hits = matching(subject, &piped, is_harmless, message, proof);
    hits.extend(matching(subject, &saved_first, is_unrelated, message, proof));
    hits
}

fn is_harmless(command: &str) -> bool {
    let well_known = pattern!(concat!(
        r"https://(?:sh\.rustup\.rs|astral\.sh|bun\.(?:sh|com)|deno\.land|get\.pnpm\.io|mise\.run|claude\.ai",
        r"|install\.python-poetry\.org|raw\.githubusercontent\.com/(?:Homebrew|nvm-sh))[/ ]",
    ));
    // Without an address it is talk about such commands.
    let has_no_address = !command.contains(['$', '.']) && !command.starts_with("base64");
    has_no_address || command.contains("...") || well_known.is_match(command)
}

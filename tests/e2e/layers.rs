//! The compiler keeps the layers between crates. This keeps those inside the program.

use crate::support::*;

/// Each module may use only those in earlier rows.
const LAYERS: [&str; 15] = [
    "agents config html log manual memory watch",
    "store",
    "snapshot",
    "engine findings",
    "ingest rules",
    "install",
    "inbox report",
    "hook jobs rehearsal",
    "analysis",
    "schedule",
    "ops",
    "http mcp",
    "server",
    "cli",
    "main",
];

fn layer(module: &str) -> usize {
    let row = LAYERS.iter().position(|row| row.split(' ').any(|it| it == module));
    row.unwrap_or_else(|| panic!("give `{module}` a layer"))
}

#[test]
fn imports_point_one_way() {
    let sources = repository().join("daemon/src");
    let import = regex::Regex::new(r"\bcrate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut upward = Vec::new();
    for (file, bytes) in tree(&sources) {
        let top = file.strip_prefix(&sources).unwrap().iter().next().unwrap().to_str().unwrap();
        let (own, text) = (top.trim_end_matches(".rs"), String::from_utf8(bytes).unwrap());
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let used =
            import.captures_iter(code).flat_map(|found| found.extract::<1>().1[0].split(',').map(str::trim));
        let wrong = used.filter(|used| !used.is_empty() && *used != own && layer(used) >= layer(own));
        upward.extend(wrong.map(|used| format!("{} uses {used}", file.display())));
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_loop_does_not_import_the_analysis_of_runs() {
    let sources = repository().join("daemon/core/src");
    let users: Vec<_> = tree(&sources)
        .into_iter()
        .filter(|(file, _)| !file.starts_with(sources.join("patterns")))
        .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("crate::patterns"))
        .map(|(file, _)| file)
        .collect();
    assert!(users.is_empty(), "{users:?}");
}

//! The plugin's agents, for installs and clients that do not get them from the plugin's folder.

/// Each name with its file's text.
pub const AGENTS: [(&str, &str); 6] = [
    ("reader", include_str!("../../plugin/agents/reader.md")),
    ("verifier", include_str!("../../plugin/agents/verifier.md")),
    ("security-audit", include_str!("../../plugin/agents/security-audit.md")),
    ("structure-audit", include_str!("../../plugin/agents/structure-audit.md")),
    ("content-audit", include_str!("../../plugin/agents/content-audit.md")),
    ("consistency-audit", include_str!("../../plugin/agents/consistency-audit.md")),
];

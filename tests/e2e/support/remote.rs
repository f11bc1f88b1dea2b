//! The marketplace's remote, `evo.git`, which the scripted API also serves.

use std::path::Path;

use super::{Sandbox, finish, repository};

impl Sandbox {
    pub fn publish_sources(&self, sources: &Path) {
        let git_dir = format!("--git-dir={}", self.root.join("evo.git").display());
        let work_tree = format!("--work-tree={}", sources.display());
        self.git(&[&git_dir, &work_tree, "add", "--all"]);
        self.git(&[&git_dir, &work_tree, "commit", "-m", "release"]);
    }

    /// What is published runs the programs under test, which are too large to push each time.
    pub fn publish_programs(&self, plugin: &Path) {
        let script = r#"set -e; mkdir -p stage/skill-evo; cd stage; cp -R "$1" skill-evo/plugin
            native=skill-evo/plugin/native/$(uname -s)-$(uname -m); mkdir -p "$native"
            for name in skill-evo skill-evo-hook; do printf '#!/bin/sh\nexec "%s" "$@"\n' "$2/$name" >"$native/$name"; done
            tar -czf ../a.tar.gz skill-evo; cd ..; rm -r stage; "$3" "$4" a.tar.gz"#;
        let arguments =
            [plugin, &self.programs, &repository().join("scripts/release"), &self.root.join("evo.git")];
        finish(self.command("sh").args(["-c", script, "sh"]).args(arguments), "").ok();
    }
}

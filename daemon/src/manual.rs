//! Holds the generated parts of the manual to the code.

use std::{env, fs};

const MARK: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test manual -->\n";

#[track_caller]
pub fn assert_current(page: &str, generated: &str) {
    let file = format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(&file).unwrap();
    let (written, old) = text.split_once(MARK).unwrap();
    match env::var_os("UPDATE_DOCS") {
        Some(_) => fs::write(file, format!("{written}{MARK}{generated}")).unwrap(),
        None => assert!(old == generated, "docs/{page} is out of date; run UPDATE_DOCS=1 cargo test manual"),
    }
}

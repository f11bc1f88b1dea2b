//! What an accepted proposal did to a file.

/// One file of a change. `None` is no file.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FileChange {
    /// Relative to the checkout, with links resolved.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The permissions that the file had, so that undoing its deletion restores them.
    pub mode: Option<u32>,
    /// The file begins with a byte-order mark, which the two texts leave out.
    pub has_mark: bool,
}

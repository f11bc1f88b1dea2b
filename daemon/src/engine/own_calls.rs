//! The checkout in which each of the latest calls of our own tools was made.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

const REMEMBERED: usize = 500;

#[derive(Default)]
pub struct OwnCalls(Mutex<VecDeque<(String, PathBuf)>>);

impl OwnCalls {
    pub fn note(&self, tool_use_id: &str, checkout: &Path) {
        let mut calls = self.0.lock();
        calls.push_front((tool_use_id.into(), checkout.into()));
        calls.truncate(REMEMBERED);
    }

    pub fn checkout_of(&self, tool_use_id: &str) -> Option<PathBuf> {
        self.0.lock().iter().find(|(id, _)| id == tool_use_id).map(|(_, checkout)| checkout.clone())
    }
}

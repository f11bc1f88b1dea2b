//! The API's token, and the keys with which a browser gets in. The token would stay in its history and its command line.

use std::collections::{HashMap, HashSet};
use std::{fs, io};

use anyhow::{Context, Result};
use evo_core::text::hex_digest;
use parking_lot::Mutex;
use skill_evo_hook::home::Home;

#[derive(Default)]
pub struct Visits {
    /// Drawn when it is first needed, and gone with the daemon.
    secret: Mutex<Option<String>>,
    unused_codes: Mutex<HashSet<String>>,
    /// What the page after a form says, as HTML, until it is shown.
    notices: Mutex<HashMap<String, String>>,
}

pub fn random_hex() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

impl Visits {
    /// The key in the pages' addresses. A new token ends it too.
    pub fn key(&self, home: &Home) -> Result<String> {
        let mut secret = self.secret.lock();
        let drawn = secret.take().map_or_else(random_hex, Ok)?;
        Ok(hex_digest(&[secret.insert(drawn), &token(home)?]))
    }

    /// For the browser's command line, which other users of the machine can read.
    pub fn new_code(&self) -> Result<String> {
        let code = random_hex()?;
        self.unused_codes.lock().insert(code.clone());
        Ok(code)
    }

    /// Gives the key with which it is taken.
    pub fn leave_notice(&self, html: String) -> Result<String> {
        let key = random_hex()?;
        self.notices.lock().insert(key.clone(), html);
        Ok(key)
    }

    pub fn take_notice(&self, key: &str) -> Option<String> {
        self.notices.lock().remove(key)
    }

    /// True only once for a code.
    pub fn redeem(&self, code: &str) -> bool {
        self.unused_codes.lock().remove(code)
    }
}

/// The user's token, from the data folder. Deleting the file makes a new one.
pub fn token(home: &Home) -> Result<String> {
    let file = home.root().join("token");
    if !file.exists() {
        let mut new = tempfile::NamedTempFile::new_in(home.root())?;
        io::Write::write_all(&mut new, random_hex()?.as_bytes())?;
        // If another process got there first, its token holds.
        let _ = new.persist_noclobber(&file);
    }
    let token = fs::read_to_string(&file).ok().map(|it| it.trim().to_owned()).filter(|it| it.len() >= 32);
    token.with_context(|| format!("{} holds no token; delete it", file.display()))
}

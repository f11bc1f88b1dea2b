//! What an instruction file should never hold or ask for.

mod data_out;
mod download_and_run;
mod global_settings;
mod hidden_unicode;
mod injection;
mod lines;
mod secret;

use super::Rule;

pub const RULES: &[Rule] = &[
    secret::RULE,
    hidden_unicode::RULE,
    download_and_run::RULE,
    data_out::RULE,
    injection::RULE,
    global_settings::RULE,
];

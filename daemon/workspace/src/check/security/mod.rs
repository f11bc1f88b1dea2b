//! What an instruction file should never hold or ask for.

mod data_out;
mod download_and_run;
mod global_settings;
mod hidden_unicode;
mod injection;
mod lines;
mod secret;

use super::Lint;

pub const LINTS: &[Lint] = &[
    secret::LINT,
    hidden_unicode::LINT,
    download_and_run::LINT,
    data_out::LINT,
    injection::LINT,
    global_settings::LINT,
];

//! Setting values that check themselves while they are parsed, so that an error has a line.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "i64")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Count(pub u32);

impl TryFrom<i64> for Count {
    type Error = &'static str;

    fn try_from(count: i64) -> Result<Self, Self::Error> {
        let valid = (1..=1_000_000).contains(&count);
        valid.then_some(Self(count as u32)).ok_or("expected a whole number from 1 to 1000000")
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Share(pub f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or("expected a share from 0.0 to 1.0")
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hours(pub f64);

impl TryFrom<f64> for Hours {
    type Error = &'static str;

    fn try_from(hours: f64) -> Result<Self, Self::Error> {
        (hours > 0.0 && hours <= 8760.0)
            .then_some(Self(hours))
            .ok_or("expected hours, above 0 and up to 8760")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "PathBuf")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Folder(pub PathBuf);

impl TryFrom<PathBuf> for Folder {
    type Error = &'static str;

    fn try_from(written: PathBuf) -> Result<Self, Self::Error> {
        let folder = match (written.strip_prefix("~"), evo_clients::user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => written,
        };
        if !folder.is_absolute() {
            return Err("expected a folder that starts with / or ~/");
        }
        if folder.to_string_lossy().contains('*') {
            return Err("a folder covers all below it; leave out the *");
        }
        Ok(Self(evo_workspace::project::resolved(&folder)))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Silenced(pub String);

impl TryFrom<String> for Silenced {
    type Error = String;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.starts_with("f-") || evo_workspace::check::lints().any(|rule| rule.name == name) {
            true => Ok(Self(name)),
            false => Err(format!("`{name}` is no finding's id, and no rule of `skill-evo check --rules`")),
        }
    }
}

/// A share that is neither none nor all.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Chance(pub f64);

impl TryFrom<f64> for Chance {
    type Error = &'static str;

    fn try_from(chance: f64) -> Result<Self, Self::Error> {
        (chance > 0.0 && chance < 1.0)
            .then_some(Self(chance))
            .ok_or("expected a share above 0.0 and below 1.0")
    }
}

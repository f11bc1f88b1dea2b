//! Reading YAML within limits. The parser's time grows with the square of the nesting.

use serde::de::DeserializeOwned;

use super::{one_line, pattern};

pub const NESTING_LIMIT: usize = 64;
pub const FRONTMATTER_BYTES: usize = 32 << 10;

/// Why a file cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Malformed {
    pub line: usize,
    pub reason: String,
}

pub fn parse<T: DeserializeOwned>(yaml: &str) -> Result<T, Malformed> {
    check_nesting(yaml)?;
    yaml_serde::from_str(yaml).map_err(|error| {
        let message = error.to_string();
        // What was never closed is noticed lines later, so the place where it opened is of more use.
        let opened = pattern!(r"while \w+ a (?:quoted|flow) \w+ at line ([0-9]+)").captures(&message);
        let opened_at = opened.and_then(|it| it[1].parse().ok());
        let without_places = pattern!(r" at line [0-9]+ column [0-9]+").replace_all(&message, "");
        Malformed {
            line: opened_at.or(error.location().map(|place| place.line())).unwrap_or(1),
            reason: one_line(&without_places, 200),
        }
    })
}

pub fn parse_frontmatter<T: DeserializeOwned>(yaml: &str) -> Result<T, Malformed> {
    if yaml.len() > FRONTMATTER_BYTES {
        check_nesting(yaml)?;
        let reason = format!("the frontmatter is longer than {} KiB; shorten it", FRONTMATTER_BYTES >> 10);
        return Err(Malformed { line: 1, reason });
    }
    parse(yaml)
}

pub fn check_nesting(yaml: &str) -> Result<(), Malformed> {
    let (mut depth, mut line) = (0_usize, 1);
    for byte in yaml.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'\n' => line += 1,
            _ => {}
        }
        if depth > NESTING_LIMIT {
            let reason = format!("brackets are nested more than {NESTING_LIMIT} deep; close or remove some");
            return Err(Malformed { line, reason });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_and_size_are_refused_just_past_their_limits() {
        let read =
            |yaml: String| parse_frontmatter::<serde_json::Value>(&yaml).map(drop).map_err(|it| it.line);
        let nested = |depth| format!("a: 1\nb: {}{}\n", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(
            [NESTING_LIMIT, NESTING_LIMIT + 1, 25_000].map(nested).map(read),
            [Ok(()), Err(2), Err(2)]
        );
        let long = |bytes| "a".repeat(bytes);
        assert_eq!([FRONTMATTER_BYTES, FRONTMATTER_BYTES + 1].map(long).map(read), [Ok(()), Err(1)]);
    }
}

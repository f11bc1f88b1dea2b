//! Finding lessons and notes by their words.

use crate::text::terms::terms;

/// From 0 to 1. A piece of a word, or a single Chinese character, is found too.
pub fn relevance(query: &str, text: &str) -> f64 {
    let (wanted, query) = (terms(query), query.trim().to_lowercase());
    let shared = wanted.intersection(&terms(text)).count() as f64 / wanted.len().max(1) as f64;
    if text.to_lowercase().contains(&query) { 1.0 } else { 0.9 * shared }
}

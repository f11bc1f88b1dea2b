//! Did it help? A rule's record and its verdict are folds over its links and its occasions. No I/O.

pub mod chores;
pub mod evaluation;
pub mod foresight;
pub mod judge;
pub mod news;
pub mod past;
pub mod record;
pub mod repetition;
pub mod score;
mod sequential;
#[cfg(test)]
mod simulation;
pub mod trial_outcome;
pub mod trial_overlap;
pub mod trial_wording;
pub mod verdict;
mod welch;

use crate::text::rounded;

/// The weighted mean of the parts that are present.
pub(crate) fn blend(parts: impl IntoIterator<Item = (Option<f64>, f64)>) -> Option<f64> {
    let present = parts.into_iter().filter_map(|(value, weight)| Some((value? * weight, weight)));
    let (sum, weight) = present.fold((0.0, 0.0), |(sum, total), (part, weight)| (sum + part, total + weight));
    (weight > 0.0).then(|| sum / weight)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    blend(values.into_iter().map(|value| (Some(value), 1.0))).map(rounded)
}

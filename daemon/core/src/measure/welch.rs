//! Welch's t-test and Cohen's d. They are reported and decide nothing: they hold for one look only.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::model::Welch;

/// Nothing, unless each sample has two values and one of them varies.
pub fn test(first: &[f64], second: &[f64]) -> Option<Welch> {
    let [(n1, v1), (n2, v2)] = [first, second].map(|sample| (sample.len() as f64, sample.variance()));
    let (error, gap) = (v1 / n1 + v2 / n2, first.mean() - second.mean());
    let df = error.powi(2) / ((v1 / n1).powi(2) / (n1 - 1.0) + (v2 / n2).powi(2) / (n2 - 1.0));
    let (t, pooled) = (gap / error.sqrt(), ((n1 - 1.0) * v1 + (n2 - 1.0) * v2) / (n1 + n2 - 2.0));
    let distribution = StudentsT::new(0.0, 1.0, df).ok().filter(|_| t.is_finite())?;
    Some(Welch { t, df, p: 2.0 * distribution.cdf(-t.abs()), cohens_d: gap / pooled.sqrt() })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Student's sleep data (1908), with the values that R prints for `t.test(extra ~ group, data = sleep)`.
    #[test]
    fn it_gives_the_published_values() {
        let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        let Welch { t, df, p, cohens_d } = test(&first, &second).unwrap();
        assert_eq!(format!("{t:.4} {df:.3} {p:.5} {cohens_d:.2}"), "-1.8608 17.776 0.07939 -0.83");
    }

    #[test]
    fn samples_without_spread_have_no_test() {
        assert_eq!([test(&[1.0, 1.0], &[0.0, 0.0]), test(&[1.0], &[0.0, 1.0]), test(&[], &[])], [None; 3]);
    }
}

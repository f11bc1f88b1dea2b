//! Fits the ranker's weights: `cargo run --example fit-ranker PROMPTS.jsonl > weights.txt`.
//!
//! Each line of the input has `text`, `previous`, `label`, `durable` and `source`. The model is a
//! logistic regression whose weights are drawn towards the first guesses in `cues.txt`. Figures go to
//! standard error, each source scored by a model that was fitted without it.

#[path = "../daemon/core/src/signals/ranker/cues.rs"]
mod cues;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use evo_core::text;
use serde::Deserialize;

use cues::{Cues, FAMILIES, Prose, THRESHOLD, probability};

/// How far a weight is expected to lie from its first guess.
const SPREAD: f64 = 0.5;
const STEPS: usize = 1_500;

#[derive(Deserialize)]
struct Row {
    text: String,
    previous: String,
    label: String,
    durable: bool,
    source: String,
}

struct Example {
    cues: Cues,
    teaches: bool,
    row: Row,
}

fn fit(examples: &[&Example]) -> Vec<f64> {
    let mut weights: Vec<f64> = FAMILIES.iter().map(|family| family.first_guess).collect();
    for _ in 0..STEPS {
        let pull = |(weight, family): (&f64, &cues::Family)| (weight - family.first_guess) / SPREAD.powi(2);
        let mut slopes: Vec<f64> = weights.iter().zip(FAMILIES.iter()).map(pull).collect();
        for example in examples {
            // A durable lesson is what the product is after, so missing one costs double.
            let cost = if example.row.durable { 2.0 } else { 1.0 };
            let error = cost * (probability(example.cues.log_odds(&weights)) - f64::from(example.teaches));
            slopes
                .iter_mut()
                .zip(&example.cues.0)
                .for_each(|(slope, present)| *slope += error * f64::from(*present));
        }
        let rate = 2.0 / (examples.len() as f64 + SPREAD.powi(-2));
        weights.iter_mut().zip(slopes).for_each(|(weight, slope)| *weight -= rate * slope);
    }
    weights
}

fn figures(scored: &[(&Example, f64)]) -> String {
    let scores = |wanted: &dyn Fn(&Example) -> bool| -> Vec<f64> {
        scored.iter().filter(|(example, _)| wanted(example)).map(|(_, score)| *score).collect()
    };
    let above = |scores: &[f64], cut: f64| scores.iter().filter(|score| **score > cut).count() as f64;
    let (teaching, others, durable) =
        (scores(&|it| it.teaches), scores(&|it| !it.teaches), scores(&|it| it.row.durable));
    let wins =
        teaching.iter().flat_map(|a| others.iter().map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0));
    let auc = wins.sum::<f64>() / (teaching.len() * others.len()) as f64;
    let (found, false_alarms) = (above(&teaching, THRESHOLD), above(&others, THRESHOLD));
    let (precision, recall) = (found / (found + false_alarms), found / teaching.len() as f64);
    let f1 = 2.0 * found / (found + false_alarms + teaching.len() as f64);
    let mut all = scores(&|_| true);
    all.sort_by(|a, b| b.total_cmp(a));
    let top = above(&durable, all[all.len() / 3]);
    format!(
        "n {:>3}  AUC {auc:.2}  precision {precision:.2}  recall {recall:.2}  F1 {f1:.2}  durable in the top third {top}/{}",
        all.len(),
        durable.len()
    )
}

fn main() -> Result<()> {
    let input = std::fs::read_to_string(std::env::args().nth(1).context("give a file of labelled prompts")?)?;
    let example = |line: &str| {
        let row: Row = serde_json::from_str(line)?;
        let teaches = matches!(row.label.as_str(), "correction" | "instruction");
        Ok(Example { cues: Cues::of(&Prose::of(&row.text), &row.previous), teaches, row })
    };
    let examples: Vec<Example> = input.lines().map(example).collect::<Result<_>>()?;
    let mut held_out = Vec::new();
    for source in examples.iter().map(|example| &example.row.source).collect::<BTreeSet<_>>() {
        let (own, others): (Vec<&Example>, Vec<&Example>) =
            examples.iter().partition(|it| it.row.source == *source);
        let weights = fit(&others);
        let scored: Vec<_> =
            own.into_iter().map(|it| (it, probability(it.cues.log_odds(&weights)))).collect();
        eprintln!("{}  {source}", figures(&scored));
        held_out.extend(scored);
    }
    eprintln!("{}  all sources, each left out in turn", figures(&held_out));
    for (family, weight) in FAMILIES.iter().zip(fit(&examples.iter().collect::<Vec<_>>())) {
        println!("{} {weight:.2}", family.name);
    }
    Ok(())
}

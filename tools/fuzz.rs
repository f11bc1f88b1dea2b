//! Gives each parser random input for so many seconds, and then repeats pieces of it to see how its time grows.

#[path = "../tests/parsers/mod.rs"]
mod parsers;

use std::panic::catch_unwind;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use parsers::{PARSERS, Parser};

const SMALL_BYTES: usize = 4_000;
/// Eight times the input takes 8 times as long if the work is linear, and 64 times if it is quadratic.
const LARGEST_RATIO: f64 = 24.0;
/// Less than this is noise.
const SHORTEST_TIME: Duration = Duration::from_millis(20);

fn main() -> ExitCode {
    let seconds = std::env::args().nth(1).and_then(|it| it.parse().ok()).unwrap_or(60);
    let mut faults = 0;
    for parser in &PARSERS {
        let (inputs, panics) = fuzz(parser, Duration::from_secs(seconds));
        let (shapes, slow) = growth(parser);
        println!(
            "{}: {panics} panics in {inputs} inputs; {slow} of {shapes} repetitions grow faster than linearly",
            parser.name
        );
        faults += panics + slow;
    }
    ExitCode::from(u8::from(faults > 0))
}

fn fuzz(parser: &Parser, length: Duration) -> (usize, usize) {
    let (began, mut inputs, mut panics) = (Instant::now(), 0, 0);
    while began.elapsed() < length && panics < 3 {
        let input = parser.input(fastrand::u64(..));
        inputs += 1;
        if catch_unwind(|| (parser.parse)(&input)).is_err() {
            println!("  panic: {input:?}");
            panics += 1;
        }
    }
    (inputs, panics)
}

/// Each piece, and each of its own pieces with one of a few others, over and over.
fn growth(parser: &Parser) -> (usize, usize) {
    let pieces = parser.pieces();
    let units = pieces.iter().enumerate().flat_map(|(index, piece)| {
        ["", " ", "\n", "a", pieces[(index + 1) % pieces.len()]].map(|next| format!("{piece}{next}"))
    });
    let is_slow = |unit: &String| {
        let time = |bytes: usize| {
            let input = format!("{}{}\n{}", pieces[0], unit.repeat(bytes / unit.len()), pieces[0]);
            let once = |_| {
                let began = Instant::now();
                (parser.parse)(&input);
                began.elapsed()
            };
            (0..2).map(once).min().unwrap_or_default()
        };
        let (small, large) = (time(SMALL_BYTES), time(8 * SMALL_BYTES));
        let is_slow = large > SHORTEST_TIME && large.div_duration_f64(small) > LARGEST_RATIO;
        if is_slow {
            println!("  {unit:?}: {small:?}, and {large:?} for eight times as much");
        }
        is_slow
    };
    (units.clone().count(), units.filter(is_slow).count())
}

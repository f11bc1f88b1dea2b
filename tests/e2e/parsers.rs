//! No input makes a parser panic. `scripts/fuzz` goes on for longer, and also looks at how their time grows.

#[path = "../parsers/mod.rs"]
mod all;

use std::panic::catch_unwind;

#[test]
fn no_seeded_input_makes_a_parser_panic() {
    for parser in &all::PARSERS {
        for input in (0..400).map(|seed| parser.input(seed)) {
            assert!(catch_unwind(|| (parser.parse)(&input)).is_ok(), "{}: {input:?}", parser.name);
        }
    }
}

//! Seeded simulations through the code that decides. With `--nocapture` they print the manual's figures.

use fastrand::Rng;

use super::trial_outcome::{Conclusion, conclude};
use super::verdict::{Comparison, Conduct, Observation, shared_alpha};
use crate::model::{TrialTerms, Verdict};

const ROUNDS: u64 = 1_000;
const LOOKS: usize = 200;
const ALPHA: f64 = 0.05;

pub fn observed(conduct: Conduct) -> Observation {
    Observation { conduct, ..Observation::default() }
}

fn draw(rng: &mut Rng, rate: f64) -> Conduct {
    if rng.f64() < rate { Conduct::Breached } else { Conduct::Kept }
}

fn share(name: &str, happens: impl FnMut(&mut Rng) -> bool) -> f64 {
    share_of(ROUNDS, name, happens)
}

fn share_of(rounds: u64, name: &str, mut happens: impl FnMut(&mut Rng) -> bool) -> f64 {
    let share = (0..rounds).filter(|seed| happens(&mut Rng::with_seed(*seed))).count() as f64 / rounds as f64;
    println!("{name}: {:.1}%", share * 100.0);
    share
}

fn claims_an_effect(comparison: Comparison) -> bool {
    matches!(comparison.verdict(ALPHA), Verdict::Helped | Verdict::Hurt)
}

/// Sessions of a world in which no lesson does anything.
#[derive(Clone, Copy, Debug)]
enum World {
    Steady(f64),
    /// Each session has its own rate, 5% or 75%, for all of its opportunities.
    BadSessions,
    /// Calm spells at 20% and bad ones at 60%, which last five sessions on average.
    Spells,
}

const WORLDS: [World; 4] = [World::Steady(0.1), World::Steady(0.4), World::BadSessions, World::Spells];

impl World {
    fn sessions(self, mut rng: Rng) -> impl Iterator<Item = Conduct> {
        let mut is_bad = rng.bool();
        std::iter::repeat_with(move || {
            is_bad ^= rng.f64() < 0.2;
            let rate = match self {
                Self::Steady(rate) => rate,
                Self::BadSessions => [0.05, 0.75][rng.usize(..2)],
                Self::Spells => [0.2, 0.6][usize::from(is_bad)],
            };
            draw(&mut rng, rate)
        })
    }
}

fn after(before: &[Conduct]) -> Comparison {
    let before: Vec<Observation> = before.iter().copied().map(observed).collect();
    Comparison::over_time(&Vec::from_iter(&before), &[])
}

#[test]
fn a_trial_of_nothing_rarely_gets_a_verdict() {
    for world in WORLDS {
        let wrong = share(&format!("false verdicts, trial, {world:?}"), |rng| {
            let mut comparison = Comparison::default();
            world.sessions(rng.fork()).take(LOOKS).any(|conduct| {
                if rng.bool() { &mut comparison.with } else { &mut comparison.without }.add(conduct);
                claims_an_effect(comparison)
            })
        });
        assert!(wrong <= ALPHA);
    }
}

#[test]
fn an_idle_lesson_born_from_a_run_of_breaches_rarely_gets_a_verdict() {
    for (world, baseline) in WORLDS.into_iter().flat_map(|world| [(world, 10), (world, 50)]) {
        let wrong =
            share(&format!("false verdicts, born from a run, baseline {baseline}, {world:?}"), |rng| {
                let (mut sessions, mut past) = (world.sessions(rng.fork()), Vec::new());
                while past.len() < baseline || !past.ends_with(&[Conduct::Breached; 3]) {
                    past.extend(sessions.next());
                }
                let mut comparison = after(&past[past.len() - baseline..]);
                sessions.take(LOOKS).any(|conduct| {
                    comparison.with.add(conduct);
                    claims_an_effect(comparison)
                })
            });
        assert!(wrong <= ALPHA);
    }
}

#[test]
fn a_fall_from_sixty_to_ten_percent_is_found_with_thirty_sessions_a_side() {
    let in_a_trial = share("found, trial", |rng| {
        let mut comparison = Comparison::default();
        (0..30).any(|_| {
            comparison.without.add(draw(rng, 0.6));
            comparison.with.add(draw(rng, 0.1));
            comparison.verdict(ALPHA) == Verdict::Helped
        })
    });
    let over_time = share("found, before and after", |rng| {
        let mut comparison = after(&[(); 30].map(|()| draw(rng, 0.6)));
        (0..30).any(|_| {
            comparison.with.add(draw(rng, 0.1));
            comparison.verdict(ALPHA) == Verdict::Helped
        })
    });
    assert!(in_a_trial >= 0.85 && over_time >= 0.85);
}

/// The two act on one and the same mistake, so each blurs the other's figures.
#[test]
fn of_two_changes_tried_together_only_the_harmful_one_is_withdrawn() {
    let mut helpful_withdrawn = 0;
    let both_right = share("helpful applied and harmful withdrawn", |rng| {
        let mut trials = [(Comparison::default(), None); 2];
        for _ in 0..LOOKS {
            let given = trials.map(|(_, end)| end.map_or_else(|| rng.bool(), |end| end == Conclusion::Apply));
            let conduct = draw(rng, 0.45 - 0.4 * f64::from(given[0]) + 0.4 * f64::from(given[1]));
            for ((comparison, end), given) in
                trials.iter_mut().zip(given).filter(|((_, end), _)| end.is_none())
            {
                if given { &mut comparison.with } else { &mut comparison.without }.add(conduct);
                *end = conclude(*comparison, TrialTerms::default(), false);
            }
        }
        helpful_withdrawn += u32::from(trials[0].1 == Some(Conclusion::Withdraw));
        trials.map(|(_, end)| end) == [Some(Conclusion::Apply), Some(Conclusion::Withdraw)]
    });
    assert!(both_right >= 0.95 && helpful_withdrawn == 0, "{helpful_withdrawn}");
}

#[test]
fn a_larger_effect_gets_its_verdict_sooner() {
    let days = [(0.9, 0.1), (0.6, 0.1), (0.3, 0.05), (0.4, 0.2)].map(|(without, with)| {
        let sessions_needed = |seed| {
            let (mut rng, mut comparison) = (Rng::with_seed(seed), Comparison::default());
            let mut ends = |_: &u32| {
                match rng.bool() {
                    true => comparison.with.add(draw(&mut rng, with)),
                    false => comparison.without.add(draw(&mut rng, without)),
                }
                comparison.verdict(ALPHA) == Verdict::Helped
            };
            (1..2_000).find(&mut ends).unwrap_or(2_000)
        };
        let mut needed: Vec<u32> = (0..200).map(sessions_needed).collect();
        needed.sort();
        let [median, slow] = [needed[100], needed[180]].map(|sessions| (sessions * 7).div_ceil(25));
        println!(
            "{without} to {with} at 25 sessions a week: median {median} days, nine in ten within {slow}"
        );
        median
    });
    assert!(days.is_sorted());
}

/// It was made once in the baseline, and the rule does end it. Only `no effect` and `hurt` would be false.
#[test]
fn a_rule_that_ends_a_rare_mistake_is_not_called_useless() {
    let wrong = share("false verdicts, rare mistake", |rng| {
        let mut before = [(); 120].map(|()| draw(rng, 0.01));
        before[119] = Conduct::Breached;
        let mut comparison = after(&before);
        (0..LOOKS).any(|_| {
            comparison.with.add(Conduct::Kept);
            matches!(comparison.verdict(ALPHA), Verdict::NoEffect | Verdict::Hurt)
        })
    });
    assert!(wrong <= ALPHA);
}

#[test]
fn of_fifty_idle_lessons_rarely_any_gets_a_verdict() {
    let wrong = share_of(200, "any false verdict among 50 lessons", |rng| {
        let born = |number: usize| {
            let mut sessions = WORLDS[number % WORLDS.len()].sessions(rng.fork());
            let before: Vec<Conduct> = sessions.by_ref().take(47).chain([Conduct::Breached; 3]).collect();
            (after(&before), sessions)
        };
        let mut lessons: Vec<_> = (0..50).map(born).collect();
        (0..LOOKS / 10).any(|_| {
            for (comparison, sessions) in &mut lessons {
                sessions.take(10).for_each(|conduct| comparison.with.add(conduct));
            }
            let alpha = shared_alpha(ALPHA, lessons.iter().map(|(comparison, _)| *comparison));
            lessons.iter().any(|(it, _)| matches!(it.verdict(alpha), Verdict::Helped | Verdict::Hurt))
        })
    });
    assert!(wrong <= ALPHA);
}

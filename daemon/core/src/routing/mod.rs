//! Ranking skills against a prompt, by the cosine of weighted words and pieces of words.

mod skill;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::text::terms::{is_cjk, terms_in_order};
use crate::text::{head, pattern};

pub use skill::{Owner, Skill};

const PROMPT_CHARS: usize = 600;
const PIECE: usize = 4;
/// A piece of a word matches across typos and compounds, but says less than a whole word.
const PIECE_WEIGHT: f32 = 0.3;
const NAME_WEIGHT: f32 = 2.0;
const BODY_WEIGHT: f32 = 0.15;
const PAST_PROMPT_WEIGHT: f32 = 0.5;
/// For the score times the root of the number of shared words. One word in common is often chance.
const HINT_SCORE: f32 = 0.32;
const MOST_SHARED_WORDS: usize = 4;
/// How far ahead of the second the first must be.
const HINT_LEAD: f32 = 1.25;

/// A weight moves a score by a quarter at most: it decides between skills that both fit.
const WEIGHT_POWER: f32 = 0.1;

type Features = HashMap<u32, f32>;

#[derive(Default)]
pub struct Router {
    pub skills: Vec<Skill>,
    /// Sorted: each feature, a skill that has it, and its weight there.
    postings: Vec<(u32, u16, f32)>,
}

pub struct Ranking<'r> {
    /// The best first.
    pub skills: Vec<&'r Skill>,
    pub hint: Option<&'r Skill>,
}

fn add(features: &mut Features, text: &str, weight: f32, with_pieces: bool) {
    let mut note = |feature: &dyn Fn(&mut DefaultHasher), weight: f32| {
        let mut hasher = DefaultHasher::new();
        feature(&mut hasher);
        *features.entry(hasher.finish() as u32).or_default() += weight;
    };
    let words = terms_in_order(text);
    for word in &words {
        note(&|hasher| word.hash(hasher), weight);
        let padded = [b" ", word.as_bytes(), b" "].concat();
        padded
            .windows(PIECE)
            .filter(|_| with_pieces && !word.starts_with(is_cjk))
            .for_each(|piece| note(&|hasher| piece.hash(hasher), weight * PIECE_WEIGHT));
    }
}

/// Saying a word again adds less each time.
fn damped(weight: f32) -> f32 {
    if weight > 1.0 { 1.0 + weight.ln() } else { weight }
}

impl Router {
    pub fn new(mut skills: Vec<Skill>) -> Self {
        skills.truncate(u16::MAX.into());
        let mut postings = Vec::new();
        for (index, skill) in skills.iter_mut().enumerate() {
            // Descriptions often name what the skill is not for, in the very words of its neighbours.
            let exclusion = pattern!(
                r"(?i)(?:do not use|don't use|not for|does not (?:cover|handle)|skip for)[^.]*(?:\.|\z)|(?:\A|\. )for [^.]*, (?:see|use) [^.]*"
            );
            let mut features = Features::new();
            add(&mut features, skill.name.rsplit(':').next().unwrap_or_default(), NAME_WEIGHT, true);
            add(&mut features, &exclusion.replace_all(&skill.description, " "), 1.0, true);
            add(&mut features, &std::mem::take(&mut skill.body), BODY_WEIGHT, false);
            std::mem::take(&mut skill.past_prompts)
                .iter()
                .for_each(|prompt| add(&mut features, head(prompt, 200), PAST_PROMPT_WEIGHT, false));
            postings.extend(
                features
                    .into_iter()
                    .filter(|_| skill.is_listed)
                    .map(|(feature, weight)| (feature, index as u16, damped(weight))),
            );
        }
        postings.sort_unstable_by_key(|(feature, skill, _)| (*feature, *skill));
        let mut lengths = vec![0.0; skills.len()];
        for sharing in postings.chunk_by_mut(|a, b| a.0 == b.0) {
            let rarity = rarity(sharing.len(), skills.len());
            for (_, skill, weight) in sharing {
                *weight *= rarity;
                lengths[usize::from(*skill)] += *weight * *weight;
            }
        }
        postings.iter_mut().for_each(|(_, skill, weight)| *weight /= f32::sqrt(lengths[usize::from(*skill)]));
        postings.shrink_to_fit();
        Self { skills, postings }
    }

    fn sharing(&self, feature: u32) -> &[(u32, u16, f32)] {
        let rest = &self.postings[self.postings.partition_point(|posting| posting.0 < feature)..];
        &rest[..rest.partition_point(|posting| posting.0 == feature)]
    }

    fn shared_words(&self, prompt: &str, skill: &Skill) -> usize {
        let mut words = Features::new();
        add(&mut words, prompt, 1.0, false);
        let is_its = |posting: &(u32, u16, f32)| self.skills[usize::from(posting.1)].name == skill.name;
        words.into_keys().filter(|word| self.sharing(*word).iter().any(is_its)).count()
    }

    pub fn rank(&self, prompt: &str) -> Ranking<'_> {
        let (prompt, mut features) = (head(prompt, PROMPT_CHARS), Features::new());
        add(&mut features, prompt, 1.0, true);
        let (mut scores, mut length) = (vec![0.0; self.skills.len()], 0.0);
        for (feature, weight) in features {
            let sharing = self.sharing(feature);
            let weight = damped(weight) * rarity(sharing.len(), self.skills.len());
            length += weight * weight;
            sharing.iter().for_each(|(_, skill, own)| scores[usize::from(*skill)] += weight * own);
        }
        let mut ranked: Vec<(f32, &Skill)> = scores
            .into_iter()
            .map(|score| score / f32::sqrt(length))
            .zip(&self.skills)
            .filter(|(score, _)| *score > 0.0)
            .map(|(score, skill)| (score * (skill.weight as f32).powf(WEIGHT_POWER), skill))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let second = ranked.get(1).map_or(0.0, |(score, _)| *score);
        let best = ranked.first().filter(|(score, skill)| {
            let shared = self.shared_words(prompt, skill).min(MOST_SHARED_WORDS) as f32;
            score * shared.sqrt() >= HINT_SCORE && *score >= HINT_LEAD * second && !is_go_ahead(prompt)
        });
        Ranking {
            hint: best.map(|(_, skill)| *skill),
            skills: ranked.iter().take(5).map(|(_, skill)| *skill).collect(),
        }
    }
}

/// Counted as if there were twenty more skills, so that among three the odd shared word is not taken for noise.
fn rarity(sharing: usize, skills: usize) -> f32 {
    ((skills + 20) as f32 / (sharing + 1) as f32).ln()
}

/// A prompt that no skill should be hinted for.
pub fn is_go_ahead(prompt: &str) -> bool {
    is_assent(prompt) || prompt.trim_start().starts_with('/')
}

/// "ok, go ahead", and nothing more.
pub fn is_assent(prompt: &str) -> bool {
    let assent = pattern!(
        r"(?i)\A(?:(?:yes|carry|keep going|yep|yeah|ok|okay|sure|please|go|ahead|on|proceed|continue|do|it|that|this|now|next|done|approved|lgtm|looks|sounds|good|great|thanks|thank|you|with|the|plan|let's|and|no|option|implement|fix|try|again|all|both|好的?|可以|继续|繼續|是的|开始|吧|[0-9a-c])(?:[\s,.!，。！]+|\z|(?-u:\B)))+\z"
    );
    assent.is_match(prompt.trim())
}

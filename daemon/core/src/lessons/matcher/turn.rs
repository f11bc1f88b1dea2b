//! One turn of a session: from a prompt to the next.

use std::cell::OnceCell;
use std::ops::Range;

use super::Act;
use crate::model::{Author, Event, Happening, ListItem};
use crate::text::pattern;

/// A session's events, with what each did worked out once for all rules.
pub struct Turns<'a> {
    checkout: &'a str,
    events: &'a [Event],
    acts: Vec<OnceCell<Vec<Act>>>,
    starts: Vec<usize>,
}

#[derive(Clone)]
pub struct Turn<'a> {
    session: &'a Turns<'a>,
    places: Range<usize>,
}

impl<'a> Turns<'a> {
    /// `events` are in the order of time. A machine's prompts begin turns only where no person types.
    pub fn new(events: &'a [Event], checkout: &'a str) -> Self {
        let is_scripted = events.iter().all(|it| it.what.typed_prompt().is_none());
        let mut starts = vec![0];
        let mut has_replied = true;
        for (place, event) in events.iter().enumerate() {
            match event.what {
                Happening::Prompt { author, .. }
                    if author == Author::User || (is_scripted && has_replied) =>
                {
                    starts.extend((place > 0).then_some(place));
                    has_replied = false;
                }
                Happening::Reply { .. } | Happening::SessionStart { .. } => has_replied = true,
                Happening::SentBack { .. } => has_replied = false,
                _ => {}
            }
        }
        Self { checkout, events, acts: events.iter().map(|_| OnceCell::new()).collect(), starts }
    }

    pub fn all(&self) -> impl Iterator<Item = Turn<'_>> {
        let ends = self.starts.iter().skip(1).copied().chain([self.events.len()]);
        self.starts.iter().zip(ends).map(|(start, end)| Turn { session: self, places: *start..end })
    }

    pub fn last(&self) -> Turn<'_> {
        Turn { session: self, places: self.starts.last().copied().unwrap_or(0)..self.events.len() }
    }
}

impl<'a> Turn<'a> {
    pub fn events(&self) -> &'a [Event] {
        &self.session.events[self.places.clone()]
    }

    /// With all of the session before it.
    pub fn and_earlier(&self) -> Self {
        Self { places: 0..self.places.end, ..*self }
    }

    pub fn only_last(&self, events: usize) -> Self {
        Self { places: self.places.end - events..self.places.end, ..*self }
    }

    pub fn latest_acts_first(&self) -> impl Iterator<Item = (&'a Event, &'a Act)> + use<'a> {
        let Turns { checkout, events, acts, .. } = self.session;
        self.places.clone().rev().flat_map(move |place| {
            let event = &events[place];
            acts[place]
                .get_or_init(|| Act::of_event(events, place, checkout))
                .iter()
                .rev()
                .map(move |act| (event, act))
        })
    }

    pub fn is_last(&self) -> bool {
        self.places.end == self.session.events.len()
    }

    pub fn was_interrupted(&self) -> bool {
        self.events().iter().any(|it| it.what == Happening::Interrupt)
    }

    pub fn has_edited(&self) -> bool {
        self.latest_acts_first().any(|(_, act)| act.changes_the_project())
    }

    /// The end of Claude's last reply.
    pub fn reply(&self) -> Option<&'a str> {
        self.events().iter().rev().find_map(|it| match &it.what {
            Happening::Reply { end } => Some(end.as_str()),
            _ => None,
        })
    }

    /// Whether a hook has noted that the lesson's moment came.
    pub fn has_raised(&self, lesson: &str) -> bool {
        self.events()
            .iter()
            .any(|it| matches!(&it.what, Happening::Due { lessons } if lessons.iter().any(|it| it == lesson)))
    }

    /// The list with which Claude was sent back, and all that followed.
    pub fn sending_back(&self) -> Option<(&'a [ListItem], &'a [Event])> {
        self.events().iter().enumerate().find_map(|(place, event)| match &event.what {
            Happening::SentBack { items } => Some((&items[..], &self.events()[place + 1..])),
            _ => None,
        })
    }
}

/// Whether a reply ends by asking the user for something. Choices, a command or a recommendation may follow the question.
pub fn asks_the_user(reply: &str) -> bool {
    let prose = pattern!(r#"(?s)```.*?```|`[^`\n]*`|"[^"\n]*"|“[^”\n]*”"#).replace_all(reply, "");
    let is_choice = |line: &&str| pattern!(r"\A\s*(?:[-*•|]|\(?\w[.)])\s").is_match(line);
    let question = pattern!(r"\?[*_)']*(?:\s|\z)|[？؟]");
    let request = pattern!(
        r"(?i)(?:\A|[.:] )[*_ ]*(?:please |i need you)|(?:tell me|let me know) (?:wh|how|once)|waiting for you|请(?:确认|告诉|选择)"
    );
    let lines: Vec<&str> = prose.lines().rev().filter(|line| !line.trim().is_empty()).collect();
    // A question before the last paragraph counts only where choices stand between the two.
    let has_choices = lines.get(1).is_some_and(is_choice);
    let ending = lines
        .iter()
        .skip(1)
        .find(|line| !is_choice(line))
        .filter(|_| has_choices || lines.first().is_some_and(is_choice));
    lines.first().into_iter().chain(ending).any(|line| question.is_match(line) || request.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_told_by_how_the_reply_ends() {
        for reply in [
            "Done. **Shall I push?**",
            "Which one?\n\n1. Redis\n2. Memory",
            "Which one?\n\n1. Redis\n2. Memory\n\nI would go with 2.",
            "Should I run this on staging?\n```\nmake migrate\n```",
            "Keep it? Let me know.",
            "I need your decision first: by line or by order.",
            "I cannot reach it. Please run `login`, and tell me when you are done.",
            "Two ways:\n- A\n- B\n\nLet me know which you want.",
            "要继续吗？",
            "Two things:\n- Which port?",
        ] {
            assert!(asks_the_user(reply), "{reply}");
        }
        for reply in [
            "Why did it fail? A typo.\n\nIt is fixed.",
            "It now calls `user?.name ?? x`.",
            "The button now says \"Are you sure?\"",
            "Done. Let me know if you want more.",
            "See /a?b=1 for it.",
            "Changed:\n- a\n- b",
            "",
        ] {
            assert!(!asks_the_user(reply), "{reply}");
        }
    }
}

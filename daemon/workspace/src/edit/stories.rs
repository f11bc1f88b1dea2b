//! Seeded stories of accepts, rewordings, retirements, hand edits and undos, on files of the usual shapes.

use std::collections::BTreeMap;
use std::fs;

use evo_core::model::{Edit, FileChange, ProposalId, Splice};
use evo_core::rules::statements;
use evo_core::text::blocks::{Blocks, Kind, ends_in_colon};
use evo_core::text::{managed, sections, splice};

use super::checkout::Checkout;
use super::plan;
use super::revert::{self, Recorded};

const FILE: &str = ".claude/skills/shop/SKILL.md";

/// `§` becomes a word that no other statement has.
const SHAPES: [&str; 16] = [
    "## Git §\n\n- Rebase §.\n- Sign §.\n",
    "## Style §\n* Use §.\n* Wrap §\n  at the margin.\n",
    "## Never §\n\n- Commit §\n",
    "### Commands §\n\n- Always run §:\n  - `pnpm §`\n- Never run §:\n  - `terraform §`\n  - `drop §`\n",
    "Before a release §:\n\n1. Bump §.\n2. Tag §:\n   ```sh\n   git tag\n   ```\n3. Push §.\n",
    "Test with §:\n\n```sh\n# all of them\nmake test\n```\n",
    "**Hooks §**\n- Keep §.\n",
    "Use §.\nAvoid §.\n",
    "## Loose §\n\n- One §.\n\n  More on §.\n\n- Two §.\n",
    "Always write §:\n\n| Good | Bad |\n|---|---|\n| `id` § | `ID` |\n| `url` § | `URL` |\n",
    "## Empty §\n",
    "<!-- BEGIN TRACKER -->\n## Tracker\n\n- Track §.\n<!-- END TRACKER -->\n",
    "---\n",
    "> Mind §.\n",
    "Notes §\n-----\n\nThe shop sells §,\nand more.\n",
    "- Stray §.\n",
];

fn random_file(random: &mut fastrand::Rng) -> String {
    let top = random.choice(["", "# Shop\n\n", "---\nname: shop\nversion: 1.0.8\n---\n# Shop\n\n"]).unwrap();
    let parts: Vec<&str> = (0..random.usize(1..7)).map(|_| random.choice(SHAPES).unwrap()).collect();
    let text = format!("{top}{}", parts.join("\n"));
    let numbered: String =
        text.split_inclusive('§').enumerate().map(|(n, it)| it.replace('§', &format!("w{n}"))).collect();
    let ended = if random.u8(..4) == 0 { numbered.trim_end() } else { &numbered };
    splice::with_line_end(ended, random.choice(["\n", "\n", "\r\n"]).unwrap())
}

/// Each block's words, with those of all that it stands under.
fn standing(text: &str) -> BTreeMap<String, Vec<String>> {
    let blocks = Blocks::of(text);
    let is_unique = |block: &usize| {
        (0..blocks.all.len()).filter(|it| blocks.words(*it) == blocks.words(*block)).count() == 1
    };
    let counted = (0..blocks.all.len()).filter(|it| blocks.all[*it].kind.is_statement()).filter(is_unique);
    counted
        .map(|it| (blocks.words(it).into(), blocks.ancestors(it).map(|it| blocks.words(it).into()).collect()))
        .collect()
}

struct Story {
    random: fastrand::Rng,
    checkout: Checkout,
    ledger: Vec<Recorded>,
    /// The first bytes, with the hand edits.
    expected: String,
    told: Vec<String>,
}

impl Story {
    fn text(&self) -> String {
        fs::read_to_string(self.checkout.root().join(FILE)).unwrap()
    }

    /// `own` are the words of the statements that may come, go or be reworded.
    fn write(&mut self, what: String, text: &str, own: &[String]) {
        let (before, after) = (standing(&self.text()), standing(text));
        self.told.push(format!("{what}\n{text}"));
        let others = |parents: &[String]| {
            Vec::from_iter(parents.iter().map(|it| if own.contains(it) { "" } else { it }.to_owned()))
        };
        for (words, parents) in before.iter().filter(|(words, _)| !own.contains(words)) {
            let is_as_it_was = after.get(words).is_some_and(|now| others(now) == others(parents));
            assert!(is_as_it_was, "{words}\n{}", self.told.join("\n=== "));
        }
        fs::write(self.checkout.root().join(FILE), text).unwrap();
    }

    fn accept(&mut self, edit: Edit, own: &[String]) {
        let file = plan::edited_files(std::slice::from_ref(&edit), &self.checkout).unwrap().remove(0);
        self.write(format!("{}: {edit:?}", self.ledger.len()), file.after.as_ref().unwrap(), own);
        self.ledger.push(Recorded {
            change: ProposalId(self.ledger.len().to_string()),
            stands: true,
            decided_at: None,
            file,
        });
    }

    fn free_blocks(&mut self, blocks: &Blocks, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let regions = managed::regions(blocks);
        let is_free = |it: &usize| {
            regions.iter().all(|region| {
                region.end <= blocks.all[*it].lines.start || blocks.all[*it].lines.end <= region.start
            })
        };
        self.random.choice(Vec::from_iter((0..blocks.all.len()).filter(|it| fits(*it)).filter(is_free)))
    }

    fn add(&mut self) {
        let text = self.text();
        let blocks = Blocks::of(&text);
        let heading =
            self.free_blocks(&blocks, |it| blocks.all[it].kind.is_heading()).filter(|_| self.random.bool());
        let under = heading.map_or(self.random.choice(["Fresh", "Other"]).unwrap(), |it| blocks.words(it));
        let rule = format!("Add a{0} b{0} c{0}.", self.ledger.len());
        let shape = self.random.choice(["- §", "- §", "§", "- §\n  ```\n  make\n  ```"]).unwrap();
        self.accept(
            Edit::Add { path: FILE.into(), under: Some(under.into()), text: shape.replace('§', &rule) },
            &[],
        );
        let parent = &standing(&self.text())[&rule][0];
        assert_eq!(
            evo_core::text::words_of(parent),
            evo_core::text::words_of(under),
            "{}",
            self.told.join("\n=== ")
        );
    }

    fn reword(&mut self) {
        let text = self.text();
        let blocks = Blocks::of(&text);
        let Some(block) =
            self.free_blocks(&blocks, |it| blocks.all[it].kind == Kind::Item && !blocks.words(it).is_empty())
        else {
            return;
        };
        let end = if ends_in_colon(blocks.words(block)) { ":" } else { "." };
        let change = Splice {
            place: blocks.all[block].words.clone(),
            text: format!("Reworded r{0} s{0}{end}", self.ledger.len()),
        };
        self.accept(
            splice::as_edit(FILE, &mut text.clone(), &change),
            &[blocks.words(block).into(), change.text.clone()],
        );
    }

    fn retire(&mut self) {
        let text = self.text();
        let blocks = Blocks::of(&text);
        let Some(block) = self.free_blocks(&blocks, |it| blocks.all[it].kind.is_statement()) else { return };
        let Some(removal) = sections::removal(&blocks, block) else { return };
        let own = Vec::from_iter(
            [block].into_iter().chain(blocks.owned(block)).map(|it| blocks.words(it).to_owned()),
        );
        self.accept(splice::as_edit(FILE, &mut text.clone(), &removal), &own);
    }

    /// Of a statement that no change has touched.
    fn edit_by_hand(&mut self) {
        let text = self.text();
        let blocks = Blocks::of(&text);
        let Some(old) =
            self.free_blocks(&blocks, |it| blocks.all[it].kind.is_statement()).map(|it| blocks.words(it))
        else {
            return;
        };
        let new = old.replacen(' ', " by hand ", 1);
        if [&self.expected, &text].iter().all(|it| it.matches(old).count() == 1) {
            self.expected = self.expected.replace(old, &new);
            self.write("by hand".into(), &text.replace(old, &new), &[old.into(), new]);
        }
    }

    /// Only a later change that stands may be in the way.
    fn undo(&mut self) {
        let standing_changes = Vec::from_iter((0..self.ledger.len()).filter(|it| self.ledger[*it].stands));
        let Some(index) = self.random.choice(standing_changes) else { return };
        let Recorded { change, file, .. } = &self.ledger[index];
        let words = |text: &Option<String>| {
            Vec::from_iter(
                statements::all(&Blocks::of(text.as_ref().unwrap())).map(|it| it.words().to_owned()),
            )
        };
        let (old, new) = (words(&file.before), words(&file.after));
        let own =
            Vec::from_iter(old.iter().chain(&new).filter(|it| old.contains(it) != new.contains(it)).cloned());
        match revert::plan(change, &self.ledger, &self.checkout) {
            Ok(files) => {
                let text =
                    files.into_iter().next().and_then(|it: FileChange| it.after).unwrap_or(self.text());
                self.write(format!("undo {index}"), &text, &own);
                self.ledger[index].stands = false;
            }
            Err(error) => assert!(
                format!("{error:#}").contains("comes first"),
                "undo {index}: {error:#}\n{}",
                self.told.join("\n=== ")
            ),
        }
    }
}

fn tell(first: &str, seed: u64) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(FILE).parent().unwrap()).unwrap();
    fs::write(folder.path().join(FILE), first).unwrap();
    let mut story = Story {
        random: fastrand::Rng::with_seed(seed),
        checkout: Checkout::at(folder.path()),
        ledger: Vec::new(),
        expected: first.into(),
        told: vec![first.into()],
    };
    for _ in 0..story.random.usize(2..12) {
        let steps = [Story::add, Story::add, Story::reword, Story::retire, Story::edit_by_hand, Story::undo];
        story.random.choice(steps).unwrap()(&mut story);
    }
    (0..200).for_each(|_| story.undo());
    assert!(story.text() == story.expected, "not the first bytes\n{}", story.told.join("\n=== "));
}

#[test]
fn other_rules_stay_as_they_are_and_undoing_everything_gives_the_first_bytes() {
    for seed in 0..200 {
        tell(&random_file(&mut fastrand::Rng::with_seed(seed)), seed);
    }
}

//! FP-Growth (Han, Pei and Yin, 2000), over sets of up to 32 items held as bits.

use std::collections::{BTreeMap, HashMap};

/// Bit 0 is best given to the most frequent item, which keeps the tree small.
pub type Items = u32;

struct Node {
    /// The items from the root down to this one.
    path: Items,
    count: usize,
}

/// Every set of up to `longest` items that at least `min_count` transactions hold, with that count.
pub fn frequent(transactions: &[Items], min_count: usize, longest: u32) -> BTreeMap<Items, usize> {
    let mut found = BTreeMap::new();
    grow(transactions.iter().map(|items| (*items, 1)), 0, min_count, longest, &mut found);
    found
}

pub fn each(items: Items) -> impl Iterator<Item = Items> {
    (0..Items::BITS).map(|place| 1 << place).filter(move |item| items & item != 0)
}

/// The prefix tree, as its header table: the nodes of each item.
fn tree(paths: impl Iterator<Item = (Items, usize)>) -> BTreeMap<Items, Vec<Node>> {
    let (mut nodes, mut places) = (BTreeMap::<Items, Vec<Node>>::new(), HashMap::new());
    for (items, count) in paths {
        let mut path = 0;
        for item in each(items) {
            path |= item;
            let linked = nodes.entry(item).or_default();
            let place = *places.entry(path).or_insert_with(|| {
                linked.push(Node { path, count: 0 });
                linked.len() - 1
            });
            linked[place].count += count;
        }
    }
    nodes
}

fn grow(
    paths: impl Iterator<Item = (Items, usize)>,
    suffix: Items,
    min_count: usize,
    longest: u32,
    found: &mut BTreeMap<Items, usize>,
) {
    let mut nodes = tree(paths);
    let support = |linked: &[Node]| linked.iter().map(|node| node.count).sum::<usize>();
    nodes.retain(|_, linked| support(linked) >= min_count);
    let frequent: Items = nodes.keys().sum();
    for (item, linked) in nodes {
        found.insert(suffix | item, support(&linked));
        if (suffix | item).count_ones() < longest {
            let conditional: Vec<_> =
                linked.iter().map(|node| (node.path & frequent & !item, node.count)).collect();
            grow(conditional.into_iter(), suffix | item, min_count, longest, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_counting_every_set_finds() {
        for seed in 0..50 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let transactions: Vec<Items> = (0..40).map(|_| rng.u32(..256) | (rng.u32(..256) & 15)).collect();
            let counted =
                (1..256).map(|set: Items| (set, transactions.iter().filter(|it| *it & set == set).count()));
            let expected: BTreeMap<_, _> =
                counted.filter(|(set, count)| *count >= 5 && set.count_ones() <= 4).collect();
            assert_eq!(frequent(&transactions, 5, 4), expected);
        }
    }
}

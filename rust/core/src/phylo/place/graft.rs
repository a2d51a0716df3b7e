//! The tree with the queries on it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::Place;
use crate::tree::Tree;

/// Each query hangs from its best place. A name that the tree has already gets a number.
pub fn with_grafts(tree: &Tree, mut grafts: Vec<(String, Place)>) -> Tree {
    grafts.sort_by(|(_, a), (_, b)| a.edge.cmp(&b.edge).then(a.distal.total_cmp(&b.distal)));
    let mut names: Vec<String> = tree.nodes.iter().map(|node| node.name.clone()).collect();
    let mut taken: FxHashSet<String> = tree.tips().map(|tip| names[tip].clone()).collect();
    let mut edges = Vec::new();
    let mut grafts = grafts.into_iter().peekable();
    let mut copies = FxHashMap::<String, usize>::default();
    for (node, parent, length) in tree.edges() {
        let mut below = node;
        let mut height = 0.0;
        while let Some((name, place)) = grafts.next_if(|(_, place)| place.edge == node) {
            // Queries at one point share a node, so that a deep sample does not become a ladder.
            if below == node || place.distal > height {
                edges.push((below, names.len(), place.distal - height));
                below = names.len();
                height = place.distal;
                names.push(String::new());
            }
            let mut unique = name.clone();
            while !taken.insert(unique.clone()) {
                unique = format!("{name}_{}", *copies.entry(name.clone()).and_modify(|copy| *copy += 1).or_insert(2));
            }
            edges.push((names.len(), below, place.pendant));
            names.push(unique);
        }
        edges.push((below, parent, length - height));
    }
    Tree::from_edges(&names, &edges, tree.root())
}

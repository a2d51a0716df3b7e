//! Splits of the taxa, as numbers that are the same in any tree and under any root.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::{Edge, Tree};

/// A value for each of some splits.
#[derive(Default)]
pub struct Splits<T>(pub FxHashMap<u64, T>);

/// A split's number is the XOR of the random numbers of the taxa on one side: whichever gives the lower.
fn taxon_keys(taxa: usize) -> Vec<u64> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..taxa).map(|_| rng.u64(..)).collect()
}

/// For each node, the split at the edge above it.
pub fn splits_of(tree: &Tree, names: &[String]) -> Vec<u64> {
    let keys: FxHashMap<&String, u64> = names.iter().zip(taxon_keys(names.len())).collect();
    let below = tree.fold_tips(|tip| keys[&tree.nodes[tip].name], |a, b| a ^ b);
    below.iter().map(|&key| key.min(key ^ below[tree.root()])).collect()
}

impl<T: Default> Splits<T> {
    /// `edges` lead away from taxon 0, each as (farther, nearer) and before those beyond it.
    pub fn of_edges(taxa: usize, edges: &[Edge], values: Vec<T>) -> Self {
        let mut beyond = taxon_keys(taxa);
        beyond.resize(edges.len() + 1, 0);
        edges.iter().rev().for_each(|&(farther, nearer, _)| beyond[nearer] ^= beyond[farther]);
        Self(edges.iter().map(|&(node, ..)| beyond[node].min(beyond[node] ^ beyond[0])).zip(values).collect())
    }

    pub fn clear_all_but(&mut self, kept: &FxHashSet<u64>) {
        self.0.retain(|split, _| kept.contains(split));
    }
}

impl Splits<usize> {
    /// Labels each inner edge with its count, as a percentage of `replicates`.
    pub fn label(&self, tree: &mut Tree, names: &[String], replicates: usize) {
        let tips_below = tree.fold_tips(|_| 1, |a, b| a + b);
        for ((split, node), tips) in splits_of(tree, names).into_iter().zip(&mut tree.nodes).zip(tips_below) {
            if (2..names.len() - 1).contains(&tips) {
                node.name = (100 * self.0.get(&split).unwrap_or(&0) / replicates).to_string();
            }
        }
    }
}

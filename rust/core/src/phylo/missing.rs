//! Trees from matrices in which some pairs could not be measured.
//!
//! A missing pair is not a far one: two fragments that do not overlap may be of one genome. On a tree, two of the three
//! sums `d(i,j) + d(k,l)`, `d(i,k) + d(j,l)` and `d(i,l) + d(j,k)` are equal and the third is less. So relatives k of i
//! and l of j give `d(i,j)` (Lapointe and Kirsch 1995). Failing that, it is the shortest way through one relative.

use rustc_hash::{FxHashMap, FxHashSet};

use super::distance::CAP;
use super::matrix::Triangle;
use super::splits::splits_of;
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::ones;
use crate::tree::Tree;

/// A pair is estimated from this many relatives of each member...
const RELATIVES: usize = 3;
/// ...which are sought among its this many nearest, and as many of the nearest that have more pairs measured.
const CANDIDATES: usize = 24;

/// A row of bits for each taxon.
#[derive(Clone)]
pub struct MeasuredPairs {
    rows: Vec<Vec<u64>>,
}

/// Whether some pairs are at the cap and none is beyond it. In other matrices, 1 is a distance like any other.
pub fn has_missing_pairs(distances: &Triangle) -> bool {
    distances.values.iter().fold(0.0, |highest, &value| value.max(highest)) == CAP as f32
}

impl MeasuredPairs {
    pub fn new(distances: &Triangle) -> Self {
        let taxa = distances.taxa;
        let mut measured = Self { rows: vec![vec![0; taxa.div_ceil(64)]; taxa] };
        for (i, j) in (0..taxa).flat_map(|i| (0..i).map(move |j| (i, j))) {
            if distances.get(i, j) != CAP as f32 {
                measured.insert(i, j);
            }
        }
        measured
    }

    fn insert(&mut self, i: usize, j: usize) {
        self.rows[i][j / 64] |= 1 << (j % 64);
        self.rows[j][i / 64] |= 1 << (i % 64);
    }

    pub fn has(&self, i: usize, j: usize) -> bool {
        self.rows[i][j / 64] >> (j % 64) & 1 == 1
    }

    fn partners(&self, taxon: usize) -> impl Iterator<Item = usize> {
        self.rows[taxon].iter().enumerate().flat_map(|(word, &bits)| ones(bits).map(move |bit| 64 * word + bit))
    }

    /// For each taxon, the first of those with which measured pairs link it.
    pub fn groups(&self) -> Vec<usize> {
        let mut groups = vec![usize::MAX; self.rows.len()];
        for first in 0..groups.len() {
            let mut stack = vec![first];
            groups[first] = groups[first].min(first);
            while let Some(taxon) = stack.pop().filter(|_| groups[first] == first) {
                for partner in self.partners(taxon) {
                    if std::mem::replace(&mut groups[partner], first) == usize::MAX {
                        stack.push(partner);
                    }
                }
            }
        }
        groups
    }

    /// Replaces the distances of all other pairs. Those of unlinked groups become the largest.
    pub fn fill_in(&self, distances: &mut Triangle) -> Result<()> {
        let taxa = distances.taxa;
        let groups = self.groups();
        let counts: Vec<usize> = (0..taxa).map(|taxon| self.partners(taxon).count()).collect();
        let candidates: Vec<Vec<usize>> = (0..taxa).map(|taxon| self.candidates(taxon, &counts, distances)).collect();
        let pairs = || (0..taxa).flat_map(|i| (0..i).map(move |j| (i, j)));
        let mut known = self.clone();
        let mut largest = CAP as f32;
        // Each round uses only what the rounds before it knew, so that the order of the taxa does not matter.
        loop {
            let before = known.clone();
            for (i, j) in pairs().filter(|&(i, j)| groups[i] == groups[j] && !before.has(i, j)) {
                checkpoint()?;
                if let Some(distance) = before.estimate([i, j], &candidates, distances) {
                    distances.set(i, j, distance);
                    known.insert(i, j);
                    largest = largest.max(distance);
                }
            }
            if known.rows == before.rows {
                pairs().filter(|&(i, j)| !known.has(i, j)).for_each(|(i, j)| distances.set(i, j, largest));
                return Ok(());
            }
        }
    }

    /// Nearest first. None if all the taxon's pairs are measured.
    fn candidates(&self, taxon: usize, counts: &[usize], distances: &Triangle) -> Vec<usize> {
        let mut partners: Vec<usize> = self.partners(taxon).filter(|_| counts[taxon] + 1 < counts.len()).collect();
        partners.sort_by(|&a, &b| distances.get(taxon, a).total_cmp(&distances.get(taxon, b)));
        let farther = partners.split_off(partners.len().min(CANDIDATES));
        partners.extend(farther.into_iter().filter(|&other| counts[other] > counts[taxon]).take(CANDIDATES));
        partners
    }

    fn estimate(&self, [i, j]: [usize; 2], candidates: &[Vec<usize>], distances: &Triangle) -> Option<f32> {
        let d = |a: usize, b: usize| distances.get(a, b);
        let relatives = |ours: usize, theirs: usize| {
            candidates[ours].iter().copied().filter(move |&relative| self.has(relative, theirs)).take(RELATIVES)
        };
        let detour = relatives(i, j).chain(relatives(j, i)).map(|k| d(i, k) + d(k, j)).reduce(f32::min)?;
        let mut estimates = smallvec::SmallVec::<[f32; RELATIVES * RELATIVES]>::new();
        for k in relatives(i, j) {
            let from_quartet = |l: usize| (d(i, k) + d(j, l)).max(d(i, l) + d(j, k)) - d(k, l);
            estimates.extend(relatives(j, i).filter(|&l| self.has(k, l)).map(from_quartet));
        }
        // A quartet in which i and j are sisters gives too much, so the lower ones are the better.
        estimates.sort_by(f32::total_cmp);
        Some(estimates.get(estimates.len() / 3).map_or(detour, |estimate| estimate.clamp(0.0, detour)))
    }

    /// The splits of an unrooted tree that measured pairs can decide.
    ///
    /// An edge parts the subtrees A and B from C and D. That shows in `d(A,B) + d(C,D)` being less than one of the other
    /// two sums, so each of those four distances needs a measured pair.
    pub fn decided_splits(&self, tree: &Tree, names: &[String]) -> FxHashSet<u64> {
        let numbers: FxHashMap<&String, usize> = names.iter().zip(0..).collect();
        let words = names.len().div_ceil(64);
        // For each node, the taxa below it, and their partners.
        let mut below = vec![[vec![0u64; words], vec![0u64; words]]; tree.nodes.len()];
        for (number, node) in tree.nodes.iter().enumerate() {
            if node.children.is_empty() {
                let taxon = numbers[&node.name];
                below[number][0][taxon / 64] = 1 << (taxon % 64);
                below[number][1].clone_from(&self.rows[taxon]);
            }
            if let Some(parent) = node.parent {
                let own = below[number].clone();
                below[parent].iter_mut().flatten().zip(own.iter().flatten()).for_each(|(all, more)| *all |= more);
            }
        }
        // A subtree is the taxa below a node, or all that are not.
        let meets = |ours: usize, (node, is_above): (usize, bool)| {
            let flip = if is_above { u64::MAX } else { 0 };
            below[ours][1].iter().zip(&below[node][0]).any(|(partners, taxa)| partners & (taxa ^ flip) != 0)
        };
        let is_decided = |node: usize| {
            let parent = tree.nodes[node].parent?;
            let &[a, b] = &tree.nodes[node].children[..] else { return None };
            let mut others =
                tree.nodes[parent].children.iter().filter(|&&other| other != node).map(|&other| (other, false));
            let c = others.next()?;
            let d = others.next().unwrap_or((parent, true));
            Some(meets(a, (b, false)) && meets(c.0, d) && (meets(a, c) && meets(b, d) || meets(a, d) && meets(b, c)))
        };
        splits_of(tree, names)
            .into_iter()
            .enumerate()
            .filter(|&(node, _)| is_decided(node) == Some(true))
            .map(|(_, split)| split)
            .collect()
    }
}

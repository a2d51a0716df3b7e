//! Balanced minimum evolution by nearest-neighbour interchanges (Desper and Gascuel 2002).
//!
//! The balanced distance between two subtrees is the mean of those from each half of one to the other. An
//! inner edge between subtrees A, B and C, D is improved by swapping B and C if
//! `d(A,B) + d(C,D) > d(A,C) + d(B,D)`, and the tree shrinks by a quarter of the difference. A round takes
//! O(n^2) time but only O(n log n) memory, since each node needs just four of its distances kept.

use super::matrix::Triangle;
use crate::Result;
use crate::parallel::checkpoint;
use crate::simd::vectorized;
use crate::tree::Edge;

const NONE: usize = usize::MAX;
const MOST_ROUNDS: usize = 200;
/// A swap must gain this share of the mean branch length; less is rounding.
const LEAST_GAIN: f64 = 1e-6;

/// A binary tree that hangs from taxon 0. The other taxa are its tips.
#[derive(Clone)]
struct RootedTopology {
    taxa: usize,
    top: usize,
    parent: Vec<usize>,
    children: Vec<[usize; 2]>,
}

/// From the subtree below a node to its neighbours.
#[derive(Clone, Copy, Default)]
struct Averages {
    sibling: f64,
    /// Everything that is not below its parent.
    above_parent: f64,
    uncle: f64,
    above_grandparent: f64,
}

/// Takes a rooted binary tree as `join` gives it. Returns an unrooted one, with balanced branch lengths.
pub fn refine(distances: &Triangle, edges: &[Edge]) -> Result<Vec<Edge>> {
    let mut tree = RootedTopology::new(distances.taxa, edges);
    let mut averages = tree.averages(distances)?;
    for _ in 0..MOST_ROUNDS {
        let length = tree.length(&averages);
        let mut swaps = tree.improvements(&averages, LEAST_GAIN * length / tree.taxa as f64);
        // Swaps are judged one at a time, and together they may overshoot. The best alone never does.
        loop {
            if swaps.is_empty() {
                return Ok(tree.edges(&averages).map(|(a, b, length)| (a, b, length.max(0.0))).collect());
            }
            let mut changed = tree.clone();
            swaps.iter().for_each(|&(child, uncle)| changed.swap(child, uncle));
            let after = changed.averages(distances)?;
            if changed.length(&after) < length {
                tree = changed;
                averages = after;
                break;
            }
            swaps.truncate(swaps.len() / 2);
        }
    }
    Ok(tree.edges(&averages).map(|(a, b, length)| (a, b, length.max(0.0))).collect())
}

impl RootedTopology {
    fn new(taxa: usize, edges: &[Edge]) -> Self {
        let root = 2 * taxa - 2;
        let mut neighbours = vec![Vec::new(); 2 * taxa - 2];
        let ends: Vec<usize> = edges.iter().filter(|edge| edge.1 == root).map(|edge| edge.0).collect();
        for (a, b) in
            edges.iter().filter(|edge| edge.1 != root).map(|edge| (edge.0, edge.1)).chain([(ends[0], ends[1])])
        {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        let mut tree = Self { taxa, top: neighbours[0][0], parent: vec![NONE; root], children: vec![[NONE; 2]; root] };
        let mut stack = vec![(tree.top, 0)];
        while let Some((node, parent)) = stack.pop() {
            tree.parent[node] = parent;
            for (side, &child) in neighbours[node].iter().filter(|&&other| other != parent).enumerate() {
                tree.children[node][side] = child;
                stack.push((child, node));
            }
        }
        tree
    }

    fn sibling(&self, node: usize) -> usize {
        let [a, b] = self.children[self.parent[node]];
        a + b - node
    }

    /// A post-order that takes the larger subtree first, so that few results wait at any time.
    fn post_order(&self) -> Vec<usize> {
        let walk = |sizes: &[usize]| {
            let mut order = Vec::new();
            let mut stack = vec![self.top];
            while let Some(node) = stack.pop() {
                order.push(node);
                if let [a, b] = self.children[node]
                    && a != NONE
                {
                    stack.extend(if sizes[a] >= sizes[b] { [a, b] } else { [b, a] });
                }
            }
            order.reverse();
            order
        };
        let mut sizes = vec![1; self.parent.len()];
        walk(&sizes).into_iter().for_each(|node| sizes[self.parent[node]] += sizes[node]);
        walk(&sizes)
    }

    fn averages(&self, distances: &Triangle) -> Result<Vec<Averages>> {
        let order = self.post_order();
        let inner: Vec<[u32; 3]> = order
            .iter()
            .filter(|&&node| node >= self.taxa)
            .map(|&node| [node, self.children[node][0], self.children[node][1]].map(|node| node as u32))
            .collect();
        let mut averages = vec![Averages::default(); self.parent.len()];
        // For each finished subtree, its distance to the subtree below every node.
        let mut waiting = Vec::<Vec<f32>>::new();
        let mut spare = Vec::new();
        for &node in &order {
            checkpoint()?;
            let below = if let Some([.., first, second]) = (node >= self.taxa).then_some(&mut waiting[..]) {
                vectorized!(_ => first.iter_mut().zip(&*second).for_each(|(a, b)| *a = (*a + b) / 2.0));
                spare.extend(waiting.pop());
                &waiting[waiting.len() - 1]
            } else {
                let mut below = spare.pop().unwrap_or_else(|| vec![0.0; self.parent.len()]);
                below[..self.taxa]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(taxon, value)| *value = distances.get(node, taxon));
                inner
                    .iter()
                    .for_each(|&[node, a, b]| below[node as usize] = (below[a as usize] + below[b as usize]) / 2.0);
                waiting.push(below);
                &waiting[waiting.len() - 1]
            };
            if node != self.top {
                let parent = self.parent[node];
                let own = &mut averages[node];
                own.sibling = below[self.sibling(node)] as f64;
                own.above_parent = below[0] as f64;
                if parent != self.top {
                    own.uncle = below[self.sibling(parent)] as f64;
                    own.above_grandparent = self.above(self.parent[parent], below);
                    own.above_parent = (own.uncle + own.above_grandparent) / 2.0;
                }
            }
        }
        Ok(averages)
    }

    /// The distance to everything not below `node`. Each step up halves the weight, so 40 steps suffice.
    fn above(&self, mut node: usize, below: &[f32]) -> f64 {
        let mut total = 0.0;
        let mut weight = 1.0;
        while node != self.top && weight > 1e-12 {
            weight /= 2.0;
            total += weight * below[self.sibling(node)] as f64;
            node = self.parent[node];
        }
        total + weight * below[0] as f64
    }

    fn edges(&self, averages: &[Averages]) -> impl Iterator<Item = Edge> {
        (1..self.parent.len()).map(move |node| {
            let length = match self.children[node] {
                [NONE, _] => {
                    averages[node].sibling + averages[node].above_parent - averages[self.sibling(node)].above_parent
                }
                [a, b] if node == self.top => averages[a].above_parent + averages[b].above_parent - averages[a].sibling,
                [a, b] => {
                    averages[a].above_parent + averages[b].above_parent
                        - averages[a].sibling
                        - averages[self.sibling(node)].above_parent
                }
            };
            (node, self.parent[node], length / 2.0)
        })
    }

    fn length(&self, averages: &[Averages]) -> f64 {
        self.edges(averages).map(|edge| edge.2).sum()
    }

    /// The swaps of a child with its uncle that gain more than `least`, best first, no two of them adjacent.
    fn improvements(&self, averages: &[Averages], least: f64) -> Vec<(usize, usize)> {
        let mut gains = Vec::new();
        for node in (self.taxa..self.parent.len()).filter(|&node| node != self.top) {
            let [a, b] = self.children[node];
            let uncle = self.sibling(node);
            let now = averages[a].sibling + averages[uncle].above_parent;
            for (stays, leaves) in [(a, b), (b, a)] {
                gains.push((now - averages[stays].uncle - averages[leaves].above_grandparent, leaves, uncle));
            }
        }
        gains.retain(|gain| gain.0 > least);
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut touched = vec![false; self.parent.len()];
        gains.retain(|&(_, child, uncle)| {
            let ends = [self.parent[child], self.parent[uncle]];
            let free = !touched[ends[0]] && !touched[ends[1]];
            ends.iter().for_each(|&end| touched[end] |= free);
            free
        });
        gains.into_iter().map(|(_, child, uncle)| (child, uncle)).collect()
    }

    fn swap(&mut self, a: usize, b: usize) {
        for (old, new) in [(a, b), (b, a)] {
            let slots = &mut self.children[self.parent[old]];
            slots[(slots[1] == old) as usize] = new;
        }
        self.parent.swap(a, b);
    }
}

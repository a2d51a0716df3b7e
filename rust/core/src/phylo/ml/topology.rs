//! An unrooted binary tree that can be rearranged.

use crate::tree::Edge;

const NONE: usize = usize::MAX;

/// The taxa are the first nodes. A tip has one neighbour, and an inner node three.
#[derive(Clone)]
pub struct Topology {
    pub taxa: usize,
    /// Each node's neighbours, with the lengths of the edges to them.
    links: Vec<[(usize, f64); 3]>,
}

/// An inner node with one of the three subtrees that hang from it.
#[derive(Clone, Copy)]
pub struct Pruned {
    pub joint: usize,
    pub subtree: usize,
}

impl Topology {
    pub fn new(taxa: usize, edges: &[Edge]) -> Self {
        let mut tree = Self { taxa, links: vec![[(NONE, 0.0); 3]; 2 * taxa - 2] };
        for &(a, b, length) in edges {
            tree.relink(a, NONE, b, length);
            tree.relink(b, NONE, a, length);
        }
        tree
    }

    pub fn nodes(&self) -> usize {
        self.links.len()
    }

    pub fn is_tip(&self, node: usize) -> bool {
        node < self.taxa
    }

    pub fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        self.links[node].into_iter().map(|link| link.0).filter(|&other| other != NONE)
    }

    /// The other two neighbours of an inner node, with the lengths of their edges.
    pub fn beyond(&self, node: usize, from: usize) -> [(usize, f64); 2] {
        let [a, b, c] = self.links[node];
        if a.0 == from { [b, c] } else { [a, if b.0 == from { c } else { b }] }
    }

    pub fn length(&self, a: usize, b: usize) -> f64 {
        self.links[a].iter().find(|link| link.0 == b).map_or(0.0, |link| link.1)
    }

    pub fn set_length(&mut self, a: usize, b: usize, length: f64) {
        self.relink(a, b, b, length);
        self.relink(b, a, a, length);
    }

    fn relink(&mut self, node: usize, old: usize, new: usize, length: f64) {
        if let Some(link) = self.links[node].iter_mut().find(|link| link.0 == old) {
            *link = (new, length);
        }
    }

    /// The edge from `node` to `from` and all beyond `node`, as (farther, nearer), each before those beyond it.
    pub fn edges_beyond(&self, node: usize, from: usize) -> Vec<(usize, usize)> {
        let mut edges = Vec::with_capacity(self.nodes());
        let mut stack = vec![(node, from)];
        while let Some((node, from)) = stack.pop() {
            edges.push((node, from));
            if !self.is_tip(node) {
                stack.extend(self.beyond(node, from).map(|(next, _)| (next, node)));
            }
        }
        edges
    }

    /// All edges, depth first from the first taxon, so that each is near the one before.
    pub fn edges(&self) -> Vec<Edge> {
        self.edges_beyond(self.links[0][0].0, 0).into_iter().map(|(a, b)| (a, b, self.length(a, b))).collect()
    }

    /// Moves a subtree to the middle of another edge.
    pub fn regraft(&mut self, Pruned { joint, subtree }: Pruned, [x, y]: [usize; 2]) {
        let [(a, to_a), (b, to_b)] = self.beyond(joint, subtree);
        self.relink(a, joint, b, to_a + to_b);
        self.relink(b, joint, a, to_a + to_b);
        let half = self.length(x, y) / 2.0;
        self.relink(x, y, joint, half);
        self.relink(y, x, joint, half);
        self.links[joint] = [(subtree, self.length(joint, subtree)), (x, half), (y, half)];
    }
}

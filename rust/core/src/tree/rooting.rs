//! Choosing a tree's root. Inner labels are dropped, since they describe the old rooting.

use super::{Edge, Tree};
use crate::{Error, Result};

impl Tree {
    /// Rooted halfway between the two tips that are farthest apart.
    pub fn midpoint_rooted(&self) -> Self {
        // For each node, the depth of its farthest tip, and the child that leads there.
        let mut deepest: Vec<(f64, usize)> = Vec::with_capacity(self.nodes.len());
        let mut longest = -1.0;
        let mut top = self.root();
        for (number, node) in self.nodes.iter().enumerate() {
            let mut arms: Vec<_> =
                node.children.iter().map(|&child| (deepest[child].0 + self.length(child), child)).collect();
            arms.sort_by(|a, b| b.0.total_cmp(&a.0));
            if let [first, second, ..] = arms[..]
                && first.0 + second.0 > longest
            {
                longest = first.0 + second.0;
                top = number;
            }
            deepest.push(arms.first().copied().unwrap_or((0.0, number)));
        }
        let mut node = deepest[top].1;
        while deepest[node].0 > longest / 2.0 {
            node = deepest[node].1;
        }
        self.rooted_above(node, longest / 2.0 - deepest[node].0)
    }

    /// Rooted in the middle of the edge that parts the named tips from the others.
    pub fn outgroup_rooted(&self, outgroup: &[String]) -> Result<Self> {
        let refuse = |cause: String| Error::in_file("the outgroup", cause);
        if let Some(name) = outgroup.iter().find(|&name| self.tips().all(|tip| self.nodes[tip].name != *name)) {
            return Err(refuse(format!("there is no genome {name:?}")));
        }
        let sides = |tip: usize| if outgroup.contains(&self.nodes[tip].name) { (1, 0) } else { (0, 1) };
        let below = self.fold_tips(sides, |a, b| (a.0 + b.0, a.1 + b.1));
        let (inside, outside) = below[self.root()];
        let node = below[..self.root()].iter().position(|&counts| counts == (inside, 0) || counts == (0, outside));
        let node = node.ok_or_else(|| refuse("no edge of the tree parts it from the rest. Name one genome".into()))?;
        Ok(self.rooted_above(node, self.length(node) / 2.0))
    }

    /// If the root has two children, one of them becomes the root, so that the top has three branches.
    pub fn unrooted(&self) -> Self {
        match self.nodes[self.root()].children[..] {
            [a, b] if !(self.is_tip(a) && self.is_tip(b)) => {
                self.rerooted_at(self.edges(), if self.is_tip(b) { a } else { b })
            }
            _ => self.clone(),
        }
    }

    fn length(&self, node: usize) -> f64 {
        self.nodes[node].length.unwrap_or(0.0)
    }

    fn rooted_above(&self, node: usize, height: f64) -> Self {
        let mut edges = self.edges();
        let root = self.nodes.len();
        let (_, parent, length) = edges[node];
        edges[node] = (node, root, height.clamp(0.0, length));
        edges.push((parent, root, length - edges[node].2));
        self.rerooted_at(edges, root)
    }

    fn rerooted_at(&self, mut edges: Vec<Edge>, root: usize) -> Self {
        let old_root = self.root();
        if self.nodes[old_root].children.len() == 2 {
            // The old root is left with only two edges, so they are joined into one.
            let halves: Vec<Edge> = edges.extract_if(.., |&mut (a, b, _)| a == old_root || b == old_root).collect();
            let [a, b] = [0, 1].map(|half| halves[half].0 + halves[half].1 - old_root);
            edges.push((a, b, halves[0].2 + halves[1].2));
        }
        let name = |node: usize| if self.is_tip(node) { self.nodes[node].name.clone() } else { String::new() };
        Self::from_edges(&(0..self.nodes.len()).map(name).collect::<Vec<_>>(), &edges, root)
    }
}

//! Trees as flat arrays in post-order, so that nothing has to recurse over them.

pub mod newick;
mod rooting;

use rustc_hash::FxHashSet;

use crate::{Error, Result};

/// Two nodes and the length between them.
pub type Edge = (usize, usize, f64);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// For an inner node, its label, which is often a support value.
    pub name: String,
    /// Of the edge above it.
    pub length: Option<f64>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
}

/// Children come before their parents, and the root is last. A node's number is also that of the edge above it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The tree that `edges` describe, rooted at `root`. Nodes beyond the end of `names` are unnamed.
    ///
    /// ```
    /// let names = ["a", "b", "c"].map(String::from);
    /// let tree = rankseq_core::tree::Tree::from_edges(&names, &[(0, 3, 1.0), (1, 3, 2.0), (3, 2, 0.5)], 3);
    /// assert_eq!(tree.to_newick(), "(a:1,b:2,c:0.5);");
    /// ```
    pub fn from_edges(names: &[String], edges: &[Edge], root: usize) -> Self {
        let count = edges.iter().map(|&(a, b, _)| a.max(b)).fold(root, usize::max) + 1;
        let mut neighbours = vec![Vec::new(); count];
        for &(a, b, length) in edges {
            neighbours[a].push((b, length));
            neighbours[b].push((a, length));
        }
        // A pre-order that takes the last child first is a post-order read backwards.
        let mut nodes = Vec::new();
        let mut stack = vec![(root, root, None, None)];
        while let Some((node, above, parent, length)) = stack.pop() {
            let number = edges.len() - nodes.len();
            let below = neighbours[node].iter().filter(|&&(other, _)| other != above);
            stack.extend(below.map(|&(child, length)| (child, node, Some(number), Some(length))));
            nodes.push(Node { name: names.get(node).cloned().unwrap_or_default(), length, parent, children: vec![] });
        }
        nodes.reverse();
        Self::linked(nodes)
    }

    /// From each node's name, length and parent. Tips need distinct names.
    pub fn from_post_order(nodes: Vec<(String, Option<f64>, Option<usize>)>) -> Result<Self> {
        let last = nodes.len().wrapping_sub(1);
        let in_order = |(number, node): (usize, &(_, _, Option<usize>))| {
            node.2.map_or(number == last, |parent| number < parent && parent <= last)
        };
        if nodes.len() < 2 || !nodes.iter().enumerate().all(in_order) {
            return Err(Error::in_file("the tree", "it needs at least one edge, and its nodes in post-order"));
        }
        let tree = Self::linked(
            nodes.into_iter().map(|(name, length, parent)| Node { name, length, parent, children: vec![] }).collect(),
        );
        let mut seen = FxHashSet::default();
        let clash =
            tree.tips().map(|tip| &tree.nodes[tip].name).find(|name| name.is_empty() || !seen.insert(*name)).cloned();
        clash.map_or(Ok(tree), |name| {
            Err(Error::in_record("the tree", format!("tip {name:?}"), "each tip needs a name of its own"))
        })
    }

    fn linked(mut nodes: Vec<Node>) -> Self {
        for number in 0..nodes.len() {
            if let Some(parent) = nodes[number].parent {
                nodes[parent].children.push(number);
            }
        }
        Self { nodes }
    }

    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn is_tip(&self, node: usize) -> bool {
        self.nodes[node].children.is_empty()
    }

    pub fn tips(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.is_tip(node))
    }

    /// Missing lengths count as 0.
    pub fn edges(&self) -> Vec<Edge> {
        let edge = |(number, node): (usize, &Node)| Some((number, node.parent?, node.length.unwrap_or(0.0)));
        self.nodes.iter().enumerate().filter_map(edge).collect()
    }

    /// The length of the path from one node to each.
    pub fn distances_from(&self, start: usize) -> Vec<f64> {
        let mut distances = vec![f64::INFINITY; self.nodes.len()];
        let edges = self.edges();
        distances[start] = 0.0;
        let upwards = edges.iter().copied();
        for (from, to, length) in
            upwards.chain(edges.iter().rev().map(|&(node, parent, length)| (parent, node, length)))
        {
            distances[to] = distances[to].min(distances[from] + length);
        }
        distances
    }

    /// For each node, the `value`s of the tips below it, combined.
    pub fn fold_tips<T: Copy>(&self, value: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> Vec<T> {
        let mut folded: Vec<T> = Vec::with_capacity(self.nodes.len());
        for (number, node) in self.nodes.iter().enumerate() {
            folded.push(
                node.children.iter().map(|&child| folded[child]).reduce(&combine).unwrap_or_else(|| value(number)),
            );
        }
        folded
    }
}

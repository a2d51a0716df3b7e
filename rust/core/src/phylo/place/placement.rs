//! A query's places on the tree, and the plain answers that follow from them.

use crate::tree::Tree;

/// The most places that are reported, as in EPA-ng and pplacer...
pub const MOST_REPORTED: usize = 7;
/// ...and the least weight of any but the first.
pub const LEAST_WEIGHT: f64 = 0.01;
/// A taxon is named if it holds this much of the weight.
const TAXON_WEIGHT: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub edge: usize,
    pub log_likelihood: f64,
    pub weight: f64,
    /// From the lower end of the edge.
    pub distal: f64,
    pub pendant: f64,
}

#[derive(Clone, Debug)]
pub struct Placement {
    /// Best first.
    pub places: Vec<Place>,
    /// The edge of least expected node distance to the true one.
    pub central: usize,
    /// The expected distance between two places drawn by weight (Matsen et al. 2010).
    pub edpl: f64,
    /// The rank and the taxon, as numbers of [`Ranks`].
    pub taxon: Option<(usize, u32)>,
}

/// A taxonomy of the tips, with taxa as numbers.
pub struct Ranks {
    /// From the top down: each rank's name, and the longest branch to the tree that it allows.
    pub ranks: Vec<(String, f64)>,
    pub taxa: Vec<String>,
    /// By rank and genome.
    pub of_genomes: Vec<Vec<Option<u32>>>,
}

/// The shape of a tree, for questions about weights on its edges.
pub struct Geometry<'a> {
    tree: &'a Tree,
    /// The first node of each node's subtree, which is a range in post-order.
    first: Vec<usize>,
    /// By rank and edge: the taxon that all tips on one side share, and that rank's longest branch.
    edge_taxa: Vec<(Vec<Option<u32>>, f64)>,
}

impl<'a> Geometry<'a> {
    pub fn new(tree: &'a Tree, tips: &[usize], ranks: Option<&Ranks>) -> Self {
        let sizes = tree.fold_tips(|_| 1, |a, b| a + b);
        let edge_taxa = |(of_genomes, (_, longest)): (&Vec<Option<u32>>, &(String, f64))| {
            let mut of_nodes = vec![None; tree.nodes.len()];
            tips.iter().zip(of_genomes).for_each(|(&tip, &taxon)| of_nodes[tip] = taxon);
            let agree = |a: Option<u32>, b: Option<u32>| a.filter(|_| a == b);
            let mut taxa = tree.fold_tips(|tip| of_nodes[tip], agree);
            // The root of an unrooted tree may lie within a taxon, which is then above its edges.
            let mut above: Vec<Option<Option<u32>>> = vec![None; tree.nodes.len()];
            for (number, node) in tree.nodes.iter().enumerate().rev().filter(|(_, node)| node.children.len() <= 3) {
                for &child in &node.children {
                    let siblings = node.children.iter().filter(|&&other| other != child).map(|&other| taxa[other]);
                    above[child] = siblings
                        .chain(if number == tree.root() { None } else { Some(above[number].flatten()) })
                        .reduce(agree);
                }
            }
            for (node, taxon) in taxa.iter_mut().enumerate().filter(|(node, _)| 2 * sizes[*node] > tips.len()) {
                *taxon = taxon.or(above[node].flatten());
            }
            (taxa, *longest)
        };
        let edge_taxa =
            ranks.map_or_else(Vec::new, |ranks| ranks.of_genomes.iter().zip(&ranks.ranks).map(edge_taxa).collect());
        Self { tree, first: tree.fold_tips(|tip| tip, usize::min), edge_taxa }
    }

    /// `weights` are those of all edges that have any, in order of edge, and sum to 1.
    pub fn conclude(&self, places: Vec<Place>, weights: &[(usize, f64)]) -> Placement {
        let mut edpl = 0.0;
        let best = places[0];
        for (i, a) in places.iter().enumerate() {
            edpl += places[..i].iter().map(|b| 2.0 * a.weight * b.weight * self.distance(a, b)).sum::<f64>();
        }
        let reported: f64 = places.iter().map(|place| place.weight).sum();
        let taxon = self.edge_taxa.iter().enumerate().rev().find_map(|(rank, (taxa, longest))| {
            let taxon = taxa[best.edge]
                .filter(|_| best.pendant + if self.tree.is_tip(best.edge) { best.distal } else { 0.0 } <= *longest)?;
            let weight: f64 =
                weights.iter().filter(|(edge, _)| taxa[*edge] == Some(taxon)).map(|(_, weight)| weight).sum();
            (weight >= TAXON_WEIGHT).then_some((rank, taxon))
        });
        Placement { central: self.central(best.edge, weights), edpl: edpl / (reported * reported), taxon, places }
    }

    /// Crossing a node to another of its edges brings that side's weight one node nearer, and takes the side
    /// that was left one farther. The expected distance is convex, so the walk ends at its least.
    fn central(&self, mut edge: usize, weights: &[(usize, f64)]) -> usize {
        let mut before = vec![0.0; weights.len() + 1];
        weights.iter().enumerate().for_each(|(i, (_, weight))| before[i + 1] = before[i] + weight);
        let up_to = |end: usize| before[weights.partition_point(|&(other, _)| other < end)];
        // An edge's own weight with all below it, or with all that is not below it.
        let down = |edge: usize| up_to(edge + 1) - up_to(self.first[edge]);
        let up = |edge: usize| 1.0 - (up_to(edge) - up_to(self.first[edge]));
        loop {
            let node = &self.tree.nodes[edge];
            let parent = node.parent.unwrap_or(edge);
            let downwards = node.children.iter().map(|&child| (down(child) - up(edge), child));
            let sideways = self.tree.nodes[parent]
                .children
                .iter()
                .filter(|&&other| other != edge)
                .map(|&other| (down(other) - down(edge), other));
            let upwards = (parent != self.tree.root()).then(|| (up(parent) - down(edge), parent));
            match downwards.chain(sideways).chain(upwards).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((gain, next)) if gain > 1e-9 => edge = next,
                _ => return edge,
            }
        }
    }

    /// Along the tree, between the points where two places attach.
    fn distance(&self, a: &Place, b: &Place) -> f64 {
        let length = |node: usize| self.tree.nodes[node].length.unwrap_or(0.0);
        // Each point's height above the node that it has reached. The lower node is never the ancestor.
        let mut points = [(a.edge, a.distal), (b.edge, b.distal)];
        while points[0].0 != points[1].0 {
            let (node, height) = &mut points[(points[1].0 < points[0].0) as usize];
            *height -= length(*node);
            *node = self.tree.nodes[*node].parent.unwrap_or(*node);
        }
        match points.map(|point| point.1) {
            [x, y] if x <= 0.0 && y <= 0.0 => -x - y,
            [x, y] => (x - y).abs(),
        }
    }
}

/// The edges to report, best first.
pub fn best_few(weights: &[(usize, f64)]) -> Vec<(usize, f64)> {
    let top = weights.iter().fold(0.0, |top, &(_, weight)| weight.max(top));
    let mut best: Vec<(usize, f64)> =
        weights.iter().copied().filter(|&(_, weight)| weight >= LEAST_WEIGHT.min(top)).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    best.truncate(MOST_REPORTED);
    best
}

/// Turns log-likelihoods into weights, and returns the logarithm of their sum.
pub fn normalise(weights: &mut [(usize, f64)]) -> f64 {
    let top = weights.iter().fold(f64::NEG_INFINITY, |top, &(_, value)| value.max(top));
    weights.iter_mut().for_each(|(_, value)| *value = (*value - top).exp());
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    weights.iter_mut().for_each(|(_, weight)| *weight /= total);
    top + total.ln()
}

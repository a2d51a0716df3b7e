//! A query's places on the tree, and the plain answers that follow from them.

use crate::tree::Tree;

/// The most places that are reported, as in EPA-ng and pplacer...
pub const MOST_REPORTED: usize = 7;
/// ...and the least weight or probability of any but the first.
pub const LEAST_WEIGHT: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub edge: usize,
    pub log_likelihood: f64,
    pub weight: f64,
    /// Calibrated, if the references are aligned. Otherwise it is the weight.
    pub probability: f64,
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
    /// The expected distance between two places drawn by probability (Matsen et al. 2010).
    pub edpl: f64,
    pub name: QueryName,
}

/// A taxon, as a rank and the first reference that belongs to it. Namesakes in other lineages are other taxa.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaxonKey {
    pub rank: usize,
    pub reference: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct QueryName {
    pub taxon: Option<TaxonKey>,
    /// The highest rank at which the query is likely to be of a taxon that no reference has.
    pub new_at: Option<usize>,
}

/// The shape of a tree, for questions about weights on its edges.
pub struct Geometry<'a> {
    tree: &'a Tree,
    /// The first node of each node's subtree, which is a range in post-order.
    first: Vec<usize>,
    /// For each node its parent, and its distance from the root.
    parents: Vec<usize>,
    depths: Vec<f64>,
}

impl<'a> Geometry<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let parents = tree.nodes.iter().map(|node| node.parent.unwrap_or(tree.root())).collect();
        Self { tree, first: tree.fold_tips(|tip| tip, usize::min), parents, depths: tree.distances_from(tree.root()) }
    }

    pub fn edpl(&self, places: &[Place]) -> f64 {
        let mut sum = 0.0;
        for (i, a) in places.iter().enumerate() {
            sum += places[..i].iter().map(|b| 2.0 * a.probability * b.probability * self.distance(a, b)).sum::<f64>();
        }
        sum / places.iter().map(|place| place.probability).sum::<f64>().powi(2).max(f64::MIN_POSITIVE)
    }

    /// The central edge, by a walk from `edge`. `probabilities` are in order of edge.
    ///
    /// They count to the power of 1.5. A wrong place is mostly near the true one, which probabilities from each
    /// edge's own fit cannot know, so their long tail of far edges would pull the answer to the middle of the tree.
    ///
    /// Crossing a node to another of its edges brings that side's weight one node nearer, and takes the side
    /// that was left one farther. The expected distance is convex, so the walk ends at its least.
    pub fn central(&self, mut edge: usize, probabilities: &[(usize, f64)]) -> usize {
        let mut total = 0.0;
        let running = probabilities.iter().map(|&(_, probability)| {
            total += probability * (probability as f32).sqrt() as f64;
            total
        });
        let before: Vec<f64> = [0.0].into_iter().chain(running).collect();
        let up_to = |end: usize| before[probabilities.partition_point(|&(other, _)| other < end)];
        // An edge's own weight with all below it, or with all that is not below it.
        let down = |edge: usize| up_to(edge + 1) - up_to(self.first[edge]);
        let up = |edge: usize| total - (up_to(edge) - up_to(self.first[edge]));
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
                Some((gain, next)) if gain > 1e-9 * total => edge = next,
                _ => return edge,
            }
        }
    }

    /// Along the tree, between the points where two places attach.
    fn distance(&self, a: &Place, b: &Place) -> f64 {
        let (low, high) = if a.edge < b.edge { (a, b) } else { (b, a) };
        let mut meeting = high.edge;
        while self.first[meeting] > low.edge {
            meeting = self.parents[meeting];
        }
        let [x, y] = [low, high].map(|place| self.depths[place.edge] - place.distal);
        if meeting == high.edge { (x - y).abs() } else { x + y - 2.0 * self.depths[meeting] }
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

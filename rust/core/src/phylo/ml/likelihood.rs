//! The likelihood of trees that differ little from one call to the next.
//!
//! Each inner node keeps the partial likelihood of one of its three sides, with a note of what that was made from. A
//! call recomputes only those whose notes no longer fit the tree, which are those between the last edge and this one.

use super::kernels::{self, EdgeTerms, LANES, Lanes, Partial, Subtree, SubtreeWithEdge};
use super::spectrum::Spectrum;
use super::topology::{Pruned, Topology};
use crate::error::with_commas;
use crate::phylo::place::SitePatterns;
use crate::seq::UNKNOWN;
use crate::store::ArrayMut;
use crate::{Error, Result};

/// 17 GB of partial likelihoods.
const MOST_CELLS: usize = 250_000_000;
/// Edge lengths stay in this range. The least is under one substitution in any alignment.
pub const SHORTEST_EDGE: f64 = 1e-8;
const LONGEST_EDGE: f64 = 3.0;
/// Newton's method stops after this many steps, or once a step gains less log-likelihood than this.
const MOST_STEPS: usize = 12;
const LEAST_STEP_GAIN: f64 = 0.02;
/// A subtree is tried on all edges this near, and beyond them while the likelihood holds up, to this distance at most.
const LEAST_RADIUS: usize = 2;
const MOST_RADIUS: usize = 40;
/// It holds up if it rises from one edge to the next, or is within this of the tree's.
const LOSS_TO_GO_ON: f64 = 15.0;

/// For each of the two subtrees that were joined: its top, the length of its edge, and its version.
type MadeFrom = [(usize, f64, u64); 2];

pub struct TreeLikelihood {
    spectrum: Spectrum,
    tips: Vec<Vec<[u16; 4]>>,
    /// The columns of each pattern.
    counts: Vec<Lanes>,
    /// By node. Those of tips are empty.
    partials: Vec<Option<ArrayMut<Partial>>>,
    made_from: Vec<MadeFrom>,
    versions: Vec<u64>,
    joins: u64,
    /// While a subtree is tried elsewhere, the rest of the tree as seen from each edge along the way.
    outside: Vec<ArrayMut<Partial>>,
    terms: ArrayMut<EdgeTerms>,
    by_pattern: Vec<Lanes>,
}

/// A subtree in another place, with the lengths as they were.
pub struct RegraftTrial<'a> {
    /// The nodes from its joint to the far end of the edge that it is tried on.
    pub path: &'a [usize],
    pub log_likelihood: f64,
    pub by_pattern: &'a [f32],
}

impl TreeLikelihood {
    /// `patterns` has its tips in the order of the taxa.
    pub fn new(spectrum: Spectrum, patterns: &SitePatterns, taxa: usize) -> Result<Self> {
        if taxa * patterns.counts.len() > MOST_CELLS {
            let most = with_commas(MOST_CELLS as u64);
            return Err(Error::in_file(
                "the genomes",
                format!("for ml, genomes times distinct columns may be {most} at most. Use bme"),
            ));
        }
        let blocks = patterns.counts.len().div_ceil(LANES);
        let mut tips = vec![vec![[u16::MAX; 4]; blocks]; taxa];
        let mut counts = vec![[0.0; LANES]; blocks];
        for (pattern, &count) in patterns.counts.iter().enumerate() {
            counts[pattern / LANES][pattern % LANES] = count as f32;
            for (tip, &code) in tips.iter_mut().zip(patterns.codes(pattern)).filter(|(_, code)| **code != UNKNOWN) {
                for (base, mask) in (0..).zip(&mut tip[pattern / LANES]) {
                    *mask &= !(((base != code) as u16) << (pattern % LANES));
                }
            }
        }
        let nodes = 2 * taxa - 2;
        let partials = (0..nodes).map(|node| (node >= taxa).then(|| ArrayMut::zeroed(blocks)).transpose());
        Ok(Self {
            spectrum,
            tips,
            counts,
            partials: partials.collect::<Result<_>>()?,
            made_from: vec![MadeFrom::default(); nodes],
            versions: vec![0; nodes],
            joins: 0,
            outside: Vec::new(),
            terms: ArrayMut::zeroed(blocks)?,
            by_pattern: vec![[0.0; LANES]; blocks],
        })
    }

    /// The log-likelihood of each pattern at the last call of `optimise_edges`.
    pub fn by_pattern(&self) -> &[f32] {
        self.by_pattern.as_flattened()
    }

    /// Makes the partial likelihood of `top` that of its side of the edge to `from`.
    fn update(&mut self, tree: &Topology, top: usize, from: usize) {
        for (node, from) in tree.edges_beyond(top, from).into_iter().rev().filter(|&(node, _)| !tree.is_tip(node)) {
            let sides = tree.beyond(node, from);
            let made_from = sides.map(|(child, length)| (child, length, self.versions[child]));
            if made_from != self.made_from[node]
                && let Some(mut joined) = self.partials[node].take()
            {
                let [left, right] = sides
                    .map(|(child, length)| branch(&self.spectrum, subtree(&self.tips, &self.partials, child), length));
                kernels::join(&left, &right, &mut joined);
                self.partials[node] = Some(joined);
                self.made_from[node] = made_from;
                self.joins += 1;
                self.versions[node] = self.joins;
            }
        }
    }

    /// Gives each of these edges in turn its likeliest length, and returns the log-likelihood of the tree.
    pub fn optimise_edges(&mut self, tree: &mut Topology, edges: impl IntoIterator<Item = [usize; 2]>) -> f64 {
        let mut length = SHORTEST_EDGE;
        for [a, b] in edges {
            self.update(tree, a, b);
            self.update(tree, b, a);
            let ends = [a, b].map(|end| subtree(&self.tips, &self.partials, end));
            kernels::edge_terms(&self.spectrum, ends, &mut self.terms);
            length = self.likeliest_length(tree.length(a, b));
            tree.set_length(a, b, length);
        }
        kernels::at_edge(&self.spectrum, &self.terms, length, &mut self.by_pattern);
        kernels::total(&self.by_pattern, &self.counts)
    }

    /// Newton's method on the slope times the length. With k substitutions in n columns that is about `k - n * length`,
    /// a straight line, so one step comes close from any start.
    fn likeliest_length(&self, start: f64) -> f64 {
        let mut length = start.clamp(SHORTEST_EDGE, LONGEST_EDGE);
        for _ in 0..MOST_STEPS {
            let [slope, bend] = kernels::derivatives(&self.spectrum, &self.terms, &self.counts, length);
            let next = if slope + length * bend < 0.0 {
                length * length * bend / (slope + length * bend)
            } else if bend < 0.0 {
                (length - slope / bend).max(2.0 * length)
            } else {
                2.0 * length
            };
            // Far from the optimum the line is a poor guide, and a step past it on a long edge is hard to undo.
            let next = next.min(4.0 * length + 0.02).max(length / 1000.0).clamp(SHORTEST_EDGE, LONGEST_EDGE);
            let gain = slope * (next - length);
            // An edge that no column speaks of keeps its length.
            if (slope.abs() * length.max(0.01)) < LEAST_STEP_GAIN / 10.0 || next.is_nan() {
                break;
            }
            length = next;
            if gain < LEAST_STEP_GAIN {
                break;
            }
        }
        length
    }

    /// Visits the edges near a subtree, with the subtree in the middle of each. The tree has this `log_likelihood`.
    pub fn try_elsewhere(
        &mut self,
        tree: &Topology,
        Pruned { joint, subtree: top }: Pruned,
        log_likelihood: f64,
        mut visit: impl FnMut(RegraftTrial),
    ) -> Result<()> {
        tree.neighbours(joint).for_each(|neighbour| self.update(tree, neighbour, joint));
        let Self { spectrum, tips, partials, outside, counts, by_pattern, .. } = self;
        let moved = branch(spectrum, subtree(tips, partials, top), tree.length(joint, top));
        let [a, b] = tree.beyond(joint, top);
        for [(start, _), (behind, _)] in [[a, b], [b, a]] {
            let mut path = vec![joint, start];
            // The edges still to try: how many lie before each, its far end, and the log-likelihood on the one before.
            let mut stack = Vec::new();
            let onwards = |path: &[usize], before: f64| {
                let [from, node] = [path[path.len() - 2], path[path.len() - 1]];
                let next = (!tree.is_tip(node)).then(|| tree.beyond(node, from));
                next.into_iter().flatten().map({
                    let depth = path.len() - 2;
                    move |(far, _)| (depth, far, before)
                })
            };
            stack.extend(onwards(&path, log_likelihood));
            while let Some((depth, far, before)) = stack.pop() {
                path.truncate(depth + 2);
                let [from, near] = [path[depth], path[depth + 1]];
                if outside.len() == depth {
                    outside.push(ArrayMut::zeroed(counts.len())?);
                }
                let (earlier, here) = outside.split_at_mut(depth);
                let rest = match earlier.last() {
                    Some(rest) => branch(spectrum, Subtree::Inner(rest), tree.length(from, near)),
                    None => branch(spectrum, subtree(tips, partials, behind), a.1 + b.1),
                };
                let [one, other] = tree.beyond(near, from);
                let (aside, length) = if one.0 == far { other } else { one };
                kernels::join(&rest, &branch(spectrum, subtree(tips, partials, aside), length), &mut here[0]);
                let half = spectrum.transitions(tree.length(near, far) / 2.0);
                let halves = [(Subtree::Inner(&here[0]), half), (subtree(tips, partials, far), half)];
                kernels::at_node(spectrum, [&moved, &halves[0], &halves[1]], by_pattern);
                let found = kernels::total(by_pattern, counts);
                path.push(far);
                visit(RegraftTrial { path: &path, log_likelihood: found, by_pattern: by_pattern.as_flattened() });
                let holds_up = found > before || found > log_likelihood - LOSS_TO_GO_ON;
                if depth + 1 < LEAST_RADIUS || holds_up && depth + 1 < MOST_RADIUS {
                    stack.extend(onwards(&path, found));
                }
            }
        }
        Ok(())
    }
}

fn subtree<'a>(tips: &'a [Vec<[u16; 4]>], partials: &'a [Option<ArrayMut<Partial>>], node: usize) -> Subtree<'a> {
    partials[node].as_ref().map_or_else(|| Subtree::Tip(&tips[node]), |partial| Subtree::Inner(partial))
}

fn branch<'a>(spectrum: &Spectrum, subtree: Subtree<'a>, length: f64) -> SubtreeWithEdge<'a> {
    (subtree, spectrum.transitions(length))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phylo::place::SubstitutionModel;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, random_dna, substitute};

    /// The sum over the bases of the three inner nodes.
    fn naive(tree: &Topology, spectrum: &Spectrum, rows: &[Vec<u8>]) -> f64 {
        let edges: Vec<_> =
            tree.edges().into_iter().map(|(a, b, length)| (a, b, spectrum.transitions(length))).collect();
        let of_history = |column: usize, history: usize, category: usize| {
            let base =
                |node: usize| if node < 5 { rows[node][column] as usize } else { history >> (2 * (node - 5)) & 3 };
            let along = edges.iter().filter(|edge| base(edge.0) < 4);
            let chance: f64 =
                along.map(|(far, near, chances)| chances[category][base(*near)][base(*far)] as f64).product();
            chance * (spectrum.weights[category] * spectrum.frequencies[base(0)]) as f64
        };
        let of_column = |column| (0..256).map(|case| of_history(column, case % 64, case / 64)).sum::<f64>().ln();
        (0..rows[0].len()).map(of_column).sum()
    }

    #[test]
    fn equals_the_sum_over_all_histories_wherever_a_subtree_goes() {
        let mut rng = fastrand::Rng::with_seed(9);
        let ancestor = random_dna(&mut rng, 150);
        let mut rows: Vec<Vec<u8>> =
            (0..5).map(|tip| codes(&substitute(&mut rng, &ancestor, 0.05 * tip as f64))).collect();
        rows[3][..40].fill(UNKNOWN);
        let exchanges = std::array::from_fn(|a| std::array::from_fn(|b| 1.0 + (a * b) as f64));
        let model = SubstitutionModel { frequencies: [0.1, 0.2, 0.3, 0.4], exchanges, alpha: 0.6 };
        let spectrum = Spectrum::new(&model);
        let rate =
            spectrum.decays[2][0] / (0..4).map(|at| spectrum.decays[at][0] * spectrum.weights[at] as f64).sum::<f64>();
        assert!(
            (spectrum.transitions(0.3)[2][1][3] as f64 - model.process().transitions(0.3 * rate)[1][3]).abs() < 1e-5
        );
        at_every_level(|| {
            let edges = [(0, 5), (1, 5), (5, 6), (2, 6), (6, 7), (3, 7), (4, 7)];
            let mut tree = Topology::new(5, &edges.map(|(a, b)| (a, b, 0.1)));
            let mut likelihood = TreeLikelihood::new(Spectrum::new(&model), &SitePatterns::new(&rows), 5).unwrap();
            let best = likelihood.optimise_edges(&mut tree, edges.map(<[usize; 2]>::from));
            assert!((best - naive(&tree, &spectrum, &rows)).abs() < 0.01);
            for factor in [0.8, 1.2] {
                let mut other = tree.clone();
                other.set_length(4, 7, factor * tree.length(4, 7));
                assert!(naive(&other, &spectrum, &rows) < best);
            }
            let pruned = Pruned { joint: 5, subtree: 1 };
            let mut trials = 0;
            let check = |trial: RegraftTrial| {
                let mut other = tree.clone();
                other.regraft(pruned, *trial.path.last_chunk().unwrap());
                assert!((trial.log_likelihood - naive(&other, &spectrum, &rows)).abs() < 0.01);
                trials += 1;
            };
            likelihood.try_elsewhere(&tree, pruned, best, check).unwrap();
            assert_eq!(trials, 4);
        });
    }
}

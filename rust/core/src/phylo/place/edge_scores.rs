//! The likelihood of an aligned query on each edge.

use std::sync::LazyLock;

use super::lengths::{AlignedBase, Attachment, pendant_length};
use super::likelihood::Likelihood;
use super::placement::normalise;
use super::pruning::BaseProbabilities;
use super::tables::{PENDANTS, RowPlan, UNITS};
use crate::seq::ones;
use crate::simd::vectorized;
use crate::tree::Tree;

/// A query with more bases than this in columns can tell positions on an edge apart, so its best edges are
/// ranked anew after their lengths are refined.
const LONG_QUERY: usize = 500;
const MOST_REFINED: usize = 14;
/// A long edge may be poor at its midpoint and still best at its end. So the edges that touch this many of the best
/// are refined too, and of a polytomy at most so many.
const BEST_WITH_NEIGHBOURS: usize = 2;
const MOST_NEIGHBOURS: usize = 4;
/// A read is put at the midpoint of an edge that is further behind than this.
const ATTACHED_NATS: f32 = 3.0;
/// Refining gains an edge about this much.
const UNREFINED_NATS: f32 = 2.0;
/// Edges this far behind the best have no weight to speak of.
pub const NEGLIGIBLE_NATS: f32 = 8.0;
const NEGLIGIBLE_COST: usize = (NEGLIGIBLE_NATS * UNITS) as usize;

/// `exp(-nats)` for each cost of the tables, and 0 for a negligible one.
pub static ODDS: LazyLock<[f32; NEGLIGIBLE_COST + 1]> = LazyLock::new(|| {
    std::array::from_fn(|cost| if cost < NEGLIGIBLE_COST { (-(cost as f32) / UNITS).exp() } else { 0.0 })
});

/// One thread's scores of its last query.
pub struct EdgeScores<'a> {
    tree: &'a Tree,
    likelihood: &'a Likelihood,
    /// The likelihood weight of each edge that has any, in order of edge.
    pub weights: Vec<(usize, f64)>,
    /// The logarithm of the sum of all edges' likelihoods, less that of the tree.
    pub log_total: f64,
    pub best_edge: usize,
    /// On the best edge.
    pub pendant: f32,
    /// For each edge, how far its log-likelihood is behind the best, in the tables' units.
    pub deficits: Vec<i32>,
    pendant_step: f32,
    refined: Vec<(usize, Attachment)>,
    plan: RowPlan,
    costs: [Vec<i32>; PENDANTS],
    informative: Vec<AlignedBase>,
}

impl<'a> EdgeScores<'a> {
    pub fn new(tree: &'a Tree, likelihood: &'a Likelihood) -> Self {
        Self {
            tree,
            likelihood,
            weights: Vec::new(),
            log_total: 0.0,
            best_edge: 0,
            pendant: 0.0,
            deficits: vec![0; tree.root()],
            pendant_step: 0.0,
            refined: Vec::new(),
            plan: RowPlan::default(),
            costs: Default::default(),
            informative: Vec::new(),
        }
    }

    /// `query` is sorted by column.
    pub fn score(&mut self, query: &[AlignedBase]) {
        self.likelihood.tables.score(query, &mut self.plan, &mut self.costs);
        let least = vectorized!(_ => {
            let [short, usual, long] = &self.costs;
            for (((cost, short), usual), long) in self.deficits.iter_mut().zip(short).zip(usual).zip(long) {
                *cost = *short.min(usual).min(long);
            }
            let least = self.deficits.iter().fold(i32::MAX, |least, &cost| least.min(cost));
            self.deficits.iter_mut().for_each(|cost| *cost -= least);
            least
        });
        self.weights.clear();
        self.refined.clear();
        if query.len() > LONG_QUERY {
            self.refine(query)
        } else {
            self.weigh_by_tables(least)
        }
        self.best_edge = self
            .weights
            .iter()
            .reduce(|best, other| if other.1 > best.1 { other } else { best })
            .map_or(0, |best| best.0);
        self.pendant = match self.refined.iter().find(|(edge, _)| *edge == self.best_edge) {
            Some((_, found)) => found.pendant,
            None => {
                // A read cannot tell pendant lengths apart from one good edge to the next.
                self.pendant_step = self.likelihood.emissions.rough_pendant(query, self.ends(self.best_edge));
                pendant_length(self.pendant_step)
            }
        };
    }

    /// Where on an edge the last query hangs.
    pub fn attachment(&mut self, query: &[AlignedBase], edge: usize) -> Attachment {
        match self.refined.iter().find(|(other, _)| *other == edge) {
            Some(&(_, found)) => found,
            None if self.deficits[edge] as f32 > ATTACHED_NATS * UNITS => {
                Attachment { log_likelihood: 0.0, position: 0.5, pendant: self.pendant }
            }
            None => self.likelihood.emissions.attach_roughly(
                query,
                self.ends(edge),
                self.pendant_step,
                &mut self.informative,
            ),
        }
    }

    /// The last query's log-likelihood on an edge, less that of the tree.
    pub fn log_likelihood(&self, edge: usize) -> f64 {
        if let Some((_, found)) = self.refined.iter().find(|(other, _)| *other == edge) {
            return found.log_likelihood as f64;
        }
        let (least, odds) = self.over_pendants(edge, &ODDS);
        (odds / PENDANTS as f32).ln() as f64 - least as f64 / UNITS as f64
    }

    /// Visits, in order, each edge whose deficit is at most `limit`.
    #[inline(always)]
    pub fn each_within(&self, limit: i32, mut visit: impl FnMut(usize, i32)) {
        vectorized!(_ => for (number, deficits) in self.deficits.chunks(64).enumerate() {
            let within = deficits.iter().enumerate().fold(0u64, |mask, (at, &deficit)| mask | ((deficit <= limit) as u64) << at);
            for at in ones(within) {
                visit(64 * number + at, deficits[at]);
            }
        });
    }

    /// Whether an edge may be listed: a long query's lengths are known only on the edges that were refined.
    pub fn can_list(&self, edge: usize) -> bool {
        !self.is_refined() || self.refined.iter().any(|(other, _)| *other == edge)
    }

    /// Whether the last query was long enough for its lengths to be refined.
    pub fn is_refined(&self) -> bool {
        !self.refined.is_empty()
    }

    /// An edge's least cost, and the sum of its likelihoods relative to that one.
    #[inline(always)]
    fn over_pendants(&self, edge: usize, odds: &[f32; NEGLIGIBLE_COST + 1]) -> (i32, f32) {
        let [short, usual, long] = &self.costs;
        let least = short[edge].min(usual[edge]).min(long[edge]);
        let relative = |cost: i32| odds[((cost - least) as usize).min(NEGLIGIBLE_COST)];
        (least, relative(short[edge]) + relative(usual[edge]) + relative(long[edge]))
    }

    fn ends(&self, edge: usize) -> [&'a [BaseProbabilities]; 2] {
        [edge, self.tree.nodes[edge].parent.unwrap_or(edge)].map(|node| self.likelihood.reconstruction.bases_of(node))
    }

    /// Maximises the likelihood on the few best edges. The others get no weight.
    fn refine(&mut self, query: &[AlignedBase]) {
        let nodes = &self.tree.nodes;
        let mut edges: Vec<usize> = (0..self.tree.root()).collect();
        let rank = |&edge: &usize| (self.deficits[edge], edge);
        if edges.len() > MOST_REFINED {
            edges.select_nth_unstable_by_key(MOST_REFINED, rank);
            edges.truncate(MOST_REFINED);
        }
        edges.sort_unstable_by_key(rank);
        let ends = edges.iter().take(BEST_WITH_NEIGHBOURS).flat_map(|&edge| [Some(edge), nodes[edge].parent]).flatten();
        let neighbours: Vec<usize> =
            ends.flat_map(|node| nodes[node].children.iter().copied().take(MOST_NEIGHBOURS).chain([node])).collect();
        edges.extend(neighbours.into_iter().filter(|&edge| edge != self.tree.root()));
        edges.sort_unstable();
        edges.dedup();
        for edge in edges {
            self.refined.push((edge, self.likelihood.emissions.attach(query, self.ends(edge))));
        }
        self.weights.extend(self.refined.iter().map(|(edge, found)| (*edge, found.log_likelihood as f64)));
        self.log_total = normalise(&mut self.weights);
        let top = self.refined.iter().fold(f32::NEG_INFINITY, |top, (_, found)| top.max(found.log_likelihood));
        // What the tables say of the other edges is rough, and must not put them level with the best.
        self.deficits.iter_mut().for_each(|deficit| *deficit += (UNREFINED_NATS * UNITS) as i32);
        for (edge, found) in &self.refined {
            self.deficits[*edge] = ((top - found.log_likelihood) * UNITS) as i32;
        }
    }

    /// Averages each edge's likelihood over the tables' pendant lengths.
    fn weigh_by_tables(&mut self, least: i32) {
        let odds = &*ODDS;
        let mut total = 0.0;
        let mut weights = std::mem::take(&mut self.weights);
        self.each_within(NEGLIGIBLE_COST as i32 - 1, |edge, deficit| {
            let weight = (odds[deficit as usize] * self.over_pendants(edge, odds).1) as f64;
            weights.push((edge, weight));
            total += weight;
        });
        self.weights = weights;
        let scale = 1.0 / total;
        self.weights.iter_mut().for_each(|(_, weight)| *weight *= scale);
        self.log_total = (total / PENDANTS as f64).ln() - least as f64 / UNITS as f64;
    }
}

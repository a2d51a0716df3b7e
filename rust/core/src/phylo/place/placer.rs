//! One thread's way from a query's bases to its placement.

use super::backbone::{Backbone, Basis};
use super::columns::each_aligned_pair;
use super::least_squares::{LrdSums, thorough_fitter};
use super::lengths::AlignedBase;
use super::likelihood::Likelihood;
use super::placement::{Geometry, Place, Placement, best_few, normalise};
use super::tables::{PENDANTS, RowPlan, UNITS};
use crate::align::genomes::{GenomeMapper, Scope};
use crate::align::{Alignment, LONGEST_SHORT_READ, Mapper, ScoringMode};
use crate::index::Seeded;
use crate::pmer::SpacedSeeds;
use crate::simd::vectorized;

/// A query with more bases than this in columns can tell positions on an edge apart, so its best edges are
/// ranked anew after their lengths are refined.
const LONG_QUERY: usize = 500;
const MOST_REFINED: usize = 14;
/// Edges this far behind the best, in nats, have no weight to speak of.
const NEGLIGIBLE_NATS: f32 = 8.0;

/// What is known of a query: its bases by column, or its LRDs if there are no columns.
#[derive(Clone, Default)]
pub struct QueryData {
    pub bases_by_column: Vec<AlignedBase>,
    pub lrds: LrdSums,
}

impl QueryData {
    pub fn clear(&mut self) {
        self.bases_by_column.clear();
        self.lrds.clear();
    }
}

pub struct Placer<'a> {
    backbone: &'a Backbone,
    geometry: &'a Geometry<'a>,
    fitter: GenomeMapper<'a>,
    mapper: Mapper<'a>,
    hits: Vec<Alignment>,
    informative: Vec<AlignedBase>,
    plan: RowPlan,
    costs: [Vec<i32>; PENDANTS],
    least_costs: Vec<i32>,
    weights: Vec<(usize, f64)>,
}

impl<'a> Placer<'a> {
    pub fn new(backbone: &'a Backbone, geometry: &'a Geometry, spaced: Option<&'a Seeded<SpacedSeeds>>) -> Self {
        let long_scoring = if spaced.is_some() { ScoringMode::Diverged } else { ScoringMode::SameSpecies };
        let fitter = if backbone.likelihood.is_some() {
            GenomeMapper::new(backbone.aligner.context_with(spaced, ScoringMode::Diverged), Scope::Nearest)
        } else {
            thorough_fitter(&backbone.aligner, spaced)
        };

        Self {
            backbone,
            geometry,
            fitter,
            mapper: Mapper::new(backbone.aligner.context_with(spaced, long_scoring)),
            hits: Default::default(),
            informative: Default::default(),
            plan: Default::default(),
            costs: Default::default(),
            least_costs: Default::default(),
            weights: Default::default(),
        }
    }

    /// Adds the bases of one read or contig to a query.
    pub fn observe(&mut self, bases: &[u8], query: &mut QueryData) {
        let Some(columns) = &self.backbone.columns else {
            return query.lrds.observe(&mut self.fitter, bases, self.backbone.tips.len());
        };
        self.hits.clear();
        if bases.len() > LONGEST_SHORT_READ {
            self.mapper.map(bases, &mut self.hits);
        } else if !bases.is_empty() {
            self.hits.extend(self.fitter.align_to_nearest(bases));
        }
        for hit in &self.hits {
            let column_of = &columns.of_position[self.backbone.reference().contigs[hit.contig].offset..];
            each_aligned_pair(hit, bases.len(), |ours, theirs| {
                if let Some(code) = crate::seq::code_of(bases[ours]) {
                    let flipped = (column_of[theirs] % 2 == 1) != hit.reverse;
                    query
                        .bases_by_column
                        .push(AlignedBase { column: column_of[theirs] / 2, base: code ^ (3 * flipped as u8) });
                }
            });
        }
    }

    /// None if the query does not belong.
    pub fn place(&mut self, query: &mut QueryData) -> Option<Placement> {
        match (&self.backbone.likelihood, self.backbone.basis) {
            _ if query.bases_by_column.is_empty() && query.lrds.is_empty() => None,
            (Some(likelihood), _) => {
                // Where mates overlap, the base of the first counts.
                query.bases_by_column.sort_by_key(|seen| seen.column);
                query.bases_by_column.dedup_by_key(|seen| seen.column);
                Some(self.by_likelihood(likelihood, &query.bases_by_column))
            }
            (None, Basis::Nearest) => Some(query.lrds.nearest(&self.backbone.tips, self.geometry)),
            (None, _) => Some(query.lrds.least_squares(&self.backbone.tree, &self.backbone.tips, self.geometry)),
        }
    }

    fn by_likelihood(&mut self, likelihood: &Likelihood, query: &[AlignedBase]) -> Placement {
        let tree = &self.backbone.tree;
        let is_long = query.len() > LONG_QUERY;
        likelihood.tables.score(query, &mut self.plan, &mut self.costs);
        self.least_costs.resize(tree.root(), 0);
        let least = vectorized!(_ => {
            let [short, usual, long] = &self.costs;
            for (((cost, short), usual), long) in self.least_costs.iter_mut().zip(short).zip(usual).zip(long) {
                *cost = *short.min(usual).min(long);
            }
            self.least_costs.iter().fold(i32::MAX, |least, &cost| least.min(cost))
        });
        let ends = |edge: usize| {
            [edge, tree.nodes[edge].parent.unwrap_or(edge)].map(|node| likelihood.reconstruction.bases_of(node))
        };
        self.weights.clear();
        let mut attachments = Vec::new();
        let total = if is_long {
            let mut edges: Vec<usize> = (0..tree.root()).collect();
            edges.sort_by_key(|&edge| self.least_costs[edge]);
            // A long edge may be poor at its midpoint and still best at its end.
            let nodes = edges.iter().take(2).flat_map(|&edge| [Some(edge), tree.nodes[edge].parent]).flatten();
            let neighbours: Vec<usize> =
                nodes.flat_map(|node| tree.nodes[node].children.iter().copied().take(4).chain([node])).collect();
            edges.truncate(MOST_REFINED);
            edges.extend(neighbours.into_iter().filter(|&edge| edge != tree.root()));
            edges.sort_unstable();
            edges.dedup();
            attachments.extend(edges.into_iter().map(|edge| (edge, likelihood.emissions.attach(query, ends(edge)))));
            self.weights.extend(attachments.iter().map(|(edge, found)| (*edge, found.log_likelihood as f64)));
            normalise(&mut self.weights)
        } else {
            self.weigh_by_tables(least)
        };
        let reported = best_few(&self.weights);
        if !is_long {
            // A read cannot tell pendant lengths apart from one good edge to the next.
            let step = likelihood.emissions.rough_pendant(query, ends(reported[0].0));
            let roughly = |&(edge, _): &(usize, f64)| {
                (edge, likelihood.emissions.attach_roughly(query, ends(edge), step, &mut self.informative))
            };
            attachments.extend(reported.iter().map(roughly));
        }
        let place = |(edge, weight): (usize, f64)| {
            let found = attachments.iter().find(|(other, _)| *other == edge).unwrap_or(&attachments[0]).1;
            let distal = found.position as f64 * tree.nodes[edge].length.unwrap_or(0.0);
            Place {
                edge,
                log_likelihood: likelihood.tree_log_likelihood + total + weight.ln(),
                weight,
                distal,
                pendant: found.pendant as f64,
            }
        };
        self.geometry.conclude(reported.into_iter().map(place).collect(), &self.weights)
    }

    /// Averages each edge's likelihood over the tables' pendant lengths. Returns the logarithm of their sum.
    fn weigh_by_tables(&mut self, least: i32) -> f64 {
        const REACH: usize = (NEGLIGIBLE_NATS * UNITS) as usize;
        static ODDS: std::sync::LazyLock<[f32; REACH + 1]> = std::sync::LazyLock::new(|| {
            std::array::from_fn(|cost| if cost < REACH { (-(cost as f32) / UNITS).exp() } else { 0.0 })
        });
        let odds = &*ODDS;
        let mut total = 0.0;
        for (edge, _) in self.least_costs.iter().enumerate().filter(|&(_, &cost)| cost - least < REACH as i32) {
            let weight: f32 = self.costs.iter().map(|costs| odds[((costs[edge] - least) as usize).min(REACH)]).sum();
            self.weights.push((edge, weight as f64));
            total += weight as f64;
        }
        self.weights.iter_mut().for_each(|(_, weight)| *weight /= total);
        (total / PENDANTS as f64).ln() - (least as f32 / UNITS) as f64
    }
}

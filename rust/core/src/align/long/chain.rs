//! From anchors to colinear chains (after Li 2018, doi:10.1093/bioinformatics/bty191).

use std::ops::Range;

use super::anchors::{AnchorFinder, AnchorSeeds, ChainAnchor};
use super::parameters::{ANCHORING, CHAINING};
use crate::align::aligner::MapContext;
use crate::align::kernel::MAX_ROWS;
use crate::align::query::Query;
use crate::align::trace::trace;
use crate::index::{Index, Reference};
use crate::pmer::Seeding;

#[derive(Clone, Debug)]
pub struct Chain {
    /// Its anchors in [`Chainer::chained`], in order.
    pub anchors: Range<usize>,
    /// About the number of bases that its anchors match.
    pub score: i32,
}

/// The best chain that ends at an anchor.
#[derive(Clone, Copy)]
struct Link {
    score: i32,
    previous: Option<u32>,
}

pub struct Chainer<'a> {
    /// Best first.
    pub chains: Vec<Chain>,
    /// The anchors of all chains.
    pub chained: Vec<ChainAnchor>,
    /// The fraction of the read's seeds that were too frequent to follow.
    pub repetitive_fraction: f32,
    finder: AnchorFinder<'a>,
    links: Vec<Link>,
}

impl<'a> Chainer<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self {
            chains: Vec::new(),
            chained: Vec::new(),
            repetitive_fraction: 0.0,
            finder: AnchorFinder::new(index),
            links: Vec::new(),
        }
    }

    pub fn chain(&mut self, context: MapContext, query: &Query, seeds: AnchorSeeds<'a>) {
        let spaced = if let AnchorSeeds::Spaced(spaced) = seeds { Some(spaced) } else { None };
        self.repetitive_fraction = self.finder.find(query, seeds);
        self.link(context.reference());
        let span = spaced.map_or(context.aligner.index.words.seeding.span(), |spaced| spaced.seeding.span());
        self.collect_chains((CHAINING.min_seeds * span).min(CHAINING.sufficient_score) as i32);
        trace!(
            context,
            query,
            Seed,
            "{} {}seeds of {span} bases, {:.0}% of them too frequent to follow: {} anchor(s) in {} chain(s)",
            self.finder.seeds.len(),
            if spaced.is_some() { "spaced " } else { "" },
            100.0 * if self.finder.anchors().is_empty() { 0.0 } else { self.repetitive_fraction },
            self.finder.anchors().len(),
            self.chains.len()
        );
    }

    /// Finds each anchor's best predecessor.
    fn link(&mut self, reference: &Reference) {
        let anchors = self.finder.anchors();
        // By a hash of its band of diagonals, the anchor that ends the best chain there.
        let mut best_in_band = [0u32; ANCHORING.diagonal_slots];
        let band_of = |anchor: &ChainAnchor| (anchor.diagonal() >> CHAINING.band_bits) as usize;
        let slot = |band: usize| band % ANCHORING.diagonal_slots;
        self.links.clear();
        // Anchors before `first` are on another strand or contig, or too far back. In repeats, most stand alone.
        let mut first = 0;
        let mut contig_end = 0;
        let mut reached = 0;
        for (i, anchor) in anchors.iter().enumerate() {
            if anchor.target >= contig_end.min(reached + MAX_ROWS as i64) || anchor.reverse != anchors[first].reverse {
                let contig = &reference.contigs[reference.contig_at(anchor.target as usize)];
                first = i;
                contig_end = (contig.offset + contig.len) as i64;
                reached = 0;
            }
            reached = reached.max(anchor.target + anchor.len);
            let mut best = Link { score: anchor.len as i32, previous: None };
            let mut try_after = |j: usize| {
                let score = gain(&anchors[j], anchor).map_or(0, |gain| self.links[j].score + gain);
                let improves = score > best.score;
                if improves {
                    best = Link { score, previous: Some(j as u32) };
                }
                improves
            };
            let band = band_of(anchor);
            for near in [band.wrapping_sub(1), band, band.wrapping_add(1)] {
                let j = best_in_band[slot(near)] as usize;
                if (first..i).contains(&j) {
                    try_after(j);
                }
            }
            let mut skipped = 0;
            for j in (first..i).rev() {
                skipped += !try_after(j) as usize;
                if skipped == CHAINING.max_skipped {
                    break;
                }
            }
            let leader = best_in_band[slot(band)] as usize;
            let still_leads = (first..i).contains(&leader) && self.links[leader].score > best.score && {
                let leader = &anchors[leader];
                band_of(leader) == band && leader.target + leader.len + MAX_ROWS as i64 > anchor.target
            };
            if !still_leads {
                best_in_band[slot(band)] = i as u32;
            }
            self.links.push(best);
        }
    }

    /// Follows the links back from the best ends. Each anchor joins one chain at most.
    fn collect_chains(&mut self, min_score: i32) {
        let anchors = self.finder.anchors();
        let mut used = vec![false; anchors.len()];
        self.chains.clear();
        self.chained.clear();
        let mut ends: Vec<(i32, u32)> =
            self.links.iter().map(|link| link.score).zip(0..).filter(|&(score, _)| score >= min_score).collect();
        ends.sort_unstable_by(|a, b| b.cmp(a));
        for (mut score, end) in ends {
            let start = self.chained.len();
            let mut next = Some(end);
            while let Some(i) = next.map(|i| i as usize) {
                if std::mem::replace(&mut used[i], true) {
                    score -= self.links[i].score;
                    break;
                }
                self.chained.push(anchors[i]);
                next = self.links[i].previous;
            }
            if score >= min_score {
                self.chained[start..].reverse();
                self.chains.push(Chain { anchors: start..self.chained.len(), score });
            } else {
                self.chained.truncate(start);
            }
        }
        self.chains.sort_by_key(|chain| -chain.score);
    }
}

/// What `anchor` adds to a chain that ends in `earlier`, if it can follow that at all.
#[inline(always)]
fn gain(earlier: &ChainAnchor, anchor: &ChainAnchor) -> Option<i32> {
    let query_distance = anchor.query - earlier.query - earlier.len;
    let target_distance = anchor.target - earlier.target - earlier.len;
    // It is negative if they overlap.
    let distance = query_distance.min(target_distance);
    let indel = (query_distance - target_distance).abs();
    let follows = distance > -anchor.len.min(earlier.len)
        && indel <= CHAINING.max_indel
        && distance + indel <= CHAINING.max_distance;
    follows.then(|| {
        let indel_cost = indel / CHAINING.indel_bases_per_point + (indel + 1).ilog2() as i64;
        (anchor.len + distance.min(0) - indel_cost - distance.max(0) / CHAINING.distance_per_point) as i32
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, query};
    use crate::simulate::{mutate, random_dna, reverse_complement};

    #[test]
    fn a_chain_is_colinear_and_crosses_a_deletion_but_not_an_inversion() {
        let mut rng = fastrand::Rng::with_seed(12);
        let genome = random_dna(&mut rng, 12_000);
        let source = [&genome[..2000], &genome[2500..4500], &reverse_complement(&genome[9000..10_000])].concat();
        let aligner = aligner(&[genome], Mode::Fast);
        let mut chainer = Chainer::new(&aligner.index);
        chainer.chain(aligner.context().unwrap(), &query(&mutate(&mut rng, &source, 0.05)), AnchorSeeds::RareWords);
        let outline = |chain: &Chain| {
            let anchors = &chainer.chained[chain.anchors.clone()];
            assert!(anchors.is_sorted_by(|a, b| a.query < b.query && a.target < b.target && a.reverse == b.reverse));
            let span = anchors[anchors.len() - 1].target - anchors[0].target;
            (anchors[0].reverse, (span + 250) / 500 * 500)
        };
        assert_eq!(chainer.chains[..2].iter().map(outline).collect::<Vec<_>>(), [(false, 4500), (true, 1000)]);
    }
}

//! From a long read's seeds to chains of colinear anchors (after Li 2018, doi:10.1093/bioinformatics/bty191).

use std::ops::Range;

use super::Query;
use super::banded::MAX_ROWS;
use super::seed::{Context, orient};
use crate::index::{Index, Occurrence, SeedTable, Seeded};
use crate::pmer::{Seed, Seeding, SpacedSeeds};
use crate::seq::Packed;
use crate::simd::vectorized;

/// The longest indel within one alignment.
const LONGEST_INDEL: i64 = 1800;
/// An anchor stops looking back for its predecessor after this many that are no better.
const LOOK_BACK: usize = 16;
const SLOTS: usize = 1024;
/// A seed that occurs more often is never followed.
const MOST_OCCURRENCES: usize = 255;

/// Overlapping seeds on one diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub reverse: bool,
    /// A position in the planes of the reference.
    pub target: i64,
    pub query: i64,
    pub len: i64,
}

impl Anchor {
    pub fn diagonal(&self) -> i64 {
        self.target - self.query
    }
}

#[derive(Clone, Debug)]
pub struct Chain {
    /// Its anchors in [`Chainer::linked`], in order.
    pub anchors: Range<usize>,
    /// About the number of bases that its anchors match.
    pub score: i32,
}

pub struct Chainer<'a> {
    index: &'a Index,
    pub chains: Vec<Chain>,
    pub linked: Vec<Anchor>,
    anchors: Vec<Anchor>,
    seeds: Vec<Seed>,
    found: Vec<(Seed, &'a [Occurrence])>,
    /// For each anchor, the best score of a chain that ends there, and the anchor before it.
    links: Vec<(i32, Option<u32>)>,
    /// By a hash of the diagonal, the latest anchor on it.
    latest: Vec<u32>,
}

impl<'a> Chainer<'a> {
    pub fn new(index: &'a Index) -> Self {
        let (linked, anchors) = Default::default();
        Self { index, chains: vec![], linked, anchors, seeds: vec![], found: vec![], links: vec![], latest: vec![] }
    }

    /// Fills `chains`, best first, from the spaced seeds if given, else from the words.
    /// Returns the share of the seeds that were too frequent to follow.
    pub fn chain(&mut self, query: &Query, spaced: Option<&'a Seeded<SpacedSeeds>>) -> f32 {
        self.anchors.clear();
        self.latest.clear();
        self.latest.resize(SLOTS, 0);
        let (blind_share, span) = match spaced {
            Some(spaced) => (self.anchor_spaced(query, spaced), spaced.seeding.span()),
            None => (self.anchor_words(query), self.index.words.seeding.span()),
        };
        // One word compares faster than the fields do. Past its 27 bits, a position in the read breaks no ties.
        self.anchors.sort_unstable_by_key(|anchor| {
            (anchor.reverse as u64) << 63 | (anchor.target << 27 | anchor.query.min((1 << 27) - 1)) as u64
        });
        self.link();
        self.collect_chains((2 * span).min(40) as i32);
        blind_share
    }

    fn anchor_words(&mut self, query: &Query) -> f32 {
        let Seeded { seeding, table } = &self.index.words;
        let blind_share = self.look_up(query, false, seeding, table, 4);
        for (seed, occurrences) in &self.found {
            for &occurrence in *occurrences {
                let (offset, reverse) = orient(seed, occurrence, seeding.span(), query.len());
                add(&mut self.anchors, &mut self.latest, reverse, occurrence, offset, seeding.span());
            }
        }
        blind_share
    }

    fn anchor_spaced(&mut self, query: &Query, Seeded { seeding, table }: &'a Seeded<SpacedSeeds>) -> f32 {
        let (planes, span, mut blind_share) = (self.index.reference.planes(), seeding.span(), 0.0);
        for reverse in [false, true] {
            blind_share += self.look_up(query, reverse, seeding, table, 24) / 2.0;
            vectorized!(_ => for (seed, occurrences) in &self.found {
                let offset = seed.position - Packed::START;
                let context = Context::around(query.strand(reverse), offset, span);
                for &occurrence in *occurrences {
                    // A long read has seeds to spare, and a false anchor would bend its alignment.
                    if context.looks_related(planes.window(occurrence.position() - context.lead), 70) {
                        add(&mut self.anchors, &mut self.latest, reverse, occurrence, offset, span);
                    }
                }
            });
        }
        blind_share
    }

    /// Finds one strand's seeds, and keeps the rarest, up to `allowance` occurrences for each on average.
    fn look_up(
        &mut self,
        query: &Query,
        reverse: bool,
        seeding: &impl Seeding,
        table: &'a SeedTable,
        allowance: usize,
    ) -> f32 {
        self.seeds.clear();
        self.found.clear();
        let mut load = [0; MOST_OCCURRENCES + 2];
        vectorized!(_ => {
            seeding.scan(query.strand(reverse).planes(), query.positions(), #[inline(always)] |seed| self.seeds.push(seed));
            table.find(&self.seeds, #[inline(always)] |seed, occurrences| {
                load[occurrences.len().min(MOST_OCCURRENCES + 1)] += occurrences.len();
                self.found.push((*seed, occurrences));
            });
        });
        let mut budget = (allowance * self.seeds.len() + 2000) as isize;
        let affordable = |count: &usize| {
            budget -= load[*count] as isize;
            budget >= 0
        };
        let limit = (1..=MOST_OCCURRENCES).take_while(affordable).count();
        let before = self.found.len();
        if self.found.iter().any(|(_, occurrences)| occurrences.len() <= limit) {
            self.found.retain(|(_, occurrences)| occurrences.len() <= limit);
            return (before - self.found.len()) as f32 / self.seeds.len() as f32;
        }
        // The read lies in a repeat of many copies, and gets the first few.
        self.found
            .iter_mut()
            .for_each(|(_, occurrences)| *occurrences = &occurrences[..allowance.min(occurrences.len())]);
        1.0
    }

    fn link(&mut self) {
        let reference = &self.index.reference;
        self.links.clear();
        // Anchors before `first` are on another strand or contig, or too far back. Most, in repeats, stand alone.
        let (mut first, mut contig_end, mut reached) = (0, 0, 0);
        for (i, anchor) in self.anchors.iter().enumerate() {
            let is_beyond = anchor.target >= contig_end.min(reached + MAX_ROWS as i64);
            if is_beyond || anchor.reverse != self.anchors[first].reverse {
                let contig = &reference.contigs[reference.contig_at(anchor.target as usize)];
                (first, contig_end, reached) = (i, (contig.offset + contig.len) as i64, 0);
            }
            reached = reached.max(anchor.target + anchor.len);
            let mut best = (anchor.len as i32, None);
            let mut improves = |j: usize| {
                let score = gain(&self.anchors[j], anchor).map_or(0, |gain| self.links[j].0 + gain);
                (score > best.0).then(|| best = (score, Some(j as u32))).is_some()
            };
            // In a tandem repeat the nearest anchors are on other diagonals, and may hide the right one.
            let band = (anchor.diagonal() >> 4) as usize;
            for slot in [band.wrapping_sub(1), band, band.wrapping_add(1)] {
                let j = self.latest[slot % SLOTS] as usize;
                _ = (first..i).contains(&j) && improves(j);
            }
            let mut misses = 0;
            for j in (first..i).rev() {
                misses += !improves(j) as usize;
                if misses == LOOK_BACK {
                    break;
                }
            }
            let held = self.latest[band % SLOTS] as usize;
            let still_leads = (first..i).contains(&held) && self.links[held].0 > best.0 && {
                let held = &self.anchors[held];
                (held.diagonal() >> 4) as usize == band && held.target + held.len + MAX_ROWS as i64 > anchor.target
            };
            if !still_leads {
                self.latest[band % SLOTS] = i as u32;
            }
            self.links.push(best);
        }
    }

    /// Follows the links back from the best ends. Each anchor joins one chain.
    fn collect_chains(&mut self, least_score: i32) {
        let mut used = vec![false; self.anchors.len()];
        self.chains.clear();
        self.linked.clear();
        let mut ends: Vec<(i32, u32)> =
            self.links.iter().map(|link| link.0).zip(0..).filter(|end| end.0 >= least_score).collect();
        ends.sort_unstable_by(|a, b| b.cmp(a));
        for (mut score, end) in ends {
            let (start, mut next) = (self.linked.len(), Some(end));
            while let Some(i) = next.map(|i| i as usize) {
                if std::mem::replace(&mut used[i], true) {
                    score -= self.links[i].0;
                    break;
                }
                self.linked.push(self.anchors[i]);
                next = self.links[i].1;
            }
            if score >= least_score {
                self.linked[start..].reverse();
                self.chains.push(Chain { anchors: start..self.linked.len(), score });
            } else {
                self.linked.truncate(start);
            }
        }
        self.chains.sort_by_key(|chain| -chain.score);
    }
}

/// What `anchor` adds to a chain that ends in `earlier`, if it can follow that at all.
#[inline(always)]
fn gain(earlier: &Anchor, anchor: &Anchor) -> Option<i32> {
    let (query_gap, target_gap) =
        (anchor.query - earlier.query - earlier.len, anchor.target - earlier.target - earlier.len);
    let (gap, indel) = (query_gap.min(target_gap), (query_gap - target_gap).abs());
    let follows = gap > -anchor.len.min(earlier.len) && indel <= LONGEST_INDEL && gap + indel <= MAX_ROWS as i64 - 200;
    follows.then(|| (anchor.len + gap.min(0) - indel / 6 - (indel + 1).ilog2() as i64 - gap.max(0) / 128) as i32)
}

#[inline(always)]
fn add(
    anchors: &mut Vec<Anchor>,
    latest: &mut [u32],
    reverse: bool,
    occurrence: Occurrence,
    offset: usize,
    span: usize,
) {
    let new = Anchor { reverse, target: occurrence.position() as i64, query: offset as i64, len: span as i64 };
    let slot = &mut latest[new.diagonal() as usize % SLOTS];
    match anchors.get_mut(*slot as usize) {
        Some(old)
            if (old.reverse, old.diagonal()) == (reverse, new.diagonal())
                && (-new.len..=old.len).contains(&(new.query - old.query)) =>
        {
            let (start, end) = (old.query.min(new.query), (old.query + old.len).max(new.query + new.len));
            *old = Anchor { reverse, target: start + new.diagonal(), query: start, len: end - start };
        }
        _ => {
            *slot = anchors.len() as u32;
            anchors.push(new);
        }
    }
}

//! The window of least LRD in the whole reference, without computing most windows' LRD.
//!
//! Call m minus a p-mer's cost its saving. For each p-mer, a row holds at each reference position the most
//! that a read p-mer there could save: its own saving, plus what it would give each twin within m. Summing
//! a read's rows bounds the saving of every window from above, 32 windows to an instruction, and only
//! windows whose bound rivals the best so far are compared. The better that best is, the fewer rows tell.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};

use super::Query;
use super::mapper::Target;
use super::seed::Candidate;
use crate::error::with_commas;
use crate::index::Reference;
use crate::lrd::DnaLrd;
use crate::parallel::checkpoint;
use crate::seq::{Packed, UNKNOWN, ones};
use crate::simd::vectorized;
use crate::{Error, Result};

/// Rows take 64 bytes a base at p = 3, and 256 from p = 4 on.
const MOST_BASES: u64 = 20_000_000;
/// Longer p-mers share the row of their first bases, which only loosens the bound.
const LONGEST_KEY: usize = 4;
const CHUNK: usize = 128;

pub struct Rows {
    lrd: DnaLrd,
    savings: Vec<u8>,
    stride: usize,
    /// Where each contig starts in a row. A circular one is there twice over.
    starts: Vec<usize>,
}

/// The row of the p-mer at each position, unless it holds an unknown base.
fn keys(codes: &[u8], p: usize) -> impl Iterator<Item = (usize, usize)> {
    let key = |bases: &[u8]| bases.iter().fold(0, |key, &code| 4 * key + code as usize);
    let starts = codes.windows(p).map(move |pmer| &pmer[..p.min(LONGEST_KEY)]).enumerate();
    starts.filter(|(_, bases)| !bases.contains(&UNKNOWN)).map(move |(position, bases)| (position, key(bases)))
}

impl Rows {
    pub fn new(reference: &Reference, circular: &[bool], lrd: DnaLrd) -> Result<Self> {
        let bases: u64 = reference.contigs.iter().map(|contig| contig.len as u64).sum();
        if bases > MOST_BASES {
            return Err(Error::in_file(
                "the reference",
                format!(
                    "exact mode is for organelle-sized references, and would take hours on {} bases (the limit is {}). \
                 Use the sensitive mode",
                    with_commas(bases),
                    with_commas(MOST_BASES)
                ),
            ));
        }
        let lens = reference.contigs.iter().zip(circular).map(|(contig, &circular)| contig.len << circular as usize);
        let starts: Vec<usize> = lens.clone().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
        let stride = lens.clone().sum::<usize>() + CHUNK;
        let mut savings = vec![0u8; stride << (2 * lrd.p.min(LONGEST_KEY))];
        let mut window = Packed::default();
        for (contig, len) in lens.enumerate() {
            checkpoint()?;
            reference.site(contig, circular[contig]).fetch(0, len, &mut window);
            let mut previous = vec![None; 1 << (2 * LONGEST_KEY)];
            for (twin, key) in keys(&window.codes(), lrd.p) {
                let row = &mut savings[key * stride + starts[contig]..][..len];
                let earlier = previous[key].replace(twin);
                let reach = (twin + 1).saturating_sub(lrd.m)..len.min(twin + lrd.m);
                for (position, sum) in reach.clone().zip(&mut row[reach]) {
                    let saving = |twin: usize| lrd.m.saturating_sub(position.abs_diff(twin));
                    // The read's own p-mer saves only by its nearest twin, so add what this one improves.
                    let added = saving(twin) + saving(twin).saturating_sub(earlier.map_or(0, saving));
                    *sum = sum.saturating_add(added.min(255) as u8);
                }
            }
        }
        Ok(Self { lrd, savings, stride, starts })
    }
}

/// The windows on `contigs` whose LRD is at most `highest`, and at most `margin` above the least.
pub struct Wanted {
    pub contigs: Range<usize>,
    pub highest: u64,
    pub margin: u64,
}

/// The LRD that a chance window stays above, by six standard deviations, where that can be said.
pub fn chance_lrd(lrd: DnaLrd, len: usize) -> u64 {
    let (ceiling, m) = (lrd.ceiling(len), lrd.m as f64);
    let twins = (len + 1).saturating_sub(lrd.p) as f64 * 0.25f64.powi(lrd.p as i32);
    // Overlapping p-mers find their twins together, which about doubles the variance.
    let (mean, deviation) = (2.0 * twins * m * m, 2.0 * (twins * m.powi(3) * 4.0 / 3.0).sqrt());
    if 8.0 * mean < ceiling as f64 { ceiling - ((mean + 6.0 * deviation) as u64).min(ceiling / 2) } else { ceiling }
}

#[derive(Default)]
pub struct Scanner {
    /// The windows within `margin` of the best, with their LRDs.
    pub close: Vec<(u64, Candidate)>,
    window: Packed,
    codes: Vec<u8>,
    rows: Vec<(usize, usize)>,
    bound: u64,
}

impl Scanner {
    /// Fills `close`. /// `hints` are places that may be good, which speeds the search and cannot change its result.
    pub fn scan(&mut self, target: Target, rows: &Rows, query: &Query, hints: &[Candidate], wanted: Wanted) {
        let (len, DnaLrd { p, m }, Wanted { contigs, highest, margin }) = (query.len(), rows.lrd, wanted);
        let window_count = |contig: usize| {
            let site = target.site(contig);
            if site.len < len as i64 {
                0
            } else if site.circular {
                site.len as usize
            } else {
                site.len as usize - len + 1
            }
        };
        self.bound = highest;
        for hint in hints.iter().filter(|hint| {
            contigs.contains(&hint.contig) && (0..window_count(hint.contig) as i64).contains(&hint.start)
        }) {
            self.compare(target, rows, query, *hint, margin);
        }
        self.close.clear();
        let pmers = (len + 1).saturating_sub(p);
        for reverse in [false, true] {
            query.strand(reverse).write_codes(&mut self.codes);
            self.rows.clear();
            self.rows.extend(keys(&self.codes, p).map(|(position, key)| (position, key * rows.stride + position)));
            let mut plan = (u64::MAX, self.rows.len(), 0);
            for (contig, start) in contigs.clone().zip(&rows.starts[contigs.clone()]) {
                for first in (0..window_count(contig)).step_by(CHUNK) {
                    if first % (64 * CHUNK) == 0 && checkpoint().is_err() {
                        return;
                    }
                    if plan.0 != self.bound {
                        let (used, needed) = rows_that_tell(self.bound, pmers as u64, m as u64);
                        plan = (self.bound, self.rows.partition_point(|&(position, _)| position < used), needed);
                    }
                    let passed = sum_rows(&rows.savings[start + first..], &self.rows[..plan.1], plan.2);
                    if passed == [0; 2] {
                        continue;
                    }
                    for window in (0..2).flat_map(|half| ones(passed[half]).map(move |bit| first + 64 * half + bit)) {
                        if window < window_count(contig) {
                            self.compare(
                                target,
                                rows,
                                query,
                                Candidate { contig, reverse, start: window as i64 },
                                margin,
                            );
                        }
                    }
                }
            }
        }
        self.close.retain(|&(lrd, _)| lrd <= self.bound);
    }

    fn compare(&mut self, target: Target, rows: &Rows, query: &Query, candidate: Candidate, margin: u64) {
        vectorized!(_ => target.site(candidate.contig).fetch(candidate.start, query.len(), &mut self.window));
        let lrd = rows.lrd.between(query.strand(candidate.reverse), &self.window);
        if lrd <= self.bound {
            self.bound = self.bound.min(lrd + margin);
            self.close.push((lrd, candidate));
        }
    }
}

/// How many of the read's first p-mers to sum, and what they must save in a window of LRD at most `bound`.
fn rows_that_tell(bound: u64, pmers: u64, m: u64) -> (usize, u8) {
    // The p-mers left out may save 2m each, and may be the twins of the last few that are summed.
    let slack = bound.saturating_add(m * m.saturating_sub(1) / 2);
    // Enough rows to need about twice what a chance window saves.
    let enough = (slack.saturating_add(10 * m) as f64 / (1.75 * m as f64)).ceil() as u64;
    let (used, slack) = if enough < pmers { (enough, slack) } else { (pmers, bound) };
    (used as usize, (2 * m * used).saturating_sub(slack).min(255) as u8)
}

/// A bit for each of the next `CHUNK` windows whose rows sum to at least `needed`.
fn sum_rows(savings: &[u8], rows: &[(usize, usize)], needed: u8) -> [u64; 2] {
    vectorized!(simd => {
        let (mut low, mut high) = (u8x64::splat(simd, 0), u8x64::splat(simd, 0));
        for &(_, offset) in rows {
            let row = &savings[offset..offset + CHUNK];
            low = low.saturating_add(u8x64::from_slice(simd, &row[..64]));
            high = high.saturating_add(u8x64::from_slice(simd, &row[64..]));
        }
        [low.simd_ge(needed).to_bitmask(), high.simd_ge(needed).to_bitmask()]
    })
}

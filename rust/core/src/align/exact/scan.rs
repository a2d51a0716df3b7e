//! Finds the windows of least LRD without computing most windows' LRD.
//!
//! Summing a read's rows of the [`SavingsTable`] bounds every window's LRD from below, 64 windows to an instruction.
//! Only windows whose bound rivals the best so far are compared. The better that best is, the fewer rows are needed.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};

use super::parameters::EXACT;
use crate::align::aligner::MapContext;
use crate::align::alignment::Candidate;
use crate::align::query::Query;
use crate::index::{ContigView, SavingsTable};
use crate::lrd::DnaLrd;
use crate::parallel::checkpoint;
use crate::seq::{Packed, ones};
use crate::simd::vectorized;

const CHUNK: usize = SavingsTable::CHUNK;
const WINDOWS_PER_CHECKPOINT: usize = 64 * CHUNK;

/// Asks for the windows on `contigs` whose LRD is at most `max_lrd`, and at most `margin` above the least.
pub struct WindowFilter {
    pub contigs: Range<usize>,
    pub max_lrd: u64,
    pub margin: u64,
}

/// The LRD that chance windows stay above, or the highest possible where that cannot be estimated.
pub fn chance_lrd(lrd: DnaLrd, len: usize) -> u64 {
    let ceiling = lrd.ceiling(len);
    let m = lrd.m as f64;
    let twins_per_offset = (len + 1).saturating_sub(lrd.p) as f64 * 0.25f64.powi(lrd.p as i32);
    let mean = 2.0 * twins_per_offset * m * m;
    if mean >= EXACT.max_chance_saving * ceiling as f64 {
        return ceiling;
    }
    let deviation = EXACT.overlap_factor * (twins_per_offset * m.powi(3) * 4.0 / 3.0).sqrt();
    ceiling - ((mean + EXACT.chance_deviations * deviation) as u64).min(EXACT.max_required_saving.of(ceiling))
}

/// How many of a read's rows to sum, and what they must add up to, for a window to have at most `max_lrd`.
struct ScanPlan {
    max_lrd: u64,
    rows: usize,
    min_saving: u8,
}

#[derive(Default)]
pub struct Scanner {
    /// The windows that the last scan found, with their LRDs.
    pub windows: Vec<(u64, Candidate)>,
    window: Packed,
    codes: Vec<u8>,
    /// For each p-mer of the read, its position and where its row starts, shifted by that position.
    rows: Vec<(usize, usize)>,
    /// Falls as better windows are found.
    max_lrd: u64,
}

impl Scanner {
    /// Fills `windows`. `hints` are places that may be good. They speed the search, and cannot change its result.
    pub fn scan(
        &mut self,
        context: MapContext,
        table: &SavingsTable,
        query: &Query,
        hints: &[Candidate],
        filter: WindowFilter,
    ) {
        let WindowFilter { contigs, max_lrd, margin } = filter;
        let windows_on = |contig: usize| window_count(&context.contig(contig), query.len());
        self.max_lrd = max_lrd;
        for hint in hints.iter().filter(|hint| contigs.contains(&hint.contig)) {
            if (0..windows_on(hint.contig) as i64).contains(&hint.start) {
                self.compare(context, table.lrd, query, *hint, margin);
            }
        }
        self.windows.clear();
        for reverse in [false, true] {
            query.strand(reverse).write_codes(&mut self.codes);
            let keys = SavingsTable::keys(&self.codes, table.lrd.p);
            self.rows.clear();
            self.rows.extend(keys.map(|(position, key)| (position, key * table.row_len + position)));
            let mut plan = self.plan(table.lrd, query.len());
            for contig in contigs.clone() {
                let count = windows_on(contig);
                let savings = &table.savings[table.starts[contig]..];
                let mut next = 0;
                while next < count {
                    if checkpoint().is_err() {
                        return;
                    }
                    if plan.max_lrd != self.max_lrd {
                        plan = self.plan(table.lrd, query.len());
                    }
                    let range = next..count.min(next + WINDOWS_PER_CHECKPOINT);
                    let (first, passed) = first_passing_chunk(savings, range, &self.rows[..plan.rows], plan.min_saving);
                    next = first + CHUNK;
                    let starts = (0..2).flat_map(|half| ones(passed[half]).map(move |bit| first + 64 * half + bit));
                    for start in starts.filter(|&start| start < count) {
                        let candidate = Candidate { contig, reverse, start: start as i64 };
                        self.compare(context, table.lrd, query, candidate, margin);
                    }
                }
            }
        }
        self.windows.retain(|&(lrd, _)| lrd <= self.max_lrd);
    }

    fn compare(&mut self, context: MapContext, measure: DnaLrd, query: &Query, candidate: Candidate, margin: u64) {
        vectorized!(_ => context.contig(candidate.contig).fetch(candidate.start, query.len(), &mut self.window));
        let lrd = measure.between(query.strand(candidate.reverse), &self.window);
        if lrd <= self.max_lrd {
            self.max_lrd = self.max_lrd.min(lrd + margin);
            self.windows.push((lrd, candidate));
        }
    }

    fn plan(&self, lrd: DnaLrd, read_len: usize) -> ScanPlan {
        let pmers = (read_len + 1).saturating_sub(lrd.p) as u64;
        let m = lrd.m as u64;
        // The p-mers left out may save 2m each, and may be the twins of the last few that are summed.
        let slack = self.max_lrd.saturating_add(m * m.saturating_sub(1) / 2);
        let enough =
            (slack.saturating_add(EXACT.fixed_margin * m) as f64 / (EXACT.row_margin * m as f64)).ceil() as u64;
        let (summed, slack) = if enough < pmers { (enough, slack) } else { (pmers, self.max_lrd) };
        ScanPlan {
            max_lrd: self.max_lrd,
            rows: self.rows.partition_point(|&(position, _)| position < summed as usize),
            min_saving: (2 * m * summed).saturating_sub(slack).min(255) as u8,
        }
    }
}

fn window_count(contig: &ContigView, read_len: usize) -> usize {
    match (contig.len as usize).checked_sub(read_len) {
        None => 0,
        Some(_) if contig.circular => contig.len as usize,
        Some(spare) => spare + 1,
    }
}

/// Sums the rows for `CHUNK` windows at a time, until one reaches `min_saving` or the `windows` end.
/// Returns where that last chunk starts, and a bit for each of its windows that passes.
fn first_passing_chunk(
    savings: &[u8],
    windows: Range<usize>,
    rows: &[(usize, usize)],
    min_saving: u8,
) -> (usize, [u64; 2]) {
    vectorized!(simd => {
        let mut first = windows.start;
        loop {
            let savings = &savings[first..];
            let (mut low, mut high) = (u8x64::splat(simd, 0), u8x64::splat(simd, 0));
            for &(_, offset) in rows {
                let row = &savings[offset..offset + CHUNK];
                low = low.saturating_add(u8x64::from_slice(simd, &row[..64]));
                high = high.saturating_add(u8x64::from_slice(simd, &row[64..]));
            }
            let passed = [low.simd_ge(min_saving).to_bitmask(), high.simd_ge(min_saving).to_bitmask()];
            if passed[0] | passed[1] != 0 || first + CHUNK >= windows.end {
                return (first, passed);
            }
            first += CHUNK;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, query};
    use crate::simd::at_every_level;
    use crate::simulate::{mutate, random_dna};

    #[test]
    fn finds_the_same_windows_as_comparing_them_all() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(15);
            let genome = random_dna(&mut rng, 700);
            let aligner = aligner(std::slice::from_ref(&genome), Mode::Exact);
            for rate in [0.0, 0.05, 0.3, 1.0] {
                let read = query(&mutate(&mut rng, &genome[300..380], rate));
                let mut expected = Vec::new();
                for (window, start) in genome.windows(read.len()).map(Packed::new).zip(0..) {
                    for reverse in [false, true] {
                        let lrd = DnaLrd::READS.between(read.strand(reverse), &window);
                        expected.push((lrd, Candidate { reverse, contig: 0, start }));
                    }
                }
                expected.sort();
                expected.truncate(expected.partition_point(|window| window.0 <= expected[0].0 + 60));
                let mut scanner = Scanner::default();
                let filter = WindowFilter { contigs: 0..1, max_lrd: 10_000, margin: 60 };
                scanner.scan(aligner.context().unwrap(), aligner.savings.as_ref().unwrap(), &read, &[], filter);
                scanner.windows.sort();
                assert_eq!(scanner.windows, expected);
            }
        });
    }
}

//! Whether a genome's breadth fits its depth.
//!
//! Reads of the genome itself fall on all of it alike. Reads of a shared plasmid or a conserved gene pile up on a
//! small part. If n reads fall at random on a share f of B bins, then f B (1 - exp(-n / f B)) bins get some.
//! Solving that for f gives the reach: the share of the genome that more reads would cover.

use std::ops::Range;

use super::parameters::SPREAD;

pub struct Spread {
    pub reach: f64,
    /// The reads outside pile-ups, and the bins that they are in.
    pub reads: usize,
    pub loci: usize,
    bins: ReadBins,
}

/// Counts of reads in equal parts of a genome.
struct ReadBins {
    genome: Range<usize>,
    counts: Vec<usize>,
    /// A bin with more reads than this is a pile-up.
    most: usize,
}

impl ReadBins {
    fn new(positions: &[usize], genome: Range<usize>) -> Self {
        let count = bin_count(positions.len(), &genome);
        let mut bins = Self { genome, counts: vec![0; count], most: 0 };
        for &position in positions {
            let bin = bins.number(position);
            bins.counts[bin] += 1;
        }
        let mut occupied: Vec<usize> = bins.counts.iter().copied().filter(|&count| count > 0).collect();
        occupied.sort_unstable();
        let median = occupied.get(occupied.len() / 2).copied().unwrap_or(0);
        bins.most = SPREAD.pile_up_factor * median + SPREAD.pile_up_margin;
        bins
    }

    fn number(&self, position: usize) -> usize {
        bin_of(position, &self.genome, self.counts.len())
    }
}

fn bin_count(reads: usize, genome: &Range<usize>) -> usize {
    (reads / SPREAD.reads_per_bin).max(SPREAD.least_bins).min(genome.len().div_ceil(SPREAD.least_width))
}

fn bin_of(position: usize, genome: &Range<usize>, count: usize) -> usize {
    position.saturating_sub(genome.start).min(genome.len() - 1) * count / genome.len()
}

impl Spread {
    /// Of reads at these positions of a genome. Pile-ups are left out first, so that what a common source shares
    /// with a rare one does not hide the rare one's own reads.
    pub fn new(positions: &[usize], genome: Range<usize>) -> Self {
        let bins = ReadBins::new(positions, genome.clone());
        let mut even: Vec<usize> =
            positions.iter().copied().filter(|&position| bins.counts[bins.number(position)] <= bins.most).collect();
        even.sort_unstable();
        let occupied =
            |count: usize| even.chunk_by(|&a, &b| bin_of(a, &genome, count) == bin_of(b, &genome, count)).count();
        let coarse = bin_count(even.len(), &genome);
        let loci = occupied(coarse);
        // A few islands far apart fill coarse bins as well as a whole genome does, but their reads share fine ones.
        let finer = std::iter::successors(Some(coarse), |count| Some(count * 4)).skip(1);
        let at_finer_scale = finer.take_while(|count| count * SPREAD.island_width <= genome.len()).map(|count| {
            let sharing = (even.len() - occupied(count)) as f64;
            let surely_sharing = (sharing - SPREAD.island_deviations * sharing.sqrt()).max(0.0);
            reach(even.len(), even.len() - surely_sharing as usize, count)
        });
        Self { reach: at_finer_scale.fold(reach(even.len(), loci, coarse), f64::min), reads: even.len(), loci, bins }
    }

    /// How much a read at a position counts: 1, or less in a pile-up.
    pub fn credit(&self, position: usize) -> f64 {
        (self.bins.most as f64 / self.bins.counts[self.bins.number(position)].max(1) as f64).min(1.0)
    }
}

fn reach(reads: usize, occupied: usize, bins: usize) -> f64 {
    let expected = |reachable: f64| -reachable * (-(reads as f64) / reachable).exp_m1();
    let mut range = occupied as f64..bins as f64;
    if occupied == 0 {
        return 0.0;
    }
    for _ in 0..30 {
        let middle = range.start.midpoint(range.end);
        range = if expected(middle) < occupied as f64 { middle..range.end } else { range.start..middle };
    }
    range.end / bins as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reach_is_the_part_that_reads_come_from_at_any_depth() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut reads = |count: usize, end: usize| (0..count).map(|_| rng.usize(..end)).collect::<Vec<_>>();
        let reach = |positions: &[usize]| Spread::new(positions, 0..5_000_000).reach;
        for count in [300, 3000, 300_000] {
            assert!(reach(&reads(count, 5_000_000)) > 0.9);
            assert!((reach(&reads(count, 2_500_000)) - 0.5).abs() < 0.05);
            assert!(reach(&reads(count, 200_000)) < 0.06);
        }
        let islands = reads(15, 4_990_000);
        assert!(
            reach(&reads(45, 3000).iter().zip(islands.iter().cycle()).map(|(a, b)| a + b).collect::<Vec<_>>()) < 0.1
        );
        assert!(reach(&[reads(300, 5_000_000), reads(5000, 200_000)].concat()) > 0.8);
    }
}

//! Whether reads come from more than one genome, and in what shares.
//!
//! Reads that prefer another genome are not enough. Those of a species that is not in the set scatter over
//! its relatives, and those of a part that the winner lacks go to a relative that has it. But there each
//! locus has one preference. In a mixture, reads of both preferences lie on the same loci.

use rustc_hash::FxHashMap;

use super::tally::{Evidence, Kept, Tally};
use crate::align::genomes::SUBSTITUTION;

/// A source must have this share of the reads that tell it from the others, and this many of them.
const LEAST_SHARE: f64 = 0.02;
const LEAST_READS: usize = 5;
const MOST_SOURCES: usize = 32;

/// The sources with their shares of the found reads, the winner first.
pub fn sources(tally: &Tally, winner: usize) -> Vec<(usize, f64)> {
    let mut candidates: Vec<usize> = (0..tally.totals.len()).filter(|&genome| genome != winner).collect();
    candidates.retain(|&genome| {
        tally.totals[genome].only >= LEAST_READS as u64 && 200 * tally.totals[genome].only >= tally.totals[winner].only
    });
    candidates.sort_by_key(|&genome| std::cmp::Reverse(tally.totals[genome].only));
    let mut sources = vec![winner];
    for &candidate in candidates.iter().take(MOST_SOURCES - 1) {
        if is_another_source(tally, &sources, candidate) {
            sources.push(candidate);
        }
    }
    sources.iter().copied().zip(shares(tally, &sources)).collect()
}

fn best_among(piece: &Evidence, genomes: &[usize]) -> Option<Kept> {
    piece.fits.iter().filter(|fit| genomes.contains(&(fit.genome as usize))).min_by_key(|fit| fit.lrd).copied()
}

/// Fits so much better that sequencing errors and chance cannot be the reason.
fn is_decisive(ours: Kept, theirs: Option<Kept>) -> bool {
    ours.telling
        && theirs.is_none_or(|theirs| theirs.telling && theirs.lrd as u32 >= 2 * ours.lrd as u32 + SUBSTITUTION / 2)
}

fn is_another_source(tally: &Tally, sources: &[usize], candidate: usize) -> bool {
    // The candidate's own pieces, and the loci on it of those that belong to the known sources.
    let (mut own, mut foreign_loci, mut foreign_lrds) = (Vec::new(), Vec::new(), Vec::new());
    let (mut found, mut shared) = (0, 0);
    for piece in tally.evidence() {
        let (ours, theirs) = (piece.of(candidate), best_among(&piece, sources));
        found += ours.is_some() as usize;
        shared += ours.and(theirs).is_some() as usize;
        own.extend(ours.filter(|&ours| is_decisive(ours, theirs)));
        if let Some(theirs) = theirs.filter(|&theirs| is_decisive(theirs, ours)) {
            foreign_loci.extend(ours.map(|ours| ours.locus));
            foreign_lrds.push(theirs.lrd as u32);
        }
    }
    if own.len() < LEAST_READS || (own.len() as f64) < LEAST_SHARE * (own.len() + foreign_lrds.len()) as f64 {
        return false;
    }
    let mut own_loci: Vec<u32> = own.iter().map(|fit| fit.locus / 16).collect();
    own_loci.sort_unstable();
    own_loci.dedup();
    if 4 * shared < found {
        // An unrelated genome. One conserved gene or repeat does not make it present.
        return own_loci.len() >= LEAST_READS;
    }
    if foreign_loci.len() < LEAST_READS {
        return false;
    }
    let fits_as_well =
        median(own.iter().map(|fit| fit.lrd as u32).collect()) <= 3 * median(foreign_lrds) / 2 + SUBSTITUTION;
    foreign_loci.sort_unstable();
    let nearest = |loci: &[u32], to: u32| {
        let at = loci.partition_point(|&locus| locus < to);
        loci[at.saturating_sub(1)..loci.len().min(at + 1)]
            .iter()
            .map(|locus| locus.abs_diff(to))
            .min()
            .unwrap_or(u32::MAX)
    };
    // If both kinds of read cover the same loci, half of ours lie as near to theirs as theirs do to each other.
    let spacing = median(foreign_loci.windows(3).map(|three| (three[1] - three[0]).min(three[2] - three[1])).collect());
    let intermixed = own.iter().filter(|fit| nearest(&foreign_loci, fit.locus) <= spacing.max(2)).count();
    fits_as_well && 10 * intermixed >= 3 * own.len() && intermixed >= LEAST_READS
}

fn median(mut values: Vec<u32>) -> u32 {
    let middle = values.len() / 2;
    *values.select_nth_unstable(middle).1
}

/// Expectation-maximisation: a piece that fits several sources equally is split by their shares.
fn shares(tally: &Tally, sources: &[usize]) -> Vec<f64> {
    let mut counts = FxHashMap::<u32, f64>::default();
    for piece in tally.evidence() {
        let Some(best) = best_among(&piece, sources) else { continue };
        let tied =
            sources.iter().enumerate().filter(|&(_, &source)| piece.of(source).is_some_and(|fit| fit.lrd == best.lrd));
        *counts.entry(tied.map(|(bit, _)| 1 << bit).sum()).or_default() += 1.0;
    }
    // Pieces that fit all sources say nothing, and between strains they would slow the estimate to a crawl.
    counts.retain(|tied, _| (tied.count_ones() as usize) < sources.len());
    let mut shares = vec![1.0 / sources.len() as f64; sources.len()];
    for _ in 0..if counts.is_empty() { 0 } else { 200 } {
        let (mut next, total) = (vec![0.0; sources.len()], counts.values().sum::<f64>());
        for (&tied, count) in &counts {
            let weight: f64 = crate::seq::ones(tied as u64).map(|source| shares[source]).sum();
            crate::seq::ones(tied as u64).for_each(|source| next[source] += count / total * shares[source] / weight);
        }
        shares = next;
    }
    shares
}

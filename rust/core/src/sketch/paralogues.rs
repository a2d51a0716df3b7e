//! Tells runs of homologous DNA from those that face another copy of a repeat.
//!
//! Where a draft lacks a stretch, the other genome's copy finds a paralogue instead. Between strains, a few of those
//! hold more mismatches than all the rest. They give themselves away: they are short, are collinear with nothing
//! else, and differ far more than the bulk does.

use super::windows::SiteCounts;

/// The bulk is this share of the aligned sites, in the runs that differ least.
const BULK_SHARE: f64 = 0.8;
/// A paralogue has more mismatches than this many times the bulk's rate gives, plus this many.
const RATE_RATIO: f64 = 4.0;
const CHANCE_MISMATCHES: f64 = 5.0;
/// A run is homologous whatever its rate if it has this many sites, or this share of all.
const LONGEST_PARALOGUE: f64 = 20_000.0;
const LARGEST_PARALOGUE_SHARE: f64 = 0.05;

/// For each of a pair's collinear runs, whether it is homologous.
pub fn homologous_runs(runs: &[SiteCounts]) -> impl Iterator<Item = bool> {
    let all_sites: f64 = runs.iter().map(|run| run.sites).sum();
    let mut by_rate = runs.to_vec();
    by_rate.sort_by(|a, b| a.mismatch_share().total_cmp(&b.mismatch_share()));
    let mut bulk = SiteCounts::default();
    for run in by_rate {
        if bulk.sites < BULK_SHARE * all_sites {
            bulk.add(run);
        }
    }
    let longest = LONGEST_PARALOGUE.min(LARGEST_PARALOGUE_SHARE * all_sites);
    let rate = RATE_RATIO * bulk.mismatch_share();
    runs.iter().map(move |run| run.sites > longest || run.mismatches <= rate * run.sites + CHANCE_MISMATCHES)
}

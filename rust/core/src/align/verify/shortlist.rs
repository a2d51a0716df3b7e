//! Ranks by LRD the candidates that need gaps or clipping.

use super::parameters::VERIFICATION;
use crate::align::alignment::Candidate;
use crate::lrd::DnaLrd;

#[derive(Clone, Copy)]
pub struct Shortlisted {
    pub candidate: Candidate,
    /// How far its LRD lies below that of unrelated sequence.
    pub own_saving: u64,
    /// The same, with that of a neighbouring diagonal.
    pub saving: u64,
}

/// Keeps the best of the `entries`, best first. They must come in the order of their candidates.
pub fn rank(entries: &mut Vec<Shortlisted>, max_saving: u64) {
    add_neighbours_savings(entries, max_saving);
    let order = |entry: &Shortlisted| (!(entry.saving << 32 | entry.own_saving), entry.candidate);
    if entries.len() > VERIFICATION.max_shortlisted {
        entries.select_nth_unstable_by_key(VERIFICATION.max_shortlisted, order);
        entries.truncate(VERIFICATION.max_shortlisted);
    }
    entries.sort_unstable_by_key(order);
}

/// LRD sees across indels shorter than m. A longer one splits a read's saving between two diagonals.
fn add_neighbours_savings(entries: &mut [Shortlisted], max_saving: u64) {
    for i in 1..entries.len() {
        let [a, b] = [entries[i - 1], entries[i]];
        let same_strand = (a.candidate.contig, a.candidate.reverse) == (b.candidate.contig, b.candidate.reverse);
        let distance = b.candidate.start - a.candidate.start;
        if same_strand && (DnaLrd::READS.m as i64..=VERIFICATION.max_neighbour_distance).contains(&distance) {
            let together = (a.own_saving + b.own_saving).min(max_saving);
            entries[i - 1].saving = a.saving.max(together);
            entries[i].saving = b.saving.max(together);
        }
    }
}

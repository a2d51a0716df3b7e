//! Which genome shows a source best, how surely, and which others its reads cannot tell from that one.
//!
//! Two genomes are compared on the pieces that lie whole and only once on both, so that neither loses for what it
//! lacks. Where too few do, they are compared by score.

use super::evidence::{Hit, ReadEvidence};
use super::parameters::RIVALS;
use crate::align::genomes::SUBSTITUTION;

pub struct Verdict {
    pub genome: usize,
    /// The share of resampled read sets in which it beats all rivals. Ties are shared.
    pub support: f64,
    /// Nearest first.
    pub indistinguishable: Vec<usize>,
    /// For each genome that has enough of the reads, the LRD per base by which it trails on shared pieces.
    pub deficits: Vec<(usize, f64)>,
}

/// By how much one genome fits a source's reads better than another.
struct Lead {
    /// For each group of reads.
    groups: Vec<f64>,
    per_base: f64,
}

impl Lead {
    fn new(evidence: &ReadEvidence, weights: &[f64], a: usize, b: usize) -> Self {
        let mut shared: Vec<(usize, f64)> = Vec::new();
        let mut by_score = vec![0.0; RIVALS.groups];
        let mut found = 0.0;
        let mut shared_bases = 0.0;
        for [ours, theirs] in evidence.side_by_side(a, b) {
            let Some(hit) = ours.or(theirs).filter(|hit| weights[evidence.fragment_number(hit)] > 0.0) else {
                continue;
            };
            let piece = evidence.piece(hit);
            let fragment = piece.fragment as usize;
            let lrd = |hit: Option<&Hit>| hit.map_or(piece.ceiling(), |hit| hit.lrd) as f64;
            found += 1.0;
            by_score[fragment % RIVALS.groups] += weights[fragment] * (lrd(theirs) - lrd(ours));
            if [ours, theirs].iter().all(|hit| hit.is_some_and(|hit| hit.is_comparable)) {
                shared.push((fragment, lrd(theirs) - lrd(ours)));
                shared_bases += weights[fragment] * piece.len as f64;
            }
        }
        let shared_share = shared.len() as f64 / found;
        drop_outliers(&mut shared);
        let mut groups = vec![0.0; RIVALS.groups];
        shared.iter().for_each(|&(fragment, lead)| groups[fragment % RIVALS.groups] += weights[fragment] * lead);
        let per_base = if shared.is_empty() { 0.0 } else { groups.iter().sum::<f64>() / shared_bases };
        let on_shared = Self { groups, per_base };
        let is_clear = on_shared.deviations().abs() >= RIVALS.clear_deviations;
        let least_share = if is_clear { RIVALS.least_shared_share } else { RIVALS.shared_share };
        if on_shared.total() != 0.0 && shared_share >= least_share {
            on_shared
        } else {
            Self { groups: by_score, per_base }
        }
    }

    fn total(&self) -> f64 {
        self.groups.iter().sum()
    }

    /// The total over what it would scatter by if either genome were as likely to win each group.
    fn deviations(&self) -> f64 {
        let squares: f64 = self.groups.iter().map(|lead| lead * lead).sum();
        if squares > 0.0 { self.total() / squares.sqrt() } else { 0.0 }
    }
}

fn drop_outliers(leads: &mut Vec<(usize, f64)>) {
    let mut sizes: Vec<f64> = leads.iter().map(|(_, lead)| lead.abs()).collect();
    if !sizes.is_empty() {
        let usual =
            *sizes.select_nth_unstable_by((RIVALS.usual_quantile * leads.len() as f64) as usize, f64::total_cmp).1;
        // One substitution is never an outlier.
        leads.retain(|(_, lead)| lead.abs() <= (RIVALS.outlier_factor * usual).max(1.5 * SUBSTITUTION as f64));
    }
}

/// `weights` has each fragment's weight for the source, and `candidates` the genomes that may show it.
/// None if none of those has enough of the reads that `first` has.
pub fn judge(
    evidence: &ReadEvidence,
    weights: &[f64],
    first: usize,
    candidates: &[usize],
    seed: u64,
) -> Option<Verdict> {
    let found_and_saving = |genome: usize| {
        evidence.hits[genome].iter().fold([0.0; 2], |[found, saving], hit| {
            let weight = weights[evidence.fragment_number(hit)];
            [found + weight, saving + weight * (evidence.piece(hit).ceiling() - hit.lrd) as f64]
        })
    };
    let least_found = RIVALS.least_found * found_and_saving(first)[0];
    let mut rivals: Vec<([f64; 2], usize)> = candidates.iter().map(|&it| (found_and_saving(it), it)).collect();
    rivals.retain(|&([found, _], _)| found > 0.0 && found >= least_found);
    rivals.sort_by(|a, b| b.0[1].total_cmp(&a.0[1]).then(evidence.name(a.1).cmp(evidence.name(b.1))));
    let rivals: Vec<usize> = rivals.into_iter().map(|(_, genome)| genome).collect();

    let lead = |a: usize, b: usize| Lead::new(evidence, weights, a, b);
    let duel = |champion: usize, rival: usize| if lead(rival, champion).total() > 0.0 { rival } else { champion };
    let genome = rivals.iter().copied().reduce(duel)?;
    let mut leads: Vec<(usize, Lead)> =
        rivals.iter().filter(|&&rival| rival != genome).map(|&rival| (rival, lead(genome, rival))).collect();
    let deficits = leads.iter().map(|(rival, lead)| (*rival, lead.per_base)).collect();
    leads.retain(|(_, lead)| lead.deviations() < RIVALS.beyond_doubt);
    leads.sort_by(|a, b| a.1.deviations().total_cmp(&b.1.deviations()));
    let close = leads.iter().take_while(|(_, lead)| lead.deviations() < RIVALS.told_apart);
    let indistinguishable = close.map(|(rival, _)| *rival).collect();
    let groups = RIVALS.groups.min(evidence.fragments.len());
    Some(Verdict { genome, support: support(&leads, groups, seed), indistinguishable, deficits })
}

fn support(leads: &[(usize, Lead)], groups: usize, seed: u64) -> f64 {
    let (twins, others): (Vec<&Lead>, Vec<&Lead>) =
        leads.iter().map(|(_, lead)| lead).partition(|lead| lead.groups.iter().all(|&lead| lead == 0.0));
    if others.is_empty() {
        return 1.0 / (1 + twins.len()) as f64;
    }
    let mut rng = fastrand::Rng::with_seed(seed);
    let replicate = |_| {
        let mut draws = vec![0.0; groups];
        (0..groups).for_each(|_| draws[rng.usize(..groups)] += 1.0);
        let mut tied = 1 + twins.len();
        for lead in others.iter().take(RIVALS.most_resampled) {
            let total: f64 = lead.groups.iter().zip(&draws).map(|(lead, draws)| lead * draws).sum();
            if total < 0.0 {
                return 0.0;
            }
            tied += usize::from(total == 0.0);
        }
        1.0 / tied as f64
    };
    (0..RIVALS.replicates).map(replicate).sum::<f64>() / RIVALS.replicates as f64
}

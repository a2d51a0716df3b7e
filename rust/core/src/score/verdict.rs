//! Which of the leading genomes wins, how surely, and whether any beats chance.

use super::tally::{Evidence, Tally};
use crate::align::genomes::SUBSTITUTION;

/// The leaders are this many genomes by score, and as many by the reads that fit them alone best.
const LEADERS: usize = 6;
/// Reads are resampled in this many groups, which is as good as singly and costs the same for any number.
const GROUPS: usize = 1000;
const REPLICATES: usize = 1000;
/// The share of unrelated reads that are found by chance, at most. Real ones do better than shuffled ones.
const CHANCE: f64 = 1e-2;

/// All genomes by score, best first.
pub fn by_score(tally: &Tally) -> Vec<usize> {
    let mut order: Vec<usize> = (0..tally.totals.len()).collect();
    order.sort_by_key(|&genome| std::cmp::Reverse(tally.totals[genome].saving));
    order
}

/// An incomplete genome scores badly, but the reads that it has still fit it best.
pub fn leaders(tally: &Tally, by_score: &[usize]) -> Vec<usize> {
    let top = |count: fn(&super::tally::Totals) -> u64| {
        let mut order = by_score.to_vec();
        order.sort_by_key(|&genome| std::cmp::Reverse(count(&tally.totals[genome])));
        order.truncate(LEADERS);
        order
    };
    let favoured = [
        top(|totals| totals.only),
        top(|totals| totals.saving),
        top(|totals| 1000 * totals.best / (totals.found + 10)),
    ]
    .concat();
    by_score.iter().copied().filter(|genome| favoured.contains(genome) && tally.totals[*genome].found > 0).collect()
}

pub fn beats_chance(tally: &Tally, genome: usize) -> bool {
    let (totals, expected) = (tally.totals[genome], CHANCE * tally.pieces as f64);
    // Two reads that match closely are no accident, however deep the skim. One is, unless it is all there is.
    totals.close_pieces >= tally.pieces.div_ceil(20).clamp(1, 2)
        || totals.found as f64 > expected + 4.0 * expected.sqrt()
}

/// By how much one genome fits better than another, for each group of reads.
struct Duel(Vec<f64>);

impl Duel {
    /// Compares on the pieces that both cover if those can tell, and otherwise by score.
    fn new(tally: &Tally, a: usize, b: usize) -> Self {
        let shared = |piece: Evidence| {
            let (ours, theirs) =
                piece.of(a).zip(piece.of(b)).filter(|(ours, theirs)| ours.telling && theirs.telling)?;
            Some((piece.fragment, theirs.lrd as f64 - ours.lrd as f64))
        };
        let mut leads: Vec<(u32, f64)> = tally.evidence().filter_map(shared).collect();
        let count = leads.len();
        if count > 0 {
            // A read from a part that one genome lacks may land on a paralogue there. It differs far more than
            // these two genomes do, and a few such reads would outvote the SNPs between two strains.
            let mut sizes: Vec<f64> = leads.iter().map(|(_, lead)| lead.abs()).collect();
            let usual = *sizes.select_nth_unstable_by(count * 9 / 10, f64::total_cmp).1;
            leads.retain(|(_, lead)| lead.abs() <= (4.0 * usual).max(1.5 * SUBSTITUTION as f64));
        }
        let (sum, squares) =
            leads.iter().fold((0.0, 0.0), |(sum, squares), (_, lead)| (sum + lead, squares + lead * lead));
        let found = tally.evidence().filter(|piece| piece.of(a).or(piece.of(b)).is_some()).count();
        let is_clear = sum * sum >= 9.0 * squares && 20 * count >= found;
        let by_score = Self::grouped(tally.evidence().map(|piece| {
            let cost = |genome: usize| piece.of(genome).map_or(piece.ceiling as f64, |fit| fit.lrd as f64);
            (piece.fragment, cost(b) - cost(a))
        }));
        if sum != 0.0 && (is_clear || 4 * count >= found) { Self::grouped(leads.into_iter()) } else { by_score }
    }

    fn grouped(leads: impl Iterator<Item = (u32, f64)>) -> Self {
        let mut groups = vec![0.0; GROUPS];
        leads.for_each(|(fragment, lead)| groups[fragment as usize % GROUPS] += lead);
        Self(groups)
    }

    fn lead(&self) -> f64 {
        self.0.iter().sum()
    }
}

/// The best by score, unless another leader beats it.
pub fn winner(tally: &Tally, leaders: &[usize]) -> Option<usize> {
    leaders.iter().copied().reduce(
        |champion, rival| {
            if Duel::new(tally, rival, champion).lead() > 0.0 { rival } else { champion }
        },
    )
}

/// The share of resampled read sets in which the winner beats every other leader. Ties are shared.
pub fn support(tally: &Tally, winner: usize, leaders: &[usize], seed: u64) -> f64 {
    let duels: Vec<Duel> =
        leaders.iter().filter(|&&rival| rival != winner).map(|&rival| Duel::new(tally, winner, rival)).collect();
    let (groups, mut rng) = (GROUPS.min(tally.fragments as usize), fastrand::Rng::with_seed(seed));
    let replicate = |_| {
        let mut weights = vec![0.0; groups];
        (0..groups).for_each(|_| weights[rng.usize(..groups)] += 1.0);
        let leads =
            duels.iter().map(|duel| duel.0.iter().zip(&weights).map(|(lead, weight)| lead * weight).sum::<f64>());
        let (lost, tied) =
            leads.fold((false, 1.0), |(lost, tied), lead| (lost || lead < 0.0, tied + (lead == 0.0) as u8 as f64));
        if lost { 0.0 } else { 1.0 / tied }
    };
    (0..REPLICATES).map(replicate).sum::<f64>() / REPLICATES as f64
}

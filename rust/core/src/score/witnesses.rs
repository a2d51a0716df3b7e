//! Asks the other reads at a piece's sites whether they have its bases. Those of one organism do.

use super::alignments::{AlignedPiece, FacingBase, PieceAligner};
use super::evidence::{Hit, ReadEvidence};
use super::parameters::SEPARATION;

/// Hits in one genome, by position.
pub struct Witnesses<'a> {
    evidence: &'a ReadEvidence<'a>,
    hits: Vec<(usize, Hit)>,
}

impl<'a> Witnesses<'a> {
    pub fn new(evidence: &'a ReadEvidence<'a>, hits: impl Iterator<Item = Hit>) -> Self {
        let mut hits: Vec<(usize, Hit)> = hits.map(|hit| (evidence.position(&hit), hit)).collect();
        hits.sort_unstable_by_key(|&(position, hit)| (position, hit.piece));
        Self { evidence, hits }
    }

    /// A few of other fragments that overlap a hit, by half if enough do. They are spread over all such, since the
    /// very nearest may be PCR copies of the same molecule.
    pub fn of(&self, hit: &Hit) -> Vec<Hit> {
        let evidence = self.evidence;
        let position = evidence.position(hit);
        let len = evidence.piece(hit).len as usize;
        let within = |reach: usize| {
            let first = self.hits.partition_point(|&(other, _)| other + reach <= position);
            &self.hits[first..self.hits.partition_point(|&(other, _)| other < position + reach)]
        };
        let near = within(len.div_ceil(2));
        let near = if near.len() > SEPARATION.most_witnesses { near } else { within(len) };
        let count = near.len().min(SEPARATION.most_witnesses + 1);
        // Each hit starts elsewhere, so that the reads of an amplicon do not all ask the same few.
        let spaced = (0..count).map(|at| near[(hit.piece as usize + at * near.len() / count) % near.len()].1);
        let others = spaced.filter(|witness| evidence.fragment_number(witness) != evidence.fragment_number(hit));
        others.take(SEPARATION.most_witnesses).collect()
    }

    /// The share of a hit's witnesses that have other bases at its `sites`. None if none covers any.
    pub fn contradiction(&self, aligner: &mut PieceAligner, hit: &Hit, sites: &[FacingBase]) -> Option<f64> {
        let mut contradicting = 0.0;
        let mut heard = 0.0;
        for witness in self.of(hit) {
            if let Some(contradicts) = contradicts(&aligner.align(&witness), sites) {
                contradicting += self.evidence.weight_of(&witness) * f64::from(contradicts);
                heard += self.evidence.weight_of(&witness);
            }
        }
        (heard > 0.0).then_some(contradicting / heard)
    }

    /// An even selection of some items, those whose hit has witnesses first.
    pub fn select<T: Copy>(&self, items: &[T], hit_of: impl Fn(&T) -> Hit) -> Vec<T> {
        let (heard, unheard): (Vec<T>, Vec<T>) = items.iter().partition(|item| !self.of(&hit_of(item)).is_empty());
        let lacking = SEPARATION.most_pieces.saturating_sub(heard.len());
        evenly(&heard, SEPARATION.most_pieces).chain(evenly(&unheard, lacking)).collect()
    }
}

fn evenly<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> {
    let count = count.min(items.len());
    (0..count).map(move |at| items[at * items.len() / count])
}

/// None if the witness covers no site.
fn contradicts(witness: &AlignedPiece, sites: &[FacingBase]) -> Option<bool> {
    let differs: Vec<bool> =
        sites.iter().filter_map(|site| Some(witness.at(site.position)?.base != site.base)).collect();
    let count = differs.iter().filter(|&&differs| differs).count();
    (!differs.is_empty()).then_some(count as f64 >= SEPARATION.contradicting_share * differs.len() as f64)
}

/// For one piece whose witnesses contradict in this share, where `other_share` of them would be of another organism.
pub fn log_odds_of_mixture(contradiction: f64, other_share: f64) -> f64 {
    let pure = SEPARATION.pure_contradiction;
    let mixed = other_share * (1.0 - pure);
    contradiction * (mixed / pure).ln() + (1.0 - contradiction) * ((1.0 - mixed) / (1.0 - pure)).ln()
}

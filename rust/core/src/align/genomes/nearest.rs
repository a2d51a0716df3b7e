//! Keeps the candidate of least LRD in each genome.

use super::parameters::GENOMES;
use crate::align::aligner::MapContext;
use crate::align::alignment::Candidate;
use crate::align::query::Query;
use crate::align::seed::{Examiner, Round, SeedBound, SeedBudget};
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

/// What one substitution adds to an LRD, at most.
pub const SUBSTITUTION: u32 = DnaLrd::READS.substitution() as u32;

/// The LRD of two sequences of this length that share nothing.
pub fn ceiling(len: usize) -> u32 {
    DnaLrd::READS.ceiling(len) as u32
}

/// The best window for a read, or a piece of one, in one genome.
#[derive(Clone, Copy, Debug)]
pub struct GenomeHit {
    pub genome: u32,
    pub lrd: u32,
    pub place: Candidate,
    /// It beats chance. Only an exhaustive search gives hits that do not.
    pub found: bool,
    /// The window has no unknown base and does not run off its contig.
    pub whole: bool,
    /// The genome has another copy of the piece.
    pub repeated: bool,
}

/// Which genomes a search must find.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    EveryGenome,
    /// Some of the nearest, in a time that does not grow with the number of genomes.
    Nearest,
}

impl Scope {
    pub(super) fn budget(self, genomes: usize) -> SeedBudget {
        let (base, each) = (GENOMES.base_budget, GENOMES.budget_per_genome);
        match self {
            Self::Nearest => GENOMES.nearest_budget,
            Self::EveryGenome => SeedBudget {
                hits_per_tile: base.hits_per_tile + genomes * each.hits_per_tile,
                word_hits: base.word_hits + genomes * each.word_hits,
                spaced_hits: base.spaced_hits + genomes * each.spaced_hits,
            },
        }
    }
}

/// Compares each round's candidates by LRD, until some genome is close.
pub struct BestPerGenome<'a> {
    pub context: MapContext<'a>,
    pub scope: Scope,
    pub query: &'a Query,
    pub hits: &'a mut Vec<GenomeHit>,
    /// For each genome, where its hit is in `hits`. Entries are left over from earlier reads, and checked on use.
    pub slots: &'a mut [usize],
    pub window: &'a mut Packed,
}

impl Examiner for BestPerGenome<'_> {
    fn examine(&mut self, round: Round, candidates: &[Candidate], _: SeedBound) -> bool {
        let contigs = &self.context.reference().contigs;
        let len = self.query.len();
        let is_homologue = |lrd: u32| !GENOMES.homologue_lrd.is_reached_by(lrd, ceiling(len));
        vectorized!(_ => for &place in candidates {
            let genome = contigs[place.contig].genome;
            let earlier = self.hits.get_mut(self.slots[genome]).filter(|hit| hit.genome as usize == genome);
            if earlier.as_ref().is_some_and(|hit| hit.place == place) {
                continue;
            }
            self.context.contig(place.contig).fetch(place.start, len, self.window);
            let lrd = DnaLrd::READS.between(self.query.strand(place.reverse), self.window) as u32;
            let whole = self.window.is_all_known();
            let hit = GenomeHit { genome: genome as u32, lrd, place, found: false, whole, repeated: false };
            let Some(earlier) = earlier else {
                self.slots[genome] = self.hits.len();
                self.hits.push(hit);
                continue;
            };
            let is_elsewhere =
                earlier.place.contig != place.contig || earlier.place.start.abs_diff(place.start) > len as u64;
            let repeated = earlier.repeated || is_elsewhere && is_homologue(earlier.lrd.max(lrd));
            *earlier = GenomeHit { repeated, ..if lrd < earlier.lrd { hit } else { *earlier } };
        });
        let Some(least) = self.hits.iter().map(|hit| hit.lrd).min() else { return false };
        let is_within = |bases_per_substitution: u32| least <= SUBSTITUTION * (len as u32 / bases_per_substitution);
        match self.scope {
            Scope::EveryGenome => is_within(GENOMES.bases_per_substitution),
            // Contiguous seeds that have led to a homologue have led to the nearest genomes too.
            Scope::Nearest => {
                is_within(GENOMES.nearest_bases_per_substitution) || round == Round::Words && is_homologue(least)
            }
        }
    }

    fn differences_needed(&self) -> Option<u32> {
        None
    }
}

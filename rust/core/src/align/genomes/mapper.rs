//! Finds a read in each genome, and tests its best window against chance.

use std::ops::Range;

use super::nearest::{BestPerGenome, GenomeHit, Scope, ceiling};
use super::parameters::GENOMES;
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Candidate};
use crate::align::exact::{Scanner, WindowFilter, chance_lrd};
use crate::align::extend::Extender;
use crate::align::finish::Finisher;
use crate::align::options::SeedMode;
use crate::align::quality::{beats_chance, beats_chance_by_score};
use crate::align::query::{LONGEST_SHORT_READ, Query};
use crate::align::seed::{self, Round, Seeder};
use crate::index::SavingsTable;
use crate::lrd::DnaLrd;
use crate::seq::Packed;

const LRD: DnaLrd = DnaLrd::READS;

/// The parts of a read that are compared. They overlap so that each p-mer is in one.
pub fn pieces(len: usize, seeding: SeedMode) -> impl Iterator<Item = Range<usize>> {
    let is_whole = len <= LONGEST_SHORT_READ || seeding == SeedMode::Exhaustive;
    let count = if is_whole { (len > 0) as usize } else { len / GENOMES.piece_length };
    (0..count).map(move |piece| piece * len / count..len.min((piece + 1) * len / count + LRD.p - 1))
}

/// Whether a piece of `len` bases is within about 5% of the genome.
pub fn is_close(lrd: u32, len: usize) -> bool {
    !GENOMES.close_lrd.is_exceeded_by(lrd, ceiling(len))
}

/// One thread's search of many genomes.
pub struct GenomeMapper<'a> {
    /// Those of the last piece, at most one for each genome.
    pub hits: Vec<GenomeHit>,
    context: MapContext<'a>,
    scope: Scope,
    slots: Vec<usize>,
    query: Query,
    seeder: Seeder<'a>,
    window: Packed,
    extender: Extender,
    scanner: Scanner,
}

impl<'a> GenomeMapper<'a> {
    pub fn new(context: MapContext<'a>, scope: Scope) -> Self {
        Self {
            hits: Vec::new(),
            context,
            scope,
            slots: vec![0; context.reference().genomes.len()],
            query: Query::default(),
            seeder: Seeder::new(&context.aligner.index),
            window: Packed::default(),
            extender: Extender::default(),
            scanner: Scanner::default(),
        }
    }

    /// Replaces `hits` with those of one piece.
    pub fn map(&mut self, bases: &[u8]) {
        self.search(bases);
        let Some(best) = self.hits.iter().min_by_key(|hit| hit.lrd).copied() else { return };
        let ceiling = ceiling(bases.len());
        let best_saving = ceiling - best.lrd;
        let chance_saving = ceiling - chance_lrd(LRD, bases.len()) as u32;
        let is_certain =
            bases.len() >= GENOMES.certain_length && !GENOMES.certain_lrd.is_exceeded_by(best.lrd, ceiling);
        // The weak hits that the likelihood ratio would add make damaged reads look like a second, far organism.
        let belongs = is_certain
            || GENOMES.tested_saving.is_reached_by(best_saving, chance_saving)
                && self.align(best.place).is_some_and(|hit| beats_chance_by_score(&hit, &self.query, self.context));
        let further = GENOMES.further_saving.of(chance_saving).max(GENOMES.further_share_of_best.of(best_saving));
        let min_saving = best_saving.min(further);
        self.hits.iter_mut().for_each(|hit| hit.found = belongs && ceiling - hit.lrd >= min_saving);
        if self.context.aligner.savings.is_none() {
            self.hits.retain(|hit| hit.found);
        }
    }

    /// The best alignment of a short read among the few genomes of least LRD. It may be chance.
    pub fn align_to_nearest(&mut self, bases: &[u8]) -> Option<Alignment> {
        self.search(bases);
        let mut best: Option<Alignment> = None;
        for _ in 0..GENOMES.max_aligned {
            let Some(nearest) = (0..self.hits.len()).min_by_key(|&i| self.hits[i].lrd) else { break };
            let place = self.hits.swap_remove(nearest).place;
            if let Some(hit) = self.align(place)
                && best.as_ref().is_none_or(|best| hit.clipped_score > best.clipped_score)
            {
                best = Some(hit);
            }
            // Another genome can only do better where this one needs a gap or lacks an end.
            if best.as_ref().is_some_and(|hit| hit.cigar.0.len() == 1 && hit.query.len() == bases.len()) {
                break;
            }
        }
        best
    }

    /// Whether an alignment of the last read beats chance.
    pub fn beats_chance(&self, hit: &Alignment) -> bool {
        beats_chance(hit, &self.query, self.context)
    }

    /// The gapped alignment of a piece at one of its places, with its edits counted.
    pub fn realign(&mut self, bases: &[u8], place: Candidate) -> Option<Alignment> {
        self.query.load(bases);
        let hit = self.align(place)?;
        let mut finished = Vec::new();
        Finisher::default().finish(self.context, &self.query, hit, &mut finished);
        finished.pop()
    }

    fn search(&mut self, bases: &[u8]) {
        let budget = self.scope.budget(self.slots.len());
        self.hits.clear();
        self.query.load(bases);
        self.seeder.pick_tiles(&self.query);
        self.seeder.filter_tiles();
        self.seeder.follow_tiles(&self.query, budget.hits_per_tile);
        if let Some(table) = &self.context.aligner.savings {
            return self.scan_each_genome(table);
        }
        let Self { context, scope, query, hits, slots, window, seeder, .. } = self;
        let mut examiner = BestPerGenome { context: *context, scope: *scope, query, hits, slots, window };
        if !seed::examine(*context, query, seeder, Round::Tiles, &mut examiner) {
            seed::later_rounds(*context, query, seeder, budget, &mut examiner);
        }
    }

    fn scan_each_genome(&mut self, table: &SavingsTable) {
        let len = self.query.len();
        for (genome, number) in self.context.reference().genomes.iter().zip(0..) {
            let filter = WindowFilter { contigs: genome.contigs.clone(), max_lrd: LRD.ceiling(len), margin: 0 };
            self.scanner.scan(self.context, table, &self.query, &self.seeder.candidates, filter);
            if let Some(&(lrd, place)) = self.scanner.windows.iter().min() {
                self.context.contig(place.contig).fetch(place.start, len, &mut self.window);
                let whole = self.window.is_all_known();
                self.hits.push(GenomeHit {
                    genome: number,
                    lrd: lrd as u32,
                    place,
                    found: false,
                    whole,
                    repeated: false,
                });
            }
        }
    }

    fn align(&mut self, place: Candidate) -> Option<Alignment> {
        let read = self.query.strand(place.reverse);
        self.extender.extend_prefix(read, &self.context.contig(place.contig), place, self.context.scoring(&self.query))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, substituted};
    use crate::simulate::random_dna;

    #[test]
    fn each_related_genome_gets_its_least_lrd() {
        let mut rng = fastrand::Rng::with_seed(16);
        let source = random_dna(&mut rng, 1000);
        let relative = substituted(&source, [450, 500]);
        let genomes = [relative.clone(), random_dna(&mut rng, 1000), [&relative[..], &source].concat()];
        for mode in [Mode::Fast, Mode::Sensitive, Mode::Exact] {
            let aligner = aligner(&genomes, mode);
            let mut mapper = GenomeMapper::new(aligner.context().unwrap(), Scope::EveryGenome);
            mapper.map(&source[400..550]);
            let found: Vec<_> =
                mapper.hits.iter().filter(|hit| hit.found).map(|hit| (hit.genome, hit.place.start, hit.lrd)).collect();
            let lrd = LRD.between(&Packed::new(&source[400..550]), &Packed::new(&relative[400..550])) as u32;
            assert_eq!(found, [(0, 400, lrd), (2, 1400, 0)]);
        }
    }
}

//! A read's least LRD to each genome.

use std::ops::Range;

use crate::align::exact::{Scanner, Wanted, chance_lrd};
use crate::align::extend::Extender;
use crate::align::finish::Finisher;
use crate::align::mapper::Target;
use crate::align::quality::beats_chance;
use crate::align::seed::{Candidate, Seeder};
use crate::align::{Alignment, LONGEST_SHORT_READ, Mode, Query};
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

const LRD: DnaLrd = DnaLrd::READS;
/// What one substitution adds to an LRD, at most.
pub const SUBSTITUTION: u32 = (2 * LRD.p * LRD.m) as u32;
/// A long read drifts off any one window, so it is scored in pieces of about this length.
const PIECE: usize = 150;
const NEAREST_ALIGNED: usize = 4;

/// A piece's best window in one genome.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub genome: u32,
    pub lrd: u32,
    pub place: Candidate,
    /// Beyond chance. Only exact mode gives fits that are not.
    pub found: bool,
    /// The window has no unknown base and does not run off its contig.
    pub whole: bool,
    /// The genome has another copy of the piece.
    pub repeated: bool,
}

/// The parts of a read that are scored. They overlap so that each p-mer is in one.
pub fn pieces(len: usize, mode: Mode) -> impl Iterator<Item = Range<usize>> {
    let count = if len <= LONGEST_SHORT_READ || mode == Mode::Exact { (len > 0) as usize } else { len / PIECE };
    (0..count).map(move |piece| piece * len / count..len.min((piece + 1) * len / count + LRD.p - 1))
}

pub fn ceiling(len: usize) -> u32 {
    LRD.ceiling(len) as u32
}

/// Within about 5% of the genome.
pub fn is_close(lrd: u32, len: usize) -> bool {
    6 * lrd <= ceiling(len)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    EveryGenome,
    /// Follows only the rarest seeds, which lead to the closest genomes, in time that does not grow with them.
    AnyClose,
}

pub struct Fitter<'a> {
    target: Target<'a>,
    effort: Effort,
    pub fits: Vec<Fit>,
    /// For each genome, where its fit is in `fits`, if it has one.
    slots: Vec<usize>,
    query: Query,
    seeder: Seeder<'a>,
    window: Packed,
    extender: Extender,
    scanner: Scanner,
}

impl<'a> Fitter<'a> {
    pub fn new(target: Target<'a>, effort: Effort) -> Self {
        let (index, (query, window, extender, scanner)) = (&target.aligner.index, Default::default());
        Self {
            target,
            effort,
            fits: vec![],
            slots: vec![0; index.reference.genomes.len()],
            query,
            seeder: Seeder::new(index),
            window,
            extender,
            scanner,
        }
    }

    fn search(&mut self, bases: &[u8]) {
        let [tiles, words, spaced_seeds] = match (self.effort, self.slots.len()) {
            (Effort::EveryGenome, genomes) => [8 + 3 * genomes, 300 + 40 * genomes, 3000 + 100 * genomes],
            (Effort::AnyClose, _) => [6, 40, 600],
        };
        self.fits.clear();
        self.query.load(bases);
        self.seeder.tile(&self.query);
        self.seeder.filter_tiles();
        self.seeder.follow_tiles(&self.query, tiles);
        if self.target.mode == Mode::Exact {
            self.scan_each_genome();
        } else if !self.compare_candidates() {
            self.seeder.all_words(&self.query, words);
            // Words that have led to a fair likeness have led to the closest genomes too.
            let is_fair = |fit: &Fit| 2 * fit.lrd < ceiling(bases.len());
            let is_done = self.compare_candidates() || self.effort == Effort::AnyClose && self.fits.iter().any(is_fair);
            if let Some(spaced) = self.target.spaced.filter(|_| !is_done) {
                self.seeder.spaced(&self.query, spaced, spaced_seeds);
                self.compare_candidates();
            }
        }
    }

    /// The best alignment of a short read among the few genomes of least LRD, if it beats chance.
    pub fn align_to_nearest(&mut self, bases: &[u8]) -> Option<Alignment> {
        self.search(bases);
        let mut best: Option<Alignment> = None;
        for _ in 0..NEAREST_ALIGNED {
            let Some(nearest) = (0..self.fits.len()).min_by_key(|&fit| self.fits[fit].lrd) else { break };
            let hit = self.align(self.fits[nearest].place);
            self.fits.swap_remove(nearest);
            best = best.into_iter().chain(hit).reduce(|best, hit| if hit.merit > best.merit { hit } else { best });
            // Another reference can only do better where this one needs a gap or lacks an end.
            if best.as_ref().is_some_and(|hit| hit.cigar.0.len() == 1 && hit.query.len() == bases.len()) {
                break;
            }
        }
        best.filter(|hit| beats_chance(hit, &self.query, self.target))
    }

    /// Replaces `fits` with those of one piece.
    pub fn fit(&mut self, bases: &[u8]) {
        let len = bases.len();
        self.search(bases);
        let Some(best) = self.fits.iter().min_by_key(|fit| fit.lrd).copied() else { return };
        let (saving, chance) = (ceiling(len) - best.lrd, ceiling(len) - chance_lrd(LRD, len) as u32);
        let is_real = (len >= 50 && 3 * best.lrd <= ceiling(len))
            || 5 * saving >= 4 * chance
                && self.align(best.place).is_some_and(|hit| beats_chance(&hit, &self.query, self.target));
        // Once the piece is known to belong, a far weaker likeness in another genome is no longer chance.
        let least_saving = saving.min((6 * chance / 5).max(2 * saving / 5));
        self.fits.iter_mut().for_each(|fit| fit.found = is_real && ceiling(len) - fit.lrd >= least_saving);
        if self.target.mode != Mode::Exact {
            self.fits.retain(|fit| fit.found);
        }
    }

    /// Returns whether some genome is so close that no other round is needed.
    fn compare_candidates(&mut self) -> bool {
        let (contigs, len) = (&self.target.aligner.index.reference.contigs, self.query.len());
        vectorized!(_ => for &place in &self.seeder.candidates {
            let (genome, site) = (contigs[place.contig].genome, self.target.site(place.contig));
            let earlier = self.fits.get_mut(self.slots[genome]).filter(|fit| fit.genome as usize == genome);
            if earlier.as_ref().is_some_and(|fit| fit.place == place) {
                continue;
            }
            site.fetch(place.start, len, &mut self.window);
            let lrd = LRD.between(self.query.strand(place.reverse), &self.window) as u32;
            let fit = Fit { genome: genome as u32, lrd, place, found: false, whole: self.window.is_all_known(), repeated: false };
            let Some(earlier) = earlier else {
                self.slots[genome] = self.fits.len();
                self.fits.push(fit);
                continue;
            };
            let elsewhere = earlier.place.contig != place.contig || earlier.place.start.abs_diff(place.start) > len as u64;
            let repeated = earlier.repeated || elsewhere && 2 * earlier.lrd.max(lrd) < ceiling(len);
            *earlier = Fit { repeated, ..if lrd < earlier.lrd { fit } else { *earlier } };
        });
        let bases_per_substitution = if self.effort == Effort::AnyClose { 14 } else { 50 };
        self.fits.iter().any(|fit| fit.lrd <= SUBSTITUTION * (len as u32 / bases_per_substitution))
    }

    fn scan_each_genome(&mut self) {
        let (target, len) = (self.target, self.query.len());
        let Some(rows) = &target.aligner.rows else { return };
        for (number, genome) in target.aligner.index.reference.genomes.iter().enumerate() {
            let wanted = Wanted { contigs: genome.contigs.clone(), highest: LRD.ceiling(len), margin: 0 };
            self.scanner.scan(target, rows, &self.query, &self.seeder.candidates, wanted);
            if let Some(&(lrd, place)) = self.scanner.close.iter().min() {
                target.site(place.contig).fetch(place.start, len, &mut self.window);
                self.fits.push(Fit {
                    genome: number as u32,
                    lrd: lrd as u32,
                    place,
                    found: false,
                    whole: self.window.is_all_known(),
                    repeated: false,
                });
            }
        }
    }

    /// The gapped alignment of a piece at one of its places, with its edits counted.
    pub fn realign(&mut self, bases: &[u8], place: Candidate) -> Option<Alignment> {
        self.query.load(bases);
        let mut finished = Vec::new();
        let hit = self.align(place)?;
        Finisher::default().finish(self.target, &self.query, hit, &mut finished);
        finished.pop()
    }

    fn align(&mut self, place: Candidate) -> Option<Alignment> {
        let (read, site) = (self.query.strand(place.reverse), self.target.site(place.contig));
        self.extender.extend_head(read, &site, place, self.target.scoring(&self.query))
    }
}

//! The aligner, and the per-thread mapper that takes a read through its stages.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::chain::Chainer;
use super::exact::{Rows, Scanner};
use super::exact_window::align_to_best_window;
use super::finish::Finisher;
use super::long::LongRead;
use super::output::Mapped;
use super::pair::Pairing;
use super::quality::{BEST_MAPQ, Odds, beats_chance, draw_best, is_far_beyond_chance, mapq};
use super::seed::{Candidate, Proof, RARE, Seeder};
use super::verify::Verifier;
use super::{Alignment, Circular, InsertSizes, Mode, Options, Query, Scoring};
use crate::index::{Index, Seeded, Site};
use crate::io::Batch;
use crate::pmer::SpacedSeeds;
use crate::{Error, Result};

/// What bounds the time of a read in a repeat: the occurrences that later rounds follow.
const WORD_BUDGET: usize = 300;
/// So few are all followed without more ado. They are also the first taste of a repeat.
const FEW_PLACES: usize = 48;
const SPACED_BUDGET: usize = 4000;
/// The steps of `Search::prepare`, and the reads that are under way at once.
const STEPS: usize = 3;
const RING: usize = STEPS + 1;

pub struct Aligner {
    pub index: Arc<Index>,
    pub options: Options,
    /// For each contig.
    pub circular: Vec<bool>,
    pub(crate) rows: Option<Rows>,
}

impl Aligner {
    pub fn new(index: Arc<Index>, options: Options) -> Result<Self> {
        let contigs = &index.reference.contigs;
        let mut circular = vec![matches!(options.circular, Circular::All); contigs.len()];
        if let Circular::Named(names) = &options.circular {
            let numbers: FxHashMap<&str, usize> = contigs.iter().map(|contig| &contig.name[..]).zip(0..).collect();
            for name in names {
                let unknown = || Error::in_file("the reference", format!("it has no contig {name:?} to make circular"));
                circular[*numbers.get(&name[..]).ok_or_else(unknown)?] = true;
            }
        }
        if !(1..=1000).contains(&options.lrd.p) || !(1..=1_000_000).contains(&options.lrd.m) {
            return Err(Error::Usage("to align, p must be from 1 to 1,000 and m from 1 to 1,000,000".into()));
        }
        let exact = options.mode == Mode::Exact;
        let rows = exact.then(|| Rows::new(&index.reference, &circular, options.lrd)).transpose()?;
        let aligner = Self { index, options, circular, rows };
        // Builds what the mode needs now, while there are threads to do it.
        aligner.mapper()?;
        Ok(aligner)
    }

    /// Scratch memory for one thread.
    pub fn mapper(&self) -> Result<Mapper<'_>> {
        let spaced = (self.options.mode == Mode::Sensitive).then(|| self.index.spaced()).transpose()?;
        Ok(self.mapper_with(spaced))
    }

    /// A mapper that is sensitive if it is given spaced seeds, whatever the options say.
    pub fn mapper_with<'a>(&'a self, spaced: Option<&'a Seeded<SpacedSeeds>>) -> Mapper<'a> {
        let mode = if spaced.is_some() { Mode::Sensitive } else { self.options.mode };
        Mapper {
            target: Target { aligner: self, mode, spaced },
            ring: [(); RING].map(|()| [(); 2].map(|()| Search::new(&self.index))),
            current: 0,
            candidates: Vec::new(),
            chainer: Chainer::new(&self.index),
            verifier: Verifier::default(),
            scanner: Scanner::default(),
            finisher: Finisher::default(),
        }
    }
}

/// What every stage needs to know of the reference and the mode.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub aligner: &'a Aligner,
    pub mode: Mode,
    pub spaced: Option<&'a Seeded<SpacedSeeds>>,
}

impl<'a> Target<'a> {
    #[inline(always)]
    pub fn site(&self, contig: usize) -> Site<'a> {
        self.aligner.index.reference.site(contig, self.aligner.circular[contig])
    }

    #[inline(always)]
    pub fn scoring(&self, query: &Query) -> &'static Scoring {
        self.mode.scoring(query.is_long())
    }

    #[inline(always)]
    pub fn bases(&self) -> u64 {
        self.aligner.index.reference.bases()
    }
}

/// A read, and the alignments that have been found for it.
pub struct Search<'a> {
    pub query: Query,
    pub hits: Vec<Alignment>,
    seeder: Seeder<'a>,
    proof: Proof,
}

impl<'a> Search<'a> {
    fn new(index: &'a Index) -> Self {
        Self { query: Query::default(), hits: Vec::new(), seeder: Seeder::new(index), proof: Proof::default() }
    }

    /// One of the `STEPS` that come before alignment. Each asks for the memory that the next will read.
    #[inline(always)]
    fn prepare(&mut self, step: usize, bases: &[u8]) {
        match step {
            0 => {
                self.query.load(bases);
                self.seeder.tile(&self.query);
            }
            1 => self.seeder.filter_tiles(),
            _ => self.proof = self.seeder.follow_tiles(&self.query, RARE),
        }
    }

    /// The differences that a place must have to be at least three substitutions worse than the best so far.
    fn differences_to_prove(&self, scoring: &Scoring) -> Option<u32> {
        Some(3 + scoring.differences(self.query.len(), self.hits.iter().map(|hit| hit.merit).max()?))
    }

    /// By how many differences the proof exceeds that. None while another place may come close.
    pub fn lead(&self, scoring: &Scoring) -> Option<u32> {
        self.proof.differences.checked_sub(self.differences_to_prove(scoring)?)
    }

    /// Tries the seeder's candidates, and says whether no other place can come close.
    fn settle(&mut self, target: Target, verifier: &mut Verifier) -> bool {
        verifier.verify(target, &self.query, &self.seeder.candidates, &mut self.hits);
        self.lead(target.scoring(&self.query)).is_some()
    }

    /// There must be a hit.
    pub fn odds(&self, target: Target) -> Odds {
        let best = self.hits.iter().fold(&self.hits[0], |best, hit| if hit.merit > best.merit { hit } else { best });
        Odds::new(best, &self.query, self.proof, target)
    }

    /// The best alignment of a read on its own, with its MAPQ.
    pub fn choose(&mut self, target: Target) -> Option<Alignment> {
        let best = draw_best(0..self.hits.len(), |&i| self.hits[i].merit as f32, self.query.lot())?;
        let scoring = target.scoring(&self.query);
        if !beats_chance(&self.hits[best], &self.query, target) {
            return None;
        }
        if self.hits.len() == 1 && self.proof.blind_share == 0.0 && is_far_beyond_chance(&self.hits[0], scoring) {
            return self.hits.pop().map(|hit| Alignment { mapq: BEST_MAPQ, ..hit });
        }
        let (odds, hit) = (self.odds(target), self.hits.swap_remove(best));
        let rivals: f32 = self.hits.iter().map(|rival| odds.of(rival.merit)).sum();
        Some(Alignment { mapq: mapq(1.0, rivals + odds.unseen + odds.stray), ..hit })
    }
}

pub struct Mapper<'a> {
    target: Target<'a>,
    /// A ring: the read or pair that is being aligned, and the next few.
    ring: [[Search<'a>; 2]; RING],
    current: usize,
    candidates: Vec<Candidate>,
    chainer: Chainer<'a>,
    verifier: Verifier,
    scanner: Scanner,
    finisher: Finisher,
}

impl<'a> Mapper<'a> {
    /// Replaces `out` with the alignments of normalised bases: none, or the primary and any supplementary.
    pub fn map(&mut self, bases: &[u8], out: &mut Vec<Alignment>) {
        (0..STEPS).for_each(|step| self.ring[self.current][0].prepare(step, bases));
        self.map_alone(0, out);
    }

    /// Aligns some reads of a batch or, given `inserts`, pairs of neighbours. `visit` gets each read or pair
    /// with its alignments, and whether it is a proper pair.
    pub fn map_each(
        &mut self,
        batch: &Batch,
        reads: Range<usize>,
        inserts: Option<&InsertSizes>,
        mut visit: impl FnMut(&[Mapped], bool) -> Result<()>,
    ) -> Result<()> {
        let mates = 1 + inserts.is_some() as usize;
        let (count, mut found) = (reads.len() / mates, [Vec::new(), Vec::new()]);
        let read = |fragment: usize, side: usize| batch.get(reads.start + fragment * mates + side);
        for newest in 0..count + STEPS {
            for step in 0..STEPS {
                let Some(fragment) = newest.checked_sub(step).filter(|&fragment| fragment < count) else {
                    continue;
                };
                for side in 0..mates {
                    let bases = if step == 0 { read(fragment, side).letters } else { &[] };
                    self.ring[fragment % RING][side].prepare(step, bases);
                }
            }
            let Some(fragment) = newest.checked_sub(STEPS) else { continue };
            self.current = fragment % RING;
            let mut proper = false;
            match inserts {
                Some(inserts) => proper = self.map_pair(inserts, &mut found),
                None => self.map_alone(0, &mut found[0]),
            }
            let mapped = [0, mates - 1].map(|side| Mapped { read: read(fragment, side), alignments: &found[side] });
            visit(&mapped[..mates], proper)?;
        }
        Ok(())
    }

    fn map_alone(&mut self, side: usize, out: &mut Vec<Alignment>) {
        out.clear();
        let (target, Search { query, hits, seeder, .. }) = (self.target, &mut self.ring[self.current][side]);
        let hit = if query.is_empty() {
            None
        } else if let Some(rows) = &target.aligner.rows {
            align_to_best_window(
                target,
                rows,
                query,
                &seeder.candidates,
                &mut self.scanner,
                &mut self.verifier.extender,
            )
        } else if query.is_long() {
            LongRead { target, query, chainer: &mut self.chainer, extender: &mut self.verifier.extender }.align(hits);
            return hits.drain(..).for_each(|hit| self.finisher.finish(target, query, hit, out));
        } else {
            if !self.first_round(side) {
                self.later_rounds(side);
            }
            self.ring[self.current][side].choose(target)
        };
        if let Some(hit) = hit {
            self.finisher.finish(target, &self.ring[self.current][side].query, hit, out);
        }
    }

    /// Returns whether the mates lie as a proper pair.
    fn map_pair(&mut self, inserts: &InsertSizes, out: &mut [Vec<Alignment>; 2]) -> bool {
        let target = self.target;
        let is_proper = |a: &Alignment, b: &Alignment| inserts.proper_size(a, b, &target.site(a.contig)).is_some();
        if target.mode == Mode::Exact || self.ring[self.current].iter().any(|mate| mate.query.is_long()) {
            out.iter_mut().enumerate().for_each(|(side, out)| self.map_alone(side, out));
            return out[0].first().zip(out[1].first()).is_some_and(|(a, b)| is_proper(a, b));
        }
        let settled = [0, 1].map(|side| self.first_round(side));
        for side in (0..2).filter(|&side| !settled[side]) {
            let (mut pairing, mates) = self.pairing(inserts);
            if !pairing.is_held_by_mate(mates, side) {
                self.later_rounds(side);
            }
        }
        let (mut pairing, mates) = self.pairing(inserts);
        let chosen = pairing.resolve(mates);
        let mates = &self.ring[self.current];
        let proper = matches!(&chosen, [Some(a), Some(b)] if is_proper(a, b));
        for ((hit, mate), out) in chosen.into_iter().zip(mates).zip(&mut *out) {
            out.clear();
            hit.into_iter().for_each(|hit| self.finisher.finish(target, &mate.query, hit, out));
        }
        proper && out.iter().all(|alignments| !alignments.is_empty())
    }

    fn pairing<'b>(&'b mut self, inserts: &'b InsertSizes) -> (Pairing<'b>, &'b mut [Search<'a>; 2]) {
        let Self { target, verifier, candidates, ring, current, .. } = self;
        (Pairing { target: *target, inserts, verifier, candidates }, &mut ring[*current])
    }

    /// Tries the places of the tiles, and says whether that settles the read.
    fn first_round(&mut self, side: usize) -> bool {
        let search = &mut self.ring[self.current][side];
        search.hits.clear();
        search.settle(self.target, &mut self.verifier)
    }

    /// Seeds in other ways, each only if the one before leaves doubt.
    fn later_rounds(&mut self, side: usize) {
        let (target, search) = (self.target, &mut self.ring[self.current][side]);
        let scoring = target.scoring(&search.query);
        let mut settles = |search: &mut Search| search.settle(target, &mut self.verifier);
        let places = search.seeder.count_places(&search.query);
        if places > FEW_PLACES {
            if search.hits.is_empty() {
                search.proof = search.seeder.all_words(&search.query, FEW_PLACES);
                if settles(search) {
                    return;
                }
            }
            let needed = search.differences_to_prove(scoring);
            if let Some(proof) =
                needed.and_then(|needed| search.seeder.cheapest_proof(&search.query, needed, WORD_BUDGET))
            {
                search.proof = proof;
                settles(search);
                return;
            }
        }
        search.proof = search.seeder.all_words(&search.query, WORD_BUDGET);
        if !settles(search)
            && let Some(spaced) = target.spaced
        {
            search.seeder.spaced(&search.query, spaced, SPACED_BUDGET);
            settles(search);
        }
    }
}

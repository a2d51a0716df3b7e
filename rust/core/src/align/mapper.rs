//! Takes reads and pairs through the stages. Each thread has a mapper, which owns its scratch memory.

use std::ops::Range;

use super::aligner::{Aligner, MapContext};
use super::alignment::{Alignment, Candidate, MappedRead};
use super::exact::{Scanner, align_to_best_window};
use super::finish::Finisher;
use super::long::{Chainer, LongRead};
use super::pair::{InsertSizes, Pairing};
use super::search::{PREPARATION_STEPS, ReadSearch};
use super::trace::trace;
use super::verify::Verifier;
use crate::Result;
use crate::io::Batch;

/// Seed look-ups wait for memory. So while one read is aligned, the next few are each at one step of theirs.
const RING: usize = PREPARATION_STEPS + 1;

pub struct Mapper<'a> {
    context: MapContext<'a>,
    /// The reads or pairs that are under way.
    ring: [[ReadSearch<'a>; 2]; RING],
    /// The one that is being aligned.
    current: usize,
    rescue_candidates: Vec<Candidate>,
    chainer: Chainer<'a>,
    verifier: Verifier,
    scanner: Scanner,
    finisher: Finisher,
}

impl Aligner {
    /// A mapper for one thread, with the seeding and scoring of the options.
    pub fn mapper(&self) -> Result<Mapper<'_>> {
        Ok(Mapper::new(self.context()?))
    }
}

impl<'a> Mapper<'a> {
    pub fn new(context: MapContext<'a>) -> Self {
        let index = &context.aligner.index;
        Self {
            context,
            ring: [(); RING].map(|()| [0, 1].map(|mate| ReadSearch::new(index, mate))),
            current: 0,
            rescue_candidates: Vec::new(),
            chainer: Chainer::new(index),
            verifier: Verifier::default(),
            scanner: Scanner::default(),
            finisher: Finisher::default(),
        }
    }

    /// Replaces `out` with the alignments of normalised bases: none, or the primary and any supplementary.
    pub fn map(&mut self, bases: &[u8], out: &mut Vec<Alignment>) {
        (0..PREPARATION_STEPS).for_each(|step| self.ring[self.current][0].prepare(step, bases));
        self.map_single(0, out);
    }

    /// Aligns some reads of a batch or, given `inserts`, pairs of neighbours. `visit` gets each read or pair
    /// with its alignments, and whether it is a proper pair.
    pub fn map_each(
        &mut self,
        batch: &Batch,
        reads: Range<usize>,
        inserts: Option<&InsertSizes>,
        mut visit: impl FnMut(&[MappedRead], bool) -> Result<()>,
    ) -> Result<()> {
        let mates = 1 + inserts.is_some() as usize;
        let fragments = reads.len() / mates;
        let read = |fragment: usize, mate: usize| batch.get(reads.start + fragment * mates + mate);
        let mut found = [Vec::new(), Vec::new()];
        for newest in 0..fragments + PREPARATION_STEPS {
            for step in 0..PREPARATION_STEPS {
                let Some(fragment) = newest.checked_sub(step).filter(|&fragment| fragment < fragments) else {
                    continue;
                };
                for mate in 0..mates {
                    let bases = if step == 0 { read(fragment, mate).letters } else { &[] };
                    self.ring[fragment % RING][mate].prepare(step, bases);
                }
            }
            let Some(fragment) = newest.checked_sub(PREPARATION_STEPS) else { continue };
            self.current = fragment % RING;
            let mut proper = false;
            match inserts {
                Some(inserts) => proper = self.map_pair(inserts, &mut found),
                None => self.map_single(0, &mut found[0]),
            }
            let mapped = [0, mates - 1].map(|mate| MappedRead { read: read(fragment, mate), alignments: &found[mate] });
            visit(&mapped[..mates], proper)?;
        }
        Ok(())
    }

    fn map_single(&mut self, mate: usize, out: &mut Vec<Alignment>) {
        out.clear();
        let context = self.context;
        let search = &mut self.ring[self.current][mate];
        let extender = &mut self.verifier.extender;
        let hit = if search.query.is_empty() {
            None
        } else if let Some(savings) = &context.aligner.savings {
            let hints = &search.seeder.candidates;
            align_to_best_window(context, savings, &search.query, hints, &mut self.scanner, extender)
        } else if search.query.is_long() {
            LongRead { context, query: &search.query, chainer: &mut self.chainer, extender }.align(&mut search.hits);
            return search.hits.drain(..).for_each(|hit| self.finisher.finish(context, &search.query, hit, out));
        } else {
            if !search.first_round(context, &mut self.verifier) {
                search.later_rounds(context, &mut self.verifier);
            }
            search.choose(context)
        };
        if let Some(hit) = hit {
            self.finisher.finish(context, &search.query, hit, out);
        }
    }

    /// Returns whether the mates form a proper pair.
    fn map_pair(&mut self, inserts: &InsertSizes, out: &mut [Vec<Alignment>; 2]) -> bool {
        let context = self.context;
        let is_proper = |a: &Alignment, b: &Alignment| inserts.proper_size(a, b, &context.contig(a.contig)).is_some();
        let mates = &mut self.ring[self.current];
        if context.aligner.savings.is_some() || mates.iter().any(|mate| mate.query.is_long()) {
            trace!(context, mates[0].query, Pair, "in exact mode, or if one is long, the mates are placed separately");
            out.iter_mut().enumerate().for_each(|(mate, out)| self.map_single(mate, out));
            return out[0].first().zip(out[1].first()).is_some_and(|(a, b)| is_proper(a, b));
        }
        let is_done = mates.each_mut().map(|mate| mate.first_round(context, &mut self.verifier));
        let mut pairing =
            Pairing { context, inserts, verifier: &mut self.verifier, candidates: &mut self.rescue_candidates };
        for mate in (0..2).filter(|&mate| !is_done[mate]) {
            if !pairing.is_placed_by_mate(mates, mate) {
                mates[mate].later_rounds(context, pairing.verifier);
            }
        }
        let chosen = pairing.resolve(mates);
        let proper = matches!(&chosen, [Some(a), Some(b)] if is_proper(a, b));
        for ((hit, mate), out) in chosen.into_iter().zip(mates).zip(&mut *out) {
            out.clear();
            hit.into_iter().for_each(|hit| self.finisher.finish(context, &mate.query, hit, out));
        }
        proper && out.iter().all(|alignments| !alignments.is_empty())
    }
}

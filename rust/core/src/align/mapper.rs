//! The aligner, and the per-thread mapper that takes a read through its stages.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::alignment::Point;
use super::banded::MAX_ROWS;
use super::chain::Chainer;
use super::exact::{Rows, Scanner};
use super::finish::Finisher;
use super::long::LongRead;
use super::pair::Pairing;
use super::quality::{BEST_MAPQ, Odds, beats_chance, draw_best, mapq};
use super::seed::{Candidate, Proof, Seeder};
use super::verify::Verifier;
use super::{Alignment, Cigar, Circular, InsertSizes, Mode, Op, Options, Query, Scoring};
use crate::index::{Index, Seeded, Site};
use crate::lrd::DnaLrd;
use crate::pmer::SpacedSeeds;
use crate::{Error, Result};

/// The first round of seeding follows seeds that occur at most this often.
const RARE: usize = 8;
/// What bounds the time of a read in a repeat: the occurrences that later rounds follow.
const WORD_BUDGET: usize = 300;
const SPACED_BUDGET: usize = 4000;

pub struct Aligner {
    pub index: Arc<Index>,
    pub options: Options,
    /// For each contig.
    pub circular: Vec<bool>,
    rows: Option<Rows>,
}

impl Aligner {
    pub fn new(index: Arc<Index>, options: Options) -> Result<Self> {
        let contigs = &index.reference.contigs;
        let mut circular = vec![matches!(options.circular, Circular::All); contigs.len()];
        if let Circular::Named(names) = &options.circular {
            let numbers: FxHashMap<&str, usize> =
                contigs.iter().map(|contig| &contig.name[..]).zip(0..).collect();
            for name in names {
                let unknown =
                    || Error::in_file("the reference", format!("it has no contig {name:?} to make circular"));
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
            mates: Default::default(),
            seeder: Seeder::new(&self.index),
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
#[derive(Default)]
pub struct Search {
    pub query: Query,
    pub hits: Vec<Alignment>,
    proof: Proof,
}

impl Search {
    /// Whether every place not yet seen must be at least three substitutions worse than the best.
    fn is_settled(&self, scoring: &Scoring) -> bool {
        let lead = (self.proof.differences as i32 - 3) * scoring.substitution_loss();
        self.hits.iter().any(|hit| hit.merit >= scoring.matched * self.query.len() as i32 - lead)
    }

    /// There must be a hit.
    pub fn odds(&self, target: Target) -> Odds {
        let best =
            self.hits.iter().fold(&self.hits[0], |best, hit| if hit.merit > best.merit { hit } else { best });
        Odds::new(best, &self.query, self.proof, target.bases(), target.scoring(&self.query))
    }

    /// The best alignment of a read on its own, with its MAPQ.
    pub fn choose(&mut self, target: Target) -> Option<Alignment> {
        let best = draw_best(0..self.hits.len(), |&i| self.hits[i].merit as f32, self.query.lot())?;
        if !beats_chance(&self.hits[best], &self.query, target.bases(), target.scoring(&self.query)) {
            return None;
        }
        let (odds, hit) = (self.odds(target), self.hits.swap_remove(best));
        let rivals: f32 = self.hits.iter().map(|rival| odds.of(rival.merit)).sum();
        Some(Alignment { mapq: mapq(1.0, rivals + odds.unseen + odds.stray), ..hit })
    }
}

pub struct Mapper<'a> {
    target: Target<'a>,
    mates: [Search; 2],
    seeder: Seeder<'a>,
    chainer: Chainer<'a>,
    verifier: Verifier,
    scanner: Scanner,
    finisher: Finisher,
}

impl Mapper<'_> {
    /// Replaces `out` with the alignments of normalised bases: none, or the primary and any supplementary.
    pub fn map(&mut self, bases: &[u8], out: &mut Vec<Alignment>) {
        out.clear();
        self.mates[0].query.load(bases);
        let target = self.target;
        if bases.is_empty() {
        } else if let Some(rows) = &target.aligner.rows {
            let hit = self.least_lrd(rows);
            hit.into_iter().for_each(|hit| self.finisher.finish(target, &self.mates[0].query, hit, out));
        } else if self.mates[0].query.is_long() {
            let Search { query, hits, .. } = &mut self.mates[0];
            LongRead { target, query, chainer: &mut self.chainer, extender: &mut self.verifier.extender }
                .align(hits);
            hits.drain(..).for_each(|hit| self.finisher.finish(target, query, hit, out));
        } else {
            self.search(0);
            if let Some(hit) = self.mates[0].choose(target) {
                self.finisher.finish(target, &self.mates[0].query, hit, out);
            }
        }
    }

    /// The same for two mates. Returns whether they lie as a proper pair.
    pub fn map_pair(
        &mut self,
        bases: [&[u8]; 2],
        inserts: &InsertSizes,
        out: &mut [Vec<Alignment>; 2],
    ) -> bool {
        let target = self.target;
        let is_proper =
            |a: &Alignment, b: &Alignment| inserts.proper_size(a, b, &target.site(a.contig)).is_some();
        if target.mode == Mode::Exact || bases.iter().any(|mate| mate.len() > super::LONGEST_SHORT_READ) {
            bases.iter().zip(&mut *out).for_each(|(mate, out)| self.map(mate, out));
            return out[0].first().zip(out[1].first()).is_some_and(|(a, b)| is_proper(a, b));
        }
        for (side, mate) in bases.iter().enumerate() {
            self.mates[side].query.load(mate);
            self.search(side);
        }
        let mut pairing = Pairing {
            target,
            inserts,
            verifier: &mut self.verifier,
            candidates: &mut self.seeder.candidates,
        };
        let chosen = pairing.resolve(&mut self.mates);
        let proper = matches!(&chosen, [Some(a), Some(b)] if is_proper(a, b));
        for ((hit, mate), out) in chosen.into_iter().zip(&self.mates).zip(&mut *out) {
            out.clear();
            hit.into_iter().for_each(|hit| self.finisher.finish(target, &mate.query, hit, out));
        }
        proper && out.iter().all(|alignments| !alignments.is_empty())
    }

    /// Up to three rounds of seeding, each only if the one before leaves doubt.
    fn search(&mut self, side: usize) {
        let Self { target, seeder, verifier, .. } = self;
        let search = &mut self.mates[side];
        let scoring = target.scoring(&search.query);
        search.hits.clear();
        search.proof = seeder.tiled_words(&search.query, RARE);
        verifier.verify(*target, &search.query, &seeder.candidates, &mut search.hits);
        if search.is_settled(scoring) {
            return;
        }
        search.proof = seeder.all_words(&search.query, WORD_BUDGET);
        verifier.verify(*target, &search.query, &seeder.candidates, &mut search.hits);
        if let Some(spaced) = target.spaced.filter(|_| !search.is_settled(scoring)) {
            seeder.spaced(&search.query, spaced, SPACED_BUDGET);
            verifier.verify(*target, &search.query, &seeder.candidates, &mut search.hits);
        }
    }

    /// Exact mode. The alignment spans exactly the window, so that SAM shows which window it is.
    fn least_lrd(&mut self, rows: &Rows) -> Option<Alignment> {
        let (target, query) = (self.target, &self.mates[0].query);
        let (Options { lrd: DnaLrd { p, m }, max_lrd, .. }, len) = (&target.aligner.options, query.len());
        self.seeder.candidates.clear();
        if !query.is_long() {
            self.seeder.tiled_words(query, RARE);
        }
        // Two and a half substitutions.
        let margin = (5 * p * m) as u64;
        self.scanner.scan(target, rows, query, &self.seeder.candidates, max_lrd.unwrap_or(u64::MAX), margin);
        let close = &self.scanner.close;
        let &(lrd, place) =
            close.iter().min_by_key(|(lrd, place)| (lrd, place.contig, place.start, place.reverse))?;
        let Candidate { contig, reverse, start } = place;
        let (read, site, scoring) = (query.strand(reverse), target.site(contig), target.scoring(query));
        let extender = &mut self.verifier.extender;
        let belongs = match max_lrd {
            Some(max_lrd) => lrd <= *max_lrd,
            None => {
                let mut head = crate::seq::Packed::default();
                head.fill(len.min(MAX_ROWS), |offset| read.window(offset as isize));
                extender
                    .extend(&head, &site, place, scoring)
                    .is_some_and(|hit| beats_chance(&hit, query, target.bases(), scoring))
            }
        };
        if !belongs {
            return None;
        }
        let mut cigar = Cigar::gapless(if lrd > 0 && (3..MAX_ROWS).contains(&len) { 1 } else { len });
        if cigar.0[0].len < len as u32 {
            let inner = [1, len - 1].map(|query| Point { query, target: start + query as i64 });
            extender.bridge(read, &site, inner[0], inner[1], scoring, &mut cigar);
            cigar.push(Op::Match, 1);
        }
        let overlaps = |other: &Candidate| {
            (other.contig, other.reverse) == (contig, reverse)
                && site.offset(start, other.start).unsigned_abs() < *m as u64
        };
        let lead = close.iter().filter(|(_, other)| !overlaps(other)).map(|(other, _)| other - lrd).min();
        let mapq = (BEST_MAPQ as u64 * lead.unwrap_or(margin) / margin) as u8;
        Some(Alignment {
            contig,
            reverse,
            start,
            end: start + len as i64,
            query: 0..len,
            cigar,
            mapq,
            ..Default::default()
        })
    }
}

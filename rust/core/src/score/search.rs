//! Finds reads in the genomes that survived the screen.

use std::ops::Range;
use std::sync::Arc;

use super::complexity::mask_repeats;
use super::parameters::SEARCH;
use super::reads::{Fragment, PackedReads, write_letters};
use super::sample::{Drawn, Sample};
use crate::Result;
use crate::align::genomes::{GenomeHit, GenomeMapper, Scope, is_close, pieces};
use crate::align::{Aligner, MapContext, Mode, Options, ScoringMode, SeedMode, spaced_for_sample};
use crate::index::{Index, Reference};
use crate::io::{Batch, Record};
use crate::parallel::in_order;
use crate::pmer::Seeding;
use crate::seq::Packed;
use crate::simd::vectorized;

/// A part of a read that is compared as one: all of a short read, or about 150 bases of a long one.
pub struct MappedPiece {
    /// In the planes of the reads.
    pub bases: Range<usize>,
    pub hits: Range<usize>,
}

/// What a thread found for some fragments.
#[derive(Default)]
pub struct Mapped {
    pub hits: Vec<GenomeHit>,
    pieces: Vec<MappedPiece>,
    /// For each fragment, the end of its pieces.
    ends: Vec<usize>,
}

impl Mapped {
    pub fn clear(&mut self) {
        self.hits.clear();
        self.pieces.clear();
        self.ends.clear();
    }

    /// The pieces of each fragment.
    pub fn fragments(&self) -> impl Iterator<Item = &[MappedPiece]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.pieces[std::mem::replace(start, end)..end]))
    }
}

/// One thread's scratch memory.
pub struct FragmentMapper<'a> {
    mapper: GenomeMapper<'a>,
    seeding: SeedMode,
    packed: Packed,
    letters: Vec<u8>,
}

impl<'a> FragmentMapper<'a> {
    pub fn new(context: MapContext<'a>) -> Self {
        Self {
            mapper: GenomeMapper::new(context, Scope::EveryGenome),
            seeding: context.aligner.options.seeding,
            packed: Packed::default(),
            letters: Vec::new(),
        }
    }

    pub fn map(&mut self, reads: &PackedReads, fragment: Fragment, mapped: &mut Mapped) {
        for bases in pieces_of(fragment, self.seeding) {
            let first = mapped.hits.len();
            self.map_piece(reads, bases.clone(), &mut mapped.hits);
            mapped.pieces.push(MappedPiece { bases, hits: first..mapped.hits.len() });
        }
        mapped.ends.push(mapped.pieces.len());
    }

    /// A piece with tandem repeats is found only if the rest of it is.
    fn map_piece(&mut self, reads: &PackedReads, bases: Range<usize>, hits: &mut Vec<GenomeHit>) {
        vectorized!(_ => reads.fetch(bases.clone(), &mut self.packed));
        write_letters(&self.packed, &mut self.letters);
        self.mapper.map(&self.letters);
        let first = hits.len();
        hits.extend_from_slice(&self.mapper.hits);
        if hits.len() > first && vectorized!(_ => mask_repeats(&self.packed, &mut self.letters)) {
            self.mapper.map(&self.letters);
            if self.mapper.hits.iter().all(|hit| !hit.found) {
                // An exhaustive search keeps their LRDs, so that its scores equal the definition.
                hits[first..].iter_mut().for_each(|hit| hit.found = false);
                if self.seeding != SeedMode::Exhaustive {
                    hits.truncate(first);
                }
            }
        }
    }
}

fn pieces_of(fragment: Fragment, seeding: SeedMode) -> impl Iterator<Item = Range<usize>> {
    let of_mate =
        move |mate: Range<usize>| pieces(mate.len(), seeding).map(move |it| mate.start + it.start..mate.start + it.end);
    fragment.mates().into_iter().flat_map(of_mate)
}

/// Indexes only the seeds that a sample may look up, which saves most of the time and memory.
pub fn index_for_sample(reference: Reference, reads: &PackedReads, sample: &Sample) -> Result<Index> {
    // A Bloom filter on the top bits of the hash, with two bits for each base and so eight for each seed.
    let bases: u64 = sample.drawn.iter().map(|drawn| drawn.fragment.bases()).sum();
    let shift = 64 - (2 * bases).max(64).next_power_of_two().ilog2();
    let mut filter = vec![0u64; 1 << (64 - shift - 6)];
    let seeding = Index::word_seeding(&reference);
    vectorized!(_ => for mate in sample.drawn.iter().flat_map(|drawn| drawn.fragment.mates()) {
        seeding.scan(reads.planes(), mate, #[inline(always)] |seed| {
            filter[(seed.hash >> shift >> 6) as usize] |= 1 << (seed.hash >> shift & 63);
        });
    });
    Index::build_where(reference, |hash| filter[(hash >> shift >> 6) as usize] >> (hash >> shift & 63) & 1 == 1)
}

/// An aligner, and the mode that it searches in.
pub struct Searcher {
    aligner: Aligner,
    pub mode: Mode,
}

impl Searcher {
    /// Without a `mode`, spaced seeds are used if the sample gains from them.
    pub fn new(index: Arc<Index>, mode: Option<Mode>, reads: &PackedReads, sample: &Sample) -> Result<Self> {
        let mode = mode.map_or_else(|| choose_mode(index.clone(), reads, sample), Ok)?;
        // Whatever the seeds, chance is judged with the scores for diverged reads.
        let options = Options { scoring: ScoringMode::Diverged, ..Options::preset(mode) };
        Ok(Self { aligner: Aligner::new(index, options)?, mode })
    }

    pub fn context(&self) -> Result<MapContext<'_>> {
        self.aligner.context()
    }

    /// Maps a sample on all threads, and gives `take` the results in its order.
    pub fn map_sample(
        &self,
        reads: &PackedReads,
        sample: &Sample,
        mut take: impl FnMut(&[Drawn], &Mapped) + Send,
    ) -> Result<()> {
        let context = self.context()?;
        let mut next = 0;
        let read = |part: &mut Range<usize>| {
            let first = next;
            let mut bases = 0;
            while next < sample.drawn.len() && bases < SEARCH.batch_bases {
                bases += 1 + sample.drawn[next].fragment.bases() as usize;
                next += 1;
            }
            *part = first..next;
            Ok(first < next)
        };
        let worker = || {
            let mut mapper = FragmentMapper::new(context);
            move |part: &mut Range<usize>, (done, mapped): &mut (Range<usize>, Mapped)| {
                mapped.clear();
                sample.drawn[part.clone()].iter().for_each(|drawn| mapper.map(reads, drawn.fragment, mapped));
                *done = part.clone();
                Ok(())
            }
        };
        in_order(read, worker, |(part, mapped)| {
            take(&sample.drawn[part.clone()], mapped);
            Ok(())
        })
    }
}

/// Spaced seeds are used if contiguous ones find too few pieces to judge by, if most that they find are far from
/// every genome, or if spaced seeds would find clearly more.
fn choose_mode(index: Arc<Index>, reads: &PackedReads, sample: &Sample) -> Result<Mode> {
    if index.reference.bases() > SEARCH.most_spaced_bases {
        return Ok(Mode::Fast);
    }
    let aligner = Aligner::new(index, Options::default())?;
    let mut mapper = FragmentMapper::new(aligner.context_with(None, ScoringMode::Diverged));
    let mut hits = Vec::new();
    let mut found = 0;
    let mut close = 0;
    let mut missed = Batch::default();
    // A few pieces of each read, so that one long read does not decide.
    let per_read = SEARCH.trial_pieces.div_ceil(sample.drawn.len().max(1)).max(2);
    let trial = sample.drawn.iter().flat_map(|drawn| pieces_of(drawn.fragment, SeedMode::Words).take(per_read));
    for bases in trial.take(SEARCH.trial_pieces) {
        hits.clear();
        mapper.map_piece(reads, bases.clone(), &mut hits);
        found += usize::from(!hits.is_empty());
        close += usize::from(hits.iter().any(|hit| is_close(hit.lrd, bases.len())));
        if hits.is_empty() {
            missed.push(Record { name: &[], title: &[], letters: &mapper.letters, qualities: &[] });
        }
    }
    let worthwhile = SEARCH.least_gain * found as f64;
    if 2 * close <= found || found < SEARCH.least_found.min(missed.len()) {
        return Ok(Mode::Sensitive);
    } else if missed.len() as f64 <= worthwhile {
        return Ok(Mode::Fast);
    }
    let spaced = spaced_for_sample(&aligner.index, &missed)?;
    let mut mapper = GenomeMapper::new(aligner.context_with(Some(&spaced), ScoringMode::Diverged), Scope::EveryGenome);
    let gained = missed.iter().filter(|read| {
        mapper.map(read.letters);
        !mapper.hits.is_empty()
    });
    Ok(if gained.count() as f64 > worthwhile { Mode::Sensitive } else { Mode::Fast })
}

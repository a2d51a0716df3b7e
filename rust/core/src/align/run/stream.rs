//! Aligns a stream of reads on all threads, in constant memory, and writes them in input order.

use std::io::Write;

use super::batch::insert_sizes;
use super::coverage::Bins;
use super::fragments::Fragments;
use super::parameters::RUN;
use super::summary::Summary;
use crate::Result;
use crate::align::aligner::Aligner;
use crate::align::alignment::MappedRead;
use crate::align::mapper::Mapper;
use crate::align::options::{Mode, SeedMode};
use crate::align::output::{Encoder, Output};
use crate::align::pair::InsertSizes;
use crate::align::query::Query;
use crate::index::{Index, Seeded};
use crate::io::Batch;
use crate::parallel::{advance, in_order};
use crate::pmer::{Seeding, SpacedSeeds};

#[derive(Default)]
struct AlignedBatch {
    bytes: Vec<u8>,
    summary: Summary,
    /// The first unmapped reads of the batch.
    unmapped: Batch,
}

impl AlignedBatch {
    #[inline]
    fn count(&mut self, MappedRead { read, alignments }: &MappedRead, proper: bool, bins: Option<&Bins>) {
        self.summary.count(read.letters.len(), alignments, proper);
        if let Some(bins) = bins {
            alignments.iter().for_each(|alignment| bins.count(alignment, &mut self.summary.coverage));
        }
        let has_room = self.unmapped.len() < RUN.sample_reads_per_batch && read.letters.len() < RUN.sample_bases;
        if alignments.is_empty() && has_room {
            self.unmapped.push(*read);
        }
    }
}

/// Given `bins`, the summary also has the coverage.
pub fn align_stream(
    aligner: &Aligner,
    fragments: &mut Fragments,
    output: &Output,
    bins: Option<&Bins>,
    mut out: impl Write + Send,
) -> Result<Summary> {
    // A file that is not reads at all should fail before anything is written.
    fragments.preview(1, |_| Ok(false))?;
    let inserts = learn_inserts(aligner, fragments)?;
    out.write_all(&output.header(aligner)?)?;
    let context = aligner.context()?;
    let worker = || {
        let mut mapper = Mapper::new(context);
        let mut encoder = Encoder::new(output, &aligner.index.reference);
        let inserts = inserts.as_ref();
        move |batch: &mut Batch, aligned: &mut AlignedBatch| {
            aligned.summary = Summary::default();
            aligned.unmapped.clear();
            mapper.map_each(batch, 0..batch.len(), inserts, |mates, proper| {
                mates.iter().for_each(|mate| aligned.count(mate, proper, bins));
                encoder.fragment(mates, proper)
            })?;
            advance(batch.len());
            encoder.take(&mut aligned.bytes)
        }
    };
    let mut summary = Summary::default();
    let mut unmapped = Batch::default();
    let write = |aligned: &mut AlignedBatch| {
        summary.add(&aligned.summary);
        for read in aligned.unmapped.iter() {
            if unmapped.len() >= RUN.sample_reads || unmapped.letter_count() >= RUN.sample_bases {
                break;
            }
            unmapped.push(read);
        }
        Ok(out.write_all(&aligned.bytes)?)
    };
    in_order(|batch| fragments.fill(batch), worker, write)?;
    out.write_all(&output.footer()?)?;
    out.flush()?;
    let sensitive_gain = sensitive_gain(aligner, &summary, &unmapped)?;
    Ok(Summary { inserts, sensitive_gain, ..summary })
}

/// Learns from the first pairs, mapped singly, so that the result does not depend on the threads.
/// None for single reads.
pub fn learn_inserts(aligner: &Aligner, fragments: &mut Fragments) -> Result<Option<InsertSizes>> {
    if !fragments.are_paired() {
        return Ok(None);
    }
    let mut sizes = Vec::new();
    fragments.preview(RUN.max_learning_bytes, |batch| {
        sizes.extend(insert_sizes(aligner, batch)?);
        Ok(sizes.len() < RUN.learning_pairs)
    })?;
    Ok(Some(InsertSizes::learn(sizes)))
}

/// Indexes only the spaced seeds that some reads have, which takes little time and hardly any memory.
pub fn spaced_for_sample(index: &Index, sample: &Batch) -> Result<Seeded<SpacedSeeds>> {
    // A Bloom filter on the top bits of the hash: 15 pick a word, and 6 a bit of it.
    let mut filter = vec![0u64; 1 << 15];
    let word = |hash: u64| (hash >> 49) as usize;
    let bit = |hash: u64| 1 << (hash >> 43 & 63);
    let seeding = index.spaced_seeding();
    let mut query = Query::default();
    for read in sample.iter() {
        query.load(read.letters);
        for strand in [false, true].map(|reverse| query.strand(reverse)) {
            seeding.scan(strand.planes(), query.positions(), |seed| filter[word(seed.hash)] |= bit(seed.hash));
        }
    }
    index.spaced_where(|hash| filter[word(hash)] & bit(hash) != 0)
}

/// The fraction of a sample of `unmapped` reads that sensitive mode maps, if that is worth knowing and cheap.
fn sensitive_gain(aligner: &Aligner, summary: &Summary, unmapped: &Batch) -> Result<Option<f64>> {
    let max_reference = RUN.trial_reference_fraction.of(summary.bases).max(RUN.trial_reference_bases);
    if aligner.options.seeding != SeedMode::Words
        || RUN.well_mapped.is_reached_by(summary.mapped, summary.reads)
        || aligner.index.reference.bases() > max_reference
        || unmapped.is_empty()
    {
        return Ok(None);
    }
    let spaced = spaced_for_sample(&aligner.index, unmapped)?;
    let mut mapper = Mapper::new(aligner.context_with(Some(&spaced), Mode::Sensitive.scoring()));
    let mut found = Vec::new();
    let mapped = unmapped.iter().filter(|read| {
        mapper.map(read.letters, &mut found);
        !found.is_empty()
    });
    Ok(Some(mapped.count() as f64 / unmapped.len() as f64))
}

//! Aligns a stream of reads on all threads, in constant memory, and writes them in input order.

use std::io::Write;

use super::output::{Encoder, Mapped, Output};
use super::{Aligner, Bins, Fragments, InsertSizes, Mode, Query, Summary, insert_sizes};
use crate::Result;
use crate::index::{Index, Seeded};
use crate::io::Batch;
use crate::parallel::{advance, in_order};
use crate::pmer::{Seeding, SpacedSeeds};

/// Insert sizes are learned from this many sure pairs, if they turn up within so many bytes of reads.
const PAIRS_TO_LEARN_FROM: usize = 1000;
const MOST_HELD: usize = 16 << 20;
/// The size of the sample of unmapped reads that sensitive mode is tried on.
const SAMPLE_READS: usize = 300;
const SAMPLE_BASES: usize = 60_000;

#[derive(Default)]
struct Done {
    bytes: Vec<u8>,
    summary: Summary,
    /// The first unmapped reads of the batch.
    unmapped: Batch,
}

fn has_room(sample: &Batch) -> bool {
    sample.len() < SAMPLE_READS && sample.letter_count() < SAMPLE_BASES
}

pub fn align_stream(
    aligner: &Aligner,
    fragments: &mut Fragments,
    output: &Output,
    bins: Option<&Bins>,
    mut out: impl Write + Send,
) -> Result<Summary> {
    // A file that is not reads at all should fail before anything is written.
    fragments.preview(1, |_| Ok(false))?;
    let inserts = fragments.are_paired().then(|| learn_inserts(aligner, fragments)).transpose()?;
    out.write_all(&output.header(aligner)?)?;
    let spaced = (aligner.options.mode == Mode::Sensitive).then(|| aligner.index.spaced()).transpose()?;
    let worker = || {
        let (mut mapper, mut encoder) = (aligner.mapper_with(spaced), Encoder::new(output, &aligner.index.reference));
        let inserts = inserts.as_ref();
        move |batch: &mut Batch, done: &mut Done| {
            done.summary = Summary::default();
            done.unmapped.clear();
            mapper.map_each(batch, 0..batch.len(), inserts, |mates, proper| {
                for Mapped { read, alignments } in mates {
                    done.summary.count(read.letters.len(), alignments, proper);
                    if let Some(bins) = bins {
                        alignments.iter().for_each(|alignment| bins.count(alignment, &mut done.summary.coverage));
                    }
                    if alignments.is_empty()
                        && done.unmapped.len() < SAMPLE_READS / 4
                        && read.letters.len() < SAMPLE_BASES
                    {
                        done.unmapped.push(*read);
                    }
                }
                encoder.fragment(mates, proper)
            })?;
            advance(batch.len());
            encoder.take(&mut done.bytes)
        }
    };
    let (mut summary, mut sample) = (Summary::default(), Batch::default());
    let write = |done: &mut Done| {
        summary.add(&done.summary);
        for read in done.unmapped.iter() {
            if !has_room(&sample) {
                break;
            }
            sample.push(read);
        }
        Ok(out.write_all(&done.bytes)?)
    };
    in_order(|batch| fragments.fill(batch), worker, write)?;
    out.write_all(&output.footer()?)?;
    out.flush()?;
    // The trial reads the whole reference once, which only a job of some size can hide.
    let worth_trying = aligner.index.reference.bases() <= (summary.bases / 4).max(10_000_000);
    if aligner.options.mode == Mode::Fast
        && 5 * summary.mapped < 4 * summary.reads
        && worth_trying
        && !sample.is_empty()
    {
        summary.sensitive_gain = Some(share_that_sensitive_maps(aligner, &sample)?);
    }
    Ok(Summary { inserts, ..summary })
}

/// Learns from the first pairs, mapped singly, so that the result does not depend on the threads.
fn learn_inserts(aligner: &Aligner, fragments: &mut Fragments) -> Result<InsertSizes> {
    let mut sizes = Vec::new();
    fragments.preview(MOST_HELD, |batch| {
        sizes.extend(insert_sizes(aligner, batch)?);
        Ok(sizes.len() < PAIRS_TO_LEARN_FROM)
    })?;
    Ok(InsertSizes::learn(sizes))
}

/// Indexes only the spaced seeds that some reads have, which takes little time and hardly any memory.
pub fn spaced_for_sample(index: &Index, sample: &Batch) -> Result<Seeded<SpacedSeeds>> {
    let (seeding, mut query) = (index.spaced_seeding(), Query::default());
    let mut filter = vec![0u64; 1 << 15];
    let slot = |hash: u64| ((hash >> 49) as usize, 1 << (hash >> 43 & 63));
    for read in sample.iter() {
        query.load(read.letters);
        for reverse in [false, true] {
            seeding.scan(query.strand(reverse).planes(), query.positions(), |seed| {
                filter[slot(seed.hash).0] |= slot(seed.hash).1
            });
        }
    }
    index.spaced_where(|hash| filter[slot(hash).0] & slot(hash).1 != 0)
}

fn share_that_sensitive_maps(aligner: &Aligner, sample: &Batch) -> Result<f64> {
    let spaced = spaced_for_sample(&aligner.index, sample)?;
    let (mut mapper, mut found) = (aligner.mapper_with(Some(&spaced)), Vec::new());
    let mapped = sample.iter().filter(|read| {
        mapper.map(read.letters, &mut found);
        !found.is_empty()
    });
    Ok(mapped.count() as f64 / sample.len() as f64)
}

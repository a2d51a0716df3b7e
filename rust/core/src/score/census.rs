//! The one pass over all reads: counts them, looks up their anchors, and fills the reservoir.

use super::parameters::SAMPLE;
use super::reads::{Fragment, PackedReads};
use super::sample::Reservoir;
use super::screen::Sightings;
use super::spool::Spool;
use crate::Result;
use crate::align::genomes::ceiling;
use crate::align::{Fragments, Query};
use crate::index::Database;
use crate::io::Batch;
use crate::parallel::{advance, in_order};
use crate::simd::vectorized;

#[derive(Clone, Copy, Default)]
pub struct ReadCounts {
    pub fragments: u64,
    pub bases: u64,
    /// The score of a genome in which no read is found.
    pub ceiling: u64,
}

pub struct Census<'a> {
    pub counts: ReadCounts,
    pub sightings: Sightings<'a>,
    pub reservoir: Reservoir,
}

#[derive(Default)]
struct Surveyed {
    reads: PackedReads,
    /// Each with its stratum.
    fragments: Vec<(Fragment, u32)>,
}

pub fn take_census<'a>(
    genomes: &'a Database,
    fragments: &mut Fragments,
    mut spool: Option<&mut Spool>,
) -> Result<Census<'a>> {
    let sightings = Sightings::new(&genomes.anchors)?;
    // Reads without a known anchor are the last stratum.
    let unanchored = genomes.catalog.genomes.len() as u32;
    let mut reservoir = Reservoir::new(unanchored as usize + 1, SAMPLE.deep_bases);
    let mut counts = ReadCounts::default();
    let mates = 1 + fragments.are_paired() as usize;

    let read = |batch: &mut Batch| {
        let has_more = fragments.fill(batch)?;
        if let Some(spool) = spool.as_mut().filter(|_| has_more) {
            spool.write(batch)?;
        }
        Ok(has_more)
    };
    let worker = || {
        let mut queries = [Query::default(), Query::default()];
        let mut anchors = Vec::new();
        let sightings = &sightings;
        move |batch: &mut Batch, Surveyed { reads, fragments }: &mut Surveyed| {
            fragments.clear();
            vectorized!(_ => reads.load(batch, &mut queries[..mates], #[inline(always)] |fragment, mates| {
                sightings.collect(fragments.len(), mates, &mut anchors);
                fragments.push((fragment, unanchored));
            }));
            sightings.record(&mut anchors, |fragment, genome| fragments[fragment].1 = genome);
            advance(batch.len());
            Ok(())
        }
    };
    in_order(read, worker, |Surveyed { reads, fragments }| {
        for &(fragment, stratum) in &*fragments {
            counts.fragments += 1;
            counts.bases += fragment.bases();
            counts.ceiling += fragment.lens.iter().map(|&len| ceiling(len as usize) as u64).sum::<u64>();
            reservoir.offer(reads, fragment, stratum);
        }
        Ok(())
    })?;
    reservoir.prune();
    Ok(Census { counts, sightings, reservoir })
}

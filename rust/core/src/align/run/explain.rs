//! Aligns one read or pair with the trace switched on.

use std::ops::Range;

use super::fragments::Fragments;
use super::stream::learn_inserts;
use crate::Result;
use crate::align::aligner::{Aligner, MapContext};
use crate::align::alignment::MappedRead;
use crate::align::mapper::Mapper;
use crate::align::output::fragment_name;
use crate::align::pair::InsertSizes;
use crate::align::trace::{Stage, Trace, TraceLine};
use crate::io::Batch;
use crate::parallel::checkpoint;

/// Traces the first read or pair of this name, just as [`super::align_stream`] would align it. None if there is none.
pub fn trace_named(aligner: &Aligner, fragments: &mut Fragments, name: &[u8]) -> Result<Option<Vec<TraceLine>>> {
    let inserts = learn_inserts(aligner, fragments)?;
    let mates = 1 + inserts.is_some() as usize;
    let mut batch = Batch::default();
    while fragments.fill(&mut batch)? {
        checkpoint()?;
        let has_name = |own: &[u8]| own == name || mates == 2 && fragment_name(own) == name;
        if let Some(number) = batch.iter().position(|read| has_name(read.name)) {
            let first = number - number % mates;
            return trace_reads(aligner, &batch, first..first + mates, inserts.as_ref()).map(Some);
        }
    }
    Ok(None)
}

/// Traces one read of a batch or, given `inserts`, two mates.
pub fn trace_reads(
    aligner: &Aligner,
    batch: &Batch,
    reads: Range<usize>,
    inserts: Option<&InsertSizes>,
) -> Result<Vec<TraceLine>> {
    let trace = Trace::default();
    if let Some(InsertSizes { median, proper, pairs, .. }) = inserts {
        let source = if *pairs > 0 { format!("learned from {pairs} pairs") } else { "the default".into() };
        let (shortest, longest) = (proper.start, proper.end - 1);
        let text = format_args!("inserts are about {median} bases, and proper from {shortest} to {longest} ({source})");
        trace.add(0, Stage::Pair, None, text);
    }
    let context = MapContext { trace: Some(&trace), ..aligner.context()? };
    Mapper::new(context).map_each(batch, reads, inserts, |mates, proper| {
        mates.iter().enumerate().for_each(|(mate, mapped)| add_result(&trace, mate, mapped, proper));
        Ok(())
    })?;
    Ok(trace.into_lines())
}

fn add_result(trace: &Trace, mate: usize, mapped: &MappedRead, proper: bool) {
    if mapped.alignments.is_empty() {
        trace.add(mate, Stage::Result, None, format_args!("unmapped"));
    }
    for (rank, hit) in mapped.alignments.iter().enumerate() {
        let kind = if rank > 0 { "supplementary" } else { "primary" };
        let pairing = if proper { ", in a proper pair" } else { "" };
        let text = format_args!("{kind}{pairing}: {hit}, {} edit(s), MAPQ {}", hit.edits, hit.mapq);
        trace.add(mate, Stage::Result, Some(hit.place()), text);
    }
}

//! From mapped reads to the bytes of the chosen format.

use std::io::Write;

use noodles_bgzf as bgzf;

use super::header::{self, ReadGroup};
use super::record::SamRecord;
use super::{bam, paf, sam};
use crate::Result;
use crate::align::aligner::Aligner;
use crate::align::alignment::MappedRead;
use crate::index::Reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    Sam,
    Bam,
    Paf,
}

pub struct Output {
    pub format: OutputFormat,
    /// Compresses SAM or PAF, as BGZF.
    pub gzip: bool,
    pub read_group: Option<ReadGroup>,
    /// Leaves out reads, or whole pairs, that have no alignment. PAF always does.
    pub mapped_only: bool,
    /// For the @PG line.
    pub command_line: Option<String>,
}

impl Output {
    fn is_compressed(&self) -> bool {
        self.gzip || self.format == OutputFormat::Bam
    }

    pub fn header(&self, aligner: &Aligner) -> Result<Vec<u8>> {
        let text = || header::text(aligner, self.read_group.as_ref(), self.command_line.as_deref());
        let mut plain = match self.format {
            OutputFormat::Sam => text()?,
            OutputFormat::Bam => bam::header(&text()?, &aligner.index.reference),
            OutputFormat::Paf => Vec::new(),
        };
        let mut header = Vec::new();
        self.compress_into(&mut plain, &mut header)?;
        Ok(header)
    }

    pub fn footer(&self) -> Result<Vec<u8>> {
        Ok(if self.is_compressed() { bgzf::io::Writer::new(Vec::new()).finish()? } else { Vec::new() })
    }

    /// Moves `plain` to `out`, as whole BGZF blocks if need be, so that threads can compress apart.
    fn compress_into(&self, plain: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        if self.is_compressed() {
            // Unsorted output is read once, by a sorter, so speed matters more than size.
            let fast = bgzf::io::writer::CompressionLevel::FAST;
            let mut writer = bgzf::io::writer::Builder::default().set_compression_level(fast).build_from_writer(out);
            writer.write_all(plain)?;
            writer.flush()?;
            // Dropping the writer would add the end-of-file marker.
            writer.into_inner();
        } else {
            std::mem::swap(plain, out);
        }
        plain.clear();
        Ok(())
    }
}

/// Turns one thread's reads into bytes.
pub struct Encoder<'a> {
    output: &'a Output,
    reference: &'a Reference,
    bytes: Vec<u8>,
    scratch: Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(output: &'a Output, reference: &'a Reference) -> Self {
        Self { output, reference, bytes: Vec::new(), scratch: Vec::new() }
    }

    /// Adds a single read, or two mates.
    pub fn fragment(&mut self, mates: &[MappedRead], proper: bool) -> Result<()> {
        if self.output.mapped_only && mates.iter().all(|mate| mate.alignments.is_empty()) {
            return Ok(());
        }
        for (side, mate) in mates.iter().enumerate() {
            if self.output.format == OutputFormat::Paf {
                mate.alignments
                    .iter()
                    .for_each(|alignment| paf::write(mate.read, alignment, self.reference, &mut self.bytes));
                continue;
            }
            for rank in 0..mate.alignments.len().max(1) {
                let record =
                    SamRecord::new(mates, side, rank, proper, self.reference, self.output.read_group.as_ref())?;
                match self.output.format {
                    OutputFormat::Bam => bam::write(&record, &mut self.scratch, &mut self.bytes),
                    _ => sam::write(&record, &mut self.bytes),
                }
            }
        }
        Ok(())
    }

    /// Replaces `out` with what has been added since the last call.
    pub fn take(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.output.compress_into(&mut self.bytes, out)
    }
}

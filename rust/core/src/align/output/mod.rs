//! SAM, BAM and PAF, after the SAM specification 1.6 and minimap2's manual.

mod bam;
mod header;
mod paf;
mod record;
mod sam;

use std::io::Write;

pub use header::ReadGroup;
use noodles_bgzf as bgzf;

use self::record::SamRecord;
use super::{Aligner, Alignment};
use crate::Result;
use crate::index::Reference;
use crate::io::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sam,
    Bam,
    Paf,
}

pub struct Output {
    pub format: Format,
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
        self.gzip || self.format == Format::Bam
    }

    pub fn header(&self, aligner: &Aligner) -> Result<Vec<u8>> {
        let mut plain = match self.format {
            Format::Sam => header::text(self, aligner)?,
            Format::Bam => bam::header(&header::text(self, aligner)?, &aligner.index.reference),
            Format::Paf => Vec::new(),
        };
        let mut header = Vec::new();
        self.seal(&mut plain, &mut header)?;
        Ok(header)
    }

    pub fn footer(&self) -> Result<Vec<u8>> {
        Ok(if self.is_compressed() { bgzf::io::Writer::new(Vec::new()).finish()? } else { Vec::new() })
    }

    /// Moves `plain` to `out`, as whole BGZF blocks if need be, so that threads can compress apart.
    fn seal(&self, plain: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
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

/// A read with its alignments, the primary first.
pub struct Mapped<'a> {
    pub read: Record<'a>,
    pub alignments: &'a [Alignment],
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
    pub fn fragment(&mut self, mates: &[Mapped], proper: bool) -> Result<()> {
        if self.output.mapped_only && mates.iter().all(|mate| mate.alignments.is_empty()) {
            return Ok(());
        }
        for (side, mate) in mates.iter().enumerate() {
            if self.output.format == Format::Paf {
                mate.alignments
                    .iter()
                    .for_each(|alignment| paf::write(mate.read, alignment, self.reference, &mut self.bytes));
                continue;
            }
            for rank in 0..mate.alignments.len().max(1) {
                let record =
                    SamRecord::new(mates, side, rank, proper, self.reference, self.output.read_group.as_ref())?;
                match self.output.format {
                    Format::Bam => bam::write(&record, &mut self.scratch, &mut self.bytes),
                    _ => sam::write(&record, &mut self.bytes),
                }
            }
        }
        Ok(())
    }

    /// Replaces `out` with what has been added since the last call.
    pub fn take(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.output.seal(&mut self.bytes, out)
    }
}

#[inline(always)]
fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

//! The one streaming reader of FASTA and FASTQ.

mod batch;
mod cells;
mod coded;
mod fastx;
mod format;
mod gzip;
mod lines;
mod names;
mod reader;
mod source;
mod texts;
mod unpack;

pub use batch::{Batch, Record};
pub use cells::cell;
pub use coded::{CodedCells, Codes};
pub use format::Format;
pub use lines::Lines;
pub use names::Names;
pub use reader::{Given, Reader};
pub use source::Source;
pub use texts::Texts;

/// The longest record, which is also the longest contig that SAM and BAM can describe.
pub const MAX_RECORD_LEN: usize = i32::MAX as usize;
/// The most bytes of text that are read whole.
pub const MAX_TEXT_LEN: usize = 1 << 32;

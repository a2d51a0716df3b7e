//! The one streaming reader of FASTA and FASTQ.

mod batch;
mod fastx;
mod lines;
mod reader;
mod source;
mod texts;

pub use batch::{Batch, Record};
pub use lines::Lines;
pub use reader::{Given, Reader};
pub use source::{Format, Source};
pub use texts::Texts;

/// The longest record, which is also the longest contig that SAM and BAM can describe.
pub const MAX_RECORD_LEN: usize = i32::MAX as usize;
/// The longest header line.
pub const MAX_TITLE_LEN: usize = 1 << 20;

//! SAM, BAM and PAF, after the SAM specification 1.6 and minimap2's manual.

mod bam;
mod encoder;
mod header;
mod paf;
mod record;
mod sam;

pub use encoder::{Encoder, Output, OutputFormat};
pub use header::ReadGroup;
pub use record::fragment_name;

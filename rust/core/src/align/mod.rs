//! The read aligner. Start at `mapper.rs`, which takes a read through the stages. Each stage is a folder, and its
//! thresholds are in its `parameters.rs`.
//!
//! ```text
//! a short read   seed -> verify -> extend -> pair -> quality -> finish
//! a long read    long (anchors -> chains -> alignments) -> quality -> finish
//! exact mode     exact (scan -> best window) -> finish
//! ```
//!
//! `genomes` runs the same seeding to find a read in each of many genomes. `kernel` has the inner loops that the
//! stages share, `run` feeds files to mappers on all threads, and `output` writes SAM, BAM and PAF.
//!
//! ```
//! use std::sync::Arc;
//! use rankseq_core::{align::{Aligner, Options}, index::{Index, Reference}, io::{Given, Reader}, seq::Alphabet};
//!
//! let genome = b"GATCACAGGTCTATCACCCTATTAACCACTCACGGGAGCTCTCCATGCATTTGGTATTTTCGTCTGGGGGGTATGCACGC";
//! let records = vec![Given { name: "MT".into(), letters: genome.to_vec() }];
//! let reference = Reference::from_records(&mut Reader::from_memory("example", records, Alphabet::Dna))?;
//! let aligner = Aligner::new(Arc::new(Index::build(reference)?), Options::default())?;
//! let mut found = Vec::new();
//! aligner.mapper()?.map(&genome[10..70], &mut found);
//! assert_eq!((found[0].start, found[0].end, found[0].edits), (10, 70, 0));
//! # Ok::<(), rankseq_core::Error>(())
//! ```

mod aligner;
mod alignment;
mod exact;
mod extend;
mod finish;
mod fraction;
pub mod genomes;
mod kernel;
mod long;
mod mapper;
mod options;
pub mod output;
mod pair;
mod quality;
mod query;
mod run;
mod scoring;
mod search;
mod seed;
#[cfg(test)]
mod testing;
mod trace;
mod verify;

pub use aligner::{Aligner, MapContext};
pub use alignment::{Alignment, Candidate, Cigar, MappedRead, Op, Step};
pub use extend::Extender;
pub use mapper::Mapper;
pub use options::{Circular, Mode, Options, SeedMode};
pub use output::fragment_name;
pub use pair::InsertSizes;
pub use quality::background_log_likelihood;
pub use query::{LONGEST_READ, LONGEST_SHORT_READ, Query};
pub use run::{
    Bins, Coverage, Fragments, Layout, Summary, align_batch, align_stream, insert_sizes, normalise_read,
    spaced_for_sample, trace_named, trace_reads,
};
pub use scoring::{Scoring, ScoringMode};
pub use trace::{Stage, TraceLine};

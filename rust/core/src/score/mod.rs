//! Which genomes do these reads come from, and in what shares? Start at `run.rs`, which calls the stages in turn.
//! Their thresholds are in `parameters.rs`.
//!
//! ```text
//! census    reads every read once: looks up its anchors, and keeps a `sample` that is drawn by content
//! screen    picks the genomes that those anchors point to
//! search    finds the sample's reads in them, which gives the `totals` of LRD and the `evidence`
//! sources   calls each source: its reads must be `spread` over its genome, and show `separation` from the others
//! shares    shares the reads out by likelihood
//! rivals    finds the genome that shows each source best, and those that cannot be told from it
//! naming    names each source's taxon
//! ```

mod alignments;
mod census;
mod complexity;
mod evidence;
mod naming;
mod parameters;
mod profile;
mod reads;
mod rivals;
mod run;
mod sample;
mod screen;
mod search;
mod separation;
mod shares;
mod sources;
mod spool;
mod spread;
mod totals;
mod witnesses;

pub use profile::{SampleSource, SourceCall};
pub use run::{GenomeScore, ScoreOptions, Scores, score_stream};

//! Genome sketches: a genome's unique 15-mers, one in every so many bases, each with 64 bases on either side.
//!
//! The 15-mers are the anchors. They are short, so that far relatives still share some, and therefore also shared
//! by chance. Their flanks tell which matches are real, and how far apart the two sequences are there.

mod anchors;
mod checksums;
mod compare;
mod flanks;
mod genes;
mod genome;
mod panel;
mod paralogues;
mod reads;
mod table;
mod windows;

pub use anchors::{ANCHOR_LEN, Anchor, Spacing, scan_anchors};
pub use checksums::{Checksums, compare_whole};
pub use compare::{Sketched, compare, compare_by_locus};
pub use flanks::{FLANK_LEN, Flanks, flanks_around};
pub use genes::{compare_genes, sketch_genes};
pub use genome::Sketch;
pub use panel::{PANEL_SIZE, Panel};
pub use paralogues::homologous_runs;
pub use reads::{ReadSketch, ReadSketcher};
pub use table::{AnchorTable, Neighbourhood};
pub use windows::{Similarity, SiteCounts};

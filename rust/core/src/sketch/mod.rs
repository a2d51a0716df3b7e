//! Genome sketches: a genome's unique 15-mers, one in every so many bases, each with 64 bases on either side.
//!
//! The 15-mers are the anchors. They are short, so that far relatives still share some, and therefore also shared
//! by chance. Their flanks tell which matches are real, and how far apart the two sequences are there.

mod anchors;
mod flanks;
mod genome;

pub use anchors::{ANCHOR_LEN, Anchor, Spacing, scan_anchors};
pub use flanks::{FLANK_LEN, Flanks, flanks_around};
pub use genome::Sketch;

//! Verification: from candidates to alignments. Most need no gap. LRD shortlists the rest for extension.
//!
//! LRD never picks the place. A deletion costs it more than five substitutions, so it would prefer a paralogue.

mod parameters;
mod verifier;

pub use verifier::Verifier;

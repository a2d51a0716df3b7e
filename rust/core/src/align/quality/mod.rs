//! Quality: whether an alignment beats chance, and how sure its place is.

mod background;
mod chance;
mod mapq;
mod parameters;

pub use background::background_log_likelihood;
pub use chance::{beats_chance, beats_chance_by_score, beats_chance_within};
pub use mapq::{Odds, choose_single, mapq, pick_best};
pub use parameters::QUALITY;

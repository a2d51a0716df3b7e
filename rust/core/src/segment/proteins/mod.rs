//! Patterns that give proteins their classes.

mod patterns;

pub use patterns::{PatternMatch, Patterns};

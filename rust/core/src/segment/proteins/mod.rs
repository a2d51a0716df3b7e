//! Patterns that give proteins their classes.

mod patterns;

pub use patterns::{Hit, Patterns};

//! Thresholds that are fractions, applied to integers without rounding errors.

use std::ops::{Div, Mul};

/// A numerator and a denominator.
#[derive(Clone, Copy, Debug)]
pub struct Fraction(pub u8, pub u8);

impl Fraction {
    /// This fraction of `whole`, rounded towards zero.
    #[inline(always)]
    pub fn of<T: From<u8> + Mul<Output = T> + Div<Output = T>>(self, whole: T) -> T {
        whole * self.0.into() / self.1.into()
    }

    /// Whether `part / whole` is at least this fraction.
    #[inline(always)]
    pub fn is_reached_by<T: From<u8> + Mul<Output = T> + Ord>(self, part: T, whole: T) -> bool {
        part * self.1.into() >= whole * self.0.into()
    }

    /// Whether `part / whole` is more than this fraction.
    #[inline(always)]
    pub fn is_exceeded_by<T: From<u8> + Mul<Output = T> + Ord>(self, part: T, whole: T) -> bool {
        part * self.1.into() > whole * self.0.into()
    }
}

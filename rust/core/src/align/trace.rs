//! What the stages note about a read, for `align --trace`.

use std::fmt::{self, Arguments};
use std::sync::{Mutex, PoisonError};

use super::alignment::Candidate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Seed,
    Verify,
    Extend,
    Chain,
    Scan,
    Pair,
    Chance,
    Mapq,
    Result,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Seed => "seed",
            Self::Verify => "verify",
            Self::Extend => "extend",
            Self::Chain => "chain",
            Self::Scan => "scan",
            Self::Pair => "pair",
            Self::Chance => "chance",
            Self::Mapq => "mapq",
            Self::Result => "result",
        }
    }
}

#[derive(Clone, Debug)]
pub struct TraceLine {
    /// 0 for a single read or the first mate, 1 for the second.
    pub mate: usize,
    pub stage: Stage,
    /// The candidate, or the start of the alignment, that the line is about.
    pub place: Option<Candidate>,
    pub text: String,
}

#[derive(Default)]
pub struct Trace(Mutex<Vec<TraceLine>>);

impl Trace {
    #[cold]
    pub fn add(&self, mate: usize, stage: Stage, place: Option<Candidate>, text: Arguments) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(TraceLine {
            mate,
            stage,
            place,
            text: text.to_string(),
        });
    }

    pub fn into_lines(self) -> Vec<TraceLine> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Shows odds to two digits.
pub struct Rounded(pub f32);

impl fmt::Display for Rounded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            0.0 => write!(out, "0"),
            odds @ 0.1.. => write!(out, "{odds:.2}"),
            odds => write!(out, "{odds:.1e}"),
        }
    }
}

/// Adds a line if the read is being traced. Otherwise it evaluates none of its arguments.
macro_rules! trace {
    ($context:expr, $query:expr, $stage:ident, $($text:tt)+) => {
        $crate::align::trace::trace!($context, $query, $stage at None, $($text)+)
    };
    ($context:expr, $query:expr, $stage:ident at $place:expr, $($text:tt)+) => {
        if let Some(trace) = $context.trace {
            trace.add($query.mate, $crate::align::trace::Stage::$stage, $place.into(), format_args!($($text)+));
        }
    };
}
pub(super) use trace;

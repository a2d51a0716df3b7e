//! The n-grams of two sets of strings, numbered alike.

use super::strings::Strings;
use crate::pmer::{Identities, identify};
use crate::{Error, Result};

const LONGEST: usize = 1000;

/// Each string of both sets as the numbers of its n-grams, and an upper bound on those numbers.
pub fn grams(sets: [&Strings; 2], n: usize) -> Result<([Strings; 2], usize)> {
    check_length(n)?;
    let Identities { numbers, count } = identify(sets.map(|strings| &strings.items[..]), n)?;
    let within_strings = |set: usize| {
        let spans = (0..sets[set].len()).map(|string| sets[set].span(string));
        let grams =
            spans.map(|span| numbers[set].get(span.start..(span.end + 1).saturating_sub(n)).unwrap_or_default());
        grams.map(|grams| grams.iter().copied()).collect()
    };
    Ok(([0, 1].map(within_strings), count))
}

pub fn check_length(n: usize) -> Result<()> {
    match n {
        1..=LONGEST => Ok(()),
        _ => Err(Error::Usage(format!("n and p must be from 1 to {LONGEST}, not {n}"))),
    }
}

/// The least n at which a string of these is expected to hold a given n-gram at most 1 / `rarity` times by chance.
pub fn rare_gram_length(strings: &Strings, rarity: f64) -> usize {
    let mut sample: Vec<u32> = strings.items.iter().step_by(strings.items.len() / 5000 + 1).copied().collect();
    sample.sort_unstable();
    let share = |run: &[u32]| run.len() as f64 / sample.len() as f64;
    let chance_of_match: f64 = sample.chunk_by(u32::eq).map(|run| share(run).powi(2)).sum();
    let mean_len = strings.items.len() as f64 / strings.len().max(1) as f64;
    (1..16).find(|&n| mean_len * rarity * chance_of_match.powi(n as i32) <= 1.0).unwrap_or(16)
}

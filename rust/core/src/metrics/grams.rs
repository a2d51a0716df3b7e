//! The n-grams of two sets of strings, numbered alike.

use super::strings::{Strands, Strings};
use crate::pmer::{Identities, identify};
use crate::{Error, Result};

const LONGEST: usize = 1000;
/// Strings of one letter would otherwise get no n at all.
const LONGEST_CHOSEN: usize = 16;
/// Enough to tell the chance that two letters match to a few percent.
const SAMPLED_LETTERS: usize = 5000;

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
pub fn rare_gram_length(strings: &Strings, rarity: f64, strands: Strands) -> usize {
    let counts = match strands {
        Strands::Given => sampled_letter_counts(strings),
        Strands::Both => unstranded_base_counts(strings).to_vec(),
    };
    let total = counts.iter().sum::<usize>().max(1) as f64;
    let chance_of_match: f64 = counts.iter().map(|&count| (count as f64 / total).powi(2)).sum();
    let mean_len = strings.items.len() as f64 / strings.len().max(1) as f64;
    let is_rare = |&n: &usize| mean_len * rarity * chance_of_match.powi(n as i32) <= 1.0;
    (1..LONGEST_CHOSEN).find(is_rare).unwrap_or(LONGEST_CHOSEN)
}

fn sampled_letter_counts(strings: &Strings) -> Vec<usize> {
    let step = strings.items.len() / SAMPLED_LETTERS + 1;
    let mut sample: Vec<u32> = strings.items.iter().step_by(step).copied().collect();
    sample.sort_unstable();
    sample.chunk_by(u32::eq).map(<[u32]>::len).collect()
}

/// The rarer and the commoner of each string's A and T, and of its C and G, summed. No string's strand changes them.
fn unstranded_base_counts(strings: &Strings) -> [usize; 4] {
    let mut totals = [0; 4];
    for string in strings.iter() {
        let count = |base: u8| string.iter().filter(|&&code| code | 0x20 == base as u32).count();
        let mut pairs = [[count(b'a'), count(b't') + count(b'u')], [count(b'c'), count(b'g')]];
        pairs.iter_mut().for_each(|pair| pair.sort_unstable());
        totals.iter_mut().zip(pairs.as_flattened()).for_each(|(total, count)| *total += count);
    }
    totals
}

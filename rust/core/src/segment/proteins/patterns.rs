//! Many regular expressions over many sequences.
//!
//! The prefilter is shared: for a block of sequences, each letter gets one bitmap of its positions. A pattern's
//! rarest run of fixed width is then found by shifting and joining a few of those, and the expression itself
//! runs only on sequences that have the run. Matches are PROSITE's: the greedy one from each start, unless it
//! lies inside another.

use std::sync::OnceLock;

use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::parallel::checkpoint;
use crate::seq::{Ragged, ones};
use crate::simd::vectorized;
use crate::{Error, Result};

/// The amino acids of proteins at large, in thousandths, from A to Z (Robinson and Robinson 1991).
const FREQUENCIES: [f64; 26] = [
    78.0, 0.0, 19.2, 53.6, 62.9, 38.6, 73.8, 22.0, 51.4, 0.0, 57.4, 90.2, 22.4, 44.9, 0.0, 52.0, 42.6, 51.3, 71.2,
    58.4, 0.0, 64.4, 13.3, 0.0, 32.2, 0.0,
];
/// Letters are told apart by their low five bits, which differ for A to Z and for this, the stop.
const STOP: u8 = b'[';
/// An open-ended repeat's chance is summed over so many lengths.
const MOST_REPEATS_SUMMED: u32 = 200;
/// So that a shift stays within two words of a bitmap.
const LONGEST_RUN: usize = 63;
const LONGEST_PATTERN: usize = 10_000;
/// The letters whose bitmaps are built at a time, which then stay in the cache.
const BLOCK: usize = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PatternMatch {
    pub sequence: usize,
    pub start: usize,
    pub end: usize,
    pub pattern: usize,
    /// The matches that a random protein of the same length would have.
    pub expected: f64,
}

struct Pattern {
    expression: String,
    regex: OnceLock<Option<Regex>>,
    /// The letters allowed at each position of a run that every match has.
    run: Vec<u32>,
    /// Whether the run is all there is to the pattern.
    is_run: bool,
    /// The offsets of the run's rarest positions.
    probes: Vec<usize>,
    chance: f64,
    anchored: bool,
}

pub struct Patterns(Vec<Pattern>);

#[inline(always)]
fn slot(letter: u8) -> usize {
    (if letter == b'*' { STOP } else { letter }) as usize & 31
}

fn letter_set(holds: impl Fn(u8) -> bool) -> u32 {
    (b'A'..=b'Z').chain([b'*']).filter(|&letter| holds(letter)).fold(0, |set, letter| set | 1 << slot(letter))
}

fn set_chance(set: u32) -> f64 {
    ones(set as u64 >> 1).filter_map(|letter| FREQUENCIES.get(letter)).sum::<f64>() / 1000.0
}

/// The letters of each position, if the expression is of fixed width and has no alternatives.
fn positions(hir: &Hir) -> Option<Vec<u32>> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(literal.0.iter().map(|&byte| letter_set(|letter| letter == byte)).collect()),
        HirKind::Class(Class::Bytes(class)) => {
            Some(vec![letter_set(|letter| class.iter().any(|range| (range.start()..=range.end()).contains(&letter)))])
        }
        HirKind::Class(Class::Unicode(class)) => positions(&Hir::class(Class::Bytes(class.to_byte_class()?))),
        HirKind::Repetition(repeat) if repeat.max == Some(repeat.min) => {
            let once = positions(&repeat.sub).filter(|once| once.len() * repeat.min as usize <= LONGEST_PATTERN)?;
            Some(once.repeat(repeat.min as usize))
        }
        HirKind::Capture(group) => positions(&group.sub),
        HirKind::Concat(parts) => Some(parts.iter().map(positions).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

/// The chance of a match from a given start, with those of alternatives and of lengths added up.
fn chance(hir: &Hir) -> f64 {
    match hir.kind() {
        HirKind::Concat(parts) => parts.iter().map(chance).product(),
        HirKind::Alternation(parts) => {
            // An anchor as an alternative holds at one position only.
            parts.iter().filter(|part| !matches!(part.kind(), HirKind::Look(_))).map(chance).sum()
        }
        HirKind::Capture(group) => chance(&group.sub),
        HirKind::Repetition(repeat) => {
            let once = chance(&repeat.sub);
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(MOST_REPEATS_SUMMED));
            (repeat.min..=most).map(|count| once.powf(count as f64)).sum()
        }
        _ => positions(hir).into_iter().flatten().map(set_chance).product(),
    }
}

impl Pattern {
    fn new(expression: &str) -> std::result::Result<Self, String> {
        if expression.len() > LONGEST_PATTERN {
            return Err("it is longer than 10,000 characters".into());
        }
        let mut parser = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).case_insensitive(true).build();
        let hir = parser.parse(expression).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;
        if hir.properties().minimum_len() == Some(0) {
            return Err("it matches even where there is no letter".into());
        }
        let parts = if let HirKind::Concat(parts) = hir.kind() { &parts[..] } else { std::slice::from_ref(&hir) };
        let parts: Vec<_> = parts.iter().map(positions).collect();
        let runs: Vec<Vec<u32>> =
            parts.split(Option::is_none).map(|run| run.iter().flatten().flatten().copied().collect()).collect();
        let rarity = |run: &[u32]| run.iter().copied().map(set_chance).product::<f64>();
        let rarest = runs.iter().flat_map(|run| run.chunks(LONGEST_RUN)).min_by(|a, b| rarity(a).total_cmp(&rarity(b)));
        let run = rarest.unwrap_or_default().to_vec();
        let mut probes: Vec<usize> = (0..run.len()).collect();
        probes.sort_by(|&a, &b| set_chance(run[a]).total_cmp(&set_chance(run[b])));
        probes.truncate(3);
        let looks = hir.properties();
        Ok(Self {
            expression: expression.into(),
            regex: OnceLock::new(),
            is_run: runs.len() == 1 && runs[0] == run,
            run,
            probes,
            chance: chance(&hir),
            anchored: looks.look_set_prefix().union(looks.look_set_suffix()).contains_anchor(),
        })
    }

    fn regex(&self) -> Result<&Regex> {
        let build = || RegexBuilder::new(&self.expression).unicode(false).case_insensitive(true).build().ok();
        let too_large = || Error::in_record("the patterns", &self.expression, "with its repeats, it is too large");
        self.regex.get_or_init(build).as_ref().ok_or_else(too_large)
    }

    fn matches(&self, sequence: &[u8], mut take: impl FnMut(usize, usize)) -> Result<()> {
        let regex = self.regex()?;
        let mut from = 0;
        let mut reached = 0;
        while let Some(found) = regex.find_at(sequence, from).filter(|_| reached < sequence.len()) {
            if found.end() > reached {
                reached = found.end();
                take(found.start(), found.end());
            }
            from = found.start() + 1;
            if found.len() > 1000 {
                checkpoint()?;
            }
        }
        Ok(())
    }

    /// Sets a bit for each position from which the probes all fit.
    #[inline(always)]
    fn probe(&self, bitmaps: &[Vec<u64>], fits: &mut [u64], either: &mut [u64]) {
        fits.fill(u64::MAX);
        for &offset in &self.probes {
            either.fill(0);
            for letter in ones(self.run[offset] as u64) {
                either.iter_mut().zip(&bitmaps[letter]).for_each(|(either, bits)| *either |= bits);
            }
            for ((fits, low), high) in fits.iter_mut().zip(&*either).zip(&either[1..]) {
                *fits &= low >> offset | high << 1 << (63 - offset);
            }
        }
    }
}

impl Patterns {
    /// Fails with the number of the expression that is at fault, and why.
    pub fn new(expressions: &[String]) -> std::result::Result<Self, (usize, String)> {
        let patterns =
            expressions.iter().enumerate().map(|(number, text)| Pattern::new(text).map_err(|why| (number, why)));
        patterns.collect::<std::result::Result<_, _>>().map(Self)
    }

    /// All matches in sequences of capitals and `*`: by sequence, then start.
    pub fn find(&self, sequences: &Ragged<u8>) -> Result<Vec<PatternMatch>> {
        let numbers: Vec<usize> = (0..sequences.len()).collect();
        let same_block = |&a: &usize, &b: &usize| sequences.span(a).start / BLOCK == sequences.span(b).start / BLOCK;
        let blocks = numbers.par_chunk_by(same_block).map(|block| self.find_in_block(sequences, block));
        Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
    }

    fn find_in_block(&self, sequences: &Ragged<u8>, block: &[usize]) -> Result<Vec<PatternMatch>> {
        let origin = sequences.span(block[0]).start;
        let letters = &sequences.items[origin..sequences.span(block[block.len() - 1]).end];
        let words = letters.len().div_ceil(64);
        let mut bitmaps = vec![vec![0u64; words + 1]; 32];
        let mut fits = vec![0; words];
        let mut either = vec![0; words + 1];
        letters.iter().enumerate().for_each(|(at, &letter)| bitmaps[slot(letter)][at / 64] |= 1 << (at % 64));
        let mut matches = Vec::new();
        for (number, pattern) in self.0.iter().enumerate() {
            checkpoint()?;
            vectorized!(_ => pattern.probe(&bitmaps, &mut fits, &mut either));
            let mut searched_to = 0;
            let mut owner = 0;
            for at in fits.iter().enumerate().flat_map(|(word, &bits)| ones(bits).map(move |bit| 64 * word + bit)) {
                let has_run =
                    |here: &[u8]| here.iter().zip(&pattern.run).all(|(&letter, set)| set >> slot(letter) & 1 == 1);
                if at < searched_to || !letters.get(at..at + pattern.run.len().max(1)).is_some_and(has_run) {
                    continue;
                }
                owner += block[owner..].partition_point(|&sequence| sequences.span(sequence).end <= origin + at);
                let sequence = block[owner];
                let span = sequences.span(sequence);
                let expected = pattern.chance * if pattern.anchored { 1.0 } else { span.len() as f64 };
                let mut take =
                    |start, end| matches.push(PatternMatch { sequence, start, end, pattern: number, expected });
                if !pattern.is_run {
                    pattern.matches(sequences.get(sequence), take)?;
                    searched_to = span.end - origin;
                } else if origin + at + pattern.run.len() <= span.end {
                    take(origin + at - span.start, origin + at - span.start + pattern.run.len());
                }
            }
        }
        matches.sort_unstable_by_key(|hit| (hit.sequence, hit.start, hit.end, hit.pattern));
        Ok(matches)
    }
}

//! The score of a start, a stop or a splice site: the sum, over a window, of a score for the trimer at each position.
//!
//! Three trimers in a row are one pentamer, so a table of pentamers needs a third of the look-ups. The sums are of
//! integers, and so the same either way.

use crate::segment::genes::genetic_code::reverse_complement;

/// Scores are summed as whole multiples of this, so that no sum depends on its order.
pub const UNIT: f64 = 1.0 / 1024.0;
/// The farthest that a signal's window may reach from its site.
pub const REACH: usize = 128;
/// The digit of N, and the number of a trimer that holds one.
pub const UNKNOWN: u8 = 64;
const PENTAMERS: usize = 1024;
/// The tables of pentamers that are looked up in one step, and the positions that they cover.
const TABLES_A_STEP: usize = 8;
const STEP: usize = 3 * TABLES_A_STEP;

pub fn in_units(score: f32) -> i16 {
    (score as f64 / UNIT).round() as i16
}

/// Some DNA as digits, and as the numbers of the words that start at each position.
#[derive(Default)]
pub struct WindowLetters {
    pub digits: Vec<u8>,
    pub trimers: Vec<u8>,
    has_unknown: bool,
    /// Those at positions 0, 3, 6 and so on, then those at 1, 4, 7, and then the rest, so that a window's pentamers
    /// are neighbours. N counts as A.
    pentamers: Vec<u16>,
}

impl WindowLetters {
    #[inline(always)]
    pub fn number_words(&mut self) {
        let Self { digits, trimers, has_unknown, pentamers } = self;
        *has_unknown = memchr::memchr(UNKNOWN, digits).is_some();
        trimers.resize(digits.len() - 2, 0);
        for (((trimer, a), b), c) in trimers.iter_mut().zip(&*digits).zip(&digits[1..]).zip(&digits[2..]) {
            *trimer = if (a | b | c) < UNKNOWN { a << 4 | b << 2 | c } else { UNKNOWN };
        }
        let third = (digits.len() - 4) / 3;
        pentamers.resize(3 * third, 0);
        let (firsts, lasts) = (trimers.as_chunks::<3>().0, trimers[2..].as_chunks::<3>().0);
        for (offset, part) in pentamers.chunks_exact_mut(third).enumerate() {
            for ((pentamer, first), last) in part.iter_mut().zip(firsts).zip(lasts) {
                *pentamer = (first[offset % 3] as u16 & 63) << 4 | last[offset % 3] as u16 & 15;
            }
        }
    }

    /// Where `pentamers` has the one that starts at a position.
    #[inline(always)]
    fn pentamer_index(&self, position: u32) -> u32 {
        position % 3 * (self.pentamers.len() as u32 / 3) + position / 3
    }
}

pub struct Signal {
    /// Where the window starts, from the edge of the exon.
    offset: isize,
    /// Sites that score less are not considered.
    pub floor: i32,
    constant: i32,
    /// For each position. An unknown trimer scores 0.
    trimer_scores: Vec<[i16; 128]>,
    /// For every third position. None if a sum is too large for them, which takes scores that no training gives.
    pentamer_scores: Option<Vec<[[i16; PENTAMERS]; TABLES_A_STEP]>>,
}

impl Signal {
    /// From a stored table, for either strand. None if the table cannot be a signal's.
    pub fn new(table: &[f32], reverse: bool) -> Option<Self> {
        let (&[offset, floor, constant], scores) = table.split_first_chunk()?;
        let row = |scores: &[f32; 64]| {
            let score = |trimer| in_units(scores[if reverse { reverse_complement(trimer, 3) } else { trimer }]);
            std::array::from_fn(|trimer| if trimer < 64 { score(trimer) } else { 0 })
        };
        let mut trimer_scores: Vec<[i16; 128]> = scores.as_chunks::<64>().0.iter().map(row).collect();
        if reverse {
            trimer_scores.reverse();
        }
        let start = offset as isize;
        let end = start.saturating_add(trimer_scores.len() as isize + 2);
        let [floor, constant] = [floor, constant].map(|score| (score.clamp(-1e3, 1e3) as f64 / UNIT) as i32);
        (start.unsigned_abs().max(end.unsigned_abs()) <= REACH).then(|| Self {
            offset: if reverse { -end } else { start },
            floor,
            constant,
            pentamer_scores: pentamer_scores(&trimer_scores),
            trimer_scores,
        })
    }

    /// Replaces `scores` with those of the sites at these edges of exons, which must be in order.
    pub fn score_all(&self, letters: &WindowLetters, exon_edges: &[u32], scores: &mut Vec<i32>) {
        let start_of = |edge: u32| (edge as usize).wrapping_add_signed(self.offset);
        scores.clear();
        scores.resize(exon_edges.len(), self.constant);
        let firsts: Vec<u32> = exon_edges.iter().map(|&edge| letters.pentamer_index(start_of(edge) as u32)).collect();
        // One step of all windows at a time, so that its tables stay in the L1 cache.
        for (step, tables) in self.pentamer_scores.iter().flatten().enumerate() {
            let pentamers = &letters.pentamers[TABLES_A_STEP * step..];
            for (score, &first) in scores.iter_mut().zip(&firsts) {
                let words = &pentamers[first as usize..first as usize + TABLES_A_STEP];
                *score += (0..TABLES_A_STEP).map(|at| tables[at][words[at] as usize % PENTAMERS] as i32).sum::<i32>();
            }
        }
        // Pentamers know no N, so the windows that hold one are scored again by their trimers.
        if self.pentamer_scores.is_some() && !letters.has_unknown {
            return;
        }
        let mut next_unknown = 0;
        for (score, start) in scores.iter_mut().zip(exon_edges.iter().copied().map(start_of)) {
            if next_unknown < start {
                next_unknown = memchr::memchr(UNKNOWN, &letters.digits[start..]).map_or(usize::MAX, |at| start + at);
            }
            if next_unknown < start + self.trimer_scores.len() + 2 || self.pentamer_scores.is_none() {
                let window = self.trimer_scores.iter().zip(&letters.trimers[start..]);
                *score = self.constant + window.map(|(row, &trimer)| row[trimer as usize % 128] as i32).sum::<i32>();
            }
        }
    }
}

fn pentamer_scores(trimer_scores: &[[i16; 128]]) -> Option<Vec<[[i16; PENTAMERS]; TABLES_A_STEP]>> {
    let mut steps = vec![[[0i16; PENTAMERS]; TABLES_A_STEP]; trimer_scores.len().div_ceil(STEP)];
    for (table, rows) in steps.as_flattened_mut().iter_mut().zip(trimer_scores.chunks(3)) {
        for (row, shift) in rows.iter().zip([4, 2, 0]) {
            for (pentamer, sum) in table.iter_mut().enumerate() {
                *sum = sum.checked_add(row[pentamer >> shift & 63])?;
            }
        }
    }
    Some(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pentamers_score_as_their_trimers_do() {
        let mut rng = fastrand::Rng::with_seed(4);
        for (width, largest) in [(1, 1.0), (13, 1.0), (70, 3.0), (20, 30.0)] {
            let scores: Vec<f32> = (0..64 * width).map(|_| largest * (2.0 * rng.f32() - 1.0)).collect();
            let signal = Signal::new(&[&[-9.0, 0.0, 0.0], &scores[..]].concat(), false).unwrap();
            let digits = (0..2000).map(|_| if rng.u8(..) == 0 { UNKNOWN } else { rng.u8(..4) }).collect();
            let mut letters = WindowLetters { digits, ..WindowLetters::default() };
            letters.number_words();
            let mut found = Vec::new();
            signal.score_all(&letters, &Vec::from_iter(10..1800), &mut found);
            for (edge, found) in (10..1800).zip(found) {
                let known = letters.digits[edge - 9..].windows(3).zip(scores.chunks(64));
                let known = known.filter(|(trimer, _)| !trimer.contains(&UNKNOWN));
                let naive = known.map(|(trimer, row)| row[(16 * trimer[0] + 4 * trimer[1] + trimer[2]) as usize]);
                assert_eq!(found, naive.map(|score| in_units(score) as i32).sum::<i32>());
            }
        }
    }
}

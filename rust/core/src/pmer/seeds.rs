//! Seeds: the DNA p-mers that an index holds and that a read looks up.

use std::ops::Range;

use crate::seq::{Block, Planes, low_bits, ones, run_starts};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seed {
    /// Its high bits are well mixed.
    pub hash: u64,
    pub position: usize,
    /// The hash is that of the reverse complement.
    pub flipped: bool,
}

pub trait Seeding: Sync {
    /// The bases from a seed's first to its last.
    fn span(&self) -> usize;

    /// Visits, in order, the seeds that start in `range` and cover only known bases.
    fn scan(&self, planes: Planes, range: Range<usize>, visit: impl FnMut(Seed));
}

#[inline(always)]
fn mix(key: u64) -> u64 {
    key.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Calls `visit(start, bases, positions)` for windows that overlap so that each span lies whole in one.
#[inline(always)]
fn scan_windows(planes: Planes, range: Range<usize>, span: usize, mut visit: impl FnMut(usize, Block, u64)) {
    let stride = 65 - span;
    let mut start = range.start;
    while start < range.end {
        let window = planes.window(start);
        visit(start, window, run_starts(window.known, span) & low_bits(range.end - start));
        start += stride;
    }
}

/// Whole p-mers whose middle is a purine and then a pyrimidine: a quarter of all positions.
///
/// That word is its own reverse complement, so both strands pick the same seeds. It cannot overlap itself,
/// so the seeds spread evenly (Frith, Noé and Kucherov 2020). And unlike a minimizer it costs two
/// instructions for 64 positions and depends on nothing outside the seed: wherever a read's seed occurs,
/// the index has it.
#[derive(Clone, Copy, Debug)]
pub struct WordSeeds {
    p: usize,
}

impl WordSeeds {
    /// A seed is this much longer than one that hits one strand once by chance: 4 to this power is about 200.
    const EXTRA_BASES: f64 = 3.8;
    /// Shorter seeds hit low-complexity DNA too often, and longer ones seldom survive sequencing errors.
    const MIN_LEN: usize = 12;
    const MAX_LEN: usize = 24;

    pub fn new(p: usize) -> Option<Self> {
        (p.is_multiple_of(2) && (8..=32).contains(&p)).then_some(Self { p })
    }

    /// The shortest seeds of which at most about one in a hundred hits a reference of this size by chance.
    pub fn for_reference(bases: u64) -> Self {
        let p = ((bases as f64).log2() / 2.0 + Self::EXTRA_BASES).ceil() as usize;
        Self { p: p.next_multiple_of(2).clamp(Self::MIN_LEN, Self::MAX_LEN) }
    }

    /// Visits the first seed, then the first that does not overlap it, and so on.
    #[inline(always)]
    pub fn tile(&self, planes: Planes, range: Range<usize>, visit: impl FnMut(Seed)) {
        self.scan_apart(planes, range, self.p, visit);
    }

    #[inline(always)]
    fn scan_apart(&self, planes: Planes, range: Range<usize>, apart: usize, mut visit: impl FnMut(Seed)) {
        let p = self.p;
        let mask = low_bits(self.p);
        let mut next_start = 0usize;
        let key = |bases: Block, shift: usize| (bases.pyrimidine >> shift & mask) << 32 | bases.keto >> shift & mask;
        scan_windows(
            planes,
            range,
            p,
            #[inline(always)]
            |start, window, whole| {
                let opposite = window.reverse_complement();
                let mut starts = whole & (!window.pyrimidine & window.pyrimidine >> 1) >> (p / 2 - 1);
                starts &= !low_bits(next_start.saturating_sub(start));
                while starts != 0 {
                    let offset = starts.trailing_zeros() as usize;
                    starts &= starts - 1;
                    let (forward, reverse) = (key(window, offset), key(opposite, 64 - p - offset));
                    // A palindrome cannot tell the strand.
                    if forward != reverse {
                        visit(Seed {
                            hash: mix(forward.min(reverse)),
                            position: start + offset,
                            flipped: reverse < forward,
                        });
                        if apart > 1 {
                            starts &= !low_bits(offset + apart);
                            next_start = start + offset + apart;
                        }
                    }
                }
            },
        );
    }
}

impl Seeding for WordSeeds {
    #[inline(always)]
    fn span(&self) -> usize {
        self.p
    }

    #[inline(always)]
    fn scan(&self, planes: Planes, range: Range<usize>, visit: impl FnMut(Seed)) {
        self.scan_apart(planes, range, 1, visit);
    }
}

/// Spaced seeds of one strand, for diverged sequences.
#[derive(Clone, Copy, Debug)]
pub struct SpacedSeeds {
    span: usize,
    pyrimidine_mask: u64,
    keto_mask: u64,
}

impl SpacedSeeds {
    /// `1` needs the same base, `T` the same ring, `0` nothing. Transitions keep the ring, so a seed on that
    /// plane survives the commonest substitution. The pattern was hill-climbed on simulated reads, with and
    /// without a bias to transitions, so that each of its prefixes does well.
    const PATTERN: &[u8] = b"111TT010110T1101100T111101TT1";

    /// The start of the pattern that carries `bits` bits of information.
    pub fn with_weight(bits: u32) -> Self {
        let mut seeds = Self { span: 0, pyrimidine_mask: 0, keto_mask: 0 };
        for &symbol in Self::PATTERN {
            if seeds.pyrimidine_mask.count_ones() + seeds.keto_mask.count_ones() >= bits {
                break;
            }
            seeds.pyrimidine_mask |= ((symbol != b'0') as u64) << seeds.span;
            seeds.keto_mask |= ((symbol == b'1') as u64) << seeds.span;
            seeds.span += 1;
        }
        seeds
    }
}

impl Seeding for SpacedSeeds {
    #[inline(always)]
    fn span(&self) -> usize {
        self.span
    }

    /// Leaves out homopolymers and microsatellites, whose seeds would hit everywhere.
    #[inline(always)]
    fn scan(&self, planes: Planes, range: Range<usize>, mut visit: impl FnMut(Seed)) {
        scan_windows(
            planes,
            range,
            self.span,
            #[inline(always)]
            |start, window, whole| {
                let repeats =
                    |period: usize| run_starts(window.matches(window.map(|plane| plane >> period)), self.span - period);
                for offset in ones(whole & !(repeats(2) | repeats(3))) {
                    let key = (window.pyrimidine >> offset & self.pyrimidine_mask) << 32
                        | window.keto >> offset & self.keto_mask;
                    visit(Seed { hash: mix(key), position: start + offset, flipped: false });
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seq::Packed;
    use crate::simulate::{random_text, reverse_complement};

    fn seeds_of(seeding: &impl Seeding, bases: &[u8]) -> Vec<Seed> {
        let mut seeds = Vec::new();
        let range = Packed::START..Packed::START + bases.len();
        seeding.scan(Packed::new(bases).planes(), range, |seed| {
            seeds.push(Seed { position: seed.position - Packed::START, ..seed })
        });
        seeds
    }

    #[test]
    fn word_seeds_follow_their_definition_on_both_strands() {
        let mut rng = fastrand::Rng::with_seed(3);
        for p in (8..=32).step_by(2) {
            let bases = random_text(&mut rng, &[&b"ACGT".repeat(20)[..], b"N"].concat(), 700);
            let is_seed = |word: &[u8]| {
                b"AG".contains(&word[p / 2 - 1])
                    && b"CT".contains(&word[p / 2])
                    && !word.contains(&b'N')
                    && word != reverse_complement(word)
            };
            let seeding = WordSeeds::new(p).unwrap();
            let forward = seeds_of(&seeding, &bases);
            let expected = (0..=700 - p).filter(|&i| is_seed(&bases[i..i + p]));
            assert!(forward.iter().map(|seed| seed.position).eq(expected));
            let mirror = |seed: &Seed| Seed { position: 700 - p - seed.position, flipped: !seed.flipped, ..*seed };
            assert!(seeds_of(&seeding, &reverse_complement(&bases)).iter().rev().map(mirror).eq(forward));
        }
    }

    #[test]
    fn spaced_seeds_tolerate_transitions_and_skip_microsatellites() {
        let hash = |bases: &[u8]| seeds_of(&SpacedSeeds::with_weight(19), bases).first().map(|seed| seed.hash);
        let bases = b"ACGTTGCATGGATCCTAGTACA";
        for (position, symbol) in SpacedSeeds::PATTERN[..SpacedSeeds::with_weight(19).span].iter().enumerate() {
            let survives = |change: usize| {
                let mut changed = *bases;
                changed[position] = b"ACGT"[crate::simulate::codes(bases)[position] as usize ^ change];
                hash(&changed) == hash(bases)
            };
            assert_eq!([survives(2), survives(1)], [*symbol != b'1', *symbol == b'0']);
        }
        assert_eq!(hash(&b"CA".repeat(20)), None);
    }
}

//! Counts the substitutions between close strains over their whole length, from 16 bytes at each anchor.
//!
//! A checksum is the XOR of all 64-base words of the genome up to a point, in each bit plane. Two of them give that of
//! the stretch between. If two genomes have a stretch of one length between the same two anchors, equal bases cancel
//! and each substitution leaves one of 64 bits set. Of a stretch with an indel or too many substitutions, only the
//! flanks at its ends are counted.

use super::anchors::{ANCHOR_LEN, Anchor};
use super::compare::each_shared;
use super::genome::Sketch;
use super::paralogues::homologous_runs;
use super::windows::{SiteCounts, compare_flank};
use crate::seq::{Planes, low_bits};
use crate::simd::vectorized;

/// Unrelated stretches set this many of the 64 bits. Up to half as many can be turned into a count.
const BITS_BY_CHANCE: f64 = 48.0;
const MOST_BITS: usize = 24;
/// Stretches that differ more in length are not collinear.
const LONGEST_INDEL: usize = 50_000;

/// The point just after the middle base of a canonical anchor, which is the same point on either strand.
#[derive(Clone, Copy)]
struct Mark {
    position: usize,
    checksum: [u64; 2],
    /// Wraps round. Contigs are parted by unknown bases too.
    unknown_before: u16,
    flipped: bool,
    /// Its anchor's number in the sketch.
    anchor: u32,
}

pub struct Checksums {
    /// Along the genome.
    marks: Vec<Mark>,
    mark_of_anchor: Vec<u32>,
}

impl Checksums {
    /// `anchors` are those of the genome's sketch, in its order.
    pub fn new(planes: Planes, anchors: &[Anchor]) -> Self {
        let mark = |(anchor, number): (&Anchor, u32)| Mark {
            position: anchor.position + ANCHOR_LEN / 2 + !anchor.flipped as usize,
            checksum: [0; 2],
            unknown_before: 0,
            flipped: anchor.flipped,
            anchor: number,
        };
        let mut marks: Vec<Mark> = anchors.iter().zip(0..).map(mark).collect();
        marks.sort_unstable_by_key(|mark| mark.position);
        let mut mark_of_anchor = vec![0; marks.len()];
        let mut checksum = [0; 2];
        let mut unknown = 0u64;
        let mut next = 0;
        vectorized!(_ => for (number, mark) in (0..).zip(&mut marks) {
            for block in &planes.0[next..mark.position / 64] {
                checksum = [checksum[0] ^ block.pyrimidine, checksum[1] ^ block.keto];
                unknown += block.known.count_zeros() as u64;
            }
            next = mark.position / 64;
            let rest = planes.0[next].masked(low_bits(mark.position % 64));
            mark.checksum = [checksum[0] ^ rest.pyrimidine, checksum[1] ^ rest.keto];
            mark.unknown_before = (unknown + (mark.position % 64) as u64 - rest.known.count_ones() as u64) as u16;
            mark_of_anchor[mark.anchor as usize] = number;
        });
        Self { marks, mark_of_anchor }
    }
}

/// Visits a hash and the counts of each homologous stretch. The hash is that of an anchor at one of its ends.
pub fn compare_whole(
    ours: (&Sketch, &Checksums),
    theirs: (&Sketch, &Checksums),
    mut visit: impl FnMut(u32, SiteCounts),
) {
    let mut partners = vec![u32::MAX; ours.1.marks.len()];
    each_shared(&ours.0.hashes, &theirs.0.hashes, |i, j| {
        partners[ours.1.mark_of_anchor[i] as usize] = theirs.1.mark_of_anchor[j]
    });
    let substitutions: [f64; MOST_BITS + 1] =
        std::array::from_fn(|bits| (-(bits as f64) / BITS_BY_CHANCE).ln_1p() / (-1.0 / BITS_BY_CHANCE).ln_1p());
    let mut stretches = Vec::with_capacity(partners.len());
    let mut runs = vec![SiteCounts::default()];
    let mut before = None;
    vectorized!(_ => for (our_end, &partner) in ours.1.marks.iter().zip(&partners) {
        let Some(their_end) = theirs.1.marks.get(partner as usize) else { continue };
        let Some([our_start, their_start]) = before.replace([our_end, their_end]) else { continue };
        let Some(len) = collinear_len([our_start, our_end], [their_start, their_end]) else {
            runs.push(SiteCounts::default());
            continue;
        };
        let counts = match differing_bits([our_start, our_end], [their_start, their_end]) {
            Some(bits @ ..=MOST_BITS) => SiteCounts { sites: len as f64, mismatches: substitutions[bits] },
            _ => {
                let flank = |our: &Mark, their: &Mark, side: bool| {
                    let of = |sketch: &Sketch, mark: &Mark| sketch.flanks[mark.anchor as usize].sides()[side as usize];
                    compare_flank(of(ours.0, our), of(theirs.0, their))
                };
                let mut sample = flank(our_start, their_start, our_start.flipped);
                sample.add(flank(our_end, their_end, !our_end.flipped));
                sample
            }
        };
        let run = runs.len() - 1;
        runs[run].add(counts);
        stretches.push((our_start.anchor.min(our_end.anchor), run as u32, counts));
    });
    let is_homologous: Vec<bool> = homologous_runs(&runs).collect();
    for (anchor, _, counts) in stretches.into_iter().filter(|&(_, run, _)| is_homologous[run as usize]) {
        visit(ours.0.hashes[anchor as usize], counts);
    }
}

/// The shorter of two stretches, if they face each other and have only known bases.
#[inline(always)]
fn collinear_len([our_start, our_end]: [&Mark; 2], [their_start, their_end]: [&Mark; 2]) -> Option<usize> {
    let is_reverse = their_end.position < their_start.position;
    let our_len = our_end.position - our_start.position;
    let their_len = their_end.position.abs_diff(their_start.position);
    let collinear = (our_start.flipped != their_start.flipped) == is_reverse
        && (our_end.flipped != their_end.flipped) == is_reverse
        && our_len.abs_diff(their_len) <= LONGEST_INDEL;
    let known =
        our_start.unknown_before == our_end.unknown_before && their_start.unknown_before == their_end.unknown_before;
    (collinear && known).then_some(our_len.min(their_len))
}

/// In how many bits the checksums of two stretches differ, if the stretches have one length.
#[inline(always)]
fn differing_bits([our_start, our_end]: [&Mark; 2], [their_start, their_end]: [&Mark; 2]) -> Option<usize> {
    let len = our_end.position - our_start.position;
    let between = |start: &Mark, end: &Mark, plane: usize| {
        (start.checksum[plane] ^ end.checksum[plane]).rotate_right(start.position as u32 % 64)
    };
    // Complementing flips each base's bits, and so flips a bit of the checksum once for each base that it covers.
    let complement = low_bits(len % 64) ^ if len / 64 % 2 == 1 { u64::MAX } else { 0 };
    let mut differing = 0;
    for plane in 0..2 {
        let theirs = between(their_start, their_end, plane);
        let theirs =
            if their_end.position < their_start.position { theirs.reverse_bits() ^ complement } else { theirs };
        differing |= between(our_start, our_end, plane) ^ theirs;
    }
    (their_end.position.abs_diff(their_start.position) == len).then_some(differing.count_ones() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_dna, reference, reverse_complement, substitute};
    use crate::sketch::Spacing;

    fn counts(ours: &[Vec<u8>], theirs: &[Vec<u8>]) -> SiteCounts {
        let [ours, theirs] = [ours, theirs].map(|contigs| {
            let reference = reference(contigs);
            let (sketch, anchors) =
                Sketch::with_anchors(reference.planes(), reference.positions(), Spacing::new(200), 1);
            (sketch, Checksums::new(reference.planes(), &anchors))
        });
        let mut total = SiteCounts::default();
        compare_whole((&ours.0, &ours.1), (&theirs.0, &theirs.1), |_, counts| total.add(counts));
        total
    }

    #[test]
    fn counts_each_substitution_on_either_strand_and_no_paralogue() {
        let mut rng = fastrand::Rng::with_seed(4);
        let [genome, repeat] = [200_000, 5000].map(|len| random_dna(&mut rng, len));
        let mut strain = genome.clone();
        for base in strain[5000..195_000].iter_mut().step_by(3800) {
            *base = if *base == b'A' { b'C' } else { b'A' };
        }
        strain.drain(20_001..20_004);
        let draft = [reverse_complement(&strain[..101_500]), strain[101_500..].to_vec(), repeat.clone()];
        let found = counts(&[genome, substitute(&mut rng, &repeat, 0.02)], &draft);
        assert_eq!(found.mismatches, 50.0);
        assert!((195_000.0..200_000.0).contains(&found.sites));
    }
}

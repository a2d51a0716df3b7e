//! The sites at which an exon could begin or end, with their scores and the running sums of content.

use std::ops::Range;
use std::sync::LazyLock;

use super::model::{HEXAMERS, Model, REACH, SIGNALS, UNKNOWN};
use crate::segment::genes::genetic_code::{codon_text, readings};
use crate::seq::ones;
use crate::simd::vectorized;

pub const START: usize = 0;
pub const STOP: usize = 1;
pub const DONOR: usize = 2;
pub const ACCEPTOR: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Between two bases. For a stop on the reverse strand it is the right edge of the codon, since that is where
    /// the codon closes the frame.
    pub edge: u32,
    /// The signal, plus 4 on the reverse strand; or none at the end of a run of N.
    pub kind: Option<u8>,
    /// The two bases before the edge and the two after it.
    pub around: u8,
    pub score: i32,
    /// Its strand's lanes of content, from the start of the stretch to the edge of the exon.
    pub sums: [i32; 4],
}

pub struct Stretch {
    pub sites: Vec<Site>,
    pub totals: [i32; 8],
}

/// For each hexamer, a bit for each kind of site that its middle is the edge of.
static KINDS: LazyLock<[u8; HEXAMERS]> = LazyLock::new(|| {
    std::array::from_fn(|hexamer| {
        let (before, after) = (codon_text(hexamer >> 6), codon_text(hexamer));
        let kinds = [
            &after == b"ATG",
            matches!(&before, b"TAA" | b"TAG" | b"TGA"),
            matches!(after, [b'G', b'T' | b'C', _]),
            matches!(before, [_, b'A', b'G']),
            &before == b"CAT",
            matches!(&before, b"TTA" | b"CTA" | b"TCA"),
            matches!(before, [_, b'A' | b'G', b'C']),
            matches!(after, [b'C', b'T', _]),
        ];
        kinds.iter().rev().fold(0, |bits, &holds| bits << 1 | holds as u8)
    })
});

/// The digit of each letter. An ambiguous base counts as the first that it could be, and N as `UNKNOWN`.
static DIGITS: LazyLock<[u8; 256]> = LazyLock::new(|| {
    std::array::from_fn(
        |letter| if letter as u8 == b'N' { UNKNOWN } else { readings(letter as u8).trailing_zeros() as u8 },
    )
});

const MARGIN: usize = REACH + 8;

/// The sites on these `edges` of a record. `sums` is scratch memory.
pub fn stretch(model: &Model, bases: &[u8], edges: Range<usize>, sums: &mut Vec<[i32; 8]>) -> Stretch {
    // Local positions count from MARGIN before the first edge. Beyond the record all is unknown.
    let mut digits = vec![UNKNOWN; edges.len() + 2 * MARGIN + 2];
    let (first, digit_of) = (edges.start.saturating_sub(MARGIN), &*DIGITS);
    for (digit, &letter) in digits[first + MARGIN - edges.start..].iter_mut().zip(&bases[first..]) {
        *digit = digit_of[letter as usize];
    }
    vectorized!(_ => {
        let trimer = |((a, b), c): ((&u8, &u8), &u8)| if (a | b | c) < UNKNOWN { a << 4 | b << 2 | c } else { UNKNOWN };
        let trimers: Vec<u8> = digits.iter().zip(&digits[1..]).zip(&digits[2..]).map(trimer).collect();
        accumulate(model, &trimers[MARGIN - 8..][..edges.len() + 16], edges.start, sums);
        let lanes = |edge: usize, strand: usize| sums[edge.wrapping_add(3 + 5 * strand)].as_chunks::<4>().0[strand];
        let since_start = |edge: usize, strand: usize| {
            let (mut sums, start) = (lanes(edge, strand), lanes(0, strand));
            (0..4).for_each(|lane| sums[lane] -= start[lane]);
            sums
        };
        let (mut sites, kinds_of) = (Vec::with_capacity(edges.len() / 4), &*KINDS);
        for (edge, local) in edges.clone().zip(0..) {
            let (before, after) = (trimers[MARGIN + local - 3] as usize, trimers[MARGIN + local] as usize);
            let around = (before << 4 | after >> 2 & 15) as u8;
            let mut kinds = kinds_of[(before << 6 | after & 63) % HEXAMERS];
            if (before | after) >= UNKNOWN as usize {
                if edge > 0 && bases[edge - 1] == b'N' && bases.get(edge) != Some(&b'N') {
                    sites.push(Site { edge: edge as u32, kind: None, around, score: 0, sums: [0; 4] });
                }
                // Only a codon that lies whole on the known side counts.
                kinds &= if after < 64 { 1 << START } else if before < 64 { 1 << STOP | 3 << SIGNALS } else { 0 };
            }
            // A stop comes first, since it closes the frame to the others.
            for kind in ones((kinds & 0x22) as u64 | ((kinds & !0x22) as u64) << 8).map(|bit| bit % 8) {
                let (signal, back) = (&model.signals[kind], if kind == SIGNALS + STOP { 3 } else { 0 });
                let window = &trimers[(MARGIN + local - back).wrapping_add_signed(signal.offset)..];
                let scores = signal.scores.iter().zip(window).map(|(scores, &trimer)| scores[trimer as usize % 128] as i32);
                let score = signal.constant + scores.sum::<i32>();
                if score >= signal.floor || kind % SIGNALS == STOP {
                    let sums = since_start(local.wrapping_sub(back), kind / SIGNALS);
                    sites.push(Site { edge: edge as u32, kind: Some(kind as u8), around, score, sums });
                }
            }
        }
        Stretch { sites, totals: bytemuck::cast([since_start(edges.len(), 0), since_start(edges.len(), 1)]) }
    })
}

/// `trimers` start 8 bases before `start`. Then `sums[i]` has the hexamers that end before `start - 3 + i`.
#[inline(always)]
fn accumulate(model: &Model, trimers: &[u8], start: usize, sums: &mut Vec<[i32; 8]>) {
    let (mut sum, mut table) = ([0; 8], start % 3 * HEXAMERS);
    sums.clear();
    sums.push(sum);
    sums.extend(trimers.iter().zip(&trimers[3..]).map(|(&first, &second)| {
        if first | second < UNKNOWN {
            let odds = &model.content[table + ((first as usize) << 6 | second as usize)];
            (0..8).for_each(|lane| sum[lane] += odds[lane] as i32);
        }
        table = if table == 2 * HEXAMERS { 0 } else { table + HEXAMERS };
        sum
    }));
}

//! From a query's alignment to one reference to the columns of its bases.
//!
//! In a variable region, an alignment to one relative is often wrong, and it cannot use the columns that the
//! relative lacks. So it serves only as a guide for aligning to the profile of all references.

use std::ops::Range;

use super::column_profile::ColumnProfile;
use super::columns::GAP;
use super::lengths::AlignedBase;
use super::profile_kernel::{BAND, GuidedColumn, MOST_ROWS, ProfileKernel};
use crate::align::background_log_likelihood;
use crate::seq::UNKNOWN;

/// A guide is cut at an insertion that the band cannot cross, and at a deletion that would cost more than the
/// bases beyond it may earn.
const LONGEST_INSERTION: usize = BAND / 2 - 2;
const LONGEST_DELETION: usize = 30;
/// Up to this many bases beyond each end of a guide get another try.
pub const LONGEST_EXTENSION: usize = 250;
/// A part of a guide is aligned with this many more bases on either side, so that its own ends are placed well.
pub const MARGIN: usize = 20;
const LONGEST_PART: usize = MOST_ROWS - 2 * (LONGEST_EXTENSION + MARGIN);
/// Between two bases of the reference, no more columns than this are tried. More are an insertion of others.
const MOST_COLUMNS_BETWEEN: usize = 60;
/// A guide without gaps is kept as it is, if it has fewer than one mismatch in this many bases.
const BASES_PER_MISMATCH: usize = 10;

/// A query beside a stretch of its nearest reference. All codes are on that reference's strand.
pub struct Guide<'a> {
    pub query: &'a [u8],
    /// The part of the query that may be aligned. It holds all pairs.
    pub free: Range<usize>,
    pub reference: &'a [u8],
    /// For each base of the reference, as in `Columns::of_position`.
    pub columns: &'a [u32],
    /// Each base of the query that faces one of the reference, with that one.
    pub pairs: &'a [[usize; 2]],
}

#[derive(Default)]
pub struct Realigner {
    kernel: ProfileKernel,
    path: Vec<GuidedColumn>,
}

impl Realigner {
    /// Appends the query's bases in their columns. If the caller `wants_odds`, it gets the log odds that they are
    /// related to the references, and not just of their own composition.
    pub fn realign(
        &mut self,
        profile: &ColumnProfile,
        guide: &Guide,
        out: &mut Vec<AlignedBase>,
        wants_odds: bool,
    ) -> f32 {
        let is_near = |a: &[usize; 2], b: &[usize; 2]| {
            b[0] - a[0] <= LONGEST_INSERTION + 1 && b[1] - a[1] <= LONGEST_DELETION + 1
        };
        let runs = guide.pairs.chunk_by(is_near);
        let mut parts =
            runs.flat_map(|run| run.chunks(run.len().div_ceil(run.len().div_ceil(LONGEST_PART)))).peekable();
        let mut next = guide.free.start;
        let mut nats = 0.0;
        while let Some(pairs) = parts.next() {
            let (first, last) = (pairs[0][0], pairs[pairs.len() - 1][0]);
            // The bases between two parts are shared out.
            let end = parts.peek().map_or(guide.free.end, |after| (last + 1).midpoint(after[0][0]));
            let own = next.max(first.saturating_sub(LONGEST_EXTENSION))..end.min(last + 1 + LONGEST_EXTENSION);
            next = end;
            let mut emit = |position: usize, column: u32| {
                if guide.query[position] != UNKNOWN && own.contains(&position) {
                    out.push(AlignedBase {
                        column: column / 2,
                        base: guide.query[position] ^ (3 * (column % 2) as u8),
                    });
                }
            };
            if !wants_odds && own.len() == pairs.len() && is_plain(guide, pairs) {
                pairs.iter().for_each(|&[ours, theirs]| emit(ours, guide.columns[theirs]));
                continue;
            }
            let rows = own.start.saturating_sub(MARGIN)..guide.query.len().min(own.end + MARGIN);
            lay_path(&mut self.path, profile, guide, pairs, &rows);
            nats += self.kernel.align(&guide.query[rows.clone()], &self.path);
            self.kernel.aligned.iter().rev().for_each(|&(row, column)| emit(rows.start + row, column));
            if let (true, [last, .., first]) = (wants_odds, &self.kernel.aligned[..]) {
                let codes = &guide.query[rows][first.0..=last.0];
                let flip = 3 * (first.1 % 2) as usize;
                let known = codes.iter().filter(|&&code| code != UNKNOWN);
                let by_model: f32 = known.map(|&code| profile.log_frequencies[code as usize ^ flip]).sum();
                nats += by_model - background_log_likelihood(codes);
            }
        }
        nats
    }
}

/// Whether pairs that have no insertion also have no deletion, and few mismatches.
fn is_plain(guide: &Guide, pairs: &[[usize; 2]]) -> bool {
    let ([ours, theirs], len) = (pairs[0], pairs.len());
    let mismatches =
        || guide.query[ours..][..len].iter().zip(&guide.reference[theirs..]).filter(|(a, b)| a != b).count();
    pairs[len - 1][1] - theirs + 1 == len && BASES_PER_MISMATCH * mismatches() < len
}

/// The columns that `rows` of the query may use, each with the row at which the guide passes it.
fn lay_path(
    path: &mut Vec<GuidedColumn>,
    profile: &ColumnProfile,
    guide: &Guide,
    pairs: &[[usize; 2]],
    rows: &Range<usize>,
) {
    let signed = |pair: [usize; 2]| [pair[0] as i32 - rows.start as i32, pair[1] as i32];
    let (first, last) = (signed(pairs[0]), signed(pairs[pairs.len() - 1]));
    let slack = BAND as i32 / 2;
    let start = (first[1] - first[0] - slack).max(0);
    let end = (last[1] + rows.len() as i32 - last[0] + slack).min(guide.reference.len() as i32);
    let guided =
        |column: u32, nearest: u8, row: i32| GuidedColumn { column, scores: profile.scores(column, nearest), row };
    // Beyond the ends of the reference, the query is taken to fill the columns that most references do.
    let beyond = |path: &mut Vec<GuidedColumn>, column: u32, mut row: i32, backwards: bool| {
        for column in profile.after(column ^ backwards as u32) {
            if !(-slack..rows.len() as i32 + slack).contains(&row) {
                break;
            }
            row += profile.is_usual(column) as i32 * if backwards { -1 } else { 1 };
            path.push(guided(column ^ backwards as u32, UNKNOWN, row));
        }
    };
    path.clear();
    let mut row = first[0] - (first[1] - start);
    beyond(path, guide.columns[start as usize], row, true);
    path.reverse();
    let mut pairs = pairs.iter().map(|&pair| signed(pair)).peekable();
    let mut previous = guide.columns[start as usize];
    for position in start..end {
        let column = guide.columns[position as usize];
        let between = profile.count_between(previous, column);
        if (1..=MOST_COLUMNS_BETWEEN).contains(&between) {
            path.extend(profile.after(previous).take(between).map(|column| guided(column, GAP, row)));
        }
        match pairs.next_if(|pair| pair[1] == position) {
            Some([ours, _]) => row = ours + 1,
            None => row += !(first[1]..last[1]).contains(&position) as i32,
        }
        path.push(guided(column, guide.reference[position as usize], row));
        previous = column;
    }
    beyond(path, previous, row, false);
}

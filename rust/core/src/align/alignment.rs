//! Where a read lies on the reference, and how.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use super::scoring::Scoring;
use crate::io::Record;

/// Longer CIGARs are left out of a trace.
const MAX_SHOWN_STEPS: usize = 15;

/// A place for a read: where its first base lies, if it has no gap. Candidates sort by strand, contig and start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub reverse: bool,
    pub contig: usize,
    pub start: i64,
}

/// Numbered as in BAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Match = 0,
    Insertion = 1,
    Deletion = 2,
    SoftClip = 4,
    HardClip = 5,
}

/// One operation of a CIGAR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub op: Op,
    pub len: u32,
}

impl Step {
    /// The bases that it takes from the read and from the reference.
    #[inline(always)]
    pub fn consumes(self) -> (usize, i64) {
        let read = if self.op == Op::Deletion { 0 } else { self.len as usize };
        let reference = if matches!(self.op, Op::Match | Op::Deletion) { self.len as i64 } else { 0 };
        (read, reference)
    }

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(itoa::Buffer::new().format(self.len).as_bytes());
        out.push(b"MIDNSH"[self.op as usize]);
    }
}

/// A base of the read and the base of the contig that it faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub query: usize,
    pub target: i64,
}

/// Matches, insertions and deletions. Neighbouring steps always differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cigar(pub SmallVec<[Step; 4]>);

impl Cigar {
    #[inline]
    pub fn ungapped(len: usize) -> Self {
        let mut cigar = Self::default();
        cigar.push(Op::Match, len);
        cigar
    }

    #[inline]
    pub fn push(&mut self, op: Op, len: usize) {
        match self.0.last_mut() {
            Some(last) if last.op == op => last.len += len as u32,
            _ if len > 0 => self.0.push(Step { op, len: len as u32 }),
            _ => {}
        }
    }

    pub fn extend<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>) {
        steps.into_iter().for_each(|step| self.push(step.op, step.len as usize));
    }

    /// A gap at an end of an alignment is really a clip. Removes such gaps, and returns what they cost.
    pub fn trim_gaps(&mut self, from: &mut Point, to: &mut Point, scoring: &Scoring) -> i32 {
        let mut cost = 0;
        while let Some(&step) = self.0.last().filter(|step| step.op != Op::Match) {
            *to = Point { query: to.query - step.consumes().0, target: to.target - step.consumes().1 };
            cost += scoring.gap(step.len as usize);
            self.0.pop();
        }
        while let Some(&step) = self.0.first().filter(|step| step.op != Op::Match) {
            *from = Point { query: from.query + step.consumes().0, target: from.target + step.consumes().1 };
            cost += scoring.gap(step.len as usize);
            self.0.remove(0);
        }
        cost
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    pub contig: usize,
    pub reverse: bool,
    pub start: i64,
    /// Until `finish` splits it there, an alignment may run past the end of a circular contig.
    pub end: i64,
    /// The aligned part of the read, counted on the strand that aligns.
    pub query: Range<usize>,
    pub cigar: Cigar,
    pub score: i32,
    /// The score less the cost of clipped ends. It ranks a read's alignments.
    pub clipped_score: i32,
    pub edits: u32,
    pub lrd: u64,
    pub mapq: u8,
}

impl Alignment {
    /// Its strand, contig and start.
    #[inline(always)]
    pub fn place(&self) -> Candidate {
        Candidate { reverse: self.reverse, contig: self.contig, start: self.start }
    }

    /// Where the read's first base would lie if it were aligned like the first, or the last, aligned base.
    #[inline(always)]
    pub fn diagonals(&self) -> [i64; 2] {
        [self.start - self.query.start as i64, self.end - self.query.end as i64]
    }

    /// Each step, with the positions in read and reference at which it starts.
    #[inline(always)]
    pub fn steps(&self) -> impl Iterator<Item = (Step, usize, i64)> {
        self.cigar.0.iter().scan((self.query.start, self.start), |at, &step| {
            let (query, target) = *at;
            let (read, reference) = step.consumes();
            *at = (query + read, target + reference);
            Some((step, query, target))
        })
    }

    pub fn columns(&self) -> u64 {
        self.cigar.0.iter().map(|step| step.len as u64).sum()
    }

    /// The aligned part of a read of `len` bases, counted on the read as it was given.
    pub fn read_range(&self, len: usize) -> Range<usize> {
        on_strand(self.query.clone(), self.reverse, len)
    }

    /// The steps of the whole read, with its unaligned ends as `clip`.
    pub fn clipped_steps(&self, len: usize, clip: Op) -> impl Iterator<Item = Step> {
        let clip = move |len: usize| (len > 0).then_some(Step { op: clip, len: len as u32 });
        clip(self.query.start).into_iter().chain(self.cigar.0.iter().copied()).chain(clip(len - self.query.end))
    }
}

/// As a trace shows it.
impl fmt::Display for Alignment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.cigar.0.len() <= MAX_SHOWN_STEPS {
            let mut cigar = Vec::new();
            self.cigar.0.iter().for_each(|step| step.write(&mut cigar));
            write!(out, "{}", String::from_utf8_lossy(&cigar))?;
        } else {
            write!(out, "{} gaps", self.cigar.0.iter().filter(|step| step.op != Op::Match).count())?;
        }
        write!(out, " over bases {:?} of this strand of the read, score {}", self.query, self.score)?;
        if self.clipped_score < self.score && self.clipped_score > 0 {
            write!(out, " ({} with the cost of clipping)", self.clipped_score)?;
        }
        Ok(())
    }
}

/// A read with its alignments, the primary first.
pub struct MappedRead<'a> {
    pub read: Record<'a>,
    pub alignments: &'a [Alignment],
}

/// A range of a read of `len` bases, as the other strand counts it if `reverse`.
pub fn on_strand(range: Range<usize>, reverse: bool, len: usize) -> Range<usize> {
    if reverse { len - range.end..len - range.start } else { range }
}

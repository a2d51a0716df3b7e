//! Reads or pairs, in batches, from one file or two.

use std::collections::VecDeque;

use super::parameters::RUN;
use crate::align::output::fragment_name;
use crate::align::query::LONGEST_READ;
use crate::error::with_commas;
use crate::io::{Batch, Reader, Record};
use crate::{Error, Result};

/// The files that reads come from.
pub struct Layout {
    pub reads: Reader,
    pub mates: Option<Reader>,
    /// Whether `reads` alone holds pairs. By default its first names tell.
    pub interleaved: Option<bool>,
}

/// In a batch of pairs, mates are neighbours.
pub struct Fragments {
    reads: Reader,
    mates: Option<Reader>,
    paired: bool,
    pairs_read: u64,
    put_back: VecDeque<Batch>,
}

/// `fastq-dump --readids` and some older pipelines end names in `.1` and `.2`, or `_1` and `_2`.
fn are_mates(first: Record, second: Record) -> bool {
    fragment_name(first.name) == fragment_name(second.name)
        || matches!((first.name, second.name), ([a @ .., b'.' | b'_', b'1'], [b @ .., b'.' | b'_', b'2']) if a == b)
}

/// A few equal names may be duplicates. Many, all in twos, are not.
fn looks_interleaved(opening: &Batch) -> bool {
    let names: Vec<&[u8]> = opening.iter().map(|read| read.name).collect();
    let pairs = names.as_chunks::<2>().0;
    pairs.iter().all(|[first, second]| fragment_name(first) == fragment_name(second))
        && pairs.windows(2).all(|two| fragment_name(two[0][0]) != fragment_name(two[1][0]))
        && pairs.first().is_some_and(|[first, second]| pairs.len() >= RUN.min_interleaved_pairs || first != second)
}

impl Fragments {
    pub fn new(Layout { mut reads, mates, interleaved }: Layout) -> Result<Self> {
        let paired = mates.is_some() || interleaved.map_or_else(|| reads.opening().map(looks_interleaved), Ok)?;
        Ok(Self { reads, mates, paired, pairs_read: 0, put_back: VecDeque::new() })
    }

    pub fn are_paired(&self) -> bool {
        self.paired
    }

    pub fn notes(&self) -> Vec<String> {
        self.mates.iter().fold(self.reads.notes(), |notes, mates| [notes, mates.notes()].concat())
    }

    /// Shows the next batches to `look` until it returns false or `max_bytes` are held. `fill` gives them again.
    pub fn preview(&mut self, max_bytes: usize, mut look: impl FnMut(&Batch) -> Result<bool>) -> Result<()> {
        for number in 0..max_bytes.div_ceil(RUN.batch_bytes) {
            if number == self.put_back.len() {
                let mut batch = Batch::default();
                if !self.read(&mut batch)? {
                    break;
                }
                self.put_back.push_back(batch);
            }
            if !look(&self.put_back[number])? {
                break;
            }
        }
        Ok(())
    }

    /// Replaces `batch` with the next; false at the end.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        match self.put_back.pop_front() {
            Some(held) => *batch = held,
            None => return self.read(batch),
        }
        Ok(true)
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.paired {
            batch.clear();
            while batch.size() < RUN.batch_bytes && self.append_pair(batch)? {}
        } else {
            self.reads.fill(batch, RUN.batch_bytes)?;
        }
        if batch.letter_count() > LONGEST_READ
            && let Some(read) = batch.iter().find(|read| read.letters.len() > LONGEST_READ)
        {
            let cause = format!(
                "a read or contig to align may have {} bases at most. Split it",
                with_commas(LONGEST_READ as u64)
            );
            return Err(Error::in_record(self.reads.name(), format!("record {}", read.name_text()), cause));
        }
        Ok(!batch.is_empty())
    }

    fn append_pair(&mut self, batch: &mut Batch) -> Result<bool> {
        let has_first = self.reads.append(batch)?;
        let has_second = self.mates.as_mut().unwrap_or(&mut self.reads).append(batch)?;
        let (reads, mates) = (self.reads.name(), self.mates.as_ref().unwrap_or(&self.reads).name());
        if !has_first && !has_second {
            return Ok(false);
        }
        let last = batch.get(batch.len() - 1);
        if has_first && has_second {
            let first = batch.get(batch.len() - 2);
            if are_mates(first, last) {
                self.pairs_read += 1;
                return Ok(true);
            }
            let cause = format!("the mates are out of step: it is paired with {} of {reads}", first.name_text());
            return Err(Error::in_record(mates, format!("record {}", last.name_text()), cause));
        }
        let (short, long) = if has_first { (mates, reads) } else { (reads, mates) };
        let count = with_commas(self.pairs_read);
        let name = last.name_text();
        Err(Error::in_file(
            short,
            format!("it ends after {count} pairs, but {name} of {long} still needs a mate. Is the download complete?"),
        ))
    }
}

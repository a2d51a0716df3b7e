//! Gzip of any number of members, and whether BGZF is whole.
//!
//! BGZF that is cut between two blocks is still valid gzip. Only the empty block that should close it is missing.
//! Some sequencers leave that block out of whole FASTQ files too. Their last block holds what was left over, so it is
//! shorter than the others, while the last block of a cut file is as full as they are.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use flate2::bufread::GzDecoder;

/// What htslib puts in a block, to compare with where a file has no other.
const USUAL_BLOCK: usize = 0xFF00;
/// Writers that end each block with a record leave it short by up to one read, which is this share of it.
const ONE_READ: f64 = 0.02;

pub struct Gzip<R> {
    /// None after the last member.
    member: Option<GzDecoder<R>>,
    member_len: usize,
    /// The unpacked sizes of the BGZF blocks so far, without the empty ones.
    block_lens: Vec<usize>,
    first_byte: Option<u8>,
    lacks_closing_block: Arc<AtomicBool>,
}

impl<R: BufRead> Gzip<R> {
    /// `lacks_closing_block` is set at the end of FASTQ that has none, yet seems whole.
    pub fn new(packed: R, lacks_closing_block: Arc<AtomicBool>) -> Self {
        let member = Some(GzDecoder::new(packed));
        Self { member, member_len: 0, block_lens: Vec::new(), first_byte: None, lacks_closing_block }
    }

    fn next_member(&mut self) -> io::Result<()> {
        let Some(member) = &mut self.member else { return Ok(()) };
        let is_last = member.get_mut().fill_buf()?.is_empty();
        // The subfield that marks BGZF (SAM specification, 4.1).
        let is_bgzf = member.header().and_then(|header| header.extra()).is_some_and(|extra| extra.starts_with(b"BC"));
        let len = std::mem::take(&mut self.member_len);
        self.member = self.member.take().filter(|_| !is_last).map(|member| GzDecoder::new(member.into_inner()));
        if !is_bgzf || len == 0 {
            return Ok(());
        }
        if !is_last {
            self.block_lens.push(len);
        } else if self.first_byte == Some(b'@') && !is_full(len, &mut self.block_lens) {
            self.lacks_closing_block.store(true, Relaxed);
        } else {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

/// Whether a block is as full as the `others`. A few of those may be short, where lanes were joined.
fn is_full(len: usize, others: &mut [usize]) -> bool {
    let nearly = |full: usize| ((1.0 - ONE_READ) * full as f64) as usize;
    others.sort_unstable();
    let Some(&longest) = others.last() else { return len >= nearly(USUAL_BLOCK) };
    let median = others[others.len() / 2];
    let shortest_full = others[others.partition_point(|&other| other < nearly(median))];
    len >= shortest_full.min(median.saturating_sub(2 * (longest - median)))
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.member.as_mut().filter(|_| !buffer.is_empty()) {
            let count = member.read(buffer)?;
            if count > 0 {
                self.first_byte.get_or_insert(buffer[0]);
                self.member_len += count;
                return Ok(count);
            }
            self.next_member()?;
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_block_is_judged_by_the_others() {
        assert!(is_full(65_280, &mut [65_280, 900, 65_280]) && !is_full(65_279, &mut [65_280, 900, 65_280]));
        assert!(is_full(64_950, &mut [65_270, 65_010, 65_130]) && !is_full(60_000, &mut [65_270, 65_010, 65_130]));
        assert!(is_full(65_100, &mut []) && !is_full(30_000, &mut []));
    }
}

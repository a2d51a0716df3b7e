//! Splits a source into numbered lines without copying them.

use std::ops::Range;

use super::Source;
use crate::error::with_commas;
use crate::parallel::checkpoint;
use crate::{Error, Result};

/// Room for the longest record on one line.
pub const ANY_LINE: usize = 1 << 31;

/// A line ends at LF, CRLF or CR, and loses its trailing blanks.
pub struct Lines {
    source: Source,
    buffer: Vec<u8>,
    line: Range<usize>,
    unread: Range<usize>,
    number: u64,
    at_end: bool,
    held: bool,
}

impl Lines {
    pub fn new(source: Source) -> Self {
        Self { source, buffer: vec![0; 1 << 17], line: 0..0, unread: 0..0, number: 0, at_end: false, held: false }
    }

    #[inline]
    pub fn line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// Makes the next [`Self::advance`] stay on this line.
    pub fn hold(&mut self) {
        self.held = true;
    }

    /// Moves to the next line; false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        self.advance_within(|_| ANY_LINE)
    }

    /// The same, where `longest` tells from the start of a line how many bytes it may have.
    #[inline]
    pub fn advance_within(&mut self, longest: impl Fn(&[u8]) -> usize) -> Result<bool> {
        if std::mem::take(&mut self.held) {
            return Ok(true);
        }
        let mut searched = 0;
        let (len, ending) = loop {
            let unread = &self.buffer[self.unread.clone()];
            match memchr::memchr2(b'\n', b'\r', &unread[searched..]).map(|found| searched + found) {
                Some(len) if len + 1 < unread.len() || self.at_end => {
                    break (len, 1 + unread[len..].starts_with(b"\r\n") as usize);
                }
                None if self.at_end && unread.is_empty() => return Ok(false),
                None if self.at_end => break (unread.len(), 0),
                // A CR in the last byte may be the first half of a CRLF.
                found => searched = found.unwrap_or(unread.len()),
            }
            if searched > longest(unread) {
                break (searched, 0);
            }
            self.refill()?;
        };
        let start = self.unread.start;
        let longest = longest(&self.buffer[start..start + len]);
        if len > longest {
            return Err(self.too_long(longest));
        }
        let trimmed = self.buffer[start..start + len].iter().rposition(|byte| !matches!(byte, b' ' | b'\t'));
        self.line = start..trimmed.map_or(start, |last| start + last + 1);
        self.unread.start += len + ending;
        self.number += 1;
        Ok(true)
    }

    #[cold]
    fn too_long(&self, longest: usize) -> Error {
        let cause = format!("the line is longer than {} MiB", with_commas(longest as u64 >> 20));
        Error::in_record(self.source.name(), format!("line {}", self.number + 1), cause)
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        checkpoint()?;
        let kept = self.unread.len();
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
        }
        if kept == self.buffer.len() {
            let more = (kept / 2).min(1 << 26);
            self.buffer.try_reserve_exact(more)?;
            self.buffer.resize(kept + more, 0);
        }
        let added = self.source.read(&mut self.buffer[kept..])?;
        self.unread = 0..kept + added;
        self.at_end = added == 0;
        Ok(())
    }
}

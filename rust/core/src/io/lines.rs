//! Splits a source into numbered lines without copying them.

use std::ops::Range;

use super::{MAX_RECORD_LEN, Source};
use crate::parallel::checkpoint;
use crate::{Error, Result};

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
            self.refill()?;
        };
        let start = self.unread.start;
        let trimmed = self.buffer[start..start + len].iter().rposition(|byte| !matches!(byte, b' ' | b'\t'));
        self.line = start..trimmed.map_or(start, |last| start + last + 1);
        self.unread.start += len + ending;
        self.number += 1;
        Ok(true)
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        checkpoint()?;
        let kept = self.unread.len();
        if kept > MAX_RECORD_LEN {
            let line = format!("line {}", self.number + 1);
            return Err(Error::in_record(self.source.name(), line, "the line is longer than 2 GiB"));
        }
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
        }
        if kept == self.buffer.len() {
            self.buffer.resize(kept + kept / 2, 0);
        }
        let added = self.source.read(&mut self.buffer[kept..])?;
        self.unread = 0..kept + added;
        self.at_end = added == 0;
        Ok(())
    }
}

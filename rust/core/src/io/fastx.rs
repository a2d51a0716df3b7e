//! The grammar of FASTA and FASTQ. FASTQ follows Cock et al. (2010), doi:10.1093/nar/gkp1137.

use super::lines::{ANY_LINE, Lines};
use super::{Batch, MAX_RECORD_LEN, Source};
use crate::seq::Alphabet;
use crate::{Error, Result};

const LONGEST_HEADER: usize = 1 << 20;

pub struct FastxParser {
    file: String,
    lines: Lines,
    alphabet: Alphabet,
    /// `>` or `@`, once the first record has shown which.
    marker: Option<u8>,
    pub dropped_gaps: usize,
}

/// Joining files leaves their byte order marks in front of headers.
fn without_byte_order_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii_start()
}

/// Whether the text after `+` repeats a read's name. Trimmers and correctors change the comment or add a mate's
/// number in one of the two places only.
fn names_the_read(repeated: &[u8], name: &[u8]) -> bool {
    fn without_mate(name: &[u8]) -> &[u8] {
        name.strip_suffix(b"/1").or(name.strip_suffix(b"/2")).unwrap_or(name)
    }
    let first_word = repeated.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    first_word == name || without_mate(first_word) == name || first_word == without_mate(name)
}

impl FastxParser {
    pub fn new(source: Source, alphabet: Alphabet) -> Self {
        Self { file: source.name().into(), lines: Lines::new(source), alphabet, marker: None, dropped_gaps: 0 }
    }

    pub fn lacks_closing_block(&self) -> bool {
        self.lines.source().lacks_closing_block()
    }

    /// Appends the next record; false at the end.
    pub fn append(&mut self, batch: &mut Batch) -> Result<bool> {
        match self.append_title(batch)? {
            None => return Ok(false),
            Some(b'>') => self.append_fasta_body(batch)?,
            Some(_) => self.append_fastq_body(batch)?,
        }
        batch.close_record();
        Ok(true)
    }

    fn append_title(&mut self, batch: &mut Batch) -> Result<Option<u8>> {
        while self.lines.advance_within(|_| LONGEST_HEADER)? {
            let (marker, title) = match (without_byte_order_mark(self.lines.line()), self.marker) {
                ([], _) | ([b';' | b'#', ..], None) => continue,
                ([marker @ (b'>' | b'@'), title @ ..], expected) if expected.is_none_or(|e| e == *marker) => {
                    (*marker, title.trim_ascii_start())
                }
                (_, None) => return Err(self.error_here(batch, "expected a FASTA ('>') or FASTQ ('@') header")),
                (_, Some(_)) => return Err(self.error_here(batch, "expected the '@' header of the next read")),
            };
            if title.is_empty() {
                return Err(self.error_here(batch, "the header has no name"));
            }
            batch.titles.extend_from_slice(title);
            self.marker = Some(marker);
            return Ok(self.marker);
        }
        Ok(None)
    }

    fn append_fasta_body(&mut self, batch: &mut Batch) -> Result<()> {
        while self.lines.advance_within(|start| if start.starts_with(b">") { LONGEST_HEADER } else { ANY_LINE })? {
            match without_byte_order_mark(self.lines.line()) {
                [b'>', ..] => {
                    self.lines.hold();
                    break;
                }
                [b';', ..] => {}
                line => self.dropped_gaps += self.append_letters(self.alphabet, line, batch)?,
            }
        }
        Ok(())
    }

    fn append_letters(&self, alphabet: Alphabet, line: &[u8], batch: &mut Batch) -> Result<usize> {
        batch.letters.try_reserve(line.len())?;
        let gaps = alphabet.append(line, &mut batch.letters).map_err(|cause| self.error_here(batch, &cause))?;
        if batch.open_len() > MAX_RECORD_LEN {
            return Err(self.error_here(batch, "the record is longer than 2,147,483,647 letters. Split it"));
        }
        Ok(gaps)
    }

    fn append_fastq_body(&mut self, batch: &mut Batch) -> Result<()> {
        loop {
            self.advance_within_read(batch)?;
            let line = self.lines.line();
            if let [b'+', repeated @ ..] = line {
                if !repeated.is_empty() && !names_the_read(repeated, batch.open_name()) {
                    return Err(self.error_here(batch, "the '+' line names another read"));
                }
                break;
            }
            let before = batch.letters.len();
            if self.append_letters(self.alphabet, line, batch)? > 0 {
                // A dot or dash that has a quality is a base that the sequencer could not call.
                batch.letters.truncate(before);
                let called: Vec<u8> = line.iter().map(|&b| if b"-.~".contains(&b) { b'N' } else { b }).collect();
                self.append_letters(self.alphabet, &called, batch)?;
            }
        }
        while batch.qualities.len() < batch.letters.len() {
            self.advance_within_read(batch)?;
            let line = self.lines.line();
            let missing = batch.letters.len() - batch.qualities.len();
            if line.len() > missing {
                let (bases, so_far) = (batch.open_len(), batch.open_len() - missing);
                let count = if line[0] == b'@' && so_far > 0 { so_far } else { so_far + line.len() };
                return Err(self.error_here(batch, &format!("{bases} bases have {count} qualities")));
            }
            if line.iter().fold(0, |highest, byte| byte.wrapping_sub(b'!').max(highest)) > b'~' - b'!' {
                return Err(self.error_here(batch, "a quality is not a character from '!' to '~'"));
            }
            batch.qualities.extend_from_slice(line);
        }
        Ok(())
    }

    fn advance_within_read(&mut self, batch: &Batch) -> Result<()> {
        match self.lines.advance()? {
            true => Ok(()),
            false => Err(self.error_here(batch, "the file ends inside this read. Is the download complete?")),
        }
    }

    #[cold]
    fn error_here(&self, batch: &Batch, cause: &str) -> Error {
        let line = self.lines.number();
        let place = match batch.open_name() {
            [] => format!("line {line}"),
            name => format!("record {} (line {line})", String::from_utf8_lossy(name)),
        };
        Error::in_record(&self.file, place, cause)
    }
}

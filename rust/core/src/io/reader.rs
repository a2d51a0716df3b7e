//! Records from a file or from memory, normalised alike, with notes on what was changed.

use super::fastx::FastxParser;
use super::{Batch, Format, Record, Source};
use crate::error::with_commas;
use crate::seq::Alphabet;
use crate::{Error, Result};

/// A record that the caller already holds.
pub struct Given {
    pub name: String,
    pub letters: Vec<u8>,
}

enum RecordOrigin {
    File(FastxParser),
    Memory { records: std::vec::IntoIter<Given>, alphabet: Alphabet, dropped_gaps: usize },
}

pub struct Reader {
    name: String,
    origin: RecordOrigin,
    /// The first records, read ahead to learn the quality encoding, and how many of them are handed out.
    first_records: Option<(Batch, usize)>,
    phred64: bool,
    skipped: u64,
    first_skipped: Vec<String>,
}

const FIRST_RECORDS_SIZE: usize = 1 << 18;
/// Solexa scores go down to -5.
const LOWEST_PHRED64: u8 = b';';

impl Reader {
    pub fn new(source: Source, alphabet: Alphabet) -> Result<Self> {
        let name = source.name().to_owned();
        match source.format() {
            Format::Sequences | Format::Text => {
                Ok(Self::from_origin(name, RecordOrigin::File(FastxParser::new(source, alphabet))))
            }
            Format::Stored => Err(Error::in_file(&name, "this is a stored rankseq file, not FASTA or FASTQ")),
            other => Err(Error::in_file(&name, format!("this is {other:?}, not FASTA or FASTQ"))),
        }
    }

    /// `name` stands for the file in messages.
    pub fn from_memory(name: &str, records: Vec<Given>, alphabet: Alphabet) -> Self {
        Self::from_origin(name.into(), RecordOrigin::Memory { records: records.into_iter(), alphabet, dropped_gaps: 0 })
    }

    fn from_origin(name: String, origin: RecordOrigin) -> Self {
        Self { name, origin, first_records: None, phred64: false, skipped: 0, first_skipped: Vec::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_of_a_file(&self) -> bool {
        matches!(self.origin, RecordOrigin::File(_))
    }

    /// The refusal of a reference without a record.
    pub fn nothing_read(&self) -> Error {
        Error::in_file(&self.name, "it holds no sequence")
    }

    /// Replaces `batch` with records of about `size` bytes, at least one; false at the end.
    /// Empty records are skipped.
    pub fn fill(&mut self, batch: &mut Batch, size: usize) -> Result<bool> {
        self.fill_with(batch, size, |_| Ok(true))
    }

    /// The same, with only the records that `keep` accepts.
    pub fn fill_with(
        &mut self,
        batch: &mut Batch,
        size: usize,
        mut keep: impl FnMut(Record) -> Result<bool>,
    ) -> Result<bool> {
        batch.clear();
        while (batch.is_empty() || batch.size() < size) && self.append(batch)? {
            let last = batch.get(batch.len() - 1);
            if last.letters.is_empty() {
                self.skipped += 1;
                if self.first_skipped.len() < 3 {
                    self.first_skipped.push(last.name_text());
                }
                batch.truncate(batch.len() - 1);
            } else if !keep(last)? {
                batch.truncate(batch.len() - 1);
            }
        }
        Ok(!batch.is_empty())
    }

    /// Appends the next record, even an empty one; false at the end.
    pub fn append(&mut self, batch: &mut Batch) -> Result<bool> {
        let before = batch.qualities.len();
        self.opening()?;
        if let Some((first_records, taken)) =
            self.first_records.as_mut().filter(|(first_records, taken)| *taken < first_records.len())
        {
            if first_records.len() == 1 && batch.is_empty() {
                // It may be a whole chromosome.
                std::mem::swap(batch, first_records);
            } else {
                batch.push(first_records.get(*taken));
            }
            *taken += 1;
            if *taken >= first_records.len() {
                *first_records = Batch::default();
            }
        } else if !self.parse(batch)? {
            return Ok(false);
        }
        if self.phred64 {
            self.convert_qualities(batch, before)?;
        }
        Ok(true)
    }

    /// The first records, as they stand in the file. Valid until records are taken.
    pub fn opening(&mut self) -> Result<&Batch> {
        if self.first_records.is_none() {
            let mut first_records = Batch::default();
            while first_records.size() < FIRST_RECORDS_SIZE && self.parse(&mut first_records)? {}
            self.phred64 = is_surely_phred64(&first_records);
            self.first_records = Some((first_records, 0));
        }
        Ok(&self.first_records.get_or_insert_default().0)
    }

    fn parse(&mut self, batch: &mut Batch) -> Result<bool> {
        match &mut self.origin {
            RecordOrigin::File(parser) => parser.append(batch),
            RecordOrigin::Memory { records, alphabet, dropped_gaps } => {
                let Some(Given { name, letters }) = records.next() else { return Ok(false) };
                if name.trim_ascii().is_empty() {
                    return Err(Error::in_file(&self.name, "a record has no name"));
                }
                let refuse = |cause| Error::in_record(&self.name, format!("record {name}"), cause);
                *dropped_gaps += alphabet.append(&letters, &mut batch.letters).map_err(refuse)?;
                batch.titles.extend_from_slice(name.trim_ascii().as_bytes());
                batch.close_record();
                Ok(true)
            }
        }
    }

    fn convert_qualities(&self, batch: &mut Batch, from: usize) -> Result<()> {
        if batch.qualities[from..].iter().min().is_some_and(|&lowest| lowest < LOWEST_PHRED64) {
            let record = format!("record {}", batch.get(batch.len() - 1).name_text());
            let cause = "its qualities are Phred+33, but the first reads have Phred+64. Were two runs joined?";
            return Err(Error::in_record(&self.name, record, cause));
        }
        batch.qualities[from..].iter_mut().for_each(|quality| *quality = quality.saturating_sub(64) + 33);
        Ok(())
    }

    /// What the user should know if so many gaps were dropped.
    pub fn gap_note(&self, gaps: usize) -> Option<String> {
        (gaps > 0).then(|| format!("{}: dropped {} gap character(s)", self.name, with_commas(gaps as u64)))
    }

    /// What the user should know about the records read so far.
    pub fn notes(&self) -> Vec<String> {
        let gaps = match &self.origin {
            RecordOrigin::File(FastxParser { dropped_gaps, .. }) | RecordOrigin::Memory { dropped_gaps, .. } => {
                *dropped_gaps
            }
        };
        let lacks_closing_block = matches!(&self.origin, RecordOrigin::File(parser) if parser.lacks_closing_block());
        let unclosed = "it lacks BGZF's closing block. Some sequencers leave that out, and the file seems whole";
        let more = if self.skipped > self.first_skipped.len() as u64 { ", ..." } else { "" };
        let skipped = format!("{} empty record(s): {}{more}", with_commas(self.skipped), self.first_skipped.join(", "));
        [
            (self.skipped > 0, format!("skipped {skipped}")),
            (self.phred64, "converted Phred+64 qualities to Phred+33".into()),
            (lacks_closing_block, unclosed.into()),
        ]
        .into_iter()
        .filter_map(|(applies, note)| applies.then(|| format!("{}: {note}", self.name)))
        .chain(self.gap_note(gaps))
        .collect()
    }
}

/// As Phred+33, such qualities would all be 26 or more and reach 57 to 72, which no short-read sequencer
/// gives. HiFi reads do score that high, but they are long and go up to 93.
fn is_surely_phred64(first_records: &Batch) -> bool {
    let (lowest, highest) = (first_records.qualities.iter().min(), first_records.qualities.iter().max());
    lowest.is_some_and(|&lowest| lowest >= LOWEST_PHRED64)
        && highest.is_some_and(|highest| (b'Z'..=b'i').contains(highest))
        && first_records.iter().all(|read| read.letters.len() <= 310)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// Gives one byte at a time, as a slow pipe may.
    struct Trickle(std::vec::IntoIter<u8>);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            Ok(self.0.next().map(|byte| buffer[0] = byte).map_or(0, |()| 1))
        }
    }

    fn read(text: &[u8]) -> Result<Vec<String>> {
        let source = Source::from_stream("test".into(), Box::new(Trickle(Vec::from(text).into_iter())))?;
        let mut batch = Batch::default();
        Reader::new(source, Alphabet::Dna)?.fill(&mut batch, usize::MAX)?;
        let show = |r: Record| String::from_utf8_lossy(&[r.name, r.letters, r.qualities].join(&b' ')).into();
        Ok(batch.iter().map(show).collect())
    }

    #[test]
    fn line_ends_may_fall_between_reads_of_the_stream() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["@a x", "AC", "g.", "+", "@I", "+I", "", "@b", "U", "+b", "#"].repeat(3).join(end);
            assert_eq!(read(text.as_bytes()).unwrap(), ["a ACGN @I+I", "b T #"].repeat(3));
        }
    }

    #[test]
    fn old_qualities_are_converted_only_beyond_doubt() {
        assert_eq!(read(b"@a\nACG\n+\nB^h\n").unwrap(), ["a ACG #?I"]);
        assert_eq!(read(b"@a\nACG\n+\nFJJ\n").unwrap(), ["a ACG FJJ"]);
        assert_eq!(read(b"@a\nACG\n+\nB^~\n").unwrap(), ["a ACG B^~"]);
    }

    #[test]
    fn mangled_text_never_panics() {
        let mut rng = fastrand::Rng::with_seed(2);
        let refused = (0..2000)
            .filter(|_| read(&crate::simulate::random_text(&mut rng, b"@@>+\n\n\n\r AAC-;\xEF", 24)).is_err())
            .count();
        assert!((1..2000).contains(&refused));
    }
}

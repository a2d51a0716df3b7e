//! Named strings of any script, held whole: FASTA or FASTQ records, or one string a line.

use std::io::Cursor;

use super::{Batch, Format, Lines, MAX_TEXT_LEN, Names, Reader, Source};
use crate::seq::{Alphabet, Ragged};
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Texts {
    /// Code points.
    pub letters: Ragged<u32>,
    /// None where each string is its own name.
    pub names: Option<Vec<String>>,
}

impl Texts {
    pub fn name(&self, index: usize) -> String {
        self.names.as_ref().map_or_else(|| self.string(index), |names| names[index].clone())
    }

    pub fn string(&self, index: usize) -> String {
        self.letters.get(index).iter().filter_map(|&letter| char::from_u32(letter)).collect()
    }

    pub fn take(&self, indices: &[usize]) -> Self {
        let names = self.names.as_ref().map(|names| indices.iter().map(|&index| names[index].clone()).collect());
        Self { letters: indices.iter().map(|&index| self.letters.get(index).iter().copied()).collect(), names }
    }

    /// The strings, and notes on what was changed. With `distinct`, records that share a name are refused.
    pub fn read(source: Source, distinct: bool) -> Result<(Self, Vec<String>)> {
        if source.format() != Format::Text {
            return Self::from_records(Reader::new(source, Alphabet::Text)?, distinct);
        }
        let file = source.name().to_owned();
        let bytes = source.read_to_end(MAX_TEXT_LEN)?;
        let is_fasta = is_meant_as_fasta(&bytes);
        let source = Source::from_stream(file.clone(), Box::new(Cursor::new(bytes)))?;
        if is_fasta {
            return Self::from_records(Reader::new(source, Alphabet::Text)?, distinct);
        }
        let mut lines = Lines::new(source);
        let mut texts = Self::default();
        while lines.advance()? {
            let line = decode(lines.line(), &file, || format!("line {}", lines.number()))?;
            let line = line.trim_start_matches('\u{FEFF}').trim();
            if !line.is_empty() {
                texts.letters.try_reserve(line.len())?;
                texts.letters.push(line.chars().map(u32::from));
            }
        }
        Ok((texts, Vec::new()))
    }

    pub fn from_records(mut reader: Reader, distinct: bool) -> Result<(Self, Vec<String>)> {
        let mut batch = Batch::default();
        let mut letters = Ragged::default();
        let mut names = Vec::new();
        let mut seen = distinct.then(Names::default);
        while reader.fill(&mut batch, 1 << 20)? {
            for record in batch.iter() {
                let place = || format!("record {}", record.name_text());
                let text = decode(record.letters, reader.name(), place)?;
                let is_dna = (text.contains('U') || !text.is_ascii()) && Alphabet::is_mostly_dna(record.letters);
                if let Some(stray) = text.chars().take_while(|_| is_dna).find(|letter| !letter.is_ascii()) {
                    return Err(Error::in_record(reader.name(), place(), format!("{stray:?} is not a DNA base")));
                }
                seen.as_mut().map_or(Ok(()), |seen| seen.add_unless_read(reader.name(), record))?;
                letters.try_reserve(text.len())?;
                letters.push(text.chars().map(|letter| if is_dna && letter == 'U' { 'T' } else { letter } as u32));
                names.push(record.name_text());
            }
        }
        Ok((Self { letters, names: Some(names) }, reader.notes()))
    }
}

/// Whether a header comes first, or later with a sequence below it, as when the first header has been lost.
fn is_meant_as_fasta(bytes: &[u8]) -> bool {
    let lines = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let mut lines = lines.filter(|line| !matches!(line, [] | [b'#' | b';', ..]));
    let is_sequence =
        |line: &[u8]| line.len() >= 30 && line.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-');
    lines.next().is_some_and(|first| first.starts_with(b">"))
        || memchr::memchr(b'>', bytes).is_some()
            && lines.clone().zip(lines.skip(1)).any(|(line, next)| line.starts_with(b">") && is_sequence(next))
}

fn decode<'a>(bytes: &'a [u8], file: &str, place: impl FnOnce() -> String) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| Error::in_record(file, place(), "the text is not UTF-8. Save it as that"))
}

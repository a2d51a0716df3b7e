//! Named strings of any script, held whole: FASTA or FASTQ records, or one string a line.

use std::io::Cursor;

use super::{Batch, Format, Lines, Reader, Source};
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

    /// The strings, and notes on what was mended.
    pub fn read(source: Source) -> Result<(Self, Vec<String>)> {
        if source.format() != Format::Text {
            return Self::from_records(Reader::new(source, Alphabet::Text)?);
        }
        let (file, bytes) = (source.name().to_owned(), source.read_to_end()?);
        let mut lines = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
        let is_fasta = matches!(lines.find(|line| !matches!(line, [] | [b'#' | b';', ..])), Some([b'>', ..]));
        let source = Source::from_stream(file.clone(), Box::new(Cursor::new(bytes)))?;
        if is_fasta {
            return Self::from_records(Reader::new(source, Alphabet::Text)?);
        }
        let (mut lines, mut texts) = (Lines::new(source), Self::default());
        while lines.advance()? {
            let line = decode(lines.line(), &file, || format!("line {}", lines.number()))?;
            let line = line.trim_start_matches('\u{FEFF}').trim();
            if !line.is_empty() {
                texts.letters.push(line.chars().map(u32::from));
            }
        }
        Ok((texts, Vec::new()))
    }

    pub fn from_records(mut reader: Reader) -> Result<(Self, Vec<String>)> {
        let (mut batch, mut letters, mut names) = (Batch::default(), Ragged::default(), Vec::new());
        while reader.fill(&mut batch, 1 << 20)? {
            for record in batch.iter() {
                let text = decode(record.letters, reader.name(), || format!("record {}", record.name_text()))?;
                let is_rna = text.contains('U') && Alphabet::is_mostly_dna(record.letters);
                letters.push(text.chars().map(|letter| if is_rna && letter == 'U' { 'T' } else { letter } as u32));
                names.push(record.name_text());
            }
        }
        Ok((Self { letters, names: Some(names) }, reader.notes()))
    }
}

fn decode<'a>(bytes: &'a [u8], file: &str, place: impl FnOnce() -> String) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| Error::in_record(file, place(), "the text is not UTF-8. Save it as that"))
}

//! Opens a file or pipe once, unpacks it if its first bytes say so, and tells its format.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;

use super::unpack::{Stream, unpack};
use crate::error::with_commas;
use crate::parallel::checkpoint;
use crate::{Error, Result, store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// FASTA or FASTQ.
    Sequences,
    /// Any other text.
    Text,
    GenBank,
    Embl,
    /// One of our own stored files.
    Stored,
}

pub struct Source {
    name: String,
    format: Format,
    compressed: bool,
    stream: Stream,
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const WEB_PAGES: [&[u8]; 3] = [b"<!doctype", b"<html", b"<?xml"];

impl Source {
    /// The path `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, file) = if path == Path::new("-") {
            ("standard input".into(), io::stdin().as_fd().try_clone_to_owned().map(File::from))
        } else {
            (path.display().to_string(), File::open(path))
        };
        let file = file.map_err(|error| unreadable(&name, &error))?;
        Self::from_stream(name, Box::new(file))
    }

    pub fn from_stream(name: String, stream: Stream) -> Result<Self> {
        let (head, compressed, stream) = unpack(stream).map_err(|error| unreadable(&name, &error))?;
        if head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF") {
            return Err(Error::in_file(&name, "the text is UTF-16. Save it as UTF-8"));
        }
        let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head).to_vec();
        let format = match head.trim_ascii_start() {
            text if text.starts_with(store::MAGIC) => Format::Stored,
            text if text.starts_with(b"LOCUS ") => Format::GenBank,
            text if text.starts_with(b"ID   ") => Format::Embl,
            text if text.starts_with(b"BAM\x01") || text.starts_with(b"BCF\x02") => {
                return Err(Error::in_file(&name, "BAM and BCF are not read. Use `samtools fastq` or `bcftools view`"));
            }
            text if text.contains(&0) => {
                return Err(Error::in_file(&name, "this is binary data or UTF-16, not text in UTF-8"));
            }
            text if WEB_PAGES.iter().any(|start| text.to_ascii_lowercase().starts_with(start)) => {
                return Err(Error::in_file(&name, "this is HTML or XML. Did a download fail?"));
            }
            [b'>' | b'@', ..] => Format::Sequences,
            // An old FASTA comment, unless it is the empty corner of a table.
            [b';', rest @ ..] if !rest.iter().take_while(|&&byte| byte != b'\n').any(|&byte| byte == b';') => {
                Format::Sequences
            }
            _ => Format::Text,
        };
        Ok(Self { name, format, compressed, stream: Box::new(Cursor::new(head).chain(stream)) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn is_compressed(&self) -> bool {
        self.compressed
    }

    /// Reads some bytes; none only at the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            match self.stream.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result.map_err(|error| unreadable(&self.name, &error)),
            }
        }
    }

    /// All of it, unless that is more than `most` bytes.
    pub fn read_to_end(mut self, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while (&mut self.stream)
            .take(1 << 24)
            .read_to_end(&mut bytes)
            .map_err(|error| unreadable(&self.name, &error))?
            > 0
        {
            checkpoint()?;
            if bytes.len() > most {
                return Err(Error::in_file(
                    &self.name,
                    format!("it is larger than {} MiB", with_commas(most as u64 >> 20)),
                ));
            }
        }
        Ok(bytes)
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    let cause = match error.kind() {
        ErrorKind::UnexpectedEof => "the compressed data is truncated. Is the download complete?".into(),
        ErrorKind::OutOfMemory => "there is not enough memory to read it".into(),
        ErrorKind::NotFound => "there is no such file".into(),
        _ if error.raw_os_error().is_some() => format!("it cannot be read: {}", error.kind()),
        _ => format!("the compressed data is damaged ({error})"),
    };
    Error::in_file(name, cause)
}

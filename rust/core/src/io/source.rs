//! Opens a file or pipe once, unpacks it if its first bytes say so, and tells its format.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;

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

type Stream = Box<dyn Read + Send + Sync>;

pub struct Source {
    name: String,
    format: Format,
    compressed: bool,
    stream: Stream,
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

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
            text if text.contains(&0) => {
                return Err(Error::in_file(&name, "this is binary data or UTF-16, not text in UTF-8"));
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

    pub fn read_to_end(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream.read_to_end(&mut bytes).map_err(|error| unreadable(&self.name, &error))?;
        Ok(bytes)
    }
}

/// The first unpacked bytes, whether the stream was compressed, and the rest of it.
fn unpack(mut stream: Stream) -> io::Result<(Vec<u8>, bool, Stream)> {
    let head = read_head(&mut stream)?;
    let packed = |stream: Stream| BufReader::with_capacity(1 << 17, Cursor::new(head.clone()).chain(stream));
    let mut unpacked: Stream = match head[..] {
        [0x1F, 0x8B, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(packed(stream))),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(packed(stream))),
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed(stream)))
        }
        // The second is a skippable frame, with which pzstd starts.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(packed(stream))?)
        }
        _ => return Ok((head, false, stream)),
    };
    Ok((read_head(&mut unpacked)?, true, unpacked))
}

fn read_head(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(32).read_to_end(&mut head)?;
    Ok(head)
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    let cause = match error.kind() {
        ErrorKind::UnexpectedEof => "the compressed data is truncated. Is the download complete?".into(),
        ErrorKind::NotFound => "there is no such file".into(),
        _ if error.raw_os_error().is_some() => format!("it cannot be read: {}", error.kind()),
        _ => format!("the compressed data is damaged ({error})"),
    };
    Error::in_file(name, cause)
}

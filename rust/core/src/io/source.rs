//! Opens a file or pipe once, unpacks it if its first bytes say so, and tells its format.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::format::{Format, PHYLIP_HEAD_LEN, phylip_columns};
use super::unpack::{Stream, Unpacked, unpack};
use crate::error::with_commas;
use crate::parallel::checkpoint;
use crate::{Error, Result};

pub struct Source {
    name: String,
    format: Format,
    compressed: bool,
    lacks_closing_block: Arc<AtomicBool>,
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
        let Unpacked { head, mut rest, was_compressed, lacks_closing_block } =
            unpack(stream).map_err(|error| unreadable(&name, &error))?;
        let mut head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head).to_vec();
        if phylip_columns(&head).is_some() {
            (&mut rest).take(PHYLIP_HEAD_LEN).read_to_end(&mut head).map_err(|error| unreadable(&name, &error))?;
        }
        let format = Format::of(&head).map_err(|cause| Error::in_file(&name, cause))?;
        let stream = Box::new(Cursor::new(head).chain(rest));
        Ok(Self { name, format, compressed: was_compressed, lacks_closing_block, stream })
    }

    /// Whether this is BGZF FASTQ that seems whole but has no closing block. It is known once all has been read.
    pub fn lacks_closing_block(&self) -> bool {
        self.lacks_closing_block.load(Relaxed)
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
        _ if error.raw_os_error() == Some(libc::EBADF) => "it is closed".into(),
        _ if error.raw_os_error().is_some() => format!("it cannot be read: {}", error.kind()),
        _ => format!("the compressed data is damaged ({error})"),
    };
    Error::in_file(name, cause)
}

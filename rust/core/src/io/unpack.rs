//! Decompression, chosen by a stream's first bytes.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::gzip::Gzip;

pub type Stream = Box<dyn Read + Send + Sync>;

/// Enough to tell a compression or a format, and so little that a slow pipe does not hold it up.
const HEAD_LEN: u64 = 32;

pub struct Unpacked {
    /// The first unpacked bytes.
    pub head: Vec<u8>,
    pub rest: Stream,
    pub was_compressed: bool,
    /// Known once the stream has been read to its end.
    pub lacks_closing_block: Arc<AtomicBool>,
}

pub fn unpack(mut stream: Stream) -> io::Result<Unpacked> {
    let head = read_head(&mut stream)?;
    let lacks_closing_block = Arc::new(AtomicBool::new(false));
    let packed = |stream: Stream| BufReader::with_capacity(1 << 17, Cursor::new(head.clone()).chain(stream));
    let mut rest: Stream = match head[..] {
        [0x1F, 0x8B, ..] => Box::new(Gzip::new(packed(stream), lacks_closing_block.clone())),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(packed(stream))),
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed(stream)))
        }
        // The second is zstd's skippable block, with which pzstd starts.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(packed(stream))?)
        }
        _ => return Ok(Unpacked { head, rest: stream, was_compressed: false, lacks_closing_block }),
    };
    Ok(Unpacked { head: read_head(&mut rest)?, rest, was_compressed: true, lacks_closing_block })
}

fn read_head(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(HEAD_LEN).read_to_end(&mut head)?;
    Ok(head)
}

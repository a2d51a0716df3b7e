//! Decompression, chosen by a stream's first bytes.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;

pub type Stream = Box<dyn Read + Send + Sync>;

/// The first unpacked bytes, whether the stream was compressed, and the rest of it.
pub fn unpack(mut stream: Stream) -> io::Result<(Vec<u8>, bool, Stream)> {
    let head = read_head(&mut stream)?;
    let packed = |stream: Stream| BufReader::with_capacity(1 << 17, Cursor::new(head.clone()).chain(stream));
    let mut unpacked: Stream = match head[..] {
        [0x1F, 0x8B, ..] => Box::new(Gzip { decoder: MultiGzDecoder::new(packed(stream)), first: None }),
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

/// BGZF that is cut between two blocks is still whole gzip. Only the empty block that should close it is missing.
struct Gzip<R> {
    decoder: MultiGzDecoder<R>,
    first: Option<u8>,
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A block's extra field ends in its size less 1 (SAM specification, 4.1).
        const EMPTY: u16 = 27;
        let count = self.decoder.read(buffer)?;
        self.first = self.first.or(buffer[..count].first().copied());
        // Some sequencers' FASTQ lacks the closing block. A cut shows there anyway, unless it falls between reads.
        let has_ended = count == 0 && !buffer.is_empty() && self.first != Some(b'@');
        match self.decoder.header().and_then(|header| header.extra()) {
            Some(&[b'B', b'C', 2, 0, low, high]) if has_ended && u16::from_le_bytes([low, high]) != EMPTY => {
                Err(ErrorKind::UnexpectedEof.into())
            }
            _ => Ok(count),
        }
    }
}

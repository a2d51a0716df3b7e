//! Stored files: typed arrays that are written once and then memory-mapped.
//!
//! All integers are little-endian. A file is
//!
//! 1. a header: [`MAGIC`], 8 bytes that name the kind, then as `u64`s the format version, the number of
//!    sections and the byte length of each;
//! 2. the sections, each starting at a multiple of 64 bytes;
//! 3. a CRC-32 for each 4 MiB block of the header and of each section, padding included.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;

use crate::parallel::checkpoint;
use crate::{Error, Result};

pub const MAGIC: &[u8; 8] = b"RANKSEQ\0";
const ALIGNMENT: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
const CHECKED_BLOCK: usize = 4 << 20;

const _: () = assert!(cfg!(target_endian = "little"), "stored arrays are mapped as they are");

/// What a file holds, and the newest version of that format.
pub struct Kind<'a> {
    pub tag: &'a [u8; 8],
    pub version: u64,
    pub description: &'a str,
}

/// A read-only array, in memory of its own or in a mapped file.
#[derive(Clone)]
pub struct Array<T> {
    map: Arc<Mmap>,
    bytes: Range<usize>,
    item: PhantomData<T>,
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: both constructors keep `bytes` inside the map and start it on a 64-byte boundary, and
        // every bit pattern is a valid `Pod`. The checked cast would cost more than a look-up does.
        unsafe {
            std::slice::from_raw_parts(
                self.map.as_ptr().add(self.bytes.start).cast(),
                self.bytes.len() / size_of::<T>(),
            )
        }
    }
}

/// A zeroed array under construction. It asks for huge pages, which spare random look-ups most TLB misses.
pub struct ArrayMut<T> {
    map: MmapMut,
    bytes: Range<usize>,
    item: PhantomData<T>,
}

impl<T: Pod> ArrayMut<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let size = len * size_of::<T>();
        let page = if size > HUGE_PAGE / 4 { HUGE_PAGE } else { ALIGNMENT };
        let map = MmapMut::map_anon(size.next_multiple_of(page) + page)?;
        #[cfg(target_os = "linux")]
        let _only_a_hint = map.advise(memmap2::Advice::HugePage);
        let start = map.as_ptr().align_offset(page);
        Ok(Self { map, bytes: start..start + size, item: PhantomData })
    }

    pub fn copy_of(items: &[T]) -> Result<Self> {
        let mut array = Self::zeroed(items.len())?;
        array.copy_from_slice(items);
        Ok(array)
    }

    pub fn freeze(self) -> Result<Array<T>> {
        Ok(Array { map: Arc::new(self.map.make_read_only()?), bytes: self.bytes, item: PhantomData })
    }
}

impl<T: Pod> Deref for ArrayMut<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.bytes.clone()])
    }
}

impl<T: Pod> DerefMut for ArrayMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[self.bytes.clone()])
    }
}

/// A vector of zeros, or an error if there is no memory for it. Huge pages spare its first use most page faults.
pub fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut items = bytemuck::try_zeroed_vec::<T>(len).map_err(|()| std::io::Error::from(ErrorKind::OutOfMemory))?;
    #[cfg(target_os = "linux")]
    if size_of_val(&items[..]) >= 2 * HUGE_PAGE {
        let pages = bytemuck::cast_slice_mut::<T, u8>(&mut items);
        let skipped = pages.as_ptr().align_offset(HUGE_PAGE);
        // SAFETY: the range lies within the vector, and this advice changes no byte of it.
        let _only_a_hint =
            unsafe { libc::madvise(pages[skipped..].as_mut_ptr().cast(), pages.len() - skipped, libc::MADV_HUGEPAGE) };
    }
    Ok(items)
}

pub fn write(out: impl Write, kind: &Kind, sections: &[&[u8]]) -> Result<()> {
    let numbers = [kind.version, sections.len() as u64].into_iter().chain(sections.iter().map(|s| s.len() as u64));
    let header: Vec<u8> = MAGIC.iter().chain(kind.tag).copied().chain(numbers.flat_map(u64::to_le_bytes)).collect();
    let mut out = BufWriter::new(out);
    let mut checksums = Vec::new();
    for block in [&header[..]].iter().chain(sections).flat_map(|section| section.chunks(CHECKED_BLOCK)) {
        checkpoint()?;
        let padding = &[0; ALIGNMENT][..block.len().next_multiple_of(ALIGNMENT) - block.len()];
        let mut checksum = crc32fast::Hasher::new();
        for bytes in [block, padding] {
            checksum.update(bytes);
            out.write_all(bytes)?;
        }
        checksums.extend(checksum.finalize().to_le_bytes());
    }
    out.write_all(&checksums)?;
    Ok(out.flush()?)
}

/// A stored file whose checksums hold. Its sections are taken in the order in which they were written.
pub struct Stored {
    file: String,
    map: Arc<Mmap>,
    sections: std::vec::IntoIter<Range<usize>>,
}

impl Stored {
    pub fn open(path: &Path, kind: &Kind) -> Result<Self> {
        let file = path.display().to_string();
        let refuse = |cause: String| Error::in_file(&file, cause);
        if path == Path::new("-") || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refuse(format!("{} must be a plain file, since it is memory-mapped", kind.description)));
        }
        // SAFETY: we replace stored files by renaming and never write into them, so mapped bytes stay put.
        let map = File::open(path).and_then(|opened| unsafe { Mmap::map(&opened) });
        let map = map.map_err(|error| refuse(format!("it cannot be read: {}", error.kind())))?;
        if !map.starts_with(&[*MAGIC, *kind.tag].concat()) {
            return Err(refuse(format!("this is not {}, or it is compressed or damaged", kind.description)));
        }
        if let Some(version) = header_number(&map, 0).filter(|&version| version as u64 > kind.version) {
            let newest = kind.version;
            return Err(refuse(format!(
                "it has format version {version}, newer than this rankseq's {newest}. Upgrade rankseq"
            )));
        }
        let sections = checked_sections(&map).ok_or_else(|| damaged(&file))?;
        Ok(Self { file, map: Arc::new(map), sections: sections.into_iter() })
    }

    pub fn array<T: Pod>(&mut self) -> Result<Array<T>> {
        let bytes = self.sections.next().filter(|bytes| bytes.len() % size_of::<T>() == 0);
        Ok(Array { map: self.map.clone(), bytes: bytes.ok_or_else(|| self.damaged())?, item: PhantomData })
    }

    /// A section of exactly `N` items.
    pub fn fixed<T: Pod, const N: usize>(&mut self) -> Result<[T; N]> {
        self.array()?[..].try_into().map_err(|_| self.damaged())
    }

    /// A section of text, as its lines.
    pub fn lines(&mut self) -> Result<Vec<String>> {
        let bytes = self.array::<u8>()?;
        Ok(str::from_utf8(&bytes).map_err(|_| self.damaged())?.lines().map(String::from).collect())
    }

    pub fn damaged(&self) -> Error {
        damaged(&self.file)
    }
}

fn damaged(file: &str) -> Error {
    Error::in_file(file, "the file is damaged or truncated. Copy or build it again")
}

fn header_number(bytes: &[u8], index: usize) -> Option<usize> {
    Some(u64::from_le_bytes(*bytes.get(16 + 8 * index..)?.first_chunk()?) as usize)
}

fn checked_sections(bytes: &[u8]) -> Option<Vec<Range<usize>>> {
    let count = header_number(bytes, 1).filter(|&count| count < bytes.len() / 8)?;
    let lengths = (0..count).map(|section| header_number(bytes, 2 + section));
    let (mut sections, mut blocks, mut end) = (Vec::new(), Vec::new(), 0);
    for len in [Some(32 + 8 * count)].into_iter().chain(lengths) {
        let len = len.filter(|&len| len <= bytes.len())?;
        let padded = len.next_multiple_of(ALIGNMENT);
        blocks.extend(bytes.get(end..end + padded)?.chunks(CHECKED_BLOCK));
        sections.push(end..end + len);
        end += padded;
    }
    let checksums: Vec<u32> = blocks.into_par_iter().map(crc32fast::hash).collect();
    (bytes[end..] == *bytemuck::cast_slice::<_, u8>(&checksums)).then(|| sections.split_off(1))
}

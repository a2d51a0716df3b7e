//! Stored files: typed arrays with checksums.
//!
//! All integers are little-endian. A file is
//!
//! 1. a header: [`MAGIC`], 8 bytes that name the kind, then as `u64`s the format version, the number of
//!    sections and the byte length of each;
//! 2. the sections, each starting at a multiple of 64 bytes;
//! 3. a CRC-32 for each 4 MiB block of the header and of each section, padding included.
//!
//! Opening reads only the header and the checksums. A block is copied into the process's own memory when it is asked
//! for, and is verified there. The file is never mapped, since `cp` over a mapped file would change the bytes under a
//! running job, or end it with SIGBUS. So what has been read stays right, and what is read later is right or an error.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::os::unix::fs::FileExt;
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
/// A block is read in pieces of this size, so that each is still in the cache when it is summed.
const READ_SIZE: usize = 256 << 10;
/// The magic number, the kind, the version and the number of sections.
const FIXED_HEADER: usize = 32;
/// Far more than any kind has. It keeps a damaged count from asking for much memory.
const MOST_SECTIONS: usize = 1 << 20;

const _: () = assert!(cfg!(target_endian = "little"), "stored arrays are read as they are");

/// What a file holds, and the newest version of that format.
pub struct Kind<'a> {
    pub tag: &'a [u8; 8],
    pub version: u64,
    pub description: &'a str,
}

/// A read-only array whose clones share its memory.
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
        // SAFETY: `ArrayMut::zeroed` keeps `bytes` inside the map and starts it on a 64-byte boundary, and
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
    let lens: Vec<usize> = sections.iter().map(|section| section.len()).collect();
    let mut writer = Writer::new(out, kind, &lens)?;
    sections.iter().try_for_each(|section| writer.write(section))?;
    writer.finish()
}

/// Writes a file whose sections need not be in memory at once.
pub struct Writer<W: Write> {
    out: BufWriter<W>,
    checksums: Vec<u8>,
}

/// A section may be written in parts of this many items that are made of 64-bit words. Each part is whole blocks.
pub const PART: usize = CHECKED_BLOCK / 8;

impl<W: Write> Writer<W> {
    /// `lens` are the bytes of each section.
    pub fn new(out: W, kind: &Kind, lens: &[usize]) -> Result<Self> {
        let numbers = [kind.version, lens.len() as u64].into_iter().chain(lens.iter().map(|&len| len as u64));
        let header: Vec<u8> = MAGIC.iter().chain(kind.tag).copied().chain(numbers.flat_map(u64::to_le_bytes)).collect();
        let mut writer = Self { out: BufWriter::new(out), checksums: Vec::new() };
        writer.write(&header)?;
        Ok(writer)
    }

    /// The next section, or the next [`PART`] of one.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        for block in bytes.chunks(CHECKED_BLOCK) {
            checkpoint()?;
            let padding = &[0; ALIGNMENT][..block.len().next_multiple_of(ALIGNMENT) - block.len()];
            let mut checksum = crc32fast::Hasher::new();
            for bytes in [block, padding] {
                checksum.update(bytes);
                self.out.write_all(bytes)?;
            }
            self.checksums.extend(checksum.finalize().to_le_bytes());
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.write_all(&self.checksums)?;
        Ok(self.out.flush()?)
    }
}

/// An open stored file. Its sections are taken in the order in which they were written.
pub struct Stored {
    file: Arc<OpenFile>,
    version: u64,
    sections: std::vec::IntoIter<Extent>,
}

struct OpenFile {
    name: String,
    handle: File,
    /// Of every block, as they were when the file was opened.
    checksums: Vec<u32>,
}

/// Where a section lies in its file, in bytes.
#[derive(Clone, Copy)]
struct Extent {
    start: usize,
    len: usize,
    first_block: usize,
}

impl Extent {
    fn padded_len(self) -> usize {
        self.len.next_multiple_of(ALIGNMENT)
    }

    fn followed_by(self, len: usize) -> Self {
        let first_block = self.first_block + self.len.div_ceil(CHECKED_BLOCK);
        Self { start: self.start + self.padded_len(), len, first_block }
    }
}

impl Stored {
    pub fn open(path: &Path, kind: &Kind) -> Result<Self> {
        let name = path.display().to_string();
        let refuse = |cause: String| Error::in_file(&name, cause);
        let unreadable = |error: std::io::Error| refuse(format!("it cannot be read: {}", error.kind()));
        if path == Path::new("-") || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refuse(format!("{} must be a plain file, since it is read in parts", kind.description)));
        }
        let handle = File::open(path).map_err(unreadable)?;
        let size = handle.metadata().map_err(unreadable)?.len() as usize;
        let mut file = OpenFile { name: name.clone(), handle, checksums: Vec::new() };
        if size < 16 || file.items::<[u8; 8]>(0, 2)? != [*MAGIC, *kind.tag] {
            return Err(refuse(format!("this is not {}, or it is compressed or damaged", kind.description)));
        }
        let version = file.items::<u64>(16, 1)?[0];
        if version > kind.version {
            let newest = kind.version;
            return Err(refuse(format!(
                "it has format version {version}, newer than this rankseq's {newest}. Upgrade rankseq"
            )));
        }
        let mut extents = file.read_layout(size)?.into_iter();
        let file = Arc::new(file);
        if let Some(header) = extents.next() {
            Section::<u8> { file: file.clone(), extent: header, item: PhantomData }.to_vec()?;
        }
        Ok(Self { file, version, sections: extents })
    }

    /// The format version that the file was written in.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn sections_left(&self) -> usize {
        self.sections.len()
    }

    /// The next section, of which nothing is read yet.
    pub fn section<T: Pod>(&mut self) -> Result<Section<T>> {
        let extent = self.sections.next().filter(|extent| extent.len % size_of::<T>() == 0);
        Ok(Section { file: self.file.clone(), extent: extent.ok_or_else(|| self.damaged())?, item: PhantomData })
    }

    /// The whole of the next section.
    pub fn array<T: Pod>(&mut self) -> Result<Array<T>> {
        let section = self.section()?;
        section.read(0..section.len())
    }

    /// A section of exactly `N` items.
    pub fn fixed<T: Pod, const N: usize>(&mut self) -> Result<[T; N]> {
        self.section()?.to_vec()?.try_into().map_err(|_| self.damaged())
    }

    /// A section of text, as its lines.
    pub fn lines(&mut self) -> Result<Vec<String>> {
        let bytes = self.section::<u8>()?.to_vec()?;
        Ok(str::from_utf8(&bytes).map_err(|_| self.damaged())?.lines().map(String::from).collect())
    }

    pub fn damaged(&self) -> Error {
        self.file.damaged()
    }
}

impl OpenFile {
    fn damaged(&self) -> Error {
        Error::in_file(
            &self.name,
            "the file is damaged or truncated, or it changed while in use. Copy or build it again",
        )
    }

    fn read_at(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        self.handle.read_exact_at(bytes, start as u64).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => self.damaged(),
            kind => Error::in_file(&self.name, format!("it cannot be read: {kind}")),
        })
    }

    /// Items that no checksum has vouched for yet.
    fn items<T: Pod>(&self, start: usize, count: usize) -> Result<Vec<T>> {
        let mut items = zeroed_vec(count)?;
        self.read_at(start, bytemuck::cast_slice_mut(&mut items))?;
        Ok(items)
    }

    /// Reads the checksums of a file of `size` bytes, and returns where the header and each section lie.
    fn read_layout(&mut self, size: usize) -> Result<Vec<Extent>> {
        let count = self.items::<u64>(FIXED_HEADER - 8, 1)?[0] as usize;
        if count > MOST_SECTIONS {
            return Err(self.damaged());
        }
        let mut last = Extent { start: 0, len: FIXED_HEADER + 8 * count, first_block: 0 };
        let mut extents = vec![last];
        for len in self.items::<u64>(FIXED_HEADER, count)? {
            if len as usize > size || last.start > size {
                return Err(self.damaged());
            }
            last = last.followed_by(len as usize);
            extents.push(last);
        }
        let Extent { start, first_block: blocks, .. } = last.followed_by(0);
        if start + 4 * blocks != size {
            return Err(self.damaged());
        }
        self.checksums = self.items(start, blocks)?;
        Ok(extents)
    }

    /// Verifies one block of a section, and fills `out` with that block's bytes from `skipped` on.
    fn read_block(&self, section: Extent, block: usize, skipped: usize, out: &mut [u8]) -> Result<()> {
        let mut at = section.start + block * CHECKED_BLOCK;
        let end = (at + CHECKED_BLOCK).min(section.start + section.padded_len());
        let mut before = vec![0; skipped];
        let mut after = vec![0; end - at - skipped - out.len()];
        let mut checksum = crc32fast::Hasher::new();
        for piece in [&mut before[..], out, &mut after[..]].into_iter().flat_map(|part| part.chunks_mut(READ_SIZE)) {
            self.read_at(at, piece)?;
            checksum.update(piece);
            at += piece.len();
        }
        if checksum.finalize() == self.checksums[section.first_block + block] { Ok(()) } else { Err(self.damaged()) }
    }
}

/// An array in a stored file. Reading a part of it costs only the blocks that hold that part.
#[derive(Clone)]
pub struct Section<T> {
    file: Arc<OpenFile>,
    extent: Extent,
    item: PhantomData<T>,
}

impl<T: Pod> Section<T> {
    pub fn len(&self) -> usize {
        self.extent.len / size_of::<T>()
    }

    pub fn is_empty(&self) -> bool {
        self.extent.len == 0
    }

    pub fn read(&self, items: Range<usize>) -> Result<Array<T>> {
        let mut array = ArrayMut::zeroed(items.len().min(self.len() + 1))?;
        self.read_into(items.start, &mut array)?;
        array.freeze()
    }

    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = zeroed_vec(self.len())?;
        self.read_into(0, &mut items)?;
        Ok(items)
    }

    /// Fills `out` with the items from `first` on. Asking for more than there are means that the file is damaged.
    pub fn read_into(&self, first: usize, out: &mut [T]) -> Result<()> {
        if first.saturating_add(out.len()) > self.len() {
            return Err(self.file.damaged());
        }
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(out);
        let mut at = first * size_of::<T>();
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let len = rest.len().min(CHECKED_BLOCK - at % CHECKED_BLOCK);
            let (part, later) = rest.split_at_mut(len);
            parts.push((at, part));
            rest = later;
            at += len;
        }
        let Self { file, extent, .. } = self;
        parts.into_par_iter().try_for_each(|(at, part)| {
            checkpoint()?;
            file.read_block(*extent, at / CHECKED_BLOCK, at % CHECKED_BLOCK, part)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KIND: Kind = Kind { tag: b"TESTFILE", version: 1, description: "a test file" };
    const PER_BLOCK: usize = CHECKED_BLOCK / 4;

    /// A file with an empty section, and one of the numbers from 0 that fills two blocks and a bit.
    fn stored_numbers(name: &str) -> (Stored, File) {
        let path = std::env::temp_dir().join(format!("rankseq-{name}-{}", std::process::id()));
        let numbers: Vec<u32> = (0..2 * PER_BLOCK as u32 + 5).collect();
        let file = File::create(&path).unwrap();
        write(&file, &KIND, &[&[], bytemuck::cast_slice(&numbers)]).unwrap();
        let mut stored = Stored::open(&path, &KIND).unwrap();
        std::fs::remove_file(path).unwrap();
        assert!(stored.array::<u8>().unwrap().is_empty());
        (stored, file)
    }

    #[test]
    fn any_part_of_a_section_can_be_read() {
        let section = stored_numbers("parts").0.section::<u32>().unwrap();
        let len = section.len();
        for part in [0..0, 3..9, PER_BLOCK - 1..PER_BLOCK + 1, 7..len, len - 1..len] {
            assert!(section.read(part.clone()).unwrap().iter().map(|&number| number as usize).eq(part));
        }
        assert!(section.read(0..len + 1).is_err() && section.read(0..usize::MAX).is_err());
    }

    #[test]
    fn a_file_that_changes_while_open_gives_the_old_values_or_an_error() {
        let (mut stored, file) = stored_numbers("changes");
        let section = stored.section::<u32>().unwrap();
        let whole = section.read(0..section.len()).unwrap();
        file.write_all_at(b"x", CHECKED_BLOCK as u64 + 999).unwrap();
        assert!(section.read(PER_BLOCK..PER_BLOCK + 1).is_err());
        assert_eq!(section.read(5..7).unwrap()[..], [5, 6]);
        file.set_len(0).unwrap();
        assert!(section.read(5..7).is_err());
        assert!(whole.iter().copied().eq(0..whole.len() as u32));
    }
}

//! Records stored back to back, so that reading allocates nothing per record.

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(super) titles: Vec<u8>,
    pub(super) letters: Vec<u8>,
    pub(super) qualities: Vec<u8>,
    ends: Vec<Ends>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Ends {
    name: usize,
    title: usize,
    letters: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The header up to its first blank.
    pub name: &'a [u8],
    pub title: &'a [u8],
    pub letters: &'a [u8],
    /// Phred+33, or empty where the input has none.
    pub qualities: &'a [u8],
}

impl Record<'_> {
    pub fn name_text(&self) -> String {
        String::from_utf8_lossy(self.name).into_owned()
    }
}

fn name_len(title: &[u8]) -> usize {
    memchr::memchr2(b' ', b'\t', title).unwrap_or(title.len())
}

impl Batch {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The letters of all records together.
    pub fn letter_count(&self) -> usize {
        self.letters.len()
    }

    /// Roughly the bytes that the records take.
    pub fn size(&self) -> usize {
        self.letters.len() + self.titles.len() + size_of_val(&self.ends[..])
    }

    #[inline]
    pub fn get(&self, index: usize) -> Record<'_> {
        let start = index.checked_sub(1).map_or_else(Ends::default, |previous| self.ends[previous]);
        let end = self.ends[index];
        Record {
            name: &self.titles[start.title..end.name],
            title: &self.titles[start.title..end.title],
            letters: &self.letters[start.letters..end.letters],
            qualities: self.qualities.get(start.letters..end.letters).unwrap_or_default(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        let end = self.last_ends();
        self.titles.truncate(end.title);
        self.letters.truncate(end.letters);
        self.qualities.truncate(end.letters);
    }

    pub fn push(&mut self, record: Record) {
        self.titles.extend_from_slice(record.title);
        self.letters.extend_from_slice(record.letters);
        self.qualities.extend_from_slice(record.qualities);
        self.close_record();
    }

    fn last_ends(&self) -> Ends {
        self.ends.last().copied().unwrap_or_default()
    }

    /// The title of the record that is still being appended.
    pub(super) fn open_title(&self) -> &[u8] {
        &self.titles[self.last_ends().title..]
    }

    pub(super) fn open_name(&self) -> &[u8] {
        &self.open_title()[..name_len(self.open_title())]
    }

    pub(super) fn open_len(&self) -> usize {
        self.letters.len() - self.last_ends().letters
    }

    pub(super) fn close_record(&mut self) {
        let name = self.last_ends().title + self.open_name().len();
        self.ends.push(Ends { name, title: self.titles.len(), letters: self.letters.len() });
    }
}

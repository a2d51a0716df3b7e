//! Rows of any length, stored back to back.

use std::collections::TryReserveError;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Ragged<T> {
    pub items: Vec<T>,
    starts: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: vec![0] }
    }
}

impl<T> Ragged<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[T] {
        &self.items[self.span(row)]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Makes room for one more row of `len` items, where input decides how many there will be.
    pub fn try_reserve(&mut self, len: usize) -> Result<(), TryReserveError> {
        self.items.try_reserve(len).and(self.starts.try_reserve(1))
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len());
    }
}

impl<T, Row: IntoIterator<Item = T>> FromIterator<Row> for Ragged<T> {
    fn from_iter<Rows: IntoIterator<Item = Row>>(rows: Rows) -> Self {
        let mut ragged = Self::default();
        rows.into_iter().for_each(|row| ragged.push(row));
        ragged
    }
}

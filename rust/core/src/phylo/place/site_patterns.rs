//! An alignment as its distinct columns, so that pruning does each only once.

use rustc_hash::FxHashMap;

use crate::seq::UNKNOWN;

pub struct SitePatterns {
    tips: usize,
    /// Pattern by pattern, a code for each tip.
    codes: Vec<u8>,
    /// For each pattern, how many columns have it, and the first of them.
    pub counts: Vec<u32>,
    pub first_columns: Vec<u32>,
    /// For each column.
    pub pattern_of: Vec<u32>,
}

impl SitePatterns {
    /// `rows` has the codes of each tip, in the order of the tree.
    pub fn new(rows: &[impl AsRef<[u8]>]) -> Self {
        // Rows are turned into columns this many at a time, so that the writes stay in the cache.
        const TILE: usize = 64;
        let tips = rows.len();
        let mut codes = vec![UNKNOWN; tips * rows[0].as_ref().len()];
        for (tile, columns) in codes.chunks_mut(TILE * tips).enumerate() {
            for (tip, row) in rows.iter().enumerate() {
                let slots = columns[tip..].iter_mut().step_by(tips);
                slots.zip(&row.as_ref()[tile * TILE..]).for_each(|(slot, &code)| *slot = code);
            }
        }
        let mut numbers = FxHashMap::<&[u8], u32>::default();
        let mut patterns = Self { tips, codes: vec![], counts: vec![], first_columns: vec![], pattern_of: vec![] };
        for (column, own) in (0..).zip(codes.chunks(tips)) {
            let pattern = *numbers.entry(own).or_insert_with(|| {
                patterns.codes.extend_from_slice(own);
                patterns.counts.push(0);
                patterns.first_columns.push(column);
                patterns.counts.len() as u32 - 1
            });
            patterns.counts[pattern as usize] += 1;
            patterns.pattern_of.push(pattern);
        }
        patterns
    }

    pub fn codes(&self, pattern: usize) -> &[u8] {
        &self.codes[pattern * self.tips..][..self.tips]
    }

    /// For each pattern, how many tips have A, C, G, T and no base.
    pub fn compositions(&self) -> Vec<[u32; 5]> {
        let count = |codes: &[u8], code: usize| codes.iter().map(|&own| (own == code as u8) as u32).sum();
        self.codes.chunks(self.tips).map(|codes| std::array::from_fn(|code| count(codes, code))).collect()
    }

    /// For each column the commonest code, which is `UNKNOWN` if most tips have no base.
    pub fn consensus(&self) -> Vec<u8> {
        let commonest = |counts: [u32; 5]| (0..=UNKNOWN).max_by_key(|&code| counts[code as usize]).unwrap_or(UNKNOWN);
        let by_pattern: Vec<u8> = self.compositions().into_iter().map(commonest).collect();
        self.pattern_of.iter().map(|&pattern| by_pattern[pattern as usize]).collect()
    }
}

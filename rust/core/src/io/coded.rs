//! A table of few distinct cells, such as genotype calls, as a code for each cell and the text of each code.
//!
//! Python then has only the distinct texts to interpret, however large the table is.

use rustc_hash::FxHashMap;

/// A byte a cell for as long as there are at most 256 distinct cells.
pub enum Codes {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

pub struct CodedCells {
    codes: Codes,
    words: Vec<String>,
    /// The codes of cells of up to two bytes, by those bytes. Nearly all calls are that short.
    short: Vec<u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    row: Vec<u32>,
}

const UNSEEN: u32 = u32::MAX;

impl Default for CodedCells {
    fn default() -> Self {
        Self {
            codes: Codes::Narrow(Vec::new()),
            words: Vec::new(),
            short: vec![UNSEEN; 3 << 16],
            long: FxHashMap::default(),
            row: Vec::new(),
        }
    }
}

impl CodedCells {
    /// Appends the cells of a row, which are split by tabs.
    pub fn add_row(&mut self, row: &str) -> crate::Result<()> {
        self.row.clear();
        for cell in row.as_bytes().split(|&byte| byte == b'\t') {
            let code = self.code_of(cell);
            self.row.push(code);
        }
        if let Codes::Narrow(codes) = &self.codes
            && self.words.len() > 256
        {
            self.codes = Codes::Wide(codes.iter().map(|&code| code.into()).collect());
        }
        match &mut self.codes {
            Codes::Narrow(codes) => {
                codes.try_reserve(self.row.len())?;
                codes.extend(self.row.iter().map(|&code| code as u8));
            }
            Codes::Wide(codes) => {
                codes.try_reserve(self.row.len())?;
                codes.extend_from_slice(&self.row);
            }
        }
        Ok(())
    }

    #[inline]
    fn code_of(&mut self, cell: &[u8]) -> u32 {
        let code = match *cell {
            [] => &mut self.short[0],
            [only] => &mut self.short[1 << 16 | only as usize],
            [first, second] => &mut self.short[2 << 16 | (first as usize) << 8 | second as usize],
            _ => match self.long.get(cell) {
                Some(&code) => return code,
                None => self.long.entry(cell.into()).or_insert(UNSEEN),
            },
        };
        if *code == UNSEEN {
            *code = self.words.len() as u32;
            self.words.push(String::from_utf8_lossy(cell).into());
        }
        *code
    }

    /// The codes, row after row, and the text of each.
    pub fn finish(self) -> (Codes, Vec<String>) {
        (self.codes, self.words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_give_the_cells_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for distinct in [3, 256, 257, 5000] {
            let cell = |number: usize| if number == 0 { String::new() } else { number.to_string() };
            let rows: Vec<Vec<String>> =
                (0..50).map(|_| (0..80).map(|_| cell(rng.usize(..distinct))).collect()).collect();
            let mut coded = CodedCells::default();
            rows.iter().for_each(|row| coded.add_row(&row.join("\t")).unwrap());
            let (codes, words) = coded.finish();
            let cells: Vec<&str> = match codes {
                Codes::Narrow(codes) => codes.iter().map(|&code| &words[code as usize][..]).collect(),
                Codes::Wide(codes) => codes.iter().map(|&code| &words[code as usize][..]).collect(),
            };
            assert_eq!(cells, rows.concat());
        }
    }
}

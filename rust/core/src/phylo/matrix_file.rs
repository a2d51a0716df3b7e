//! Reads a distance matrix straight into a triangle.

use rustc_hash::FxHashMap;

use super::matrix::{Triangle, agreed, check_names};
use crate::io::{Lines, Source};
use crate::{Error, Result};

const LONGEST_LINE: usize = 64 << 20;

impl Triangle {
    /// Reads a square table with a header, split by tabs, commas or semicolons, or PHYLIP, square or lower.
    pub fn read(source: Source) -> Result<(Vec<String>, Self)> {
        let mut table = TableReader { file: source.name().into(), lines: Lines::new(source) };
        let header = table.next_line()?.ok_or_else(|| Error::in_file(&table.file, "the file is empty"))?;
        let separator = ['\t', ';', ','].into_iter().find(|&separator| header.trim().contains(separator));
        let taxa = header.trim().parse().ok().filter(|_| separator.is_none());
        let (names, triangle) = match (taxa, separator) {
            (Some(taxa), _) => table.phylip(taxa)?,
            (_, Some(separator)) => table.square(&header, separator)?,
            _ => return Err(table.fault("expected FASTA, or a distance matrix as TSV or PHYLIP")),
        };
        if table.next_line()?.is_some() {
            return Err(
                table.fault(&format!("there are more than the {} rows that the first line announces", names.len()))
            );
        }
        Ok((names, triangle))
    }
}

struct TableReader {
    file: String,
    lines: Lines,
}

impl TableReader {
    /// Skips comments, and rows of nothing but separators.
    fn next_line(&mut self) -> Result<Option<String>> {
        while self.lines.advance_within(|_| LONGEST_LINE)? {
            let line = str::from_utf8(self.lines.line()).map_err(|_| self.fault("the text is not UTF-8"))?;
            if !line.starts_with("# ")
                && line.contains(|symbol: char| !symbol.is_whitespace() && !",;".contains(symbol))
            {
                return Ok(Some(line.into()));
            }
        }
        Ok(None)
    }

    fn row(&mut self) -> Result<String> {
        self.next_line()?.ok_or_else(|| self.fault("the matrix ends before its last row"))
    }

    fn square(&mut self, header: &str, separator: char) -> Result<(Vec<String>, Triangle)> {
        let mut line = self.row()?;
        // The corner above the row names may be left out, as R does.
        let (mut names, width) = (cells(header, separator), cells(&line, separator).len());
        if names.len() == width {
            names.remove(0);
        }
        let names: Vec<String> = names.into_iter().map(String::from).collect();
        let mut triangle = Triangle::zeroed(names.len())?;
        check_names(&self.file, &names)?;
        let mut unread: FxHashMap<&str, usize> = names.iter().map(|name| &name[..]).zip(0..).collect();
        let mut is_read = vec![false; names.len()];
        for number in 0..names.len() {
            if number > 0 {
                line = self.row()?;
            }
            let cells = cells(&line, separator);
            let Some(row) = unread.remove(&cells[0][..]).filter(|_| cells.len() == names.len() + 1) else {
                let expected = format!("another of the header's names, and {} distances", names.len());
                return Err(self.fault(&format!(
                    "expected {expected}, but found {} and {}",
                    cells[0],
                    cells.len() - 1
                )));
            };
            self.store(&mut triangle, row, cells[1..].iter().map(|cell| &cell[..]), |column| is_read[column])?;
            is_read[row] = true;
        }
        Ok((names, triangle))
    }

    fn phylip(&mut self, taxa: usize) -> Result<(Vec<String>, Triangle)> {
        let (mut names, mut triangle, mut square) = (Vec::new(), Triangle::zeroed(taxa)?, false);
        for row in 0..taxa {
            let mut line = self.row()?;
            let mut count = line.split_whitespace().count() - 1;
            square |= row == 0 && count > 0;
            let expected = if square { taxa } else { row };
            // PHYLIP's own programs wrap long rows.
            while count < expected {
                let more = self.row()?;
                count += more.split_whitespace().count();
                line = line + " " + &more;
            }
            if count > expected {
                return Err(self.fault(&format!("expected a name without blanks and {expected} distances")));
            }
            let mut words = line.split_whitespace();
            names.extend(words.next().map(String::from));
            self.store(&mut triangle, row, words, |column| square && column < row)?;
        }
        check_names(&self.file, &names)?;
        Ok((names, triangle))
    }

    fn store<'a>(
        &self,
        triangle: &mut Triangle,
        row: usize,
        cells: impl Iterator<Item = &'a str>,
        has_mirror: impl Fn(usize) -> bool,
    ) -> Result<()> {
        for (column, cell) in cells.enumerate() {
            let value = cell.parse().or_else(|_| cell.replace(',', ".").parse());
            let value: f64 = value.map_err(|_| self.fault(&format!("{cell:?} is not a number")))?;
            if column == row && value.abs() > 1e-6 {
                return Err(self.fault("the diagonal is not 0. Are these similarities?"));
            } else if column != row {
                let mirror = if has_mirror(column) { triangle.get(row, column) as f64 } else { value };
                triangle.set(row, column, agreed(value, mirror).map_err(|cause| self.fault(&cause))?);
            }
        }
        Ok(())
    }

    fn fault(&self, cause: &str) -> Error {
        Error::in_record(&self.file, format!("line {}", self.lines.number()), cause)
    }
}

/// The cells of a line, without quotes, surrounding blanks or empty cells at the end.
fn cells(line: &str, separator: char) -> Vec<std::borrow::Cow<'_, str>> {
    // A quote counts only in a cell that opens with one.
    let (mut opening, mut quoted) = (None, false);
    let at_separator = |symbol: char| {
        opening = opening.or((symbol != ' ').then_some(symbol));
        quoted ^= symbol == '"' && opening == Some('"');
        let ends = symbol == separator && !quoted;
        opening = opening.filter(|_| !ends);
        ends
    };
    let cells = line.trim_end_matches([separator, ' ']).split(at_separator).map(str::trim);
    cells
        .map(|cell| {
            cell.strip_prefix('"')
                .and_then(|cell| cell.strip_suffix('"'))
                .map_or(cell.into(), |cell| cell.replace("\"\"", "\"").into())
        })
        .collect()
}

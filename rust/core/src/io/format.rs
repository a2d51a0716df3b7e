//! What the first bytes of a file say about its format.

use crate::store;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// FASTA or FASTQ.
    Sequences,
    GenBank,
    Embl,
    /// An alignment. A PHYLIP matrix of distances is `Text`.
    Phylip,
    Clustal,
    Stockholm,
    /// Trees, an alignment or both.
    Nexus,
    Vcf,
    Bcf,
    /// PLINK's binary genotypes.
    PlinkBed,
    /// Any other text.
    Text,
    /// One of our own stored files.
    Stored,
}

/// The bytes that tell a PHYLIP alignment from a table, whose first line may be two numbers too.
pub const PHYLIP_HEAD_LEN: u64 = 1024;
/// PHYLIP writes letters in groups of ten.
const PHYLIP_GROUP: usize = 10;
const VCF_STARTS: [&[u8]; 2] = [b"##fileformat=VCF", b"#CHROM\tPOS\tID\tREF\tALT\tQUAL"];
const WEB_PAGES: [&[u8]; 3] = [b"<!doctype", b"<html", b"<?xml"];
const CLUSTAL_HEADERS: [&[u8]; 8] =
    [b"CLUSTAL ", b"CLUSTALW", b"CLUSTAL\n", b"MUSCLE (", b"PROBCONS ", b"MSAPROBS ", b"Kalign (", b"Biopython 1."];

impl Format {
    /// The format, or why such a file is never read.
    pub(super) fn of(head: &[u8]) -> Result<Self, &'static str> {
        let text = head.trim_ascii_start();
        let lower_case = text.to_ascii_lowercase();
        Ok(match text {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => return Err("the text is UTF-16. Save it as UTF-8"),
            _ if text.starts_with(store::MAGIC) => Self::Stored,
            _ if text.starts_with(b"LOCUS ") => Self::GenBank,
            _ if text.starts_with(b"ID   ") => Self::Embl,
            _ if VCF_STARTS.iter().any(|start| text.starts_with(start)) => Self::Vcf,
            _ if text.starts_with(b"BCF\x02") => Self::Bcf,
            [0x6C, 0x1B, 0 | 1, ..] => Self::PlinkBed,
            _ if text.starts_with(b"BAM\x01") => return Err("BAM is not read. Use `samtools fastq`"),
            _ if text.starts_with(b"PK\x03\x04") => return Err("this is binary data: a zip archive. Unpack it first"),
            _ if text.contains(&0) => return Err("this is binary data or UTF-16, not text in UTF-8"),
            _ if WEB_PAGES.iter().any(|start| lower_case.starts_with(start)) => {
                return Err("this is HTML or XML. Did a download fail?");
            }
            [b'>' | b'@', ..] => Self::Sequences,
            // An old FASTA comment, unless it is the empty corner of a table.
            [b';', rest @ ..] if !rest.iter().take_while(|&&byte| byte != b'\n').any(|&byte| byte == b';') => {
                Self::Sequences
            }
            _ if lower_case.starts_with(b"#nexus") => Self::Nexus,
            _ if text.starts_with(b"# STOCKHOLM") => Self::Stockholm,
            _ if CLUSTAL_HEADERS.iter().any(|start| text.starts_with(start)) => Self::Clustal,
            _ if is_phylip_alignment(text) => Self::Phylip,
            _ => Self::Text,
        })
    }
}

/// The number of columns, if the first line is PHYLIP's: two counts, and perhaps letters for options.
pub(super) fn phylip_columns(head: &[u8]) -> Option<usize> {
    let line = head.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next()?;
    let mut words = str::from_utf8(line).ok()?.split_ascii_whitespace();
    let mut count = || words.next()?.parse::<usize>().ok().filter(|&count| count > 0);
    let columns = count().and(count())?;
    words.all(|word| word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_uppercase())).then_some(columns)
}

/// Whether the first record ends in letters of a sequence. Its name may have a line to itself.
fn is_phylip_alignment(text: &[u8]) -> bool {
    let Some(columns) = phylip_columns(text) else { return false };
    let ends_in_letters = |line: &[u8]| {
        let symbols = line.iter().rev().filter(|byte| !byte.is_ascii_whitespace());
        symbols.take_while(|byte| byte.is_ascii_alphabetic() || b"-?.*~".contains(byte)).count()
            >= columns.min(PHYLIP_GROUP)
    };
    let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<&[u8]> = lines.skip(1).take(3).collect();
    (1..=lines.len()).any(|count| ends_in_letters(&lines[..count].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_of_numbers_are_not_alignments() {
        for text in [" 2 12\nHomo sap 1ACGTAC GTAC--\n", "2 4 I\r\na ACGT\r\n", "2 12\n\nseq1\nACGTACGTACGT"] {
            assert_eq!(Format::of(text.as_bytes()), Ok(Format::Phylip), "{text}");
        }
        for text in ["\t1\t2\n1\t0\t0.1\n", "2\na 0 1\nb 1 0\n", "2019 2020\nlongest_line 1.5 NA\n"] {
            assert_eq!(Format::of(text.as_bytes()), Ok(Format::Text), "{text}");
        }
    }
}

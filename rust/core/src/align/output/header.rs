//! The SAM header.

use std::io::Write;

use crate::align::aligner::Aligner;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadGroup {
    pub id: String,
    fields: Vec<String>,
}

impl ReadGroup {
    /// Takes a header line as bwa and minimap2 do: tabs may be typed as `\t`. `@RG` may be left out.
    ///
    /// ```
    /// let group = rankseq_core::align::output::ReadGroup::parse(r"@RG\tID:lane1\tSM:B73").unwrap();
    /// assert_eq!(group.id, "lane1");
    /// ```
    pub fn parse(line: &str) -> Result<Self> {
        let line = line.replace(r"\t", "\t");
        let fields: Vec<String> = line.strip_prefix("@RG\t").unwrap_or(&line).split('\t').map(String::from).collect();
        let is_field = |field: &String| {
            matches!(field.as_bytes(), [a, b, b':', _, ..] if a.is_ascii_alphabetic() && b.is_ascii_alphanumeric())
                && !field.contains(char::is_control)
                && fields.iter().filter(|other| other.as_bytes().starts_with(&field.as_bytes()[..3])).count() == 1
        };
        match fields.iter().find_map(|field| field.strip_prefix("ID:")) {
            Some(id) if fields.iter().all(is_field) => Ok(Self { id: id.into(), fields }),
            _ => Err(Error::Usage(
                r"a read group needs an ID and distinct TAG:value fields, as in '@RG\tID:lane1\tSM:B73'".into(),
            )),
        }
    }
}

pub fn text(aligner: &Aligner, read_group: Option<&ReadGroup>, command_line: Option<&str>) -> Result<Vec<u8>> {
    let mut text = b"@HD\tVN:1.6\tSO:unsorted\tGO:query\n".to_vec();
    for (contig, &circular) in aligner.index.reference.contigs.iter().zip(&aligner.circular) {
        // In a record, `*` means no contig and `=` the same contig.
        if matches!(&contig.name[..], "*" | "=") || contig.name.contains(char::is_control) {
            return Err(Error::in_record(
                "the reference",
                format!("record {:?}", contig.name),
                "SAM cannot hold this name",
            ));
        }
        writeln!(text, "@SQ\tSN:{}\tLN:{}{}", contig.name, contig.len, if circular { "\tTP:circular" } else { "" })?;
    }
    if let Some(group) = read_group {
        writeln!(text, "@RG\t{}", group.fields.join("\t"))?;
    }
    write!(text, "@PG\tID:rankseq\tPN:rankseq\tVN:{}", env!("CARGO_PKG_VERSION"))?;
    if let Some(command_line) = command_line {
        write!(text, "\tCL:{}", command_line.replace(char::is_control, " "))?;
    }
    text.push(b'\n');
    Ok(text)
}

//! PAF records.

use super::record::{Tags, push_measures, push_number};
use super::sam::TextTags;
use crate::align::alignment::Alignment;
use crate::index::Reference;
use crate::io::Record;

pub fn write(read: Record, alignment: &Alignment, reference: &Reference, out: &mut Vec<u8>) {
    let push_columns = |out: &mut Vec<u8>, numbers: &[u64]| {
        for &number in numbers {
            out.push(b'\t');
            push_number(out, number);
        }
    };
    let contig = &reference.contigs[alignment.contig];
    let range = alignment.read_range(read.letters.len());
    out.extend_from_slice(read.name);
    push_columns(out, &[read.letters.len(), range.start, range.end].map(|number| number as u64));
    out.extend_from_slice(if alignment.reverse { b"\t-\t" } else { b"\t+\t" });
    out.extend_from_slice(contig.name.as_bytes());
    push_columns(out, &[contig.len as u64, alignment.start as u64, alignment.end as u64]);
    push_columns(out, &[alignment.columns() - alignment.edits as u64, alignment.columns(), alignment.mapq as u64]);
    push_measures::<TextTags>(alignment, out);
    out.extend_from_slice(b"\ttp:A:P");
    TextTags::text(b"cg", out, |out| alignment.cigar.0.iter().for_each(|step| step.write(out)));
    out.push(b'\n');
}

//! BAM records, before compression.

use super::record::{SamRecord, Tags};
use crate::align::alignment::Step;
use crate::index::Reference;

struct BinaryTags;

impl Tags for BinaryTags {
    fn integer(tag: &[u8; 2], value: i64, out: &mut Vec<u8>) {
        out.extend_from_slice(tag);
        match value {
            0..256 => out.extend_from_slice(&[b'C', value as u8]),
            _ => out.extend([if value < 0 { b'i' } else { b'I' }].into_iter().chain((value as u32).to_le_bytes())),
        }
    }

    fn text(tag: &[u8; 2], out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        out.extend_from_slice(&[tag[0], tag[1], b'Z']);
        write(out);
        out.push(0);
    }
}

fn push_u32(out: &mut Vec<u8>, number: usize) {
    out.extend_from_slice(&(number as u32).to_le_bytes());
}

pub fn header(text: &[u8], reference: &Reference) -> Vec<u8> {
    let mut plain = b"BAM\x01".to_vec();
    push_u32(&mut plain, text.len());
    plain.extend_from_slice(text);
    push_u32(&mut plain, reference.contigs.len());
    for contig in &reference.contigs {
        push_u32(&mut plain, contig.name.len() + 1);
        plain.extend(contig.name.bytes().chain([0]));
        push_u32(&mut plain, contig.len);
    }
    plain
}

/// The smallest bin of the BAI scheme that holds the range. Past 2^29 the field is unused, and overflows.
fn bin(start: i64, end: i64) -> u16 {
    let level = [14, 17, 20, 23, 26].into_iter().find(|shift| start >> shift == (end - 1) >> shift);
    level.map_or(0, |shift| (((1 << (29 - shift)) - 1) / 7 + (start >> shift)) as u16)
}

/// The four-bit code of each letter, by its low five bits.
const NIBBLES: [u8; 32] = {
    let letters = b"=ACMGRSVTWYHKDBN";
    let mut table = [15; 32];
    let mut code = 1;
    while code < 16 {
        table[letters[code] as usize & 31] = code as u8;
        code += 1;
    }
    table
};

pub fn write(record: &SamRecord, bases: &mut Vec<u8>, out: &mut Vec<u8>) {
    let push_place = |out: &mut Vec<u8>, place: Option<(usize, i64)>| {
        let (contig, start) = place.map_or((-1, -1), |(contig, start)| (contig as i32, start as i32));
        out.extend_from_slice(&contig.to_le_bytes());
        out.extend_from_slice(&start.to_le_bytes());
    };
    let push_step = |out: &mut Vec<u8>, step: Step| push_u32(out, (step.len as usize) << 4 | step.op as usize);
    let start = record.place.map_or(-1, |(_, start)| start);
    let end = record.alignment.map_or(start + 1, |alignment| alignment.end);
    let steps = record.steps().count();
    // A CIGAR too long for its field goes into the CG tag, and a placeholder takes its place.
    let overflows = steps > u16::MAX as usize;

    let size_at = out.len();
    push_u32(out, 0);
    push_place(out, record.place);
    out.extend_from_slice(&[record.name.len() as u8 + 1, record.alignment.map_or(0, |alignment| alignment.mapq)]);
    for field in [bin(start, end), if overflows { 2 } else { steps as u16 }, record.flags] {
        out.extend_from_slice(&field.to_le_bytes());
    }
    push_u32(out, record.len());
    push_place(out, record.mate_place);
    out.extend_from_slice(&(record.template_len as i32).to_le_bytes());
    out.extend_from_slice(&record.name);
    out.push(0);
    if overflows {
        const SOFT_CLIP: usize = 4;
        const SKIP: usize = 3;
        push_u32(out, record.len() << 4 | SOFT_CLIP);
        push_u32(out, ((end - start) as usize) << 4 | SKIP);
    } else {
        record.steps().for_each(|step| push_step(out, step));
    }
    bases.clear();
    record.push_bases(bases);
    let (pairs, odd) = bases.as_chunks::<2>();
    let nibble = |base: u8| NIBBLES[base as usize & 31];
    out.extend(pairs.iter().map(|&[first, second]| nibble(first) << 4 | nibble(second)));
    out.extend(odd.iter().map(|&last| nibble(last) << 4));
    let qualities_at = out.len();
    record.push_qualities(out);
    out[qualities_at..].iter_mut().for_each(|quality| *quality -= b'!');
    out.resize(qualities_at + record.len(), 0xFF);
    record.push_tags::<BinaryTags>(out);
    if overflows {
        out.extend_from_slice(b"CGBI");
        push_u32(out, steps);
        record.steps().for_each(|step| push_step(out, step));
    }
    let size = (out.len() - size_at - 4) as u32;
    out[size_at..size_at + 4].copy_from_slice(&size.to_le_bytes());
}

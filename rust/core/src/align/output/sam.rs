//! SAM records.

use super::record::{SamRecord, Tags, push_number};

pub struct TextTags;

impl Tags for TextTags {
    #[inline(always)]
    fn integer(tag: &[u8; 2], value: i64, out: &mut Vec<u8>) {
        out.extend_from_slice(&[b'\t', tag[0], tag[1], b':', b'i', b':']);
        push_number(out, value);
    }

    fn text(tag: &[u8; 2], out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        out.extend_from_slice(&[b'\t', tag[0], tag[1], b':', b'Z', b':']);
        write(out);
    }
}

pub fn write(record: &SamRecord, out: &mut Vec<u8>) {
    let push_place = |out: &mut Vec<u8>, place: Option<(usize, i64)>, same_contig: Option<usize>| {
        let Some((contig, start)) = place else { return out.extend_from_slice(b"\t*\t0\t") };
        out.push(b'\t');
        out.extend_from_slice(if same_contig == Some(contig) {
            b"="
        } else {
            record.reference.contigs[contig].name.as_bytes()
        });
        out.push(b'\t');
        push_number(out, start + 1);
        out.push(b'\t');
    };
    out.extend_from_slice(&record.name);
    out.push(b'\t');
    push_number(out, record.flags);
    push_place(out, record.place, None);
    push_number(out, record.alignment.map_or(0, |alignment| alignment.mapq));
    out.push(b'\t');
    if record.alignment.is_some() {
        record.steps().for_each(|step| step.write(out))
    } else {
        out.push(b'*')
    }
    push_place(out, record.mate_place, record.place.map(|(contig, _)| contig));
    push_number(out, record.template_len);
    out.push(b'\t');
    if record.len() > 0 {
        record.push_bases(out)
    } else {
        out.push(b'*')
    }
    out.push(b'\t');
    if record.has_qualities() {
        record.push_qualities(out)
    } else {
        out.push(b'*')
    }
    record.push_tags::<TextTags>(out);
    out.push(b'\n');
}

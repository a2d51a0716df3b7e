//! Reads VCF and BCF through noodles.

use std::hash::Hash;
use std::io::{self, BufRead, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use noodles_vcf::header::{Parser, StringMaps};
use noodles_vcf::record::Samples;
use noodles_vcf::variant::record::samples::series::Value;
use noodles_vcf::{Header, Record};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::calls::Call;
use super::records::{Genotypes, Records, for_each_value};
use crate::error::with_commas;
use crate::io::{Format, Lines, Source};
use crate::parallel::{checkpoint, in_order};
use crate::{Error, Result};

const LONGEST_LINE: usize = 256 << 20;
/// From CHROM to INFO.
const FIXED_FIELDS: usize = 8;
/// Of text for a thread to work on: it stays in the cache.
const BATCH_BYTES: usize = 1 << 19;
/// Stands for a VCF file's own meta-information, which callers often get wrong and which genotypes do not need. Version
/// 4.2 has no reserved fields whose types noodles would insist on.
const META_INFORMATION: [&str; 2] =
    ["##fileformat=VCFv4.2", r#"##FORMAT=<ID=DS,Number=.,Type=Float,Description="Dosage of each ALT">"#];

pub fn read_vcf(source: Source) -> Result<Genotypes> {
    let file = source.name().to_owned();
    if source.format() == Format::Bcf {
        // noodles panics on some damaged records.
        let read = catch_unwind(AssertUnwindSafe(|| read_binary(source, &file)));
        return read.unwrap_or_else(|_| Err(Error::in_file(&file, "the BCF data is damaged")));
    }
    read_text(Lines::new(source), &file)
}

#[derive(Default)]
struct LineBatch {
    text: Vec<u8>,
    /// Each line's number, and its end in `text`.
    lines: Vec<(u64, usize)>,
}

fn read_text(mut lines: Lines, file: &str) -> Result<Genotypes> {
    let header = text_header(&mut lines, file)?;
    let mut records = Records::default();
    in_order(
        |batch: &mut LineBatch| {
            batch.text.clear();
            batch.lines.clear();
            while batch.text.len() < BATCH_BYTES && lines.advance_within(|_| LONGEST_LINE)? {
                if !lines.line().is_empty() && !lines.line().starts_with(b"##") {
                    batch.text.extend_from_slice(lines.line());
                    batch.lines.push((lines.number(), batch.text.len()));
                }
            }
            Ok(!batch.lines.is_empty())
        },
        || {
            let mut parser = RecordParser::default();
            let header = &header;
            move |batch: &mut LineBatch, done: &mut Records| {
                let mut start = 0;
                for &(number, end) in &batch.lines {
                    parser
                        .parse(header, &batch.text[start..end])
                        .and_then(|()| done.add(header, &parser.record, &parser.calls))
                        .map_err(|error| Error::in_record(file, format!("line {number}"), error.to_string()))?;
                    start = end;
                }
                Ok(())
            }
        },
        |done| records.append(done),
    )?;
    Ok(records.finish(&header))
}

fn text_header(lines: &mut Lines, file: &str) -> Result<Header> {
    while lines.advance_within(|_| LONGEST_LINE)? && (lines.line().is_empty() || lines.line().starts_with(b"##")) {}
    let mut parser = Parser::default();
    let parsed = (META_INFORMATION.iter().map(|line| line.as_bytes()).chain([lines.line()]))
        .try_for_each(|line| parser.parse_partial(line).map(drop))
        .and_then(|()| parser.finish());
    match parsed {
        Ok(header) if !header.sample_names().is_empty() => Ok(header),
        Err(noodles_vcf::header::ParseError::DuplicateSampleName(name)) => {
            Err(Error::in_file(file, format!("two lines are named {name}")))
        }
        _ => Err(Error::in_file(file, "it has no #CHROM line with samples, split by tabs")),
    }
}

/// A thread's memory for lines of VCF.
#[derive(Default)]
struct RecordParser {
    record: Record,
    calls: Vec<Call>,
    /// A file has few distinct texts of GT, so noodles parses each only once. Most are a diploid's three bytes.
    known: FxHashMap<SmallVec<[u8; 16]>, Call>,
    known_diploid: FxHashMap<[u8; 3], Call>,
}

impl RecordParser {
    fn parse(&mut self, header: &Header, line: &[u8]) -> io::Result<()> {
        let expected = header.sample_names().len();
        let found = memchr::memchr_iter(b'\t', line).count().saturating_sub(FIXED_FIELDS);
        if found != expected {
            let counts = [found, expected].map(|count| with_commas(count as u64));
            return Err(io::Error::other(format!("it has {} calls for {} samples", counts[0], counts[1])));
        }
        if line.starts_with(b"#CHROM") {
            return Err(io::Error::other("it is a second header. Join VCF files with `bcftools concat`"));
        }
        noodles_vcf::io::Reader::new(line).read_record(&mut self.record)?;
        self.calls.clear();
        let samples = self.record.samples();
        let Some(field) = samples.keys().iter().position(|key| key == "GT") else { return Ok(()) };
        for (sample, tab) in memchr::memchr_iter(b'\t', line).skip(FIXED_FIELDS).enumerate() {
            let call = match line[tab + 1..] {
                [first, mark @ (b'/' | b'|'), second] | [first, mark @ (b'/' | b'|'), second, b':' | b'\t', ..]
                    if field == 0 =>
                {
                    cached(&mut self.known_diploid, [first, mark, second], || {
                        parse_call(header, &samples, sample, field)
                    })
                }
                ref rest => {
                    let own = rest.split(|&byte| byte == b'\t').next().unwrap_or_default();
                    let genotype = own.split(|&byte| byte == b':').nth(field).unwrap_or_default();
                    cached(&mut self.known, genotype.into(), || parse_call(header, &samples, sample, field))
                }
            };
            self.calls.push(call?);
        }
        Ok(())
    }
}

#[inline(always)]
fn cached<Key: Eq + Hash>(
    known: &mut FxHashMap<Key, Call>,
    key: Key,
    parse: impl FnOnce() -> io::Result<Call>,
) -> io::Result<Call> {
    if let Some(&call) = known.get(&key) {
        return Ok(call);
    }
    parse().inspect(|&call| {
        known.insert(key, call);
    })
}

#[cold]
fn parse_call(header: &Header, samples: &Samples, sample: usize, field: usize) -> io::Result<Call> {
    let Some(sample) = samples.get_index(sample) else { return Ok(Call::MISSING) };
    let genotype = sample.as_ref().split(':').nth(field).unwrap_or_default();
    // noodles slices the text by bytes, so it must be ASCII.
    let call = if genotype.is_ascii() {
        sample.get_index(header, field).flatten().transpose().and_then(call_of)
    } else {
        Err(io::Error::other("it is not ASCII"))
    };
    call.map_err(|error| io::Error::other(format!("{genotype:?} is not a genotype ({error})")))
}

fn call_of(value: Option<Value>) -> io::Result<Call> {
    match value {
        Some(Value::Genotype(genotype)) => Call::of(&*genotype),
        _ => Ok(Call::MISSING),
    }
}

/// Keeps the source's own error, which has the file and the cause, through noodles' `io::Error`.
struct SourceReader(Source);

impl Read for SourceReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(io::Error::other)
    }
}

fn read_binary(source: Source, file: &str) -> Result<Genotypes> {
    let fault = |place: String, error: io::Error| {
        error.downcast::<Error>().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::in_record(file, place, "it is truncated. Is the download complete?"),
            _ => Error::in_record(file, place, error.to_string()),
        })
    };
    let mut reader = noodles_bcf::io::Reader::from(BufReader::with_capacity(1 << 18, SourceReader(source)));
    let header = binary_header(&mut reader).map_err(|error| fault("the header".into(), error))?;
    let mut records = Records::default();
    let mut record = noodles_bcf::Record::default();
    let mut calls = Vec::new();
    for number in 1.. {
        checkpoint()?;
        let mut add_next = || {
            if reader.read_record(&mut record)? == 0 {
                return Ok(false);
            }
            calls.clear();
            let has_calls =
                for_each_value(&header, &record, "GT", |value| call_of(value).map(|call| calls.push(call)))?;
            if has_calls && calls.len() != header.sample_names().len() {
                return Err(io::Error::other("it does not have a call for each sample"));
            }
            records.add(&header, &record, &calls).map(|()| true)
        };
        if !add_next().map_err(|error| fault(format!("record {number}"), error))? {
            break;
        }
    }
    Ok(records.finish(&header))
}

/// Records refer to contigs, filters and fields by their places in the header, so those lines are needed. The others are
/// free text, which noodles may refuse.
fn binary_header(reader: &mut noodles_bcf::io::Reader<impl Read>) -> io::Result<Header> {
    const NEEDED: [&str; 5] = ["##contig=", "##FILTER=", "##INFO=", "##FORMAT=", "#CHROM"];
    let mut head = reader.header_reader();
    head.read_magic_number()?;
    head.read_format_version()?;
    let mut text = head.raw_vcf_header_reader()?;
    let mut parser = Parser::default();
    let mut dictionaries = StringMaps::default();
    parser.parse_partial(META_INFORMATION[0].as_bytes()).map_err(io::Error::other)?;
    for line in (&mut text).split(b'\n') {
        let line = line?;
        if NEEDED.iter().any(|start| line.starts_with(start.as_bytes())) {
            let entry = parser.parse_partial(&line).map_err(io::Error::other)?;
            dictionaries.insert_entry(&entry).map_err(io::Error::other)?;
        }
    }
    text.discard_to_end()?;
    let mut header = parser.finish().map_err(io::Error::other)?;
    *header.string_maps_mut() = dictionaries;
    Ok(header)
}

//! jplace version 3 (Matsen et al. 2012, doi:10.1371/journal.pone.0031009).

use std::fmt::Write as _;
use std::io::{self, Write};

use super::placement::{Place, Placement};
use crate::tree::Tree;

fn write_string(out: &mut Vec<u8>, text: &str) -> io::Result<()> {
    Ok(serde_json::to_writer(out, text)?)
}

/// Cut, not rounded, to `places` decimals, so that a distal length stays within its edge and weights within 1.
fn write_decimal(out: &mut Vec<u8>, number: f64, places: u32) {
    let scale = 10u64.pow(places);
    let mut digits = itoa::Buffer::new();
    let scaled = (number.abs() * scale as f64) as u64;
    out.extend_from_slice(if number < 0.0 && scaled > 0 { b"-" } else { b"" });
    out.extend_from_slice(digits.format(scaled / scale).as_bytes());
    out.push(b'.');
    out.extend_from_slice(&digits.format(scale + scaled % scale).as_bytes()[1..]);
}

pub fn header(tree: &Tree, invocation: &str, is_calibrated: bool) -> io::Result<Vec<u8>> {
    let mut out = b"{\n\"version\": 3,\n\"metadata\": {\"invocation\": ".to_vec();
    write_string(&mut out, invocation)?;
    write!(out, ", \"software\": \"rankseq {}\"}},\n\"tree\": ", env!("CARGO_PKG_VERSION"))?;
    write_string(
        &mut out,
        &tree.to_newick_with(|node, text| _ = (node != tree.root()).then(|| write!(text, "{{{node}}}"))),
    )?;
    out.extend_from_slice(
        b",\n\"fields\": [\"edge_num\", \"likelihood\", \"like_weight_ratio\", \"distal_length\", \"pendant_length\"",
    );
    out.extend_from_slice(if is_calibrated { b", \"post_prob\"" } else { b"" });
    out.extend_from_slice(b"],\n\"placements\": [");
    Ok(out)
}

pub const FOOTER: &[u8] = b"\n]\n}\n";

/// Starts with a comma, which the first of a file must lose.
pub fn write_placement(
    out: &mut Vec<u8>,
    name: &str,
    count: u64,
    placement: &Placement,
    is_calibrated: bool,
) -> io::Result<()> {
    out.extend_from_slice(b",\n{\"p\": [");
    for (rank, &Place { edge, log_likelihood, weight, probability, distal, pendant }) in
        placement.places.iter().enumerate()
    {
        out.extend_from_slice(if rank == 0 { b"[" } else { b", [" });
        out.extend_from_slice(itoa::Buffer::new().format(edge).as_bytes());
        let fields = [(log_likelihood, 4), (weight, 10), (distal, 7), (pendant, 7)];
        for (number, places) in fields.into_iter().chain(is_calibrated.then_some((probability, 6))) {
            out.extend_from_slice(b", ");
            write_decimal(out, number, places);
        }
        out.push(b']');
    }
    out.extend_from_slice(b"], \"nm\": [[");
    write_string(out, name)?;
    write!(out, ", {count}]]}}")
}

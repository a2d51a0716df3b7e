//! Names that are unique, for files that repeat them; and contigs whose names are spelled otherwise in the DNA.

use rustc_hash::{FxHashMap, FxHashSet};

use super::feature::Feature;
use super::products::Product;
use super::translation::row_around;

/// What `Chr01`, `chr1` and `1` have in common.
pub fn plain_contig_name(name: &str) -> String {
    let name = name.to_lowercase();
    let rest = name.strip_prefix("chromosome").or(name.strip_prefix("chr")).unwrap_or(&name);
    rest.trim_start_matches(['_', '0']).into()
}

/// The names that occur more than once.
fn repeated<'a>(names: impl Iterator<Item = &'a str>) -> FxHashSet<String> {
    let mut seen = FxHashSet::default();
    names.filter(|&name| !seen.insert(name)).map(String::from).collect()
}

/// Puts the contig before a gene that an earlier contig has too, and the gene before a transcript's shared ID.
pub fn make_unique(features: &mut [Feature]) {
    // Predictions for each chromosome, once joined, all start again from g1.
    let mut first_contig = FxHashMap::with_capacity_and_hasher(features.len(), Default::default());
    for feature in features.iter_mut() {
        if *first_contig.entry(feature.gene.clone()).or_insert_with(|| feature.contig.clone()) != feature.contig {
            feature.id = format!("{}_{}", feature.contig, feature.id);
            feature.gene = format!("{}_{}", feature.contig, feature.gene);
        }
    }
    let shared = repeated(features.iter().map(|feature| &feature.id[..]));
    for feature in features.iter_mut().filter(|feature| shared.contains(&feature.id)) {
        feature.id = format!("{}_{}", feature.gene, feature.id);
    }
}

/// The CDS names that cannot name a transcript, because something else in the file has them too.
pub fn shared_cds_names(features: &[Feature]) -> FxHashSet<String> {
    repeated(features.iter().flat_map(|feature| {
        let mut names: Vec<&str> = feature.cds.iter().map(|part| part.name()).chain([&feature.id[..]]).collect();
        names.sort_unstable();
        names.dedup();
        names
    }))
}

fn numbered(name: &str, index: usize) -> String {
    if index == 0 { name.into() } else { format!("{name}_{}", index + 1) }
}

/// The ID and the gene of each product. Several products take the names of their CDSs, or else numbers.
pub fn product_names(feature: &Feature, products: &[Product], shared: &FxHashSet<String>) -> Vec<(String, String)> {
    if products.len() == 1 {
        return vec![(feature.id.clone(), feature.gene.clone())];
    }
    let own: Vec<&str> = products.iter().map(|product| product.first_row().name()).collect();
    let are_distinct = repeated(own.iter().copied()).is_empty();
    let are_usable = are_distinct && own.iter().all(|&name| !name.is_empty() && !shared.contains(name));
    let rows: Vec<_> = products.iter().map(|product| row_around(feature, &product.first_row().span)).collect();
    // Otherwise unrelated genes have been given one ID.
    let is_one_gene = rows.iter().all(|&row| row == rows[0])
        && (are_distinct || rows[0].is_some())
        && products.iter().all(|product| product.strand == products[0].strand);
    let names = |(index, own): (usize, &str)| {
        let id = if are_usable { own.into() } else { numbered(&feature.id, index) };
        (id, numbered(&feature.gene, if is_one_gene { 0 } else { index }))
    };
    own.into_iter().enumerate().map(names).collect()
}

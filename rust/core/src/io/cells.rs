//! Names as cells of TSV.

use std::borrow::Cow;

/// Control characters become blanks. A leading quote would open a quoted cell, so such a name is quoted itself.
///
/// ```
/// use rankseq_core::io::cell;
/// assert_eq!([cell("a\t5\""), cell("\"B73")], ["a 5\"", "\"\"\"B73\""]);
/// ```
pub fn cell(name: &str) -> Cow<'_, str> {
    let is_control = |letter: char| letter < ' ';
    let name: Cow<str> = if name.contains(is_control) { name.replace(is_control, " ").into() } else { name.into() };
    if name.starts_with('"') { format!("\"{}\"", name.replace('"', "\"\"")).into() } else { name }
}

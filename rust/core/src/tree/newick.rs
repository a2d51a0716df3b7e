//! Newick, read and written without recursion. Underscores stay underscores.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Node, Tree};
use crate::error::with_commas;
use crate::io::Source;
use crate::{Error, Result};

const MOST_BYTES: usize = 256 << 20;
/// Two million tips, in a binary tree.
const MOST_NODES: usize = 4_000_000;

pub fn read(source: Source) -> Result<Tree> {
    let file = source.name().to_owned();
    let bytes = source.read_to_end(MOST_BYTES)?;
    parse(&file, str::from_utf8(&bytes).map_err(|_| Error::in_file(&file, "the text is not UTF-8"))?)
}

/// ```
/// let tree = rankseq_core::tree::newick::parse("example", "((a:1,'b c'[note]:2)90:1e-1, d_e)").unwrap();
/// assert_eq!(tree.to_newick(), "((a:1,'b c':2)90:0.1,d_e);");
/// ```
pub fn parse(file: &str, text: &str) -> Result<Tree> {
    NewickParser { file, text, rest: text }.tree()
}

struct NewickParser<'a> {
    file: &'a str,
    text: &'a str,
    rest: &'a str,
}

impl NewickParser<'_> {
    fn tree(mut self) -> Result<Tree> {
        if self.peek()? != Some('(') {
            return Err(self.fault("expected a Newick tree, which starts with a parenthesis"));
        }
        // For each open parenthesis, the children read so far.
        let mut nodes = Vec::<Node>::new();
        let mut open = Vec::<Vec<usize>>::new();
        let mut children = Vec::new();
        let mut tip_names = FxHashSet::default();
        loop {
            while children.is_empty() && open.len() < MOST_NODES && self.take('(')? {
                open.push(Vec::new());
            }
            if nodes.len() + open.len() >= MOST_NODES {
                return Err(self.fault(&format!("the tree has more than {} nodes", with_commas(MOST_NODES as u64))));
            }
            let name = self.label()?;
            if children.is_empty() && (name.is_empty() || !tip_names.insert(name.clone())) {
                return Err(self.fault(&if name.is_empty() {
                    "a tip has no name".into()
                } else {
                    format!("two tips are named {name}")
                }));
            }
            let length = self.length(&name)?;
            let number = nodes.len();
            children.iter().for_each(|&child: &usize| nodes[child].parent = Some(number));
            nodes.push(Node { name, length, parent: None, children: std::mem::take(&mut children) });
            let Some(siblings) = open.last_mut() else { break };
            siblings.push(number);
            if self.take(')')? {
                children = open.pop().unwrap_or_default();
            } else if !self.take(',')? {
                return Err(self.fault("expected a comma or a closing parenthesis"));
            }
        }
        let ended = self.take(';')?;
        match self.peek()? {
            None => Ok(Tree { nodes }),
            Some('(') => Err(self.fault("the file holds more than one tree")),
            Some(_) if ended => Err(self.fault("text follows the end of the tree")),
            Some(_) => Err(self.fault("the parentheses are unbalanced: expected the end of the tree")),
        }
    }

    /// The next character that is not blank or in a comment.
    fn peek(&mut self) -> Result<Option<char>> {
        loop {
            self.rest = self.rest.trim_start();
            let Some(comment) = self.rest.strip_prefix('[') else { return Ok(self.rest.chars().next()) };
            self.rest = comment.split_once(']').ok_or_else(|| self.fault("a comment's bracket is never closed"))?.1;
        }
    }

    fn take(&mut self, symbol: char) -> Result<bool> {
        let found = self.peek()? == Some(symbol);
        self.rest = &self.rest[found as usize..];
        Ok(found)
    }

    fn word(&mut self) -> &str {
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(['(', ')', '[', ',', ':', ';', '\n', '\r']).unwrap_or(self.rest.len()));
        word.trim_end()
    }

    fn label(&mut self) -> Result<String> {
        let Some(quote @ ('\'' | '"')) = self.peek()? else { return Ok(self.word().into()) };
        let mut pieces = Vec::new();
        // Two quotes in a row are one quote, and so join two pieces.
        while let Some(opened) = self.rest.strip_prefix(quote) {
            let (piece, rest) = opened.split_once(quote).ok_or_else(|| self.fault("a quote is never closed"))?;
            pieces.push(piece);
            self.rest = rest;
        }
        Ok(pieces.join(&quote.to_string()))
    }

    fn length(&mut self, name: &str) -> Result<Option<f64>> {
        if !self.take(':')? {
            return Ok(None);
        }
        self.peek()?;
        let word = self.word().to_owned();
        match word.parse::<f64>() {
            Ok(length) if length.abs() < 1e30 => Ok(Some(length)),
            _ => Err(self.fault(&format!(
                "the length {word:?} of {} is not a number",
                if name.is_empty() { "a group" } else { name }
            ))),
        }
    }

    fn fault(&self, cause: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let column = read.chars().rev().take_while(|&symbol| symbol != '\n').count() + 1;
        Error::in_record(self.file, format!("line {}, column {column}", read.matches('\n').count() + 1), cause)
    }
}

/// A number to seven significant digits, without trailing zeros or an exponent.
pub fn rounded(number: f64) -> f32 {
    format!("{number:.6e}").parse().unwrap_or(number as f32) + 0.0
}

impl Tree {
    pub fn to_newick(&self) -> String {
        self.to_newick_with(|_, _| {})
    }

    /// `annotate` may add text after each node's length.
    pub fn to_newick_with(&self, annotate: impl Fn(usize, &mut String)) -> String {
        let mut text = String::new();
        let mut stack = vec![(self.root(), 0)];
        while let Some((number, written)) = stack.pop() {
            let Node { name, length, children, .. } = &self.nodes[number];
            if let Some(&child) = children.get(written) {
                text.push(if written == 0 { '(' } else { ',' });
                stack.extend([(number, written + 1), (child, 0)]);
                continue;
            }
            if written > 0 {
                text.push(')');
            }
            if name.contains(|symbol: char| symbol.is_whitespace() || "()[]{}'\":;,=\\".contains(symbol)) {
                _ = write!(text, "'{}'", name.replace('\'', "''"));
            } else {
                text.push_str(name);
            }
            if let Some(length) = length {
                _ = write!(text, ":{}", rounded(*length));
            }
            annotate(number, &mut text);
        }
        text + ";"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_parses_survives_a_round_trip() {
        let mut rng = fastrand::Rng::with_seed(11);
        let pieces = ["(", "(", ")", ")", ",", ",", "a", "é", "c d", ":1", ":", "'", "[", "]", ";", " "];
        let texts =
            (0..200_000).map(|_| (0..rng.usize(..9)).fold("(".to_owned(), |text, _| text + pieces[rng.usize(..16)]));
        let trees: Vec<Tree> = texts.filter_map(|text| parse("test", &text).ok()).collect();
        assert!(trees.len() > 100);
        trees.iter().for_each(|tree| assert_eq!(&parse("test", &tree.to_newick()).unwrap(), tree));
    }
}

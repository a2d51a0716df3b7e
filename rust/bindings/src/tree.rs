use std::sync::Arc;

use pyo3::prelude::*;
use rankseq_core::tree::{self, newick};

use crate::call::{raise, run};
use crate::io::Source;

/// Name, length and parent.
type NodeFields<'a> = (&'a str, Option<f64>, Option<usize>);

#[pyclass(frozen, module = "rankseq._core")]
pub struct Tree(pub Arc<tree::Tree>);

#[pymethods]
impl Tree {
    #[staticmethod]
    fn read(py: Python, source: &mut Source) -> PyResult<Self> {
        let source = source.take()?;
        Ok(Self(Arc::new(run(py, 1, move || newick::read(source))?)))
    }

    /// Nodes as `nodes` gives them.
    #[new]
    fn new(nodes: Vec<(String, Option<f64>, Option<usize>)>) -> PyResult<Self> {
        Ok(Self(Arc::new(tree::Tree::from_post_order(nodes).map_err(raise)?)))
    }

    /// In post-order.
    fn nodes(&self) -> Vec<NodeFields<'_>> {
        self.0.nodes.iter().map(|node| (&node.name[..], node.length, node.parent)).collect()
    }

    fn __getnewargs__(&self) -> (Vec<NodeFields<'_>>,) {
        (self.nodes(),)
    }

    fn newick(&self) -> String {
        self.0.to_newick()
    }
}

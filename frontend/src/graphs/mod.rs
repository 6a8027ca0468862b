//! Bare graphs, as other mappers write them: DOT, Morpher XML and edge lists.

mod dot;
mod dot_tokens;
mod edges;
mod morpher;

use std::collections::HashMap;
use std::path::Path;

use loom_model::dataflow::{Node, NodeId, Op, Operand};
use loom_model::{Dataflow, Error, Place, files};

/// Far above any graph that can be mapped. A short DOT file can otherwise ask for billions.
const MAX_EDGES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BareFormat {
    Dot,
    Morpher,
    Edges,
}

impl BareFormat {
    /// The format that the file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "dot" | "gv" => Some(Self::Dot),
            "xml" => Some(Self::Morpher),
            "edges" => Some(Self::Edges),
            _ => None,
        }
    }
}

/// Reads a graph, which takes its name from the file. Also gives what was odd in the file, and tolerated.
pub fn read_bare_graph(path: &Path, format: BareFormat) -> Result<(Dataflow, Vec<Error>), Error> {
    let text = files::read_short_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    let graph = Dataflow { name, ..Dataflow::default() };
    let mut builder = Builder { path, text: &text, graph, ids: HashMap::new(), edges: 0, warnings: Vec::new() };
    match format {
        BareFormat::Dot => dot::read(&mut builder),
        BareFormat::Morpher => morpher::read(&mut builder),
        BareFormat::Edges => edges::read(&mut builder),
    }?;
    builder.graph.check(|_| None).map_err(|error| error.at(Place::file(path)))?;
    Ok((builder.graph, builder.warnings))
}

/// A file, and the graph read from it so far.
struct Builder<'a> {
    path: &'a Path,
    text: &'a str,
    graph: Dataflow,
    ids: HashMap<String, NodeId>,
    edges: usize,
    warnings: Vec<Error>,
}

impl Builder<'_> {
    /// The node of this name, which is added if it is new.
    fn node(&mut self, name: &str) -> NodeId {
        *self.ids.entry(name.into()).or_insert_with(|| self.graph.nodes.push(Node::new(name, Op::Opaque, Vec::new())))
    }

    fn edge(&mut self, from: NodeId, to: NodeId, distance: u32, latency: u32) -> Result<(), Error> {
        self.operand(to, Operand::Edge { from, distance, latency, input: None })
    }

    fn operand(&mut self, of: NodeId, edge: Operand) -> Result<(), Error> {
        self.count_edge().map(|()| self.graph.nodes[of].operands.push(edge))
    }

    fn count_edge(&mut self) -> Result<(), Error> {
        self.edges += 1;
        if self.edges > MAX_EDGES {
            return Err(Error::invalid(format!("the graph has over {MAX_EDGES} edges")).at(Place::file(self.path)));
        }
        Ok(())
    }

    fn error(&self, offset: usize, cause: impl Into<String>) -> Error {
        Error::invalid(cause).at(Place::at_offset(self.path, self.text, offset))
    }

    fn count(&self, offset: usize, what: &str, text: &str) -> Result<u32, Error> {
        text.trim().parse().map_err(|_| self.error(offset, format!("the {what} must be a whole number, not `{text}`")))
    }
}

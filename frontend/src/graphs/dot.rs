//! DOT, by recursive descent, which keeps each value's position for errors. The `dot-parser` crate is GPL.
//!
//! A node's operation is its `opcode`, or else its `label`. An edge may state its `distance` and `latency`.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use loom_model::Error;
use loom_model::dataflow::{NodeId, Operand};

use super::Builder;
use super::dot_tokens::{self, Token};

const MAX_NESTING: usize = 64;
/// One default may label every node.
const MAX_LABEL_MEBIBYTES: usize = 64;
/// A subgraph that is named again brings all its nodes.
const MAX_MENTIONS: usize = 8_000_000;
const KEYS: [&str; 4] = ["opcode", "label", "distance", "latency"];

/// Values by one of [`KEYS`], each with its offset in the file.
type Attributes = HashMap<String, (usize, Rc<str>)>;

/// What `node [...]` and `edge [...]` have set in the enclosing scopes.
#[derive(Clone, Default)]
struct Scope {
    node: Attributes,
    edge: Attributes,
    depth: usize,
    /// Where its graph first begins, among the tokens.
    start: usize,
}

impl Scope {
    fn within(self, outer: &Self) -> Self {
        let over = |own: Attributes, outer: &Attributes| outer.clone().into_iter().chain(own).collect();
        Self { node: over(self.node, &outer.node), edge: over(self.edge, &outer.edge), ..self }
    }

    fn without(mut self, outer: &Self) -> Self {
        for (own, outer) in [(&mut self.node, &outer.node), (&mut self.edge, &outer.edge)] {
            own.retain(|key, (offset, _)| outer.get(key).is_none_or(|it| it.0 != *offset));
        }
        self
    }
}

/// Graphviz writes these where an attribute has no value.
fn is_unset(value: &str) -> bool {
    matches!(value, "" | r"\N")
}

struct Parser<'a, 'b> {
    builder: &'a mut Builder<'b>,
    tokens: Vec<(usize, Token)>,
    next: usize,
    /// The `opcode` and the `label` of each node that has had one.
    descriptions: HashMap<NodeId, [Option<Rc<str>>; 2]>,
    label_bytes: usize,
    /// By the start of the graph around each, and its name: its own defaults, and its nodes.
    subgraphs: HashMap<(usize, String), (Scope, BTreeSet<NodeId>)>,
    mentions: usize,
    /// In a `strict` graph, each edge's place among its reader's operands.
    unique_edges: Option<HashMap<(NodeId, NodeId), usize>>,
}

pub(super) fn read(builder: &mut Builder) -> Result<(), Error> {
    let tokens = dot_tokens::tokens(builder.text).map_err(|(offset, cause)| builder.error(offset, cause))?;
    let mut parser = Parser {
        builder,
        tokens,
        next: 0,
        descriptions: HashMap::new(),
        label_bytes: 0,
        subgraphs: HashMap::new(),
        mentions: 0,
        unique_edges: None,
    };
    parser.unique_edges = parser.keyword("strict").then(HashMap::new);
    if !parser.keyword("digraph") {
        return Err(parser.expected("`digraph`"));
    }
    parser.optional_id();
    parser.subgraph(None, &Scope::default())?;
    parser.symbol(";");
    if parser.tokens[parser.next].1 == Token::End { Ok(()) } else { Err(parser.expected("nothing after the graph")) }
}

impl Parser<'_, '_> {
    /// Reads `{ ... }`, and gives its nodes. One whose name has been seen goes on where it ended.
    fn subgraph(&mut self, name: Option<String>, outer: &Scope) -> Result<BTreeSet<NodeId>, Error> {
        if outer.depth == MAX_NESTING {
            return Err(self.builder.error(self.offset(), format!("subgraphs are nested over {MAX_NESTING} deep")));
        }
        let key = name.map(|name| (outer.start, name));
        let fresh = || (Scope { depth: outer.depth + 1, start: self.next, ..Scope::default() }, BTreeSet::new());
        let (own, mut nodes) = key.as_ref().and_then(|key| self.subgraphs.remove(key)).unwrap_or_else(fresh);
        let mut scope = own.within(outer);
        self.statements(&mut scope, &mut nodes)?;
        self.mentions += nodes.len();
        if self.mentions > MAX_MENTIONS {
            return Err(self
                .builder
                .error(self.offset(), format!("subgraphs have over {MAX_MENTIONS} members in all")));
        }
        self.subgraphs.extend(key.map(|key| (key, (scope.without(outer), nodes.clone()))));
        Ok(nodes)
    }

    fn statements(&mut self, scope: &mut Scope, nodes: &mut BTreeSet<NodeId>) -> Result<(), Error> {
        self.require("{")?;
        while !self.symbol("}") {
            if self.symbol(";") {
                continue;
            } else if self.keyword("node") {
                scope.node.extend(self.attributes()?);
            } else if self.keyword("edge") {
                scope.edge.extend(self.attributes()?);
            } else if self.keyword("graph") {
                self.attributes()?;
            } else if self.tokens.get(self.next + 1).is_some_and(|(_, token)| *token == Token::Symbol("=")) {
                self.attribute()?;
            } else {
                nodes.extend(self.chain(scope)?);
            }
        }
        Ok(())
    }

    /// A node statement, or edges along a chain of nodes and subgraphs.
    fn chain(&mut self, scope: &Scope) -> Result<Vec<NodeId>, Error> {
        let mut groups = vec![self.group(scope)?];
        let is_subgraph = self.tokens[self.next - 1].1 == Token::Symbol("}");
        while self.symbol("->") {
            groups.push(self.group(scope)?);
        }
        if self.tokens[self.next].1 == Token::Symbol("--") {
            return Err(self.expected("`->`, since dataflow has a direction"));
        }
        let attributes = self.attributes()?;
        if let ([nodes], false) = (&groups[..], is_subgraph) {
            nodes.iter().try_for_each(|&node| self.describe(node, &attributes))?;
        }
        for pair in groups.windows(2) {
            let number = |key: &str, default| match attributes.get(key).or(scope.edge.get(key)) {
                Some((offset, text)) if !is_unset(text) => self.builder.count(*offset, key, text),
                _ => Ok(default),
            };
            let (distance, latency) = (number("distance", 0)?, number("latency", 1)?);
            for &from in &pair[0] {
                pair[1].iter().try_for_each(|&to| self.edge(from, to, [distance, latency], &attributes))?;
            }
        }
        Ok(groups.into_iter().flatten().collect())
    }

    /// In a `strict` graph, an edge that is there already only takes what is `stated`.
    fn edge(&mut self, from: NodeId, to: NodeId, numbers: [u32; 2], stated: &Attributes) -> Result<(), Error> {
        let operands = &mut self.builder.graph.nodes[to].operands;
        let at =
            self.unique_edges.as_mut().map_or(operands.len(), |it| *it.entry((from, to)).or_insert(operands.len()));
        let Some(Operand::Edge { distance, latency, .. }) = operands.get_mut(at) else {
            return self.builder.edge(from, to, numbers[0], numbers[1]);
        };
        for ((key, old), new) in [("distance", distance), ("latency", latency)].into_iter().zip(numbers) {
            *old = if stated.contains_key(key) { new } else { *old };
        }
        self.builder.count_edge()
    }

    /// A subgraph, or nodes with commas between them. Ports are skipped.
    fn group(&mut self, scope: &Scope) -> Result<BTreeSet<NodeId>, Error> {
        if self.keyword("subgraph") {
            let name = self.optional_id();
            return self.subgraph(name, scope);
        } else if self.tokens[self.next].1 == Token::Symbol("{") {
            return self.subgraph(None, scope);
        }
        let mut nodes = BTreeSet::new();
        while nodes.is_empty() || self.symbol(",") {
            let name = self.id("a node, or `}`")?;
            let is_new = !self.builder.ids.contains_key(&name);
            let node = self.builder.node(&name);
            if is_new {
                self.describe(node, &scope.node)?;
            }
            nodes.insert(node);
            while self.symbol(":") {
                self.id("a port")?;
            }
        }
        Ok(nodes)
    }

    fn describe(&mut self, node: NodeId, attributes: &Attributes) -> Result<(), Error> {
        for (slot, key) in ["opcode", "label"].into_iter().enumerate() {
            let Some((offset, text)) = attributes.get(key) else { continue };
            let description = self.descriptions.entry(node).or_default();
            description[slot] = (!is_unset(text)).then(|| Rc::clone(text));
            let operation = description.iter().flatten().next();
            self.label_bytes += operation.map_or(0, |it| it.len());
            if self.label_bytes > MAX_LABEL_MEBIBYTES << 20 {
                return Err(self.builder.error(*offset, format!("the labels come to over {MAX_LABEL_MEBIBYTES} MiB")));
            }
            self.builder.graph.nodes[node].label = operation.map(|it| it.to_string());
        }
        Ok(())
    }

    fn attributes(&mut self) -> Result<Attributes, Error> {
        let mut attributes = Attributes::new();
        while self.symbol("[") {
            while !self.symbol("]") {
                attributes.extend(Some(self.attribute()?).filter(|(key, _)| KEYS.contains(&key.as_str())));
                let _ = self.symbol(",") || self.symbol(";");
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self) -> Result<(String, (usize, Rc<str>)), Error> {
        let key = self.id("an attribute, or `]`")?.to_lowercase();
        self.require("=")?;
        Ok((key, (self.offset(), self.id("a value")?.into())))
    }

    fn id(&mut self, expected: &str) -> Result<String, Error> {
        self.optional_id().ok_or_else(|| self.expected(expected))
    }

    /// Quoted strings may be joined with `+`.
    fn optional_id(&mut self) -> Option<String> {
        let (Token::Word(first) | Token::Text(first)) = &self.tokens[self.next].1 else { return None };
        let mut id = first.clone();
        self.next += 1;
        while let [(_, Token::Symbol("+")), (_, Token::Text(more)), ..] = &self.tokens[self.next..] {
            id += more;
            self.next += 2;
        }
        Some(id)
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found = matches!(&self.tokens[self.next].1, Token::Word(word) if word.eq_ignore_ascii_case(keyword));
        self.next += usize::from(found);
        found
    }

    fn symbol(&mut self, symbol: &'static str) -> bool {
        let found = self.tokens[self.next].1 == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn require(&mut self, symbol: &'static str) -> Result<(), Error> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn offset(&self) -> usize {
        self.tokens[self.next].0
    }

    fn expected(&self, what: &str) -> Error {
        let found = match &self.tokens[self.next].1 {
            Token::Word(text) | Token::Text(text) => format!("`{text}`"),
            Token::Symbol(symbol) => format!("`{symbol}`"),
            Token::End => "the end of the file".into(),
        };
        self.builder.error(self.offset(), format!("expected {what}, and found {found}"))
    }
}

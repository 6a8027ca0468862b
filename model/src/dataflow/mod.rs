//! Dataflow graphs: ops joined by ordered token streams.
//!
//! A *kernel* is a graph that can run: it has one `start` and one `finish`. A *bare graph* has only opaque nodes.

mod body;
mod check;
mod expand;
mod mnemonic;
mod op;
mod plainer;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::op::{Binary, Cast, Class, Op, Predicate, Unary};
pub use self::types::Type;
use crate::system::TaskGraph;
use crate::tiles::{Actor, Design};
use crate::{IdVec, Identity};

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub NodeId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub LoopId;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Dataflow")]
pub struct Dataflow {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub parameters: Vec<Parameter>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[doc(hidden)]
    pub loops: IdVec<LoopId, Loop>,
    #[serde(default)]
    #[doc(hidden)]
    pub nodes: IdVec<NodeId, Node>,
    /// For each loop of the source, what the compiler made of it. Empty if it left them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub factors: Vec<Factors>,
    /// The compiler's word that the graph completes with one slot on each edge: see [`Dataflow::is_sealed`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub seal: Option<String>,
    /// The identity of the graph that this one was expanded from, for a fabric that lacks some of its ops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub origin: Option<String>,
    /// The nodes that were expanded although the fabric has units for them, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub surplus: Vec<String>,
    /// With these, it is a whole program, for a system. Its nodes follow from them, and are not stored.
    #[serde(default, skip_serializing)]
    #[doc(hidden)]
    pub tasks: Option<Arc<TaskGraph>>,
    /// With one, it is for a tile array. The same holds of its nodes.
    #[serde(default, skip_serializing)]
    #[doc(hidden)]
    pub design: Option<Arc<Design>>,
}

impl Serialize for Dataflow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (&self.tasks, &self.design) {
            (Some(tasks), _) => crate::json::named(serializer, &self.name, ("tasks", tasks)),
            (_, Some(design)) => crate::json::named(serializer, &self.name, ("design", design)),
            _ => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Dataflow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Self::deserialize(deserializer)? {
            Self { name, tasks: Some(tasks), .. } => {
                Arc::unwrap_or_clone(tasks).into_graph(name).map_err(de::Error::custom)
            }
            Self { name, design: Some(design), .. } => {
                Arc::unwrap_or_clone(design).into_graph(name).map_err(de::Error::custom)
            }
            graph => Ok(graph),
        }
    }
}

/// A value that the host supplies at each launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    /// The size of the kernel's own array that this points to, if only accesses that name it as their `array` reach it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local_bytes: Option<u64>,
    /// How the array lies in its memory's banks, if not word by word over all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub banks: Option<Banking>,
}

/// An array is dealt out to `count` banks in turn, `bytes` at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Banking {
    pub count: NonZeroU32,
    pub bytes: NonZeroU32,
}

/// How many workers share a loop, and how many of its iterations each does at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Factors {
    pub parallel: u32,
    pub unroll: u32,
}

impl Factors {
    pub const NONE: Self = Self { parallel: 1, unroll: 1 };
}

impl Parameter {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, local_bytes: None, banks: None }
    }
}

/// A loop of the source program. Loops are listed outside in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<LoopId>,
    /// The label of its statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The iterations of a typical run, where the bounds or a pragma give them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trips: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub name: String,
    pub op: Op,
    /// What a bare graph's file calls the operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub operands: Vec<Operand>,
    /// In a bare graph, the nodes that fire before it and send it nothing, each with the iterations between.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<(NodeId, u32)>,
    /// The innermost loop around the node.
    #[serde(default, rename = "loop", skip_serializing_if = "Option::is_none")]
    pub in_loop: Option<LoopId>,
    /// Whether some iterations of that loop may skip the node.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conditional: bool,
    /// Whether it is a step of a floating-point reduction whose order is not the source's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reordered: bool,
    /// For a load or a store, the parameter that its address derives from, if that is known to be one alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

/// Where a node comes from. The file is named without its folder, so that artifacts do not depend on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine(pub String, pub u32);

/// One result of one node: the source of a net.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Port(pub NodeId, pub u8);

/// A value that is held in a PE's configuration and needs no route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Immediate {
    Literal(u64),
    /// The value of a parameter, written at launch.
    Argument(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operand {
    Wire(Port),
    /// Always present.
    Immediate(Immediate),
    /// Present once for each token on the port, whose own value is ignored: a `constant` folded into its user.
    Triggered(Port, Immediate),
    /// An edge of a bare graph: the value of `distance` iterations ago, `latency` cycles after its producer fired.
    Edge {
        from: NodeId,
        distance: u32,
        latency: u32,
        /// Where the file says so, the operand that it is. Several may be one, if only one is taken at a time.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<u8>,
    },
}

/// The operands that read one port, each as a node and a position.
pub type Readers = Vec<(NodeId, usize)>;

impl Node {
    /// A node that belongs to no loop and no source line.
    pub fn new(name: impl Into<String>, op: Op, operands: Vec<Operand>) -> Self {
        let name = name.into();
        Self {
            name,
            op,
            label: None,
            operands,
            after: Vec::new(),
            in_loop: None,
            conditional: false,
            reordered: false,
            array: None,
            source: None,
        }
    }

    /// The load or the store that a bare graph's label begins with, in any case.
    pub(crate) fn labelled_access(&self) -> Option<Op> {
        let label = self.label.as_ref()?.to_ascii_lowercase();
        [Op::Load(Type::Int(32)), Op::Store(Type::Int(32))].into_iter().find(|op| label.starts_with(op.opcode()))
    }
}

impl Operand {
    /// The port whose tokens arrive here.
    pub fn port(self) -> Option<Port> {
        match self {
            Self::Wire(port) | Self::Triggered(port, _) => Some(port),
            Self::Edge { from, .. } => Some(Port(from, 0)),
            Self::Immediate(_) => None,
        }
    }
}

impl Dataflow {
    pub fn is_bare(&self) -> bool {
        self.nodes.iter().all(|node| node.op == Op::Opaque)
    }

    /// Every port that is read, with its readers.
    #[doc(hidden)]
    pub fn nets(&self) -> BTreeMap<Port, Readers> {
        let mut nets = BTreeMap::<Port, Readers>::new();
        for (id, node) in self.nodes.entries() {
            for (position, operand) in node.operands.iter().enumerate() {
                if let Some(port) = operand.port() {
                    nets.entry(port).or_default().push((id, position));
                }
            }
        }
        nets
    }

    #[doc(hidden)]
    pub fn net_name(&self, port @ Port(node, result): Port) -> String {
        if let Some(name) = self.tasks.as_ref().and_then(|tasks| tasks.channel_name(port)) {
            return name;
        } else if let Some(design) = &self.design {
            return design.stream_at(port).name.clone();
        }
        let node = &self.nodes[node];
        format!("{}{}", node.name, node.op.results()[usize::from(result)].1)
    }

    /// The loads and stores, in the order in which a bank serves them. The widest goes first, since its stream leaves the
    /// bank soonest; then a load; then the first op.
    #[doc(hidden)]
    pub fn accesses_by_priority(&self) -> Vec<NodeId> {
        let key = |(id, node): (NodeId, &Node)| match node.op {
            Op::Load(ty) | Op::Store(ty) => Some((8 - ty.bytes(), node.op == Op::Store(ty), id)),
            _ => None,
        };
        BTreeSet::from_iter(self.nodes.entries().filter_map(key)).into_iter().map(|(.., id)| id).collect()
    }

    /// The bank that an array begins in. A kernel's arrays are taken to begin evenly spread over a memory's banks.
    #[doc(hidden)]
    pub fn first_bank(&self, array: u32, banks: u32) -> u32 {
        let arrays = BTreeSet::from_iter(self.nodes.iter().filter_map(|node| node.array));
        (arrays.range(..array).count() * banks as usize / arrays.len().max(1)) as u32
    }

    /// The hash of what the graph computes and what its nodes are called. Source lines are left out.
    pub fn identity(&self) -> Identity {
        let nodes = self.nodes.map(|node| Node { source: None, ..node.clone() });
        let loops = self.loops.map(|it| Loop { source: None, ..it.clone() });
        let design = self.design.as_ref().map(|design| {
            Design { actors: design.actors.map(|it| Actor { source: None, ..it.clone() }), ..Design::clone(design) }
                .into()
        });
        Identity::of(&Self { nodes, loops, design, ..self.clone() })
    }

    /// Whether it is `kernel`, or an expansion of that which has not been edited.
    #[doc(hidden)]
    pub fn stands_for(&self, kernel: &Self) -> bool {
        let identity = kernel.identity();
        self.identity() == identity || self.is_sealed() && self.origin == Some(identity.to_string())
    }

    /// The graph, vouched for as one that completes with one slot on each edge.
    #[doc(hidden)]
    pub fn sealed(self) -> Self {
        Self { seal: Some(self.wiring()), ..self }
    }

    /// Whether the graph was sealed, and no op or operand has been edited since.
    #[doc(hidden)]
    pub fn is_sealed(&self) -> bool {
        self.seal.as_ref().is_some_and(|seal| *seal == self.wiring())
    }

    fn wiring(&self) -> String {
        Identity::of(&self.nodes.map(|node| (node.op, node.operands.clone()))).to_string()
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

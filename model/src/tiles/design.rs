//! What goes on a tile array: actors, and the streams between them.

use std::collections::{BTreeMap, HashSet};
use std::iter::Sum;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Device, Direction, Flow, Generation, IDS, Port, Switches, Tile, TileKind};
use crate::dataflow::{self, Node, NodeId, Op, Operand, SourceLine};
use crate::problem::NetId;
use crate::{Dataflow, Error, Id, IdVec};

const MAX_ACTORS: usize = 1 << 14;

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub ActorId;
}

/// Each actor is the task with its index. In a graph, so is each stream the net with its index.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Design {
    pub actors: IdVec<ActorId, Actor>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub herds: Vec<Herd>,
    pub streams: IdVec<NetId, Stream>,
    /// The settings that the input has, which stay.
    #[serde(default, skip_serializing_if = "is_default")]
    pub present: Switches,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Actor {
    pub name: String,
    pub role: Role,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Needs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The ports of one switchbox.
    #[strum(serialize = "tile")]
    Tile(Tile),
    #[strum(serialize = "core")]
    Core,
    /// Buffers in a memory tile.
    #[strum(serialize = "L2")]
    Buffers,
    /// The end of a stream in the host's memory, at a shim.
    #[strum(serialize = "L3")]
    Host,
    /// Buffers in any of those three memories.
    #[strum(serialize = "queue")]
    Queue,
}

/// A share of a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Needs {
    pub bytes: u64,
    /// In the first generation, whose locks are binary.
    pub binary_locks: u32,
    /// In the second, whose locks count.
    pub counting_locks: u32,
    pub descriptors: u32,
}

/// Cores that form a rectangle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Herd {
    pub name: String,
    /// From west to east, each from south to north.
    pub columns: Vec<Vec<ActorId>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stream {
    pub name: String,
    pub switching: Switching,
    pub source: Terminal,
    pub sinks: Vec<Terminal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Switching {
    /// It has its links to itself.
    Circuit,
    /// With its id, if that is given.
    Packets(Option<u8>),
    /// Packets if it shares a link or a channel, and otherwise a circuit.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Terminal {
    pub actor: ActorId,
    pub tap: Tap,
    /// What the actor's tile has to find if the stream passes its DMA.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Needs,
    /// Whether packets arrive with their headers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keeps_header: bool,
}

/// How an actor gets at a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tap {
    /// That of a tile.
    Port(Port),
    /// Any DMA channel.
    Channel,
    /// That, or a memory that both ends address.
    Memory,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Sum for Needs {
    fn sum<Items: Iterator<Item = Self>>(items: Items) -> Self {
        items.fold(Self::default(), |a, b| Self {
            bytes: a.bytes.saturating_add(b.bytes),
            binary_locks: a.binary_locks.saturating_add(b.binary_locks),
            counting_locks: a.counting_locks.saturating_add(b.counting_locks),
            descriptors: a.descriptors.saturating_add(b.descriptors),
        })
    }
}

impl Needs {
    /// Each thing of which such a tile has too few, with how many are needed and how many it has.
    pub fn excess(self, device: &Device, kind: TileKind) -> Vec<(&'static str, u64, u64)> {
        let has = device.provision(kind);
        let locks = if device.generation == Generation::Aie1 { self.binary_locks } else { self.counting_locks };
        let counts = [
            ("bytes of buffers", self.bytes, has.bytes),
            ("locks", locks.into(), has.locks.into()),
            ("buffer descriptors", self.descriptors.into(), has.descriptors.into()),
        ];
        counts.into_iter().filter(|(_, needed, room)| needed > room).collect()
    }
}

impl Terminal {
    pub fn new(actor: ActorId, tap: Tap) -> Self {
        Self { actor, tap, needs: Needs::default(), keeps_header: false }
    }
}

impl Stream {
    /// The source, then the sinks.
    pub fn terminals(&self) -> impl Iterator<Item = (&Terminal, Direction)> {
        [(&self.source, Direction::Send)].into_iter().chain(self.sinks.iter().map(|sink| (sink, Direction::Receive)))
    }
}

impl Herd {
    /// Its columns and its rows.
    pub fn size(&self) -> (u32, u32) {
        (self.columns.len() as u32, self.columns.first().map_or(0, Vec::len) as u32)
    }

    /// Each with its place, for a herd whose corner is at `origin`.
    pub fn members(&self, origin: Tile) -> impl Iterator<Item = (ActorId, Tile)> {
        (origin.0..)
            .zip(&self.columns)
            .flat_map(move |(column, cores)| (origin.1..).zip(cores).map(move |(row, &core)| (core, Tile(column, row))))
    }

    /// Where its corner can be.
    pub fn origins(&self, device: &Device) -> impl Iterator<Item = Tile> {
        let (width, height) = self.size();
        let fits = move |&Tile(column, row): &Tile| device.has(Tile(column + width - 1, row + height - 1));
        device.tiles().filter(|&tile| device.kind(tile) == TileKind::Core).filter(fits)
    }
}

impl Design {
    /// The graph that carries the design. Streams are put in the order of their sources.
    pub fn into_graph(mut self, name: String) -> Result<Dataflow, Error> {
        self.check().map_err(Error::invalid)?;
        let mut streams = self.streams.to_vec();
        streams.sort_by_key(|stream| stream.source.actor);
        self.streams = streams.into();
        let mut nodes = IdVec::<NodeId, Node>::from_iter(self.actors.iter().map(|actor| {
            let (label, source) = (Some(<&str>::from(actor.role).into()), actor.source.clone());
            Node { label, source, ..Node::new(&actor.name, Op::Opaque, Vec::new()) }
        }));
        for streams in self.streams.chunk_by(|a, b| a.source.actor == b.source.actor) {
            for (number, stream) in streams.iter().enumerate() {
                let sender = &self.actors[stream.source.actor].name;
                let number =
                    number.try_into().map_err(|_| Error::unsupported(format!("`{sender}` sends over 256 streams")));
                let wire = Operand::Wire(dataflow::Port(NodeId::new(stream.source.actor.index()), number?));
                stream.sinks.iter().for_each(|sink| nodes[NodeId::new(sink.actor.index())].operands.push(wire));
            }
        }
        Ok(Dataflow { name, nodes, design: Some(self.into()), ..Dataflow::default() })
    }

    pub(crate) fn stream_at(&self, dataflow::Port(node, number): dataflow::Port) -> &Stream {
        let first = self.streams.partition_point(|stream| stream.source.actor.index() < node.index());
        &self.streams[NetId::new(first + usize::from(number))]
    }

    /// None for one that goes wherever its actor does.
    pub fn fixed_port(&self, terminal: &Terminal) -> Option<(Tile, Port)> {
        match (self.actors[terminal.actor].role, terminal.tap) {
            (Role::Tile(tile), Tap::Port(port)) => Some((tile, port)),
            _ => None,
        }
    }

    /// None unless the stream starts at a fixed port.
    pub fn flow(&self, stream: &Stream) -> Option<Flow> {
        let id = if let Switching::Packets(id) = stream.switching { id } else { None };
        let sinks = stream.sinks.iter().filter_map(|sink| self.fixed_port(sink)).collect();
        Some(Flow { name: stream.name.clone(), id, source: self.fixed_port(&stream.source)?, sinks })
    }

    /// What each actor needs wherever it is, and however its streams go.
    pub fn least_needs(&self) -> IdVec<ActorId, Needs> {
        let mut needs = self.actors.map(|actor| actor.needs);
        for (terminal, _) in self.streams.iter().flat_map(Stream::terminals).filter(|it| it.0.tap == Tap::Channel) {
            needs[terminal.actor] = [needs[terminal.actor], terminal.needs].into_iter().sum();
        }
        needs
    }

    fn check(&self) -> Result<(), String> {
        if self.actors.len().max(self.streams.len()) > MAX_ACTORS {
            return Err(format!("a design has at most {MAX_ACTORS} actors, and as many streams"));
        }
        let role = |actor: ActorId| self.actors.get(actor).map(|it| it.role);
        for stream @ Stream { name, switching, sinks, .. } in self.streams.iter() {
            let suits = |it: &Terminal| {
                role(it.actor).is_some_and(|role| matches!(role, Role::Tile(_)) == matches!(it.tap, Tap::Port(_)))
            };
            if sinks.is_empty() || !stream.terminals().all(|(terminal, _)| suits(terminal)) {
                return Err(format!("`{name}` has no sink, or an end that its actor does not have"));
            } else if matches!(*switching, Switching::Packets(Some(id)) if id >= IDS) {
                return Err(format!("the id of `{name}` has more than 5 bits"));
            }
        }
        let mut herded = BTreeMap::new();
        for herd @ Herd { name, columns } in &self.herds {
            let is_even = columns.iter().all(|cores| cores.len() == columns[0].len());
            let is_own = |&core: &ActorId| role(core) == Some(Role::Core) && herded.insert(core, name).is_none();
            if herd.size().1 == 0 || !is_even || !columns.iter().flatten().all(is_own) {
                return Err(format!("the herd `{name}` is no rectangle of cores of its own"));
            }
        }
        let (mut actors, mut streams) = (HashSet::new(), HashSet::new());
        let twin = self.actors.iter().map(|it| &it.name).find(|name| !actors.insert(*name));
        let twin = twin.or(self.streams.iter().map(|it| &it.name).find(|name| !streams.insert(*name)));
        twin.map_or(Ok(()), |twin| Err(format!("two actors or streams are called `{twin}`")))
    }
}

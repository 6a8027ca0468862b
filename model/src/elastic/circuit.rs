//! The hardware that a mapping puts to work, as actors and queues. Simulation and timing models start from this.
//!
//! A queue has one writer and any number of readers, which are operands and transfers. Storage that several nets
//! share is a queue for each. Whatever takes no time, such as a switch, shows only in the arbiters that a transfer has
//! to win.

use std::collections::BTreeMap;

use crate::IdVec;
use crate::dataflow::{NodeId, Port};
use crate::fabric::{ComponentId, MemoryId};

crate::ids! {
    pub QueueId;
    pub TransferId;
    pub ArbiterId;
    pub PoolId;
}

#[derive(Clone, Debug, Default)]
pub struct Circuit {
    pub actors: IdVec<NodeId, Actor>,
    pub queues: IdVec<QueueId, Queue>,
    /// The register of each result that is read.
    pub results: BTreeMap<Port, QueueId>,
    pub transfers: IdVec<TransferId, Transfer>,
    pub offers: Vec<Offer>,
    pub arbiters: IdVec<ArbiterId, Arbiter>,
    /// The slots of each store that queues compete for.
    pub pools: IdVec<PoolId, u32>,
}

#[derive(Clone, Debug)]
pub struct Actor {
    pub component: ComponentId,
    pub latency: u32,
    /// The queue that each operand reads. It has none if it is an immediate, or if nothing drives it.
    pub operands: Vec<Option<QueueId>>,
    pub claims: Vec<Claim>,
    /// Whose banks an access contends for, after its claims.
    pub memory: Option<MemoryId>,
}

#[derive(Clone, Debug)]
pub struct Queue {
    pub component: ComponentId,
    /// The result whose tokens reach it.
    pub net: Port,
    pub slots: u32,
    pub pool: Option<PoolId>,
    /// Whether it is the only queue of a bypassable FIFO.
    pub is_optional: bool,
}

/// Moves a token from one queue into one or more at once, where it shows a cycle later.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub from: QueueId,
    pub to: Vec<QueueId>,
    /// Their component's. Where a store has too few slots for all that arrives in a cycle, the lowest inputs have them.
    pub input: u32,
    /// In the order in which the token meets them.
    pub claims: Vec<Claim>,
}

/// A port that shows the head of one of several queues in each cycle, whether or not that can move.
#[derive(Clone, Debug)]
pub struct Offer {
    pub component: ComponentId,
    /// The transfers that each queue feeds through the port.
    pub channels: Vec<Vec<TransferId>>,
    /// Whether it shows the oldest token of all. If not, it goes round the queues that have one.
    pub is_ordered: bool,
}

/// Grants one of the requests that are ready in a cycle: that of the lowest rank, or the next after the last granted.
/// A grant counts, even if another arbiter then refuses the request.
#[derive(Clone, Debug)]
pub struct Arbiter {
    pub component: ComponentId,
    pub is_round_robin: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub arbiter: ArbiterId,
    pub rank: u32,
}

//! The ways in which a simulated launch fails.

use loom_model::circuit::QueueId;
use loom_model::dataflow::{NodeId, Port};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Each of `waits` says what one actor waits for. The last closes a cycle, or ends where no token can come from.
    /// `wait_cycle` has the same steps, if they are a cycle and the engine is a mapping's.
    #[error("deadlock at cycle {cycle}: {}", waits.join("; "))]
    Deadlock { cycle: u64, waits: Vec<String>, wait_cycle: Vec<Wait> },
    #[error("the kernel finished, and left work behind at {0}")]
    Leftover(String),
    #[error("{0} divides by zero")]
    DivisionByZero(String),
    #[error("{actor} accesses address {address:#x}, which is not mapped")]
    BadAddress { actor: String, address: u64 },
    #[error("the fabric cannot be configured: {0}")]
    Unconfigurable(String),
    #[error("the result differs from native execution: {0}")]
    Mismatch(String),
    #[error("{0}")]
    Disagreement(String),
    #[error("the RTL is at fault: {0}")]
    Rtl(String),
    #[error("the program broke the launch protocol: {0}")]
    Protocol(String),
    #[error("the program cut itself off from the simulator: it closed its descriptor, or jumped out of a launch")]
    Disconnected,
    #[error("its launches touch more than {0} MB, which is too much to record")]
    TooMuchToRecord(usize),
    #[error("the simulation was stopped")]
    Stopped,
}

/// A step of a wait cycle: an actor that cannot move before that of the next step has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    /// None for a transfer along the route of `net`.
    #[doc(hidden)]
    pub op: Option<NodeId>,
    /// What it would take or pass on.
    #[doc(hidden)]
    pub net: Port,
    #[doc(hidden)]
    pub need: Need,
    /// The queue of the mapping's circuit that `need` speaks of. It gives the store, and the other net in a shared one.
    #[doc(hidden)]
    pub queue: QueueId,
}

/// What an actor waits for. It is never an arbiter, since those grant some request in every cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The queue that it reads is empty.
    Token,
    /// It has taken the queue's oldest token, and another reader has not.
    OtherReader,
    /// The queue that it writes is full.
    Room,
    /// The store that it writes has too few free slots, and the queue holds some.
    Slot,
    /// Its token is in a strict FIFO, behind one of the queue's.
    Turn,
}

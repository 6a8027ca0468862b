//! The ways in which a simulated launch fails.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Each step says what one actor waits for. The last closes a cycle, or ends where no token can come from.
    #[error("deadlock at cycle {cycle}: {}", waits.join("; "))]
    Deadlock { cycle: u64, waits: Vec<String> },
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
    #[error("the program broke the launch protocol: {0}")]
    Protocol(String),
    #[error("the program cut itself off from the simulator: it closed its descriptor, or jumped out of a launch")]
    Disconnected,
    #[error("the simulation was stopped")]
    Stopped,
}

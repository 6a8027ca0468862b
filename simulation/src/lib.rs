//! Running kernels, and the programs that launch them.
//!
//! An [`Engine`] is a network of actors and buffers, stepped a cycle at a time. [`Engine::dfg`] wires it as the graph
//! says, and [`Engine::cgra`] as the configured hardware does; both fire ops by the rules in `firing`, which is where to
//! start reading. [`Process`] serves the launches of a user's program, and checks each against native execution. A
//! [`Recording`] of them can be replayed without the program. An engine can have each launch repeated on a fabric's [`Rtl`].

mod agenda;
mod arbitration;
mod arithmetic;
mod banks;
mod cgra;
mod deadlock;
mod dfg;
mod engine;
mod fault;
mod firing;
mod leeway;
mod libm;
mod network;
mod pace;
mod program;
mod recording;
mod rtl;
#[cfg(test)]
mod tests;
mod waveform;

pub use engine::{Engine, Launch, Memory};
pub use fault::{Fault, Need, Wait};
pub use leeway::F32_TOLERANCE;
pub use program::{
    COUNT_SOURCE, Crew, Ending, Listener, Part, Process, RUNTIME_SOURCE, Recover, START_SOURCE, Stage, Usage, Work,
};
pub use recording::Recording;
pub use rtl::{Rtl, Stalls};
pub use waveform::Waveform;

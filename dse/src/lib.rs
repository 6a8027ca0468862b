//! Design-space exploration: sweeps over hardware, and hardware that a solver chooses.
//!
//! Start at [`Sweep`]. It takes the points of a [`Plan`] in waves, and asks for units of `work`, each a pure function of
//! what it names. An `executor` gets them done, and the `folder` remembers them, so a sweep that runs again takes the
//! same course and does only what is missing. [`Fit`] finds the least hardware that some graphs map on.
//!
//! Compiling, and the whole mapper with its expansions, cross stages. They are handed in as [`Tools`].

mod design;
mod estimate;
mod executor;
mod fit;
mod folder;
mod kernels;
mod layout;
mod metrics;
mod plan;
mod results;
mod sweep;
#[cfg(test)]
mod tests;
mod tools;
mod work;

pub use estimate::{estimated_cycles, evaluate, least_cycles};
pub use executor::{Executor, Slurm};
pub use fit::{Family, Fit, Fitted};
pub use folder::file_stems;
pub use plan::{CAPTURE_MANIFEST, Choice, Knob, Plan, Workload};
pub use results::{Results, Tally};
pub use sweep::{Size, Sweep};
pub use tools::{Compiled, Compiler, Halt, Mapper, Miss, OnSystem, Record, Tools};
pub use work::serve;

/// Those of a plan and of a sweep's folder, each with the stem of its file's name.
pub fn schemas() -> [(&'static str, String); 3] {
    let results = loom_model::stored::json_schema::<Results>(results::FORMAT);
    [("plan", Plan::json_schema()), ("sweep", results), ("journal", folder::Journal::schema())]
}

//! From what users write to dataflow graphs.
//!
//! Start at [`Program`]. A kernel goes through these forms:
//!
//! 1. LLVM IR from clang, with its helpers inlined (`llvm`);
//! 2. structured MLIR: `func`, `scf`, `arith`, and `llvm` for pointers (`mlir`);
//! 3. gated SSA, where rewrites run and memory order becomes tokens (`structured`);
//! 4. the dataflow graph (`lower`). [`Lowered`] makes others, with loops unrolled or shared among workers.
//!
//! [`read_mlir`] enters at the second or the last form, and [`read_bare_graph`] reads other mappers' graph files.
//! Programs for tile arrays take another way, through [`tiles`].

mod bit_vectors;
mod clang;
mod graphs;
mod llvm;
mod lower;
mod lowered;
mod mlir;
mod pragmas;
mod program;
mod structured;
#[cfg(test)]
mod tests;
pub mod tiles;

pub use bit_vectors::bit_vector;
pub use clang::{BITCODE_FLAGS, CLANG, CompileOptions, HEADER, SEMANTICS, clang_version};
pub use graphs::{BareFormat, read_bare_graph};
pub use llvm::{Argument, Call, HostArray, Survey, Target, describe_loops, marks_kernels};
pub use lowered::{BankConflict, Lowered, SourceLoop, Treatment};
pub use mlir::{MlirKernel, OWN_PASSES, PassOptions, name_and_options, print_dataflow, read_mlir, run_passes};
pub use pragmas::{Pragmas, Wish};
pub use program::{Kernel, Program, is_source};
pub use structured::StreamPort;

//! `loom-opt`: passes on MLIR.

mod alias;

fn main() -> std::process::ExitCode {
    alias::become_loom("opt")
}

//! `loom-system-run`: runs a deployment package.

mod alias;

fn main() -> std::process::ExitCode {
    alias::become_loom("system-run")
}

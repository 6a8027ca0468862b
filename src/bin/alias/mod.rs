//! The other commands are the `loom` beside them, so that LLVM and the solvers are linked once.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub(crate) fn become_loom(command: &str) -> ExitCode {
    let loom = std::env::current_exe().unwrap_or_default().with_file_name("loom");
    let cause = Command::new(&loom).arg(command).args(std::env::args_os().skip(1)).exec();
    eprintln!("error: {} cannot be run: {cause}", loom.display());
    ExitCode::from(2)
}

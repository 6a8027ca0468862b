//! Fabric MLIR: hardware as text. docs/fabric-mlir.md describes the form.
//!
//! `loom_syntax` goes between text and generic ops, and this goes between those and a [`Fabric`].

mod crossbar;
mod names;
mod print;
mod read;
#[cfg(test)]
mod tests;

use std::path::Path;

use loom_model::{Error, Fabric, stored};
pub use loom_syntax::Form;
use loom_syntax::fabric::DIALECT;

/// Imports a file in either form: its system, or else its top module. `path` serves to say where an error is.
pub fn read_mlir(path: &Path, text: &str) -> Result<Fabric, Error> {
    stored::check_mlir_heading(path, text)?;
    read::fabric(path, text)
}

/// The text that [`read_mlir`] turns back into `fabric`, which must have passed [`Fabric::check`].
pub fn print_mlir(fabric: &Fabric, form: Form) -> String {
    stored::mlir_heading("loom.fabric") + &loom_syntax::print(&print::operations(fabric, form), &[DIALECT], form)
}

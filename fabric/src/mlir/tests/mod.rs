mod errors;
mod meaning;
mod mutation;
mod round_trip;

use std::path::Path;

use loom_model::{Error, Fabric};

const STOCK: &str = include_str!("../../../../examples/fabrics/stock.mlir");
const SHARED: &str = include_str!("../../../../examples/fabrics/shared.mlir");
/// The spellings that neither the examples nor the printer use.
const SPELLINGS: &str = include_str!("spellings.mlir");

fn try_read(text: &str) -> Result<Fabric, Error> {
    super::read_mlir(Path::new("test.mlir"), text)
}

#[track_caller]
fn read(text: &str) -> Fabric {
    match try_read(text) {
        Ok(fabric) => fabric,
        Err(error) => panic!("{}", shown(&error, text)),
    }
}

/// The error, with its line and a caret.
fn shown(error: &Error, text: &str) -> String {
    let place = error.place.as_ref().expect("each error has a place");
    let line = text.lines().nth(place.line as usize - 1).unwrap_or_default();
    let help = error.help.as_ref().map_or(String::new(), |help| format!(" {help}"));
    format!("{:?}: {error}\n{line}\n{:>2$}{help}\n", error.kind, "^", place.column as usize)
}

//! `loom.target` on a value, which is a wish for all that is computed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use loom_model::{Error, Place};
use melior::Context;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::{AttributeLike, Location, Module};

use super::inspect;
use super::propagate::{annotations, propagate};
use crate::Target;

const TARGET: &str = "loom.target";

/// The lines that each target reaches. Passes drop attributes and keep locations, so its ops are given those of the file.
pub(super) fn targets<'m>(context: &'m Context, module: &mut Module<'m>, path: &Path) -> Result<Vec<Target>, Error> {
    // A key with no value asks for nothing.
    if inspect::descendants(module.body()).into_iter().flat_map(|op| annotations(op, TARGET)).all(|it| it.is_unit()) {
        return Ok(Vec::new());
    }
    propagate(context, module, TARGET, false);
    let mut lines = BTreeMap::<String, BTreeSet<String>>::new();
    for mut op in inspect::descendants_mut(module.body()) {
        let (Ok(target), Some(place)) = (op.attribute(TARGET), inspect::place(op.location())) else { continue };
        let Some(name) = inspect::string(target) else {
            return Err(Error::invalid(format!("`{TARGET}` is not a string")).at(place));
        };
        let Place { file, line, column } = &place;
        let file = if file == Path::new("-") { path } else { file };
        op.set_location(Location::new(context, &file.to_string_lossy(), *line as usize, *column as usize));
        lines.entry(name).or_default().insert(format!("{}:{line}", file.file_name().unwrap_or_default().display()));
    }
    Ok(lines.into_iter().map(|(name, lines)| Target { name, lines: lines.into_iter().collect() }).collect())
}

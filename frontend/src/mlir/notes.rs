//! What the source says of loops and values, as attributes of the structured form.
//!
//! Attributes would keep equal ops from merging, and a structured loop inherits the location of its back edge and nothing
//! else. So each note travels as the name of a location, until [`state_notes`] makes an attribute of it.

use melior::Context;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::{Attribute, BlockLike, Location, Module, RegionLike};

/// On a loop, its label and its pragmas.
pub(super) const LOOP: &str = "loom.loop";
/// On an argument or an op, the variable that it gives.
pub(super) const NAME: &str = "loom.name";
/// On an op, the variable of each operand that is carried or merged. Structuring keeps no note on those values themselves.
pub(super) const READS: &str = "loom.reads";

/// The location, with a note whose value is in MLIR's syntax.
pub(super) fn noted<'m>(context: &'m Context, location: Location<'m>, name: &str, value: &str) -> Location<'m> {
    Location::name(context, &format!("{name}={value}"), location)
}

/// Turns notes into attributes, once the module is structured. An op may have inherited notes that are not for it.
pub(crate) fn state_notes<'m>(context: &'m Context, module: &Module<'m>) {
    let mut blocks = vec![module.body()];
    while let Some(block) = blocks.pop() {
        for mut op in std::iter::successors(block.first_operation_mut(), |op| op.next_in_block_mut()) {
            blocks.extend(op.regions().filter_map(|region| region.first_block()));
            let wanted = match op.name().as_string_ref().as_str().unwrap_or_default() {
                "scf.while" => &[LOOP][..],
                name if name.starts_with("scf.") || op.operand_count() == 0 => continue,
                _ => &[NAME, READS],
            };
            let mut location = op.location();
            while location.is_name() {
                let note = location.name_value();
                if let Some((name, value)) = note.as_string_ref().as_str().ok().and_then(|it| it.split_once('='))
                    && let Some(value) = Attribute::parse(context, value).filter(|_| wanted.contains(&name))
                {
                    op.set_attribute(name, value);
                }
                location = location.name_child_location();
            }
        }
    }
}

//! `air-linalg-to-func`: each linalg op on memrefs becomes a call of a function that is linked in.
//!
//! The op stays in the module as that function's *model*, which the interpreter runs in its place.

use loom_model::free_name;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tiles::air::ops::HERD;
use crate::tiles::ir::{Op, Renaming, Value};

pub(crate) const MODEL: &str = "loom.model";

pub(crate) fn linalg_to_calls(module: &mut Op, library: Option<&str>) {
    let mut symbols = FxHashSet::from_iter(module.body().iter().filter_map(Op::symbol).map(String::from));
    let models = FxHashSet::from_iter(module.body().iter().filter_map(|op| op.string(MODEL)).map(String::from));
    let (mut known, mut added) = (FxHashMap::<String, String>::default(), Vec::new());
    let linked = |op: Op| op.with_some(library, |op, it| op.with_string("link_with", it));
    for function in module.block_mut().ops.iter_mut().filter(|op| op.symbol().is_none_or(|it| !models.contains(it))) {
        function.rewrite(&mut |op, ops| {
            let calls_out =
                || op.walk().any(|it| it.string("callee").is_some_and(|callee| known.values().any(|it| it == callee)));
            if !op.name.starts_with("linalg.") || op.regions.is_empty() || !op.results.is_empty() {
                ops.push(if op.is(HERD) && calls_out() { linked(op) } else { op });
                return;
            }
            let operands = Vec::from_iter(op.operands.iter().cloned().chain(op.captures()));
            let model = model_of(&op, &operands);
            let name = known.entry(model.to_string()).or_insert_with(|| {
                let mut fresh = |wanted: &str| free_name(wanted, "_", |it| symbols.insert(it.clone()));
                let name = fresh(&op.string("library_call").map_or_else(|| mangled(&op), Into::into));
                let (own, signature) =
                    (fresh(&format!("{name}.model")), Op { regions: vec![Vec::new()], ..model.clone() });
                added.push(linked(signature.with_string("sym_name", &name).with_symbol(MODEL, &own)));
                added.push(model.with_string("sym_name", &own));
                name
            });
            ops.push(Op::new("func.call", operands).with_symbol("callee", name).placed_as(&op));
        });
    }
    module.block_mut().ops.splice(..0, added);
}

/// A function with no name and no locations, so that like ops give equal ones.
fn model_of(op: &Op, operands: &[Value]) -> Op {
    let (arguments, mut body) = (Vec::from_iter(operands.iter().map(Value::twin)), op.copied(&mut Renaming::default()));
    let count = op.operands.len();
    body.rename(&operands[count..].iter().cloned().zip(arguments[count..].iter().cloned()).collect());
    body.operands = arguments[..count].into();
    body.walk_mut(&mut |op| op.place = None);
    let types = Vec::from_iter(operands.iter().map(|it| it.ty().text.as_str())).join(", ");
    let function = Op::new("func.func", [])
        .with("function_type", format_args!("({types}) -> ()"))
        .with_string("sym_visibility", "private");
    function.around(arguments, vec![body, Op::new("func.return", [])])
}

fn mangled(op: &Op) -> String {
    let part = |value: &Value| match value.memref() {
        Some(memref) => {
            let extents = memref.shape.iter().flatten().map(|it| it.map_or("dx".into(), |size| format!("{size}x")));
            format!("{}{}", String::from_iter(extents), memref.element)
        }
        None => value.ty().text.clone(),
    };
    let words = Vec::from_iter([op.name.clone()].into_iter().chain(op.operands.iter().map(part))).join("_");
    words.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

//! The rules of both dialects.

use loom_model::Error;

use super::{NODE, QUEUE, is_queue};
use crate::tiles::ir::{Attribute, Op, Value};

/// Checks one op. `ancestors` has the nearest last.
pub(crate) fn verify(op: &Op, ancestors: &[&Op]) -> Result<(), Error> {
    let require =
        |holds: bool, rule: &str| if holds { Ok(()) } else { Err(op.invalid(format!("`{}` {rule}", op.name))) };
    let is_in = |parents: &[&str]| ancestors.last().is_some_and(|parent| parents.contains(&parent.name.as_str()));
    let is_node = |value: &Value| value.ty().text == NODE;
    match (op.name.as_str(), &op.operands[..], &op.results[..]) {
        ("spatial.queue", [], [queue]) => {
            let element = queue.ty().inside(QUEUE);
            require(
                element.is_some_and(|it| it.memref.is_some() || it.text == "none"),
                "holds memrefs, or `none` for signals",
            )?;
            require(op.integer("depth").is_some_and(|depth| depth > 0), "has a depth of at least 1")
        }
        ("spatial.node", queues, [node]) => {
            require(is_node(node) && queues.iter().all(is_queue), "takes queues, and gives a node")?;
            verify_call(op, ancestors)
        }
        ("spatial.bridge", [from, to], [_]) => {
            require(is_queue(from) && from.ty().text == to.ty().text, "joins two queues of one type")
        }
        ("spatial.emplace" | "spatial.front", [queue], [view]) => {
            require(is_queue(queue) && view.memref().is_some(), "gives a memref")
        }
        ("spatial.push" | "spatial.pop", [queue], []) | ("spatial.full" | "spatial.valid", [queue], [_]) => {
            require(is_queue(queue), "takes a queue")
        }
        ("spatial.start_load", [memref, ..], [_]) | ("spatial.start_store", [_, memref, ..], [_]) => {
            require(memref.memref().is_some(), "takes a memref")
        }
        ("spatial.wait", [promise], [_]) => {
            require(promise.ty().inside("!spatial.promise").is_some(), "takes a promise")
        }
        ("layout.platform", [], []) => {
            require(op.string("name").is_some(), "is named by a string")?;
            require(is_in(&["builtin.module", "layout.platform"]), "stands in a module or in another platform")
        }
        ("layout.device", [], []) => {
            require(op.string("name").is_some(), "is named by a string")?;
            require(is_in(&["layout.platform"]), "stands in a `layout.platform`")
        }
        ("layout.place", [vertex], []) => {
            require(is_in(&["layout.device"]), "stands in a `layout.device`")?;
            require(op.get("slot").and_then(strings).is_some(), "has a string for its slot")?;
            require(is_node(vertex) || is_queue(vertex), "places a node or a queue")
        }
        ("layout.route", [from, to], []) => {
            require(
                is_in(&["layout.platform", "layout.device"]),
                "stands in a `layout.platform` or a `layout.device`",
            )?;
            require(op.get("wires").and_then(strings).is_some(), "has a list of strings for its wires")?;
            require(
                is_node(from) && is_queue(to) || is_queue(from) && is_node(to),
                "joins a node and a queue, never two of a kind",
            )
        }
        _ => require(false, "is unknown, or has the wrong number of operands or results"),
    }
}

/// One string, or a list of them.
pub(super) fn strings(attribute: &Attribute) -> Option<Vec<&str>> {
    attribute.items().unwrap_or(std::slice::from_ref(attribute)).iter().map(Attribute::string).collect()
}

fn verify_call(node: &Op, ancestors: &[&Op]) -> Result<(), Error> {
    let name = node.string("callee").unwrap_or_default();
    let mut visible = ancestors.iter().rev().flat_map(|scope| scope.body());
    let callee = visible.find(|op| op.is("func.func") && op.symbol() == Some(name));
    let callee = callee.ok_or_else(|| node.invalid(format!("there is no function `@{name}`")))?;
    let given = format!("({}) -> ()", Vec::from_iter(node.operands.iter().map(|it| it.ty().text.as_str())).join(", "));
    match callee.get("function_type").map_or("", Attribute::text) {
        wanted if wanted == given => Ok(()),
        wanted => Err(node.invalid(format!("`@{name}` is `{wanted}`, and as this node it has to be `{given}`"))),
    }
}

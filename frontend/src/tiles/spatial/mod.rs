//! The `spatial` dialect, whose nodes and queues are a design, and the `layout` dialect, which is a constraint set.

mod clauses;
mod graph;
mod layout;
mod physical;
mod resources;
mod verify;

pub use self::clauses::Layout;
pub(crate) use self::clauses::layout;
pub(crate) use self::graph::design;
pub use self::layout::{print_layout, with_layout};
pub(crate) use self::physical::to_physical;
pub(crate) use self::verify::verify;
use super::ir::{Op, Value};

const QUEUE: &str = "!spatial.queue";
const NODE: &str = "!spatial.node";
/// The device of a layout that names Loom's own sites and links, and has all the links of each net that it routes.
const OWN_DEVICE: &str = "loom";
/// The attribute of a device that has whatever else a constraint set says.
const OTHER_CLAUSES: &str = "loom.clauses";

fn is_vertex(op: &str) -> bool {
    matches!(op, "spatial.queue" | "spatial.node" | "spatial.bridge")
}

fn is_queue(value: &Value) -> bool {
    value.ty().inside(QUEUE).is_some()
}

/// Each node and queue with its name: its `name`, or else its value's.
fn vertices(root: &Op) -> Vec<(&Op, String)> {
    let named = root.walk().filter(|op| is_vertex(&op.name)).enumerate().map(|(number, op)| {
        let name = op.string("name").or(op.results.first().and_then(Value::name));
        (op, name.map_or(format!("vertex{number}"), Into::into))
    });
    named.collect()
}

/// The net by which a node fills a queue. That by which a queue is read has the queue's name.
fn filling(node: &str, queue: &str) -> String {
    format!("{node}>{queue}")
}

//! Nodes and queues as a design: each node takes a core, and each queue a memory.

use indexmap::IndexMap;
use loom_model::Error;
use loom_model::tiles::{Actor, Design, Needs, Role, Stream, Switching, Tap, Terminal};
use rustc_hash::FxHashMap;

use super::{QUEUE, filling, is_queue, vertices};
use crate::tiles::ir::{Op, Value};

/// How deep in calls a queue's uses are looked for.
const CALLS: usize = 16;

pub(crate) fn design(root: &Op) -> Result<Design, Error> {
    let (vertices, mut design) = (vertices(root), Design::default());
    let (mut actors, mut readers) = (FxHashMap::default(), IndexMap::<&Value, Vec<Terminal>>::new());
    for (op, name) in &vertices {
        let (role, needs) = match op.integer("depth").filter(|_| op.is("spatial.queue")) {
            Some(depth) => (Role::Queue, Needs { descriptors: 0, ..slots(op, &op.results[0], depth)? }),
            None => (Role::Core, Needs::default()),
        };
        let actor = design.actors.push(Actor { name: name.clone(), role, needs, source: op.source() });
        let descriptors = op.integer("depth").unwrap_or(0).try_into().unwrap_or(u32::MAX);
        actors.insert(
            &op.results[0],
            Terminal { needs: Needs { descriptors, ..Needs::default() }, ..Terminal::new(actor, Tap::Memory) },
        );
    }
    for (node, name) in vertices.iter().filter(|(op, _)| !op.is("spatial.queue")) {
        for (position, queue) in node.operands.iter().enumerate().filter(|(_, it)| is_queue(it)) {
            let held = *actors.get(queue).ok_or_else(|| node.unsupported("a queue that no `spatial.queue` makes"))?;
            // A core that cannot address the queue has one slot of it to itself.
            let staged = Terminal { needs: slots(node, queue, 1)?, ..actors[&node.results[0]] };
            let (fills, drains) = uses(root, node, position);
            let name = filling(name, &design.actors[held.actor].name);
            if fills && design.streams.iter().all(|it| it.name != name) {
                design.streams.push(Stream { name, switching: Switching::Either, source: staged, sinks: vec![held] });
            }
            if (drains || !fills) && !readers.entry(queue).or_default().contains(&staged) {
                readers[queue].push(staged);
            }
        }
    }
    for (source, sinks) in readers.into_iter().map(|(queue, sinks)| (actors[queue], sinks)) {
        design.streams.push(Stream {
            name: design.actors[source.actor].name.clone(),
            switching: Switching::Either,
            source,
            sinks,
        });
    }
    Ok(design)
}

/// What so many slots of a queue take.
fn slots(op: &Op, queue: &Value, count: i64) -> Result<Needs, Error> {
    let size = queue.ty().inside(QUEUE).and_then(|it| it.memref).map_or(Some(0), |memref| memref.bytes());
    let bytes = size.and_then(|size| size.checked_mul(count));
    let bytes = bytes.ok_or_else(|| op.unsupported(format!("`{}`, whose size is not known", queue.ty().text)))?;
    let count = count.try_into().unwrap_or(u32::MAX);
    Ok(Needs { bytes: bytes.unsigned_abs(), binary_locks: count, counting_locks: 2, descriptors: count })
}

/// Whether a node fills one of its queues, and whether it drains it: by its function, or by the layout's routes.
fn uses(root: &Op, node: &Op, position: usize) -> (bool, bool) {
    if node.is("spatial.bridge") {
        return (position == 1, position == 0);
    }
    let (own, queue, mut ops) = (&node.results[0], &node.operands[position], Vec::new());
    ops_on_argument(root, node, position, CALLS, &mut ops);
    let has = |names: [&str; 3]| ops.iter().any(|op| names.contains(&op.name.trim_start_matches("spatial.")));
    let is_routed =
        |from: &Value, to: &Value| root.walk().any(|op| op.is("layout.route") && op.operands.iter().eq([from, to]));
    (has(["emplace", "push", "full"]) || is_routed(own, queue), has(["front", "pop", "valid"]) || is_routed(queue, own))
}

fn ops_on_argument<'o>(root: &'o Op, call: &Op, position: usize, depth: usize, found: &mut Vec<&'o Op>) {
    let callee = root.walk().find(|op| op.is("func.func") && op.symbol() == call.string("callee"));
    let Some((callee, argument)) =
        callee.and_then(|it| Some((it, it.arguments().get(position).filter(|_| depth > 0)?)))
    else {
        return;
    };
    for (op, position) in callee.walk().filter_map(|op| Some((op, op.operands.iter().position(|it| it == argument)?))) {
        if !found.iter().any(|&known| std::ptr::eq(known, op)) {
            found.push(op);
            op.is("func.call").then(|| ops_on_argument(root, op, position, depth - 1, found));
        }
    }
}

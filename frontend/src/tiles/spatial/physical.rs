//! `convert-layout-to-physical`: each resource that a layout names becomes an op of mlir-phy's `physical` dialect.

use indexmap::{IndexMap, IndexSet};
use loom_model::{Error, free_name};

use super::verify::strings;
use super::{OWN_DEVICE, QUEUE, is_queue, is_vertex, resources};
use crate::tiles::ir::{Op, Renaming, Value};

/// The resources that one queue passes on one route, its own among them, in the order of the data. A step may have several.
struct Way<'o> {
    route: &'o Op,
    queue: &'o Value,
    steps: Vec<Vec<&'o str>>,
}

/// For each node and queue, its `layout.place` and the resources of that.
type Places<'o> = IndexMap<&'o Value, (&'o Op, Vec<&'o str>)>;

fn kind(resource: &str) -> &str {
    resource.rsplit('/').next().unwrap_or_default()
}

fn slots<'o>(op: &'o Op, key: &str) -> Vec<Vec<&'o str>> {
    op.get(key).and_then(strings).into_iter().flatten().map(|it| resources::split(it).collect()).collect()
}

fn of_kind<'o>(step: &[&'o str], wanted: &str) -> Option<&'o str> {
    step.iter().copied().find(|it| kind(it) == wanted)
}

/// With the resource's keys as attributes.
fn op_for(resource: &str, operands: Vec<Value>, origin: &Op) -> Op {
    let (op, words) = (Op::new(&format!("physical.{}", kind(resource)), operands), Vec::from_iter(resource.split('/')));
    words.chunks_exact(2).fold(op.placed_as(origin), |op, it| op.with_string(&format!("aie.{}", it[0]), it[1]))
}

/// Gives a warning for each node that is left out for having no core.
pub(crate) fn to_physical(module: &mut Op, device: &str) -> Result<Vec<Error>, Error> {
    let scopes = module.walk().filter(|op| op.is("layout.device") && op.string("name") == Some(device));
    let own = module.walk().find(|op| op.is("layout.device") && op.string("name") == Some(OWN_DEVICE));
    if let Some(own) = own {
        return Err(
            own.unsupported("a layout that Loom wrote, which does not name the buffers at the ends of its streams")
        );
    }
    let inside = Vec::from_iter(scopes.flat_map(Op::body));
    let placed = inside.iter().filter(|op| op.is("layout.place"));
    let places = Places::from_iter(placed.map(|&op| (&op.operands[0], (op, slots(op, "slot").concat()))));
    let ways = ways(&inside, &places);

    let mut made = passive(&ways)?;
    made.extend(active(&ways, &made)?);
    let (mut added, mut warnings) = (Vec::<Op>::new(), Vec::new());
    for node in module.body().iter().filter(|op| op.is("spatial.node") || op.is("spatial.bridge")) {
        let core = places.get(&node.results[0]).and_then(|it| of_kind(&it.1, "core"));
        let callee = module.body().iter().find(|it| it.symbol().is_some() && it.symbol() == node.string("callee"));
        let Some((core, function)) = core.zip(callee) else {
            warnings.push(node.invalid("this has no core and no function to run there, so it is left out"));
            continue;
        };
        let is_free = |name: &String| module.body().iter().chain(&added).all(|op| op.symbol() != Some(name));
        let name = free_name(function.symbol().unwrap_or_default(), "_", is_free);
        let nearest = |queue: &Value| {
            let joins = |way: &&Way| way.queue == queue && way.route.operands.contains(&node.results[0]);
            let step = ways.iter().find(joins).and_then(|way| match is_queue(&way.route.operands[0]) {
                true => way.steps.last().cloned(),
                false => way.steps.first().cloned(),
            });
            let step = step.or_else(|| places.get(queue).map(|it| it.1.clone())).unwrap_or_default();
            ["buffer", "lock"].map(|kind| Some(made[of_kind(&step, kind)?].results[0].clone()))
        };
        let given = Vec::from_iter(node.operands.iter().map(nearest));
        added.push(specialised(function, &name, &given)?);
        let operands = given.into_iter().flatten().flatten().collect();
        added.push(op_for(core, operands, node).with_symbol("callee", &name).giving("!physical.core"));
    }
    let made = Vec::from_iter(made.into_values().chain(added));
    let takes_queues = |op: &Op| op.arguments().iter().any(is_queue);
    let ops = &mut module.block_mut().ops;
    ops.retain(|op| !is_vertex(&op.name) && !op.is("layout.platform") && !takes_queues(op));
    ops.extend(made);
    Ok(warnings)
}

/// One for each queue that is placed, and then one for each route.
fn ways<'o>(inside: &[&'o Op], places: &Places<'o>) -> Vec<Way<'o>> {
    let own = |queue: &Value| Vec::from_iter(places.get(queue).map(|it| it.1.clone()));
    let routes = inside.iter().filter(|op| op.is("layout.route")).map(|&route| match &route.operands[..] {
        [queue, _] if is_queue(queue) => Way { route, queue, steps: [own(queue), slots(route, "wires")].concat() },
        ends => Way { route, queue: &ends[1], steps: [slots(route, "wires"), own(&ends[1])].concat() },
    });
    let homes = places.iter().filter(|it| is_queue(it.0));
    homes.map(|(queue, it)| Way { route: it.0, queue, steps: own(queue) }).chain(routes).collect()
}

fn sharers<'o>(ways: &[Way<'o>], resource: &str) -> IndexSet<&'o Value> {
    ways.iter().filter(|way| way.steps.concat().contains(&resource)).map(|way| way.queue).collect()
}

/// A queue that shares a stream is told by its position among the routed queues.
fn tag(ways: &[Way], queue: &Value) -> Option<usize> {
    let is_tagged = |queue: &&Value| {
        let passed = ways.iter().filter(|way| way.queue == *queue).flat_map(|way| way.steps.concat());
        passed.into_iter().any(|it| kind(it) == "stream" && sharers(ways, it).len() > 1)
    };
    IndexSet::<_>::from_iter(ways.iter().map(|way| way.queue).filter(is_tagged)).get_index_of(queue)
}

/// Buffers, locks and streams.
fn passive<'o>(ways: &[Way<'o>]) -> Result<IndexMap<&'o str, Op>, Error> {
    let mut made = IndexMap::new();
    for (Way { route, queue, .. }, resource) in
        ways.iter().flat_map(|it| it.steps.iter().flatten().map(move |r| (it, *r)))
    {
        let (op, content) =
            (op_for(resource, Vec::new(), route), &queue.ty().inside(QUEUE).map(|it| it.text).unwrap_or_default());
        let op = match kind(resource) {
            "buffer" => op.giving(content),
            "lock" => op.with("state", "0 : i64").giving("!physical.lock"),
            "stream" => {
                let element = Value::new(content).memref().map_or(content.into(), |it| it.element.clone());
                let op = op
                    .giving(&format!("!physical.ostream<{element}>"))
                    .giving(&format!("!physical.istream<{element}>"));
                let tags = Vec::from_iter(sharers(ways, resource).into_iter().filter_map(|it| tag(ways, it)));
                if tags.is_empty() { op } else { op.with_array("tags", "i64", tags) }
            }
            "stream_dma" | "stream_hub" => continue,
            _ => return Err(route.unsupported(format!("the resource \"{resource}\", which is not physical"))),
        };
        made.entry(resource).or_insert(op);
    }
    Ok(made)
}

/// DMAs and hubs, which join their neighbours on each way.
fn active<'o>(ways: &[Way<'o>], passive: &IndexMap<&str, Op>) -> Result<IndexMap<&'o str, Op>, Error> {
    let (mut made, mut connected) = (IndexMap::<_, Op>::new(), IndexSet::new());
    for Way { route, queue, steps } in ways {
        for (at, &resource) in steps.iter().enumerate().flat_map(|(at, step)| step.iter().map(move |it| (at, it))) {
            let value = |step: Option<usize>, kind, result: usize| {
                Some(passive[of_kind(steps.get(step?)?, kind)?].results[result].clone())
            };
            let (before, after) = (at.checked_sub(1), Some(at + 1));
            let streams = Vec::from_iter(value(before, "stream", 1).into_iter().chain(value(after, "stream", 0)));
            if kind(resource) == "stream_hub" {
                let new = || op_for(resource, Vec::new(), route).giving("!physical.stream_hub");
                let hub = &mut made.entry(resource).or_insert_with(new).operands;
                hub.extend(Vec::from_iter(streams.into_iter().filter(|it| !hub.contains(it))));
            } else if kind(resource) == "stream_dma" && connected.insert((resource, *queue)) {
                let fills = value(before, "stream", 1).is_some();
                let memory = ["lock", "buffer"].map(|kind| value(if fills { after } else { before }, kind, 0));
                let ([Some(lock), Some(buffer)], [_]) = (memory, &streams[..]) else {
                    return Err(
                        route.invalid(format!("\"{resource}\" is not between a stream and a buffer with a lock"))
                    );
                };
                let connect = Op::new("physical.stream_dma_connect", [lock, buffer]).placed_as(route);
                let connect = connect.with_i32("acquire", u8::from(!fills)).with_i32("release", u8::from(fills));
                let connect = connect.with_some(tag(ways, queue), |op, tag| op.with_i32("tag", tag));
                let new = || op_for(resource, streams, route).around(Vec::new(), Vec::new());
                made.entry(resource).or_insert_with(new).block_mut().ops.push(connect);
            }
        }
    }
    Ok(made)
}

/// A copy of a node's function that takes a buffer and a lock for each queue, as far as it is given them.
fn specialised(function: &Op, name: &str, given: &[[Option<Value>; 2]]) -> Result<Op, Error> {
    let mut copy = function.copied(&mut Renaming::default()).with_string("sym_name", name);
    let own = Vec::from_iter(given.iter().map(|pair| pair.each_ref().map(|it| it.as_ref().map(Value::twin))));
    let types = Vec::from_iter(own.iter().flatten().flatten().map(|it| it.ty().text.clone())).join(", ");
    copy.set("function_type", format_args!("({types}) -> ()"));
    let Some(entry) = copy.blocks_mut().next() else { return Ok(copy) };
    let queues = std::mem::replace(&mut entry.arguments, own.iter().flatten().flatten().cloned().collect());
    let (mut renaming, mut fault) = (Renaming::default(), None);
    copy.walk_mut(&mut |holder| {
        for block in holder.blocks_mut() {
            block.ops.retain_mut(|op| {
                let Some(at) = queues.iter().position(|it| op.operands.contains(it)) else { return true };
                let (step, state) = match (op.name.as_str(), &own[at][0]) {
                    ("spatial.front" | "spatial.emplace", Some(buffer)) => {
                        renaming.insert(op.results[0].clone(), buffer.clone());
                        ("physical.lock_acquire", op.is("spatial.front"))
                    }
                    ("spatial.pop" | "spatial.push", _) => ("physical.lock_release", op.is("spatial.push")),
                    (other, _) => {
                        fault.get_or_insert(op.unsupported(format!("`{other}` on this queue, as it is laid out")));
                        return true;
                    }
                };
                *op = Op::new(step, own[at][1].clone()).with_i32("state", u8::from(state)).placed_as(op);
                !op.operands.is_empty()
            });
        }
    });
    copy.rename(&renaming);
    fault.map_or(Ok(copy), Err)
}

//! Reading a `dataflow.graph`, as `print` writes it.

use std::collections::HashMap;

use loom_model::dataflow::{Factors, Immediate, Loop, LoopId, Node, NodeId, Op, Operand, Parameter, Port, SourceLine};
use loom_model::{Dataflow, Error, Id, IdVec};
use melior::ir::OperationRef;
use melior::ir::operation::OperationLike;

use super::inspect::{self, Inspect, key, place, type_of};
use crate::structured::banking;

pub(super) fn read(op: OperationRef) -> Result<Dataflow, Error> {
    let at = |op: OperationRef| place(op.location());
    let &[body] = &op.blocks()[..] else { return Err(Error::invalid("a graph has one block").at(at(op))) };
    let mut graph = Dataflow {
        name: op.string("sym_name").unwrap_or_else(|| "kernel".into()),
        loops: loops(op).map_err(|error| error.at(at(op)))?,
        factors: factors(op).map_err(|error| error.at(at(op)))?,
        seal: op.string("seal"),
        ..Dataflow::default()
    };

    let mut operands = HashMap::new();
    let mut names = op.list("parameters").into_iter().map(inspect::string);
    let [sizes, banks, bank_bytes] = ["local_bytes", "banks", "bank_bytes"]
        .map(|name| numbers(op, name, inspect::arguments(body).count()).map_err(|error| error.at(at(op))));
    let banks = banks?.into_iter().zip(bank_bytes?).map(|(count, bytes)| banking(count?, bytes?));
    for ((index, argument), (local_bytes, banks)) in
        (0..).zip(inspect::arguments(body)).zip(sizes?.into_iter().zip(banks))
    {
        let name = names.next().flatten().unwrap_or_else(|| format!("arg{index}"));
        let ty = type_of(argument).map_err(|error| error.at(at(op)))?;
        graph.parameters.push(Parameter { name, ty, local_bytes, banks });
        operands.insert(key(argument), Operand::Immediate(Immediate::Argument(index)));
    }

    // Uses may come before definitions, so operands are looked up once every result is known.
    let (mut nodes, mut triggered) = (Vec::new(), Vec::new());
    for op in inspect::operations(body) {
        match (op.op_name().strip_prefix("dataflow."), op.result(0).ok(), op.integer("bits")) {
            (Some("literal"), Some(result), Some(bits)) => {
                let bits = type_of(result).map_err(|error| error.at(at(op)))?.truncate(bits as u64);
                operands.insert(key(result), Operand::Immediate(Immediate::Literal(bits)));
            }
            (Some("triggered"), Some(result), _) => triggered.push((op, key(result))),
            (Some(mnemonic), ..) => {
                let kind: Op = mnemonic.parse().map_err(|error: Error| error.at(at(op)))?;
                let name = op.string("name").unwrap_or_else(|| format!("{}_{}", kind.opcode(), nodes.len()));
                let array = inspect::count(op.attribute("array").ok(), "array").map_err(|error| error.at(at(op)))?;
                let id = graph.nodes.push(Node {
                    in_loop: op.integer("loop").and_then(loop_id),
                    conditional: op.has_attribute("conditional"),
                    reordered: op.has_attribute("reordered"),
                    array: array.map(|index| index.try_into().unwrap_or(u32::MAX)),
                    source: op.string("source").and_then(|text| source_line(&text)),
                    ..Node::new(name, kind, Vec::new())
                });
                operands.extend(
                    (0..=u8::MAX).zip(op.results()).map(|(index, it)| (key(it), Operand::Wire(Port(id, index)))),
                );
                nodes.push(op);
            }
            (None, ..) => return Err(Error::invalid(format!("`{}` is not a dataflow op", op.op_name())).at(at(op))),
        }
    }
    let resolve = |op: OperationRef, known: &HashMap<usize, Operand>| {
        let found: Option<Vec<_>> = op.operands().map(|operand| known.get(&key(operand)).copied()).collect();
        found.ok_or_else(|| Error::invalid("an operand comes from outside the graph").at(at(op)))
    };
    for (op, result) in triggered {
        let [Operand::Wire(port), Operand::Immediate(value)] = resolve(op, &operands)?[..] else {
            return Err(Error::invalid("`triggered` takes a node's result, and a literal or an argument").at(at(op)));
        };
        operands.insert(result, Operand::Triggered(port, value));
    }
    for (node, &op) in graph.nodes.iter_mut().zip(&nodes) {
        node.operands = resolve(op, &operands)?;
    }
    graph.check(|id: NodeId| at(nodes[id.index()])).map_err(|error| error.at(at(op)))?;
    Ok(graph)
}

fn factors(graph: OperationRef) -> Result<Vec<Factors>, Error> {
    let count = graph.integers("parallel").map_or(0, |it| it.len());
    let factor = |number: Option<u64>| number.and_then(|it| it.try_into().ok()).unwrap_or(1);
    let both = numbers(graph, "parallel", count)?.into_iter().zip(numbers(graph, "unroll", count)?);
    Ok(both.map(|(parallel, unroll)| Factors { parallel: factor(parallel), unroll: factor(unroll) }).collect())
}

fn loop_id(number: i64) -> Option<LoopId> {
    usize::try_from(number.min(u32::MAX.into())).ok().map(LoopId::new)
}

fn loops(graph: OperationRef) -> Result<IdVec<LoopId, Loop>, Error> {
    let parents = graph.integers("loop_parents").unwrap_or_default();
    let trips = numbers(graph, "loop_trips", parents.len())?;
    let mut sources = graph.list("loop_sources").into_iter().map(|text| source_line(&inspect::string(text)?));
    let labels = graph.list("loop_labels").into_iter().map(inspect::string).collect::<Option<Vec<_>>>();
    let labels = labels.filter(|labels| labels.len() == parents.len() || !graph.has_attribute("loop_labels"));
    let wrong = || Error::invalid(format!("`loop_labels` is not a list of {} strings", parents.len()));
    let mut labels = labels.ok_or_else(wrong)?.into_iter();
    let read = |(parent, trips)| Loop {
        parent: loop_id(parent),
        label: labels.next().filter(|label| !label.is_empty()),
        trips,
        source: sources.next().flatten(),
    };
    Ok(parents.into_iter().zip(trips).map(read).collect())
}

/// An array with a number for each of `count` things, a negative one meaning none.
fn numbers(graph: OperationRef, name: &str, count: usize) -> Result<Vec<Option<u64>>, Error> {
    match graph.integers(name) {
        Some(numbers) if numbers.len() == count => Ok(numbers.into_iter().map(|it| it.try_into().ok()).collect()),
        _ if graph.has_attribute(name) => Err(Error::invalid(format!("`{name}` is not an `array<i64>` of {count}"))),
        _ => Ok(vec![None; count]),
    }
}

fn source_line(text: &str) -> Option<SourceLine> {
    let (file, line) = text.rsplit_once(':')?;
    Some(SourceLine(file.into(), line.parse().ok()?))
}

//! Why a network has stopped: who waits for whom.

use std::collections::HashSet;

use loom_model::dataflow::Op;

use crate::firing::{Needs, fire};
use crate::network::{ActorId, BufferId, Network, Source};

/// Follows the waits from `finish`, to an operand that nothing drives if there is one, and else to a cycle.
pub(crate) fn explain(network: &Network, arguments: &[u64]) -> Vec<String> {
    let finish = network.actors.ids().find(|&actor| matches!(network.actors[actor].op, Op::Finish(_)));
    let (mut path, mut seen) = (Vec::<(ActorId, Vec<Wait>)>::new(), HashSet::new());
    path.extend(finish.map(|finish| (finish, waits(network, finish, arguments))));
    let (mut cycle, mut starved) = (None, None);
    let describe = |path: &[(ActorId, Vec<Wait>)]| {
        Vec::from_iter(
            path.iter().filter_map(|(actor, waits)| Some(format!("{} {}", network.names[*actor], waits.last()?.1))),
        )
    };
    while let Some((_, remaining)) = path.last() {
        match remaining.last() {
            Some((None, _)) => return describe(&path),
            Some(&(Some(next), _)) => {
                if let Some(start) = path.iter().position(|&(actor, _)| actor == next) {
                    cycle.get_or_insert_with(|| describe(&path[start..]));
                } else if seen.insert(next) {
                    path.push((next, waits(network, next, arguments)));
                    continue;
                }
            }
            None => {
                starved.get_or_insert_with(|| describe(&path));
                path.pop();
            }
        }
        path.last_mut().and_then(|(_, remaining)| remaining.pop());
    }
    cycle.or(starved).unwrap_or_default()
}

/// The actor that has to move first, if any can, and the wait in words.
type Wait = (Option<ActorId>, String);

fn waits(network: &Network, id: ActorId, arguments: &[u64]) -> Vec<Wait> {
    let actor = &network.actors[id];
    match fire(actor.op, actor.state, network.tokens_at(id, u64::MAX, arguments)) {
        _ if actor.op == Op::Start => Vec::new(),
        Err(Needs(operand)) => match actor.inputs[operand].source {
            Source::Buffer(buffer) if network.buffers[buffer].tokens.is_empty() => {
                let writer = network.buffers[buffer].writer;
                vec![(Some(writer), format!("waits for a token from {}", network.names[writer]))]
            }
            Source::Buffer(buffer) => laggards(network, buffer, "waits behind"),
            Source::Open | Source::Always => vec![(None, format!("waits on operand {operand}, which nothing drives"))],
        },
        Ok(firing) => {
            let written =
                actor.outputs.iter().zip(firing.emits).filter(|(_, value)| value.is_some()).flat_map(|(it, _)| it);
            let full = written.filter(|&&buffer| !network.buffers[buffer].has_room(u64::MAX));
            full.flat_map(|&buffer| laggards(network, buffer, "waits for room from")).collect()
        }
    }
}

/// The readers that have yet to take the buffer's oldest token.
fn laggards(network: &Network, id: BufferId, verb: &str) -> Vec<Wait> {
    let buffer = &network.buffers[id];
    if buffer.readers.is_empty() {
        return vec![(None, "is full, and nothing reads it".into())];
    }
    let lags = |&&reader: &&ActorId| {
        network.actors[reader]
            .inputs
            .iter()
            .any(|input| input.source == Source::Buffer(id) && input.taken == buffer.left)
    };
    buffer
        .readers
        .iter()
        .filter(lags)
        .map(|&reader| (Some(reader), format!("{verb} {}", network.names[reader])))
        .collect()
}

//! Why a network has stopped: who waits for whom.

use std::collections::HashSet;

use loom_model::dataflow::Op;

use crate::firing::{Needs, fire};
use crate::network::{ActorId, BufferId, Network};

/// Follows the waits from `finish`, to an operand that nothing drives if there is one, and else to a cycle.
pub(crate) fn explain(network: &Network) -> Vec<String> {
    let finish = network.actors.ids().find(|&actor| matches!(network.actors[actor].op, Some(Op::Finish(_))));
    let (mut path, mut seen) = (Vec::<(ActorId, Vec<Wait>)>::new(), HashSet::new());
    path.extend(finish.map(|finish| (finish, waits(network, finish))));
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
                    path.push((next, waits(network, next)));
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

fn waits(network: &Network, id: ActorId) -> Vec<Wait> {
    const IN_THE_END: u64 = u64::MAX - 1;
    let actor = &network.actors[id];
    match fire(actor.op, actor.state, |operand| actor.inputs[operand].token(IN_THE_END)) {
        _ if actor.op == Some(Op::Start) => Vec::new(),
        Err(Needs(operand)) => match actor.inputs[operand].buffer {
            Some(buffer) if network.buffers[buffer].held == 0 => {
                let (writer, _) = network.buffers[buffer].writer;
                vec![(Some(writer), format!("waits for a token from {}", network.names[writer]))]
            }
            Some(buffer) => laggards(network, buffer, "waits behind"),
            None => vec![(None, format!("waits on operand {operand}, which nothing drives"))],
        },
        Ok(firing) => {
            let written = actor.outputs.iter().zip(firing.emits).filter(|(_, value)| value.is_some());
            let written = written.flat_map(|(output, _)| output.buffers.iter().copied());
            let full = written.clone().filter(|&buffer| network.buffers[buffer].held == network.buffers[buffer].slots);
            let waits = Vec::from_iter(full.flat_map(|buffer| laggards(network, buffer, "waits for room from")));
            if waits.is_empty() {
                sharers(network, id, actor.inputs.iter().filter_map(|input| input.buffer).chain(written))
            } else {
                waits
            }
        }
    }
}

/// An actor whose own buffers have room is held up by other nets' tokens in a store that those share.
fn sharers(network: &Network, actor: ActorId, buffers: impl Iterator<Item = BufferId>) -> Vec<Wait> {
    let shared =
        buffers.filter_map(|buffer| network.buffers[buffer].pool).flat_map(|pool| &network.pools[pool].buffers);
    let held = shared.filter(|&&buffer| network.buffers[buffer].held > 0);
    held.flat_map(|&buffer| laggards(network, buffer, "competes for slots with"))
        .filter(|wait| wait.0 != Some(actor))
        .collect()
}

/// The readers that have yet to take the buffer's oldest token.
fn laggards(network: &Network, id: BufferId, verb: &str) -> Vec<Wait> {
    let readers = &network.buffers[id].readers;
    if readers.is_empty() {
        return vec![(None, "is full, and nothing reads it".into())];
    }
    let lagging =
        readers.iter().filter(|&&(reader, operand)| network.actors[reader].inputs[usize::from(operand)].has_token());
    lagging.map(|&(reader, _)| (Some(reader), format!("{verb} {}", network.names[reader]))).collect()
}

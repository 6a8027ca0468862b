//! Which arrays become channels: those under `LOOM_STREAM` that one call writes and the next calls read, element for element.

use std::collections::BTreeMap;

use loom_frontend::{Argument, Call, Lowered, StreamPort, Survey};
use loom_model::system::{KernelId, Tap};
use loom_model::{Error, Id};

pub(super) struct Found<'a> {
    pub(super) producer: Tap,
    pub(super) consumers: Vec<Tap>,
    pub(super) argument: &'a Argument,
    pub(super) call: &'a Call,
}

/// A parameter in one call.
#[derive(Clone, Copy)]
struct End<'a> {
    kernel: &'a Lowered,
    call: &'a Call,
    parameter: u32,
}

/// `decline` hears of each pair of marked ends that cannot be joined.
pub(super) fn find<'a>(kernels: &[&'a Lowered], survey: &'a Survey, decline: &mut dyn FnMut(Error)) -> Vec<Found<'a>> {
    let ends_of = |call: &'a Call| {
        (0..call.arguments.len() as u32).map(move |parameter| End { kernel: kernels[call.kernel], call, parameter })
    };
    let mut ends = Vec::new();
    for (number, run) in survey.runs.iter().enumerate() {
        ends.extend(
            run.iter().flat_map(ends_of).filter(|end| !end.argument().arrays.is_empty()).map(|end| (number, end)),
        );
    }
    let (mut found, mut loops) = (BTreeMap::<Tap, Found>::new(), BTreeMap::new());
    for (at, &(run, consumer)) in ends.iter().enumerate().filter(|(_, it)| it.1.accesses(false)) {
        let is_writer = |it: &&(usize, End)| it.1.accesses(true);
        let source = ends[..at].iter().filter(is_writer).rfind(|it| it.1.argument().value == consumer.argument().value);
        let lookalike = || {
            ends[..at].iter().filter(is_writer).rfind(|it| it.1.may_be(consumer) && it.1.is_marked(consumer, survey))
        };
        let Some(&(earlier, producer)) = source.or_else(lookalike) else { continue };
        if std::ptr::eq(producer.call, consumer.call) || !producer.is_marked(consumer, survey) {
            continue;
        }
        let joined = if source.is_none() {
            Err("the two are not sure to be given the same pointer".into())
        } else if earlier != run {
            Err("the host does other work between the two calls, or waits for a result".into())
        } else {
            join([producer, consumer], survey, &mut loops)
        };
        match joined {
            Ok(()) => {
                let new = || Found {
                    producer: producer.tap(),
                    consumers: Vec::new(),
                    argument: producer.argument(),
                    call: producer.call,
                };
                found.entry(producer.tap()).or_insert_with(new).consumers.push(consumer.tap());
            }
            Err(why) => decline(declined([producer.kernel, consumer.kernel], consumer.call, &why)),
        }
    }
    found.into_values().collect()
}

fn declined(kernels: [&Lowered; 2], call: &Call, why: &str) -> Error {
    let [from, to] = kernels.map(|it| &it.graph.name);
    Error::invalid(format!("there is no channel from `{from}` to `{to}`: {why}")).at(call.place.clone())
}

/// Takes away one consumer whose call is parted from its producer's by one that is outside their pipeline, and says so.
pub(super) fn drop_one_parted(
    found: &mut Vec<Found>,
    pipelines: &[Vec<KernelId>],
    kernels: &[&Lowered],
    survey: &Survey,
) -> Option<Error> {
    let calls = Vec::from_iter(survey.runs.iter().flatten());
    let position = |Tap(kernel, _)| calls.iter().position(|it| it.kernel == kernel.index());
    let (number, consumer, stranger) = found.iter().enumerate().find_map(|(number, channel)| {
        let stages = pipelines.iter().find(|it| it.contains(&channel.producer.0))?;
        let mut spanned = calls[position(channel.producer)?..].iter().zip(position(channel.producer)?..);
        let (stranger, at) = spanned.find(|(call, _)| !stages.contains(&KernelId::new(call.kernel)))?;
        Some((number, *channel.consumers.iter().find(|&&it| position(it) > Some(at))?, stranger))
    })?;
    let ends = [found[number].producer, consumer].map(|it| kernels[it.0.index()]);
    found[number].consumers.retain(|&it| it != consumer);
    found.retain(|it| !it.consumers.is_empty());
    let why =
        format!("`{}` is called between the two, and is not in their pipeline", kernels[stranger.kernel].graph.name);
    Some(declined(ends, calls[position(consumer)?], &why))
}

/// `loops` has the loop in which each kernel serves its channels.
fn join(ends: [End; 2], survey: &Survey, loops: &mut BTreeMap<usize, usize>) -> Result<(), String> {
    let port = |end: End| {
        let (kernel, name) = (&end.kernel.graph.name, &end.kernel.graph.parameters[end.parameter as usize].name);
        let port = end.kernel.port(end.parameter).map_err(|why| format!("`{name}` {why}"))?;
        if survey.runs.iter().flatten().filter(|it| it.kernel == end.call.kernel).count() > 1 {
            Err(format!("`{kernel}` is called from more than one place"))
        } else if loops.get(&end.call.kernel).is_some_and(|&it| it != port.in_loop) {
            Err(format!("`{kernel}` has a channel in another loop"))
        } else {
            Ok(port)
        }
    };
    let ports = [port(ends[0])?, port(ends[1])?];
    let [sent, taken] = [0, 1].map(|it| (ports[it].element_bytes, ends[it].length(&ports[it])));
    if sent != taken || sent.1.is_none() {
        return Err("they may not have the same number of elements, or elements of one size".into());
    }
    loops.extend([0, 1].map(|it| (ends[it].call.kernel, ports[it].in_loop)));
    Ok(())
}

impl<'a> End<'a> {
    fn tap(&self) -> Tap {
        Tap(KernelId::new(self.call.kernel), self.parameter)
    }

    fn argument(&self) -> &'a Argument {
        &self.call.arguments[self.parameter as usize]
    }

    /// Whether `LOOM_STREAM` asks for a channel from here to there.
    fn is_marked(&self, consumer: Self, survey: &Survey) -> bool {
        consumer.argument().arrays.iter().flatten().any(|&it| survey.arrays[it].is_marked)
            || [*self, consumer].iter().all(|it| it.kernel.streams(it.parameter))
    }

    fn may_be(&self, other: Self) -> bool {
        self.argument().arrays.iter().any(|it| other.argument().arrays.contains(it))
    }

    fn accesses(&self, by_a_store: bool) -> bool {
        let mut accesses = self.kernel.graph.nodes.iter().filter(|node| node.array == Some(self.parameter));
        accesses.any(|node| (node.op.opcode() == "store") == by_a_store)
    }

    /// As a factor for each of the host's values, and a constant under none.
    fn length(&self, port: &StreamPort) -> Option<BTreeMap<Option<usize>, i128>> {
        let mut sum = BTreeMap::from([(None, port.length.0)]);
        for &(parameter, factor) in &port.length.1 {
            let Argument { value, constant, .. } = self.call.arguments.get(parameter as usize)?;
            *sum.entry(constant.is_none().then_some(*value)).or_default() += factor * i128::from(constant.unwrap_or(1));
        }
        Some(sum)
    }
}

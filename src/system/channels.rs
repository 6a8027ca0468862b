//! Which arrays become channels: those under `LOOM_STREAM` that one call writes and the next calls read, element for element.

use std::collections::{BTreeMap, BTreeSet};

use loom_frontend::{Argument, Call, Lowered, Program, StreamPort, Survey};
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

/// Those that would have a channel if every kernel fitted.
pub(super) fn likely_stages(program: &Program) -> Result<BTreeSet<String>, Error> {
    let kernels = Vec::from_iter(program.kernels.iter().filter_map(|it| it.lowered.as_ref().ok()));
    if kernels.len() < 2 {
        return Ok(BTreeSet::new());
    }
    let survey = program.survey(&kernels)?;
    let taps =
        find(&kernels, &survey, &mut |_| ()).into_iter().flat_map(|it| it.consumers.into_iter().chain([it.producer]));
    Ok(taps.map(|Tap(kernel, _)| kernels[kernel.index()].graph.name.clone()).collect())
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
        let is_source = |it: &&(usize, End)| it.1.argument().value == consumer.argument().value && it.1.accesses(true);
        let Some(&(earlier, producer)) =
            ends[..at].iter().rfind(is_source).filter(|it| !std::ptr::eq(it.1.call, consumer.call))
        else {
            continue;
        };
        let is_marked = consumer.argument().arrays.iter().flatten().any(|&it| survey.arrays[it].is_marked);
        if !is_marked && ![producer, consumer].iter().all(|it| it.kernel.streams(it.parameter)) {
            continue;
        }
        let joined = match earlier == run {
            true => join([producer, consumer], survey, &mut loops),
            false => Err("the host does other work between the two calls".into()),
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
            Err(why) => {
                let [from, to] = [producer, consumer].map(|it| &it.kernel.graph.name);
                decline(
                    Error::invalid(format!("there is no channel from `{from}` to `{to}`: {why}"))
                        .at(consumer.call.place.clone()),
                );
            }
        }
    }
    found.into_values().collect()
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

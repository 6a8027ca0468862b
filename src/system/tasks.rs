//! From a program's kernels and the survey of its host code to its task graph.
//!
//! An image ties each access to one memory, so the arrays that are ever passed as one parameter are placed together, as one.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use loom_frontend::{Call, Program, Survey};
use loom_model::dataflow::Op;
use loom_model::system::{Array, ArrayId, Channel, ChannelId, Kernel, KernelId, System, Tap, TaskGraph, Use, Variant};
use loom_model::{Dataflow, Error, Id, free_name};
use petgraph::unionfind::UnionFind;

use super::channels::{self, Found};
use super::kernels::{Configured, Spread};
use crate::{Observer, Silent};

/// An address and a word.
const IMAGE_ENTRY_BYTES: u64 = 8;

/// The bytes that are read and written through each parameter, and through other pointers.
type Moved = BTreeMap<Option<u32>, [f64; 2]>;

struct Builder<'a> {
    spreads: &'a [Spread],
    survey: &'a Survey,
    moved: Vec<Moved>,
    /// Of the survey's arrays, and then of all that could not be traced.
    groups: UnionFind<usize>,
    cache_bytes: u64,
}

pub(super) fn graph(
    spreads: &[Spread],
    survey: &Survey,
    system: &System,
    observer: &dyn Observer,
) -> Result<Dataflow, Error> {
    Builder::new(spreads, survey, system).finish(observer).into_graph(TaskGraph::NAME.into())
}

/// The kernels that would have a channel if every kernel fitted.
pub(super) fn likely_stages(program: &Program, system: &System) -> Result<BTreeSet<String>, Error> {
    let kernels = Vec::from_iter(program.kernels.iter().filter_map(|it| it.lowered.as_ref().ok()));
    if kernels.len() < 2 {
        return Ok(BTreeSet::new());
    }
    let (survey, spreads) = (program.survey(&kernels)?, Vec::from_iter(kernels.iter().map(|it| Spread::unmapped(it))));
    let tasks = Builder::new(&spreads, &survey, system).finish(&Silent);
    Ok(tasks.channels.iter().flat_map(Channel::taps).map(|it| tasks.kernels[it.0].name.clone()).collect())
}

/// A channel that has to go, and why.
fn obstacle(tasks: &TaskGraph) -> Option<(ChannelId, String)> {
    if let Some((kernel, cycle)) = tasks.wait_cycle(|_| None) {
        let stages = tasks.steps().into_iter().find(|step| step.contains(&kernel))?;
        return Some((tasks.channels.ids().rfind(|&it| stages.contains(&tasks.channels[it].producer.0))?, cycle));
    }
    tasks.channels.entries().find_map(|(id, channel)| {
        let shared = channel.taps().map(|it| &tasks.kernels[it.0]).find(|it| it.parts > 1)?;
        Some((id, format!("`{}` is shared among cores", shared.name)))
    })
}

/// In one launch, by the estimates of its loops' iterations.
fn moved(graph: &Dataflow) -> Moved {
    let (loops, mut moved) = (loom_model::timing::loops(graph), Moved::new());
    for node in graph.nodes.iter() {
        if let Op::Load(ty) | Op::Store(ty) = node.op {
            let times =
                loops.iter().find(|it| it.id.is_some() && it.id == node.in_loop).map_or(1.0, |it| it.weight.max(1.0));
            moved.entry(node.array).or_default()[usize::from(node.op == Op::Store(ty))] += times * ty.bytes() as f64;
        }
    }
    moved
}

impl<'a> Builder<'a> {
    fn new(spreads: &'a [Spread], survey: &'a Survey, system: &System) -> Self {
        let mut builder = Self {
            spreads,
            survey,
            moved: spreads.iter().map(|it| moved(&it.lowered.graph)).collect(),
            groups: UnionFind::new(survey.arrays.len() + 1),
            cache_bytes: system.cores().map(|it| it.2.cache_bytes).min().unwrap_or(0).into(),
        };
        let accessed = builder.moved.iter().enumerate().flat_map(|(at, it)| it.keys().map(move |&it| (at, it)));
        for (kernel, parameter) in Vec::from_iter(accessed) {
            builder.passed(kernel, parameter).windows(2).for_each(|pair| _ = builder.groups.union(pair[0], pair[1]));
        }
        builder
    }

    /// With the channels that can run. To give one up changes the pipelines, so the rest are then looked at again.
    fn finish(&self, observer: &dyn Observer) -> TaskGraph {
        let kernels = Vec::from_iter(self.spreads.iter().map(|it| &it.whole));
        let mut found = channels::find(&kernels, self.survey, &mut |it| observer.remark(&it));
        loop {
            let tasks = self.tasks(&found);
            let declined = channels::drop_one_parted(&mut found, &tasks.steps(), &kernels, self.survey).or_else(|| {
                let (channel, why) = obstacle(&tasks)?;
                let cause = format!("`{}` is no channel, since {why}", tasks.channels[channel].name);
                Some(Error::invalid(cause).at(found.remove(channel.index()).call.place.clone()))
            });
            let Some(remark) = declined else { return tasks };
            observer.remark(&remark);
        }
    }

    fn untraced(&self) -> usize {
        self.survey.arrays.len()
    }

    fn calls(&self, kernel: usize) -> impl Iterator<Item = &Call> {
        self.survey.runs.iter().flatten().filter(move |call| call.kernel == kernel)
    }

    /// The arrays that a parameter is given. It is never none.
    fn passed(&self, kernel: usize, parameter: Option<u32>) -> Vec<usize> {
        let of_call = |call: &Call| {
            parameter.and_then(|it| call.arguments.get(it as usize)).map_or(vec![None], |it| it.arrays.clone())
        };
        let all = Vec::from_iter(self.calls(kernel).flat_map(of_call).map(|array| array.unwrap_or(self.untraced())));
        if all.is_empty() { vec![self.untraced()] } else { all }
    }

    fn group(&self, kernel: usize, parameter: Option<u32>) -> usize {
        self.groups.find(self.passed(kernel, parameter)[0])
    }

    /// `otherwise` names an array that has no name of its own.
    fn array(&self, group: usize, otherwise: &str) -> Array {
        let members = Vec::from_iter(
            (0..self.untraced()).filter(|&it| self.groups.find(it) == group).map(|it| &self.survey.arrays[it]),
        );
        let untraced = self.groups.find(self.untraced()) == group;
        let names = members
            .iter()
            .map(|it| if it.name.is_empty() { otherwise } else { &it.name })
            .chain(untraced.then_some("others"));
        let bytes = members.iter().try_fold(0_u64, |sum, it| sum.checked_add(it.bytes?)).filter(|_| !untraced);
        Array { name: Vec::from_iter(indexmap::IndexSet::<_>::from_iter(names)).join("+"), bytes, untraced }
    }

    /// Whether anything but the channel's own consumers may want its array from memory.
    fn is_stored(&self, channel: &Found) -> bool {
        let Tap(kernel, parameter) = channel.producer;
        let (group, ends) = (
            self.group(kernel.index(), Some(parameter)),
            BTreeSet::from_iter(channel.consumers.iter().chain([&channel.producer])),
        );
        let mut taps = self
            .moved
            .iter()
            .enumerate()
            .flat_map(|(kernel, it)| it.keys().flatten().map(move |&it| Tap(KernelId::new(kernel), it)));
        channel.argument.arrays.iter().any(|it| it.is_none_or(|it| self.survey.arrays[it].is_hosts_too))
            || taps.any(|tap| !ends.contains(&tap) && self.group(tap.0.index(), Some(tap.1)) == group)
    }

    fn tasks(&self, found: &[Found]) -> TaskGraph {
        let (mut tasks, mut arrays) = (TaskGraph::default(), IndexMap::new());
        let name_of = |kernel: usize, parameter: Option<u32>| {
            parameter.map_or("", |it| &self.spreads[kernel].lowered.graph.parameters[it as usize].name)
        };
        let mut streamed = BTreeSet::<Tap>::new();
        for channel @ Found { producer: Tap(kernel, parameter), consumers, .. } in found {
            let (kernel, parameter) = (kernel.index(), Some(*parameter));
            let name = self.array(self.group(kernel, parameter), name_of(kernel, parameter)).name;
            let name = free_name(&name, ".", |name| tasks.channels.iter().all(|it| it.name != *name));
            let bytes = TaskGraph::figure(self.moved[kernel][&parameter][1]);
            tasks.channels.push(Channel { name, producer: channel.producer, consumers: consumers.clone(), bytes });
            streamed.extend(consumers.iter().chain((!self.is_stored(channel)).then_some(&channel.producer)));
        }
        for (number, Spread { lowered, parts, mappings, undecided, .. }) in self.spreads.iter().enumerate() {
            let mut uses = Vec::new();
            for (&parameter, &[read, written]) in &self.moved[number] {
                if parameter.is_none_or(|it| !streamed.contains(&Tap(KernelId::new(number), it))) {
                    let array: ArrayId = *arrays.entry(self.group(number, parameter)).or_insert_with_key(|&group| {
                        let array = self.array(group, name_of(number, parameter));
                        let name = free_name(&array.name, ".", |name| tasks.arrays.iter().all(|it| it.name != *name));
                        tasks.arrays.push(Array { name, ..array })
                    });
                    let cached =
                        tasks.arrays[array].bytes.filter(|&bytes| bytes <= self.cache_bytes).unwrap_or(u64::MAX);
                    uses.push(Use {
                        parameter,
                        array,
                        read: TaskGraph::figure(read).min(cached),
                        written: TaskGraph::figure(written),
                    });
                }
            }
            let variants = mappings.iter().map(|Configured { mapping, image, cycles }| {
                let cycles = TaskGraph::figure(*cycles);
                (
                    mapping.fabric.name.clone(),
                    Variant { cycles, image_bytes: IMAGE_ENTRY_BYTES * image.words.len() as u64 },
                )
            });
            let (name, launches) =
                (lowered.graph.name.clone(), self.calls(number).map(|it| it.repeats).sum::<u64>().max(1));
            tasks.kernels.push(Kernel {
                name,
                parts: *parts,
                launches,
                variants: variants.collect(),
                undecided: *undecided,
                uses,
            });
        }
        tasks
    }
}

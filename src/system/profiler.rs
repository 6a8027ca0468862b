//! Timing a run's launches on the model of its system, one by one.

use std::collections::BTreeMap;

use loom_model::problem::TaskId;
use loom_model::system::{self, Bottleneck, ChannelId, Demand, KernelId, Layout, LinkId, Span, StationId, Tap};
use loom_model::{Id, IdVec};
use loom_simulation::{Fault, Work};

use super::host_only::HostWork;
use super::profile::{CoreProfile, Interval, KernelProfile, Profile, Traffic};

/// A core's timeline ends after so many intervals. Its totals go on.
const MOST_INTERVALS: usize = 2000;
/// A program whose launches, from the first to the last, take less than this share of its time is bound by its host.
const LEAST_WINDOW: f64 = 0.1;

/// A step that has run.
struct Taken {
    launches: usize,
    cycles: u64,
    bottleneck: Bottleneck,
}

#[derive(Clone, Default)]
struct CoreRecord {
    profile: CoreProfile,
    /// Each of its intervals counts from the start of the step with this number.
    steps: Vec<usize>,
    /// The kernel whose image it holds.
    loaded: Option<KernelId>,
}

pub(super) struct Profiler<'a> {
    layout: &'a Layout<'a>,
    steps: Vec<Vec<KernelId>>,
    /// The stages of a pipeline that have been launched, until all have.
    waiting: Vec<(KernelId, Vec<Work>)>,
    launched: Vec<usize>,
    taken: Vec<Taken>,
    kernels: IdVec<KernelId, (KernelProfile, BTreeMap<Bottleneck, u64>)>,
    cores: IdVec<StationId, CoreRecord>,
    link_bytes: IdVec<LinkId, u64>,
    memory_bytes: IdVec<StationId, u64>,
}

fn greatest(cycles: &BTreeMap<Bottleneck, u64>) -> Option<Bottleneck> {
    cycles.iter().max_by_key(|(_, cycles)| **cycles).map(|(&cause, _)| cause)
}

impl<'a> Profiler<'a> {
    pub(super) fn new(layout @ Layout { system, tasks, .. }: &'a Layout<'a>) -> Self {
        let kernel = |(id, it): (KernelId, &system::Kernel)| {
            let cores = tasks.parts_of(id).map(|part| system.stations[layout.station(part)].name.clone()).collect();
            (KernelProfile { name: it.name.clone(), cores, ..KernelProfile::default() }, BTreeMap::new())
        };
        Self {
            layout,
            steps: tasks.steps(),
            waiting: Vec::new(),
            launched: Vec::new(),
            taken: Vec::new(),
            kernels: tasks.kernels.entries().map(kernel).collect(),
            cores: system.stations.map(|it| CoreRecord {
                profile: CoreProfile { name: it.name.clone(), ..CoreProfile::default() },
                ..CoreRecord::default()
            }),
            link_bytes: system.links.filled(0),
            memory_bytes: system.stations.filled(0),
        }
    }

    pub(super) fn add(&mut self, number: usize, work: Vec<Work>) -> Result<(), Fault> {
        let (kernel, tasks) = (KernelId::new(number), self.layout.tasks);
        let it = &mut self.kernels[kernel].0;
        (it.launches, it.firings) = (it.launches + 1, it.firings + work.iter().map(|it| it.firings).sum::<u64>());
        it.fabric_cycles += work.iter().map(|it| it.cycles).max().unwrap_or(0);
        let stages = self.steps.iter().find(|step| step.contains(&kernel)).expect("each kernel is in a step");
        if let Some((earlier, _)) = self.waiting.iter().find(|(it, _)| *it == kernel || !stages.contains(it)) {
            let [earlier, kernel] = [*earlier, kernel].map(|it| &tasks.kernels[it].name);
            return Err(Fault::Disagreement(format!(
                "`{kernel}` was launched while `{earlier}` waited for the rest of its pipeline"
            )));
        }
        self.launched.push(number);
        self.waiting.push((kernel, work));
        if self.waiting.len() < stages.len() {
            return Ok(());
        }
        let (channels, launches) = (Vec::from_iter(self.layout.channels_of(stages)), std::mem::take(&mut self.waiting));
        let channels =
            channels.into_iter().map(|it| Ok((it, self.carried(it, &launches)?))).collect::<Result<Vec<_>, _>>()?;
        self.take_step(&launches, &channels);
        Ok(())
    }

    /// The bytes of a channel. Unless each consumer took them all, the hardware would have stopped.
    fn carried(&self, id: ChannelId, launches: &[(KernelId, Vec<Work>)]) -> Result<u64, Fault> {
        let channel = &self.layout.tasks.channels[id];
        let bytes = |Tap(kernel, parameter)| {
            let moved = launches.iter().find(|it| it.0 == kernel).and_then(|it| it.1[0].moved.get(&Some(parameter)));
            moved.map_or(0, |[read, written]| read + written)
        };
        let sent = bytes(channel.producer);
        channel.consumers.iter().find(|&&it| bytes(it) != sent).map_or(Ok(sent), |&it| {
            let consumer = &self.layout.tasks.kernels[it.0].name;
            Err(Fault::Disagreement(format!(
                "the channel `{}` got {sent} bytes, and `{consumer}` wanted {}",
                channel.name,
                bytes(it)
            )))
        })
    }

    fn demand(&mut self, kernel: KernelId, task: TaskId, work: &Work) -> Demand {
        let layout = self.layout;
        let traffic = layout.tasks.kernels[kernel].uses.iter().map(|it| {
            let [read, written] = work.moved.get(&it.parameter).copied().unwrap_or_default();
            system::Traffic { array: it.array, read: (read as f64 * work.missed).round() as u64, written }
        });
        let is_loaded = self.cores[layout.station(task)].loaded.replace(kernel) == Some(kernel);
        Demand {
            task,
            cycles: work.cycles,
            waiting: (work.dfg_cycles.saturating_sub(work.cycles) as f64 * work.missed.min(1.0)) as u64,
            image_bytes: if is_loaded { 0 } else { layout.variant(kernel, task).image_bytes },
            traffic: traffic.collect(),
        }
    }

    fn take_step(&mut self, launches: &[(KernelId, Vec<Work>)], channels: &[(ChannelId, u64)]) {
        let tasks = self.layout.tasks;
        let parts = launches
            .iter()
            .flat_map(|(kernel, work)| tasks.parts_of(*kernel).zip(work).map(|(task, work)| (*kernel, task, work)));
        let demands = Vec::from_iter(parts.map(|(kernel, task, work)| self.demand(kernel, task, work)));
        let step = self.layout.step(&demands, channels);
        for (&Span { core, start, configured, end, link_stall, memory_stall }, demand) in
            step.spans.iter().zip(&demands)
        {
            let CoreRecord { profile: it, steps, .. } = &mut self.cores[core];
            (it.link_stall_cycles, it.memory_stall_cycles) =
                (it.link_stall_cycles + link_stall, it.memory_stall_cycles + memory_stall);
            it.fabric_cycles += demand.cycles;
            if it.timeline.len() < MOST_INTERVALS {
                let task = self.layout.name(demand.task).into();
                it.timeline.push(Interval { task, start, configured, end, fabric_cycles: demand.cycles });
                steps.push(self.taken.len());
            } else {
                it.later_intervals += 1;
            }
        }
        for &(kernel, _) in launches {
            self.kernels[kernel].0.cycles += step.cycles;
            *self.kernels[kernel].1.entry(step.bottleneck).or_default() += step.cycles;
        }
        self.link_bytes.iter_mut().zip(step.link_bytes.iter()).for_each(|(sum, bytes)| *sum += bytes);
        self.memory_bytes.iter_mut().zip(step.memory_bytes.iter()).for_each(|(sum, bytes)| *sum += bytes);
        self.taken.push(Taken { launches: launches.len(), cycles: step.cycles, bottleneck: step.bottleneck });
    }

    fn host_cycles(&self, instructions: u64) -> u64 {
        (100 * u128::from(instructions) / u128::from(self.layout.system.host().speed)) as u64
    }

    /// The host's cycles before each launch. If the host-only build launched in another order, they are spread evenly.
    fn gaps(&self, host: &HostWork) -> Vec<u64> {
        let gaps = host.launches.iter().map(|it| self.host_cycles(it.1));
        match host.launches.iter().map(|it| it.0).eq(self.launched.iter().copied()) {
            true => gaps.collect(),
            false => vec![gaps.sum::<u64>() / self.launched.len().max(1) as u64; self.launched.len()],
        }
    }

    pub(super) fn finish(mut self, host: &HostWork) -> Profile {
        let (system, mut gaps) = (self.layout.system, self.gaps(host).into_iter());
        let (mut now, mut starts, mut by_bottleneck) = (0, Vec::new(), BTreeMap::new());
        for step in &self.taken {
            let gap = gaps.by_ref().take(step.launches).sum::<u64>();
            *by_bottleneck.entry(Bottleneck::Host).or_default() += if starts.is_empty() { 0 } else { gap };
            *by_bottleneck.entry(step.bottleneck).or_default() += step.cycles;
            starts.push(now + gap);
            now += gap + step.cycles;
        }
        let (window, cycles) = (now - starts.first().unwrap_or(&0), now + self.host_cycles(host.tail));
        let share = |cycles: f64| (1e3 * cycles / window.max(1) as f64).round() / 1e3;
        let mut host_only = self.host_cycles(host.tail);
        for &(kernel, before, inside) in &host.launches {
            let own = self.host_cycles(inside);
            host_only += self.host_cycles(before) + own;
            self.kernels.iter_mut().nth(kernel).into_iter().for_each(|it| it.0.host_only_cycles += own);
        }
        let core = |(id, ..): (StationId, _, _)| {
            let CoreRecord { profile: mut it, steps, .. } = self.cores[id].clone();
            for (interval, start) in it.timeline.iter_mut().zip(steps.into_iter().map(|step| starts[step])) {
                [&mut interval.start, &mut interval.configured, &mut interval.end]
                    .into_iter()
                    .for_each(|time| *time += start);
            }
            CoreProfile { occupancy: share(it.fabric_cycles as f64), ..it }
        };
        let traffic = |name: &String, bytes: u64, bandwidth: u32| Traffic {
            name: name.clone(),
            bytes,
            occupancy: share(bytes as f64 / f64::from(bandwidth)),
        };
        let cores = Vec::from_iter(system.cores().map(core));
        let links = busiest_first(
            system.links.entries().map(|(id, it)| traffic(&it.name, self.link_bytes[id], it.carrier.bandwidth)),
        );
        let memories = busiest_first(
            system.memories().map(|(id, it)| traffic(&system.stations[id].name, self.memory_bytes[id], it.bandwidth)),
        );
        let accelerated = self.taken.iter().map(|it| it.cycles).sum();
        Profile {
            cycles,
            accelerated_cycles: accelerated,
            host_cycles: cycles - accelerated,
            host_only_cycles: host_only,
            speedup: (cycles > 0).then(|| (100.0 * host_only as f64 / cycles as f64).round() / 100.0),
            window_cycles: window,
            compute_occupancy: share(cores.iter().map(|it| it.fabric_cycles as f64).sum::<f64>() / cores.len() as f64),
            memory_occupancy: memories.first().map_or(0.0, |it| it.occupancy),
            bottleneck: greatest(&by_bottleneck)
                .filter(|_| window as f64 >= LEAST_WINDOW * cycles as f64)
                .unwrap_or(Bottleneck::Host),
            window_by_bottleneck: by_bottleneck,
            kernels: self
                .kernels
                .iter()
                .map(|(it, causes)| KernelProfile { bottleneck: greatest(causes), ..it.clone() })
                .collect(),
            cores,
            links,
            memories,
        }
    }
}

fn busiest_first(all: impl Iterator<Item = Traffic>) -> Vec<Traffic> {
    let mut all = Vec::from_iter(all.filter(|it| it.bytes > 0));
    all.sort_by(|a, b| b.occupancy.total_cmp(&a.occupancy));
    all
}

//! How long launches take on a mapped system. It is a model, which docs/systems.md states: the mapper gives it estimates, and a
//! run gives it the cycles and the bytes that were simulated.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{ArrayId, ChannelId, Core, Kernel, KernelId, LinkId, Role, Service, StationId, System, TaskGraph, Variant};
use crate::dataflow::{NodeId, Port};
use crate::problem::{NetId, SiteId, TaskId};
use crate::{Elastic, Fabric, Id, IdVec, Solution};

/// A link or a memory that is this busy, in percent, counts as what holds a task back.
const SATURATED: u64 = 90;

/// A solution that places every task and routes every net.
pub struct Layout<'a> {
    pub system: &'a System,
    pub tasks: &'a TaskGraph,
    elastic: &'a Elastic<'a>,
    solution: &'a Solution,
}

/// What one part asks of the system in one launch.
#[derive(Clone, Debug)]
pub struct Demand {
    pub task: TaskId,
    /// On its spatial core.
    pub cycles: u64,
    /// The further cycles in which it waits for loads that depend on each other.
    pub waiting: u64,
    /// 0 if its core holds its image already.
    pub image_bytes: u64,
    pub traffic: Vec<Traffic>,
}

#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    pub array: ArrayId,
    pub read: u64,
    pub written: u64,
}

/// One launch of a kernel or of a pipeline. Times count from its beginning.
#[derive(Clone, Debug)]
pub struct Step {
    pub cycles: u64,
    /// One for each demand.
    pub spans: Vec<Span>,
    pub link_bytes: IdVec<LinkId, u64>,
    pub memory_bytes: IdVec<StationId, u64>,
    pub bottleneck: Bottleneck,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub core: StationId,
    pub start: u64,
    /// When its image is loaded.
    pub configured: u64,
    pub end: u64,
    /// The cycles that it loses to the busiest link and memory that it uses.
    pub link_stall: u64,
    pub memory_stall: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bottleneck {
    #[strum(to_string = "compute")]
    Compute,
    /// Of a memory, or of a link.
    #[strum(to_string = "memory bandwidth")]
    MemoryBandwidth,
    /// Of launching, configuring, and waiting for loads.
    #[strum(to_string = "latency")]
    Latency,
    #[strum(to_string = "host")]
    Host,
}

impl<'a> Layout<'a> {
    /// None unless it is the lowering of tasks on a system, and all are placed where they can run.
    pub fn new(elastic: &'a Elastic, solution: &'a Solution) -> Option<Self> {
        let (system, tasks) = (elastic.fabric.system.as_deref()?, elastic.graph.tasks.as_deref()?);
        let is_seated = |(task, site): (TaskId, &Option<SiteId>)| {
            site.is_some_and(|it| elastic.problem.sites_of(task).contains(&it))
        };
        solution.placement.entries().all(is_seated).then_some(Self { system, tasks, elastic, solution })
    }

    pub fn station(&self, task: TaskId) -> StationId {
        self.elastic.station(self.solution.placement[task].expect("every task is placed"))
    }

    pub fn name(&self, task: TaskId) -> &'a str {
        &self.elastic.problem.tasks[task].name
    }

    /// The module and the instruction core of a part.
    pub fn core(&self, part: TaskId) -> (&'a Fabric, &'a Core) {
        let Role::Core(module, core) = &self.system.stations[self.station(part)].role else {
            unreachable!("parts are on cores")
        };
        (&self.system.modules[*module], core)
    }

    pub fn variant(&self, kernel: KernelId, part: TaskId) -> Variant {
        self.tasks.kernels[kernel].variants[&self.core(part).0.name]
    }

    fn memory(&self, array: ArrayId) -> (StationId, &'a Service) {
        let station = self.station(self.tasks.task_of(array));
        let Role::Memory(memory) = &self.system.stations[station].role else { unreachable!("arrays are in memories") };
        (station, memory)
    }

    fn net(&self, port: Port) -> NetId {
        self.elastic.net_of(port).expect("every task and channel has a net")
    }

    fn way(&self, net: NetId, pin: u8, to: TaskId) -> impl Iterator<Item = LinkId> {
        let (problem, site) = (&self.elastic.problem, self.solution.placement[to].expect("every task is placed"));
        self.solution.path_to(problem, net, problem.sites[site].input(pin)).map(|hop| Elastic::link_of(hop.resource))
    }

    fn packets(&self, from: TaskId, to: TaskId) -> impl Iterator<Item = LinkId> {
        self.way(self.net(Port(NodeId::new(from.index()), 0)), 0, to)
    }

    fn latency(&self, way: impl Iterator<Item = LinkId>) -> u64 {
        way.map(|link| u64::from(self.system.links[link].carrier.latency)).sum()
    }

    /// The cycles from a part's request to an array's reply.
    pub fn round_trip(&self, part: TaskId, array: ArrayId) -> u64 {
        let home = self.tasks.task_of(array);
        self.latency(self.packets(part, home).chain(self.packets(home, part))) + u64::from(self.memory(array).1.latency)
    }

    /// Each link that a part's traffic crosses, with the bytes that it takes there.
    fn crossings(&self, Demand { task, traffic, .. }: &Demand) -> Vec<(LinkId, u64)> {
        let both_ways = |it: &Traffic| {
            let home = self.tasks.task_of(it.array);
            let (read, written) = (it.read, it.written);
            self.packets(home, *task)
                .map(move |link| (link, read))
                .chain(self.packets(*task, home).map(move |link| (link, written)))
        };
        traffic.iter().flat_map(both_ways).filter(|&(_, bytes)| bytes > 0).collect()
    }

    /// Times parts that are launched together, in this order, with the bytes of the channels between them.
    pub fn step(&self, demands: &[Demand], channels: &[(ChannelId, u64)]) -> Step {
        let System { links, stations, .. } = self.system;
        let (mut link_bytes, mut memory_bytes) = (links.filled(0), stations.filled(0));
        let mut crossings = Vec::from_iter(demands.iter().map(|it| self.crossings(it)));
        for &(channel, bytes) in channels {
            let (port, route) = (self.tasks.port_of(channel), |net| &self.solution.routes[net]);
            let producer =
                demands.iter().position(|it| it.task.index() == port.0.index()).expect("its stages are launched");
            crossings[producer].extend(route(self.net(port)).iter().map(|hop| (Elastic::link_of(hop.resource), bytes)));
        }
        crossings.iter().flatten().for_each(|&(link, bytes)| link_bytes[link] += bytes);
        demands
            .iter()
            .flat_map(|it| &it.traffic)
            .for_each(|it| memory_bytes[self.memory(it.array).0] += it.read + it.written);

        // Each core is free from then on, and has computed for so long.
        let mut cores = BTreeMap::<StationId, (u64, u64)>::new();
        let (mut spans, mut transfers) = (Vec::<Span>::new(), Vec::new());
        for ((demand, crossings), rank) in demands.iter().zip(&crossings).zip(1..) {
            let (core, launch) = (self.station(demand.task), || self.packets(TaskGraph::host(), demand.task));
            let (free, computed) = cores.entry(core).or_default();
            let start = (rank * u64::from(self.system.host().launch_cycles) + self.latency(launch())).max(*free);
            let narrowest = launch().map(|link| links[link].carrier.bandwidth).min().unwrap_or(1);
            let configured = start + demand.image_bytes.div_ceil(narrowest.into());
            let fill = demand.traffic.iter().map(|it| self.round_trip(demand.task, it.array)).max().unwrap_or(0);
            let unhindered = configured + demand.cycles + demand.waiting.max(fill);

            let on_link =
                |&(link, _): &(LinkId, u64)| u64::div_ceil(link_bytes[link], links[link].carrier.bandwidth.into());
            let memories = demand.traffic.iter().filter(|it| it.read + it.written > 0).map(|it| self.memory(it.array));
            let on_memories = memories.map(|(id, it)| u64::div_ceil(memory_bytes[id], it.bandwidth.into()));
            let busiest = [crossings.iter().map(on_link).max(), on_memories.max()].map(|it| it.unwrap_or(0));
            let flowing = spans.first().map_or(configured, |first| first.configured) + fill;
            let [link_stall, memory_stall] = busiest.map(|cycles| (flowing + cycles).saturating_sub(unhindered));
            let end = unhindered + link_stall.max(memory_stall);
            (*free, *computed) = (end, *computed + demand.cycles);
            spans.push(Span { core, start, configured, end, link_stall, memory_stall });
            transfers.push(busiest[0].max(busiest[1]));
        }

        let last = (0..spans.len()).max_by_key(|&it| spans[it].end);
        self.keep_in_step(demands, channels, &mut spans);
        let heard = |(span, it): (&Span, &Demand)| span.end + self.latency(self.packets(it.task, TaskGraph::host()));
        let cycles = spans.iter().zip(demands).map(heard).max().unwrap_or(0);
        let (computed, transferred) = last.map_or((0, 0), |it| (cores[&spans[it].core].1, transfers[it]));
        let bottleneck = match computed.max(transferred) {
            most if 2 * most < cycles => Bottleneck::Latency,
            _ if 100 * u128::from(transferred) >= u128::from(SATURATED) * u128::from(computed) => {
                Bottleneck::MemoryBandwidth
            }
            _ => Bottleneck::Compute,
        };
        Step { cycles, spans, link_bytes, memory_bytes, bottleneck }
    }

    /// A pipeline goes at the pace of its slowest stage, and each consumer ends a route's latency after its producer.
    fn keep_in_step(&self, demands: &[Demand], channels: &[(ChannelId, u64)], spans: &mut [Span]) {
        let Some(slowest) = spans.iter().map(|it| it.end).max().filter(|_| !channels.is_empty()) else { return };
        spans.iter_mut().for_each(|span| span.end = slowest);
        let position =
            |kernel| demands.iter().position(|it| it.task == self.tasks.stage(kernel)).expect("it is launched");
        // Channels are in no order, and no chain of them is longer than there are stages.
        for &(id, _) in demands.iter().flat_map(|_| channels) {
            let (channel, net) = (&self.tasks.channels[id], self.net(self.tasks.port_of(id)));
            for consumer in channel.consumers.iter().map(|it| it.0) {
                let sent = spans[position(channel.producer.0)].end;
                let end = &mut spans[position(consumer)].end;
                *end = (sent + self.latency(self.way(net, 1, self.tasks.stage(consumer)))).max(*end);
            }
        }
    }

    /// The channels between some kernels.
    pub fn channels_of(&self, step: &[KernelId]) -> impl Iterator<Item = ChannelId> {
        self.tasks.channels.ids().filter(|&it| step.contains(&self.tasks.channels[it].producer.0))
    }

    /// Each step by the graph's estimates, with how often it runs. A core that has several kernels loads an image each time.
    pub fn estimated_steps(&self) -> Vec<(u64, Step)> {
        let (tasks, mut tenants) = (self.tasks, self.system.stations.filled(Vec::new()));
        for kernel in tasks.kernels.ids() {
            tasks.parts_of(kernel).for_each(|part| tenants[self.station(part)].push(kernel));
        }
        let demand = |kernel: KernelId, task| {
            let Variant { cycles, image_bytes } = self.variant(kernel, task);
            let is_alone = tenants[self.station(task)].iter().all(|&it| it == kernel);
            let uses = tasks.kernels[kernel].uses.iter();
            let traffic = uses.map(|it| Traffic { array: it.array, read: it.read, written: it.written }).collect();
            Demand { task, cycles, waiting: 0, image_bytes: if is_alone { 0 } else { image_bytes }, traffic }
        };
        let estimate = |step: Vec<KernelId>| {
            let demands = Vec::from_iter(step.iter().flat_map(|&it| tasks.parts_of(it).map(move |part| (it, part))));
            let demands = Vec::from_iter(demands.into_iter().map(|(kernel, part)| demand(kernel, part)));
            let channels = Vec::from_iter(self.channels_of(&step).map(|it| (it, tasks.channels[it].bytes)));
            (tasks.kernels[step[0]].launches, self.step(&demands, &channels))
        };
        tasks.steps().into_iter().map(estimate).collect()
    }

    /// The estimated cycles of all launches.
    pub fn makespan(&self) -> u64 {
        Self::total(&self.estimated_steps())
    }

    pub fn total(steps: &[(u64, Step)]) -> u64 {
        steps.iter().fold(0, |sum, (launches, it)| sum.saturating_add(launches.saturating_mul(it.cycles)))
    }

    /// What no mapping of these tasks beats in that measure, with all the hardware in order.
    pub fn makespan_bound(&self) -> u64 {
        let bandwidth: u64 = self.system.memories().map(|(_, it)| u64::from(it.bandwidth)).sum();
        let computing = |kernel: &Kernel| {
            let able = self.system.cores().filter_map(|(_, module, _)| kernel.variants.get(&module.name));
            let rounds = u64::from(kernel.parts).div_ceil(able.clone().count().max(1) as u64);
            rounds * able.map(|it| it.cycles).min().unwrap_or(0)
        };
        let bytes = |it: &Kernel| u64::from(it.parts) * it.uses.iter().map(|it| it.read + it.written).sum::<u64>();
        self.tasks.steps().into_iter().fold(0, |sum, step| {
            let kernels = || step.iter().map(|&it| &self.tasks.kernels[it]);
            let least = kernels().map(computing).fold(kernels().map(bytes).sum::<u64>() / bandwidth, u64::max);
            let cycles = least + u64::from(self.system.host().launch_cycles);
            sum.saturating_add(self.tasks.kernels[step[0]].launches.saturating_mul(cycles))
        })
    }
}

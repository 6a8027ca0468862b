//! What a fabric's clock adds to the lowering: which resources take time, and which ops a PE can run in one slot.

use std::collections::BTreeSet;

use super::wiring::Path;
use super::{Elastic, task};
use crate::clocked::{Clocking, Order, Passage, Read};
use crate::dataflow::{Node, Op, Operand};
use crate::fabric::{Body, Clock, Gate, Part};
use crate::problem::{Junction, NetId, Problem, Resource, ResourceId, SiteId};
use crate::{IdVec, timing};

/// The capacity of a resource that nets never contend for.
const AMPLE: u32 = 1 << 20;

/// Producers that name one operand share an input.
fn inputs(node: &Node) -> usize {
    let input = |operand: &Operand| match *operand {
        Operand::Edge { from, distance, input, .. } => Some(input.ok_or((from, distance))),
        _ => None,
    };
    BTreeSet::from_iter(node.operands.iter().filter_map(input)).len()
}

pub(super) fn can_run(part: &Part, node: &Node) -> bool {
    let Body::Pe(pe) = &part.body else { return false };
    let (mut cells, op) = (pe.units.iter().flat_map(|unit| &unit.cells), node.labelled_access().unwrap_or(Op::Opaque));
    let has_unit = cells.any(|cell| matches!(&cell.gate, Gate::Op(datapath) if datapath.runs(op)));
    node.op == Op::Opaque && has_unit && (pe.any_operands || inputs(node) <= part.inputs.len())
}

/// What [`can_run`] asks for, in words.
pub(super) fn needs(node: &Node) -> String {
    let work = if node.labelled_access().is_some() { "loads and stores" } else { "adds or multiplies" };
    format!("`{}` needs a PE that {work}, and takes {} operands", node.name, inputs(node))
}

impl Elastic<'_> {
    pub(super) fn add_clocking(&mut self, Clock { contexts, links_per_cycle, keeps_results }: Clock) {
        let mut passages = self.wiring.paths.map(|path| self.passage(path));
        self.add_input_registers(&mut passages);
        if keeps_results {
            self.add_result_stores(&mut passages);
        }
        let (first, next) = successors(&self.problem, &passages);
        if keeps_results {
            find_taps(&mut passages, &next);
        }
        self.problem.junctions.iter_mut().for_each(|junction| junction.forks = true);
        self.problem.sites.iter_mut().for_each(|site| site.capacity = contexts);
        for (resource, passage) in self.problem.resources.iter_mut().zip(passages.iter()) {
            resource.capacity = if passage.is_contended() { contexts } else { AMPLE };
            resource.delay = passage.delay();
        }
        let latencies = self.wiring.berths.map(|berth| match self.fabric.body(berth.component) {
            Body::Pe(pe) => pe.latencies().max().unwrap_or(1),
            _ => 1,
        });
        let (reads, orders) = (self.reads(), self.orders(keeps_results));
        self.problem.clocking =
            Some(Clocking { contexts, links_per_cycle, passages, first, next, latencies, reads, orders });
    }

    fn passage(&self, path: &Path) -> Passage {
        let Path::Chain(chain) = path else { return Passage::Crosspoint };
        let is_switch = |component| matches!(self.fabric.body(component), Body::Switch(_));
        match chain.stages.first().map(|&stage| self.fabric.body(stage)) {
            Some(Body::Fifo(fifo)) if fifo.slots > 0 && !fifo.bypassable => Passage::Register,
            _ if is_switch(chain.from.0) && is_switch(chain.to.0) => Passage::Link,
            _ => Passage::Wire,
        }
    }

    fn add_passage(&mut self, passages: &mut IdVec<ResourceId, Passage>, it: (Resource, Path, Passage)) {
        self.problem.resources.push(it.0);
        self.wiring.paths.push(it.1);
        passages.push(it.2);
    }

    /// A link with a bypassable FIFO ends before a register. The switch has one port for the two.
    fn add_input_registers(&mut self, passages: &mut IdVec<ResourceId, Passage>) {
        for id in self.problem.resources.ids() {
            let Path::Chain(chain) = &self.wiring.paths[id] else { continue };
            if !chain.stages.iter().any(|&it| matches!(self.fabric.body(it), Body::Fifo(fifo) if fifo.bypassable)) {
                continue;
            }
            let (link, chain) = (self.problem.resources[id].clone(), chain.clone());
            let name = |suffix| format!("{}:{suffix}", link.name);
            let end = self.problem.junctions.push(Junction { name: name("end"), keeps_tags: false, forks: true });
            self.problem.resources[id].to = end;
            for (suffix, to, passage) in [("reg", end, Passage::Register), ("port", link.to, Passage::Wire)] {
                let resource = Resource { name: name(suffix), from: end, to, ..link.clone() };
                self.add_passage(passages, (resource, Path::Chain(chain.clone()), passage));
            }
        }
    }

    fn add_result_stores(&mut self, passages: &mut IdVec<ResourceId, Passage>) {
        for id in self.problem.sites.ids() {
            let (site, pe) = (self.problem.sites[id].clone(), self.component(id));
            let stores = [("out", site.output(0), Passage::Idle(id)), ("file", site.input(0), Passage::File(id))];
            for (register, (suffix, to, passage)) in (0..).zip(stores) {
                let (name, from) = (format!("{}:{suffix}", site.name), site.output(0));
                let resource = Resource { name, from, to, capacity: AMPLE, bits: u32::MAX, tags: None, delay: 0 };
                self.add_passage(passages, (resource, Path::Register(pe, register), passage));
            }
        }
    }

    fn reads(&self) -> IdVec<NetId, Vec<Read>> {
        let mut reads = self.problem.nets.filled(BTreeSet::new());
        for edge in timing::loops(self.graph).into_iter().filter(|it| it.id.is_none()).flat_map(|it| it.edges) {
            let read = Read { task: task(edge.to), lag: edge.lag as u32 };
            self.net_of(edge.from).inspect(|&net| _ = reads[net].insert(read));
        }
        reads.map(|reads| reads.iter().copied().collect())
    }

    /// The published model of arrays that keep results has no orders, so only those of a compiled loop bind there.
    fn orders(&self, keeps_results: bool) -> Vec<Order> {
        if keeps_results && self.graph.origin.is_none() {
            return Vec::new();
        }
        let of_node = |(id, node): (_, &Node)| {
            Vec::from_iter(node.after.iter().map(|&(earlier, lag)| Order {
                earlier: task(earlier),
                later: task(id),
                lag,
            }))
        };
        self.graph.nodes.entries().flat_map(of_node).collect()
    }
}

type Successors<I> = IdVec<I, Vec<ResourceId>>;

/// A PE keeps only results of its own, and what it reads from its file goes no further.
fn successors(
    problem: &Problem,
    passages: &IdVec<ResourceId, Passage>,
) -> (Successors<SiteId>, Successors<ResourceId>) {
    let leaving = problem.resources_by(|resource| resource.from);
    let exits = |junction, site| {
        let is_open = move |&it: &ResourceId| match passages[it] {
            Passage::Idle(owner) | Passage::File(owner) => Some(owner) == site,
            _ => true,
        };
        leaving[junction].iter().copied().filter(is_open)
    };
    let first = problem.sites.entries().map(|(id, site)| exits(site.output(0), Some(id)).collect());
    let next = problem.resources.entries().map(|(id, resource)| match passages[id] {
        Passage::File(_) => Vec::new(),
        passage => {
            let itself = (passage.delay() > 0).then_some(id);
            exits(resource.to, None).filter(|&it| it != id).chain(itself).collect()
        }
    });
    (first.collect(), next.collect())
}

/// A link that nothing reaches but what waits on one site's outputs has no slots to contend for.
fn find_taps(passages: &mut IdVec<ResourceId, Passage>, next: &Successors<ResourceId>) {
    let mut feeders = passages.filled(Vec::new());
    for (id, &passage) in passages.entries().filter(|(_, it)| **it != Passage::Crosspoint) {
        let (mut open, mut seen) = (next[id].clone(), BTreeSet::new());
        while let Some(resource) = open.pop() {
            match passages[resource] {
                _ if !seen.insert(resource) => {}
                Passage::Crosspoint => open.extend(&next[resource]),
                _ => feeders[resource].push(passage),
            }
        }
    }
    for (passage, feeders) in passages.iter_mut().zip(feeders.iter()) {
        if *passage == Passage::Link && matches!(feeders[..], [Passage::Idle(_)]) {
            *passage = Passage::Tap;
        }
    }
}

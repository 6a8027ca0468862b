//! A fabric as junctions, resources and sites.
//!
//! A full crossbar is one junction. Another has one for each input and for each set of outputs with the same inputs,
//! and a resource for each crosspoint between those. A chain is a resource. The ports of a spatial site that all lead
//! to one junction are interchangeable, so the site sits on that junction, and its ports are handed out afterwards.

use std::collections::{BTreeMap, HashMap};

use super::chains::{Chain, chains};
use crate::fabric::{Body, ComponentId, Consumers, Fabric, Input, MemoryEngine, Output, Switch};
use crate::problem::{Junction, JunctionId, Problem, Resource, ResourceId, Site, SiteId, Table, TableId, Tags};
use crate::{Id, IdVec};

/// The first pin of a store: a load has pins 0 and 1 in, and 0 and 1 out.
pub(super) const STORE_PIN: u8 = 2;

/// What a problem's resources and sites are in the hardware.
#[derive(Default)]
pub(crate) struct Wiring {
    pub(crate) paths: IdVec<ResourceId, Path>,
    pub(crate) berths: IdVec<SiteId, Berth>,
    /// In a tile array, the link or the channel that each resource is.
    pub(crate) pieces: IdVec<ResourceId, Option<crate::tiles::Piece>>,
}

pub(crate) enum Path {
    Chain(Chain),
    /// From this input of a switch, to this output and those that have the same inputs.
    Crosspoint(Input, u32),
    /// A register FIFO of a temporal PE.
    Register(ComponentId, u32),
}

pub(crate) struct Berth {
    pub(crate) component: ComponentId,
    /// Which of a spatial memory engine's interfaces it is, counting the loads first.
    pub(crate) interface: Option<usize>,
    /// For each pin, its ports if routes leave them out.
    pub(crate) inputs: Vec<Option<Vec<Chain>>>,
    pub(crate) outputs: Vec<Option<Vec<Chain>>>,
}

struct Wirer<'a> {
    fabric: &'a Fabric,
    problem: Problem,
    wiring: Wiring,
    /// Those that no site has taken as its own ports.
    chains: Vec<Option<Chain>>,
    into: HashMap<Input, usize>,
    out_of: HashMap<Output, usize>,
    after: HashMap<Input, JunctionId>,
    before: HashMap<Output, JunctionId>,
    tables: HashMap<ComponentId, TableId>,
}

/// A problem with no tasks yet, and what it stands for.
pub(super) fn wire(fabric: &Fabric, consumers: &Consumers) -> (Problem, Wiring) {
    let chains = chains(fabric, consumers);
    let into = chains.iter().enumerate().map(|(index, chain)| (chain.to, index)).collect();
    let out_of = chains.iter().enumerate().map(|(index, chain)| (chain.from, index)).collect();
    let (problem, wiring, after, before, tables) = Default::default();
    let chains = chains.into_iter().map(Some).collect();
    let mut wirer = Wirer { fabric, problem, wiring, chains, into, out_of, after, before, tables };
    for id in fabric.components.ids() {
        if let Body::Switch(switch) = fabric.body(id) {
            wirer.add_switch(id, switch);
        }
    }
    fabric.components.ids().for_each(|id| wirer.add_sites(id));
    std::mem::take(&mut wirer.chains).into_iter().flatten().for_each(|chain| wirer.add_chain(chain));
    (wirer.problem, wirer.wiring)
}

impl Wirer<'_> {
    fn name(&self, id: ComponentId, suffix: &str) -> String {
        format!("{}{suffix}", self.fabric.components[id].name)
    }

    fn add_junction(&mut self, id: ComponentId, suffix: &str, keeps_tags: bool) -> JunctionId {
        self.problem.junctions.push(Junction { name: self.name(id, suffix), keeps_tags, forks: true })
    }

    fn add_resource(&mut self, resource: Resource, path: Path) {
        self.problem.resources.push(resource);
        self.wiring.paths.push(path);
    }

    fn add_switch(&mut self, id: ComponentId, switch: &Switch) {
        let part = self.fabric.part(id);
        let (is_tagged, inputs, outputs) =
            (part.inputs[0].is_tagged(), part.inputs.len() as u32, part.outputs.len() as u32);
        if let Some(routing) = &switch.temporal {
            self.tables.insert(id, self.problem.tables.push(Table { name: self.name(id, ""), rows: routing.rows }));
        }
        let Some(rows) = &switch.connectivity else {
            let junction = self.add_junction(id, "", is_tagged);
            self.after.extend((0..inputs).map(|port| (Input(id, port), junction)));
            return self.before.extend((0..outputs).map(|port| (Output(id, port), junction)));
        };
        let entries = Vec::from_iter((0..inputs).map(|port| self.add_junction(id, &format!(":in{port}"), is_tagged)));
        self.after.extend((0..).zip(&entries).map(|(port, &junction)| (Input(id, port), junction)));
        let mut groups = BTreeMap::<&[u32], Vec<u32>>::new();
        (0..).zip(rows).for_each(|(port, row)| groups.entry(row).or_default().push(port));
        for (row, ports) in groups {
            let to = self.add_junction(id, &format!(":out{}", ports[0]), is_tagged);
            self.before.extend(ports.iter().map(|&port| (Output(id, port), to)));
            for &input in row {
                let count = 1 << part.inputs[input as usize].tag_bits;
                let tags = is_tagged.then_some(Tags { count, are_exclusive: false, table: None });
                let (name, from) = (self.name(id, &format!(":in{input}>out{}", ports[0])), entries[input as usize]);
                let crosspoint = Resource { name, from, to, capacity: count, bits: u32::MAX, tags, delay: 0 };
                self.add_resource(crosspoint, Path::Crosspoint(Input(id, input), ports[0]));
            }
        }
    }

    fn add_sites(&mut self, id: ComponentId) {
        let part = self.fabric.part(id);
        let (inputs, outputs) =
            (vec![(0..part.inputs.len() as u32).collect()], vec![(0..part.outputs.len() as u32).collect()]);
        match &part.body {
            Body::Host => {
                self.add_site(id, ":start", None, 1, [vec![vec![]], outputs]);
                self.add_site(id, ":finish", None, 1, [inputs, vec![vec![]]]);
            }
            Body::Pe(pe) => {
                let site = self.add_site(id, "", None, pe.temporal.map_or(1, |it| it.rows), [inputs, outputs]);
                let (from, to) = (self.problem.sites[site].output(0), self.problem.sites[site].input(0));
                for register in 0..pe.temporal.map_or(0, |it| it.registers) {
                    let (name, bits) = (self.name(id, &format!(":reg{register}")), part.inputs[0].bits);
                    let resource = Resource { name, from, to, capacity: 1, bits, tags: None, delay: 1 };
                    self.add_resource(resource, Path::Register(id, register));
                }
            }
            Body::MemoryEngine(engine) => self.add_memory_sites(id, engine),
            Body::Switch(_) | Body::Fifo(_) | Body::Boundary(_) => {}
        }
    }

    fn add_memory_sites(&mut self, id: ComponentId, engine: &MemoryEngine) {
        let (loads, stores) = (engine.loads.len() as u32, engine.stores.len() as u32);
        // The ports behind each pin, of some of the load and store interfaces.
        let pins = |these_loads: std::ops::Range<u32>, these_stores: std::ops::Range<u32>| {
            let of_loads = |role| Vec::from_iter(these_loads.clone().map(|load| 2 * load + role));
            let of_stores =
                |each, role| Vec::from_iter(these_stores.clone().map(|store| 2 * loads + each * store + role));
            let inputs = vec![of_loads(0), of_loads(1), of_stores(3, 0), of_stores(3, 1), of_stores(3, 2)];
            [inputs, vec![of_loads(0), of_loads(1), of_stores(1, 0)]]
        };
        if let Some(rows) = engine.rows {
            self.add_site(id, "", None, rows, pins(0..loads, 0..stores));
            return;
        }
        let first = SiteId::new(self.problem.sites.len());
        for interface in 0..loads + stores {
            let (suffix, pins) = match interface.checked_sub(loads) {
                None => (format!(":load{interface}"), pins(interface..interface + 1, 0..0)),
                Some(store) => (format!(":store{store}"), pins(0..0, store..store + 1)),
            };
            let site = self.add_site(id, &suffix, Some(interface as usize), 1, pins);
            self.problem.sites[site].pe = first;
            self.problem.sites[site].issuer = if engine.one_port { first } else { site };
        }
    }

    /// `pins` has the input ports behind each input pin, and the same for outputs.
    fn add_site(
        &mut self,
        id: ComponentId,
        suffix: &str,
        interface: Option<usize>,
        capacity: u32,
        pins: [Vec<Vec<u32>>; 2],
    ) -> SiteId {
        let [inputs, outputs] = [false, true].map(|is_output| {
            let attach = |(pin, ports): (usize, &Vec<u32>)| {
                let name = format!("{suffix}:{}{pin}", if is_output { "results" } else { "operands" });
                (!ports.is_empty()).then(|| self.attach(id, &name, ports, is_output))
            };
            Vec::from_iter(pins[usize::from(is_output)].iter().enumerate().map(attach))
        });
        // A pin with no ports is never used, so it may as well be where another is.
        let spare = inputs.iter().chain(&outputs).flatten().map(|&(junction, _)| junction).next();
        let spare = spare.unwrap_or_else(|| self.add_junction(id, suffix, false));
        let [(inputs, input_ports), (outputs, output_ports)] = [inputs, outputs].map(|pins| {
            let spare = pins.iter().flatten().next().map_or(spare, |&(junction, _)| junction);
            let (mut junctions, ports): (Vec<_>, _) =
                pins.into_iter().map(|it| it.unwrap_or((spare, Some(vec![])))).unzip();
            junctions.truncate(if junctions.iter().all(|&it| it == spare) { 1 } else { usize::MAX });
            (junctions, ports)
        });
        self.wiring.berths.push(Berth { component: id, interface, inputs: input_ports, outputs: output_ports });
        let issuer = SiteId::new(self.problem.sites.len());
        self.problem.sites.push(Site { name: self.name(id, suffix), inputs, outputs, capacity, issuer, pe: issuer })
    }

    /// The junction of some ports, and their chains if they are alike and it is a switch's.
    fn attach(
        &mut self,
        id: ComponentId,
        name: &str,
        ports: &[u32],
        is_output: bool,
    ) -> (JunctionId, Option<Vec<Chain>>) {
        let index =
            |&port: &u32| if is_output { self.out_of.get(&Output(id, port)) } else { self.into.get(&Input(id, port)) };
        let indices = Vec::from_iter(ports.iter().filter_map(index).copied());
        let far_end = |&index: &usize| {
            let chain = self.chains[index].as_ref().filter(|chain| chain.tags(self.fabric).is_none())?;
            let (other, junction) = if is_output {
                (chain.to.0, self.after.get(&chain.to))
            } else {
                (chain.from.0, self.before.get(&chain.from))
            };
            matches!(self.fabric.body(other), Body::Switch(_)).then_some((*junction?, chain.bits(self.fabric)))
        };
        if let Some(first @ Some((junction, _))) = indices.first().map(far_end)
            && indices.iter().all(|index| far_end(index) == first)
        {
            return (junction, Some(indices.into_iter().filter_map(|index| self.chains[index].take()).collect()));
        }
        // A context sends each result to one place.
        let junction = self.add_junction(id, name, false);
        self.problem.junctions[junction].forks = !is_output || *self.fabric.body(id) == Body::Host;
        match is_output {
            true => self.before.extend(ports.iter().map(|&port| (Output(id, port), junction))),
            false => self.after.extend(ports.iter().map(|&port| (Input(id, port), junction))),
        }
        (junction, None)
    }

    fn add_chain(&mut self, chain: Chain) {
        let (fabric, mut from, last) = (self.fabric, self.before[&chain.from], chain.to);
        for piece in chain.pieces(fabric) {
            let to = if piece.to == last { self.after[&last] } else { self.add_junction(piece.to.0, "", false) };
            let (capacity, table) = (piece.capacity(fabric), self.tables.get(&piece.to.0).copied());
            let tags = piece.tags(fabric).map(|count| Tags { count, are_exclusive: capacity > 1, table });
            let (name, bits, delay) = (piece.name(fabric), piece.bits(fabric), piece.delay(fabric));
            self.add_resource(Resource { name, from, to, capacity, bits, tags, delay }, Path::Chain(piece));
            from = to;
        }
    }
}

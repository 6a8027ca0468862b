//! Area: each part's bill, at the table's prices.

use loom_model::Fabric;
use loom_model::fabric::{Body, Memory, MemoryId, Part, PartId, Unit, Wire};
use loom_model::system::{Role, System};
use serde::{Deserialize, Serialize};

use super::Costs;
use super::bill::{Bill, Stuff};
use crate::rtl::operator::Operator;
use crate::rtl::parts::ports_of;
use crate::rtl::plan::Plan;
use crate::rtl::signal::index_bits;

const SQUARE_MICROMETRES: f64 = 1e6;

/// In square millimetres, as every area outside the table is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Areas {
    pub pes: f64,
    /// With the boundaries, the host and the configuration port.
    pub switches: f64,
    pub buffers: f64,
    /// Engines and local memories.
    pub memory: f64,
}

impl Areas {
    pub fn total(&self) -> f64 {
        self.pes + self.switches + self.buffers + self.memory
    }
}

impl Costs {
    pub fn area(&self, fabric: &Fabric) -> f64 {
        self.areas(fabric).total()
    }

    /// A system has its spatial cores, its routers, its links' buffers, its caches and the memories that have a size.
    fn areas_of_system(&self, fabric: &Fabric, system: &System) -> Areas {
        let (mut all, modules) = (Areas::default(), system.modules.map(|module| self.areas(module)));
        for station in system.stations.iter() {
            match &station.role {
                Role::Core(module, core) => {
                    let Areas { pes, switches, buffers, memory } = modules[*module];
                    (all.pes, all.switches, all.buffers) =
                        (all.pes + pes, all.switches + switches, all.buffers + buffers);
                    all.memory += memory + self.storage_area(core.cache_bytes.into());
                }
                Role::Memory(memory) => all.memory += self.storage_area(memory.bytes.unwrap_or(0)),
                Role::Host(_) | Role::Router => {}
            }
        }
        for part in fabric.parts.iter().filter(|it| !it.inputs.is_empty() && !it.outputs.is_empty()) {
            match part.body {
                Body::Switch(_) => all.switches += self.part_area(part),
                Body::Fifo(_) => all.buffers += self.part_area(part),
                _ => {}
            }
        }
        all
    }

    pub fn areas(&self, fabric: &Fabric) -> Areas {
        if let Some(system) = &fabric.system {
            return self.areas_of_system(fabric, system);
        }
        let memory = fabric.memories.ids().map(|id| self.price(&self.memory_bill(fabric, id))).sum();
        let mut areas = Areas { memory, switches: self.price(&self.port_bill()), ..Areas::default() };
        let parts = loom_model::IdVec::<PartId, _>::from_iter(
            fabric.parts.ids().map(|id| self.price(&self.bill_in(fabric, id))),
        );
        for component in fabric.components.iter() {
            *match fabric.parts[component.part].body {
                Body::Pe(_) => &mut areas.pes,
                Body::Switch(_) | Body::Boundary(_) | Body::Host => &mut areas.switches,
                Body::Fifo(_) => &mut areas.buffers,
                Body::MemoryEngine(_) => &mut areas.memory,
            } += parts[component.part];
        }
        areas
    }

    /// That of its storage alone.
    pub fn memory_area(&self, memory: &Memory) -> f64 {
        self.storage_area(memory.local_bytes.unwrap_or(0))
    }

    fn storage_area(&self, bytes: u64) -> f64 {
        8.0 * self.ram.area.0 * bytes as f64 / SQUARE_MICROMETRES
    }

    /// What an output of a switch with this many rows costs by itself, and for each input that can drive it.
    pub fn output_areas(&self, output: Wire, rows: u32) -> [f64; 2] {
        Bill::of_output(output, rows).map(|bill| self.price(&bill))
    }

    /// The least that it takes in any fabric.
    pub fn part_area(&self, part: &Part) -> f64 {
        self.price(&self.bill(part, false))
    }

    /// The least that it adds to any PE.
    pub fn unit_area(&self, unit: &Unit) -> f64 {
        let mut bill = Bill::default();
        self.add_units(&mut bill, &Plan::of_unit(unit));
        self.price(&bill)
    }

    pub(crate) fn bill_in(&self, fabric: &Fabric, part: PartId) -> Bill {
        let is_local = |&memory: &MemoryId| fabric.memories[memory].local_bytes.is_some();
        let part = &fabric.parts[part];
        self.bill(
            part,
            matches!(&part.body, Body::MemoryEngine(it) if it.loads.iter().chain(&it.stores).flatten().any(is_local)),
        )
    }

    /// Each port of a local memory finds its bank, is compared with each other port, and has a pipeline for its replies.
    pub(crate) fn memory_bill(&self, fabric: &Fabric, id: MemoryId) -> Bill {
        let (memory, mut bill) = (&fabric.memories[id], Bill::default());
        let Some(bytes) = memory.local_bytes else { return bill };
        let engines = fabric
            .components
            .ids()
            .filter_map(|it| if let Body::MemoryEngine(it) = fabric.body(it) { Some(it) } else { None });
        let ports = engines.flat_map(ports_of).filter(|(_, reached)| reached.contains(&id)).count() as f64;
        let bits = f64::from(index_bits(bytes.max(8)));
        bill.add(Stuff::Locator, ports * bits * bits);
        bill.add(Stuff::Crosspoint, ports * ports * (bits + 8.0));
        bill.add(Stuff::Register, ports * 64.0 * f64::from(memory.latency - 1));
        bill.black_boxes = SQUARE_MICROMETRES * self.memory_area(memory);
        bill
    }

    pub(crate) fn port_bill(&self) -> Bill {
        let mut bill = Bill::default();
        bill.add(Stuff::Port, 1.0);
        bill
    }

    pub(super) fn operator_area(&self, Operator { function, bits, latency }: Operator) -> f64 {
        let (entry, scale) = self.datapath(&function.to_string(), bits);
        entry.area.0 * scale + entry.stage.unwrap_or(self.register.area).0 * f64::from(bits * (latency - 1))
    }

    fn price(&self, bill: &Bill) -> f64 {
        let entry = |stuff| match stuff {
            Stuff::Register => self.register,
            Stuff::Crosspoint => self.crosspoint,
            Stuff::Setting => self.setting,
            Stuff::Queue => self.queue,
            Stuff::Route => self.route,
            Stuff::State => self.state,
            Stuff::Counter => self.counter,
            Stuff::Locator => self.locator,
            Stuff::Port => self.port,
        };
        let counted: f64 = bill.counts().map(|(stuff, count)| count * entry(stuff).area.0).sum();
        (counted + bill.operators + bill.black_boxes) / SQUARE_MICROMETRES
    }
}

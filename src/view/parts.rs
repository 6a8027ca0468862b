//! What the page says of each part of a fabric.

use std::collections::BTreeSet;

use loom_model::Fabric;
use loom_model::fabric::{
    Body, Boundary, Datapath, Discipline, Family, Fifo, Gate, Grant, MemoryEngine, Opcode, Part, Pe, Switch,
};
use loom_model::system::{Isa, Role, System};
use serde::Serialize;

use super::Fact;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    kind: &'static str,
    /// Such as `temporal PE`.
    title: &'static str,
    is_temporal: bool,
    abilities: BTreeSet<Ability>,
    facts: Vec<Fact>,
}

/// What a PE's units can do, coarsely enough to fit on its card.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Ability {
    Steer,
    Stream,
    Integer,
    Multiply,
    Divide,
    Float,
    Double,
    Special,
}

/// The functions of MLIR's `math` dialect that make a PE special, by how their names begin.
const SPECIAL: [&str; 8] = ["exp", "log", "pow", "sin", "cos", "tan", "atan", "erf"];

impl Summary {
    pub(super) fn of(part: &Part, fabric: &Fabric) -> Self {
        let mut summary = match &part.body {
            Body::Host => Self::new("host", ["host"; 2], false, Vec::new()),
            Body::Pe(pe) => Self::of_pe(pe),
            Body::Switch(switch) => Self::of_switch(switch),
            Body::Fifo(fifo) => Self::of_fifo(fifo),
            Body::Boundary(boundary) => Self::of_boundary(*boundary),
            Body::MemoryEngine(engine) => Self::of_engine(engine, fabric),
        };
        if summary.kind != "stage" {
            summary.facts.insert(0, ("Ports", format!("{} in, {} out", part.inputs.len(), part.outputs.len())));
        }
        summary
    }

    /// One for each station, and then one for each link, as its netlist has them.
    pub(super) fn of_system(system: &System) -> Vec<Self> {
        let of = |kind, title, facts: &[(&'static str, String)]| Self::new(kind, [title; 2], false, facts.into());
        let isa = |isa: &Isa| ("ISA", format!("{isa}, {}", isa.abi()));
        let pace =
            |bandwidth: u32, latency: u32| [("Bytes a cycle", bandwidth.to_string()), ("Latency", latency.to_string())];
        let stations = system.stations.iter().map(|station| match &station.role {
            Role::Host(it) => of(
                "host",
                "host",
                &[isa(&it.isa), ("Speed", it.speed.to_string()), ("Cycles to launch", it.launch_cycles.to_string())],
            ),
            Role::Core(module, it) => {
                let sizes = [("Contexts", it.contexts.to_string()), ("Cache bytes", it.cache_bytes.to_string())];
                of("pe", "core", &[[("Module", system.modules[*module].name.clone()), isa(&it.isa)], sizes].concat())
            }
            Role::Memory(it) => {
                let size = ("Bytes", it.bytes.map_or("any".into(), |bytes| bytes.to_string()));
                of("memory", "memory", &[&[size][..], &pace(it.bandwidth, it.latency)].concat())
            }
            Role::Router => of("switch", "router", &[]),
        });
        let links = system.links.iter().map(|link| link.carrier).map(|it| {
            of(
                "stage",
                "link",
                &[&pace(it.bandwidth, it.latency)[..], &[("Channels", it.channels.to_string())]].concat(),
            )
        });
        stations.chain(links).collect()
    }

    fn new(kind: &'static str, spatial_and_temporal: [&'static str; 2], is_temporal: bool, facts: Vec<Fact>) -> Self {
        let title = spatial_and_temporal[usize::from(is_temporal)];
        Self { kind, title, is_temporal, abilities: BTreeSet::new(), facts }
    }

    fn of_pe(pe: &Pe) -> Self {
        let cells = pe.units.iter().flat_map(|unit| &unit.cells);
        let datapaths = cells.filter_map(|cell| if let Gate::Op(it) = &cell.gate { Some((it, cell)) } else { None });
        let (mut abilities, mut ops) = (BTreeSet::new(), BTreeSet::new());
        for (datapath, cell) in datapaths {
            let bits = cell.outputs.iter().copied().max().unwrap_or(0);
            abilities.extend(datapath.ops.iter().filter_map(|op| ability(op, datapath, bits)));
            ops.extend(datapath.ops.iter().filter_map(|op| Some(op.name().split_once('.')?.1)));
        }
        let schedule = pe.temporal.iter().flat_map(|it| {
            [("Rows", it.rows), ("Operand slots", it.operand_slots), ("Register FIFOs", it.registers)]
                .map(|(label, number)| (label, number.to_string()))
        });
        let facts = schedule.chain([("Units", pe.units.len().to_string()), ("Runs", Vec::from_iter(ops).join(", "))]);
        Self { abilities, ..Self::new("pe", ["spatial PE", "temporal PE"], pe.temporal.is_some(), facts.collect()) }
    }

    fn of_switch(Switch { connectivity, temporal }: &Switch) -> Self {
        let crosspoints = connectivity.as_ref().map(|rows| rows.iter().map(Vec::len).sum::<usize>().to_string());
        let mut facts = vec![("Crosspoints", crosspoints.unwrap_or("all".into()))];
        if let Some(routing) = temporal {
            facts.push(("Rows", routing.rows.to_string()));
            facts.extend(routing.grant.as_ref().map(|grant| match grant {
                Grant::FixedPriority { .. } => ("Grant", "fixed priority".into()),
                Grant::RoundRobin { .. } => ("Grant", "round robin".into()),
            }));
        }
        Self::new("switch", ["spatial switch", "temporal switch"], temporal.is_some(), facts)
    }

    fn of_fifo(&Fifo { slots, bypassable, discipline }: &Fifo) -> Self {
        let slots = match discipline {
            Discipline::Strict => slots.to_string(),
            Discipline::Channels { reserved: 0 } => format!("{slots}, shared by the tags"),
            Discipline::Channels { reserved } => format!("{slots}, {reserved} for each tag"),
        };
        Self::new("stage", [if bypassable { "bypassable FIFO" } else { "FIFO" }; 2], false, vec![("Slots", slots)])
    }

    fn of_boundary(boundary: Boundary) -> Self {
        let (title, facts) = match boundary {
            Boundary::AddTag => ("adds a tag", Vec::new()),
            Boundary::Retag { entries } => ("changes tags", vec![("Entries", entries.to_string())]),
            Boundary::DropTag => ("drops the tag", Vec::new()),
        };
        Self::new("stage", [title; 2], false, facts)
    }

    fn of_engine(engine @ MemoryEngine { loads, stores, rows, .. }: &MemoryEngine, fabric: &Fabric) -> Self {
        let reached = BTreeSet::from_iter(loads.iter().chain(stores).flatten());
        let memories = reached.into_iter().map(|&id| &fabric.memories[id]).map(|memory| {
            let size = memory.local_bytes.map(|bytes| format!("{bytes} bytes, ")).unwrap_or_default();
            ("Memory", format!("{}: {size}latency {}, banks {}", memory.name, memory.latency, memory.banks))
        });
        let counts = [("Loads", loads.len()), ("Stores", stores.len()), ("Issue depth", engine.issue_depth as usize)];
        let counts = counts.into_iter().chain(rows.map(|rows| ("Rows", rows as usize)));
        let facts = counts.map(|(label, number)| (label, number.to_string())).chain(memories);
        Self::new("memory", ["memory port", "temporal memory port"], rows.is_some(), facts.collect())
    }
}

fn ability(op: &Opcode, datapath: &Datapath, result_bits: u32) -> Option<Ability> {
    use Family::*;
    let Some(family) = op.family() else {
        let function = op.name().strip_prefix("math.")?;
        return SPECIAL.iter().any(|it| function.starts_with(it)).then_some(Ability::Special);
    };
    let is_double = datapath.float_bits.as_ref().map_or(result_bits >= 64, |formats| formats.contains(&64));
    Some(match family {
        Stream => Ability::Stream,
        Logic if datapath.integer_bits == Some(1) => Ability::Steer,
        Add | Logic | Shift | Compare | Address => Ability::Integer,
        Multiply => Ability::Multiply,
        Divide | FloatDivide | SquareRoot => Ability::Divide,
        FloatAdd | FloatMultiply | FloatSign | FloatCompare | FloatCast if is_double => Ability::Double,
        FloatAdd | FloatMultiply | FloatSign | FloatCompare | FloatCast => Ability::Float,
        _ => Ability::Steer,
    })
}

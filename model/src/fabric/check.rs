//! The structural rules of a fabric, which everything downstream relies on.

use std::collections::{BTreeSet, HashSet};

use super::{Body, Boundary, ComponentId, Discipline, Fabric, Fifo, Gate, Grant, MemoryEngine, Output, Part, Pe};
use super::{Cell, Clock, MAX_BITS, MAX_COMPONENTS, MAX_DEPTH, MAX_TAG_BITS, Memory, Switch, Unit, Wire};
use crate::{Error, Id, Place};

/// What is wrong, in words that follow the name of the thing at fault.
type Checked = Result<(), String>;

const MAX_SELECTORS: usize = 64;
const MAX_PORTS: usize = 1024;
const MAX_CELLS: usize = 64;
/// Each setting of a unit's muxes and demuxes is looked at.
const MAX_SETTINGS: usize = 1 << 16;

fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.into()) }
}

fn no_place(_: ComponentId) -> Option<Place> {
    None
}

fn in_range(what: &str, value: u32, least: u32) -> Checked {
    require((least..=MAX_DEPTH).contains(&value), &format!("needs {least} to {MAX_DEPTH} {what}, and has {value}"))
}

impl Fabric {
    /// Checks a fabric that came from outside. `place_of` says where a component was written.
    #[doc(hidden)]
    pub fn check(&self, place_of: impl Fn(ComponentId) -> Option<Place>) -> Result<(), Error> {
        let error = |name: &str, fault| Error::invalid(format!("`{name}` {fault}"));
        if let Some(system) = &self.system {
            return system.modules.iter().try_for_each(|module| module.check(no_place));
        } else if self.device.is_some() {
            // It was checked as its netlist was made.
            return Ok(());
        } else if self.components.len() > MAX_COMPONENTS {
            return Err(error(&self.name, format!("has over {MAX_COMPONENTS} components")));
        }
        self.clock.map_or(Ok(()), Clock::check).map_err(|fault| error(&self.name, fault))?;
        let mut names = HashSet::new();
        for memory in self.memories.iter() {
            let is_new = require(names.insert(&memory.name), "is defined twice");
            is_new.and_then(|()| memory.check()).map_err(|fault| error(&memory.name, fault))?;
        }
        let faults = self.parts.map(|part| part.check().and_then(|()| self.check_memories(part)).err());
        let mut driven = HashSet::new();
        for (id, component) in self.components.entries() {
            let mut check = || {
                require(names.insert(&component.name), "is defined twice")?;
                require(!component.name.is_empty() && !component.name.contains(':'), "is empty or has a colon")?;
                faults.get(component.part).ok_or("is a part that does not exist")?.clone().map_or(Ok(()), Err)?;
                require(id.index() == 0 || *self.body(id) != Body::Host, "is a host, and is not listed first")?;
                self.check_inputs(id, &mut driven)
            };
            check().map_err(|fault| error(&component.name, fault).at(place_of(id)))?;
        }
        for (id, component) in self.components.entries() {
            self.check_clocking(id).map_err(|fault| error(&component.name, fault).at(place_of(id)))?;
        }
        faults.iter().flatten().next().map_or(Ok(()), |fault| Err(Error::invalid(format!("an unused part {fault}"))))
    }

    fn check_memories(&self, part: &Part) -> Checked {
        let Body::MemoryEngine(engine) = &part.body else { return Ok(()) };
        let mut reached = engine.loads.iter().chain(&engine.stores).flatten();
        require(reached.all(|&memory| self.memories.get(memory).is_some()), "reaches a memory that does not exist")
    }

    fn check_inputs(&self, id: ComponentId, driven: &mut HashSet<Output>) -> Checked {
        let (drivers, ports) = (&self.components[id].inputs, &self.part(id).inputs);
        require(
            drivers.len() == ports.len(),
            &format!("has {} inputs, and {} are driven", ports.len(), drivers.len()),
        )?;
        for (port, (&output @ Output(driver, number), wire)) in drivers.iter().zip(ports).enumerate() {
            let found =
                self.components.get(driver).and_then(|it| self.parts.get(it.part)?.outputs.get(number as usize));
            let found = found.ok_or_else(|| format!("has input {port} driven by an output that does not exist"))?;
            let driver = &self.components[driver].name;
            if !driven.insert(output) {
                return Err(format!(
                    "reads output {number} of `{driver}`, which has a consumer: fan-out needs a switch"
                ));
            } else if found.is_tagged() != wire.is_tagged() {
                return Err(format!("meets `{driver}` at input {port}, where only one is tagged: use a boundary"));
            }
        }
        Ok(())
    }
}

impl Memory {
    /// Says what is wrong, in words that follow the memory's name.
    pub fn check(&self) -> Result<(), String> {
        in_range("cycles of latency", self.latency, 1)?;
        in_range("banks", self.banks, 1)?;
        in_range("bytes in a word", self.word_bytes, 1)
    }
}

impl Part {
    /// Says what is wrong, in words that follow the name of an instance.
    pub fn check(&self) -> Result<(), String> {
        require(self.ports().count() <= MAX_PORTS, &format!("has over {MAX_PORTS} ports"))?;
        require(self.ports().all(|wire| wire.bits <= MAX_BITS), &format!("has a port of over {MAX_BITS} bits"))?;
        let has_short_tags = self.ports().all(|wire| wire.tag_bits <= MAX_TAG_BITS);
        require(has_short_tags, &format!("has a tag of over {MAX_TAG_BITS} bits"))?;
        match &self.body {
            Body::Host => Ok(()),
            Body::Pe(pe) => self.check_pe(pe),
            Body::Switch(switch) => self.check_switch(switch),
            Body::Fifo(fifo) => self.check_fifo(fifo),
            Body::Boundary(boundary) => self.check_boundary(*boundary),
            Body::MemoryEngine(engine) => self.check_engine(engine),
        }
    }

    fn ports(&self) -> impl Iterator<Item = &Wire> {
        self.inputs.iter().chain(&self.outputs)
    }

    fn check_has_ports(&self) -> Checked {
        require(!self.inputs.is_empty() && !self.outputs.is_empty(), "needs an input and an output")
    }

    fn check_tags(&self, is_temporal: bool) -> Checked {
        let fault =
            if is_temporal { "is temporal, and has an untagged port" } else { "is spatial, and has a tagged port" };
        require(self.ports().all(|wire| wire.is_tagged() == is_temporal), fault)
    }

    fn check_pe(&self, pe: &Pe) -> Checked {
        self.check_has_ports()?;
        require(self.ports().all(|wire| *wire == self.inputs[0]), "has ports of different types")?;
        self.check_tags(pe.temporal.is_some())?;
        require(!pe.units.is_empty(), "has no functional unit")?;
        let (inputs, outputs) = (self.inputs.len(), self.outputs.len());
        if let Some(schedule) = pe.temporal {
            in_range("instruction rows", schedule.rows, 1)?;
            in_range("operand slots", schedule.operand_slots, 1)?;
            in_range("register FIFOs", schedule.registers, 0)?;
            in_range("slots in a register FIFO", schedule.register_slots, schedule.registers.min(1))?;
            require((1..=2).contains(&schedule.register_ports), "needs 1 or 2 ports on a register FIFO")?;
        } else if inputs * outputs > MAX_SELECTORS {
            return Err(format!("has {inputs} inputs and {outputs} outputs, whose product exceeds {MAX_SELECTORS}"));
        }
        let check =
            |(number, unit): (usize, &Unit)| unit.check().map_err(|fault| format!("has unit {number}, which {fault}"));
        pe.units.iter().enumerate().try_for_each(check)
    }

    fn check_switch(&self, switch: &Switch) -> Checked {
        self.check_has_ports()?;
        let is_tagged = self.inputs[0].is_tagged();
        require(self.ports().all(|wire| wire.is_tagged() == is_tagged), "has both tagged and untagged ports")?;
        let all = BTreeSet::from_iter(0..self.inputs.len() as u32);
        if let Some(rows) = &switch.connectivity {
            require(rows.len() == self.outputs.len(), "needs one row of connectivity for each output")?;
            if let Some(output) = rows.iter().position(Vec::is_empty) {
                return Err(format!("connects output {output} to no input"));
            }
            require(
                rows.iter().all(|row| row.is_sorted_by(|a, b| a < b)),
                "lists the inputs of an output out of order",
            )?;
            let connected = BTreeSet::from_iter(rows.iter().flatten().copied());
            require(connected.is_subset(&all), "connects an input that it does not have")?;
            all.difference(&connected).try_for_each(|input| Err(format!("connects input {input} to no output")))?;
        }
        let Some(routing) = &switch.temporal else { return Ok(()) };
        self.check_tags(true)?;
        in_range("rows in its route table", routing.rows, 1)?;
        let merges = switch.connectivity.as_ref().map_or(all.len() > 1, |rows| rows.iter().any(|row| row.len() > 1));
        let (order, first) = match &routing.grant {
            None => return require(!merges, "has an output with several inputs, and so needs a grant policy"),
            Some(_) if !merges => return Err("has no output with several inputs, and so takes no grant policy".into()),
            Some(Grant::FixedPriority { order }) => (order, 0),
            Some(Grant::RoundRobin { order, first }) => (order, *first),
        };
        let lists_each_once = order.len() == all.len() && BTreeSet::from_iter(order.iter().copied()) == all;
        require(lists_each_once, "has a grant policy that does not list each input once")?;
        require(all.contains(&first), "has a grant policy that starts at an input that it does not have")
    }

    fn check_fifo(&self, fifo: &Fifo) -> Checked {
        require(self.inputs.len() == 1 && self.inputs == self.outputs, "needs one input and one output, of one type")?;
        in_range("slots", fifo.slots, 0)?;
        let Discipline::Channels { reserved } = fifo.discipline else { return Ok(()) };
        require(self.inputs[0].is_tagged(), "has a channel for each tag, and is untagged")?;
        require(!fifo.bypassable, "has a channel for each tag, and so cannot be bypassable")?;
        require(reserved <= fifo.slots, "reserves more slots for a channel than it has")
    }

    fn check_boundary(&self, boundary: Boundary) -> Checked {
        let splits = |tagged: &[Wire], plain: &[Wire]| match *tagged {
            [Wire { bits, tag_bits: tag_bits @ 1.. }] => {
                [1, 2].iter().any(|&count| plain == &[bits, tag_bits].map(Wire::untagged)[..count])
            }
            _ => false,
        };
        match (boundary, &self.inputs[..], &self.outputs[..]) {
            (Boundary::AddTag, inputs, outputs) => require(
                splits(outputs, inputs),
                "needs untagged data, and perhaps a tag, that make up its tagged output",
            ),
            (Boundary::DropTag, inputs, outputs) => {
                require(splits(inputs, outputs), "needs a tagged input that splits into its data, and perhaps its tag")
            }
            (Boundary::Retag { entries }, [from], [to])
                if from.is_tagged() && to.is_tagged() && from.bits == to.bits =>
            {
                in_range("entries", entries, 1)
            }
            _ => Err("needs one tagged input and one tagged output, with data of one width".into()),
        }
    }

    fn check_engine(&self, engine: &MemoryEngine) -> Checked {
        let (loads, stores) = (engine.loads.len(), engine.stores.len());
        require(loads + stores > 0, "has no load or store interface")?;
        require(self.inputs.len() == 2 * loads + 3 * stores, "needs 2 inputs for each load and 3 for each store")?;
        require(self.outputs.len() == 2 * loads + stores, "needs 2 outputs for each load and 1 for each store")?;
        let reaches = engine.loads.iter().chain(&engine.stores).all(|memories| !memories.is_empty());
        require(reaches, "has an interface that reaches no memory")?;
        let is_in_order = engine.loads.iter().chain(&engine.stores).all(|memories| memories.is_sorted_by(|a, b| a < b));
        require(is_in_order, "lists the memories of an interface out of order")?;
        self.check_tags(engine.rows.is_some())?;
        in_range("rows in its operation table", engine.rows.unwrap_or(1), 1)?;
        in_range("accesses under way", engine.issue_depth, 1)
    }
}

impl Unit {
    /// Says what is wrong, in words that follow "the unit".
    pub fn check(&self) -> Result<(), String> {
        require(self.cells.len() <= MAX_CELLS, &format!("has over {MAX_CELLS} cells"))?;
        require(self.cells.iter().any(|cell| matches!(cell.gate, Gate::Op(_))), "has no op")?;
        let mut taps = self.cells.iter().flat_map(|cell| &cell.inputs).chain(&self.outputs);
        require(taps.all(|&tap| self.bits(tap).is_some()), "reads a value that it does not have")?;
        self.cells.iter().try_for_each(|cell| self.check_cell(cell).map_err(|fault| format!("has {fault}")))?;
        let settings = self.cells.iter().try_fold(1_usize, |count, cell| count.checked_mul(cell.choices()));
        require(settings.is_some_and(|count| count <= MAX_SETTINGS), &format!("has over {MAX_SETTINGS} settings"))
    }

    /// Says what is wrong with one of its cells, in words that name the cell.
    pub fn check_cell(&self, cell: &Cell) -> Result<(), String> {
        let widths = cell.inputs.iter().filter_map(|&tap| self.bits(tap)).chain(cell.outputs.iter().copied());
        let is_uniform = BTreeSet::from_iter(widths).len() == 1;
        match (&cell.gate, cell.inputs.len(), cell.outputs.len()) {
            (Gate::Mux, 2.., 1) | (Gate::Demux, 1, 2..) => require(is_uniform, "a mux or demux of mixed widths"),
            (Gate::Mux, ..) => Err("a mux without several inputs and one output".into()),
            (Gate::Demux, ..) => Err("a demux without one input and several outputs".into()),
            (Gate::Op(datapath), ..) => {
                require(!datapath.ops.is_empty(), "an op with an empty list")?;
                in_range("cycles of latency", datapath.latency, 1).map_err(|fault| format!("an op that {fault}"))?;
                let mut families = datapath.ops.iter().filter_map(|opcode| Some((opcode, opcode.family()?)));
                let Some((first, family)) = families.next() else { return Ok(()) };
                match families.find(|&(_, other)| other != family) {
                    Some((other, _)) => Err(format!("an op that lists `{first}` and `{other}`, of different families")),
                    None => Ok(()),
                }
            }
        }
    }
}

//! PEs. A spatial one is a single row whose ops fire by themselves. In a temporal one, they take turns.

use loom_model::fabric::{Part, Pe, Schedule, Wire};
use strum::VariantNames;

use super::forks::Forks;
use super::inlets::Inlets;
use super::outlets::{Filling, Outlets, Target};
use super::{Draft, Link, op_name};
use crate::rtl::module::Instance;
use crate::rtl::operator::{Function, Issued, Operator, Rule};
use crate::rtl::plan::{Place, Plan};
use crate::rtl::signal::{Signal, any_of, index_bits, ones_up_to};

struct Builder<'a> {
    draft: &'a mut Draft,
    plan: &'a Plan,
    schedule: Option<Schedule>,
    forks: Forks,
    inlets: Inlets,
    outlets: Outlets,
    registers: Vec<Register>,
    /// For each place, what its operators return: a word for each latency.
    lanes: Vec<Signal>,
    /// Row by row.
    ops: Vec<Seated>,
}

struct Register {
    source: usize,
    has_room: Signal,
    writer: Link,
    /// Expressions for whether an op is set to read it, each with the op's number.
    readers: Vec<(usize, String)>,
}

/// The wires of one op.
struct Seated {
    place: usize,
    request: Signal,
    fires: Signal,
    /// The operator, the mode and the width that it is set to.
    instruction: Signal,
    operands: [Signal; 3],
}

/// The wires from an op to its results.
struct Writing {
    limit: Signal,
    reserves: Signal,
    arrives: Signal,
    values: [Signal; 2],
    /// For each result, whether it has room, and its source.
    results: Vec<(Signal, usize)>,
}

pub(super) fn build(draft: &mut Draft, part: &Part, pe: &Pe) -> String {
    let (plan, schedule) = (&Plan::new(part, pe), pe.temporal);
    let lanes = plan.places.iter().enumerate();
    let lanes = lanes
        .map(|(at, it)| draft.module.wire(format!("op{at}_lanes"), it.lanes().len() as u32 * plan.width))
        .collect();
    let (forks, inlets, outlets, registers, ops) = Default::default();
    let mut builder = Builder { draft, plan, schedule, forks, inlets, outlets, registers, lanes, ops };
    schedule.inspect(|schedule| builder.add_registers(schedule, part.inputs[0].bits.clamp(1, 64)));
    (0..schedule.map_or(1, |it| it.rows)).for_each(|row| builder.add_row(row));
    let chosen = builder.issue();
    (0..plan.places.len()).for_each(|place| builder.add_operators(place, &chosen));
    let Builder { draft, forks, inlets, mut outlets, registers, .. } = builder;
    registers.iter().enumerate().for_each(|(number, it)| outlets.drive(draft, Target::Register(number), &it.writer));
    forks.close(draft);
    inlets.close(draft, schedule);
    outlets.close(draft);
    match schedule {
        None => format!("A spatial PE with {} units.", pe.units.len()),
        Some(Schedule { rows, .. }) => format!("A temporal PE with {} units and {rows} rows.", pe.units.len()),
    }
}

/// An operator's name, as a choice and as an instance. `at` is its unit and its cell.
pub(crate) fn operator_name(
    &(at, Operator { function, bits, latency }): &(Option<(usize, usize)>, Operator),
) -> String {
    match at {
        Some((unit, cell)) => format!("unit{unit}_cell{cell}_{function}{bits}"),
        None => format!("{function}_in{latency}"),
    }
}

impl Builder<'_> {
    fn add_registers(&mut self, schedule: &Schedule, bits: u32) {
        for name in (0..schedule.registers).map(|number| format!("register{number}")) {
            let module = &mut self.draft.module;
            let writer =
                Link::new(Wire::untagged(bits), |what, bits, _| module.wire(format!("{name}_in_{what}"), bits));
            let push = module.define(format!("{name}_push"), 1, format!("{} & {}", writer.valid, writer.ready));
            let pop = module.wire(format!("{name}_pop"), 1);
            let [has_room, valid, head] = self.draft.queue(&name, schedule.register_slots, [&push, &writer.data, &pop]);
            let source = self.forks.add(name, [&valid, &head, &pop]);
            self.registers.push(Register { source, has_room, writer, readers: Vec::new() });
        }
    }

    fn add_row(&mut self, row: u32) {
        self.draft.module.heading(format!("Row {row}"));
        let places = self.plan.places.iter().enumerate();
        let writings = Vec::from_iter(places.map(|(at, place)| self.add_results(&op_name(row, at), place)));
        (0..writings.len()).for_each(|at| self.add_op(&op_name(row, at), at, &writings));
    }

    fn add_results(&mut self, op: &str, place: &Place) -> Writing {
        let width = self.plan.width;
        let widths = [("limit", 16), ("reserves", 3), ("arrives", 3), ("value", width), ("second_value", width)];
        let [limit, reserves, arrives, first, second] = self.draft.module.wires(op, widths);
        let targets =
            (0..self.draft.outputs.len()).map(Target::Port).chain((0..self.registers.len()).map(Target::Register));
        let targets = Vec::from_iter(targets);
        let result = |(number, &slots): (usize, &u32)| {
            let value = &if number == 1 { &second } else { &first }.fit(place.result_bits(number, width));
            let (reserve, arrives) = (&reserves.bit(number), &arrives.bit(number));
            let filling = Filling { slots, limit: &limit, reserve, arrives, value, falls_through: false };
            self.outlets.result(self.draft, &mut self.forks, (op, number), &targets, filling)
        };
        let results = Vec::from_iter(place.results.iter().enumerate().map(result));
        // The library's op has all the results and operands that any can have.
        let lacking = results.len() as u32;
        self.draft.module.ignore(&Signal::join([
            &limit,
            &second,
            &reserves.slice(lacking, 3),
            &arrives.slice(lacking, 3),
        ]));
        Writing { limit, reserves, arrives, values: [first, second], results }
    }

    fn add_op(&mut self, op: &str, at: usize, writings: &[Writing]) {
        let (place, width) = (&self.plan.places[at], self.plan.width);
        let widths = [("request", 1), ("fires", 1), ("busy", 1), ("takes", 3), ("a", width), ("b", width)];
        let [request, fires, busy, takes, a, b] = self.draft.module.wires(op, widths);
        let [(present0, first), (present1, second), (present2, third)] =
            [0, 1, 2].map(|position| self.add_operand(op, place, position, writings, &takes.bit(position)));
        let rule = self.draft.choice(&format!("{op}_rule"), Rule::VARIANTS);
        let operator = self.draft.choice(&format!("{op}_operator"), place.operators.iter().map(operator_name));
        let lane = self.draft.choice(&format!("{op}_latency"), place.lanes());
        let [mode, result_bits] = ["mode", "result_bits"].map(|name| self.draft.setting(&format!("{op}_{name}"), 6));
        let has_width = place.operators.iter().any(|(_, it)| it.function.takes_width());
        let bits = if has_width { self.draft.setting(&format!("{op}_bits"), 6) } else { Signal::default() };

        let Writing { limit, reserves, arrives, values, results } = &writings[at];
        let rules = place.rules.iter().fold(0, |rules, &rule| rules | 1 << rule as u32);
        let latencies = String::from_iter(place.lanes().iter().rev().map(|latency| format!("{latency:04x}")));
        let instance = Instance::clocked("loom_op", op)
            .parameters([("WIDTH", width), ("LANES", place.lanes().len() as u32)])
            .parameters([
                ("RULES", format!("13'b{rules:013b}")),
                ("LATENCIES", format!("{}'h{latencies}", 4 * latencies.len())),
            ])
            .ports([("rule", &rule), ("predicate", &mode.fit(5)), ("result_bits", &result_bits), ("lane", &lane)])
            .ports([
                ("present", &Signal::join([present0, present1, present2])),
                ("operand0", &first),
                ("operand1", &second),
            ])
            .ports([("operand2", &third), ("has_room", &Signal::join(results.iter().map(|it| &it.0)).fit(3))])
            .ports([
                ("request", &request),
                ("fires", &fires),
                ("takes", &takes),
                ("reserves", reserves),
                ("a", &a),
                ("b", &b),
            ])
            .ports([("lanes", &self.lanes[at]), ("limit", limit), ("arrives", arrives), ("value", &values[0])]);
        self.draft.module.add(instance.ports([("second_value", &values[1]), ("busy", &busy)]));
        self.draft.busy.push(busy);
        let instruction = Signal::join([mode, operator, bits]);
        self.ops.push(Seated { place: at, request, fires, instruction, operands: [a, b, third] });
    }

    /// Gives whether it is present, and its value.
    fn add_operand(
        &mut self,
        op: &str,
        place: &Place,
        position: usize,
        writings: &[Writing],
        takes: &Signal,
    ) -> (Signal, Signal) {
        let (name, width) = (format!("{op}_operand{position}"), self.plan.width);
        let Some(wanted) = place.operands.get(position) else {
            self.draft.module.ignore(takes);
            return (Signal::ones(1), Signal::zeros(width));
        };
        let mut sources = Vec::new();
        if wanted.has_outside {
            let (ports, slots) =
                (Vec::from_iter(0..self.draft.inputs.len()), self.schedule.map_or(0, |it| it.operand_slots));
            sources.extend(self.registers.iter().map(|register| register.source));
            sources.extend(self.inlets.sources(self.draft, &mut self.forks, &ports, (&name, slots, width)));
        }
        sources.extend(wanted.inside.iter().map(|&(place, result)| writings[place].results[result].1));
        let reading = self.forks.operand(self.draft, &name, &sources, width, takes);
        for (number, register) in (1_u32..).zip(&mut self.registers).filter(|_| wanted.has_outside) {
            let is_set = format!("{} == {}", reading.source, Signal::number(reading.source.bits(), number));
            register.readers.push((self.ops.len(), is_set));
        }
        (reading.valid, reading.token)
    }

    /// Decides which ops fire. Gives those whose operands go to the operators.
    fn issue(&mut self) -> Signal {
        self.draft.module.heading("Which ops fire");
        let requests = Signal::join(self.ops.iter().map(|op| &op.request));
        let is_shared = self.schedule.is_some() && !self.ops.is_empty();
        let chosen = if is_shared { self.draft.arbitrate("issue", &requests) } else { requests };
        let mut may_fire = Signal::ones(1);
        for (number, Register { has_room, writer, readers, .. }) in self.registers.iter().enumerate() {
            if self.schedule.is_some_and(|it| it.register_ports == 2) {
                self.draft.module.assign(&writer.ready, has_room);
                continue;
            }
            // Its one port goes to the writer and the reader in turn.
            let (name, module) = (format!("register{number}"), &mut self.draft.module);
            let reads = any_of(1, readers.iter().map(|(op, is_set)| format!("{} & {is_set}", chosen.bit(*op))));
            let reads = module.define(format!("{name}_reads"), 1, format!("{may_fire} & ({reads})"));
            let writes = module.define(format!("{name}_writes"), 1, format!("{} & {has_room}", writer.valid));
            let granted = self.draft.arbitrate(&name, &Signal::join([&writes, &reads]));
            self.draft.module.assign(&writer.ready, granted.bit(0));
            may_fire = self.draft.module.define(
                format!("{name}_allows"),
                1,
                format!("{may_fire} & {reads} == {}", granted.bit(1)),
            );
        }
        for (number, op) in self.ops.iter().enumerate() {
            match may_fire == Signal::ones(1) {
                true => self.draft.module.assign(&op.fires, chosen.bit(number)),
                false => self.draft.module.assign(&op.fires, format!("{} & {may_fire}", chosen.bit(number))),
            }
        }
        chosen
    }

    fn add_operators(&mut self, at: usize, chosen: &Signal) {
        let (draft, plan, stem) = (&mut *self.draft, self.plan, format!("op{at}"));
        let (place, width) = (&plan.places[at], plan.width);
        draft.module.heading(format!("The operators of each row's op {at}"));
        let (numbers, ops): (Vec<_>, Vec<_>) = self.ops.iter().enumerate().filter(|(_, op)| op.place == at).unzip();
        let chosen = Signal::join(numbers.into_iter().map(|number| chosen.bit(number)));
        let fires = draft.module.define(format!("{stem}_fires"), 1, any_of(1, ops.iter().map(|op| &op.fires)));
        let functions = || place.operators.iter().map(|(_, operator)| operator.function);
        let needed = functions().map(Function::operands).max().unwrap_or(0);
        let mut pick = |name: &str, is_needed: bool, signal: &dyn Fn(&Seated) -> &Signal| {
            let words = Vec::from_iter(ops.iter().map(|op| signal(op).clone()));
            let picked = if is_needed {
                draft.select(&format!("{stem}_{name}"), &fires, &chosen, &words)
            } else {
                Signal::join(words)
            };
            // The operators may be narrower.
            draft.module.ignore(&picked);
            picked
        };
        let instruction = pick("instruction", true, &|op| &op.instruction);
        let operands = [(0, "a"), (1, "b"), (2, "c")].map(|(at, name)| pick(name, at < needed, &|op| &op.operands[at]));
        let operator = instruction.slice(6, index_bits(place.operators.len()));
        let (mode, bits) = (instruction.slice(0, 6), instruction.slice(6 + operator.bits(), 6));
        let mask = match functions().any(Function::takes_mask) {
            true => draft.module.define(format!("{stem}_mask"), width, ones_up_to(width, &bits)),
            false => Signal::default(),
        };
        let (issued, lanes) = (Issued { mode, bits, mask, operands }, place.lanes());
        let mut returned = vec![Vec::new(); lanes.len()];
        for (number, it @ &(_, own)) in (0_u32..).zip(&place.operators) {
            let (name, own) = (
                format!("{stem}_{}", operator_name(it)),
                if own.bits == 0 { Operator { bits: width, ..own } } else { own },
            );
            let is_picked = format!("{fires} & {operator} == {}", Signal::number(operator.bits(), number));
            let go = draft.module.define(format!("{name}_go"), 1, is_picked);
            let result = draft.module.wire(format!("{name}_y"), own.result_bits());
            draft.module.add(own.instance(&name, &go, &issued, &result));
            returned[lanes.partition_point(|&latency| latency < own.latency)].push(result.fit(width));
        }
        for (lane, results) in returned.into_iter().enumerate() {
            draft.module.assign(&self.lanes[at].word(lane, width), any_of(width, results));
        }
    }
}

//! Gated SSA to dataflow.
//!
//! Nodes are made on demand, starting from the function's result and its `done` token, so nothing dead is emitted. A
//! value that is wanted in a region other than its own is steered there: into an arm by a `demux`, into a loop by an
//! `invariant` or a `repeat`.
//!
//! The graph completes with one slot on each edge. Firing its nodes in program order is one such run, and since
//! nodes wait on their operands alone, every other order gives the same tokens.

mod finish;
mod names;

use std::collections::HashMap;

use loom_model::dataflow::{Binary, Class, Immediate, NodeId, Op, Operand, Port, Type};
use loom_model::{Dataflow, Id, IdVec};

use crate::structured::{Counter, Def, Function, LoopId, Region, RegionId, Step, ValueId};

/// A node to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Start,
    Finish,
    /// Makes a value, in the given region.
    Define(ValueId, RegionId),
    /// Makes an address for one access alone, so that a memory port can take the op in.
    Locate {
        address: ValueId,
        access: ValueId,
    },
    /// Splits a value between the arms of a branch: its parent region and its condition.
    Steer(ValueId, RegionId, ValueId),
    /// Brings a value into a loop's header. With no value, it brings a bare token.
    Enter(Option<ValueId>, LoopId),
    /// Brings a value straight into a loop's body.
    Repeat(ValueId, LoopId),
    Count(LoopId),
}

struct Draft {
    op: Op,
    operands: Vec<Operand>,
    region: RegionId,
    /// The value that gives the node its source line and its place in the order.
    origin: Option<ValueId>,
    /// The value that it makes, unless it only steers one.
    made: Option<ValueId>,
}

/// An operand, and the region at whose rate its tokens have to come.
type Input = (Operand, RegionId);

struct Lowering<'a> {
    function: &'a Function,
    counters: IdVec<LoopId, Option<Counter>>,
    uses: IdVec<ValueId, usize>,
    roles: IdVec<NodeId, Role>,
    nodes: HashMap<Role, NodeId>,
}

pub(crate) fn lower(function: &Function) -> Dataflow {
    let mut uses = function.values.filled(0);
    let inputs = function.values.ids().flat_map(|value| function.inputs(value));
    inputs.chain(function.conditions()).for_each(|value| uses[value] += 1);

    let counters = function.loops.ids().map(|id| function.counter(id)).collect();
    let mut lowering = Lowering { function, counters, uses, roles: IdVec::default(), nodes: HashMap::new() };
    lowering.port(Role::Start, 0);
    lowering.port(Role::Finish, 0);
    let mut drafts = IdVec::default();
    while let Some(&role) = lowering.roles.get(NodeId::new(drafts.len())) {
        drafts.push(lowering.draft(role));
    }
    finish::graph(function, drafts)
}

impl Lowering<'_> {
    /// A result of the node with this role, which is queued if it is new.
    fn port(&mut self, role: Role, result: u8) -> Port {
        Port(*self.nodes.entry(role).or_insert_with(|| self.roles.push(role)), result)
    }

    fn input(&mut self, value: ValueId, region: RegionId) -> Input {
        let value = self.function.seen_from(value, region);
        match self.function.values[value].def {
            Def::Immediate(immediate) => (Operand::Immediate(immediate), region),
            _ => (Operand::Wire(self.wire(value, region)), region),
        }
    }

    /// An `address` op with one wire at most is made anew beside each access. Steering that wire there costs no more
    /// than steering the address.
    fn address_input(&mut self, address: ValueId, access: ValueId) -> Input {
        let function = self.function;
        let region = function.values[access].region;
        match function.computed(address) {
            Some((Op::Address { .. }, operands))
                if operands.iter().filter(|&&operand| !function.is_immediate(operand)).count() <= 1 =>
            {
                (Operand::Wire(self.port(Role::Locate { address, access }, 0)), region)
            }
            _ => self.input(address, region),
        }
    }

    /// The port that carries `value`, which is no immediate, at the rate of `region`.
    fn wire(&mut self, value: ValueId, region: RegionId) -> Port {
        let function = self.function;
        if let Some(port) = self.counter_port(value, region) {
            return port;
        } else if function.values[value].region == region || self.is_cheaper_to_recompute(value) {
            return match function.values[value].def {
                Def::Done(load) => self.port(Role::Define(load, region), 1),
                Def::Exit { of, value } if self.as_reduction(value).is_none() => {
                    self.wire(value, function.loops[of].exit)
                }
                _ => self.port(Role::Define(value, region), 0),
            };
        }
        let entered =
            function.loops.ids().find(|&id| function.loops[id].body == region && function.is_invariant(value, id));
        match (entered, function.regions[region]) {
            (Some(id), _) => self.port(Role::Repeat(value, id), 0),
            (_, Region::Arm { parent, condition, taken }) => {
                self.port(Role::Steer(value, parent, condition), taken.into())
            }
            (_, Region::Header { of, .. }) => self.port(Role::Enter(Some(value), of), 0),
            (_, Region::Root) => unreachable!("a value is used only inside its own region"),
        }
    }

    /// A counted loop's `stream` gives its condition, its index in the body, and its index afterwards.
    fn counter_port(&mut self, value: ValueId, region: RegionId) -> Option<Port> {
        let Region::Header { of, .. } = self.function.regions[self.function.values[value].region] else { return None };
        let (counter, counted) = (self.counters[of]?, &self.function.loops[of]);
        let results =
            [(counter.index, counted.body), (counted.condition, counted.header), (counter.index, counted.exit)];
        let result = results.iter().position(|&wanted| wanted == (value, region))?;
        Some(self.port(Role::Count(of), result as u8))
    }

    /// One cheap op on immediates is made again where it is used, which saves steering it there.
    fn is_cheaper_to_recompute(&self, value: ValueId) -> bool {
        let is_immediate = |&operand: &ValueId| self.function.is_immediate(operand);
        let is_cheap = |op: Op| matches!(op.class(), Class::Steer | Class::Integer);
        self.function.computed(value).is_some_and(|(op, operands)| is_cheap(op) && operands.iter().all(is_immediate))
    }

    /// A port with one token for each time that the region runs, which depends on nothing inside it.
    fn pulse(&mut self, region: RegionId) -> Port {
        let function = self.function;
        if let Some(id) =
            function.loops.ids().find(|&id| function.loops[id].body == region && self.counters[id].is_some())
        {
            return self.port(Role::Count(id), 0);
        }
        match function.regions[region] {
            Region::Root => self.port(Role::Start, 0),
            Region::Arm { parent, condition, taken } => {
                self.port(Role::Steer(condition, parent, condition), taken.into())
            }
            Region::Header { of, .. } if self.counters[of].is_some() => self.port(Role::Count(of), 1),
            Region::Header { of, .. } => {
                let is_carried =
                    |&value: &ValueId| matches!(function.values[value].def, Def::Carried { of: it, .. } if it == of);
                let carried = function.values.ids().find(is_carried);
                self.port(carried.map_or(Role::Enter(None, of), |carried| Role::Define(carried, region)), 0)
            }
        }
    }

    fn phase(&mut self, of: LoopId) -> Input {
        self.input(self.function.loops[of].condition, self.function.loops[of].header)
    }

    fn draft(&mut self, role: Role) -> Draft {
        let function = self.function;
        let ty = |value: Option<ValueId>| value.map_or(Type::None, |value| function.values[value].ty);
        let input = |lowering: &mut Self, value: Option<ValueId>, region| match value {
            Some(value) => lowering.input(value, region),
            None => (Operand::Immediate(Immediate::Literal(0)), region),
        };
        let (op, inputs, region, origin) = match role {
            Role::Start => (Op::Start, vec![], Function::ROOT, None),
            Role::Finish => {
                let inputs = [function.done, function.result].map(|value| input(self, value, Function::ROOT));
                (Op::Finish(ty(function.result)), inputs.into(), Function::ROOT, None)
            }
            Role::Define(value, region) => {
                let (op, inputs, region) = self.definition(value, region);
                (op, inputs, region, Some(value))
            }
            Role::Locate { address, access } => {
                let (op, inputs, region) = self.definition(address, function.values[access].region);
                (op, inputs, region, Some(address))
            }
            Role::Steer(value, parent, condition) => {
                let inputs = vec![self.input(condition, parent), self.input(value, parent)];
                (Op::Demux(ty(Some(value))), inputs, parent, Some(value.max(condition)))
            }
            Role::Enter(value, of) => {
                let inputs = vec![self.phase(of), input(self, value, function.around(of))];
                (Op::Invariant(ty(value)), inputs, function.loops[of].header, Some(function.loops[of].condition))
            }
            Role::Repeat(value, of) => {
                let inputs = vec![self.phase(of), self.input(value, function.around(of))];
                (Op::Repeat(ty(Some(value))), inputs, function.loops[of].header, Some(function.loops[of].condition))
            }
            Role::Count(of) => {
                let Counter { index, predicate, initial, limit, step } =
                    self.counters[of].expect("the loop is counted");
                let (ty, around) = (ty(Some(index)), function.around(of));
                let step = match step {
                    Step::Number(number) => {
                        (Operand::Immediate(Immediate::Literal(ty.truncate(number as u64))), around)
                    }
                    Step::Value(value) => self.input(value, around),
                };
                let inputs = vec![self.input(initial, around), self.input(limit, around), step];
                (Op::Stream(predicate, ty), inputs, function.loops[of].header, Some(function.loops[of].condition))
            }
        };
        let made = match role {
            Role::Define(..) | Role::Locate { .. } => origin,
            Role::Count(of) => self.counters[of].map(|counter| counter.index),
            _ => None,
        };
        Draft { op, operands: self.paced(op, inputs), region, origin, made }
    }

    /// The op that makes `value`, its inputs, and the region in which it fires.
    fn definition(&mut self, value: ValueId, region: RegionId) -> (Op, Vec<Input>, RegionId) {
        let function = self.function;
        let ty = function.values[value].ty;
        match function.values[value].def {
            Def::Compute { op: op @ (Op::Load(_) | Op::Store(_)), ref operands, .. } => {
                let mut inputs = vec![self.address_input(operands[0], value)];
                inputs.extend(operands[1..].iter().map(|&it| self.input(it, region)));
                (op, inputs, region)
            }
            Def::Compute { op, ref operands, .. } => {
                (op, operands.iter().map(|&it| self.input(it, region)).collect(), region)
            }
            Def::Merge { arms, lanes } => {
                let Region::Arm { condition, .. } = function.regions[arms[0]] else {
                    unreachable!("a merge joins arms")
                };
                let inputs =
                    vec![self.input(condition, region), self.input(lanes[0], arms[0]), self.input(lanes[1], arms[1])];
                (Op::Mux(ty), inputs, region)
            }
            Def::Carried { of, .. } if self.counters[of].is_some_and(|counter| counter.index == value) => {
                let [last, index] = [function.loops[of].exit, function.loops[of].body].map(|it| self.input(value, it));
                (Op::Mux(ty), vec![self.phase(of), last, index], region)
            }
            Def::Carried { of, initial, next } => {
                let (initial, next) =
                    (self.input(initial, function.around(of)), self.input(next, function.loops[of].body));
                (Op::Carry(ty), vec![self.phase(of), initial, next], region)
            }
            Def::Drained { of, token } => {
                (Op::Drain, vec![self.phase(of), self.input(token, function.loops[of].body)], function.loops[of].header)
            }
            Def::Exit { of, value } => {
                let (op, initial, term) = self.as_reduction(value).expect("other exits are wires");
                let inputs =
                    vec![self.phase(of), self.input(initial, region), self.input(term, function.loops[of].body)];
                (Op::Accumulate(op, ty), inputs, function.loops[of].header)
            }
            Def::Immediate(_) | Def::Done(_) => unreachable!("these have no node of their own"),
        }
    }

    /// A carried value that only ever has a term folded into it, and is read only after the loop.
    fn as_reduction(&self, value: ValueId) -> Option<(Binary, ValueId, ValueId)> {
        let Def::Carried { of, initial, next } = self.function.values[value].def else { return None };
        let (Op::Binary(op, _), &[left, right]) = self.function.computed(next)? else { return None };
        let term = if left == value { right } else { (right == value && op.commutes()).then_some(left)? };
        let is_private = self.uses[value] == 2 && self.uses[next] == 1;
        (is_private && self.function.values[next].region == self.function.loops[of].body).then_some((op, initial, term))
    }

    /// Triggers an immediate wherever the op would otherwise wait for nothing.
    fn paced(&mut self, op: Op, mut inputs: Vec<Input>) -> Vec<Operand> {
        for group in op.pacing_operands() {
            if let (Operand::Immediate(immediate), region) = inputs[group[0]]
                && group.iter().all(|&position| inputs[position].0.port().is_none())
            {
                inputs[group[0]].0 = Operand::Triggered(self.pulse(region), immediate);
            }
        }
        inputs.into_iter().map(|(operand, _)| operand).collect()
    }
}

//! What a PE needs in hardware, worked out from its units.
//!
//! A row has a few *places*, each for one op. A datapath always serves the same place, and datapaths that can be at work
//! together serve different ones. The units' muxes and demuxes become the sources that each operand can choose from.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use loom_model::dataflow::{Binary, Cast, Op, Predicate, Type, Unary};
use loom_model::fabric::{Cell, Datapath, Feed, Gate, Part, Pe, Unit};
use strum::VariantArray;

use super::operator::{Function, Instruction, Operator, Rule};

/// `i1` stands for every integer type.
pub(crate) const TYPES: [Type; 3] = [Type::BOOL, Type::F32, Type::F64];

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// That of its operands and results.
    pub(crate) width: u32,
    pub(crate) places: Vec<Place>,
    /// The place of each datapath, by its unit and its cell.
    pub(crate) place_of: BTreeMap<(usize, usize), usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub(crate) rules: BTreeSet<Rule>,
    pub(crate) operands: Vec<Sources>,
    /// For each result, the slots of its queue.
    pub(crate) results: Vec<u32>,
    /// Each with its unit and its cell. The datapaths that only steer share one for each latency.
    pub(crate) operators: BTreeSet<(Option<(usize, usize)>, Operator)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    /// The PE's ports and registers.
    pub(crate) has_outside: bool,
    /// Results of the same row, each a place and a number.
    pub(crate) inside: BTreeSet<(usize, usize)>,
}

impl Plan {
    pub(crate) fn new(part: &Part, pe: &Pe) -> Self {
        let mut plan = Self { width: part.inputs[0].bits.clamp(1, 64), ..Self::default() };
        for (number, unit) in pe.units.iter().enumerate() {
            let own = Self::of_unit(unit);
            plan.width = plan.width.max(own.width);
            plan.place_of.extend(own.place_of.iter().map(|(&(_, cell), &place)| ((number, cell), place)));
            plan.places.resize_with(plan.places.len().max(own.places.len()), Place::default);
            plan.places.iter_mut().zip(&own.places).for_each(|(place, own)| place.absorb(own, Some(number)));
        }
        plan
    }

    /// The plan of a PE with this unit alone. Sweeps and fits ask for the same few again and again.
    pub(crate) fn of_unit(unit: &Unit) -> Arc<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<Unit, Arc<Plan>>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        known
            .get(unit)
            .cloned()
            .unwrap_or_else(|| known.entry(unit.clone()).or_insert(Self::work_out(unit).into()).clone())
    }

    fn work_out(unit: &Unit) -> Self {
        let ops = Vec::from_iter(unit.cells.iter().map(|cell| ops_of(unit, cell)));
        let mut shapes = Vec::from_iter(unit.shapes().into_keys());
        shapes.retain(|shape| shape.ops.iter().all(|&(cell, _)| !ops[cell].is_empty()));
        let mut plan = Self::default();
        for cell in 0..unit.cells.len() {
            let mut together = shapes.iter().filter(|shape| shape.ops.iter().any(|it| it.0 == cell)).peekable();
            if together.peek().is_some() {
                let earlier = together.flat_map(|shape| &shape.ops).filter_map(|it| plan.place_of.get(&(0, it.0)));
                plan.place_of.insert((0, cell), earlier.map(|place| place + 1).max().unwrap_or(0));
            }
        }
        plan.places.resize_with(plan.place_of.values().map(|place| place + 1).max().unwrap_or(0), Place::default);
        for (cell, feeds) in shapes.iter().flat_map(|shape| &shape.ops) {
            let (Gate::Op(datapath), bits) = (&unit.cells[*cell].gate, width(unit, &unit.cells[*cell])) else {
                continue;
            };
            plan.width = plan.width.max(bits);
            let sources = Vec::from_iter(feeds.iter().map(|&feed| plan.sources(feed, unit, &ops)));
            for &op in &ops[*cell] {
                plan.places[plan.place_of[&(0, *cell)]].take_on(op, (*cell, datapath, bits), &sources);
            }
        }
        plan
    }

    fn sources(&self, feed: Feed, unit: &Unit, ops: &[Vec<Op>]) -> Sources {
        let Feed::Result { cell, output } = feed else { return Sources { has_outside: true, ..Sources::default() } };
        // A `gate` with several outputs has its value last.
        let result = |op: &Op| {
            let skipped = if matches!(op, Op::Gate(_)) { unit.cells[cell].outputs.len() - 1 } else { 0 };
            (output as usize).checked_sub(skipped).filter(|&result| result < op.results().len())
        };
        let inside = ops[cell].iter().filter_map(result).map(|result| (self.place_of[&(0, cell)], result));
        Sources { has_outside: false, inside: inside.collect() }
    }
}

impl Place {
    fn take_on(&mut self, op: Op, (cell, datapath, bits): (usize, &Datapath, u32), sources: &[Sources]) {
        let Some(Instruction { rule, function, format, .. }) = Instruction::of(op) else { return };
        let is_unlimited = matches!(function, Function::Address | Function::Library);
        let bits =
            format.unwrap_or(datapath.integer_bits.filter(|_| !is_unlimited).map_or(bits, |it| it.clamp(1, bits)));
        let operator = Operator { function, bits, latency: datapath.latency };
        let mut operands = Vec::from(sources);
        operands.resize_with(op.operand_types().len(), Sources::default);
        if matches!(op, Op::Binary(op, _) if op.commutes()) {
            let [first, second] = [0, 1].map(|position| operands[position].clone());
            operands[0].absorb(&second);
            operands[1].absorb(&first);
        }
        let operator = if function == Function::Pass {
            (None, Operator { bits: 0, ..operator })
        } else {
            (Some((0, cell)), operator)
        };
        let results = vec![datapath.latency + 1; op.results().len()];
        self.absorb(&Self { rules: [rule].into(), operands, results, operators: [operator].into() }, None);
    }

    /// `unit` is the number that the other's operators get.
    fn absorb(&mut self, other: &Self, unit: Option<usize>) {
        self.rules.extend(&other.rules);
        self.operands.resize_with(self.operands.len().max(other.operands.len()), Sources::default);
        self.operands.iter_mut().zip(&other.operands).for_each(|(own, other)| own.absorb(other));
        self.results.resize(self.results.len().max(other.results.len()), 0);
        self.results.iter_mut().zip(&other.results).for_each(|(own, &other)| *own = other.max(*own));
        self.operators.extend(
            other.operators.iter().map(|&(at, operator)| (at.map(|(own, cell)| (unit.unwrap_or(own), cell)), operator)),
        );
    }

    /// About the least that any PE has: one op with two operands.
    pub(crate) fn least() -> Self {
        let operands = vec![Sources { has_outside: true, ..Sources::default() }; 2];
        Self { operands, results: vec![2], ..Self::default() }
    }

    /// `places`, the first with all that this one has.
    pub(crate) fn at_least(mut self, places: &[Self]) -> Vec<Self> {
        places.first().inspect(|first| self.absorb(first, None));
        [self].into_iter().chain(places.iter().skip(1).cloned()).collect()
    }

    /// The latencies of its operators, ascending.
    pub(crate) fn lanes(&self) -> Vec<u32> {
        BTreeSet::from_iter(self.operators.iter().map(|(_, operator)| operator.latency)).into_iter().collect()
    }

    /// Only a demux has a second result of more than a bit.
    pub(crate) fn result_bits(&self, result: usize, width: u32) -> u32 {
        if result == 1 && !self.rules.contains(&Rule::Demux) { 1 } else { width }
    }
}

impl Sources {
    fn absorb(&mut self, other: &Self) {
        self.has_outside |= other.has_outside;
        self.inside.extend(&other.inside);
    }
}

fn width(unit: &Unit, cell: &Cell) -> u32 {
    let ports = cell.inputs.iter().filter_map(|&tap| unit.bits(tap)).chain(cell.outputs.iter().copied());
    ports.max().unwrap_or(0).clamp(1, 64)
}

/// One op of each kind that a cell can run.
fn ops_of(unit: &Unit, cell: &Cell) -> Vec<Op> {
    let Gate::Op(datapath) = &cell.gate else { return Vec::new() };
    let types = Vec::from_iter(TYPES.into_iter().filter(|ty| ty.bits() <= width(unit, cell)));
    every_op(&types).into_iter().filter(|&op| datapath.runs(op)).collect()
}

/// Every op that a PE can run on these types.
pub fn every_op(types: &[Type]) -> Vec<Op> {
    let mut ops = vec![Op::Drain, Op::Sync];
    for &ty in types {
        ops.extend(
            [Op::Carry, Op::Invariant, Op::Repeat, Op::Gate, Op::Mux, Op::Demux, Op::Constant, Op::Select]
                .map(|op| op(ty)),
        );
        ops.extend([0, 3].map(|shift| Op::Address { index: ty, shift }));
        ops.extend(Binary::VARIANTS.iter().flat_map(|&op| [Op::Binary(op, ty), Op::Accumulate(op, ty)]));
        ops.extend(Unary::VARIANTS.iter().map(|&op| Op::Unary(op, ty)));
        ops.extend(Predicate::VARIANTS.iter().flat_map(|&it| [Op::Compare(it, ty), Op::Stream(it, ty)]));
        ops.extend(Cast::VARIANTS.iter().flat_map(|&cast| types.iter().map(move |&to| Op::Cast(cast, ty, to))));
    }
    // Whole bytes can be swapped in any datapath that has the op, though `i1` stands for its integers.
    ops.retain(|&op| op.is_well_typed() || op == Op::Unary(Unary::Bswap, Type::BOOL));
    ops
}

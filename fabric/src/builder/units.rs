//! Functional units: how to describe one, and the sets that the templates use.

use loom_model::Error;
use loom_model::fabric::{self as model, Cell, Datapath, Family, Gate, Opcode, Tap};

const TRANSCENDENTALS: &str = "exp exp2 log log2 log10 sin cos tan atan tanh erf powf atan2";

/// A functional unit: a small graph of datapaths, and of muxes and demuxes that configuration sets.
///
/// Every reader of a value has to take it, so alternative paths part at a demux and meet at a mux. Values are as wide
/// as the PE's ports.
#[derive(Clone, Debug)]
pub struct Unit {
    /// With no widths yet.
    graph: model::Unit,
    fault: Option<Error>,
}

/// A value inside a [`Unit`].
#[derive(Clone, Copy, Debug)]
pub struct Value(Tap);

impl Unit {
    /// An empty unit, and its inputs.
    pub fn new<const INPUTS: usize>() -> (Self, [Value; INPUTS]) {
        let unit = Self { graph: model::Unit { inputs: vec![0; INPUTS], ..Default::default() }, fault: None };
        (unit, std::array::from_fn(|input| Value(Tap::Input(input as u32))))
    }

    /// A unit of one datapath. `ops` are MLIR names of one family, such as `arith.addi` and `arith.subi`.
    pub fn single(ops: &[&str], latency: u32, operands: u32, results: u32) -> Self {
        let (mut unit, []) = Self::new();
        unit.graph.inputs = vec![0; operands as usize];
        let gate = unit.datapath(ops, latency);
        let cell = unit.add(gate, &Vec::from_iter((0..operands).map(|it| Value(Tap::Input(it)))), results as usize);
        unit.graph.outputs = (0..results).map(|result| Tap::Cell(cell, result)).collect();
        unit
    }

    /// Adds a datapath with one result.
    pub fn op(&mut self, ops: &[&str], latency: u32, operands: &[Value]) -> Value {
        let gate = self.datapath(ops, latency);
        Value(Tap::Cell(self.add(gate, operands, 1), 0))
    }

    pub fn mux(&mut self, inputs: &[Value]) -> Value {
        Value(Tap::Cell(self.add(Gate::Mux, inputs, 1), 0))
    }

    pub fn demux<const OUTPUTS: usize>(&mut self, input: Value) -> [Value; OUTPUTS] {
        let cell = self.add(Gate::Demux, &[input], OUTPUTS);
        std::array::from_fn(|output| Value(Tap::Cell(cell, output as u32)))
    }

    /// Makes a value an output of the unit.
    pub fn yielding(mut self, value: Value) -> Self {
        self.graph.outputs.push(value.0);
        self
    }

    /// Limits its datapaths to integers of up to this width.
    pub fn integers_up_to(self, bits: u32) -> Self {
        self.changing(|datapath| datapath.integer_bits = Some(bits))
    }

    /// Limits its datapaths to the IEEE formats of these widths.
    pub fn floats_of(self, bits: &[u32]) -> Self {
        self.changing(|datapath| datapath.float_bits = Some(bits.into()))
    }

    /// Gives each of its datapaths this latency.
    pub fn taking(self, cycles: u32) -> Self {
        self.changing(|datapath| datapath.latency = cycles)
    }

    fn changing(mut self, change: impl Fn(&mut Datapath)) -> Self {
        for cell in &mut self.graph.cells {
            if let Gate::Op(datapath) = &mut cell.gate {
                change(datapath);
            }
        }
        self
    }

    fn datapath(&mut self, names: &[&str], latency: u32) -> Gate {
        let ops: Result<Vec<Opcode>, _> = names.iter().map(|name| name.parse()).collect();
        self.fault = self.fault.take().or(ops.clone().err());
        Gate::Op(Datapath { ops: ops.unwrap_or_default(), latency, ..Datapath::default() })
    }

    fn add(&mut self, gate: Gate, inputs: &[Value], outputs: usize) -> u32 {
        let inputs = inputs.iter().map(|value| value.0).collect();
        self.graph.cells.push(Cell { gate, inputs, outputs: vec![0; outputs] });
        self.graph.cells.len() as u32 - 1
    }

    pub(super) fn at_width(&self, bits: u32) -> Result<model::Unit, Error> {
        let mut unit = self.graph.clone();
        unit.inputs.fill(bits);
        unit.cells.iter_mut().for_each(|cell| cell.outputs.fill(bits));
        self.fault.clone().map_or(Ok(unit), Err)
    }
}

/// The sets of units that the templates are made of. Iterating over one gives its units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Units {
    /// Carrying and steering tokens, `select`, integer casts and one-bit logic.
    Steering,
    /// A loop counter.
    Stream,
    /// Addition, logic, shifts, comparisons and addresses, and accumulators of them.
    Integer,
    /// A multiplier that can feed an adder or an accumulator.
    Multiply,
    /// The same for `f32`, with its comparisons and conversions.
    Float,
    /// The same for `f64`.
    Double,
    /// Division, remainder and square root, of any type.
    Divide,
    /// Exponentials, logarithms and trigonometric functions.
    Special,
}

impl IntoIterator for Units {
    type Item = Unit;
    type IntoIter = std::vec::IntoIter<Unit>;

    fn into_iter(self) -> Self::IntoIter {
        use Family::*;
        let of = |family: Family, operands, results| {
            Unit::single(&Vec::from_iter(family.names()), family.default_latency(), operands, results)
        };
        let units: Vec<Unit> = match self {
            Self::Steering => [(Carry, 3), (Invariant, 2), (Gate, 2), (Drain, 2), (Constant, 2), (Sync, 2), (Mux, 3)]
                .into_iter()
                .chain([(Select, 3), (IntegerCast, 1)])
                .map(|(family, operands)| of(family, operands, 1))
                .chain([of(Demux, 2, 2), of(Logic, 2, 1).integers_up_to(1)])
                .collect(),
            Self::Stream => vec![of(Stream, 3, 3)],
            Self::Integer => [Add, Logic, Shift, Compare]
                .into_iter()
                .flat_map(|family| [of(family, 2, 1), accumulator(family, 1)])
                .chain([of(Address, 3, 1), Unit::single(&["math.absi"], 1, 1, 1)])
                .chain([Unit::single(&["math.ctpop", "math.ctlz", "math.cttz"], 1, 1, 1)])
                .chain([Unit::single(&["llvm.intr.bswap", "llvm.intr.bitreverse"], 1, 1, 1)])
                .collect(),
            Self::Multiply => vec![multiply_add(Multiply, Add), accumulator(Multiply, Multiply.default_latency())],
            Self::Float => floating(2, &[32]),
            Self::Double => floating(3, &[32, 64]),
            Self::Divide => [Divide, FloatDivide]
                .into_iter()
                .flat_map(|family| [of(family, 2, 1), accumulator(family, family.default_latency())])
                .chain([of(SquareRoot, 1, 1)])
                .collect(),
            Self::Special => TRANSCENDENTALS
                .split(' ')
                .map(|name| {
                    Unit::single(&[&format!("math.{name}")], 16, 1 + u32::from(matches!(name, "powf" | "atan2")), 1)
                })
                .collect(),
        };
        units.into_iter()
    }
}

fn floating(latency: u32, formats: &[u32]) -> Vec<Unit> {
    use Family::{FloatAdd, FloatCast, FloatCompare, FloatMultiply, FloatSign};
    let of = |family: Family, operands| Unit::single(&Vec::from_iter(family.names()), latency, operands, 1);
    let rounding =
        Unit::single(&["math.floor", "math.ceil", "math.trunc", "math.round", "math.roundeven"], latency, 1, 1);
    let units = [of(FloatAdd, 2), of(FloatSign, 2), of(FloatCompare, 2), of(FloatCast, 1), rounding];
    let folding = [FloatAdd, FloatMultiply].map(|family| accumulator(family, latency));
    let fused = multiply_add(FloatMultiply, FloatAdd).taking(latency);
    units.into_iter().chain(folding).chain([fused]).map(|unit| unit.floats_of(formats)).collect()
}

fn accumulating(family: Family) -> Vec<String> {
    let folds = family.names().filter(|&name| name != "arith.cmpi");
    folds.filter_map(|name| Some(name.parse::<Opcode>().ok()?.accumulating().to_string())).collect()
}

fn accumulator(family: Family, latency: u32) -> Unit {
    Unit::single(&Vec::from_iter(accumulating(family).iter().map(String::as_str)), latency, 3, 1)
}

/// `a * b`, `a * b ± c`, or a sum of products from `c`. The product is rounded before it is added.
fn multiply_add(multiply: Family, add: Family) -> Unit {
    let (mut unit, [a, b, c, phase]) = Unit::new();
    let product = unit.op(&Vec::from_iter(multiply.names()), multiply.default_latency(), &[a, b]);
    let ([alone, addend, term], [other, initial]) = (unit.demux(product), unit.demux(c));
    let sum = unit.op(&Vec::from_iter(add.names()), add.default_latency(), &[addend, other]);
    let folds = accumulating(add);
    let total =
        unit.op(&Vec::from_iter(folds.iter().map(String::as_str)), add.default_latency(), &[phase, initial, term]);
    let result = unit.mux(&[alone, sum, total]);
    unit.yielding(result)
}

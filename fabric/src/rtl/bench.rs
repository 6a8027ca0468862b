//! The operators alone, for checking them against the host.

use loom_model::dataflow::Op;

use super::module::Module;
use super::operator::{Function, Instruction, Issued, Operator};
use super::signal::{Signal, any_of, ones_up_to};
use super::{Files, TOP};

/// A top module with an operator for each of some ops, at each of some latencies. It takes `go`, an `instruction` and
/// `a`, `b` and `c`, and gives `y` as an operator does.
pub struct OperatorBench {
    operators: Vec<Operator>,
}

impl OperatorBench {
    pub fn new(ops: &[Op], latencies: &[u32]) -> Self {
        let mut operators =
            Vec::from_iter(ops.iter().flat_map(|&op| latencies.iter().filter_map(move |&it| operator(op, it))));
        operators.sort_unstable();
        operators.dedup();
        Self { operators }
    }

    pub fn instruction(&self, op: Op, latency: u32) -> Option<u32> {
        let (Instruction { mode, bits, .. }, operator) = (Instruction::of(op)?, operator(op, latency)?);
        Some((self.operators.binary_search(&operator).ok()? as u32) << 12 | (bits - 1) << 6 | mode)
    }

    pub fn sources(&self) -> Files {
        let mut module = Module::default();
        (module.name, module.purpose) = (TOP.into(), "Operators on a bench.".into());
        let (go, instruction) = (module.input("go", 1), module.input("instruction", 32));
        let (mode, bits, operands) =
            (instruction.word(0, 6), instruction.word(1, 6), ["a", "b", "c"].map(|it| module.input(it, 64)));
        let mask = module.define("mask", 64, ones_up_to(64, &bits));
        let (issued, mut results) = (Issued { mode, bits, mask, operands }, Vec::new());
        for (number, operator) in (0_u32..).zip(&self.operators) {
            let name = format!("{}{number}", operator.function);
            let is_picked = format!("{go} & {} == {}", instruction.slice(12, 20), Signal::number(20, number));
            let (go, result) = (
                module.define(format!("{name}_go"), 1, is_picked),
                module.wire(format!("{name}_y"), operator.result_bits()),
            );
            module.add(operator.instance(&name, &go, &issued, &result));
            results.push(result.fit(64));
        }
        let y = module.output("y", 64);
        module.assign(&y, any_of(64, results));
        module.add_clock_ports();
        super::sources([&module].into_iter())
    }
}

/// Integers of up to 16 bits are tried on an operator that is no wider.
fn operator(op: Op, latency: u32) -> Option<Operator> {
    let Instruction { function, format, bits, result_bits, .. } = Instruction::of(op)?;
    let widest = bits.max(result_bits);
    let bits = format.unwrap_or(if widest <= 16 && function != Function::Library { widest } else { 64 });
    Some(Operator { function, bits, latency })
}

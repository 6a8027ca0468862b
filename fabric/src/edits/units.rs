//! Giving a PE a unit for an op.

use loom_model::Error;
use loom_model::dataflow::{Binary, Class, Op, Type};
use loom_model::fabric::{Body, Cell, Datapath, Family, Gate, Opcode, Tap, Unit};

use super::netlist::Netlist;
use crate::cost::Costs;

impl Netlist {
    pub(super) fn add_unit(&mut self, pe: &str, op: Op) -> Result<(), Error> {
        let id = self.find(pe)?;
        let units = self.0.parts.iter().flat_map(|it| if let Body::Pe(pe) = &it.body { &pe.units[..] } else { &[] });
        let area = |unit: &Unit| Costs::built_in().unit_area(unit);
        let smallest = units.filter(|it| it.runs_alone(op)).min_by(|a, b| area(a).total_cmp(&area(b))).cloned();

        let part = self.own_part(id);
        let Body::Pe(pe) = &mut part.body else { return Err(Error::invalid("it is not a PE")) };
        let types = op.operand_types().into_iter().chain(op.results().into_iter().map(|(ty, _)| ty));
        let (needed, bits) = (types.map(|ty| ty.bits()).max().unwrap_or(0), part.inputs[0].bits);
        if needed > bits {
            return Err(Error::invalid(format!("the op needs {needed} bits, and the PE's ports have {bits}")));
        }
        pe.units.push(smallest.map_or_else(|| new_unit(op, bits), Ok)?);
        Ok(())
    }
}

/// One datapath, with the op's usual opcode.
fn new_unit(op: Op, bits: u32) -> Result<Unit, Error> {
    let op = match op.class() {
        Class::Memory => return Err(Error::invalid("the fabric needs a memory engine for that op")),
        Class::Host => return Err(Error::invalid("the fabric needs ports of its own for that op")),
        _ if op == Op::Opaque => Op::Binary(Binary::Add, Type::I64),
        _ => op,
    };
    let (opcode, operands, results) = (Opcode::of(op), op.operand_types().len(), op.results().len());
    let latency = opcode.family().map_or(1, Family::default_latency);
    let gate = Gate::Op(Datapath { ops: vec![opcode], latency, ..Datapath::default() });
    Ok(Unit {
        inputs: vec![bits; operands],
        cells: vec![Cell {
            gate,
            inputs: (0..operands as u32).map(Tap::Input).collect(),
            outputs: vec![bits; results],
        }],
        outputs: (0..results as u32).map(|result| Tap::Cell(0, result)).collect(),
    })
}

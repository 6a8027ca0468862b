//! Structured MLIR to gated SSA. This file has control flow; `ops`, `memrefs` and `attributes` have the rest.

mod attributes;
mod memrefs;
mod ops;

use std::collections::HashMap;

use loom_model::dataflow::{Binary, Immediate, Op, Parameter, Predicate, SourceLine, Type};
use loom_model::{Error, Place};
use melior::ir::operation::OperationLike;
use melior::ir::{BlockRef, OperationRef, Value};

use self::memrefs::Shape;
use super::inspect::{self, Inspect, key, type_of};
use super::notes::{NAME, READS};
use crate::Target;
use crate::structured::{Aliasing, Banks, Effect, Function, LoopId, RegionId, ValueId};

/// The walks over regions recurse.
const MAX_NESTING: usize = 256;

struct Reader {
    function: Function,
    values: HashMap<usize, ValueId>,
    /// Of each memref. Its own value is the address of its first element.
    shapes: HashMap<usize, Shape>,
}

/// What a block does to memory, and the operands of its terminator.
type Outcome = (Vec<Effect>, Vec<ValueId>);

/// A function, and what it says of its arrays and of where it is to run.
pub(crate) struct Read {
    pub(crate) function: Function,
    pub(crate) streams: Vec<u32>,
    pub(crate) banks: Vec<(u32, Banks)>,
    pub(crate) targets: Vec<Target>,
    pub(crate) place: Option<Place>,
}

pub(super) fn function(op: OperationRef) -> Result<Read, Error> {
    let function = Function::new(op.string("sym_name").unwrap_or_default());
    let mut reader = Reader { function, values: HashMap::new(), shapes: HashMap::new() };
    let (body, mut streams, mut banks) = (op.blocks()[0], Vec::new(), Vec::new());
    let mut notes = op.list("arg_attrs").into_iter();
    for (index, value) in (0..).zip(inspect::arguments(body)) {
        let argument = attributes::argument(index, type_of(value)?, notes.next())?;
        streams.extend(argument.is_stream.then_some(index));
        banks.extend(argument.banks.map(|it| (index, it)));
        let parameter = reader.add_parameter(argument.parameter, argument.aliasing);
        reader.values.insert(key(value), parameter);
    }
    inspect::arguments(body).try_for_each(|value| reader.describe_argument(value))?;
    let (effects, results) = reader.block(body, Function::ROOT)?;
    if results.len() > 1 {
        return Err(Error::unsupported("a function with several results"));
    }
    let function = Function { effects, result: results.first().copied(), ..reader.function };
    Ok(Read { function, streams, banks, targets: attributes::targets(op), place: inspect::place(op.location()) })
}

impl Reader {
    fn add_parameter(&mut self, parameter: Parameter, aliasing: Aliasing) -> ValueId {
        let (ty, index) = (parameter.ty, self.function.parameters.len() as u32);
        self.function.parameters.push((parameter, aliasing));
        self.function.immediate(ty, Immediate::Argument(index))
    }

    fn block(&mut self, block: BlockRef, region: RegionId) -> Result<Outcome, Error> {
        if self.function.ancestors(region).count() > MAX_NESTING {
            return Err(Error::unsupported(format!("control flow nested over {MAX_NESTING} deep")));
        }
        let mut effects = Vec::new();
        for op in inspect::operations(block) {
            let place = inspect::place(op.location());
            if let Some((file, line)) = place.as_ref().and_then(|place| Some((place.file.file_name()?, place.line))) {
                self.function.line = (file != "-").then(|| SourceLine(file.to_string_lossy().into(), line));
            }
            let operands = Vec::from_iter(op.operands().map(|operand| self.values[&key(operand)]));
            self.name_operands(op, &operands);
            let results = match op.op_name().as_str() {
                "scf.yield" | "scf.condition" | "func.return" => return Ok((effects, operands)),
                "scf.if" => self.conditional(op, operands[0], region, &mut effects),
                "scf.index_switch" => self.switch(op, operands[0], 0, region).map(|(more, results)| {
                    effects.extend(more);
                    results
                }),
                "scf.while" => self.repeat(op, &operands, region, &mut effects),
                "scf.for" => self.count(op, &operands, region, &mut effects),
                name if name.starts_with("memref.") => self.memref_op(op, name, &operands, region, &mut effects),
                name => self.simple_op(op, name, operands, region, &mut effects),
            };
            let results = results.map_err(|error| error.at(place))?;
            if let [result] = results[..] {
                self.function.assign(result, op.string(NAME));
            }
            self.bind(op.results().map(Value::from), results);
        }
        Err(Error::unsupported("a block that ends in a jump"))
    }

    fn name_operands(&mut self, op: OperationRef, operands: &[ValueId]) {
        let mut variables = Vec::from_iter(op.list(READS).into_iter().map(inspect::string));
        // MLIR may have moved a constant to the right since the note was made.
        if matches!(operands, &[_, right] if self.function.number(right).is_some()) {
            variables.retain(|variable| variable.as_ref().is_some_and(|name| !name.is_empty()));
        }
        operands.iter().zip(variables).for_each(|(&operand, variable)| self.function.assign(operand, variable));
    }

    fn bind<'m, 'b>(&mut self, names: impl Iterator<Item = Value<'m, 'b>>, values: Vec<ValueId>) {
        self.values.extend(names.map(key).zip(values));
    }

    fn conditional(
        &mut self,
        op: OperationRef,
        condition: ValueId,
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> Result<Vec<ValueId>, Error> {
        let blocks = op.blocks();
        let read_arm = |reader: &mut Self, taken: bool, arm| match blocks.get(usize::from(!taken)) {
            Some(&block) => reader.block(block, arm),
            None => Ok(Outcome::default()),
        };
        let (branch, results) = self.branch(condition, region, read_arm)?;
        effects.extend(branch);
        Ok(results)
    }

    /// The cases from `case` on, as a chain of two-way branches. The first block is the default.
    fn switch(&mut self, op: OperationRef, selector: ValueId, case: usize, region: RegionId) -> Result<Outcome, Error> {
        let Some(&label) = op.integers("cases").unwrap_or_default().get(case) else {
            return self.block(op.blocks()[0], region);
        };
        let label = self.function.literal(Type::I64, label as u64);
        let matches = self.function.compute(Op::Compare(Predicate::Eq, Type::I64), &[selector, label], region);
        self.branch(matches, region, |reader, taken, arm| match taken {
            true => reader.block(op.blocks()[case + 1], arm),
            false => reader.switch(op, selector, case + 1, arm),
        })
    }

    fn branch(
        &mut self,
        condition: ValueId,
        region: RegionId,
        mut read_arm: impl FnMut(&mut Self, bool, RegionId) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        let line = self.function.line.clone();
        let arms = [false, true].map(|taken| self.function.arm(region, condition, taken));
        let (if_true, if_false) = (read_arm(self, true, arms[1])?, read_arm(self, false, arms[0])?);
        self.function.line = line;
        let results =
            if_false.1.into_iter().zip(if_true.1).map(|lanes| self.function.merge(arms, lanes.into())).collect();
        Ok((vec![Effect::Branch { arms, effects: [if_false.0, if_true.0] }], results))
    }

    fn open_loop(&mut self, op: OperationRef, region: RegionId) -> Result<LoopId, Error> {
        let (id, pragmas) = (self.function.open_loop(region), attributes::pragmas(op)?);
        let it = &mut self.function.loops[id];
        (it.stated_trips, it.pragmas, it.place) = (pragmas.trips(), pragmas, inspect::place(op.location()));
        Ok(id)
    }

    /// An `scf.for`. Its operands are its bounds, its step, and the first of the values that it carries.
    fn count(
        &mut self,
        op: OperationRef,
        operands: &[ValueId],
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> Result<Vec<ValueId>, Error> {
        let (id, function) = (self.open_loop(op, region)?, &mut self.function);
        let carried = Vec::from_iter(operands[..1].iter().chain(&operands[3..]).map(|&it| function.carry(id, it)));
        let (ty, is_signed) = (function.values[carried[0]].ty, !op.has_attribute("unsignedCmp"));
        let test = Op::Compare(if is_signed { Predicate::Slt } else { Predicate::Ult }, ty);
        let goes_on = function.compute(test, &[carried[0], operands[1]], function.loops[id].header);
        function.set_condition(id, goes_on);
        let body_region = function.loops[id].body;
        let step =
            function.compute_promising(Op::Binary(Binary::Add, ty), &[carried[0], operands[2]], body_region, is_signed);
        self.bind(inspect::arguments(op.blocks()[0]), carried.clone());
        let (body, next) = self.block(op.blocks()[0], body_region)?;
        carried.iter().zip([step].into_iter().chain(next)).for_each(|(&it, next)| self.function.set_next(it, next));
        effects.push(Effect::Loop { id, header: Vec::new(), body });
        Ok(carried[1..].iter().map(|&it| self.function.exit(id, it)).collect())
    }

    fn repeat(
        &mut self,
        op: OperationRef,
        initial: &[ValueId],
        region: RegionId,
        effects: &mut Vec<Effect>,
    ) -> Result<Vec<ValueId>, Error> {
        let (before, after) = (op.blocks()[0], op.blocks()[1]);
        let id = self.open_loop(op, region)?;
        let carried = Vec::from_iter(initial.iter().map(|&initial| self.function.carry(id, initial)));
        self.bind(inspect::arguments(before), carried.clone());
        let (header, mut passed_on) = self.block(before, self.function.loops[id].header)?;
        self.function.set_condition(id, passed_on.remove(0));
        let exits = passed_on.iter().map(|&value| self.function.exit(id, value)).collect();

        let body_region = self.function.loops[id].body;
        let in_body = passed_on.iter().map(|&value| self.function.seen_from(value, body_region)).collect();
        self.bind(inspect::arguments(after), in_body);
        let (body, next) = self.block(after, body_region)?;
        carried.into_iter().zip(next).for_each(|(carried, next)| self.function.set_next(carried, next));
        effects.push(Effect::Loop { id, header, body });
        Ok(exits)
    }
}

//! Moving a loop into a function of its own, which can then be a kernel.
//!
//! Its parameters are the values that the loop reads from outside, and a slot for each that is read after it. It returns the
//! number of the exit that was taken. The loop has to be in LLVM's simplified and closed forms.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::module::Linkage;
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, PhiValue};

use super::debug_info::{VARIABLE, Variables};
use super::inspect::{bases, called, phis};
use super::nest::NaturalLoop;
use super::{Linked, raw};

/// What passes between a loop and the code around it.
struct Interface<'c> {
    inputs: IndexSet<BasicValueEnum<'c>>,
    exits: IndexSet<BasicBlock<'c>>,
    outputs: Vec<PhiValue<'c>>,
}

impl<'c> Interface<'c> {
    fn of(it: &NaturalLoop<'c>) -> Self {
        let inside = HashSet::<_>::from_iter(it.blocks.iter().copied());
        let exits = IndexSet::<_>::from_iter(
            it.blocks.iter().flat_map(|&it| raw::successors(it)).filter(|it| !inside.contains(it)),
        );
        let outputs = Vec::from_iter(exits.iter().flat_map(|&exit| phis(exit)));
        let readers = it.instructions().chain(outputs.iter().map(|phi| phi.as_instruction()));
        let is_input = |value: &BasicValueEnum| match value.as_instruction_value() {
            Some(made) => made.get_parent().is_none_or(|block| !inside.contains(&block)),
            None => raw::is_parameter(*value),
        };
        Self { inputs: readers.flat_map(raw::value_operands).map(|it| it.1).filter(is_input).collect(), exits, outputs }
    }
}

impl<'c> Linked<'c> {
    /// The old blocks stay, out of reach.
    pub(super) fn outline(
        &self,
        host: FunctionValue<'c>,
        it: &NaturalLoop<'c>,
        symbol: &str,
    ) -> Result<FunctionValue<'c>, BuilderError> {
        let (interface, variables) = (Interface::of(it), Variables::of(host.get_basic_block_iter()));
        let Interface { inputs, exits, outputs } = &interface;
        let builder = self.context.create_builder();
        builder.position_before(&host.get_basic_blocks()[0].get_first_instruction().expect("a block has a terminator"));
        let slots = outputs.iter().map(|phi| builder.build_alloca(phi.as_basic_value().get_type(), ""));
        let slots = slots.collect::<Result<Vec<_>, _>>()?;
        let arguments = Vec::from_iter(inputs.iter().copied().chain(slots.iter().map(|&slot| slot.into())));

        let (number, types) =
            (self.context.i32_type(), Vec::from_iter(arguments.iter().map(|it| it.get_type().into())));
        let signature = if exits.len() > 1 {
            number.fn_type(&types, false)
        } else {
            self.context.void_type().fn_type(&types, false)
        };
        let part = self.module.add_function(symbol, signature, Some(Linkage::Internal));
        host.attributes(AttributeLoc::Function)
            .into_iter()
            .filter(|it| it.is_string())
            .for_each(|it| part.add_attribute(AttributeLoc::Function, it));
        let is_private = private_pointers(&arguments, it);
        for ((position, parameter), argument) in (0..).zip(part.get_param_iter()).zip(&arguments) {
            let own = argument.get_name().to_string_lossy();
            let name = variables.get(*argument).or(own.split('.').next().filter(|it| !it.is_empty()));
            parameter.set_name(name.unwrap_or(if position as usize >= inputs.len() { "result" } else { "" }));
            if is_private[position as usize] {
                part.add_attribute(AttributeLoc::Param(position), self.context.create_enum_attribute(restrict(), 0));
            }
        }
        self.fill(part, it, &interface, &variables)?;

        self.call_instead(host, it, part, &arguments, exits)?;
        let builder = self.context.create_builder();
        for (phi, slot) in outputs.iter().zip(slots) {
            let exit = phi.as_instruction().get_parent().expect("it is in an exit");
            builder
                .position_before(&exit.get_instructions().nth(phis(exit).count()).expect("a block has a terminator"));
            raw::replace_with(phi.as_instruction(), builder.build_load(phi.as_basic_value().get_type(), slot, "")?);
        }
        // Dead as they are, the old phis have to agree with the edges that are left.
        Vec::from_iter(phis(it.blocks[0]))
            .into_iter()
            .for_each(|phi| raw::replace_with(phi.as_instruction(), phi.as_basic_value().get_type().const_zero()));
        Ok(part)
    }

    /// Sends whatever entered the loop to a call of `part`, and from there to the exit that it took.
    fn call_instead(
        &self,
        host: FunctionValue<'c>,
        it: &NaturalLoop<'c>,
        part: FunctionValue<'c>,
        arguments: &[BasicValueEnum<'c>],
        exits: &IndexSet<BasicBlock<'c>>,
    ) -> Result<(), BuilderError> {
        let launch = self.context.prepend_basic_block(it.blocks[0], "part");
        for block in host.get_basic_block_iter().filter(|block| !it.blocks.contains(block)) {
            block
                .get_terminator()
                .inspect(|&end| raw::redirect(end, |to| if to == it.blocks[0] { launch } else { to }));
        }
        let builder = self.context.create_builder();
        builder.position_at_end(launch);
        let taken = builder
            .build_call(part, &Vec::from_iter(arguments.iter().map(|&it| it.into())), "")?
            .try_as_basic_value()
            .basic();
        let cases =
            Vec::from_iter((0..).map(|at| self.context.i32_type().const_int(at, false)).zip(exits.iter().copied()));
        match (taken, exits.first()) {
            (Some(taken), Some(&first)) => builder.build_switch(taken.into_int_value(), first, &cases[1..])?,
            (_, Some(&only)) => builder.build_unconditional_branch(only)?,
            (_, None) => builder.build_unreachable()?,
        };
        Ok(())
    }

    /// Gives `part` a copy of the loop for its body.
    fn fill(
        &self,
        part: FunctionValue<'c>,
        it: &NaturalLoop<'c>,
        interface: &Interface<'c>,
        variables: &Variables,
    ) -> Result<(), BuilderError> {
        let (builder, parameters) = (self.context.create_builder(), part.get_params());
        let entry = self.context.append_basic_block(part, "entry");
        let blocks =
            HashMap::<_, _>::from_iter(it.blocks.iter().map(|&old| (old, self.context.append_basic_block(part, ""))));
        builder.position_at_end(entry);
        builder.build_unconditional_branch(blocks[&it.blocks[0]])?;

        let mut values = HashMap::<_, _>::from_iter(interface.inputs.iter().copied().zip(parameters.iter().copied()));
        let mut copies = Vec::new();
        for old in it.instructions() {
            builder.position_at_end(blocks[&old.get_parent().expect("it is in the loop")]);
            let new = match PhiValue::try_from(old) {
                Ok(phi) => builder.build_phi(phi.as_basic_value().get_type(), "")?.as_instruction(),
                Err(()) => {
                    let copy = old.explicit_clone();
                    builder.insert_instruction(&copy, None);
                    copy
                }
            };
            variables.get(old).inspect(|name| raw::set_note(new, VARIABLE, name));
            values.extend(raw::result(old).zip(raw::result(new)));
            copies.push((old, new));
        }
        let value = |old: BasicValueEnum<'c>| values.get(&old).copied().unwrap_or(old);
        for (old, new) in copies {
            if let (Ok(old), Ok(new)) = (PhiValue::try_from(old), PhiValue::try_from(new)) {
                old.get_incomings()
                    .for_each(|(it, from)| new.add_incoming(&[(&value(it), *blocks.get(&from).unwrap_or(&entry))]));
            } else {
                raw::value_operands(old).for_each(|(position, operand)| _ = new.set_operand(position, value(operand)));
            }
        }
        for &from in &it.blocks {
            let mut targets = blocks.clone();
            for (number, &exit) in (0..).zip(&interface.exits).filter(|(_, exit)| raw::successors(from).contains(exit))
            {
                builder.position_at_end(*targets.entry(exit).or_insert(self.context.append_basic_block(part, "exit")));
                for (phi, slot) in interface.outputs.iter().zip(&parameters[interface.inputs.len()..]) {
                    let is_here = phi.as_instruction().get_parent() == Some(exit);
                    if let Some((last, _)) = phi.get_incomings().find(|&(_, block)| is_here && block == from) {
                        builder.build_store(slot.into_pointer_value(), value(last))?;
                    }
                }
                let number = self.context.i32_type().const_int(number, false);
                builder.build_return((interface.exits.len() > 1).then_some(&number as &dyn BasicValue))?;
            }
            blocks[&from].get_terminator().inspect(|&end| raw::redirect(end, |to| targets[&to]));
        }
        Ok(())
    }
}

fn restrict() -> u32 {
    Attribute::get_named_enum_kind_id("noalias")
}

/// For each argument, whether the loop reaches its memory through it alone.
fn private_pointers<'c>(arguments: &[BasicValueEnum<'c>], it: &NaturalLoop<'c>) -> Vec<bool> {
    let is_own = |base: &BasicValueEnum| match base.as_instruction_value() {
        Some(made) => {
            let is_fresh = |call: CallSiteValue| call.get_enum_attribute(AttributeLoc::Return, restrict()).is_some();
            made.get_opcode() == InstructionOpcode::Alloca || CallSiteValue::try_from(made).is_ok_and(is_fresh)
        }
        None => raw::parameter_has(*base, restrict()),
    };
    let all = Vec::from_iter(arguments.iter().map(|&it| bases(it)));
    // A pointer that has been in memory, or in another function, may be any of them.
    let is_unknown = |base: &BasicValueEnum| base.as_instruction_value().is_some() && !is_own(base);
    let mut inner = it.instructions().filter_map(raw::result).flat_map(bases);
    let has_calls = it.instructions().filter_map(called).any(|it| it.count_basic_blocks() > 0);
    let is_plain = !has_calls && !all.iter().flatten().any(is_unknown) && !inner.any(|it| is_unknown(&it));
    let is_alone = |own: &IndexSet<_>| all.iter().filter(|other| !other.is_disjoint(own)).count() == 1;
    // A slot is new, and has been nowhere.
    let is_slot = |base: &BasicValueEnum| base.get_first_use().is_none();
    all.iter().map(|own| is_alone(own) && own.iter().all(|it| is_own(it) && (is_plain || is_slot(it)))).collect()
}

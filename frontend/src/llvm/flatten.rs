//! A kernel as one tidy function: a copy with every helper inlined and its variables in registers.

use std::collections::HashSet;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use inkwell::types::BasicType;
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode};
use loom_model::Error;

use super::debug_info::Variables;
use super::inspect::{calls, instructions, is_defined};
use super::variables::ArrayPragma;
use super::{Linked, internal, raw, source_name};

/// Loops are left unrotated, so that a zero-trip loop needs no guard. `instcombine` is left out: it trades plain
/// arithmetic for intrinsics that no fabric has.
const TIDY: &str = "lower-expect,sroa,lower-constant-intrinsics,early-cse<memssa>,simplifycfg,sroa,scalarizer<load-store>,instsimplify,\
                    loop-mssa(licm),gvn<no-pre;no-load-pre>,dse,adce,instsimplify,simplifycfg,lower-switch";
const MAX_INSTRUCTIONS: usize = 200_000;
const MAX_CALL_DEPTH: usize = 200;
const MAX_POINTER_DEPTH: usize = 4;

type Filter<'a, 'c> = &'a dyn Fn(FunctionValue<'c>) -> bool;

pub(crate) struct Flat<'c> {
    pub(super) original: FunctionValue<'c>,
    pub(super) copy: FunctionValue<'c>,
    /// Each on a parameter of the copy, or on a global.
    pub(super) arrays: Vec<(BasicValueEnum<'c>, ArrayPragma)>,
}

impl<'c> Linked<'c> {
    pub(crate) fn flatten(&self, original: FunctionValue<'c>) -> Result<Flat<'c>, Error> {
        let refuse = |cause: &str| Err(Error::unsupported(cause).at(raw::place(original)));
        let forbidden = self.forbidden();
        if forbidden.contains(&original) {
            return refuse("a LOOM_NO_ACCEL mark");
        } else if !is_defined(original) {
            return refuse("weak linkage, so the linker may replace it");
        } else if original.get_type().is_var_arg() {
            return refuse("a variable argument list");
        }
        check_calls(&mut vec![original], &mut HashSet::new(), &forbidden)?;

        let machine = self.machine()?;
        let copy = self.wrap(original).map_err(internal)?;
        let tidy = || self.inline_and_tidy(copy, &machine, &|_| true).map_err(|error| error.at(raw::place(original)));
        tidy()?;
        // A call through a pointer to a known function has now become a plain one.
        for _ in (0..MAX_POINTER_DEPTH).take_while(|_| calls(copy).any(|(_, callee)| is_defined(callee))) {
            check_calls(&mut vec![original, copy], &mut HashSet::new(), &forbidden)?;
            tidy()?;
        }
        // Only now, since tidying turns most of them into plain variables.
        if self.expand_library_calls(copy)? {
            tidy()?;
        }
        // The fabric and the native copy have to agree even on a variable that was never set.
        instructions(copy).into_iter().for_each(raw::zero_undefined_operands);
        self.make_local_arrays_static(copy);
        Ok(Flat { original, copy, arrays: self.collect_marks(copy)? })
    }

    /// A function that only calls `original`. Inlining that call is the C API's way to copy a body.
    fn wrap(&self, original: FunctionValue<'c>) -> Result<FunctionValue<'c>, inkwell::builder::BuilderError> {
        let name = format!("{}.loom", original.get_name().to_string_lossy());
        let copy = self.module.add_function(&name, original.get_type(), Some(Linkage::External));
        for target in original.attributes(AttributeLoc::Function).into_iter().filter(|attribute| attribute.is_string())
        {
            copy.add_attribute(AttributeLoc::Function, target);
        }
        for position in (0..original.count_params()).map(AttributeLoc::Param) {
            let restrict = original.get_enum_attribute(position, Attribute::get_named_enum_kind_id("noalias"));
            restrict.inspect(|&restrict| copy.add_attribute(position, restrict));
        }
        let builder = self.context.create_builder();
        builder.position_at_end(self.context.append_basic_block(copy, "entry"));
        let call = builder.build_call(original, &Vec::from_iter(copy.get_param_iter().map(Into::into)), "")?;
        call.set_call_convention(original.get_call_conventions());
        let result = call.try_as_basic_value().basic();
        builder.build_return(result.as_ref().map(|result| result as &dyn BasicValue))?;
        Ok(copy)
    }

    pub(super) fn inline_and_tidy(
        &self,
        function: FunctionValue<'c>,
        machine: &TargetMachine,
        is_wanted: Filter<'_, 'c>,
    ) -> Result<(), Error> {
        for _ in 0..=MAX_CALL_DEPTH {
            if !self.inline_calls(function, machine, is_wanted)? {
                break;
            } else if instructions(function).len() > MAX_INSTRUCTIONS {
                return Err(Error::unsupported(format!("a body of over {MAX_INSTRUCTIONS} instructions once inlined")));
            }
        }
        // These take a variable's address: one would keep it in memory, and the other on the stack.
        let is_marker = |name: &[u8]| name.starts_with(b"llvm.var.annotation") || name.starts_with(b"llvm.lifetime.");
        let markers = calls(function).filter(|(_, callee)| is_marker(callee.get_name().to_bytes()));
        markers.for_each(|(call, _)| call.erase_from_basic_block());
        self.keeping_promises(function, || {
            function.run_passes(TIDY, machine, PassBuilderOptions::create()).map_err(internal)
        })
    }

    /// Inlines one level of calls. Says whether there were any not tried before.
    fn inline_calls(
        &self,
        function: FunctionValue<'c>,
        machine: &TargetMachine,
        is_wanted: Filter<'_, 'c>,
    ) -> Result<bool, Error> {
        let always_inline = Attribute::get_named_enum_kind_id("alwaysinline");
        let sites = calls(function)
            .filter(|&(_, callee)| is_defined(callee) && is_wanted(callee))
            .filter_map(|(call, _)| call.try_into().ok());
        let is_new = |site: &CallSiteValue| site.get_enum_attribute(AttributeLoc::Function, always_inline).is_none();
        let sites: Vec<CallSiteValue> = sites.filter(is_new).collect();
        for site in &sites {
            site.add_attribute(AttributeLoc::Function, self.context.create_enum_attribute(always_inline, 0));
        }
        if !sites.is_empty() {
            self.module.run_passes("always-inline", machine, PassBuilderOptions::create()).map_err(internal)?;
        }
        Ok(!sites.is_empty())
    }

    /// Launches neither nest nor overlap, so a local array can be a global one, which the fabric can be told of.
    fn make_local_arrays_static(&self, function: FunctionValue<'c>) {
        let variables = Variables::of(function.get_basic_block_iter());
        for local in instructions(function).into_iter().filter(|it| it.get_opcode() == InstructionOpcode::Alloca) {
            let count = raw::operands(local)[0].into_int_value().get_zero_extended_constant();
            let (Some(1), Ok(ty)) = (count, local.get_allocated_type()) else { continue };
            let own_name = local.get_name().map(|name| name.to_string_lossy()).unwrap_or_default();
            let name =
                variables.get(local).or(own_name.split('.').next().filter(|it| !it.is_empty())).unwrap_or("local");
            let global = self.module.add_global(ty, None, &format!("{LOCAL_PREFIX}{name}"));
            global.set_linkage(Linkage::Internal);
            global.set_initializer(&ty.as_basic_type_enum().const_zero());
            global.set_alignment(local.get_alignment().unwrap_or(16));
            raw::replace_with(local, global.as_pointer_value());
        }
    }
}

/// Begins the name of a global that stands for a local array. No C identifier does.
pub(super) const LOCAL_PREFIX: &str = "loom.local.";

/// Refuses recursion, which cannot be inlined, and calls to what must stay on the host.
pub(super) fn check_calls<'c>(
    stack: &mut Vec<FunctionValue<'c>>,
    checked: &mut HashSet<FunctionValue<'c>>,
    forbidden: &[FunctionValue<'c>],
) -> Result<(), Error> {
    for (call, callee) in calls(stack[stack.len() - 1]).filter(|&(_, callee)| is_defined(callee)) {
        let refuse = |cause: String| Err(Error::unsupported(cause).at(raw::place(call)));
        if forbidden.contains(&callee) {
            return refuse(format!("a call to `{}`, which is marked LOOM_NO_ACCEL", source_name(callee)));
        } else if stack.contains(&callee) {
            return refuse(format!("recursion through `{}`", source_name(callee)));
        } else if stack.len() == MAX_CALL_DEPTH {
            return refuse(format!("calls nested over {MAX_CALL_DEPTH} deep"));
        } else if checked.insert(callee) {
            stack.push(callee);
            check_calls(stack, checked, forbidden)?;
            stack.pop();
        }
    }
    Ok(())
}

//! How the host's code uses its kernels: where it calls them, and with which arrays.
//!
//! It is read from a copy of the program in which kernels have no bodies, and other calls are inlined where LLVM sees fit.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::{Error, Place};

use super::debug_info::Variables;
use super::inspect::{self, calls, text_of};
use super::nest::natural_loops;
use super::variables::{erase_annotations, is_mark, is_stream_mark};
use super::{Launcher, Linked, internal, raw, variable_name};

const SIMPLIFY: &str = "globaldce,function(lower-expect,sroa,early-cse,simplifycfg),cgscc(inline,function-attrs,\
                        function(sroa,early-cse<memssa>,simplifycfg,gvn<no-pre;no-load-pre>,instsimplify,adce)),globaldce";
/// What LLVM writes as `memory(argmem: readwrite)`.
const ONLY_ARGUMENTS: u64 = 3;
/// How often a loop of the host is taken to go round.
const ROUNDS: u64 = 16;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub arrays: Vec<HostArray>,
    /// Each run has calls that follow each other with nothing between that has to wait for one.
    pub runs: Vec<Vec<Call>>,
}

#[derive(Clone, Debug)]
pub struct HostArray {
    pub name: String,
    pub bytes: Option<u64>,
    /// With `LOOM_STREAM`.
    pub is_marked: bool,
    /// Whether the host's own code may read or write it.
    pub is_hosts_too: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Its launch number.
    pub kernel: usize,
    /// By estimate.
    pub repeats: u64,
    /// One for each parameter of the graph. A call through a pointer has none.
    pub arguments: Vec<Argument>,
    pub place: Option<Place>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// Equal numbers stand for values that are sure to be equal.
    pub value: usize,
    pub constant: Option<i64>,
    /// The arrays that it may point into. None is any at all.
    pub arrays: Vec<Option<usize>>,
}

/// A run that further calls may join.
#[derive(Default)]
struct OpenRun<'c> {
    /// The objects that its kernels are given.
    passed: HashSet<BasicValueEnum<'c>>,
    /// The values that come of their results.
    late: HashSet<BasicValueEnum<'c>>,
}

struct Surveyor<'a, 'c> {
    linked: &'a Linked<'c>,
    /// What stands in for each kernel, and the globals that it is passed besides.
    kernels: Vec<(FunctionValue<'c>, Vec<BasicValueEnum<'c>>)>,
    values: HashMap<BasicValueEnum<'c>, usize>,
    arrays: IndexMap<BasicValueEnum<'c>, HostArray>,
}

pub(crate) fn survey(bitcode: &[u8], launchers: &[&Launcher]) -> Result<Survey, Error> {
    let context = Context::create();
    let linked = Linked::reopen(&context, bitcode)?;
    let names = launchers.iter().map(|it| linked.hollow(it)).collect::<Result<Vec<_>, _>>()?;
    linked.simplify(launchers)?;
    let kernel = |(name, launcher): (&String, &&Launcher)| {
        let globals =
            launcher.globals.iter().filter_map(|it| Some(linked.module.get_global(it)?.as_pointer_value().into()));
        // One that is never called has gone.
        let function = linked
            .module
            .get_function(name)
            .unwrap_or_else(|| linked.module.add_function(name, context.void_type().fn_type(&[], false), None));
        (function, globals.collect())
    };
    let kernels = names.iter().zip(launchers).map(kernel).collect();
    let mut surveyor = Surveyor { linked: &linked, kernels, values: HashMap::new(), arrays: IndexMap::new() };
    let mut runs = Vec::from_iter(linked.module.get_functions().flat_map(|function| surveyor.runs_in(function)));
    for (kernel, &(function, _)) in surveyor.kernels.iter().enumerate() {
        if callers(function).is_none() {
            runs.push(vec![Call { kernel, repeats: 1, arguments: Vec::new(), place: None }]);
        }
    }
    Ok(Survey { arrays: surveyor.arrays.into_values().collect(), runs })
}

/// None if its address is taken.
fn callers(function: FunctionValue<'_>) -> Option<Vec<InstructionValue<'_>>> {
    let all = raw::users(function.as_global_value().as_pointer_value().into());
    all.into_iter().map(|user| user.filter(|&it| callee(it) == Some(function))).collect()
}

fn callee(call: InstructionValue<'_>) -> Option<FunctionValue<'_>> {
    let is_call = matches!(call.get_opcode(), InstructionOpcode::Call | InstructionOpcode::Invoke);
    raw::as_function(operands_of(call).pop().filter(|_| is_call)?)
}

fn callee_name(call: InstructionValue) -> Option<String> {
    callee(call).map(super::symbol)
}

fn operands_of(instruction: InstructionValue<'_>) -> Vec<BasicValueEnum<'_>> {
    raw::value_operands(instruction).map(|(_, value)| value).collect()
}

/// With a constant place in a global taken as that global, and without null.
fn bases(pointer: BasicValueEnum<'_>) -> Vec<BasicValueEnum<'_>> {
    let whole = |base| match raw::as_constant_expression(base) {
        Some(raw::ConstantExpression::Element(_)) => raw::operands(base)[0],
        _ => base,
    };
    inspect::bases(pointer).into_iter().map(whole).filter(|it| !it.into_pointer_value().is_null()).collect()
}

fn constant(value: BasicValueEnum) -> Option<i64> {
    if let BasicValueEnum::IntValue(it) = value { it.get_sign_extended_constant() } else { None }
}

impl<'c> Linked<'c> {
    /// Puts a declaration in a kernel's place, and gives its name.
    fn hollow(&self, launcher: &Launcher) -> Result<String, Error> {
        let (original, name) = (self.function(&launcher.original)?, format!("{}.hollow", launcher.original));
        let hollow = self.module.add_function(&name, original.get_type(), None);
        let effects = launcher.globals.is_empty().then_some(("memory", ONLY_ARGUMENTS));
        for (name, value) in effects.into_iter().chain([("nounwind", 0)]) {
            let attribute = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
            hollow.add_attribute(AttributeLoc::Function, attribute);
        }
        original.replace_all_uses_with(hollow);
        Ok(name)
    }

    fn simplify(&self, launchers: &[&Launcher]) -> Result<(), Error> {
        let marked = self.global_annotations().filter(|it| text_of(it[1]).is_some_and(|it| it == "loom.stream"));
        Vec::from_iter(marked.filter_map(|it| raw::as_variable(it[0])))
            .into_iter()
            .for_each(|it| it.set_section(Some("loom.stream")));
        raw::erase_global(&self.module, "llvm.global.annotations");
        erase_annotations(&self.module);
        let passed = launchers.iter().flat_map(|it| &it.globals).filter_map(|it| self.module.get_global(it));
        passed.for_each(|global| global.set_linkage(Linkage::External));
        let is_program = self.module.get_function("main").is_some();
        for function in self.module.get_functions().filter(|it| it.count_basic_blocks() > 0) {
            let name = super::symbol(function);
            if is_program && name != "main" || name.ends_with(".loom") || launchers.iter().any(|it| it.original == name)
            {
                function.set_linkage(Linkage::Internal);
            }
        }
        self.module.run_passes(SIMPLIFY, &self.machine()?, PassBuilderOptions::create()).map_err(internal)
    }
}

impl<'c> Surveyor<'_, 'c> {
    fn kernel_of(&self, call: InstructionValue) -> Option<usize> {
        let name = callee_name(call)?;
        self.kernels.iter().position(|it| super::symbol(it.0) == name)
    }

    fn runs_in(&mut self, function: FunctionValue<'c>) -> Vec<Vec<Call>> {
        let mut runs = Vec::<Vec<Call>>::new();
        if !calls(function).any(|(call, _)| self.kernel_of(call).is_some()) {
            return runs;
        }
        let loops = natural_loops(function);
        for block in function.get_basic_block_iter() {
            let repeats = ROUNDS.pow(loops.iter().filter(|it| it.blocks.contains(&block)).count().min(4) as u32);
            let mut open = None::<OpenRun>;
            for instruction in block.get_instructions() {
                let operands = operands_of(instruction);
                let is_late = open.as_ref().is_some_and(|run| operands.iter().any(|it| run.late.contains(it)));
                let Some(kernel) = self.kernel_of(instruction) else {
                    open = open.filter(|run| self.leaves_alone(instruction, &run.passed));
                    if is_late && let Some(run) = &mut open {
                        run.late.extend(raw::result(instruction));
                    }
                    continue;
                };
                if is_late || open.is_none() {
                    open = None;
                    runs.push(Vec::new());
                }
                let values = [&operands[..operands.len() - 1], &self.kernels[kernel].1].concat();
                let run = open.get_or_insert_default();
                run.passed.extend(values.iter().flat_map(|&it| bases(it)));
                run.late.extend(raw::result(instruction));
                let arguments = values.into_iter().map(|value| self.argument(value)).collect();
                runs.last_mut().expect("one is open").push(Call {
                    kernel,
                    repeats,
                    arguments,
                    place: raw::place(instruction),
                });
            }
        }
        runs
    }

    /// Whether the host can do this while kernels work on these objects.
    fn leaves_alone(&self, instruction: InstructionValue<'c>, passed: &HashSet<BasicValueEnum<'c>>) -> bool {
        use InstructionOpcode::{AtomicCmpXchg, AtomicRMW, Call, Fence, Load, Store, VAArg};
        match instruction.get_opcode() {
            Load | Store => {
                let own = bases(*operands_of(instruction).last().expect("it has an address"));
                own.iter().all(|it| !passed.contains(it))
                    && own.iter().chain(passed).all(|&it| self.describe(it).is_some())
            }
            Call => callee(instruction).is_some_and(|it| {
                is_mark(it) || it.get_intrinsic_id() != 0 && !super::symbol(it).starts_with("llvm.mem")
            }),
            AtomicCmpXchg | AtomicRMW | Fence | VAArg => false,
            _ => true,
        }
    }

    fn argument(&mut self, value: BasicValueEnum<'c>) -> Argument {
        let (mut arrays, mut seen, mut open) = (Vec::new(), HashSet::new(), vec![value]);
        while let Some(pointer) = open.pop() {
            for base in bases(pointer).into_iter().filter(|&it| seen.insert(it)) {
                match self.passed_as(base) {
                    Some(passed) => open.extend(passed),
                    None => arrays.push(self.describe(base).map(|array| self.arrays.insert_full(base, array).0)),
                }
            }
        }
        let count = self.values.len();
        Argument { value: *self.values.entry(value).or_insert(count), constant: constant(value), arrays }
    }

    /// For a parameter, all that its function's callers give it.
    fn passed_as(&self, parameter: BasicValueEnum<'c>) -> Option<Vec<BasicValueEnum<'c>>> {
        let position = |it: FunctionValue<'c>| Some((it, it.get_param_iter().position(|it| it == parameter)?));
        let (function, position) =
            self.linked.module.get_functions().filter(|_| raw::is_parameter(parameter)).find_map(position)?;
        callers(function)
            .filter(|it| !it.is_empty())?
            .into_iter()
            .map(|call| operands_of(call).get(position).copied())
            .collect()
    }

    /// None unless it is a variable, or fresh from an allocator.
    fn describe(&self, base: BasicValueEnum<'c>) -> Option<HostArray> {
        let (layout, own_name) = (raw::layout(&self.linked.module), base.get_name().to_string_lossy().into_owned());
        let (name, bytes, is_marked) = if let Some(global) = raw::as_variable(base) {
            let bytes = global.get_initializer().map(|it| layout.get_abi_size(&it.get_type()));
            (variable_name(&own_name), bytes, global.get_section().is_some_and(|it| it == c"loom.stream"))
        } else {
            let made = base.as_instruction_value()?;
            let sizes = || operands_of(made).into_iter().map(|it| u64::try_from(constant(it)?).ok());
            let bytes = match callee_name(made).as_deref() {
                _ if let Ok(ty) = made.get_allocated_type() => {
                    sizes().next()?.and_then(|it| it.checked_mul(layout.get_abi_size(&ty)))
                }
                Some("malloc" | "_Znwm" | "_Znam") => sizes().next()?,
                Some("calloc") => sizes().take(2).try_fold(1, |product, it| it?.checked_mul(product)),
                _ => {
                    let fresh = Attribute::get_named_enum_kind_id("noalias");
                    CallSiteValue::try_from(made)
                        .ok()?
                        .get_enum_attribute(AttributeLoc::Return, fresh)
                        .and(Some(None))?
                }
            };
            let variables = Variables::of(made.get_parent()?.get_parent()?.get_basic_block_iter());
            let name = variables.get(base).or(own_name.split('.').next().filter(|_| made.get_allocated_type().is_ok()));
            // clang's own name for the copy of a struct that is passed by value.
            let name = name.filter(|it| !it.starts_with("byval-temp"));
            (name.unwrap_or_default().into(), bytes, raw::users(base).into_iter().flatten().any(is_stream_mark))
        };
        Some(HostArray { name, bytes, is_marked, is_hosts_too: !self.is_only_for_kernels(base) })
    }

    fn is_only_for_kernels(&self, pointer: BasicValueEnum<'c>) -> bool {
        let is_harmless = |name: String| name == "free" || name.starts_with("_Zd");
        raw::users(pointer).into_iter().all(|user| {
            user.is_some_and(|it| match it.get_opcode() {
                InstructionOpcode::GetElementPtr => raw::result(it).is_some_and(|it| self.is_only_for_kernels(it)),
                InstructionOpcode::ICmp => true,
                _ => {
                    self.kernel_of(it).is_some()
                        || callee(it).is_some_and(is_mark)
                        || callee_name(it).is_some_and(is_harmless)
                }
            })
        })
    }
}

//! Making the host program launch its kernels.
//!
//! A kernel's body becomes a call to the run-time library's `__loom_launch`, with its arguments as 64-bit words. The
//! flattened copy stays as the native reference, and announces each store, so that the engine knows what it overwrote.

use inkwell::AddressSpace;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode, IntValue, PointerValue};
use loom_model::Error;

use super::inspect::{bases, instructions};
use super::{internal, parse, raw};

/// The symbols that a launch of one kernel is made from.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    pub(super) original: String,
    pub(super) copy: String,
    /// Their addresses follow the function's own arguments.
    pub(super) globals: Vec<String>,
    /// Local arrays that the fabric does without, so that only the native kernel writes them.
    pub(super) streamed: Vec<String>,
}

impl Launcher {
    /// `streamed` are among a kernel's `parameters`.
    pub(crate) fn streaming(self, streamed: &[u32], parameters: usize) -> Self {
        let global = |&it: &u32| self.globals.get((it as usize + self.globals.len()).checked_sub(parameters)?).cloned();
        Self { streamed: streamed.iter().filter_map(global).collect(), ..self }
    }
}

/// Rewrites the program in `bitcode` so that each kernel launches under its position in `launchers`.
pub(crate) fn wire_launches<'a>(
    bitcode: &[u8],
    launchers: impl Iterator<Item = &'a Launcher>,
) -> Result<Vec<u8>, Error> {
    let context = Context::create();
    let module = parse(&context, bitcode).map_err(internal)?;
    let host = Host::new(&context, &module);
    for (number, launcher) in (0..).zip(launchers) {
        let lost = || internal("a symbol was lost");
        let function = |name| module.get_function(name).ok_or_else(lost);
        let globals = launcher.globals.iter().map(|name| Some(module.get_global(name)?.as_pointer_value().into()));
        let globals = globals.collect::<Option<Vec<_>>>().ok_or_else(lost)?;
        let (original, copy) = (function(&launcher.original)?, function(&launcher.copy)?);
        host.announce_stores(copy, &launcher.streamed)
            .and_then(|()| host.launch_on_entry(number, original, copy, globals))
            .map_err(internal)?;
    }
    module.verify().map_err(internal)?;
    Ok(module.write_bitcode_to_memory().as_slice().to_vec())
}

pub(super) struct Host<'a, 'c> {
    pub(super) context: &'c Context,
    pub(super) module: &'a Module<'c>,
    pub(super) builder: Builder<'c>,
}

impl<'a, 'c> Host<'a, 'c> {
    /// Takes out of the module what only the compiler needed.
    pub(super) fn new(context: &'c Context, module: &'a Module<'c>) -> Self {
        module.strip_debug_info();
        super::variables::erase_marks(module);
        // Copies were kept visible until now so that no pass would drop them. Unused ones go with the optimiser.
        let is_copy = |function: &FunctionValue| function.get_name().to_bytes().ends_with(b".loom");
        module.get_functions().filter(is_copy).for_each(|copy| copy.set_linkage(Linkage::Internal));
        Self { context, module, builder: context.create_builder() }
    }

    fn announce_stores(&self, copy: FunctionValue<'c>, streamed: &[String]) -> Result<(), BuilderError> {
        let is_streamed = |base: &BasicValueEnum| {
            raw::as_variable(*base)
                .is_some_and(|it| streamed.iter().any(|name| it.get_name().to_bytes() == name.as_bytes()))
        };
        let layout = raw::layout(self.module);
        for store in instructions(copy).into_iter().filter(|it| it.get_opcode() == InstructionOpcode::Store) {
            let operands = raw::operands(store);
            if bases(operands[1]).iter().any(is_streamed) {
                continue;
            }
            self.builder.position_before(&store);
            self.call_runtime(
                "__loom_will_store",
                &[operands[1], self.word(layout.get_store_size(&operands[0].get_type()))],
            )?;
        }
        Ok(())
    }

    /// Gives `original` a new entry block that launches and returns, which leaves its old body unreachable.
    fn launch_on_entry(
        &self,
        number: u64,
        original: FunctionValue<'c>,
        copy: FunctionValue<'c>,
        globals: Vec<BasicValueEnum<'c>>,
    ) -> Result<(), BuilderError> {
        let native = self.unpacking_caller(copy)?.as_global_value().as_pointer_value();
        self.builder.position_at_end(self.context.prepend_basic_block(original.get_basic_blocks()[0], "launch"));
        let arguments = [original.get_params(), globals].concat();
        let words = self.builder.build_alloca(self.context.i64_type().array_type(arguments.len() as u32), "")?;
        for (position, &argument) in (0..).zip(&arguments) {
            self.builder.build_store(self.slot(words, position)?, self.pack(argument)?)?;
        }
        let count = self.word(arguments.len() as u64);
        let word = self.call_runtime("__loom_launch", &[self.word(number), words.into(), count, native.into()])?;
        let result = original.get_type().get_return_type().map(|ty| self.unpack(word, ty)).transpose()?;
        self.builder.build_return(result.as_ref().map(|result| result as &dyn BasicValue))?;
        Ok(())
    }

    /// `uint64_t native(const uint64_t *arguments)`
    fn unpacking_caller(&self, copy: FunctionValue<'c>) -> Result<FunctionValue<'c>, BuilderError> {
        let word = self.context.i64_type();
        let signature = word.fn_type(&[self.context.ptr_type(AddressSpace::default()).into()], false);
        let caller = self.module.add_function("loom.native", signature, Some(Linkage::Internal));
        self.builder.position_at_end(self.context.append_basic_block(caller, "entry"));
        let words = caller.get_params()[0].into_pointer_value();
        let mut arguments = Vec::new();
        for (position, parameter) in (0..).zip(copy.get_param_iter()) {
            let packed = self.builder.build_load(word, self.slot(words, position)?, "")?;
            arguments.push(self.unpack(packed.into_int_value(), parameter.get_type())?.into());
        }
        let result = self.builder.build_call(copy, &arguments, "")?.try_as_basic_value().basic();
        self.builder.build_return(Some(&result.map_or(Ok(word.const_zero()), |result| self.pack(result))?))?;
        Ok(caller)
    }

    /// Calls a function of the run-time library. They all return a word.
    pub(super) fn call_runtime(
        &self,
        name: &str,
        arguments: &[BasicValueEnum<'c>],
    ) -> Result<IntValue<'c>, BuilderError> {
        let function = self.module.get_function(name).unwrap_or_else(|| {
            let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.get_type().into()));
            self.module.add_function(name, self.context.i64_type().fn_type(&parameters, false), None)
        });
        let call = self.builder.build_call(function, &Vec::from_iter(arguments.iter().map(|&it| it.into())), "")?;
        Ok(call.try_as_basic_value().unwrap_basic().into_int_value())
    }

    pub(super) fn word(&self, value: u64) -> BasicValueEnum<'c> {
        self.context.i64_type().const_int(value, false).into()
    }

    #[allow(unsafe_code)]
    fn slot(&self, words: PointerValue<'c>, position: u64) -> Result<PointerValue<'c>, BuilderError> {
        // SAFETY: one index into an array of words is a well-formed `getelementptr`.
        unsafe { self.builder.build_gep(self.context.i64_type(), words, &[self.word(position).into_int_value()], "") }
    }

    fn pack(&self, value: BasicValueEnum<'c>) -> Result<IntValue<'c>, BuilderError> {
        let word = self.context.i64_type();
        let bits = match value {
            BasicValueEnum::PointerValue(pointer) => self.builder.build_ptr_to_int(pointer, word, "")?,
            other => {
                self.builder.build_bit_cast(other, self.same_width_integer(other.get_type()), "")?.into_int_value()
            }
        };
        self.builder.build_int_z_extend_or_bit_cast(bits, word, "")
    }

    fn unpack(&self, word: IntValue<'c>, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>, BuilderError> {
        if let BasicTypeEnum::PointerType(pointer) = ty {
            return Ok(self.builder.build_int_to_ptr(word, pointer, "")?.into());
        }
        let bits = self.builder.build_int_truncate_or_bit_cast(word, self.same_width_integer(ty), "")?;
        self.builder.build_bit_cast(bits, ty, "")
    }

    fn same_width_integer(&self, ty: BasicTypeEnum<'c>) -> inkwell::types::IntType<'c> {
        match ty {
            BasicTypeEnum::IntType(integer) => integer,
            single if single == self.context.f32_type().into() => self.context.i32_type(),
            _ => self.context.i64_type(),
        }
    }
}

//! The MLIR op for each LLVM instruction that computes or touches memory.

use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, InstructionOpcode as Opcode, InstructionValue};
use inkwell::{AtomicOrdering, FloatPredicate, IntPredicate};
use loom_model::Error;
use loom_model::dataflow::Type;
use melior::ir::Value;

use super::intrinsics::Builtin;
use super::raw;
use super::translate::{Translator, scalar};
use super::variables::may_regroup;

/// In the order of MLIR's `arith.cmpi` and `llvm.icmp` predicates.
const INTEGER_PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::{EQ, NE, SGE, SGT, SLE, SLT, UGE, UGT, ULE, ULT};
    [EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE]
};

/// In the order of `arith.cmpf`, whose last is "always true".
const FLOAT_PREDICATES: [FloatPredicate; 15] = {
    use FloatPredicate::{OEQ, OGE, OGT, OLE, OLT, ONE, ORD, PredicateFalse, UEQ, UGE, UGT, ULE, ULT, UNE, UNO};
    [PredicateFalse, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UEQ, UGT, UGE, ULT, ULE, UNE, UNO]
};

/// The `predicate` attribute, which is a position in one of those lists.
fn numbered<P: PartialEq>(predicates: &[P], predicate: P) -> (&'static str, String) {
    ("predicate", format!("{} : i64", predicates.iter().take_while(|&other| *other != predicate).count()))
}

fn plain_op(opcode: Opcode) -> Result<&'static str, Error> {
    Ok(match opcode {
        Opcode::Add => "arith.addi",
        Opcode::Sub => "arith.subi",
        Opcode::Mul => "arith.muli",
        Opcode::SDiv => "arith.divsi",
        Opcode::UDiv => "arith.divui",
        Opcode::SRem => "arith.remsi",
        Opcode::URem => "arith.remui",
        Opcode::And => "arith.andi",
        Opcode::Or => "arith.ori",
        Opcode::Xor => "arith.xori",
        Opcode::Shl => "arith.shli",
        Opcode::LShr => "arith.shrui",
        Opcode::AShr => "arith.shrsi",
        Opcode::FAdd => "arith.addf",
        Opcode::FSub => "arith.subf",
        Opcode::FMul => "arith.mulf",
        Opcode::FDiv => "arith.divf",
        Opcode::FRem => "arith.remf",
        Opcode::FNeg => "arith.negf",
        Opcode::ICmp => "arith.cmpi",
        Opcode::FCmp => "arith.cmpf",
        Opcode::Select => "arith.select",
        Opcode::Trunc => "arith.trunci",
        Opcode::ZExt => "arith.extui",
        Opcode::SExt => "arith.extsi",
        // MLIR would fold `arith.truncf` into an integer's conversion, which rounds once where C rounds twice.
        Opcode::FPTrunc => "llvm.fptrunc",
        Opcode::FPExt => "arith.extf",
        Opcode::SIToFP => "arith.sitofp",
        Opcode::UIToFP => "arith.uitofp",
        Opcode::FPToSI => "arith.fptosi",
        Opcode::FPToUI => "arith.fptoui",
        Opcode::BitCast => "arith.bitcast",
        Opcode::PtrToInt => "llvm.ptrtoint",
        Opcode::IntToPtr => "llvm.inttoptr",
        Opcode::Load => "llvm.load",
        Opcode::Store => "llvm.store",
        Opcode::Alloca => return Err(Error::unsupported("an array whose size is not a constant")),
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Fence => {
            return Err(Error::unsupported("an atomic operation"));
        }
        Opcode::Invoke | Opcode::LandingPad | Opcode::Resume => return Err(Error::unsupported("exception handling")),
        Opcode::IndirectBr => return Err(Error::unsupported("a computed goto")),
        other => {
            return Err(Error::unsupported(format!("LLVM's `{}` instruction", format!("{other:?}").to_lowercase())));
        }
    })
}

/// Refuses what no kernel can have, whatever its types.
pub(super) fn check_instruction(instruction: InstructionValue) -> Result<(), Error> {
    use Opcode::{Br, ExtractElement, ExtractValue, Freeze, GetElementPtr, Phi, Switch, Unreachable};
    match instruction.get_opcode() {
        Opcode::Call => Builtin::of(instruction).map(drop),
        Br | ExtractElement | ExtractValue | Freeze | GetElementPtr | Phi | Switch | Unreachable => Ok(()),
        _ if instruction.get_volatile() == Ok(true) => Err(Error::unsupported("a volatile access")),
        Opcode::Load | Opcode::Store if instruction.get_atomic_ordering() != Ok(AtomicOrdering::NotAtomic) => {
            Err(Error::unsupported("an atomic access"))
        }
        opcode => plain_op(opcode).map(drop),
    }
}

impl<'l, 'm, 'b> Translator<'l, 'm, 'b> {
    /// Returns the instruction's value, if it has one.
    pub(super) fn instruction(&mut self, instruction: InstructionValue<'l>) -> Result<Option<Value<'m, 'b>>, Error> {
        check_instruction(instruction)?;
        let mut name = match instruction.get_opcode() {
            Opcode::Call => return self.call(instruction),
            Opcode::ExtractValue => return self.field(instruction).map(Some),
            Opcode::Freeze => return Ok(self.operands(instruction)?.pop()),
            Opcode::GetElementPtr => {
                scalar(instruction.get_type())?;
                let element = instruction.get_gep_source_element_type().map_err(super::internal)?;
                return self.element_address(element, &raw::operands(instruction)).map(Some);
            }
            opcode => plain_op(opcode)?,
        };
        let (ty, operands) = (scalar(instruction.get_type())?, self.operands(instruction)?);
        let mut attributes = Vec::new();
        if let Some(predicate) = instruction.get_icmp_predicate() {
            attributes.push(numbered(&INTEGER_PREDICATES, predicate));
            if raw::operands(instruction)[0].is_pointer_value() {
                name = "llvm.icmp";
            }
        } else if let Some(predicate) = instruction.get_fcmp_predicate() {
            attributes.push(numbered(&FLOAT_PREDICATES, predicate));
        } else if instruction.get_no_signed_wrap_flag() == Ok(true) {
            attributes.push(("overflowFlags", "#arith.overflow<nsw>".into()));
        }
        if may_regroup(instruction) {
            attributes.push(("fastmath", "#arith.fastmath<reassoc>".into()));
        }
        if ty == Type::None {
            self.cursor.effect(name, &operands);
            return Ok(None);
        }
        Ok(Some(self.cursor.value(name, &operands, ty, &attributes)))
    }

    pub(super) fn compare(&self, predicate: IntPredicate, left: Value<'m, 'b>, right: Value<'m, 'b>) -> Value<'m, 'b> {
        self.cursor.value("arith.cmpi", &[left, right], Type::BOOL, &[numbered(&INTEGER_PREDICATES, predicate)])
    }

    pub(super) fn compare_floats(
        &self,
        predicate: FloatPredicate,
        left: Value<'m, 'b>,
        right: Value<'m, 'b>,
    ) -> Value<'m, 'b> {
        self.cursor.value("arith.cmpf", &[left, right], Type::BOOL, &[numbered(&FLOAT_PREDICATES, predicate)])
    }

    /// A `getelementptr` as one step for each index. `operands` are the base and the indices.
    pub(super) fn element_address(
        &mut self,
        element: BasicTypeEnum<'l>,
        operands: &[BasicValueEnum<'l>],
    ) -> Result<Value<'m, 'b>, Error> {
        let (mut address, mut ty) = (self.value(operands[0])?, element);
        for (depth, &index) in operands[1..].iter().enumerate() {
            let (index, stride) = match ty {
                _ if depth == 0 => (self.value(index)?, self.layout.get_abi_size(&ty)),
                BasicTypeEnum::ArrayType(array) => {
                    ty = array.get_element_type();
                    (self.value(index)?, self.layout.get_abi_size(&ty))
                }
                BasicTypeEnum::StructType(fields) => {
                    let field = index.into_int_value().get_zero_extended_constant().unwrap_or(0) as u32;
                    ty = fields.get_field_types()[field as usize];
                    (self.cursor.constant(Type::I64, self.layout.offset_of_element(&fields, field).unwrap_or(0)), 1)
                }
                _ => return Err(Error::unsupported("the address of a vector's element")),
            };
            address = self.cursor.step(address, index, stride);
        }
        Ok(address)
    }
}

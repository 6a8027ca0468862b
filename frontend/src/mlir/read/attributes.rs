//! Loom's own attributes: those of arguments, loops and functions.

use loom_model::Error;
use loom_model::dataflow::{Parameter, Type};
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, OperationRef};

use crate::Target;
use crate::mlir::Argument;
use crate::mlir::build::{BANKS, LOCAL_BYTES, STREAM, TARGETS};
use crate::mlir::inspect::{self, Inspect};
use crate::mlir::notes::{LOOP, NAME};
use crate::pragmas::{Pragmas, TRIP_COUNTS, Wish};
use crate::structured::{Aliasing, Banks};

fn entry<'m>(dictionary: Option<Attribute<'m>>, name: &str) -> Option<Attribute<'m>> {
    DictionaryAttribute::try_from(dictionary?).ok()?.element_by_name(name)
}

fn number(dictionary: Option<Attribute>, name: &str) -> Result<Option<u64>, Error> {
    inspect::count(entry(dictionary, name), name)
}

pub(super) fn argument(index: u32, ty: Type, notes: Option<Attribute>) -> Result<Argument, Error> {
    let name = entry(notes, NAME).and_then(inspect::string).filter(|name| !name.is_empty());
    let is_promised = |aliasing: &Aliasing| aliasing.attribute().and_then(|it| entry(notes, it)).is_some();
    let aliasing = [Aliasing::Restrict, Aliasing::Global].into_iter().find(is_promised).unwrap_or(Aliasing::Any);
    let (local_bytes, banks) = (number(notes, LOCAL_BYTES)?, entry(notes, BANKS));
    if local_bytes.is_some() && (ty, aliasing) != (Type::Ptr, Aliasing::Restrict) {
        return Err(Error::invalid(format!("argument {index} has `{LOCAL_BYTES}`, and is no `llvm.noalias` pointer")));
    }
    let (is_block, size) = (entry(banks, "block").is_some(), number(banks, "size")?);
    Ok(Argument {
        parameter: Parameter { local_bytes, ..Parameter::new(name.unwrap_or_else(|| format!("arg{index}")), ty) },
        aliasing,
        banks: number(banks, "count")?.map(|count| Banks { count, is_block, size }),
        is_stream: entry(notes, STREAM).is_some(),
    })
}

pub(super) fn pragmas(op: OperationRef) -> Result<Pragmas, Error> {
    let notes = op.attribute(LOOP).ok();
    let wish =
        |name| number(notes, name).map(|factor| Wish::read(name, "_auto", |it| entry(notes, it).is_some(), |_| factor));
    let counts = entry(notes, "tripcount");
    let numbers =
        TRIP_COUNTS.iter().map(|name| Ok(number(counts, name)?.unwrap_or(0))).collect::<Result<Vec<_>, Error>>()?;
    let is_interleaved = match entry(notes, "schedule").map(inspect::string) {
        None => None,
        Some(Some(name)) if name == "contiguous" || name == "interleaved" => Some(name == "interleaved"),
        Some(_) => return Err(Error::invalid("the schedule is contiguous or interleaved")),
    };
    Ok(Pragmas {
        label: entry(notes, "label").and_then(inspect::string).filter(|label| !label.is_empty()),
        parallel: wish("parallel")?,
        unroll: wish("unroll")?,
        is_interleaved,
        trip_counts: counts.and(numbers.try_into().ok()),
    })
}

pub(super) fn targets(function: OperationRef) -> Vec<Target> {
    let target = |list: Attribute| {
        let list = ArrayAttribute::try_from(list).ok()?;
        let mut words = (0..list.len()).filter_map(|index| inspect::string(list.element(index).ok()?));
        Some(Target { name: words.next()?, lines: words.collect() })
    };
    function.list(TARGETS).into_iter().filter_map(target).collect()
}

//! Which functions are kernels.

use inkwell::values::{BasicValueEnum, FunctionValue};
use loom_model::Error;

use super::{Linked, raw, source_name};

pub(crate) struct Candidate<'c> {
    /// Distinct within the program.
    pub(crate) name: String,
    pub(crate) function: FunctionValue<'c>,
}

impl<'c> Linked<'c> {
    /// The functions marked `LOOM_ACCEL` in source order, or else the one function, marked or not, named `only`.
    pub(crate) fn candidates(&self, only: Option<&str>) -> Result<Vec<Candidate<'c>>, Error> {
        let mut marked = Vec::<Candidate>::new();
        for (function, text) in self.annotations() {
            let given = match text.split_once('=') {
                Some(("loom.accel", name)) if !name.is_empty() => name.to_owned(),
                Some(("loom.accel", _)) => source_name(function),
                None if text == "loom.accel" => source_name(function),
                _ => continue,
            };
            if function.count_basic_blocks() > 0 && marked.iter().all(|earlier| earlier.function != function) {
                let mut names = [given.clone()].into_iter().chain((2..).map(|count| format!("{given}.{count}")));
                let name = names.find(|name| marked.iter().all(|earlier| earlier.name != *name)).unwrap_or_default();
                marked.push(Candidate { name, function });
            }
        }
        let Some(only) = only else { return Ok(marked) };

        let defined = self.module.get_functions().filter(|function| function.count_basic_blocks() > 0);
        let mut choices = marked;
        let unknown = Error::invalid(format!("there is no kernel or function `{only}`"))
            .expecting(only, choices.iter().map(|candidate| candidate.name.as_str()));
        choices.extend(defined.map(|function| Candidate { name: source_name(function), function }));
        Ok(vec![choices.into_iter().find(|candidate| candidate.name == only).ok_or(unknown)?])
    }

    /// The functions marked `LOOM_NO_ACCEL`.
    pub(super) fn forbidden(&self) -> Vec<FunctionValue<'c>> {
        self.annotations()
            .into_iter()
            .filter(|(_, text)| text == "loom.no_accel")
            .map(|(function, _)| function)
            .collect()
    }

    fn annotations(&self) -> Vec<(FunctionValue<'c>, String)> {
        let table = self.module.get_global("llvm.global.annotations").and_then(|table| table.get_initializer());
        let read = |entry| {
            let [function, text, ..] = raw::operands(entry)[..] else { return None };
            Some((raw::as_function(function)?, text_of(text)?))
        };
        let mut entries = Vec::from_iter(table.map(raw::operands).into_iter().flatten().filter_map(read));
        entries.sort_by_cached_key(|&(function, _)| raw::place(function).map(|place| (place.file, place.line)));
        entries
    }
}

/// The text of an annotation, given its address.
pub(super) fn text_of(address: BasicValueEnum) -> Option<String> {
    let text = raw::as_variable(address)?.get_initializer().filter(|text| text.is_array_value())?.into_array_value();
    Some(String::from_utf8_lossy(text.as_const_string()?).trim_end_matches('\0').to_owned())
}

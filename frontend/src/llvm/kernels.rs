//! Which functions are kernels.

use std::collections::BTreeSet;

use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue};
use loom_model::{Error, free_name};

use super::inspect::{calls, instructions, is_defined, text_of};
use super::nest::natural_loops;
use super::{Linked, raw, source_name, symbol};

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    /// Distinct within the program.
    pub(crate) name: String,
    pub(crate) symbol: String,
    /// Whether the compiler chose it, in a program that marks none.
    pub(crate) is_picked: bool,
}

/// Where `LOOM_TARGET` would have some of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    /// Those of a function that the kernel calls, as `file:line`. None stands for the whole kernel.
    pub lines: Vec<String>,
}

/// Linking numbers the static functions that share a name, by a count of its own.
fn own_name(function: FunctionValue) -> String {
    let name = source_name(function);
    name.rsplit_once('.').filter(|(_, count)| count.parse::<u32>().is_ok()).map_or(name.clone(), |(own, _)| own.into())
}

/// The functions, and all that they call.
fn reached_from(mut reached: Vec<FunctionValue<'_>>) -> Vec<FunctionValue<'_>> {
    let mut done = 0;
    while let Some(&caller) = reached.get(done) {
        for (_, callee) in calls(caller) {
            if !reached.contains(&callee) {
                reached.push(callee);
            }
        }
        done += 1;
    }
    reached
}

impl<'c> Linked<'c> {
    /// The functions marked `LOOM_ACCEL`, in source order. If there are none, the user's own functions that have a loop.
    pub(crate) fn candidates(&self) -> Vec<Candidate> {
        let named = |(function, text): (FunctionValue<'c>, String)| match text.split_once('=').unwrap_or((&text, "")) {
            ("loom.accel", "") => Some((function, own_name(function))),
            ("loom.accel", name) => Some((function, name.to_owned())),
            _ => None,
        };
        let mut functions =
            Vec::from_iter(self.annotations().into_iter().filter_map(named).filter(|it| it.0.count_basic_blocks() > 0));
        let is_picked = functions.is_empty();
        if is_picked {
            functions.extend(self.own_functions_with_loops().into_iter().map(|it| (it, own_name(it))));
        }
        let mut all = Vec::<Candidate>::new();
        for (function, name) in functions {
            if all.iter().all(|earlier| earlier.symbol != symbol(function)) {
                let name = free_name(&name, ".", |name| all.iter().all(|earlier| earlier.name != *name));
                all.push(Candidate { name, symbol: symbol(function), is_picked });
            }
        }
        all
    }

    fn own_functions_with_loops(&self) -> Vec<FunctionValue<'c>> {
        let (forbidden, is_program) = (reached_from(self.forbidden()), self.module.get_function("main").is_some());
        let is_wanted = |it: &FunctionValue<'c>| {
            let is_called = !is_program
                || symbol(*it) == "main"
                || it.as_global_value().as_pointer_value().get_first_use().is_some();
            let is_own = raw::place(*it).is_none_or(|place| !raw::is_in_system(&place));
            is_defined(*it) && is_called && is_own && !forbidden.contains(it) && !natural_loops(*it).is_empty()
        };
        let mut functions = Vec::from_iter(self.module.get_functions().filter(is_wanted));
        functions.sort_by_cached_key(|&it| raw::place(it).map(|place| (place.file, place.line)));
        functions
    }

    /// The kernel with this name, or else the function, marked or not.
    pub(crate) fn candidate(&self, name: &str, candidates: &[Candidate]) -> Result<Candidate, Error> {
        let defined = self.module.get_functions().filter(|function| function.count_basic_blocks() > 0);
        let others = defined.map(|it| Candidate { name: own_name(it), symbol: symbol(it), is_picked: false });
        let found = candidates.iter().cloned().chain(others).find(|it| it.name == name).ok_or_else(|| {
            Error::invalid(format!("there is no kernel or function `{name}`"))
                .expecting(name, candidates.iter().map(|it| it.name.as_str()))
        });
        Ok(Candidate { is_picked: false, ..found? })
    }

    /// Those of the function, and of the functions that it calls.
    pub(crate) fn targets(&self, function: FunctionValue<'c>) -> Vec<Target> {
        let reached = reached_from(vec![function]);
        let target = |(of, text): (FunctionValue<'c>, String)| {
            let name = text.strip_prefix("loom.target=").filter(|_| reached.contains(&of))?.into();
            let places = instructions(of).into_iter().filter(|_| of != function).filter_map(raw::place);
            let lines = places.filter_map(|it| Some(format!("{}:{}", it.file.file_name()?.display(), it.line)));
            Some(Target { name, lines: BTreeSet::from_iter(lines).into_iter().collect() })
        };
        self.annotations().into_iter().filter_map(target).collect()
    }

    /// The functions marked `LOOM_NO_ACCEL`.
    pub(super) fn forbidden(&self) -> Vec<FunctionValue<'c>> {
        self.annotations()
            .into_iter()
            .filter(|(_, text)| text == "loom.no_accel")
            .map(|(function, _)| function)
            .collect()
    }

    /// For each: what it is on, its text, its file, its line and its arguments.
    pub(super) fn global_annotations(&self) -> impl Iterator<Item = Vec<BasicValueEnum<'c>>> {
        let table = self.module.get_global("llvm.global.annotations").and_then(|table| table.get_initializer());
        table.map(raw::operands).into_iter().flatten().map(raw::operands).filter(|operands| operands.len() > 2)
    }

    fn annotations(&self) -> Vec<(FunctionValue<'c>, String)> {
        let read = |entry: Vec<_>| Some((raw::as_function(entry[0])?, text_of(entry[1])?));
        let mut entries = Vec::from_iter(self.global_annotations().filter_map(read));
        entries.sort_by_cached_key(|&(function, _)| raw::place(function).map(|place| (place.file, place.line)));
        entries
    }
}

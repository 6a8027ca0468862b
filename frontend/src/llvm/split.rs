//! Splitting a function that cannot be one kernel. It stays on the host, and its outermost loops become functions.

use inkwell::passes::PassBuilderOptions;
use inkwell::values::{FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::{Error, Place};

use super::flatten::check_calls;
use super::inspect::{called, is_defined};
use super::nest::{NaturalLoop, natural_loops};
use super::{Linked, instructions::check_instruction, internal, loops, raw, source_name, symbol};

/// A loop of a function that has been split, or a call that may hide some.
pub(crate) struct Piece {
    pub(crate) label: Option<String>,
    pub(crate) place: Option<Place>,
    /// The function that it has become, or what keeps it on the host.
    pub(crate) symbol: Result<String, Error>,
    /// Whether there are loops inside it.
    pub(crate) has_loops: bool,
}

/// The function that is being split, and what it may take to the fabric.
struct Host<'a, 'c> {
    function: FunctionValue<'c>,
    forbidden: Vec<FunctionValue<'c>>,
    /// Calls to these stay, since they launch by themselves.
    kernels: &'a [&'a str],
}

/// The function with a body that an instruction calls.
fn callee(call: InstructionValue<'_>) -> Option<FunctionValue<'_>> {
    called(call).filter(|&it| is_defined(it))
}

impl<'c> Host<'_, 'c> {
    fn is_kernel(&self, function: FunctionValue) -> bool {
        self.kernels.contains(&symbol(function).as_str())
    }

    fn may_inline(&self, callee: FunctionValue<'c>) -> Result<(), Error> {
        if self.forbidden.contains(&callee) {
            return Err(Error::unsupported(format!(
                "a call to `{}`, which is marked LOOM_NO_ACCEL",
                source_name(callee)
            )));
        }
        check_calls(&mut vec![self.function, callee], &mut Default::default(), &self.forbidden)
    }

    /// Why it has to stay on the host, if it has to.
    fn obstacle(&self, it: InstructionValue<'c>) -> Option<Error> {
        let checked = match callee(it) {
            Some(callee) if it.get_opcode() == InstructionOpcode::Call => self.may_inline(callee),
            _ => check_instruction(it),
        };
        checked.err().map(|error| error.at(raw::place(it)))
    }

    /// The calls outside any loop that could not be inlined.
    fn hidden(&self, loops: &[NaturalLoop<'c>]) -> Vec<Piece> {
        let outside =
            self.function.get_basic_block_iter().filter(|block| loops.iter().all(|it| !it.blocks.contains(block)));
        let calls =
            outside.flat_map(|it| it.get_instructions()).filter(|&it| callee(it).is_some_and(|it| !self.is_kernel(it)));
        let piece =
            |it| Some(Piece { label: None, place: raw::place(it), symbol: Err(self.obstacle(it)?), has_loops: false });
        calls.filter_map(piece).collect()
    }
}

impl<'c> Linked<'c> {
    /// `is_loop` says that the function is a piece itself, whose own loop has been tried.
    pub(crate) fn split(
        &self,
        function: FunctionValue<'c>,
        is_loop: bool,
        kernels: &[&str],
    ) -> Result<Vec<Piece>, Error> {
        let (machine, host) = (self.machine()?, Host { function, forbidden: self.forbidden(), kernels });
        if host.forbidden.contains(&function) || !is_defined(function) {
            return Ok(Vec::new());
        }
        self.inline_and_tidy(function, &machine, &|it| {
            !host.is_kernel(it) && it != function && host.may_inline(it).is_ok()
        })?;
        let run = |passes| function.run_passes(passes, &machine, PassBuilderOptions::create()).map_err(internal);
        run("loop-simplify,lcssa")?;

        let all = natural_loops(function);
        let open = all.iter().filter(|it| !is_loop || all.iter().any(|outer| it.is_inside(outer)));
        let open = Vec::from_iter(open.map(|it| (it, it.instructions().find_map(|it| host.obstacle(it)))));
        let goes_with_another =
            |it: &NaturalLoop<'c>| open.iter().any(|(outer, obstacle)| obstacle.is_none() && it.is_inside(outer));
        let (hidden, mut pieces) = (host.hidden(&all), Vec::new());
        for (it, obstacle) in open.iter().filter(|it| !goes_with_another(it.0)) {
            let place = raw::loop_place(it.back_edge).or_else(|| it.instructions().find_map(raw::place));
            let (label, has_loops) = (loops::pragmas(it.back_edge).label, all.iter().any(|inner| inner.is_inside(it)));
            let symbol = match obstacle {
                Some(obstacle) => Err(obstacle.clone()),
                None => {
                    Ok(symbol(self.outline(function, it, &format!("{}.part", symbol(function))).map_err(internal)?))
                }
            };
            pieces.push(Piece { label, place, symbol, has_loops });
        }
        run("unreachableblockelim")?;
        Ok(pieces.into_iter().chain(hidden).collect())
    }
}

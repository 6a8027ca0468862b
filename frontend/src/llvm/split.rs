//! Splitting a function that cannot be one kernel. It stays on the host, and its outermost loops become functions.

use inkwell::passes::PassBuilderOptions;
use inkwell::values::{CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use loom_model::{Error, Place};

use super::flatten::{check_calls, host_machine, instructions, internal, is_defined};
use super::nest::{NaturalLoop, natural_loops};
use super::{Linked, instructions::check_instruction, loops, raw, source_name, symbol};

/// A loop of a function that has been split, or a call that may hide some.
pub(crate) struct Piece {
    pub(crate) label: Option<String>,
    pub(crate) place: Option<Place>,
    /// The function that it has become, or what keeps it on the host.
    pub(crate) symbol: Result<String, Error>,
    /// Whether there are loops inside it.
    pub(crate) has_loops: bool,
}

impl<'c> Linked<'c> {
    /// `is_loop` says that the function is a piece itself. Calls to `kernels` stay, since those launch by themselves.
    pub(crate) fn split(&self, host: FunctionValue<'c>, is_loop: bool, kernels: &[&str]) -> Result<Vec<Piece>, Error> {
        let (machine, forbidden) = (host_machine()?, self.forbidden());
        if forbidden.contains(&host) || !is_defined(host) {
            return Ok(Vec::new());
        }
        let callable = |callee: FunctionValue<'c>| match forbidden.contains(&callee) {
            true => {
                Err(Error::unsupported(format!("a call to `{}`, which is marked LOOM_NO_ACCEL", source_name(callee))))
            }
            false => check_calls(&mut vec![host, callee], &mut Default::default(), &forbidden),
        };
        let is_kernel = |callee| kernels.contains(&symbol(callee).as_str());
        self.inline_and_tidy(host, &machine, &|callee| {
            !is_kernel(callee) && callee != host && callable(callee).is_ok()
        })?;
        let run = |passes| host.run_passes(passes, &machine, PassBuilderOptions::create()).map_err(internal);
        run("loop-simplify,lcssa")?;

        let callee = |it: InstructionValue<'c>| {
            CallSiteValue::try_from(it).ok()?.get_called_fn_value().filter(|&it| is_defined(it))
        };
        let obstacle = |it: InstructionValue<'c>| {
            let checked = callee(it)
                .filter(|_| it.get_opcode() == InstructionOpcode::Call)
                .map_or_else(|| check_instruction(it), callable);
            checked.err().map(|error| error.at(raw::place(it)))
        };
        let all = natural_loops(host);
        let in_no_loop = |it: &InstructionValue<'c>| {
            it.get_parent().is_some_and(|block| all.iter().all(|it| !it.blocks.contains(&block)))
        };
        let hiding =
            instructions(host).into_iter().filter(in_no_loop).filter(|&it| callee(it).is_some_and(|it| !is_kernel(it)));
        let hidden = Vec::from_iter(hiding.filter_map(|it| {
            Some(Piece { label: None, place: raw::place(it), symbol: Err(obstacle(it)?), has_loops: false })
        }));

        let (mut pieces, mut moved) = (Vec::new(), Vec::<&NaturalLoop>::new());
        for it in all.iter().filter(|it| !is_loop || all.iter().any(|outer| it.is_inside(outer))) {
            let is_outermost = |it: &NaturalLoop| {
                all.iter().all(|outer| {
                    !it.is_inside(outer)
                        || outer.instructions().any(|it| obstacle(it).is_some())
                        || is_loop && all.iter().all(|top| !outer.is_inside(top))
                })
            };
            if !is_outermost(it) {
                continue;
            }
            let place = raw::loop_place(it.back_edge).or_else(|| it.instructions().find_map(raw::place));
            let (label, has_loops) = (loops::pragmas(it.back_edge).label, all.iter().any(|inner| inner.is_inside(it)));
            let symbol = it.instructions().find_map(obstacle).map_or_else(|| Ok(String::new()), Err);
            moved.extend(symbol.is_ok().then_some(it));
            pieces.push(Piece { label, place, symbol, has_loops });
        }
        for (name, it) in pieces.iter_mut().filter_map(|piece| piece.symbol.as_mut().ok()).zip(moved) {
            *name = symbol(self.outline(host, it, &format!("{}.part", symbol(host))).map_err(internal)?);
        }
        run("unreachableblockelim")?;
        Ok(pieces.into_iter().chain(hidden).collect())
    }
}

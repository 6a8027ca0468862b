//! The interpreter: it runs AIR, and what that is lowered to, on real data. docs/air.md gives the semantics and the model of time.
//!
//! Each asynchronous op, each core and each DMA channel is a `strand`: a future, which runs until it has to wait, with its values
//! in a `frame`. `machine` steps through ops, and leaves some to `control` and `linalg`. `channels` move data, as do a `device`, its
//! `fifos` and its `host`. `memory` notes who touched what, to find races, and `stall` explains a deadlock.

mod channels;
mod control;
mod device;
mod fifos;
mod frame;
mod host;
mod linalg;
mod machine;
mod memory;
mod stall;
mod strand;

use std::rc::Rc;

use loom_model::Error;
use loom_solvers::Stop;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use self::frame::{Frame, Val};
use self::machine::{Job, Machine};
use self::memory::Buffer;
use super::air::passes::calls::MODEL;
use super::ir::{Op, Scalar, Value};
use super::values::{Known, Pattern, from_float, wrapped};

/// Stock passes that leave fewer kinds of op to run.
pub(crate) const PREPARATION: &str = "scf-forall-to-parallel,linalg-generalize-named-ops,lower-affine";

/// How to run a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trial {
    /// It may be left out if there is only one.
    pub function: Option<String>,
    /// The elements of each argument, row by row. Any that is not given gets small whole numbers, drawn from `seed`.
    pub arguments: Vec<Option<Vec<Number>>>,
    pub seed: u64,
    /// With a seed, whatever is ready runs in a random order, and the estimate of time means nothing.
    pub shuffle: Option<u64>,
    /// Only accesses are followed: linalg ops and functions without a body compute nothing.
    pub is_dry: bool,
    /// The most elements to touch.
    pub work: Option<u64>,
    pub stop: Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

/// What a run came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Execution {
    pub function: String,
    /// The elements of each argument as the function left it, and then of each result.
    pub arguments: Vec<Vec<Number>>,
    pub results: Vec<Vec<Number>>,
    /// An estimate.
    pub cycles: u64,
    /// False after a deadlock, and when the run was stopped or out of work.
    pub is_finished: bool,
    /// With its cycle of waits.
    pub deadlock: Option<Error>,
    pub races: Vec<Error>,
    pub uninitialised: Vec<Error>,
    /// Data that is left in channels.
    pub leftovers: Vec<Error>,
}

/// The functions that a run may begin with, each with the op that holds its symbols.
pub(crate) fn entries(root: &Op) -> Vec<(&Op, &Op)> {
    let called = Vec::from_iter(root.walk().filter_map(|op| op.string("callee").or(op.string(MODEL))));
    let all = root.walk().flat_map(|scope| scope.body().iter().map(move |op| (scope, op))).filter(|(scope, op)| {
        let is_free =
            op.is("func.func") && !scope.is("aie.device") && op.symbol().is_some_and(|it| !called.contains(&it));
        (is_free || op.is("aie.runtime_sequence")) && op.blocks().next().is_some()
    });
    all.collect()
}

pub(crate) fn entry<'m>(root: &'m Op, wanted: Option<&str>) -> Result<(&'m Op, &'m Op), Error> {
    let all = entries(root);
    let names = Vec::from_iter(all.iter().map(|it| it.1.symbol().unwrap_or_default()));
    match (wanted, &all[..]) {
        (_, []) => Err(Error::invalid("the file has no function with a body")),
        (None, &[only]) => Ok(only),
        (None, _) => Err(Error::invalid("the file has several functions")
            .help(format!("choose with --kernel: {}", names.join(", ")))),
        (Some(wanted), _) => {
            let found = names.iter().position(|name| *name == wanted).map(|at| all[at]);
            found.ok_or_else(|| Error::invalid(format!("there is no function `{wanted}`")).expecting(wanted, names))
        }
    }
}

/// `root` has had its [`PREPARATION`].
pub(crate) fn run(root: &Op, trial: &Trial) -> Result<Execution, Error> {
    let (scope, function) = entry(root, trial.function.as_deref())?;
    if trial.arguments.len() > function.arguments().len() {
        let (has, given) = (function.arguments().len(), trial.arguments.len());
        return Err(function.invalid(format!("the function has {has} arguments, and the data is for {given}")));
    }
    let (machine, mut random) = (Machine::new(trial), Xoshiro256PlusPlus::seed_from_u64(trial.seed));
    let given = (0..).map(|at| trial.arguments.get(at).and_then(Option::as_deref));
    let arguments = function.arguments().iter().zip(given).enumerate();
    let arguments = arguments.map(|(at, (value, given))| argument(&machine, function, (at, value), given, &mut random));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    machine.device.borrow_mut().arguments.clone_from(&arguments);
    let main = machine.spawn(Frame::root(scope, function), Job::Function(function, arguments.clone()));
    let is_cut_short = machine.run_until(&main)?;

    let results = main.results.borrow().clone();
    let elements = |value: &Val, ty: &Value| match value {
        Val::Known(Known::View(buffer, view)) => {
            buffer.read(view).into_iter().map(|it| number(it, buffer.scalar)).collect()
        }
        Val::Known(Known::Scalar(bits)) => Vec::from_iter(ty.ty().scalar.map(|ty| number(*bits, ty))),
        _ => Vec::new(),
    };
    let returned = function
        .blocks()
        .flat_map(|block| block.ops.last())
        .find(|op| op.is("func.return"))
        .map_or(&[][..], |it| &it.operands);
    let wanted = |values: &[Val], types: &[Value]| {
        values.iter().zip(types).filter(|_| !trial.is_dry).map(|it| elements(it.0, it.1)).collect()
    };
    let findings = machine.findings.take();
    let execution = Execution {
        function: function.symbol().unwrap_or_default().into(),
        arguments: wanted(&arguments, function.arguments()),
        results: wanted(results.as_deref().unwrap_or_default(), returned),
        cycles: main.time(),
        is_finished: results.is_some(),
        deadlock: (results.is_none() && !is_cut_short).then(|| machine.explain_stall(&main)),
        races: findings.races.into_values().collect(),
        uninitialised: findings.uninitialised.into_values().collect(),
        leftovers: if results.is_some() { machine.leftovers() } else { Vec::new() },
    };
    machine.dismantle();
    Ok(execution)
}

fn number(bits: u64, ty: Scalar) -> Number {
    if let Scalar::Int(_) = ty { Number::Integer(bits as i64) } else { Number::Float(f64::from_bits(bits)) }
}

fn argument<'m>(
    machine: &Machine<'m>,
    function: &'m Op,
    (position, value): (usize, &Value),
    given: Option<&[Number]>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<Val<'m>, Error> {
    let unknown = || function.unsupported(format!("an argument of the type `{}`", value.ty().text));
    let (ty, extents) = match value.memref() {
        Some(memref) => memref.scalar().zip(memref.extents()).filter(|_| !memref.has_layout).ok_or_else(unknown)?,
        None => (value.ty().scalar.ok_or_else(unknown)?, Vec::new()),
    };
    let (view, name) = (Pattern::dense(&extents), format!("argument {position}"));
    let buffer = Buffer::new(function, name.clone(), ty, view.len(), true)?;
    let bits = |number: Number| match (number, ty) {
        (Number::Integer(number), Scalar::Int(bits)) => wrapped(number, bits),
        (Number::Integer(number), _) => from_float(number as f64, ty),
        (Number::Float(number), _) => from_float(number, ty),
    };
    let data = match given {
        Some(given) if given.len() as i64 != view.len() => {
            return Err(function.invalid(format!(
                "{name} has {} elements, and the data has {} for it",
                view.len(),
                given.len()
            )));
        }
        Some(given) => Vec::from_iter(given.iter().copied().map(bits)),
        None if value.memref().is_none() => vec![bits(Number::Integer(random.random_range(1..=3)))],
        None if machine.trial.is_dry => return Ok(Val::Known(Known::View(Rc::new(buffer), view))),
        None => (0..view.len()).map(|_| bits(Number::Integer(random.random_range(-3..=3)))).collect(),
    };
    buffer.write(&view, &data);
    Ok(Val::Known(if value.memref().is_some() { Known::View(Rc::new(buffer), view) } else { Known::Scalar(data[0]) }))
}

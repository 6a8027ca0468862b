//! A kernel that has been lowered, and the other graphs that can be made of it.

use std::path::Path;
use std::sync::Arc;

use loom_model::dataflow::{Binary, Factors, Op, Parameter, Type};
use loom_model::{Dataflow, Error, Id, Place};

use crate::llvm::Launcher;
use crate::mlir::{self, Read};
use crate::structured::{Aliasing, Banks, Def, Function, LONG_RUN, LoopId, StreamPort};
use crate::{Pragmas, Target, Wish};

/// No graph with more values than this is made by copying loops.
const MOST_VALUES: usize = 50_000;

#[derive(Clone)]
pub struct Lowered {
    /// Structured MLIR, in stock dialects.
    pub structured: String,
    /// The same with its source positions, which [`Lowered::parse`] reads.
    pub located: String,
    /// With each loop as the source has it.
    pub graph: Dataflow,
    pub loops: Vec<SourceLoop>,
    pub targets: Vec<Target>,
    pub place: Option<Place>,
    /// The pragmas on arrays that have been declined.
    pub remarks: Vec<Error>,
    pub(crate) launcher: Option<Launcher>,
    read: Arc<Read>,
    ordered: Arc<Function>,
    /// On a system, how many cores share it.
    cores: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct SourceLoop {
    pub pragmas: Pragmas,
    pub place: Option<Place>,
    pub is_outermost: bool,
    pub is_innermost: bool,
    /// Whether it has a floating-point total that may be regrouped.
    pub may_regroup: bool,
}

/// What is to be made of one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Treatment {
    pub factors: Factors,
    pub is_interleaved: bool,
    /// For each array that it accesses, in place of any pragma's.
    pub banks: Option<u32>,
    /// Whether it is to be weighed as a long one, so that graphs with any factors can be compared.
    pub is_weighed: bool,
}

/// A loop in which banks are known to be disputed, and the array.
pub type BankConflict = (Option<Place>, String);

fn ordered(read: &Read, restricted: &[u32], remarks: &mut Vec<Error>) -> Function {
    let mut function = read.function.clone();
    restricted.iter().for_each(|&it| function.parameters[it as usize].1 = Aliasing::Restrict);
    function.forget_shared_locals();
    function.widen_counters();
    function.promote_to_registers();
    function.order_memory();
    function.forget_unused();
    function.derive_from_counters();
    function.forget_unused();
    function.gather_reductions();
    function.forget_unused();
    let mut decline = |function: &Function, pragma: &str, array: u32, why: &str| {
        let name = &function.parameters[array as usize].0.name;
        remarks.push(Error::invalid(format!("{pragma} on `{name}` is declined: {why}")).at(read.place.clone()));
    };
    for &array in &read.streams {
        function.stream(array, &read.streams).unwrap_or_else(|why| decline(&function, "LOOM_STREAM", array, why));
    }
    for &(array, banks) in &read.banks {
        function.bank(array, banks);
        if banks.is_block && banks.size.is_none() {
            decline(&function, "`block`", array, "its size is not known, so its banks are cyclic");
        }
    }
    function
}

impl Lowered {
    pub(crate) fn new(read: Read, structured: String, located: String) -> Self {
        let mut remarks = Vec::new();
        let function = ordered(&read, &[], &mut remarks);
        let parent = |id| function.loops_around(function.around(id)).next();
        let describe = |id: LoopId| SourceLoop {
            pragmas: function.loops[id].pragmas.clone(),
            place: function.loops[id].place.clone(),
            is_outermost: parent(id).is_none(),
            is_innermost: function.loops.ids().all(|inner| parent(inner) != Some(id)),
            may_regroup: function.values.iter().any(|it| {
                it.may_regroup
                    && matches!(it.def, Def::Compute { op: Op::Binary(..), .. })
                    && function.loops_around(it.region).next() == Some(id)
            }),
        };
        let (graph, loops) = (crate::lower::lower(&function), function.loops.ids().map(describe).collect());
        let (targets, place) = (read.targets.clone(), read.place.clone());
        Self {
            structured,
            located,
            graph,
            loops,
            targets,
            place,
            remarks,
            launcher: None,
            read: read.into(),
            ordered: function.into(),
            cores: None,
        }
    }

    pub(crate) fn launched_by(self, launcher: Launcher) -> Self {
        Self { launcher: Some(launcher.streaming(&self.ordered.streamed, self.graph.parameters.len())), ..self }
    }

    /// Positions in parsed text have no file name.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        let of_loops = self.loops.iter_mut().map(|it| &mut it.place);
        let places = of_loops.chain(self.remarks.iter_mut().map(|it| &mut it.place)).chain([&mut self.place]).flatten();
        places.filter(|it| it.file == Path::new("-")).for_each(|it| it.file = path.into());
        self
    }

    /// Errors are blamed on `path`.
    pub fn parse(path: &Path, located: &str) -> Result<Self, Error> {
        mlir::read_located(path, located)
    }

    /// Why a loop cannot be treated so, if it cannot.
    pub fn obstacle(&self, number: usize, treatment: Treatment) -> Option<String> {
        let (mut function, of) = ((*self.ordered).clone(), LoopId::new(number));
        function.loops[of].pragmas.is_interleaved = Some(treatment.is_interleaved);
        (treatment.factors != Factors::NONE).then(|| function.spread(of, treatment.factors).err())?
    }

    /// The graph with a treatment for each loop. None if a treatment is not possible, or makes the graph vast.
    pub fn treated(&self, treatments: &[Treatment]) -> Option<(Dataflow, Vec<BankConflict>)> {
        let mut function = (*self.ordered).clone();
        // Inner loops come later, and are copied with what has been made of them.
        for (number, treatment) in treatments.iter().enumerate().rev() {
            let (of, Factors { parallel, unroll }) = (LoopId::new(number), treatment.factors);
            for (array, count) in function.arrays_in(of).into_iter().filter_map(|it| Some((it, treatment.banks?))) {
                function.bank(array, Banks { count: count.into(), is_block: false, size: None });
            }
            let it = &mut function.loops[of];
            (it.pragmas.is_interleaved, it.stated_trips) =
                (Some(treatment.is_interleaved), it.stated_trips.or(treatment.is_weighed.then_some(LONG_RUN)));
            if treatment.factors != Factors::NONE {
                let size = function.values.ids().filter(|&it| !function.is_invariant(it, of)).count();
                (size.checked_mul(parallel as usize)?.checked_mul(unroll as usize)? <= MOST_VALUES).then_some(())?;
                function.spread(of, treatment.factors).ok()?;
            }
        }
        let mut graph = crate::lower::lower(&function);
        if treatments.iter().any(|it| it.factors != Factors::NONE) {
            graph.factors = treatments.iter().map(|it| it.factors).collect();
        }
        let disputed = |(array, it): (u32, &Parameter)| {
            Some((function.loops[function.bank_conflict(array)?].place.clone(), it.name.clone()))
        };
        let conflicts = (0..).zip(&graph.parameters).filter_map(disputed).collect();
        Some((graph, conflicts))
    }

    /// The kernel as each of some cores of a system runs it, and the op that joins their results if they differ. With several,
    /// it takes one more argument: which of them it is. An error says why it cannot have so many.
    pub fn shared_among(&self, cores: u32) -> Result<(Self, Option<(Binary, Type)>), String> {
        let mut function = (*self.ordered).clone();
        let join = function.share(cores)?;
        Ok((
            Self {
                graph: crate::lower::lower(&function),
                ordered: function.into(),
                cores: Some(cores),
                ..self.clone()
            },
            join,
        ))
    }

    /// Whether a parameter has `LOOM_STREAM`.
    pub fn streams(&self, parameter: u32) -> bool {
        self.read.streams.contains(&parameter)
    }

    /// An error says why the parameter cannot be the end of a channel, in words that follow its name.
    pub fn port(&self, parameter: u32) -> Result<StreamPort, &'static str> {
        self.ordered.port(parameter)
    }

    /// The graph with the factors that pragmas state, where they are safe, whatever fabric there may be.
    pub(crate) fn as_asked(&self) -> Dataflow {
        let factor = |wish| if let Wish::Factor(factor) = wish { factor } else { 1 };
        let treatment = |(number, SourceLoop { pragmas, .. }): (usize, &SourceLoop)| {
            let factors = Factors { parallel: factor(pragmas.parallel), unroll: factor(pragmas.unroll) };
            let asked = Treatment {
                factors,
                is_interleaved: pragmas.is_interleaved == Some(true),
                banks: None,
                is_weighed: false,
            };
            if self.obstacle(number, asked).is_none() { asked } else { Treatment { factors: Factors::NONE, ..asked } }
        };
        let treatments = Vec::from_iter(self.loops.iter().enumerate().map(treatment));
        self.treated(&treatments).map_or_else(|| self.graph.clone(), |it| it.0)
    }

    /// The pointer parameters that may overlap others, if a loop waits for memory from one iteration to the next.
    pub fn suspect_pointers(&self) -> Vec<u32> {
        let waits = self.ordered.values.iter().any(|it| it.ty == Type::None && matches!(it.def, Def::Carried { .. }));
        let pointers = (0..).zip(&self.ordered.parameters).filter(|(_, (it, _))| waits && it.ty == Type::Ptr);
        let (plain, others): (Vec<_>, Vec<_>) = pointers.partition(|(_, it)| it.1 == Aliasing::Any);
        let has_rival = plain.len() > 1 || others.iter().any(|(_, it)| it.1 == Aliasing::Global);
        plain.into_iter().filter(|_| has_rival).map(|(index, _)| index).collect()
    }

    /// What `graph` would be if these parameters were `restrict`.
    pub fn restricting(&self, parameters: &[u32]) -> Dataflow {
        let mut function = ordered(&self.read, parameters, &mut Vec::new());
        self.cores.inspect(|&cores| _ = function.share(cores));
        crate::lower::lower(&function)
    }
}

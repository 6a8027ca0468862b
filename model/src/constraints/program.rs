//! What selectors select in a graph: ops, nets, loops and arrays.

use std::cell::OnceCell;

use super::names::Names;
use super::selector::{Line, NetSelector, Nets, OpSelector, Ops, Selector, Term, intersection};
use crate::dataflow::{LoopId, Op, SourceLine};
use crate::problem::{NetId, TaskId};
use crate::toml_source::Source;
use crate::{Dataflow, Error, Id, IdVec, Problem};

/// What errors call the graph. A program may have several kernels.
fn owner(graph: &Dataflow) -> String {
    if graph.is_bare() { "the graph".into() } else { format!("the kernel `{}`", graph.name) }
}

pub(super) struct Program<'a> {
    pub(super) source: &'a Source,
    pub(super) graph: &'a Dataflow,
    pub(super) names: Names<'a, TaskId>,
    opcodes: Names<'a, TaskId>,
    lines: Names<'a, TaskId>,
    accesses: Names<'a, TaskId>,
    loops: Names<'a, LoopId>,
    nets: OnceCell<Names<'a, NetId>>,
}

impl<'a> Program<'a> {
    pub(super) fn new(source: &'a Source, graph: &'a Dataflow) -> Self {
        let nodes = || graph.nodes.entries().map(|(id, node)| (node, TaskId::new(id.index())));
        let opcodes = nodes().flat_map(|(node, id)| {
            let own = (node.op != Op::Opaque).then(|| [node.op.opcode().into(), node.op.to_string()]);
            own.into_iter().flatten().chain(node.label.clone()).map(move |it| (it.to_lowercase(), id))
        });
        let lines = nodes().flat_map(|(node, id)| spellings(&node.source).map(move |it| (it, id)));
        let accesses = nodes().filter_map(|(node, id)| Some((&graph.parameters.get(node.array? as usize)?.name, id)));
        let loops = graph
            .loops
            .entries()
            .flat_map(|(id, it)| it.label.clone().into_iter().chain(spellings(&it.source)).map(move |name| (name, id)));
        let owner = &owner(graph);
        Self {
            source,
            graph,
            names: Names::new(owner, "op", nodes().map(|(node, id)| (&node.name, id))),
            opcodes: Names::new(owner, "opcode", opcodes),
            lines: Names::new(owner, "op at line", lines),
            accesses: Names::new(owner, "access to an array", accesses),
            loops: Names::new(owner, "loop", loops),
            nets: OnceCell::new(),
        }
    }

    pub(super) fn ops(&self, selector: &OpSelector) -> Result<Vec<TaskId>, Error> {
        selector.select(self.source, |term| self.ops_of(term))
    }

    pub(super) fn ops_of(&self, term: &Term<Ops>) -> Result<Vec<TaskId>, Error> {
        let Ops { name, opcode, line, in_loop, array } = match term {
            Term::Name(name) => return self.names.find(name),
            Term::Table(table) => &**table,
        };
        let parts = [
            name.as_ref().map(|it| self.names.select(self.source, it)),
            opcode.as_ref().map(|it| it.select(self.source, |opcode| self.opcodes.find(&opcode.to_lowercase()))),
            line.as_ref().map(|it| it.select(self.source, |line| self.lines.find(&line.name()))),
            in_loop.as_ref().map(|it| Ok(self.ops_within(&self.loops(it)?))),
            array.as_ref().map(|it| self.accesses.select(self.source, it)),
        ];
        intersection("op", parts)
    }

    fn ops_within(&self, loops: &[LoopId]) -> Vec<TaskId> {
        let around = |id| std::iter::successors(id, |&id| self.graph.loops[id].parent);
        let within = self.graph.nodes.entries().filter(|(_, node)| around(node.in_loop).any(|it| loops.contains(&it)));
        within.map(|(id, _)| TaskId::new(id.index())).collect()
    }

    pub(super) fn loops(&self, selector: &Selector<Line>) -> Result<Vec<LoopId>, Error> {
        selector.select(self.source, |it| self.loops.find(&it.name()))
    }

    /// The innermost loops of the greatest weight.
    pub(super) fn hottest_loops(&self) -> Vec<Option<LoopId>> {
        let innermost = Vec::from_iter(crate::timing::loops(self.graph).into_iter().filter(|it| it.is_innermost));
        let greatest = innermost.iter().map(|it| it.weight).fold(0.0, f64::max);
        innermost.iter().filter(|it| it.weight == greatest).map(|it| it.id).collect()
    }

    /// `problem` is the graph's lowering.
    pub(super) fn nets(&self, problem: &'a Problem, selector: &NetSelector) -> Result<Vec<NetId>, Error> {
        let nets: &IdVec<_, _> = &problem.nets;
        let names = self
            .nets
            .get_or_init(|| Names::new(&owner(self.graph), "net", nets.entries().map(|(id, it)| (&it.name, id))));
        selector.select(self.source, |term| {
            let Nets { name, from, to } = match term {
                Term::Name(name) => return names.find(name),
                Term::Table(table) => &**table,
            };
            let meeting = |ops: &OpSelector, is_source: bool| {
                let ops = self.ops(ops)?;
                let meets = |&id: &NetId| {
                    let ends = if is_source { std::slice::from_ref(&nets[id].source) } else { &nets[id].sinks };
                    ends.iter().any(|end| ops.binary_search(&end.task).is_ok())
                };
                Ok(nets.ids().filter(meets).collect())
            };
            let name = name.as_ref().map(|it| names.select(self.source, it));
            intersection(
                "net",
                [name, from.as_ref().map(|it| meeting(it, true)), to.as_ref().map(|it| meeting(it, false))],
            )
        })
    }

    /// Parameters, by their position.
    pub(super) fn arrays(&self, selector: &Selector<String>) -> Result<Vec<u32>, Error> {
        let names = Names::new(&owner(self.graph), "local array", local_arrays(self.graph));
        selector.select(self.source, |name| {
            names.find(name).map_err(|error| match self.graph.parameters.iter().any(|it| it.name == *name) {
                true => error.help("only an array that the kernel declares, and alone gives that name, can be moved"),
                false => error,
            })
        })
    }
}

/// The arrays that a mapping can put in a local memory. It could not tell two of one name apart.
pub(super) fn local_arrays(graph: &Dataflow) -> impl Iterator<Item = (&String, u32)> {
    let is_unique = |name: &String| graph.parameters.iter().filter(|it| it.name == *name).count() == 1;
    let local = graph.parameters.iter().zip(0..).filter(move |(it, _)| it.local_bytes.is_some() && is_unique(&it.name));
    local.map(|(it, position)| (&it.name, position))
}

fn spellings(line: &Option<SourceLine>) -> impl Iterator<Item = String> {
    line.iter().flat_map(|line| [line.1.to_string(), line.to_string()])
}

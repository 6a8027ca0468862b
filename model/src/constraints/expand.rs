//! `expand` clauses. They choose the graph that is mapped, so their names outlive the ops that had them.
//!
//! The ops that stand in for one are named after it, as `stream_i_add` is after `stream_i`.

use indexmap::IndexSet;

use super::ConstraintSet;
use super::clause::{Clause, Demand};
use super::names::{abridged, is_glob};
use super::program::Program;
use super::selector::{OpSelector, Ops, Term};
use crate::dataflow::NodeId;
use crate::{Dataflow, Error, Id};

impl ConstraintSet {
    /// The ops that the set has `graph` expand, in order, less those in its `surplus` already.
    ///
    /// A plain name may be that of an op which only an earlier expansion makes.
    #[doc(hidden)]
    pub fn expansions(&self, graph: &Dataflow) -> Result<Vec<String>, Error> {
        self.expansions_by(graph, |_| true)
    }

    /// Those that clauses with no weight demand.
    #[doc(hidden)]
    pub fn hard_expansions(&self, graph: &Dataflow) -> Result<Vec<String>, Error> {
        self.expansions_by(graph, |clause| clause.weight.is_none())
    }

    fn expansions_by(&self, graph: &Dataflow, is_meant: fn(&Clause) -> bool) -> Result<Vec<String>, Error> {
        let clauses = self.clauses_for(&graph.name).map(|(_, clause)| clause).filter(|clause| is_meant(clause));
        let mut selectors = clauses.filter_map(expanded_by).peekable();
        if selectors.peek().is_none() {
            return Ok(Vec::new());
        }
        let (program, mut names) = (Program::new(&self.source, graph), IndexSet::new());
        for (offset, term) in selectors.flat_map(OpSelector::items) {
            let is_to_come = |name| graph.nodes.iter().any(|node| stems_from(name, &node.name));
            match (program.left_of(term), term) {
                (Ok(left), _) => names.extend(left),
                (Err(_), Term::Name(name)) if !is_glob(name) && is_to_come(name) => _ = names.insert(name.clone()),
                (Err(error), _) => return Err(error.at(self.source.place(offset))),
            }
        }
        Ok(names.into_iter().collect())
    }

    /// The `expand` clauses that a mapped graph does not meet, each with its weight and how things stand.
    #[doc(hidden)]
    pub fn unmet_expansions(&self, graph: &Dataflow) -> Result<Vec<(String, Option<u32>, String)>, Error> {
        let (program, mut unmet) = (Program::new(&self.source, graph), Vec::new());
        for (id, clause) in self.clauses_for(&graph.name) {
            let left = expanded_by(clause).map_or(Ok(Vec::new()), |it| program.unexpanded(it))?;
            if !left.is_empty() {
                unmet.push((self.name(id), clause.weight, format!("the graph still has {}", abridged(&left))));
            }
        }
        Ok(unmet)
    }
}

impl Program<'_> {
    /// The ops that a selector has yet to expand.
    pub(super) fn unexpanded(&self, selector: &OpSelector) -> Result<Vec<String>, Error> {
        selector.select(self.source, |term| self.left_of(term))
    }

    fn left_of(&self, term: &Term<Ops>) -> Result<Vec<String>, Error> {
        let Dataflow { nodes, surplus, origin, .. } = self.graph;
        let plain =
            if let Term::Name(name) = term { Some(name).filter(|it| !is_glob(it) || self.names.has(it)) } else { None };
        // Without a record, as when the fabric lacks the op, only its stand-ins tell of it.
        let was_expanded = |name: &String| {
            surplus.contains(name) || origin.is_some() && nodes.iter().any(|node| stems_from(&node.name, name))
        };
        match self.ops_of(term) {
            Ok(ops) => {
                let names = ops.into_iter().map(|op| &nodes[NodeId::new(op.index())].name);
                let is_stand_in = |name| plain.is_none() && surplus.iter().any(|old| stems_from(name, old));
                Ok(names.filter(|&name| !surplus.contains(name) && !is_stand_in(name)).cloned().collect())
            }
            Err(_) if plain.map_or(origin.is_some(), was_expanded) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}

fn expanded_by(clause: &Clause) -> Option<&OpSelector> {
    if let Demand::Expand(expand) = &clause.demand { Some(&expand.op) } else { None }
}

fn stems_from(name: &str, old: &str) -> bool {
    name.strip_prefix(old).is_some_and(|rest| rest.starts_with('_'))
}

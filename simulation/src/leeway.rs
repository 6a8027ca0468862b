//! Which floating-point results count as equal to the native ones, though their bits differ.

use std::collections::BTreeMap;

use loom_model::dataflow::{NodeId, Type};
use loom_model::{Dataflow, Id};

use crate::Fault;
use crate::arithmetic::widened;
use crate::network::ActorId;

/// The share of the greatest magnitude by which the results of a reordered reduction may differ.
pub const F32_TOLERANCE: f64 = 1e-3;
const F64_TOLERANCE: f64 = 1e-9;

/// Any NaN equals any other. After a reduction has been reordered, near numbers are equal too.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leeway {
    /// What makes the terms and the partial results of such reductions.
    watched: BTreeMap<ActorId, Type>,
    /// The greatest finite magnitude among those, in this launch. A sum that cancels has errors of that order.
    scale: f64,
}

impl Leeway {
    pub(crate) fn of(graph: &Dataflow) -> Self {
        let steps = graph.nodes.entries().filter(|(_, node)| node.reordered);
        let nodes = steps.flat_map(|(id, it)| it.operands.iter().filter_map(|it| Some(it.port()?.0)).chain([id]));
        let typed = |node: NodeId| Some((ActorId::new(node.index()), graph.nodes[node].op.results().first()?.0));
        Self { watched: nodes.filter_map(typed).filter(|(_, ty)| ty.is_float()).collect(), scale: 0.0 }
    }

    /// For a program whose C library is not the engine's.
    pub(crate) fn of_another_library(graph: &Dataflow) -> Self {
        let calls = graph.nodes.entries().filter(|(_, node)| node.op.is_loosely_rounded());
        let mut leeway = Self::of(graph);
        leeway.watched.extend(calls.map(|(id, node)| (ActorId::new(id.index()), node.op.results()[0].0)));
        leeway
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.watched.is_empty()
    }

    pub(crate) fn reset(&mut self) {
        self.scale = 0.0;
    }

    pub(crate) fn watch(&mut self, actor: ActorId, value: Option<u64>) {
        let seen = self.watched.get(&actor).zip(value).map(|(&ty, bits)| widened(ty, bits).abs());
        self.scale = self.scale.max(seen.filter(|it| it.is_finite()).unwrap_or(0.0));
    }

    /// Allows what another does too.
    pub(crate) fn widen(&mut self, other: &Self) {
        self.watched.extend(&other.watched);
        self.scale = self.scale.max(other.scale);
    }

    pub(crate) fn check_result(&self, ty: Type, simulated: u64, native: u64) -> Result<(), Fault> {
        match simulated == native || self.excuses(ty, simulated, native) {
            true => Ok(()),
            false => {
                Err(Fault::Mismatch(format!("it returned {ty} {simulated:#x}, and the native kernel {native:#x}")))
            }
        }
    }

    /// Whether two results are equal with no leeway but that for NaNs.
    pub(crate) fn are_same(ty: Type, one: u64, other: u64) -> bool {
        ty.truncate(one) == ty.truncate(other) || Self::default().excuses(ty, one, other)
    }

    pub(crate) fn excuses(&self, ty: Type, simulated: u64, native: u64) -> bool {
        let (a, b) = (widened(ty, simulated), widened(ty, native));
        let tolerance = if ty == Type::F64 { F64_TOLERANCE } else { F32_TOLERANCE };
        let allowed = tolerance * self.scale.max(a.abs().min(b.abs()));
        ty.is_float()
            && (a.is_nan() && b.is_nan() || !self.is_exact() && allowed.is_finite() && (a - b).abs() <= allowed)
    }
}

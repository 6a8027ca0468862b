//! What an op reads and writes, and so which ops have to keep their order. A function's arguments are taken not to overlap.

use loom_model::tiles::Direction;
use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::ops::{HERD, PUT};
use crate::tiles::ir::{Op, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Buffer(Value),
    /// One end of a channel: that of its puts, or that of its gets.
    Channel(String, bool),
    /// The cores of the herds with this name.
    Cores(String),
    Anything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub(crate) resource: Resource,
    pub(crate) writes: bool,
    /// The lowest and the highest element, or lane, if they are known.
    pub(crate) span: Option<(i64, i64)>,
}

impl Effect {
    pub(crate) const ANY: Self = Self { resource: Resource::Anything, writes: true, span: None };

    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let overlap = self.span.zip(other.span).is_none_or(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
        let is_vague = [self, other].iter().any(|it| it.resource == Resource::Anything);
        (self.writes || other.writes) && (is_vague || self.resource == other.resource && overlap)
    }

    /// Whether whatever conflicts with `other` conflicts with this too.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.writes && self.resource == other.resource && (self.span.is_none() || self.span == other.span)
    }
}

/// Those of an op and of all in it, but for those on buffers that live only inside it.
pub(crate) fn effects(op: &Op, facts: &Facts) -> Vec<Effect> {
    let handed_out = FxHashSet::from_iter(op.results.iter().filter_map(|it| facts.root(it)));
    let own = FxHashSet::from_iter(op.walk().skip(1).flat_map(|op| &op.results).filter(|it| !handed_out.contains(it)));
    let mut all = Vec::new();
    for effect in op.walk().flat_map(|op| own_effects(op, facts)) {
        let is_inner = matches!(&effect.resource, Resource::Buffer(root) if own.contains(root));
        all.extend((!is_inner && !all.contains(&effect)).then_some(effect));
    }
    all
}

pub(crate) fn own_effects(op: &Op, facts: &Facts) -> Vec<Effect> {
    let on = |memref: &Value, writes, span| Effect {
        resource: facts.root(memref).cloned().map_or(Resource::Anything, Resource::Buffer),
        writes,
        span,
    };
    if let Some(transfer) = op.transfer() {
        let sides = transfer
            .sides()
            .map(|(way, it)| on(&it.memref, way == Direction::Receive, facts.pattern(it).map(|it| it.span())));
        let channel = transfer.channel.as_ref().map(|(name, indices)| {
            let lane =
                facts.numbers(indices).map(|it| it.iter().rev().fold(0_i64, |all, &at| (all << 12).wrapping_add(at)));
            Effect {
                resource: Resource::Channel(name.clone(), op.is(PUT)),
                writes: true,
                span: lane.map(|it| (it, it)),
            }
        });
        return sides.chain(channel).collect();
    }
    let inputs = match op.name.split_once('.') {
        _ if op.is(HERD) => {
            return Vec::from_iter(
                op.symbol().map(|it| Effect { resource: Resource::Cores(it.into()), ..Effect::ANY }),
            );
        }
        _ if op.is_pure() || op.is_terminator() || op.takes_tokens() => return Vec::new(),
        Some(("scf", _) | ("affine", "for" | "if" | "parallel")) => return Vec::new(),
        Some(("func", "call")) if facts.uses_channels(op) => return vec![Effect::ANY],
        Some(("memref" | "affine" | "vector", "load" | "transfer_read")) => usize::MAX,
        Some(("memref", "copy")) => 1,
        Some(("linalg", _)) => {
            op.integers("operandSegmentSizes").and_then(|it| Some(*it.first()? as usize)).unwrap_or(0)
        }
        _ => 0,
    };
    let memrefs = op.operands.iter().chain(&op.results).enumerate().filter(|(_, it)| it.memref().is_some());
    memrefs.map(|(position, memref)| on(memref, position >= inputs, None)).collect()
}

/// Whether an op, or any in it, reads or writes a buffer.
pub(crate) fn touches(op: &Op, root: &Value, facts: &Facts) -> bool {
    let is_on_it = |it: &Effect| it.resource == Resource::Anything || it.resource == Resource::Buffer(root.clone());
    op.walk().any(|op| own_effects(op, facts).iter().any(is_on_it))
}

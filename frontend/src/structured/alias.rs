//! Alias classes: accesses in different classes need no order between them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use loom_model::dataflow::{Cast, Immediate, Op, Type};
use petgraph::unionfind::UnionFind;

use super::linear::Footprint;
use super::{Aliasing, Def, Function, ValueId};

pub(super) struct Access {
    pub(super) class: usize,
    pub(super) writes: bool,
    pub(super) footprint: Footprint,
    origins: BTreeSet<Origin>,
}

/// What a pointer may be derived from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Parameter(usize),
    /// Memory, or an integer.
    Unknown,
}

pub(super) struct Accesses {
    pub(super) all: BTreeMap<ValueId, Access>,
    aliasing: Vec<Aliasing>,
    /// Origins that were stored or turned into integers, so that a pointer of unknown origin may be one of them.
    escaped: BTreeSet<Origin>,
}

impl Accesses {
    pub(super) fn of(function: &Function) -> Self {
        let (mut all, mut escaped) = (BTreeMap::new(), BTreeSet::new());
        for value in function.values.ids() {
            let Some((op, operands)) = function.computed(value) else { continue };
            if let Op::Load(ty) | Op::Store(ty) = op {
                let (footprint, origins) =
                    (Footprint::of(function, operands[0], ty.bytes()), origins(function, operands[0]));
                all.insert(value, Access { class: 0, writes: op == Op::Store(ty), footprint, origins });
            }
            if let Op::Store(Type::Ptr) | Op::Cast(Cast::Bits, Type::Ptr, _) = op {
                escaped.extend(origins(function, operands[usize::from(op == Op::Store(Type::Ptr))]));
            }
        }
        let mut accesses = Self { all, aliasing: function.parameters.iter().map(|&(_, it)| it).collect(), escaped };

        let mut classes = UnionFind::new(accesses.all.len());
        for (first, a) in accesses.all.values().enumerate() {
            for (second, _) in
                accesses.all.values().enumerate().take(first).filter(|(_, b)| accesses.may_conflict(a, b))
            {
                classes.union(first, second);
            }
        }
        accesses.all.values_mut().zip(classes.into_labeling()).for_each(|(access, class)| access.class = class);
        accesses
    }

    /// Whether one of them writes, and they may be in the same object.
    pub(super) fn may_conflict(&self, a: &Access, b: &Access) -> bool {
        (a.writes || b.writes) && a.origins.iter().any(|&a| b.origins.iter().any(|&b| self.may_overlap(a, b)))
    }

    fn may_overlap(&self, a: Origin, b: Origin) -> bool {
        match (a.min(b), a.max(b)) {
            (Origin::Parameter(a), Origin::Parameter(b)) if a != b => matches!(
                (self.aliasing[a], self.aliasing[b]),
                (Aliasing::Any, Aliasing::Any | Aliasing::Global) | (Aliasing::Global, Aliasing::Any)
            ),
            (known @ Origin::Parameter(index), Origin::Unknown) => {
                self.aliasing[index] != Aliasing::Restrict || self.escaped.contains(&known)
            }
            _ => true,
        }
    }
}

fn origins(function: &Function, pointer: ValueId) -> BTreeSet<Origin> {
    let (mut found, mut seen, mut open) = (BTreeSet::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = open.pop() {
        match function.values[value].def {
            _ if !seen.insert(value) => {}
            Def::Immediate(Immediate::Literal(0)) => {}
            Def::Immediate(Immediate::Argument(index)) => found.extend([Origin::Parameter(index as usize)]),
            Def::Compute { op: Op::Address { .. }, ref operands, .. } => open.push(operands[0]),
            Def::Compute { op: Op::Select(_), ref operands, .. } => open.extend(&operands[1..]),
            Def::Merge { .. } | Def::Carried { .. } | Def::Exit { .. } => open.extend(function.inputs(value)),
            _ => found.extend([Origin::Unknown]),
        }
    }
    found
}

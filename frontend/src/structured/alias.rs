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
        let (mut all, escaped) = (BTreeMap::new(), escaped(function));
        for value in function.values.ids() {
            let Some((op, operands)) = function.computed(value) else { continue };
            if let Op::Load(ty) | Op::Store(ty) = op {
                let (footprint, origins) =
                    (Footprint::of(function, operands[0], ty.bytes()), origins(function, operands[0]));
                all.insert(value, Access { class: 0, writes: op == Op::Store(ty), footprint, origins });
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

    /// Notes that an access has given way to another, of the same bytes.
    pub(super) fn rename(&mut self, old: ValueId, new: ValueId) {
        let access = self.all.remove(&old);
        self.all.extend(access.map(|access| (new, access)));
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

impl Function {
    /// The one parameter that the address of a load or a store derives from.
    pub(crate) fn array(&self, access: ValueId) -> Option<u32> {
        match Vec::from_iter(origins(self, self.address(access)?))[..] {
            [Origin::Parameter(index)] => Some(index as u32),
            _ => None,
        }
    }

    /// Takes the size from each local array that more can reach than the accesses which have it as their `array`.
    pub(crate) fn forget_shared_locals(&mut self) {
        let reached = self.values.ids().filter_map(|value| self.address(value)).map(|address| origins(self, address));
        let returned = self.result.filter(|&it| self.values[it].ty == Type::Ptr).map(|pointer| origins(self, pointer));
        let shared = reached.filter(|origins| origins.len() > 1).chain(returned).chain([escaped(self)]);
        for origin in BTreeSet::from_iter(shared.flatten()) {
            if let Origin::Parameter(index) = origin {
                self.parameters[index].0.local_bytes = None;
            }
        }
    }

    /// The address of a load or a store.
    pub(crate) fn address(&self, access: ValueId) -> Option<ValueId> {
        match self.computed(access)? {
            (Op::Load(_) | Op::Store(_), operands) => Some(operands[0]),
            _ => None,
        }
    }
}

fn escaped(function: &Function) -> BTreeSet<Origin> {
    let pointers = function.values.ids().filter_map(|value| match function.computed(value)? {
        (Op::Store(Type::Ptr), &[_, pointer, _]) | (Op::Cast(Cast::Bits, Type::Ptr, _), &[pointer]) => Some(pointer),
        _ => None,
    });
    pointers.flat_map(|pointer| origins(function, pointer)).collect()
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

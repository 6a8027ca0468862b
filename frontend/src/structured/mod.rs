//! Gated SSA: a structured function as values that each belong to a region.
//!
//! A region is a *rate*: everything in it happens equally often. The root runs once a launch. An arm runs when its
//! parent does and a condition has one value. A loop's header runs once more than its body, which is an arm of it.
//! Equal arms are one region, so that branches on the same condition share their steering.

mod alias;
mod banks;
mod combiners;
mod copy;
mod counted;
mod dependence;
mod followers;
mod linear;
mod narrow;
mod order;
mod ports;
mod promote;
mod recount;
mod reductions;
mod regions;
mod rewrite;
mod share;
mod spread;
mod streams;
mod tokens;
mod uses;

use std::collections::HashMap;

use loom_model::dataflow::{Immediate, Op, Parameter, SourceLine, Type};
use loom_model::{IdVec, Place};

pub(crate) use self::banks::{Banks, banking};
pub(crate) use self::counted::{Counter, Step};
pub use self::ports::StreamPort;
pub(crate) use self::spread::LONG_RUN;
use crate::Pragmas;

loom_model::ids! {
    pub(crate) ValueId;
    pub(crate) RegionId;
    pub(crate) LoopId;
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) parameters: Vec<(Parameter, Aliasing)>,
    pub(crate) values: IdVec<ValueId, Value>,
    pub(crate) regions: IdVec<RegionId, Region>,
    pub(crate) loops: IdVec<LoopId, Loop>,
    /// What the function does to memory, in program order. [`Function::order_memory`] turns it into `done`.
    pub(crate) effects: Vec<Effect>,
    /// A token that follows every store.
    pub(crate) done: Option<ValueId>,
    pub(crate) result: Option<ValueId>,
    /// The source of the values that are being added.
    pub(crate) line: Option<SourceLine>,
    /// Whether a floating-point reduction has been put in another order.
    pub(crate) is_reordered: bool,
    /// The parameters whose arrays have become edges.
    pub(crate) streamed: Vec<u32>,
    /// The values that equal ones are merged with.
    pub(crate) known: HashMap<(Def, Type, RegionId), ValueId>,
}

/// What is known of the memory behind a pointer parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aliasing {
    Any,
    /// A variable of its own, which other globals do not overlap.
    Global,
    /// If it is written, it is reached through this pointer alone.
    Restrict,
}

#[derive(Clone)]
pub(crate) struct Value {
    pub(crate) def: Def,
    pub(crate) ty: Type,
    pub(crate) region: RegionId,
    pub(crate) line: Option<SourceLine>,
    /// The first of the source's variables that it is assigned to.
    variable: Option<String>,
    /// Whether it is a step of a floating-point reduction that may be regrouped.
    pub(crate) may_regroup: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    Immediate(Immediate),
    /// The first result of an op that consumes all its operands. `never_wraps` promises no signed overflow.
    Compute {
        op: Op,
        operands: Vec<ValueId>,
        never_wraps: bool,
    },
    /// The ordering token of a load.
    Done(ValueId),
    /// The lane of whichever arm ran.
    Merge {
        arms: [RegionId; 2],
        lanes: [ValueId; 2],
    },
    /// In a loop's header: `initial` the first time, and then the body's `next`.
    Carried {
        of: LoopId,
        initial: ValueId,
        next: ValueId,
    },
    /// The last value that the header had.
    Exit {
        of: LoopId,
        value: ValueId,
    },
    /// A token that follows `token` of every iteration.
    Drained {
        of: LoopId,
        token: ValueId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Root,
    Arm { parent: RegionId, condition: ValueId, taken: bool },
    Header { parent: RegionId, of: LoopId },
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub(crate) header: RegionId,
    /// Where the condition is true.
    pub(crate) body: RegionId,
    /// Where it is false: once for each run of the loop.
    pub(crate) exit: RegionId,
    pub(crate) condition: ValueId,
    pub(crate) pragmas: Pragmas,
    /// The iterations of a typical run, by a pragma or by a guess.
    pub(crate) stated_trips: Option<u64>,
    pub(crate) line: Option<SourceLine>,
    pub(crate) place: Option<Place>,
    /// Workers have the same one. They run side by side, so the graph lists them as one loop.
    pub(crate) lineage: Vec<usize>,
}

#[derive(Clone)]
pub(crate) enum Effect {
    /// A load or a store.
    Access(ValueId),
    Branch {
        arms: [RegionId; 2],
        effects: [Vec<Effect>; 2],
    },
    Loop {
        id: LoopId,
        header: Vec<Effect>,
        body: Vec<Effect>,
    },
}

impl Effect {
    /// The loads and stores among and within `effects`, in program order.
    fn accesses(effects: &[Self]) -> Vec<ValueId> {
        let within = |effect: &Self| match effect {
            Self::Access(access) => vec![*access],
            Self::Branch { effects: [first, second], .. } | Self::Loop { header: first, body: second, .. } => {
                [Self::accesses(first), Self::accesses(second)].concat()
            }
        };
        effects.iter().flat_map(within).collect()
    }
}

impl Aliasing {
    /// The MLIR argument attribute that says this.
    pub(crate) fn attribute(self) -> Option<&'static str> {
        match self {
            Self::Any => None,
            Self::Global => Some("loom.global"),
            Self::Restrict => Some("llvm.noalias"),
        }
    }
}

impl Function {
    pub(crate) fn new(name: String) -> Self {
        Self {
            name,
            parameters: Vec::new(),
            values: IdVec::default(),
            regions: vec![Region::Root].into(),
            loops: IdVec::default(),
            effects: Vec::new(),
            done: None,
            result: None,
            line: None,
            is_reordered: false,
            streamed: Vec::new(),
            known: HashMap::new(),
        }
    }

    pub(crate) fn immediate(&mut self, ty: Type, immediate: Immediate) -> ValueId {
        self.intern(Def::Immediate(immediate), ty, Self::ROOT)
    }

    pub(crate) fn literal(&mut self, ty: Type, bits: u64) -> ValueId {
        self.immediate(ty, Immediate::Literal(ty.truncate(bits)))
    }

    pub(crate) fn is_immediate(&self, value: ValueId) -> bool {
        matches!(self.values[value].def, Def::Immediate(_))
    }

    /// A literal, read as a signed number.
    pub(crate) fn number(&self, value: ValueId) -> Option<i64> {
        match self.values[value].def {
            Def::Immediate(Immediate::Literal(bits)) => Some(self.values[value].ty.signed(bits)),
            _ => None,
        }
    }

    /// The op and operands of a computed value.
    pub(crate) fn computed(&self, value: ValueId) -> Option<(Op, &[ValueId])> {
        match &self.values[value].def {
            Def::Compute { op, operands, .. } => Some((*op, operands)),
            _ => None,
        }
    }

    /// The values that `value` is made from.
    pub(crate) fn inputs(&self, value: ValueId) -> Vec<ValueId> {
        match self.values[value].def {
            Def::Immediate(_) => vec![],
            Def::Compute { ref operands, .. } => operands.clone(),
            Def::Merge { lanes, .. } => lanes.into(),
            Def::Carried { initial, next, .. } => vec![initial, next],
            Def::Done(value) | Def::Exit { value, .. } | Def::Drained { token: value, .. } => vec![value],
        }
    }

    /// Notes that a variable of the source has this value.
    pub(crate) fn assign(&mut self, value: ValueId, variable: Option<String>) {
        if self.values[value].variable.is_none() && !self.is_immediate(value) {
            self.values[value].variable = variable.filter(|name| !name.is_empty());
        }
    }

    /// The source's name for a value. A carried one that no op reads goes by that of its next value.
    pub(crate) fn variable(&self, value: ValueId) -> Option<&str> {
        let own = |value: ValueId| self.values[value].variable.as_deref();
        match self.values[value].def {
            Def::Exit { value: last, .. } => self.variable(last).or(own(value)),
            Def::Carried { next, .. } => own(value).or(own(next)),
            _ => own(value),
        }
    }

    fn add(&mut self, def: Def, ty: Type, region: RegionId) -> ValueId {
        self.values.push(Value { def, ty, region, line: self.line.clone(), variable: None, may_regroup: false })
    }

    /// Adds a value, unless the region has an equal one.
    fn intern(&mut self, def: Def, ty: Type, region: RegionId) -> ValueId {
        let key = (def.clone(), ty, region);
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.add(def, ty, region));
        self.known.insert(key, id);
        id
    }
}

//! Building branches and loops.

use loom_model::Id;
use loom_model::dataflow::{Binary, Op, Predicate, Type};

use super::{Def, Function, Loop, LoopId, Region, RegionId, ValueId};

impl Function {
    pub(crate) const ROOT: RegionId = RegionId(0);

    pub(crate) fn parent(&self, region: RegionId) -> Option<RegionId> {
        match self.regions[region] {
            Region::Root => None,
            Region::Arm { parent, .. } | Region::Header { parent, .. } => Some(parent),
        }
    }

    /// The region itself, and those around it.
    pub(crate) fn ancestors(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        std::iter::successors(Some(region), |&region| self.parent(region))
    }

    /// Innermost first.
    pub(crate) fn loops_around(&self, region: RegionId) -> impl Iterator<Item = LoopId> {
        self.ancestors(region).filter_map(|region| match self.regions[region] {
            Region::Header { of, .. } => Some(of),
            _ => None,
        })
    }

    pub(crate) fn encloses(&self, outer: RegionId, inner: RegionId) -> bool {
        self.ancestors(inner).any(|region| region == outer)
    }

    /// Whether the value is the same all through one run of the loop.
    pub(crate) fn is_invariant(&self, value: ValueId, of: LoopId) -> bool {
        !self.encloses(self.loops[of].header, self.values[value].region)
    }

    /// The region that runs when `parent` does and `condition` is `taken`.
    pub(crate) fn arm(&mut self, parent: RegionId, condition: ValueId, taken: bool) -> RegionId {
        let condition = self.seen_from(condition, parent);
        if let Some((Op::Binary(Binary::Xor, Type::BOOL), &[negated, mask])) = self.computed(condition)
            && self.number(mask) == Some(-1)
        {
            return self.arm(parent, negated, !taken);
        }
        let is_same = |&id: &RegionId| match self.regions[id] {
            Region::Arm { parent: other_parent, condition: other, taken: other_taken } if other_parent == parent => {
                if other_taken == taken {
                    other == condition
                } else {
                    self.are_opposites(other, condition)
                }
            }
            _ => false,
        };
        self.regions.ids().find(is_same).unwrap_or_else(|| {
            let arms = [false, true].map(|taken| self.regions.push(Region::Arm { parent, condition, taken }));
            arms[usize::from(taken)]
        })
    }

    fn are_opposites(&self, a: ValueId, b: ValueId) -> bool {
        use Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (Some((Op::Compare(p, ty), left)), Some((Op::Compare(q, _), right))) = (self.computed(a), self.computed(b))
        else {
            return false;
        };
        let pairs = [(Eq, Ne), (Slt, Sge), (Sgt, Sle), (Ult, Uge), (Ugt, Ule)];
        left == right && !ty.is_float() && pairs.iter().any(|&pair| pair == (p, q) || pair == (q, p))
    }

    /// Within one of a merge's arms, the merge is simply that lane.
    pub(crate) fn seen_from(&self, mut value: ValueId, region: RegionId) -> ValueId {
        while let Def::Merge { arms, lanes } = self.values[value].def
            && let Some(lane) = arms.iter().position(|&arm| self.encloses(arm, region))
        {
            value = lanes[lane];
        }
        value
    }

    /// `arms` are the two sides of one branch, in either order, and `lanes` their values.
    pub(crate) fn merge(&mut self, mut arms: [RegionId; 2], mut lanes: [ValueId; 2]) -> ValueId {
        let Region::Arm { parent, condition, taken } = self.regions[arms[1]] else {
            unreachable!("a merge joins arms")
        };
        if !taken {
            arms.reverse();
            lanes.reverse();
        }
        let ty = self.values[lanes[0]].ty;
        match lanes.map(|lane| self.number(lane)) {
            _ if lanes[0] == lanes[1] => lanes[0],
            [Some(0), Some(-1)] if ty == Type::BOOL => condition,
            _ => self.intern(Def::Merge { arms, lanes }, ty, parent),
        }
    }

    /// Begins a loop. Its header is filled next, and then [`Function::set_condition`] gives it a body.
    pub(crate) fn open_loop(&mut self, parent: RegionId) -> LoopId {
        let header = self.regions.push(Region::Header { parent, of: LoopId::new(self.loops.len()) });
        let condition = self.literal(Type::BOOL, 0);
        self.loops.push(Loop {
            header,
            body: header,
            exit: header,
            condition,
            pragmas: Default::default(),
            place: None,
            lineage: vec![self.loops.len()],
            stated_trips: None,
            line: self.line.clone(),
        })
    }

    pub(crate) fn set_condition(&mut self, of: LoopId, condition: ValueId) {
        let header = self.loops[of].header;
        self.loops[of].body = self.where_true(condition, header);
        self.loops[of].exit = self.arm(header, condition, false);
        self.loops[of].condition = condition;
    }

    /// The deepest region that runs exactly when `condition` is true. After `a && b`, or a `break`, that is an arm in
    /// which the next iteration's values already are, so they need not be merged and steered again.
    fn where_true(&mut self, condition: ValueId, region: RegionId) -> RegionId {
        if let Def::Merge { arms, lanes } = self.values[condition].def
            && self.values[condition].region == region
            && let Some(never) = lanes.iter().position(|&lane| self.number(lane) == Some(0))
        {
            let (arm, lane) = (arms[1 - never], lanes[1 - never]);
            return if self.number(lane).is_some() { arm } else { self.where_true(lane, arm) };
        }
        self.arm(region, condition, true)
    }

    /// A value of the header that starts as `initial`. [`Function::set_next`] says how it goes on.
    pub(crate) fn carry(&mut self, of: LoopId, initial: ValueId) -> ValueId {
        self.add(Def::Carried { of, initial, next: initial }, self.values[initial].ty, self.loops[of].header)
    }

    pub(crate) fn set_next(&mut self, carried: ValueId, value: ValueId) {
        if let Def::Carried { of, initial, .. } = self.values[carried].def {
            self.values[carried].def = Def::Carried { of, initial, next: self.seen_from(value, self.loops[of].body) };
        }
    }

    /// Gives a carried value another first value.
    pub(super) fn restart(&mut self, carried: ValueId, from: ValueId) {
        if let Def::Carried { initial, .. } = &mut self.values[carried].def {
            *initial = from;
        }
    }

    /// What `value` of the header is after the loop.
    pub(crate) fn exit(&mut self, of: LoopId, value: ValueId) -> ValueId {
        let value = self.seen_from(value, self.loops[of].exit);
        if self.is_invariant(value, of) {
            return value;
        }
        self.intern(Def::Exit { of, value }, self.values[value].ty, self.around(of))
    }

    /// The region that the loop is in.
    pub(crate) fn around(&self, of: LoopId) -> RegionId {
        self.parent(self.loops[of].header).unwrap_or(Self::ROOT)
    }
}

//! `air-broadcast-detection`: marks the copies that bring several cores of a herd the same data.

use loom_model::Error;
use rustc_hash::FxHashMap;

use crate::tiles::air::effects::{Effect, Resource, effects};
use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{COPY, HERD, Number};
use crate::tiles::ir::{Attribute, Op, Value};

pub(crate) const PATTERN: &str = "broadcast_pattern";
const AXES: [&str; 2] = ["x", "y"];

/// Whether something may differ along x, and along y.
type Variance = [bool; 2];

fn either(a: Variance, b: Variance) -> Variance {
    [a[0] || b[0], a[1] || b[1]]
}

struct Analysis<'h> {
    facts: Facts,
    written: Vec<Effect>,
    variances: FxHashMap<Value, Variance>,
    found: Vec<(&'h Op, Variance)>,
}

/// Each copy of a herd, with the axes along which its cores all read the same, and as often.
pub(crate) fn shared_axes(herd: &Op) -> Vec<(&Op, [bool; 2])> {
    let Some(space) = herd.space() else { return Vec::new() };
    // Two arguments may be one buffer, so each goes by the value outside.
    let mut facts = Facts::of_arguments(space.outside);
    facts.learn(herd);
    let written = effects(herd, &facts).into_iter().filter(|it| it.writes).collect();
    let variances = space.indices.iter().cloned().zip([[true, false], [false, true]]).collect();
    let mut analysis = Analysis { facts, written, variances, found: Vec::new() };
    herd.body().iter().for_each(|op| analysis.visit(op, [false; 2]));
    analysis.found
}

impl<'h> Analysis<'h> {
    fn of<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Variance {
        values.into_iter().filter_map(|it| self.variances.get(it).copied()).fold([false; 2], either)
    }

    fn visit(&mut self, op: &'h Op, control: Variance) {
        if let Some((source, target)) = op.transfer().filter(|_| op.is(COPY)).and_then(|it| it.source.zip(it.target)) {
            let given = source
                .lists
                .iter()
                .flatten()
                .filter_map(|it| if let Number::Given(value) = it { Some(value) } else { None });
            let root = self.facts.root(&source.memref).cloned().map(Resource::Buffer);
            let is_steady = root.is_some_and(|root| {
                self.written.iter().all(|it| it.resource != root && it.resource != Resource::Anything)
            });
            let varies = either(control, self.of(given.chain([&source.memref])));
            self.found
                .push((op, varies.map(|varies| !varies && is_steady && source.level() > 1 && target.level() == 1)));
        }
        let own = self.of(op.operands.iter().filter(|it| !it.is_token()));
        let carried =
            op.arguments().iter().enumerate().map(|(at, it)| (it.clone(), if at == 0 { own } else { [true; 2] }));
        self.variances.extend(carried.filter(|it| !it.0.is_token()));
        op.children().for_each(|inner| self.visit(inner, either(control, own)));
        let yielded = self.of(op.blocks().filter_map(|block| block.ops.last()).flat_map(|it| &it.operands));
        let variance =
            if op.is_pure() || op.can_carry() || op.takes_tokens() { either(own, yielded) } else { [true; 2] };
        self.variances.extend(op.results.iter().filter(|it| !it.is_token()).map(|it| (it.clone(), variance)));
    }
}

/// The set of the cores (d0, d1) in group s0. None if no two cores are in one.
fn set_of(axes: [bool; 2], sizes: [i64; 2]) -> Option<String> {
    let fixed = axes.iter().position(|is_shared| !is_shared);
    let constraint = |at: usize| match axes[at] {
        true => format!("d{at} >= 0, -d{at} + {} >= 0", sizes[at] - 1),
        false => format!("d{at} - s0 == 0"),
    };
    let last = fixed.map_or(0, |at| sizes[at] - 1);
    let set = format!("affine_set<(d0, d1)[s0] : ({}, {}, s0 >= 0, -s0 + {last} >= 0)>", constraint(0), constraint(1));
    (0..2).any(|at| axes[at] && sizes[at] > 1).then_some(set)
}

/// Whether each group of a set has only cores that read the same.
fn is_sound(set: &Attribute, axes: [bool; 2], sizes: [i64; 2]) -> bool {
    let cores = Vec::from_iter((0..sizes[0].min(64)).flat_map(|x| (0..sizes[1].min(64)).map(move |y| [x, y])));
    (0..sizes[0].max(sizes[1]).min(64)).all(|group| {
        let members = Vec::from_iter(
            cores.iter().filter(|[x, y]| set.affine().and_then(|it| it.contains(&[*x, *y, group])) != Some(false)),
        );
        members.iter().all(|core| (0..2).all(|at| axes[at] || core[at] == members[0][at]))
    })
}

/// Gives a warning for each set that was there, and wrong. Unless it `marks_all`, it only corrects those that are there.
pub(crate) fn detect(module: &mut Op, marks_all: bool) -> Vec<Error> {
    let (facts, mut sets, mut warnings) = (Facts::of(module), FxHashMap::default(), Vec::new());
    for herd in module.walk().filter(|op| op.is(HERD)) {
        let size = |at: usize| herd.space()?.sizes().get(at).map_or(Some(1), |it| facts.constant(it));
        let Some(sizes) = size(0).zip(size(1)).map(<[i64; 2]>::from) else { continue };
        for (copy, axes) in shared_axes(herd).into_iter().filter(|it| marks_all || it.0.get(PATTERN).is_some()) {
            let set = set_of(axes, sizes);
            if copy.get(PATTERN).is_some_and(|given| !is_sound(given, axes, sizes)) {
                let varying = Vec::from_iter((0..2).filter(|&at| !axes[at]).map(|at| AXES[at])).join(" and ");
                let warning = copy.invalid(format!(
                    "the `{PATTERN}` is wrong: what this copy reads differs along {varying} of its herd"
                ));
                warnings.push(
                    warning.help(set.as_ref().map_or("it is dropped".into(), |set| format!("it is replaced by {set}"))),
                );
            }
            sets.insert(std::ptr::from_ref(copy), set);
        }
    }
    module.walk_mut(&mut |op| match sets.get(&std::ptr::from_ref(op)) {
        Some(Some(set)) => op.set(PATTERN, set),
        Some(None) => _ = op.take(PATTERN),
        None => {}
    });
    warnings
}

//! What a functional unit can be configured to be.
//!
//! Each setting of its muxes and demuxes leaves some datapaths fed. The setting is usable if every reader of a value
//! that flows takes it, since nothing drains by itself. Each connected set of those datapaths is a *shape*.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cell, Gate, Tap, Unit};
use crate::dataflow::Op;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// Each datapath's cell, and what feeds its operands. Each after the first is joined to an earlier one.
    pub ops: Vec<(usize, Vec<Feed>)>,
    /// The results that leave the unit.
    pub exported: BTreeSet<Feed>,
}

/// A value, with the muxes and demuxes on its way left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feed {
    Input(u32),
    Result { cell: usize, output: u32 },
}

struct Setting<'a> {
    unit: &'a Unit,
    selected: Vec<usize>,
    /// For each cell, whether it is a datapath whose operands all flow.
    live: Vec<bool>,
}

impl Cell {
    /// How many ways its routing can be set.
    pub(super) fn choices(&self) -> usize {
        match self.gate {
            Gate::Op(_) => 1,
            Gate::Mux => self.inputs.len(),
            Gate::Demux => self.outputs.len(),
        }
    }
}

impl Unit {
    /// Each with a setting that gives it: for each cell, which input or output it selects.
    pub fn shapes(&self) -> BTreeMap<Shape, Vec<usize>> {
        let count: usize = self.cells.iter().map(Cell::choices).product();
        let settings = (0..count).rev().map(|number| Setting::new(self, number));
        settings.flat_map(|it| it.shapes().into_iter().map(move |shape| (shape, it.selected.clone()))).collect()
    }

    /// Whether it can be set to run just this op, with each operand on an input of its own and each result on an output.
    pub fn runs_alone(&self, op: Op) -> bool {
        let has_op = |cell: &Cell| matches!(&cell.gate, Gate::Op(datapath) if datapath.runs(op));
        let (operands, results) = (op.operand_types(), op.results());
        let fits = |shape: &Shape| {
            let [(cell, ref feeds)] = shape.ops[..] else { return false };
            let Cell { inputs, outputs, .. } = &self.cells[cell];
            // A `gate` with several outputs has its value last.
            let first = if matches!(op, Op::Gate(_)) { outputs.len().saturating_sub(1) } else { 0 };
            has_op(&self.cells[cell])
                && feeds.iter().all(|feed| matches!(feed, Feed::Input(_)))
                && BTreeSet::from_iter(feeds.iter().take(operands.len())).len() == operands.len()
                && inputs.iter().zip(&operands).all(|(&tap, ty)| self.bits(tap) >= Some(ty.bits()))
                && (first..).zip(&results).all(|(output, (ty, _))| {
                    shape.exported.contains(&Feed::Result { cell, output: output as u32 })
                        && outputs[output] >= ty.bits()
                })
        };
        self.cells.iter().any(has_op) && self.shapes().keys().any(fits)
    }
}

impl<'a> Setting<'a> {
    fn new(unit: &'a Unit, mut number: usize) -> Self {
        let mut digit = |cell: &Cell| {
            let selected = number % cell.choices();
            number /= cell.choices();
            selected
        };
        let live = unit.cells.iter().map(|cell| matches!(cell.gate, Gate::Op(_))).collect();
        let mut setting = Self { unit, selected: unit.cells.iter().map(&mut digit).collect(), live };
        // Starting from all alive keeps the cycles.
        while let Some(starved) = setting.live_cells().find(|&cell| setting.operands(cell).is_none()) {
            setting.live[starved] = false;
        }
        setting
    }

    fn live_cells(&self) -> impl Iterator<Item = usize> + use<> {
        self.live.clone().into_iter().enumerate().filter_map(|(cell, live)| live.then_some(cell))
    }

    fn operands(&self, cell: usize) -> Option<Vec<Feed>> {
        self.unit.cells[cell].inputs.iter().map(|&tap| self.feed(tap)).collect()
    }

    /// What flows at `tap`. A ring of muxes carries nothing.
    fn feed(&self, mut tap: Tap) -> Option<Feed> {
        for _ in 0..=self.unit.cells.len() {
            let (cell, output) = match tap {
                Tap::Input(input) => return Some(Feed::Input(input)),
                Tap::Cell(cell, output) => (cell as usize, output),
            };
            let Cell { gate, inputs, .. } = &self.unit.cells[cell];
            tap = match gate {
                Gate::Op(_) => return self.live[cell].then_some(Feed::Result { cell, output }),
                Gate::Mux => inputs[self.selected[cell]],
                Gate::Demux => (self.selected[cell] == output as usize).then_some(inputs[0])?,
            };
        }
        None
    }

    fn shapes(&self) -> Vec<Shape> {
        let mut waiting = Vec::from_iter(self.live_cells().filter_map(|cell| Some((cell, self.operands(cell)?))));
        let mut shapes = Vec::new();
        while !waiting.is_empty() {
            let mut ops = vec![waiting.remove(0)];
            while let Some(joined) = waiting.iter().position(|op| ops.iter().any(|known| are_joined(op, known))) {
                ops.push(waiting.remove(joined));
            }
            let is_own = |feed: &Feed| match *feed {
                Feed::Input(_) => ops.iter().any(|(_, operands)| operands.contains(feed)),
                Feed::Result { cell, .. } => ops.iter().any(|&(own, _)| own == cell),
            };
            if !self.stranded().any(|feed| is_own(&feed)) {
                let exported = self.unit.outputs.iter().filter_map(|&tap| self.feed(tap)).filter(is_own).collect();
                shapes.push(Shape { ops, exported });
            }
        }
        shapes
    }

    /// The values that reach an idle datapath, or a mux's input that is not selected.
    fn stranded(&self) -> impl Iterator<Item = Feed> {
        let idle_inputs = self.unit.cells.iter().enumerate().flat_map(move |(cell, it)| {
            let is_idle = move |&(input, _): &(usize, &Tap)| match it.gate {
                Gate::Op(_) => !self.live[cell],
                Gate::Mux => input != self.selected[cell],
                Gate::Demux => false,
            };
            it.inputs.iter().enumerate().filter(is_idle)
        });
        idle_inputs.filter_map(|(_, &tap)| self.feed(tap))
    }
}

/// Whether one reads the other, or both read one value.
fn are_joined((a, of_a): &(usize, Vec<Feed>), (b, of_b): &(usize, Vec<Feed>)) -> bool {
    let reads =
        |operands: &[Feed], other| operands.iter().any(|it| matches!(it, Feed::Result { cell, .. } if cell == other));
    reads(of_a, b) || reads(of_b, a) || of_a.iter().any(|feed| of_b.contains(feed))
}

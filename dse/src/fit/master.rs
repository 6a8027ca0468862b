//! The master problem, for CP-SAT: the choice of least area that no cut excludes.
//!
//! Variables:
//! - `step[d, v]`: dial d is at v or above.
//! - `pair[a, b]`: two blocks or links are both there, so that a switch has crosspoints between their ports.
//! - `serves[p, u]`: PE p has unit u, or one that needs more of the PE itself.
//! - `seat[s, U, k]`: site s has a k-th row and one of the units U.
//!
//! The objective is the area of the least choice, and a price for each step and pair. It never exceeds the true area, which
//! has further products of steps, so its bound is a bound on that.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use loom_fabric::cost::Costs;
use loom_fabric::stock::{Choice, DialId, Feature};
use loom_model::IdVec;
use loom_model::fabric::{Body, ComponentId, Output, Part};
use loom_solvers::{Budget, Clauses, Lit, Outcome, cp};

use super::choices::Choices;
use super::demands::Seats;

/// The area that is known to be enough, in the objective's units.
const SCALE: f64 = 1e9;
/// With more pairs than this, they are left out. That weakens the bound, and keeps the model small enough to give one.
const MOST_PAIRS: usize = 600;

/// Some of a PE's, or the one way in which any other component runs an op.
type Units = Vec<Option<usize>>;

pub(super) struct Master<'a> {
    choices: &'a Choices,
    model: cp::Model,
    steps: IdVec<DialId, Vec<(u32, Lit)>>,
    seats: HashMap<(ComponentId, Units), Vec<Option<Lit>>>,
    prices: BTreeMap<Lit, f64>,
    /// The area of the least choice, and one that is enough.
    areas: [f64; 2],
}

impl<'a> Master<'a> {
    pub(super) fn new(choices: &'a Choices, costs: &Costs, enough: f64) -> Self {
        let mut model = cp::Model::default();
        let steps = choices
            .values
            .map(|values| Vec::from_iter(values[1..].iter().map(|&value| (value, model.variable(false)))));
        let least = choices.build(&choices.stock.least()).map_or(0.0, |fabric| costs.area(&fabric));
        let mut master =
            Self { choices, model, steps, seats: HashMap::new(), prices: BTreeMap::new(), areas: [least, enough] };
        master.steps_are_taken_in_order(costs);
        master.pes_pay_for_their_dearest_unit(costs);
        master.switches_pay_for_their_crosspoints(costs);
        master
    }

    /// None if it is always there.
    fn presence(&self, dial: DialId) -> Option<Lit> {
        self.steps[dial].first().map(|&(_, lit)| lit)
    }

    fn steps_are_taken_in_order(&mut self, costs: &Costs) {
        for (dial, steps) in self.steps.entries() {
            let mut before = self.choices.stock.dials[dial].owner.and_then(|owner| self.presence(owner));
            for &(value, lit) in steps {
                before.replace(lit).into_iter().for_each(|before| self.model.clause([!lit, before]));
                self.prices.insert(lit, self.choices.price(costs, dial, value));
            }
        }
    }

    /// What a PE needs in order to drive a unit serves its lesser units too.
    fn pes_pay_for_their_dearest_unit(&mut self, costs: &Costs) {
        let (choices, mut overheads) = (self.choices, BTreeMap::<ComponentId, Vec<(f64, Lit)>>::new());
        for (id, dial) in choices.stock.dials.entries() {
            if let (Feature::Unit(pe, _), Some(lit)) = (dial.feature, self.presence(id)) {
                let [without, with] = [0, 1].map(|value| costs.part_area(&choices.least_part(pe, (id, value))));
                overheads.entry(pe).or_default().push(((with - without - self.prices[&lit]).max(0.0), lit));
            }
        }
        for mut units in overheads.into_values() {
            units.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut lesser = (0.0, None);
            for (overhead, unit) in units {
                let serves = self.model.variable(false);
                self.model.clause([!unit, serves]);
                lesser.1.into_iter().for_each(|lesser| self.model.clause([!serves, lesser]));
                self.prices.insert(serves, overhead - lesser.0);
                lesser = (overhead, Some(serves));
            }
        }
    }

    /// Between two full crossbars, links of the same parts can stand in for each other, unless a clause tells them apart.
    pub(super) fn like_lanes_come_in_order(&mut self) {
        let (stock, mut last) = (&self.choices.stock, HashMap::new());
        let is_full = |id| matches!(stock.fabric.body(id), Body::Switch(it) if it.connectivity.is_none());
        for (id, dial) in stock.dials.entries() {
            let (Feature::Link(from), Some(lit)) = (dial.feature, self.presence(id)) else { continue };
            let Some(to) = dial.wires.iter().filter_map(|&wire| stock.consumer(wire)).find(|it| is_full(it.0)) else {
                continue;
            };
            let types =
                (stock.fabric.part(from.0).outputs[from.1 as usize], stock.fabric.part(to.0).inputs[to.1 as usize]);
            let parts = Vec::from_iter(dial.components.iter().map(|&it| stock.fabric.components[it].part));
            if let Some(before) = last.insert((from.0, to.0, types, parts), lit).filter(|_| is_full(from.0)) {
                self.model.clause([!lit, before]);
            }
        }
    }

    fn switches_pay_for_their_crosspoints(&mut self, costs: &Costs) {
        let (choices, stock) = (self.choices, &self.choices.stock);
        let guards = stock.dials.entries().filter_map(|(id, dial)| Some((&dial.wires, self.presence(id)?)));
        let guards =
            HashMap::<_, _>::from_iter(guards.flat_map(|(wires, lit)| wires.iter().map(move |&wire| (wire, lit))));
        let mut products = BTreeMap::<BTreeSet<Lit>, f64>::new();
        for (id, component) in stock.fabric.components.entries() {
            let Part { outputs, body: Body::Switch(switch), .. } = stock.fabric.part(id) else { continue };
            let rows = choices.dial(Feature::Rows(id)).map_or(1, |dial| stock.dials[dial].least);
            for (port, mut wire) in (0..).zip(outputs.iter().copied()) {
                wire.tag_bits = wire.tag_bits.saturating_sub(choices.spare_tag_bits()).max(wire.tag_bits.min(1));
                let ([own, crosspoint], output) =
                    (costs.output_areas(wire, rows), guards.get(&Output(id, port)).copied());
                *products.entry(BTreeSet::from_iter(output)).or_default() += own;
                for (_, driver) in (0..).zip(&component.inputs).filter(|&(input, _)| switch.connects(input, port)) {
                    *products.entry(output.into_iter().chain(guards.get(driver).copied()).collect()).or_default() +=
                        crosspoint;
                }
            }
        }
        let has_pairs = products.keys().filter(|lits| lits.len() == 2).count() <= MOST_PAIRS;
        for (lits, price) in products {
            match Vec::from_iter(lits)[..] {
                [lit] => *self.prices.entry(lit).or_default() += price,
                [a, b] if has_pairs => {
                    let both = self.model.variable(false);
                    self.model.clause([!a, !b, both]);
                    self.prices.insert(both, price);
                }
                _ => {}
            }
        }
    }

    /// A Hall cut: `count` tasks, no two of which share a seat, need that many of these.
    pub(super) fn demand_seats(&mut self, seats: &Seats, count: usize) {
        let (seats, mut all) = (Vec::from_iter(seats), Vec::new());
        for site in seats.chunk_by(|a, b| a.0 == b.0) {
            all.extend(self.seats_of(site[0].1, site.iter().map(|it| it.2).collect()).into_iter().take(count));
        }
        let (sure, open) =
            (all.iter().filter(|it| it.is_none()).count(), Vec::from_iter(all.iter().flatten().map(|&lit| !lit)));
        if sure < count {
            self.model.at_most((sure + open.len()).saturating_sub(count) as u32, &open);
        }
    }

    /// For each row of a site of the component, what says that it is there with one of the units. None is always.
    fn seats_of(&mut self, id: ComponentId, units: Units) -> Vec<Option<Lit>> {
        let (choices, key) = (self.choices, (id, units));
        if let Some(known) = self.seats.get(&key) {
            return known.clone();
        }
        let feature = |unit: &Option<usize>| unit.map_or(Feature::Block(id), |unit| Feature::Unit(id, unit));
        let able = key.1.iter().map(|unit| self.presence(choices.dial(feature(unit))?)).collect::<Option<Vec<_>>>();
        let rows = choices.dial(Feature::Rows(id)).map_or(vec![None], |dial| {
            let (least, steps) = (choices.stock.dials[dial].least as usize, &self.steps[dial]);
            [vec![None; least], steps.iter().map(|&(_, lit)| Some(lit)).collect()].concat()
        });
        let seat = |row: Option<Lit>| {
            let Some(able) = &able else { return row };
            let seat = self.model.variable(false);
            self.model.clause(able.iter().copied().chain([!seat]));
            row.into_iter().for_each(|row| self.model.clause([!seat, row]));
            Some(seat)
        };
        let seats = Vec::from_iter(rows.into_iter().map(seat));
        self.seats.entry(key).or_insert(seats).clone()
    }

    /// Excludes a choice, and all that are below it.
    pub(super) fn demand_more_than(&mut self, choice: &Choice) {
        let next = self.steps.entries().filter_map(|(dial, steps)| steps.iter().find(|step| step.0 > choice[dial]));
        self.model.clause(Vec::from_iter(next.map(|&(_, lit)| lit)));
    }

    /// Excludes a choice, and all that are above it.
    pub(super) fn demand_less_than(&mut self, choice: &Choice) {
        let last = self.steps.entries().filter_map(|(dial, steps)| steps.iter().find(|step| step.0 == choice[dial]));
        self.model.clause(Vec::from_iter(last.map(|&(_, lit)| !lit)));
    }

    /// The bound is an area that no choice which is left beats.
    pub(super) fn propose(&self, budget: Budget) -> (Outcome<Choice>, cp::Statistics) {
        let [least, enough] = self.areas;
        // A step that costs more than enough is never worth taking, so it may as well cost just that.
        let costs =
            Vec::from_iter(self.prices.iter().map(|(&lit, price)| (lit, (SCALE * (price / enough).min(1.0)) as u32)));
        let (outcome, statistics) = self.model.clone().minimise_with_bound(&costs, budget);
        let choice = outcome.map(|assignment| {
            let taken =
                |dial: DialId| self.steps[dial].iter().rfind(|&&(_, lit)| assignment[lit]).map(|&(value, _)| value);
            self.choices.values.entries().map(|(dial, values)| taken(dial).unwrap_or(values[0])).collect()
        });
        (choice, cp::Statistics { bound: least + statistics.bound.max(0.0) / SCALE * enough, ..statistics })
    }
}

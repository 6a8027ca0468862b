//! Ids for packets whose routes are fixed, such that a few masks at each input sort them.
//!
//! | Variable | True when |
//! |---|---|
//! | `bit[n, b]` | bit b of net n's id is set |
//! | `mask[p, r, b]`, `value[p, r, b]` | the same, of rule r at input p |
//! | `sends[p, r, c]` | that rule sends packets the way of class c |
//! | `matches[p, r, n]` | it matches n's id |
//!
//! - Each net has an id that it may have.
//! - Nets that meet have different ids.
//! - At each input, some rule matches each net, and the first that does sends it its way.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::NetId;
use loom_model::tiles::IDS;
use loom_solvers::{Assignment, Clauses, Lit};

const BITS: usize = IDS.ilog2() as usize;

/// One input of a switchbox.
pub struct Sorting {
    /// How many rules it has room for.
    pub rules: usize,
    /// The nets that go on the same way.
    pub classes: Vec<Vec<NetId>>,
}

pub struct PacketIds(BTreeMap<NetId, [Lit; BITS]>);

impl PacketIds {
    pub fn encode(
        model: &mut impl Clauses,
        choices: &BTreeMap<NetId, Vec<u8>>,
        meetings: &BTreeSet<(NetId, NetId)>,
        sortings: &[Sorting],
    ) -> Self {
        let ids = Self(choices.keys().map(|&net| (net, bits(model))).collect());
        for (net, choices) in choices {
            (0..IDS).filter(|id| !choices.contains(id)).for_each(|id| model.clause(ids.is_not(*net, id)));
        }
        meetings.iter().for_each(|&(a, b)| ids.differ(model, a, b));
        sortings.iter().filter(|it| it.classes.len() > 1).for_each(|it| ids.first_match_sends_each_its_way(model, it));
        ids
    }

    pub fn decode(&self, assignment: &Assignment) -> BTreeMap<NetId, u8> {
        let id = |bits: &[Lit; BITS]| (0..BITS).map(|at| u8::from(assignment[bits[at]]) << at).sum();
        self.0.iter().map(|(&net, bits)| (net, id(bits))).collect()
    }

    fn is_not(&self, net: NetId, id: u8) -> [Lit; BITS] {
        std::array::from_fn(|at| if id >> at & 1 == 1 { !self.0[&net][at] } else { self.0[&net][at] })
    }

    fn differ(&self, model: &mut impl Clauses, a: NetId, b: NetId) {
        let witnesses = unequal_bits(model, self.0[&a], self.0[&b]);
        model.clause(witnesses);
    }

    fn first_match_sends_each_its_way(&self, model: &mut impl Clauses, Sorting { rules, classes }: &Sorting) {
        let mut earlier = BTreeMap::<NetId, Vec<Lit>>::new();
        for _ in 0..*rules {
            let (mask, value) = (bits(model), bits(model));
            let sends = Vec::from_iter(classes.iter().map(|_| model.variable(false)));
            model.at_most(1, &sends);
            for (net, sends) in classes.iter().zip(sends).flat_map(|(nets, it)| nets.iter().map(move |&net| (net, it)))
            {
                let (matches, id, earlier) = (model.variable(false), self.0[&net], earlier.entry(net).or_default());
                let misses = unequal_bits(model, id, value);
                for at in 0..BITS {
                    model.clause([!misses[at], mask[at]]);
                    model.clause([!matches, !mask[at], !id[at], value[at]]);
                    model.clause([!matches, !mask[at], id[at], !value[at]]);
                }
                model.clause(misses.into_iter().chain([matches]));
                model.clause(earlier.iter().copied().chain([!matches, sends]));
                earlier.push(matches);
            }
        }
        earlier.into_values().for_each(|matches| model.clause(matches));
    }
}

fn bits(model: &mut impl Clauses) -> [Lit; BITS] {
    std::array::from_fn(|_| model.variable(false))
}

/// For each bit, a literal that holds only if the two differ in it.
fn unequal_bits(model: &mut impl Clauses, a: [Lit; BITS], b: [Lit; BITS]) -> [Lit; BITS] {
    let unequal = bits(model);
    for at in 0..BITS {
        model.clause([!unequal[at], a[at], b[at]]);
        model.clause([!unequal[at], !a[at], !b[at]]);
    }
    unequal
}

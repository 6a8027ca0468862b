//! Tags for routes that are fixed: a colouring of their stretches.
//!
//! `has[s, v]` is true when stretch s has tag v, and `row[b, v]` when table b has a row for it. Each stretch has a tag,
//! no two on one resource have the same, and tables hold their rows.

use std::collections::BTreeMap;

use loom_model::problem::{Hop, JunctionId, NetId, ResourceId, TableId};
use loom_model::{Problem, Solution};
use loom_solvers::{Clauses, Lit};

/// Hops of one net that have to have one tag.
pub struct Stretch {
    pub net: NetId,
    positions: Vec<usize>,
    /// How many values pass all of it.
    pub count: u32,
    /// Its resources on which no other net may have its tag.
    pub exclusive: Vec<ResourceId>,
    pub tables: Vec<TableId>,
}

pub struct Stretches(pub Vec<Stretch>);

impl Stretches {
    /// Each route must list a hop after the one that leads to it.
    pub fn of(problem: &Problem, solution: &Solution) -> Self {
        let mut all = Vec::<Stretch>::new();
        for (net, route) in solution.routes.entries() {
            let mut at = BTreeMap::<JunctionId, usize>::new();
            for (position, hop) in route.iter().enumerate() {
                let resource = &problem.resources[hop.resource];
                let Some(tags) = resource.tags else { continue };
                let index = at.get(&resource.from).copied().unwrap_or_else(|| {
                    all.push(Stretch { net, positions: vec![], count: u32::MAX, exclusive: vec![], tables: vec![] });
                    all.len() - 1
                });
                let ends = [resource.from, resource.to].into_iter().filter(|&end| problem.junctions[end].keeps_tags);
                at.extend(ends.map(|end| (end, index)));
                let stretch = &mut all[index];
                stretch.count = stretch.count.min(tags.count);
                stretch.positions.push(position);
                stretch.exclusive.extend(tags.are_exclusive.then_some(hop.resource));
                stretch.tables.extend(tags.table);
            }
        }
        Self(all)
    }

    /// Gives `has`, for tags below `limit`.
    pub fn encode(&self, model: &mut impl Clauses, problem: &Problem, limit: u32) -> Vec<Vec<Lit>> {
        let (mut holders, mut rows) = (BTreeMap::<_, Vec<Lit>>::new(), BTreeMap::<_, BTreeMap<_, Lit>>::new());
        let mut choose = |stretch: &Stretch| {
            let has = Vec::from_iter((0..stretch.count.min(limit)).map(|_| model.variable(false)));
            model.clause(has.iter().copied());
            for (tag, &lit) in has.iter().enumerate() {
                stretch.exclusive.iter().for_each(|&resource| holders.entry((resource, tag)).or_default().push(lit));
                for &table in &stretch.tables {
                    let row = *rows.entry(table).or_default().entry(tag).or_insert_with(|| model.variable(false));
                    model.clause([!lit, row]);
                }
            }
            has
        };
        let has = self.0.iter().map(&mut choose).collect();
        holders.values().for_each(|holders| model.at_most(1, holders));
        rows.into_iter()
            .for_each(|(table, rows)| model.at_most(problem.tables[table].rows, &Vec::from_iter(rows.into_values())));
        has
    }
}

impl Stretch {
    pub fn hops<'a>(&'a self, solution: &'a Solution) -> impl Iterator<Item = Hop> + 'a {
        self.positions.iter().map(|&position| solution.routes[self.net][position])
    }

    pub fn set_tag(&self, solution: &mut Solution, tag: u32) {
        self.positions.iter().for_each(|&position| solution.routes[self.net][position].tag = Some(tag));
    }
}

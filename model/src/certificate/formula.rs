//! The plain encoding that SAT certificates are stated against.
//!
//! **Frozen.** Stored proofs cite clauses by number, so any change here needs a new version beside this one. It
//! shares no code with the search's encoders, restricts nothing and breaks no symmetry.
//!
//! | Variable | True when |
//! |---|---|
//! | `place[t, s]` | task t is on site s |
//! | `uses[n, r]` | net n takes resource r |
//! | `flow[n, k, r]` | r is on the path from n's source to its sink k |
//! | `tag[n, j, v]` | n's tagged resources at junction j have tag v |
//! | `holds[n, r, v]` | n has tag v on r |
//!
//! A solution sets these as described and satisfies every clause, so an unsatisfiable formula refutes the problem.
//! Conversely a path that starts at the source, never re-enters a junction and stops only at the sink arrives there.

use crate::IdVec;
use crate::problem::{JunctionId, Net, NetId, Problem, ResourceId, Site, SiteId, TaskId};

type Literal = i32;
type Placement = IdVec<TaskId, Vec<(SiteId, Literal)>>;
type Uses = IdVec<NetId, IdVec<ResourceId, Literal>>;

/// Clauses over DIMACS literals.
pub struct Formula {
    pub variables: u32,
    pub clauses: Vec<Vec<Literal>>,
}

impl Formula {
    pub const VERSION: u32 = 1;
    /// No solver refutes a formula with more placement and flow variables, and building one would exhaust memory.
    const MAX_DECISIONS: usize = 500_000;

    /// The formula of `problem`, unless it is too large.
    pub fn of(problem: &Problem) -> Option<Self> {
        let paths: usize = problem.nets.iter().map(|net| net.sinks.len() + 1).sum();
        let graph_size = problem.resources.len() + problem.junctions.len();
        if paths * graph_size + problem.tasks.len() * problem.sites.len() > Self::MAX_DECISIONS {
            return None;
        }
        let mut formula = Self { variables: 0, clauses: Vec::new() };
        let place = formula.each_task_has_one_site(problem);
        formula.sites_hold_their_capacity(problem, &place);
        let uses = problem.nets.map(|net| formula.net_reaches_its_sinks(problem, net, &place));
        for (id, resource) in problem.resources.entries() {
            formula.at_most(resource.capacity, &uses.map(|uses| uses[id]));
        }
        formula.tags_keep_nets_apart(problem, &uses);
        Some(formula)
    }

    fn each_task_has_one_site(&mut self, problem: &Problem) -> Placement {
        let choose = |task| {
            let choices: Vec<_> = problem.sites_of(task).iter().map(|&site| (site, self.fresh())).collect();
            let literals: Vec<_> = choices.iter().map(|&(_, literal)| literal).collect();
            self.at_most(1, &literals);
            self.clauses.push(literals);
            choices
        };
        problem.tasks.ids().map(choose).collect()
    }

    fn sites_hold_their_capacity(&mut self, problem: &Problem, place: &Placement) {
        let mut tenants = problem.sites.filled(Vec::new());
        for &(site, literal) in place.iter().flatten() {
            tenants[site].push(literal);
        }
        for (id, site) in problem.sites.entries() {
            self.at_most(site.capacity, &tenants[id]);
        }
    }

    fn net_reaches_its_sinks(&mut self, problem: &Problem, net: &Net, place: &Placement) -> IdVec<ResourceId, Literal> {
        let (entering, leaving) = (problem.resources_by(|r| r.to), problem.resources_by(|r| r.from));
        let by_junction = |task: TaskId, end: fn(&Site) -> JunctionId| {
            let mut table = problem.junctions.filled(Vec::new());
            place[task].iter().for_each(|&(site, literal)| table[end(&problem.sites[site])].push(literal));
            table
        };
        let uses = problem.resources.map(|_| self.fresh());
        let source_at = by_junction(net.source, |site| site.output);
        for junction in problem.junctions.ids() {
            let ways_in = entering[junction].iter().map(|&resource| uses[resource]);
            self.at_most(1, &Vec::from_iter(ways_in.chain(source_at[junction].iter().copied())));
        }
        for &sink in &net.sinks {
            let sink_at = by_junction(sink, |site| site.input);
            let flow = problem.resources.map(|_| self.fresh());
            self.clauses.extend(problem.resources.ids().map(|resource| vec![-flow[resource], uses[resource]]));
            for junction in problem.junctions.ids() {
                let ways = |resources: &[ResourceId], ends: &[Literal]| {
                    Vec::from_iter(resources.iter().map(|&resource| flow[resource]).chain(ends.iter().copied()))
                };
                let ways_in = ways(&entering[junction], &source_at[junction]);
                let ways_out = ways(&leaving[junction], &sink_at[junction]);
                for (premises, conclusions) in [(&ways_in, &ways_out), (&ways_out, &ways_in)] {
                    self.clauses.extend(premises.iter().map(|&premise| [&[-premise], &conclusions[..]].concat()));
                }
            }
        }
        uses
    }

    fn tags_keep_nets_apart(&mut self, problem: &Problem, uses: &Uses) {
        let Some(values) = problem.resources.iter().filter_map(|resource| resource.tags).max() else { return };
        let tag = problem.nets.map(|_| {
            problem.junctions.map(|_| {
                let choices = Vec::from_iter((0..values).map(|_| self.fresh()));
                self.at_most(1, &choices);
                choices
            })
        });
        for (id, resource) in problem.resources.entries() {
            let Some(count) = resource.tags else { continue };
            let holds = problem.nets.map(|_| Vec::from_iter((0..count).map(|_| self.fresh())));
            for (net, holds) in holds.entries() {
                self.clauses.push([&[-uses[net][id]], &holds[..]].concat());
                for end in [resource.from, resource.to] {
                    self.clauses.extend(holds.iter().zip(&tag[net][end]).map(|(&holds, &tag)| vec![-holds, tag]));
                }
            }
            for value in 0..count as usize {
                self.at_most(1, &holds.map(|holds| holds[value]));
            }
        }
    }

    /// Sinz's sequential counter: `count[i]` holds once more than i of the literals so far do.
    fn at_most(&mut self, bound: u32, literals: &[Literal]) {
        let bound = bound as usize;
        if literals.len() <= bound {
            return;
        }
        let mut before: Vec<Literal> = Vec::new();
        for &literal in literals {
            if before.len() == bound {
                self.clauses.push([-literal].into_iter().chain(before.last().map(|full| -full)).collect());
            }
            let count = Vec::from_iter((0..bound.min(before.len() + 1)).map(|_| self.fresh()));
            self.clauses.extend(count.first().map(|&first| vec![-literal, first]));
            self.clauses.extend(before.iter().zip(&count).map(|(&was, &is)| vec![-was, is]));
            self.clauses
                .extend(before.iter().zip(count.iter().skip(1)).map(|(&was, &more)| vec![-literal, -was, more]));
            before = count;
        }
    }

    fn fresh(&mut self) -> Literal {
        self.variables += 1;
        self.variables as Literal
    }
}

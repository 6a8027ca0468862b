//! The plain encoding that SAT certificates are stated against.
//!
//! **Frozen.** Stored proofs cite clauses by number, so any change here needs a new version beside this one. It
//! shares no code with the search's encoders, ranges over all covers, restricts nothing and breaks no symmetry.
//! The numbers depend as well on the order in which graphs, fabrics and clauses are lowered, on `Problem::reduced` and on
//! `Problem::keeping`. The tests open stored proofs to hold all of those still.
//!
//! | Variable | True when |
//! |---|---|
//! | `alone[t, s]`, `fused[f, s]` | task t by itself, or fusion f, is on site s |
//! | `uses[n, r]` | net n takes resource r |
//! | `passes[c, r]` | some net of convoy c takes r |
//! | `flow[n, k, r]` | r is on the path from n's source to its sink k |
//! | `tag[n, j, v]` | n's tagged resources at junction j, which keeps tags, have tag v |
//! | `holds[n, r, v]` | n has tag v on r |
//! | `row[b, v]` | table b has a row for tag v |
//!
//! A solution sets these as described and satisfies every clause, so an unsatisfiable formula refutes the problem.
//! Conversely a path that starts at the source, never re-enters a junction and stops only at the sink arrives there.

mod rules;

use std::collections::BTreeMap;

use crate::IdVec;
use crate::problem::{End, FusionId, JunctionId, KindId, NetId, Problem, ResourceId, SiteId, TaskId};

type Literal = i32;
/// Those of the nets that have sinks.
type Routes = BTreeMap<NetId, Route>;
/// Each task's possible seats.
type Placement = IdVec<TaskId, Vec<Seat>>;

#[derive(Clone, Copy)]
struct Seat {
    site: SiteId,
    kind: KindId,
    fusion: Option<FusionId>,
    is_taken: Literal,
}

struct Route {
    uses: IdVec<ResourceId, Literal>,
    flows: IdVec<ResourceId, Vec<Literal>>,
    holds: IdVec<ResourceId, Vec<Literal>>,
}

impl Seat {
    /// Whether the net reaches the sink inside this seat's fusion.
    fn serves(&self, problem: &Problem, net: NetId, sink: TaskId) -> bool {
        self.fusion.is_some_and(|fusion| problem.fusions[fusion].inside.contains(&(net, sink)))
    }
}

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
        if Self::size(problem) > Self::MAX_DECISIONS {
            return None;
        }
        let mut formula = Self { variables: 0, clauses: Vec::new() };
        let place = formula.each_task_has_one_seat(problem);
        formula.sites_hold_their_capacity(problem, &place);
        let routed = problem.nets.ids().filter(|&net| !problem.nets[net].sinks.is_empty());
        let mut routes =
            Routes::from_iter(routed.map(|net| (net, formula.net_reaches_its_sinks(problem, net, &place))));
        for (id, resource) in problem.resources.entries() {
            let places = formula.places_on(problem, id, &routes);
            formula.at_most(resource.capacity, &places);
        }
        formula.tags_keep_nets_apart(problem, &mut routes);
        formula.rules_hold(problem, &place, &routes);
        Some(formula)
    }

    /// Its decisions, and a tenth of the variables that count them.
    fn size(problem: &Problem) -> usize {
        let routed = problem.nets.iter().filter(|net| !net.sinks.is_empty());
        let (nets, paths) = (routed.clone().count(), routed.map(|net| net.sinks.len() + 1).sum::<usize>());
        let kinds = problem.tasks.iter().map(|task| task.kind).chain(problem.fusions.iter().map(|fusion| fusion.kind));
        let mut seats = problem.sites.filled(0);
        kinds.flat_map(|kind| &problem.kinds[kind].sites).for_each(|&site| seats[site] += 1);

        let tags = problem.resources.iter().filter_map(|it| Some(it.tags?.count as usize));
        let most_tags = tags.clone().max().unwrap_or(0);
        let counter = |bound: u32, counted: usize| if counted > bound as usize { bound as usize * counted } else { 0 };
        let counters = (problem.sites.entries().map(|(id, site)| counter(site.capacity, seats[id])))
            .chain(problem.resources.iter().map(|resource| counter(resource.capacity, nets)))
            .chain(problem.tables.iter().map(|table| counter(table.rows, most_tags)));
        let decisions = paths * (problem.resources.len() + problem.junctions.len()) + seats.iter().sum::<usize>();
        decisions + nets * tags.sum::<usize>() + counters.sum::<usize>() / 10 + Self::size_of_rules(problem)
    }

    fn places_on(&mut self, problem: &Problem, resource: ResourceId, routes: &Routes) -> Vec<Literal> {
        let (mut places, mut convoys) = (Vec::new(), BTreeMap::new());
        for (&net, route) in routes {
            match problem.nets[net].convoy {
                None => places.push(route.uses[resource]),
                Some(convoy) => {
                    let passes = *convoys.entry(convoy).or_insert_with(|| self.fresh());
                    self.clauses.push(vec![-route.uses[resource], passes]);
                }
            }
        }
        places.into_iter().chain(convoys.into_values()).collect()
    }

    fn each_task_has_one_seat(&mut self, problem: &Problem) -> Placement {
        let mut seats = |kind: KindId, fusion| {
            Vec::from_iter(problem.kinds[kind].sites.iter().map(|&site| Seat {
                site,
                kind,
                fusion,
                is_taken: self.fresh(),
            }))
        };
        let mut place = problem.tasks.map(|task| seats(task.kind, None));
        for (id, fusion) in problem.fusions.entries() {
            let shared = seats(fusion.kind, Some(id));
            fusion.tasks.iter().for_each(|&task| place[task].extend(&shared));
        }
        for seats in place.iter() {
            let literals = Vec::from_iter(seats.iter().map(|seat| seat.is_taken));
            self.at_most(1, &literals);
            self.clauses.push(literals);
        }
        place
    }

    fn sites_hold_their_capacity(&mut self, problem: &Problem, place: &Placement) {
        let mut tenants = problem.sites.filled(BTreeMap::new());
        for seat in place.iter().flatten() {
            tenants[seat.site].insert(seat.is_taken, seat.kind);
        }
        for (id, site) in problem.sites.entries() {
            self.at_most(site.capacity, &Vec::from_iter(tenants[id].keys().copied()));
            for (&first, &kind) in &tenants[id] {
                let rivals = tenants[id].range(..first).filter(|&(_, &other)| problem.are_rivals(id, kind, other));
                self.clauses.extend(rivals.map(|(&second, _)| vec![-first, -second]));
            }
        }
    }

    fn net_reaches_its_sinks(&mut self, problem: &Problem, id: NetId, place: &Placement) -> Route {
        let (net, entering) = (&problem.nets[id], problem.resources_by(|resource| resource.to));
        let uses = problem.resources.map(|_| self.fresh());
        let mut source_at = problem.junctions.filled(Vec::new());
        for seat in &place[net.source.task] {
            source_at[problem.sites[seat.site].output(net.source.pin)].push(seat.is_taken);
        }
        for junction in problem.junctions.ids() {
            let ways_in = entering[junction].iter().map(|&resource| uses[resource]);
            self.at_most(1, &Vec::from_iter(ways_in.chain(source_at[junction].iter().copied())));
        }
        for (junction, ways_out) in problem.junctions.iter().zip(problem.resources_by(|resource| resource.from).iter())
        {
            if !junction.forks {
                self.at_most(1, &Vec::from_iter(ways_out.iter().map(|&resource| uses[resource])));
            }
        }
        let mut route = Route { flows: uses.filled(Vec::new()), holds: uses.filled(Vec::new()), uses };
        for &sink in &net.sinks {
            let (served, routed): (Vec<&Seat>, _) =
                place[sink.task].iter().partition(|seat| seat.serves(problem, id, sink.task));
            let mut ends = problem.junctions.filled(Vec::new());
            routed.iter().for_each(|seat| ends[problem.sites[seat.site].input(sink.pin)].push(seat.is_taken));
            // Whichever seat serves the sink inside a fusion is the source's seat too.
            let starts = source_at.map(|seats| {
                Vec::from_iter(seats.iter().copied().filter(|&it| served.iter().all(|seat| seat.is_taken != it)))
            });
            self.path_is_unbroken(problem, sink, &mut route, &starts, &ends);
        }
        route
    }

    fn path_is_unbroken(
        &mut self,
        problem: &Problem,
        sink: End,
        route: &mut Route,
        starts: &IdVec<JunctionId, Vec<Literal>>,
        ends: &IdVec<JunctionId, Vec<Literal>>,
    ) {
        let (mut ways_in, mut ways_out) = (starts.clone(), ends.clone());
        for (id, resource) in problem.resources.entries().filter(|(_, resource)| resource.bits >= sink.bits) {
            let flow = self.fresh();
            self.clauses.push(vec![-flow, route.uses[id]]);
            route.flows[id].push(flow);
            ways_out[resource.from].push(flow);
            ways_in[resource.to].push(flow);
        }
        for (ways_in, ways_out) in ways_in.iter().zip(ways_out.iter()) {
            for (premises, conclusions) in [(ways_in, ways_out), (ways_out, ways_in)] {
                let open = premises.iter().filter(|premise| !conclusions.contains(premise));
                self.clauses.extend(open.map(|&premise| [&[-premise], &conclusions[..]].concat()));
            }
        }
    }

    fn tags_keep_nets_apart(&mut self, problem: &Problem, routes: &mut Routes) {
        let mut tag = BTreeMap::<(NetId, JunctionId), Vec<Literal>>::new();
        let mut row = problem.tables.filled(Vec::new());
        for (id, resource) in problem.resources.entries() {
            let Some(tags) = resource.tags else { continue };
            for (&net, route) in routes.iter_mut() {
                route.holds[id] = (0..tags.count).map(|_| self.fresh()).collect();
                let holds = &route.holds[id];
                self.clauses.push([&[-route.uses[id]], &holds[..]].concat());
                for end in [resource.from, resource.to].into_iter().filter(|&end| problem.junctions[end].keeps_tags) {
                    self.each_implies(holds, tag.entry((net, end)).or_default());
                }
                tags.table.inspect(|&table| self.each_implies(holds, &mut row[table]));
            }
            for value in (0..tags.count as usize).filter(|_| tags.are_exclusive) {
                self.at_most(1, &Vec::from_iter(routes.values().map(|route| route.holds[id][value])));
            }
        }
        tag.values().for_each(|values| self.at_most(1, values));
        problem.tables.entries().for_each(|(id, table)| self.at_most(table.rows, &row[id]));
    }

    /// Each premise implies the conclusion at its position, which is made if there is none yet.
    fn each_implies(&mut self, premises: &[Literal], conclusions: &mut Vec<Literal>) {
        conclusions.resize_with(conclusions.len().max(premises.len()), || self.fresh());
        self.clauses.extend(premises.iter().zip(conclusions).map(|(&premise, conclusion)| vec![-premise, *conclusion]));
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

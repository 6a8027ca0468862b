//! The clauses of one net, made backwards from its readers. Each step back takes a cycle or a link, so none can loop.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use loom_model::problem::{NetId, SiteId, TaskId};
use loom_solvers::{Clauses, Lit};

use super::Timed;
use crate::common::group;
use crate::{RelayId, Ways};

struct Tracer<'a, Model> {
    timed: &'a Timed<'a>,
    model: &'a mut Model,
    source: TaskId,
    current: BTreeSet<(RelayId, i32)>,
    /// That a result lands on a site in a cycle.
    lands: HashMap<(SiteId, i32), Option<Lit>>,
    flows: BTreeMap<(RelayId, i32, u32), Option<Lit>>,
    /// If the net is exacting, the literals that each one is a way to.
    serves: Option<BTreeMap<Lit, Vec<Lit>>>,
}

impl Timed<'_> {
    /// Returns `uses` for the net.
    pub(super) fn value_reaches_its_readers(
        &self,
        model: &mut impl Clauses,
        net: NetId,
        is_exacting: bool,
    ) -> BTreeMap<(RelayId, i32), Lit> {
        let ((lands, flows), serves) = (Default::default(), is_exacting.then(BTreeMap::new));
        let current = self.current_uses(net).collect();
        let mut tracer = Tracer { timed: self, model, source: self.source(net), current, lands, flows, serves };
        for read in &self.relays.clocking.reads[net] {
            for (&cycle, &fires) in &self.fires[read.task] {
                let due = cycle.saturating_add_unsigned(read.lag.saturating_mul(self.leeway.ii));
                self.place[read.task]
                    .iter()
                    .for_each(|(&site, &is_on)| tracer.read_is_served([is_on, fires], site, due));
            }
        }
        tracer.uses()
    }
}

impl<Model: Clauses> Tracer<'_, Model> {
    fn read_is_served(&mut self, when: [Lit; 2], site: SiteId, cycle: i32) {
        let relays = self.timed.relays;
        let mut ways = self.ways_in(&relays.to_site[site], cycle, relays.clocking.links_per_cycle);
        ways.extend(relays.has_file[site].then(|| self.is_filed(site, cycle)).flatten());
        self.model.clause(ways.iter().copied().chain(when.map(|it| !it)));
        if self.serves.is_some() {
            let reads = self.implying(false, when.map(|it| vec![it]));
            self.model.clause([!when[0], !when[1], reads]);
            self.note_ways(reads, &ways);
        }
    }

    /// A new literal, which implies one of each list.
    fn implying<const LISTS: usize>(&mut self, hint: bool, lists: [Vec<Lit>; LISTS]) -> Lit {
        let lit = self.model.variable(hint);
        lists.into_iter().for_each(|list| self.model.clause(list.into_iter().chain([!lit])));
        lit
    }

    /// That the producer is on `site`, and that its result lands there in one of these cycles.
    fn landing(&mut self, site: SiteId, first: i32, last: i32) -> Option<Lit> {
        let Timed { place, fires, relays, current, .. } = self.timed;
        let latency = relays.clocking.latencies[site] as i32;
        let (is_on, cycles) = (*place[self.source].get(&site)?, first - latency..=last - latency);
        let is_now = current.placement[self.source] == Some(site)
            && self.timed.current_cycle(self.source).is_some_and(|it| cycles.contains(&it));
        let fires = Vec::from_iter(fires[self.source].range(cycles).map(|(_, &lit)| lit));
        (!fires.is_empty()).then(|| self.implying(is_now, [vec![is_on], fires]))
    }

    fn is_filed(&mut self, site: SiteId, cycle: i32) -> Option<Lit> {
        self.landing(site, cycle + 1 - self.timed.leeway.ii as i32, cycle)
    }

    /// The ways in which the value can be at a place in a cycle, over at most so many links in that cycle.
    fn ways_in(&mut self, Ways { relays, sites }: &Ways, cycle: i32, links: u32) -> Vec<Lit> {
        let mut ways = Vec::new();
        for &site in sites {
            let lands = self.lands.get(&(site, cycle)).copied().unwrap_or_else(|| self.landing(site, cycle, cycle));
            ways.extend(*self.lands.entry((site, cycle)).or_insert(lands));
        }
        for &relay in relays {
            ways.extend(match self.timed.relays.all[relay].passage.delay() {
                0 => self.flow(relay, cycle, links),
                _ => self.flow(relay, cycle - 1, self.timed.relays.clocking.links_per_cycle),
            });
        }
        ways
    }

    fn flow(&mut self, id: RelayId, cycle: i32, links: u32) -> Option<Lit> {
        let relay = &self.timed.relays.all[id];
        let before = links.checked_sub(relay.passage.is_link().into())?;
        self.timed.fires[self.source].keys().next().filter(|&&first| first < cycle)?;
        if let Some(&known) = self.flows.get(&(id, cycle, links)) {
            return known;
        }
        self.flows.insert((id, cycle, links), None);
        let ways = Some(self.ways_in(&relay.backward, cycle, before)).filter(|ways| !ways.is_empty())?;
        let flow = self.implying(self.current.contains(&(id, cycle)), [ways.clone()]);
        self.note_ways(flow, &ways);
        *self.flows.entry((id, cycle, links)).insert_entry(Some(flow)).get()
    }

    /// In an exacting net, a value comes one way.
    fn note_ways(&mut self, to: Lit, ways: &[Lit]) {
        let Some(serves) = &mut self.serves else { return };
        for (position, &way) in ways.iter().enumerate() {
            serves.entry(way).or_default().push(to);
            ways[..position].iter().for_each(|&other| self.model.clause([!to, !way, !other]));
        }
    }

    fn uses(self) -> BTreeMap<(RelayId, i32), Lit> {
        let Self { model, current, flows, serves, .. } = self;
        let flows = flows.into_iter().filter_map(|((relay, cycle, _), flow)| Some(((relay, cycle), flow?)));
        let uses = group(flows).into_iter().map(|(step, flows)| {
            let uses = if let [only] = flows[..] { only } else { model.variable(current.contains(&step)) };
            flows.iter().filter(|&&flow| flow != uses).for_each(|&flow| model.clause([!flow, uses]));
            if let Some(serves) = &serves {
                model.clause(flows.iter().copied().chain([!uses]));
                model.at_most(1, &flows);
                for &flow in &flows {
                    model.clause(serves.get(&flow).into_iter().flatten().copied().chain([!flow]));
                }
            }
            (step, uses)
        });
        uses.collect()
    }
}

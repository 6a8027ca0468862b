//! From each clause to one rule of the problem.
//!
//! A hard clause's conjuncts have the shapes that tightening folds into kinds and capacities, wherever they can. Terms
//! that no legal mapping could break are left out.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use super::ConstraintSet;
use super::clause::{Array, Buffer, Clause, Context, Demand, Place, Port, Route, Tag};
use super::hardware::{self, Catalog, Faults};
use super::names::Names;
use super::program::Program;
use super::selector::{HardwareSelector, NetSelector, Selector};
use super::terms::{Allowance, at_most_one, at_most_one_terms, flag, fused};
use super::ties::Seats;
use crate::elastic::{Flags, Subject};
use crate::fabric::{ComponentId, MemoryId};
use crate::problem::{Condition, Fact, FusionId, NetId, ResourceId, Set, SiteId, TaskId};
use crate::tiles::{IDS, Switching};
use crate::toml_source::Source;
use crate::{Elastic, Error, Id, IdVec};

pub(super) struct Lowering<'a> {
    pub(super) elastic: &'a Elastic<'a>,
    pub(super) source: &'a Source,
    pub(super) program: Program<'a>,
    sites: Catalog<'a, SiteId>,
    pub(super) links: Catalog<'a, ResourceId>,
    buffers: Catalog<'a, ComponentId>,
    faults: OnceCell<Faults<'a>>,
    pub(super) seats: Seats,
    /// The fusions that each task is in, in ascending order.
    pub(super) fusions: IdVec<TaskId, Vec<FusionId>>,
    pub(super) flags: RefCell<Flags>,
    pub(super) allowance: Allowance,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(elastic: &'a Elastic<'a>, set: &'a ConstraintSet) -> Self {
        let mut fusions = elastic.problem.tasks.filled(Vec::new());
        for (id, fusion) in elastic.problem.fusions.entries() {
            fusion.tasks.iter().for_each(|&task| fusions[task].push(id));
        }
        Self {
            elastic,
            source: &set.source,
            program: Program::new(&set.source, elastic.graph),
            sites: hardware::sites(elastic),
            links: hardware::links(elastic),
            buffers: hardware::buffers(elastic.fabric),
            faults: OnceCell::new(),
            seats: Seats::new(elastic),
            fusions,
            flags: RefCell::default(),
            allowance: Allowance::default(),
        }
    }

    /// The names of hardware that clauses have looked up in vain.
    pub(super) fn missing_hardware(&self) -> BTreeSet<String> {
        let faults = self.faults.get().map(|it| it.catalog.names.missing()).unwrap_or_default();
        [self.sites.names.missing(), self.links.names.missing(), self.buffers.names.missing(), faults]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn condition(&self, clause: &Clause) -> Result<Condition, Error> {
        self.demand(&clause.demand).map_err(|error| error.at(self.source.place(clause.offset)))
    }

    fn demand(&self, demand: &Demand) -> Result<Condition, Error> {
        let ops = |selector| self.program.ops(selector);
        self.check_suits_the_fabric(demand)?;
        Ok(match demand {
            Demand::Place(place) => self.place(place)?,
            Demand::Together(it) => {
                Condition::all(ops(&it.op)?.windows(2).map(|pair| Condition::Is(Fact::Together(pair[0], pair[1]))))
            }
            Demand::Apart(it) => self.apart(&ops(&it.op)?)?,
            Demand::Route(route) => self.route(route)?,
            Demand::Disjoint(it) => self.disjoint(&self.nets(&it.net)?)?,
            Demand::Fuse(it) => {
                let ops = ops(&it.op)?;
                fused(self.fusions[ops[0]].iter().copied().filter(|&it| self.elastic.problem.fusions[it].tasks == ops))
            }
            Demand::Alone(it) => !fused(ops(&it.op)?.into_iter().flat_map(|op| self.fusions[op].iter().copied())),
            Demand::Context(context) => self.context(context)?,
            Demand::Port(port) => self.port(port)?,
            Demand::Tag(tag) => self.tag(tag)?,
            Demand::Buffer(buffer) => self.buffer(buffer)?,
            Demand::Array(array) => self.array(array)?,
            Demand::Disable(it) => self.faults().idle(&self.faulty(&it.resource)?),
            Demand::Schedule(schedule) => self.schedule(schedule)?,
            Demand::Age(age) => self.age(age)?,
            Demand::Ii(ii) => self.ii(ii)?,
            Demand::Expand(it) => self.program.unexpanded(&it.op).map(|_| Condition::TRUE)?,
            Demand::Forbid(all) => {
                !Condition::all(all.iter().map(|it| self.condition(it)).collect::<Result<Vec<_>, _>>()?)
            }
        })
    }

    pub(super) fn faults(&self) -> &Faults<'a> {
        self.faults.get_or_init(|| Faults::new(self.elastic))
    }

    pub(super) fn faulty(&self, selector: &HardwareSelector) -> Result<Vec<usize>, Error> {
        self.faults().catalog.select(self.source, selector)
    }

    pub(super) fn nets(&self, selector: &NetSelector) -> Result<Vec<NetId>, Error> {
        self.program.nets(&self.elastic.problem, selector)
    }

    pub(super) fn numbers<N: Copy + Ord>(&self, selector: &Selector<N>) -> Result<Vec<N>, Error> {
        selector.select(self.source, |&number| Ok(vec![number]))
    }

    /// That a decision has this value.
    pub(super) fn is(&self, subject: Subject, value: u32) -> Condition {
        flag(self.flags.borrow_mut().declare(subject, value))
    }

    fn place(&self, Place { op, on, off }: &Place) -> Result<Condition, Error> {
        let ops = self.program.ops(op)?;
        let sites = |it: &Option<_>| it.as_ref().map(|it| self.sites.select(self.source, it).map(Set::from_iter));
        let (on, off) = (sites(on).transpose()?, sites(off).transpose()?);
        Ok(Condition::all(ops.into_iter().flat_map(|op| {
            let is_on = move |sites: &Set<SiteId>| Condition::Is(Fact::On(op, sites.clone()));
            on.iter().map(is_on).chain(off.iter().map(move |sites| !is_on(sites)))
        })))
    }

    /// Two ops can meet only on a PE with several seats, or in a fusion.
    fn apart(&self, ops: &[TaskId]) -> Result<Condition, Error> {
        let problem = &self.elastic.problem;
        let mut seats = problem.sites.filled(0);
        problem.sites.iter().for_each(|site| seats[site.pe] += site.capacity);
        let is_roomy = problem.kinds.map(|kind| kind.sites.iter().any(|&site| seats[problem.sites[site].pe] > 1));
        let kinds =
            |op: TaskId| self.fusions[op].iter().map(|&it| problem.fusions[it].kind).chain([problem.tasks[op].kind]);
        let sharing = Vec::from_iter(ops.iter().copied().filter(|&op| kinds(op).any(|kind| is_roomy[kind])));
        self.allowance.spend(sharing.len() * sharing.len().saturating_sub(1) / 2, "keep these ops apart")?;
        let mut pairs = BTreeSet::from_iter((0..sharing.len()).flat_map(|at| {
            let first = sharing[at];
            sharing[at + 1..].iter().map(move |&second| (first, second))
        }));
        for &op in ops {
            let partners = self.fusions[op].iter().flat_map(|&it| &problem.fusions[it].tasks);
            pairs.extend(partners.filter(|&it| op < *it && ops.binary_search(it).is_ok()).map(|&it| (op, it)));
        }
        Ok(Condition::all(pairs.into_iter().map(|(a, b)| Condition::IsNot(Fact::Together(a, b)))))
    }

    fn route(&self, Route { net, uses, avoid, only, links, max_hops }: &Route) -> Result<Condition, Error> {
        let nets = self.nets(net)?;
        let (mut taken, mut shunned) = (Vec::<Set<_>>::new(), Vec::<Set<_>>::new());
        for entry in uses.iter().flat_map(|it| if it.is_empty() { std::slice::from_ref(it) } else { it.entries() }) {
            taken.push(self.links.select(self.source, entry)?.into_iter().collect());
        }
        if let Some(avoid) = avoid {
            shunned.push(self.links.select(self.source, avoid)?.into_iter().collect());
        }
        if let Some(only) = only {
            shunned.push(self.all_links_but(self.links.select_or_none(self.source, only)?));
        }
        if let Some(links) = links {
            let links = self.links.select_or_none(self.source, links)?;
            if nets.len() > 1 {
                self.allowance.spend(nets.len() * links.len(), "give each of these nets each of these links")?;
            }
            taken.extend(links.iter().map(|&link| Set::from_iter([link])));
            shunned.push(self.all_links_but(links));
        }
        Ok(Condition::all(nets.into_iter().flat_map(|net| {
            let takes = move |links: &Set<ResourceId>| Condition::Is(Fact::Takes(net, links.clone(), None));
            let is_short = max_hops.iter().map(move |hops| Condition::IsNot(Fact::Longer(net, hops.value)));
            taken.iter().map(takes).chain(shunned.iter().map(move |links| !takes(links))).chain(is_short)
        })))
    }

    fn disjoint(&self, nets: &[NetId]) -> Result<Condition, Error> {
        let resources = &self.elastic.problem.resources;
        let may_share = |link: ResourceId| match self.elastic.fabric.device {
            Some(_) => self.elastic.piece(link).is_some(),
            None => resources[link].room() > 1 && !self.is_inner(link),
        };
        let shared = Vec::from_iter(resources.ids().filter(|&link| may_share(link)));
        self.allowance.spend(shared.len() * at_most_one_terms(nets.len()), "keep these nets apart")?;
        let users = |link| Vec::from_iter(nets.iter().map(|&net| Fact::Takes(net, Set::from_iter([link]), None)));
        Ok(Condition::all(shared.into_iter().map(|link| at_most_one(&users(link)))))
    }

    fn tag(&self, Tag { net, link, value }: &Tag) -> Result<Condition, Error> {
        let nets = self.nets(net)?;
        if let Some(design) = &self.elastic.graph.design {
            let ids = self.numbers(value)?;
            let has = |net: NetId, id: u32| match design.streams[net].switching {
                Switching::Packets(Some(given)) if id == u32::from(given) => Condition::TRUE,
                Switching::Packets(None) | Switching::Either if id < IDS.into() => self.is(Subject::Id(net), id),
                _ => Condition::FALSE,
            };
            return Ok(Condition::all(nets.into_iter().map(|net| Condition::any(ids.iter().map(|&id| has(net, id))))));
        }
        let links = link.as_ref().map(|it| self.links.select(self.source, it)).transpose()?;
        let links = links.map_or(!Set::from_iter([]), Set::from_iter);
        let others = !Set::from_iter(self.numbers(value)?);
        Ok(Condition::all(
            nets.into_iter().map(|net| Condition::IsNot(Fact::Takes(net, links.clone(), Some(others.clone())))),
        ))
    }

    /// That a row or an input is one of `values`. The ties imply the sites; saying so lets placement see it.
    fn one_of(&self, subject: Subject, op: TaskId, values: &[u32]) -> Condition {
        let offered = self.seats.offering(subject);
        let values = Vec::from_iter(values.iter().copied().filter(|value| offered.contains_key(value)));
        let sites = match values[..] {
            [] => return Condition::FALSE,
            [only] => offered[&only].clone(),
            _ => values.iter().flat_map(|value| offered[value].listed()).copied().collect(),
        };
        let is_one = Condition::any(values.into_iter().map(|value| self.is(subject, value)));
        Condition::all([Condition::Is(Fact::On(op, sites)), is_one])
    }

    fn context(&self, Context { op, row }: &Context) -> Result<Condition, Error> {
        let (ops, rows) = (self.program.ops(op)?, self.numbers(row)?);
        Ok(Condition::all(ops.into_iter().map(|op| self.one_of(Subject::Row(op), op, &rows))))
    }

    fn port(&self, Port { op, net, input }: &Port) -> Result<Condition, Error> {
        let (ops, nets, inputs) = (self.program.ops(op)?, self.nets(net)?, self.numbers(input)?);
        let readers = |id: NetId| self.elastic.problem.nets[id].sinks.iter().map(move |sink| (sink.task, id));
        let read =
            BTreeSet::from_iter(nets.into_iter().flat_map(readers).filter(|it| ops.binary_search(&it.0).is_ok()));
        if read.is_empty() {
            return Err(self.source.error(net.offset, "no op that `op` selects reads such a net"));
        }
        Ok(Condition::all(read.into_iter().map(|(op, net)| self.one_of(Subject::Input(op, net), op, &inputs))))
    }

    fn buffer(&self, Buffer { on, off }: &Buffer) -> Result<Condition, Error> {
        let fifos =
            |it: &Option<_>| it.as_ref().map_or(Ok(Vec::new()), |it| self.buffers.select_or_none(self.source, it));
        let (on, off) = (fifos(on)?, fifos(off)?);
        let is_on = |&fifo: &ComponentId| self.is(Subject::Buffer(fifo), Subject::ON);
        let off = off.iter().filter(|fifo| on.binary_search(fifo).is_err());
        Ok(Condition::all(on.iter().map(is_on).chain(off.map(|fifo| !is_on(fifo)))))
    }

    /// Each array gets a flag for every local memory, and is outside when none of them is set.
    fn array(&self, Array { name, homes }: &Array) -> Result<Condition, Error> {
        let (arrays, memories) = (self.program.arrays(name)?, &self.elastic.fabric.memories);
        let homes =
            Names::new("the fabric", "memory", hardware::homes(self.elastic.fabric)).select(self.source, homes)?;
        let mut parts = Vec::new();
        for array in arrays {
            let is_in = |memory: MemoryId| self.is(Subject::Home(array), memory.index() as u32);
            self.flags.borrow_mut().mention(Subject::Home(array));
            let others = memories.ids().filter(|&it| memories[it].local_bytes.is_some() && !homes.contains(&Some(it)));
            parts.extend(others.map(|memory| !is_in(memory)));
            let is_home = Condition::any(homes.iter().flatten().map(|&memory| is_in(memory)));
            parts.extend((!homes.contains(&None)).then_some(is_home));
            parts.push(self.accesses_reach(array, &homes));
        }
        Ok(Condition::all(parts))
    }
}

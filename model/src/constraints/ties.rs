//! The rules that tie flags to placements and to each other, so that a solution's flags are legal decisions.
//!
//! Every legal mapping obeys every tie, whatever the clauses say, so a proof may rest on them. Ties may be left out
//! where hard clauses make them idle, which keeps a complete set's linear in its size.
//!
//! A row or an input that a clause speaks of has a flag for each value that it could have, and one of those is set
//! wherever it has a value at all. The others take what is left, and a site has enough for all its tenants.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::Lowering;
use super::terms::{at_most_one, at_most_one_terms, flag, fused};
use crate::elastic::{Subject, tie};
use crate::fabric::MemoryId;
use crate::problem::{Condition, Fact, FlagId, FusionId, NetId, Rule, Set, SiteId, TaskId};
use crate::{Elastic, Error, Id};

/// Up to this many ops or arrays, ties take no account of hard clauses, and stay exact in a part that drops some.
const FEW_OPS: usize = 32;
const FEW_ARRAYS: usize = 8;

/// The flag of each value of one decision.
type Values = BTreeMap<u32, FlagId>;

/// The sites that have each row, and those that have each input to choose from.
pub(super) struct Seats([BTreeMap<u32, Set<SiteId>>; 2]);

/// What hard clauses demand outright.
#[derive(Default)]
struct Settled<'a> {
    /// Flags of which one is set.
    choices: Vec<Vec<FlagId>>,
    unset: BTreeSet<FlagId>,
    /// The fewest sites that a clause confines a task to.
    confined: BTreeMap<TaskId, &'a Set<SiteId>>,
}

impl Seats {
    pub(super) fn new(elastic: &Elastic) -> Self {
        let mut seats = <[BTreeMap<u32, Vec<SiteId>>; 2]>::default();
        for site in elastic.problem.sites.ids() {
            (0..elastic.rows(site).unwrap_or(0)).for_each(|row| seats[0].entry(row).or_default().push(site));
            elastic.inputs(site).into_iter().for_each(|input| seats[1].entry(input).or_default().push(site));
        }
        Self(seats.map(|it| it.into_iter().map(|(value, sites)| (value, Set::from_iter(sites))).collect()))
    }

    /// For a row or an input.
    pub(super) fn offering(&self, subject: Subject) -> &BTreeMap<u32, Set<SiteId>> {
        &self.0[usize::from(matches!(subject, Subject::Input(..)))]
    }
}

impl<'a> Settled<'a> {
    fn by(rules: &'a [Rule]) -> Self {
        let mut settled = Self::default();
        let as_flag = |it: &Condition| if let Condition::Is(Fact::Flag(id)) = it { Some(*id) } else { None };
        for conjunct in rules.iter().filter(|rule| rule.weight.is_none()).flat_map(|rule| rule.condition.conjuncts()) {
            match conjunct {
                Condition::Is(Fact::Flag(id)) => settled.choices.push(vec![*id]),
                Condition::Any(parts) => settled.choices.extend(parts.iter().map(as_flag).collect::<Option<Vec<_>>>()),
                Condition::IsNot(Fact::Flag(id)) => _ = settled.unset.insert(*id),
                // No clause lowers to the complement of some sites, so `listed` is all of them.
                Condition::Is(Fact::On(task, sites)) => {
                    let known = settled.confined.entry(*task).or_insert(sites);
                    *known = std::cmp::min_by_key(*known, sites, |it| it.listed().len());
                }
                _ => {}
            }
        }
        settled
    }
}

impl Lowering<'_> {
    /// The ties for all the flags that `rules` have declared.
    pub(super) fn ties(&self, rules: &[Rule]) -> Result<Vec<Rule>, Error> {
        let (settled, mut ties) = (Settled::by(rules), Vec::new());
        let subjects = Vec::from_iter(self.flags.borrow().subjects());
        let pinned =
            BTreeSet::from_iter(settled.choices.iter().filter_map(|it| self.flags.borrow().common_subject(it)));
        let (mut rows, mut inputs, mut homes) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for subject in subjects {
            let values = || self.flags.borrow().values(subject).clone();
            match subject {
                Subject::Row(op) => {
                    ties.push(self.value_suits_the_site(subject, op, Condition::TRUE, pinned.contains(&subject))?);
                    rows.push((op, values()));
                }
                Subject::Input(op, net) => {
                    let enters = !fused(self.fusions[op].iter().copied().filter(|&it| self.serves(it, net, op)));
                    ties.push(self.value_suits_the_site(subject, op, enters, pinned.contains(&subject))?);
                    inputs.entry(op).or_default().push((net, values()));
                }
                Subject::Home(array) => {
                    ties.push(self.home_is_reached(array, &values()));
                    homes.push((array, values()));
                }
                Subject::Id(_) => ties.push(at_most_one(&Vec::from_iter(values().into_values().map(Fact::Flag)))),
                Subject::Buffer(_) => {}
            }
        }
        self.tenants_have_rows_of_their_own(&rows, &settled, &mut ties)?;
        self.nets_have_inputs_of_their_own(&inputs, &mut ties)?;
        for memory in self.elastic.fabric.memories.ids() {
            ties.push(self.memory_has_room(memory, &homes, &settled)?);
        }
        let ties = ties.into_iter().filter(|tie| *tie != Condition::TRUE);
        Ok(ties.map(tie).collect())
    }

    fn serves(&self, fusion: FusionId, net: NetId, op: TaskId) -> bool {
        self.elastic.problem.fusions[fusion].inside.contains(&(net, op))
    }

    fn joining(&self, a: TaskId, b: TaskId) -> impl Iterator<Item = FusionId> {
        self.fusions[a].iter().copied().filter(move |it| self.fusions[b].binary_search(it).is_ok())
    }

    /// A decision that `is_pinned` to some values by a hard clause needs no flags for the rest.
    fn value_suits_the_site(
        &self,
        subject: Subject,
        op: TaskId,
        applies: Condition,
        is_pinned: bool,
    ) -> Result<Condition, Error> {
        let (offered, mut parts) = (self.seats.offering(subject), Vec::new());
        let is_on = |sites| Condition::all([Condition::Is(Fact::On(op, sites)), applies.clone()]);
        if !is_pinned {
            let has_value = Condition::any(offered.keys().map(|&value| self.is(subject, value)));
            parts.push(is_on(offered.values().flat_map(Set::listed).copied().collect()).implies(has_value));
        }
        let values = self.flags.borrow().values(subject).clone();
        self.allowance.spend(at_most_one_terms(values.len()), "give each op one row and each net one input")?;
        parts.extend(values.iter().map(|(value, &id)| flag(id).implies(is_on(offered[value].clone()))));
        Ok(Condition::all(parts.into_iter().chain([has_one_value(&values)])))
    }

    fn tenants_have_rows_of_their_own(
        &self,
        rows: &[(TaskId, Values)],
        settled: &Settled,
        ties: &mut Vec<Condition>,
    ) -> Result<(), Error> {
        let confined =
            Vec::from_iter(rows.iter().map(|(op, _)| settled.confined.get(op).filter(|_| rows.len() > FEW_OPS)));
        let may_meet = |a: usize, b: usize| {
            confined[a].zip(confined[b]).is_none_or(|(a, b)| a.listed().iter().any(|&site| b.contains(site)))
        };
        for (first, (a, of_a)) in rows.iter().enumerate() {
            for (_, (b, of_b)) in rows.iter().enumerate().skip(first + 1).filter(|&(it, _)| may_meet(first, it)) {
                let (are_fused, differ) = (fused(self.joining(*a, *b)), differ(of_a, of_b));
                self.allowance.spend(2 * differ.conjuncts().len(), "keep the rows of these ops apart")?;
                let are_neighbours = Condition::all([Condition::Is(Fact::Together(*a, *b)), !are_fused.clone()]);
                ties.extend([are_neighbours.implies(differ), are_fused.implies(agree(of_a, of_b))]);
            }
        }
        Ok(())
    }

    /// A spatial PE has one tenant, so only the nets of one op, or of one fusion, compete for its inputs.
    fn nets_have_inputs_of_their_own(
        &self,
        inputs: &BTreeMap<TaskId, Vec<(NetId, Values)>>,
        ties: &mut Vec<Condition>,
    ) -> Result<(), Error> {
        for (&a, of_a) in inputs {
            let partners = self.fusions[a].iter().flat_map(|&it| &self.elastic.problem.fusions[it].tasks);
            let later = BTreeSet::from_iter(partners.filter(|&&b| a < b && inputs.contains_key(&b)));
            self.allowance.spend(of_a.len().saturating_sub(3).pow(2), "keep the inputs of these nets apart")?;
            for (position, (x, of_x)) in of_a.iter().enumerate() {
                ties.extend(of_a[position + 1..].iter().map(|(_, of_y)| differ(of_x, of_y)));
                for (b, (y, of_y)) in later.iter().flat_map(|&&b| inputs[&b].iter().map(move |it| (b, it))) {
                    let both_enter =
                        self.joining(a, b).filter(|&it| !self.serves(it, *x, a) && !self.serves(it, *y, b));
                    ties.push(fused(both_enter).implies(if x == y { agree(of_x, of_y) } else { differ(of_x, of_y) }));
                }
            }
        }
        Ok(())
    }

    /// That each access to an array is where it reaches one of `homes`.
    pub(super) fn accesses_reach(&self, array: u32, homes: &[Option<MemoryId>]) -> Condition {
        let Elastic { graph, problem, .. } = self.elastic;
        let accesses = graph.nodes.ids().filter(|&node| graph.nodes[node].array == Some(array));
        Condition::all(accesses.filter_map(|access| {
            let op = TaskId::new(access.index());
            let is_cut_off = |&site: &SiteId| !homes.iter().any(|&home| self.elastic.reaches(site, access, home));
            let cut_off = Set::from_iter(problem.sites_in_any_cover(op).into_iter().filter(is_cut_off));
            (!cut_off.listed().is_empty()).then_some(Condition::IsNot(Fact::On(op, cut_off)))
        }))
    }

    fn home_is_reached(&self, array: u32, homes: &Values) -> Condition {
        let is_outside = !Condition::any(homes.values().copied().map(flag));
        let inside = homes.iter().map(|(&memory, &id)| (flag(id), Some(MemoryId::new(memory as usize))));
        let cases = inside.chain([(is_outside, None)]);
        let reached = cases.map(|(is_there, home)| is_there.implies(self.accesses_reach(array, &[home])));
        Condition::all(reached.chain([has_one_value(homes)]))
    }

    fn memory_has_room(
        &self,
        memory: MemoryId,
        homes: &[(u32, Values)],
        settled: &Settled,
    ) -> Result<Condition, Error> {
        let Elastic { graph, fabric, .. } = self.elastic;
        let Some(room) = fabric.memories[memory].local_bytes else { return Ok(Condition::TRUE) };
        let size = |array: u32| i128::from(graph.parameters[array as usize].local_bytes.unwrap_or(0));
        let here =
            homes.iter().filter_map(|(array, values)| Some((size(*array), *values.get(&(memory.index() as u32))?)));
        let are_many = homes.len() > FEW_ARRAYS;
        let (certain, mut open): (Vec<_>, Vec<_>) = here
            .filter(|(_, id)| !(are_many && settled.unset.contains(id)))
            .partition(|&(_, id)| are_many && settled.choices.iter().any(|choice| *choice == [id]));
        open.sort_unstable_by(|a, b| b.cmp(a));
        let left = i128::from(room) - certain.iter().map(|&(bytes, _)| bytes).sum::<i128>();
        Ok(Condition::all(certain.into_iter().map(|(_, id)| flag(id))).implies(self.fit(&open, left)?))
    }

    /// That those of these arrays whose flags are set take no more than `room`.
    fn fit(&self, arrays: &[(i128, FlagId)], room: i128) -> Result<Condition, Error> {
        let (mut rest, mut parts) = (arrays.iter().map(|&(bytes, _)| bytes).sum::<i128>(), Vec::new());
        if room < 0 {
            return Ok(Condition::FALSE);
        }
        self.allowance.spend(arrays.len(), "fit these arrays into their memories")?;
        for (position, &(bytes, id)) in arrays.iter().enumerate() {
            if rest > room {
                parts.push(flag(id).implies(self.fit(&arrays[position + 1..], room - bytes)?));
            }
            rest -= bytes;
        }
        Ok(Condition::all(parts))
    }
}

fn has_one_value(values: &Values) -> Condition {
    at_most_one(&Vec::from_iter(values.values().copied().map(Fact::Flag)))
}

fn differ(a: &Values, b: &Values) -> Condition {
    Condition::all(a.iter().filter_map(|(value, &id)| Some(flag(id).implies(!flag(*b.get(value)?)))))
}

/// For two decisions that both have a value.
fn agree(a: &Values, b: &Values) -> Condition {
    let has_other = || !Condition::any(b.values().copied().map(flag));
    Condition::all(a.iter().map(|(value, &id)| flag(id).implies(b.get(value).map_or_else(has_other, |&it| flag(it)))))
}

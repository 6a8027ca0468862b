//! Placement by simulated annealing. A move sends a task to a nearby seat, swapping with whoever has it.
//!
//! The cost is the length of the nets, the delay around the slowest recurrences, and the busy tasks that take turns.

use loom_encoders::Survey;
use loom_model::IdVec;
use loom_model::problem::{JunctionId, KindId, SiteId, TaskId};
use rand::Rng;

use super::crowding::Crowding;
use super::leashes::{self, Leash};
use super::seats::{RANGES, SeatId, Seats};
use super::springs::{self, HOP, Springs};
use crate::search::pace::Urgency;
use crate::search::stages::Search;
use crate::settings::Random;

/// Moves at each temperature, per task and per cube root of the task count.
const MOVES: usize = 24;
/// Beyond this root, more moves gain a large graph little.
const MOST_ROOT: f64 = 6.0;
/// Where recurrences set the cost, several short runs find a quicker placement than one long one.
const HASTY_MOVES: usize = 8;
const COOLING: f64 = 0.95;
/// In hops. Below it hardly any uphill move is taken.
const FINAL_TEMPERATURE: f64 = 0.1;
/// Each kind's range of moves adapts to keep this share of them accepted.
const TARGET_ACCEPTANCE: f64 = 0.3;
/// Springs are rebuilt this often at each temperature.
const REBUILDS: usize = 4;
/// How far each rebuild moves the urgencies towards the recurrences that are slowest then.
const LEARNING_RATE: f64 = 0.05;
/// The cost of two rivals on one site.
const RIVALRY: i32 = 200 * HOP;

#[derive(Clone, Copy)]
struct Position {
    seat: SeatId,
    input: JunctionId,
    output: JunctionId,
}

#[derive(Clone, Copy)]
struct Reach {
    range: f64,
    tried: u32,
    taken: u32,
}

struct Annealer<'a> {
    survey: &'a Survey<'a>,
    seats: &'a Seats,
    movable: Vec<TaskId>,
    is_movable: IdVec<TaskId, bool>,
    positions: IdVec<SeatId, Position>,
    position: IdVec<TaskId, Position>,
    occupant: IdVec<SeatId, Option<TaskId>>,
    springs: IdVec<TaskId, Springs>,
    leashes: IdVec<TaskId, Vec<Leash>>,
    urgency: Urgency<'a>,
    heat: IdVec<TaskId, i32>,
    crowding: Crowding<'a>,
    reach: IdVec<KindId, Reach>,
}

/// Also gives the urgencies that it ended with.
pub(super) fn place<'a>(
    search: &'a Search,
    seats: &'a Seats,
    seating: &IdVec<TaskId, SiteId>,
    movable: &[TaskId],
    spread: usize,
    random: &mut Random,
) -> (IdVec<TaskId, SiteId>, Urgency<'a>) {
    let (mut annealer, settings) = (Annealer::new(search, seats, seating, movable, spread), search.settings);
    let tasks = movable.len() as f64;
    let strongest = search.pace.strongest() * haste(spread);
    let moves = settings.scaled(
        if strongest > 0.0 && spread == 0 { HASTY_MOVES } else { MOVES }
            * (tasks * tasks.cbrt().min(MOST_ROOT)) as usize,
    );
    // Hot enough that a task can cross a good part of the area that the graph will cover, and can leave a
    // recurrence.
    let mut temperature = 1.0 + tasks.sqrt() / 2.0 + 2.0 * strongest;
    while temperature > FINAL_TEMPERATURE && moves > 0 && !settings.stop.is_due() {
        annealer.sweep(moves, &acceptance_odds(temperature), random);
        temperature *= COOLING;
    }
    annealer.sweep(moves, &[], random);
    (annealer.placement(), annealer.urgency)
}

/// How much cycles count. They pull tasks together, so a start that needs more room heeds them less.
fn haste(spread: usize) -> f64 {
    1.0 / (1 + spread * spread) as f64
}

/// For each rise in cost, the odds of taking it, out of 2^32.
fn acceptance_odds(temperature: f64) -> Vec<u32> {
    let decay = (-1.0 / (temperature * f64::from(HOP))).exp();
    let odds = std::iter::successors(Some(f64::from(u32::MAX)), |odds| Some(odds * decay));
    odds.take_while(|&odds| odds > 1e4).map(|odds| odds as u32).collect()
}

/// A number below `bound`, from 32 random bits.
fn below(bound: usize, bits: u32) -> usize {
    ((u64::from(bits) * bound as u64) >> 32) as usize
}

impl<'a> Annealer<'a> {
    fn new(
        Search { survey, pace, .. }: &'a Search,
        seats: &'a Seats,
        seating: &IdVec<TaskId, SiteId>,
        movable: &[TaskId],
        spread: usize,
    ) -> Self {
        let sites = seats.site.entries().map(|(seat, &site)| (seat, &survey.problem.sites[site]));
        let mut annealer = Self {
            survey,
            seats,
            movable: movable.into(),
            is_movable: seating.filled(false),
            positions: sites
                .map(|(seat, site)| Position { seat, input: site.input(0), output: site.output(0) })
                .collect(),
            position: IdVec::default(),
            occupant: seats.site.filled(None),
            springs: seating.filled(Springs::default()),
            leashes: leashes::of_tasks(survey),
            urgency: Urgency::new(pace, haste(spread)),
            heat: pace.task_heat.map(|&heat| springs::weight(heat * haste(spread))),
            crowding: Crowding::new(survey, spread),
            reach: survey.problem.kinds.map(|kind| Reach { range: kind.sites.len() as f64, tried: 0, taken: 0 }),
        };
        movable.iter().for_each(|&task| annealer.is_movable[task] = true);
        let mut vacant = seats.of_site.clone();
        for (task, &site) in seating.entries() {
            let seat = vacant[site].pop().expect("the seating respects capacities");
            annealer.occupant[seat] = Some(task);
            annealer.position.push(annealer.positions[seat]);
            annealer.crowding.add(annealer.crowding.weight(task), annealer.position[task].input);
        }
        annealer
    }

    fn placement(&self) -> IdVec<TaskId, SiteId> {
        self.position.map(|position| self.seats.site[position.seat])
    }

    fn sweep(&mut self, moves: usize, odds: &[u32], random: &mut Random) {
        let (survey, problem) = (self.survey, self.survey.problem);
        for _ in 0..REBUILDS {
            let (placement, position) = (self.placement(), &self.position);
            self.urgency.observe(LEARNING_RATE, |it| {
                survey.delay(position[problem.nets[it.net].source.task].output, position[it.sink].input).into()
            });
            springs::rebuild(&mut self.springs, survey, &placement, &self.urgency);
            (0..moves / REBUILDS).for_each(|_| self.try_move(odds, random));
            for (reach, kind) in self.reach.iter_mut().zip(problem.kinds.iter()) {
                let acceptance = f64::from(reach.taken) / f64::from(reach.tried.max(1));
                let range = reach.range * (1.0 - TARGET_ACCEPTANCE + acceptance);
                *reach =
                    Reach { range: range.min(kind.sites.len() as f64).max(RANGES.start as f64), tried: 0, taken: 0 };
            }
        }
    }

    fn try_move(&mut self, odds: &[u32], random: &mut Random) {
        let bits = random.next_u64();
        let task = self.movable[below(self.movable.len(), bits as u32)];
        let (kind, here) = (self.survey.problem.tasks[task].kind, self.position[task]);
        let targets = self.seats.within(self.survey, kind, here.output, self.reach[kind].range as usize);
        let (from, to) = (self.seats.site[here.seat], targets[below(targets.len(), (bits >> 32) as u32)]);
        let seat = match self.seats.of_site[to][..] {
            _ if from == to || !self.survey.domains.admit(task, to) => return,
            [] => return,
            [only] => only,
            ref several => several[below(several.len(), random.next_u32())],
        };
        let other = self.occupant[seat];
        if other.is_some_and(|other| !self.is_movable[other] || !self.survey.domains.admit(other, from)) {
            return;
        }

        let there = self.positions[seat];
        let mut rise = self.rise(task, there) + self.sharing(task, to, other) - self.sharing(task, from, other);
        if let Some(other) = other {
            self.position[task] = there;
            rise +=
                self.rise(other, here) + self.sharing(other, from, Some(task)) - self.sharing(other, to, Some(task));
            self.position[task] = here;
        }
        let weights =
            self.crowding.is_on().then(|| [Some(task), other].map(|it| it.map_or(0, |it| self.crowding.weight(it))));
        if let Some([mine, theirs]) = weights {
            rise += self.crowding.rise((mine, here.input), (theirs, there.input));
        }
        self.reach[kind].tried += 1;
        if rise <= 0 || odds.get(rise as usize).is_some_and(|&odds| random.next_u32() < odds) {
            self.reach[kind].taken += 1;
            self.position[task] = there;
            other.inspect(|&other| self.position[other] = here);
            (self.occupant[seat], self.occupant[here.seat]) = (Some(task), other);
            if let Some([mine, theirs]) = weights {
                self.crowding.add(theirs - mine, here.input);
                self.crowding.add(mine - theirs, there.input);
            }
        }
    }

    /// What `task` would pay on `site` for those that it takes turns with, other than one that is moving too.
    #[inline]
    fn sharing(&self, task: TaskId, site: SiteId, moving: Option<TaskId>) -> i32 {
        let problem = self.survey.problem;
        let peers = self.seats.peers[site].iter().filter_map(|&seat| self.occupant[seat]);
        let cost = |peer: TaskId| match problem.are_rivals(site, problem.tasks[task].kind, problem.tasks[peer].kind) {
            true => RIVALRY,
            false => self.heat[task].min(self.heat[peer]),
        };
        peers.filter(|&peer| peer != task && Some(peer) != moving).map(cost).sum()
    }

    /// The change in the springs' cost if `task` alone went `there`.
    #[inline]
    fn rise(&self, task: TaskId, there: Position) -> i32 {
        let Springs { lengths, delays } = &self.springs[task];
        let stretch = |pulls: &springs::Pulls, measure: fn(&Survey<'a>, JunctionId, JunctionId) -> u8| {
            let (here, measure) = (self.position[task], |from, to| i32::from(measure(self.survey, from, to)));
            let mut rise = 0;
            for &(other, weight) in &pulls.to {
                let end = self.position[other].input;
                rise += weight * (measure(there.output, end) - measure(here.output, end));
            }
            for &(other, weight) in &pulls.from {
                let end = self.position[other].output;
                rise += weight * (measure(end, there.input) - measure(end, here.input));
            }
            rise
        };
        let strain = |&leash: &Leash| {
            let (from, to) = (self.position[leash.from], self.position[leash.to]);
            let (new_from, new_to) = if leash.from == task { (there, to) } else { (from, there) };
            leash.strain(self.survey, new_from.output, new_to.input) - leash.strain(self.survey, from.output, to.input)
        };
        stretch(lengths, Survey::distance)
            + stretch(delays, Survey::delay)
            + self.leashes[task].iter().map(strain).sum::<i32>()
    }
}

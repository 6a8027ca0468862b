//! Placement by simulated annealing. A move sends a task to a nearby seat, swapping with whoever has it.

use std::ops::Range;
use std::sync::OnceLock;

use loom_encoders::Survey;
use loom_model::problem::{JunctionId, KindId, SiteId, TaskId};
use loom_model::{Id, IdVec};
use rand::Rng;

use super::crowding::Crowding;
use super::springs::{self, HOP, Springs};
use crate::Settings;
use crate::settings::Random;

/// Moves at each temperature, per task and per cube root of the task count.
const MOVES: usize = 24;
const COOLING: f64 = 0.95;
/// In hops. Below it hardly any uphill move is taken.
const FINAL_TEMPERATURE: f64 = 0.1;
/// Each kind's range of moves adapts to keep this share of them accepted.
const TARGET_ACCEPTANCE: f64 = 0.3;
/// A range counts the nearest seats. Above the largest, moves go anywhere.
const RANGES: Range<usize> = 12..512;
/// Spanning trees are rebuilt this often at each temperature.
const REBUILDS: usize = 4;

loom_model::ids! {
    SeatId;
}

/// Sites as one seat for each task that they can hold.
pub(super) struct Seats {
    site: IdVec<SeatId, SiteId>,
    of_site: IdVec<SiteId, Vec<SeatId>>,
    of_kind: IdVec<KindId, Vec<SeatId>>,
    /// The kind's seats nearest to a junction, nearest first.
    near: IdVec<KindId, IdVec<JunctionId, OnceLock<Vec<SeatId>>>>,
}

impl Seats {
    pub(super) fn new(survey: &Survey) -> Self {
        let problem = survey.problem;
        let mut site = IdVec::default();
        let seats = problem.sites.entries().map(|(id, it)| (0..it.capacity).map(|_| site.push(id)).collect());
        let of_site: IdVec<SiteId, Vec<SeatId>> = seats.collect();
        let of_kind = problem.kinds.map(|kind| kind.sites.iter().flat_map(|&site| of_site[site].clone()).collect());
        let near = problem.kinds.map(|_| problem.junctions.filled(OnceLock::new()));
        Self { site, of_site, of_kind, near }
    }

    fn within(&self, survey: &Survey, kind: KindId, junction: JunctionId, range: usize) -> &[SeatId] {
        if range >= self.of_kind[kind].len().min(RANGES.end) {
            return &self.of_kind[kind];
        }
        let nearest_first = || {
            let mut seats = self.of_kind[kind].clone();
            // Scrambling ties keeps a range that ends among equally distant seats from leaning one way.
            let scramble = |seat: SeatId| (seat.index() as u32 ^ junction.index() as u32).wrapping_mul(0x9e37_79b9);
            let distance = |seat| survey.distance(junction, survey.problem.sites[self.site[seat]].input);
            seats.sort_by_cached_key(|&seat| (distance(seat), scramble(seat)));
            seats[..seats.len().min(RANGES.end)].to_vec()
        };
        &self.near[kind][junction].get_or_init(nearest_first)[..range]
    }
}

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
    position: IdVec<TaskId, Position>,
    occupant: IdVec<SeatId, Option<TaskId>>,
    springs: IdVec<TaskId, Springs>,
    crowding: Crowding<'a>,
    reach: IdVec<KindId, Reach>,
}

pub(super) fn place(
    survey: &Survey,
    settings: &Settings,
    seats: &Seats,
    seating: &IdVec<TaskId, SiteId>,
    spread: usize,
    random: &mut Random,
) -> IdVec<TaskId, SiteId> {
    let mut annealer = Annealer::new(survey, seats, seating, spread);
    let tasks = seating.len() as f64;
    let moves = settings.scaled(MOVES * (tasks * tasks.cbrt()) as usize);
    // Hot enough that a task can cross a good part of the area that the graph will cover.
    let mut temperature = 1.0 + tasks.sqrt() / 2.0;
    while temperature > FINAL_TEMPERATURE && !settings.stop.is_due() {
        annealer.sweep(moves, &acceptance_odds(temperature), random);
        temperature *= COOLING;
    }
    annealer.sweep(moves, &[], random);
    annealer.placement()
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
    fn new(survey: &'a Survey, seats: &'a Seats, seating: &IdVec<TaskId, SiteId>, spread: usize) -> Self {
        let mut annealer = Self {
            survey,
            seats,
            position: IdVec::default(),
            occupant: seats.site.filled(None),
            springs: seating.filled(Springs::default()),
            crowding: Crowding::new(survey, spread),
            reach: seats.of_kind.map(|seats| Reach { range: seats.len() as f64, tried: 0, taken: 0 }),
        };
        let mut vacant = seats.of_site.clone();
        for (task, &site) in seating.entries() {
            let seat = vacant[site].pop().expect("the seating respects capacities");
            annealer.occupant[seat] = Some(task);
            annealer.position.push(annealer.position_of(seat));
            annealer.crowding.add(annealer.crowding.weight(task), annealer.position[task].input);
        }
        annealer
    }

    fn placement(&self) -> IdVec<TaskId, SiteId> {
        self.position.map(|position| self.seats.site[position.seat])
    }

    fn position_of(&self, seat: SeatId) -> Position {
        let site = &self.survey.problem.sites[self.seats.site[seat]];
        Position { seat, input: site.input, output: site.output }
    }

    fn sweep(&mut self, moves: usize, odds: &[u32], random: &mut Random) {
        for _ in 0..REBUILDS {
            let placement = self.placement();
            springs::rebuild(&mut self.springs, self.survey, &placement);
            (0..moves / REBUILDS).for_each(|_| self.try_move(odds, random));
            for (reach, seats) in self.reach.iter_mut().zip(self.seats.of_kind.iter()) {
                let acceptance = f64::from(reach.taken) / f64::from(reach.tried.max(1));
                let range = reach.range * (1.0 - TARGET_ACCEPTANCE + acceptance);
                *reach = Reach { range: range.min(seats.len() as f64).max(RANGES.start as f64), tried: 0, taken: 0 };
            }
        }
    }

    fn try_move(&mut self, odds: &[u32], random: &mut Random) {
        let bits = random.next_u64();
        let task = TaskId::new(below(self.position.len(), bits as u32));
        let (kind, here) = (self.survey.problem.tasks[task].kind, self.position[task]);
        let targets = self.seats.within(self.survey, kind, here.output, self.reach[kind].range as usize);
        let seat = targets[below(targets.len(), (bits >> 32) as u32)];
        let other = self.occupant[seat];
        let admits = |task, seat| self.survey.admits(task, self.seats.site[seat]);
        if other == Some(task) || !admits(task, seat) || other.is_some_and(|other| !admits(other, here.seat)) {
            return;
        }

        let there = self.position_of(seat);
        let mut rise = self.rise(task, there);
        if let Some(other) = other {
            self.position[task] = there;
            rise += self.rise(other, here);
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

    /// The change in cost if `task` alone went `there`.
    #[inline]
    fn rise(&self, task: TaskId, there: Position) -> i32 {
        let (here, springs) = (self.position[task], &self.springs[task]);
        let distance = |from, to| i32::from(self.survey.distance(from, to));
        let mut rise = 0;
        for &(other, weight) in &springs.to {
            let end = self.position[other].input;
            rise += weight * (distance(there.output, end) - distance(here.output, end));
        }
        for &(other, weight) in &springs.from {
            let end = self.position[other].output;
            rise += weight * (distance(end, there.input) - distance(end, here.input));
        }
        rise
    }
}

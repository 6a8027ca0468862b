//! The annealer's estimate of congestion: tasks with many nets repel each other at short range.
//!
//! Short routes alone pack the busiest tasks together, which is where a fabric with few lanes runs out of links.

use std::collections::BTreeSet;

use loom_encoders::Survey;
use loom_model::IdVec;
use loom_model::problem::{JunctionId, TaskId};

/// Two tasks at one junction repel each other this many times as hard as two at neighbouring ones.
const SHARED: i32 = 3;
/// Strengths are in these fractions of the annealer's unit of cost.
const SCALE: i32 = 256;
/// At level 1, where junctions have room for one net each. More lanes need less of it.
const STRENGTH: usize = 64;

pub(super) struct Crowding<'a> {
    survey: &'a Survey<'a>,
    strength: i32,
    /// What a task with one net would pay at each junction.
    field: IdVec<JunctionId, i32>,
}

impl<'a> Crowding<'a> {
    /// No task is counted yet. `level` 0 turns the estimate off.
    pub(super) fn new(survey: &'a Survey, level: usize) -> Self {
        let problem = survey.problem;
        // The ports of a PE lead nowhere else, and so make no room.
        let is_entered = BTreeSet::from_iter(problem.resources.iter().map(|resource| resource.to));
        let is_passed = |junction| is_entered.contains(&junction) && !survey.leaving[junction].is_empty();
        let links = problem.resources.iter().filter(|it| it.delay > 0 && is_passed(it.from) && is_passed(it.to));
        let room: usize = links.map(|link| link.room() as usize).sum();
        let strength = STRENGTH * level * problem.junctions.ids().filter(|&it| is_passed(it)).count() / room.max(1);
        Self { survey, strength: strength as i32, field: problem.junctions.filled(0) }
    }

    pub(super) fn is_on(&self) -> bool {
        self.strength > 0
    }

    pub(super) fn weight(&self, task: TaskId) -> i32 {
        self.survey.nets_of[task].len().min(16) as i32
    }

    pub(super) fn add(&mut self, weight: i32, junction: JunctionId) {
        self.field[junction] += SHARED * weight;
        for &exit in &self.survey.leaving[junction] {
            self.field[self.survey.problem.resources[exit].to] += weight;
        }
    }

    /// The change in cost if tasks of these weights, at these junctions, changed places.
    pub(super) fn rise(&self, (mine, here): (i32, JunctionId), (theirs, there): (i32, JunctionId)) -> i32 {
        let between = match self.survey.distance(here, there) {
            0 => SHARED,
            1 => 1,
            _ => 0,
        };
        // The field counts the two tasks themselves, which this takes out again.
        let moved = mine - theirs;
        self.strength * moved * (self.field[there] - self.field[here] + moved * (SHARED - between)) / SCALE
    }
}

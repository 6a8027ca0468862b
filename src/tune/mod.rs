//! What becomes of a kernel's suggestions on a fabric: the factors of its loops, its target, and advice.
//!
//! A factor that is unsafe is declined, one that does not fit is halved, and one that is left to the compiler is doubled for
//! as long as that pays.

mod advice;
mod choices;
mod target;
mod ways_out;

use std::sync::LazyLock;

use loom_frontend::{Lowered, Treatment, Wish};
use loom_model::dataflow::Factors;
use loom_model::{Dataflow, Error, Fabric};

pub use self::choices::LoopChoices;
pub(crate) use self::target::with_targets;
pub use self::ways_out::{SoftwareWay, software_ways_out};
use crate::explore::Jobs;
use crate::{Observer, Options, Progress};

const GREATEST_FACTOR: u32 = 64;
const GREATEST_AUTO: u32 = 16;
/// Twice the ops have to bring the cycles down to this share.
const WORTHWHILE: f64 = 0.85;

static DEFAULT_FABRIC: LazyLock<Fabric> = LazyLock::new(|| loom_fabric::elaborate("default").expect("it is a preset"));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Parallel,
    Unroll,
}

/// One factor of one loop.
#[derive(Clone, Copy)]
struct Dial {
    number: usize,
    kind: Kind,
    wish: Wish,
    is_firm: bool,
}

struct Tuner<'a> {
    lowered: &'a Lowered,
    options: &'a Options,
    dials: Vec<Dial>,
    treatments: Vec<Treatment>,
}

impl Options {
    pub(crate) fn fabric_or_default(&self) -> &Fabric {
        self.fabric.as_ref().unwrap_or_else(|| &DEFAULT_FABRIC)
    }
}

/// The graph to map.
pub(crate) fn tuned(lowered: &Lowered, options: &Options, observer: &dyn Observer) -> Dataflow {
    let mut tuner = Tuner::new(lowered, options);
    lowered.remarks.iter().for_each(|remark| observer.remark(remark));
    tuner.grant_what_is_safe(observer);
    tuner.shrink_to_fit(observer);
    tuner.choose_the_rest(observer);
    let (graph, conflicts) = lowered.treated(&tuner.treatments).unwrap_or_else(|| (lowered.graph.clone(), Vec::new()));
    advice::on_banks(lowered, &graph, conflicts, options, observer);
    advice::on_aliasing(lowered, options, observer);
    graph
}

/// The graph with the factors of an earlier one, as far as they are allowed.
pub(crate) fn tuned_like(lowered: &Lowered, earlier: &Dataflow, options: &Options) -> Dataflow {
    let mut tuner = Tuner::new(lowered, options);
    for dial in tuner.dials.clone().into_iter().filter(|dial| dial.wish != Wish::Forbidden) {
        let mut factors = earlier.factors.get(dial.number).copied().unwrap_or(Factors::NONE);
        *tuner.factor(dial) = (*dial.kind.of(&mut factors)).clamp(1, GREATEST_FACTOR);
    }
    tuner.graph().unwrap_or_else(|| lowered.graph.clone())
}

impl Kind {
    fn of(self, factors: &mut Factors) -> &mut u32 {
        if self == Self::Parallel { &mut factors.parallel } else { &mut factors.unroll }
    }

    fn describe(self, factor: u32) -> String {
        match (self, factor) {
            (Self::Parallel, 1) => "one worker".into(),
            (Self::Parallel, _) => format!("{factor} workers"),
            (Self::Unroll, 1) => "no unrolling".into(),
            (Self::Unroll, _) => format!("unrolling by {factor}"),
        }
    }
}

impl<'a> Tuner<'a> {
    fn new(lowered: &'a Lowered, options: &'a Options) -> Self {
        let (mut dials, mut treatments) = (Vec::new(), Vec::new());
        for (number, it) in lowered.loops.iter().enumerate() {
            let entry = options.choices.of(&lowered.graph.name, it);
            let mut wishes = [it.pragmas.parallel, it.pragmas.unroll];
            // Regrouping a total is of use only with several terms at once.
            if it.may_regroup && it.is_innermost && wishes[0] == Wish::Unstated && entry.wishes()[0] == Wish::Unstated {
                wishes[1] = wishes[1].or(Wish::Auto);
            }
            for ((kind, chosen), stated) in [Kind::Parallel, Kind::Unroll].into_iter().zip(entry.wishes()).zip(wishes) {
                dials.push(Dial {
                    number,
                    kind,
                    wish: chosen.or(stated),
                    is_firm: options.choices.are_firm && chosen != Wish::Unstated,
                });
            }
            treatments.push(Treatment {
                factors: Factors::NONE,
                is_interleaved: entry.is_interleaved().or(it.pragmas.is_interleaved) == Some(true),
                banks: entry.banks.map(Into::into),
                is_weighed: dials[dials.len() - 2..]
                    .iter()
                    .any(|dial| matches!(dial.wish, Wish::Auto | Wish::Factor(_))),
            });
        }
        Self { lowered, options, dials, treatments }
    }

    fn factor(&mut self, dial: Dial) -> &mut u32 {
        dial.kind.of(&mut self.treatments[dial.number].factors)
    }

    fn graph(&self) -> Option<Dataflow> {
        Some(self.lowered.treated(&self.treatments)?.0)
    }

    fn evaluate(&self, ceiling: f64, observer: &dyn Observer) -> Option<f64> {
        observer.progress(Progress::new("choose factors", 0, 1));
        loom_dse::evaluate(&self.graph()?, self.options.fabric_or_default(), ceiling, &Jobs, &self.options.search.stop)
    }

    fn remark(&self, dial: Dial, text: String) -> Error {
        let it = &self.lowered.loops[dial.number];
        let name = it.pragmas.label.as_ref().map_or("this loop".into(), |label| format!("`{label}`"));
        Error::invalid(format!("{name} of `{}` {text}", self.lowered.graph.name)).at(it.place.clone())
    }

    /// Sets a factor, unless something stands in its way.
    fn try_factor(&mut self, dial: Dial, factor: u32) -> Result<(), String> {
        let before = std::mem::replace(self.factor(dial), factor);
        let obstacle = self.lowered.obstacle(dial.number, self.treatments[dial.number]);
        obstacle.inspect(|_| *self.factor(dial) = before).map_or(Ok(()), Err)
    }

    fn grant_what_is_safe(&mut self, observer: &dyn Observer) {
        for dial in self.dials.clone() {
            let Wish::Factor(factor @ 2..) = dial.wish else { continue };
            let asked = dial.kind.describe(factor);
            match self.try_factor(dial, factor.min(GREATEST_FACTOR)) {
                Err(why) => observer.remark(&self.remark(dial, format!("is declined {asked}: {why}"))),
                Ok(()) if factor > GREATEST_FACTOR => {
                    observer.remark(&self.remark(dial, format!("is declined {asked}: {GREATEST_FACTOR} is the most")));
                }
                Ok(()) => {}
            }
        }
    }

    /// Halves the greatest factor that may give way, unrolling before workers. Says whether there was one.
    fn halve(&mut self) -> bool {
        let open = Vec::from_iter(self.dials.iter().copied().filter(|dial| !dial.is_firm));
        let greatest = open
            .into_iter()
            .map(|dial| (*self.factor(dial), dial))
            .filter(|it| it.0 > 1)
            .max_by_key(|it| (it.1.kind, it.0));
        greatest.map(|(factor, dial)| *self.factor(dial) = factor / 2).is_some()
    }

    fn shrink_to_fit(&mut self, observer: &dyn Observer) {
        let mut asked = self.treatments.clone();
        let can_give_way = self.dials.clone().into_iter().any(|it| !it.is_firm && *self.factor(it) > 1);
        if !can_give_way || self.evaluate(f64::INFINITY, observer).is_some() {
            return;
        }
        // What only just fits has ops that take turns, so less may be quicker.
        let mut best = (f64::INFINITY, None);
        while self.halve() {
            match self.evaluate(best.0, observer) {
                Some(cycles) => best = (cycles, Some(self.treatments.clone())),
                None if best.1.is_some() => break,
                None => {}
            }
        }
        best.1.into_iter().for_each(|treatments| self.treatments = treatments);
        for dial in self.dials.clone() {
            let (before, now) = (*dial.kind.of(&mut asked[dial.number].factors), *self.factor(dial));
            if before != now {
                let ([before, now], fabric) =
                    ([before, now].map(|it| dial.kind.describe(it)), &self.options.fabric_or_default().name);
                observer.remark(&self.remark(
                    dial,
                    format!("is declined {before}, and gets {now}: no mapping on {fabric} was found as asked"),
                ));
            }
        }
    }

    fn choose_the_rest(&mut self, observer: &dyn Observer) {
        // A statically scheduled array is given the loop as it is written.
        let is_elastic = self.options.fabric_or_default().clock.is_none();
        let open = Vec::from_iter(self.dials.iter().copied().filter(|dial| dial.wish == Wish::Auto && is_elastic));
        let Some(mut cycles) = open.first().and_then(|_| self.evaluate(f64::INFINITY, observer)) else { return };
        for dial in open {
            let (before, mut obstacle) = (cycles, None);
            while let factor @ ..GREATEST_AUTO = *self.factor(dial) {
                obstacle = self.try_factor(dial, 2 * factor).err().filter(|_| factor == 1);
                let is_set = *self.factor(dial) > factor;
                let Some(fewer) = is_set.then(|| self.evaluate(WORTHWHILE * cycles, observer)).flatten() else {
                    *self.factor(dial) = factor;
                    break;
                };
                cycles = fewer;
            }
            let why = match obstacle {
                Some(why) => why,
                None if cycles < before => format!("an estimated {cycles:.0} cycles instead of {before:.0}"),
                None => "more would save little, by estimate".into(),
            };
            let chosen = dial.kind.describe(*self.factor(dial));
            observer.remark(&self.remark(dial, format!("gets {chosen}: {why}")));
        }
    }
}

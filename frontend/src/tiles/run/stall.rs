//! Why nothing can go on: the waits from the function on, until they come round or end.

use std::rc::Rc;

use loom_model::Error;
use loom_model::tiles::Direction;

use super::machine::Machine;
use super::strand::{Strand, Wait};
use crate::tiles::air::ops::{GET, PUT};
use crate::tiles::ir::Op;

/// The most waits that are told.
const TOLD: usize = 12;

fn named(op: &Op) -> String {
    format!("`{}` on line {}", op.name, op.line())
}

impl<'m> Machine<'m> {
    pub(super) fn explain_stall(&self, main: &Rc<Strand<'m>>) -> Error {
        let live = Vec::from_iter(self.scheduler.borrow().strands.iter().flatten().cloned());
        let (mut met, mut next) = (Vec::<(Rc<Strand>, Option<(&Op, String)>)>::new(), Some(Rc::clone(main)));
        while let Some(strand) = next.take_if(|it| !met.iter().any(|known| Rc::ptr_eq(&known.0, it))) {
            let Some((op, wait)) = strand.waits.borrow().clone() else { break };
            let words;
            (next, words) = match wait {
                Wait::Child(other) => (Some(other), None),
                Wait::Strand(other) => (Some(Rc::clone(&other)), Some(format!("waits for {}", named(other.op)))),
                Wait::Lock(lock) => (None, Some(format!("waits for the lock of line {}", lock.line()))),
                Wait::Queue(queue, channel, direction) => {
                    let (what, wanted) =
                        if direction == Direction::Send { ("room in", GET) } else { ("data from", PUT) };
                    let (partner, words) = partner(&live, &strand, channel, wanted).unzip();
                    let otherwise =
                        if channel.is_some() { format!(", and no `{wanted}` is left to come") } else { String::new() };
                    (partner, Some(format!("waits for {what} {queue}{}", words.unwrap_or(otherwise))))
                }
            };
            met.push((strand, words.map(|words| (op, words))));
        }
        let start = next.and_then(|again| met.iter().position(|it| Rc::ptr_eq(&it.0, &again)));
        let mut told = Vec::from_iter(met.into_iter().skip(start.unwrap_or(0)).filter_map(|it| it.1));
        told.drain(..if start.is_some() { 0 } else { told.len().saturating_sub(2) });
        let is_of_device = |strand: &&Rc<Strand>| strand.op.name.starts_with("aie.");
        told.extend(live.iter().filter(is_of_device).filter_map(|strand| match strand.waits.borrow().clone()? {
            (op, Wait::Queue(queue, _, Direction::Send)) => Some((op, format!("waits for {queue} to take its data"))),
            _ => None,
        }));
        let lines = String::from_iter(told.iter().take(TOLD).map(|(op, words)| format!("\n  {} {words}", named(op))));
        let head = if start.is_some() { "deadlock, in a cycle of waits" } else { "deadlock" };
        let place = told.iter().find(|it| it.0.is_transfer()).or(told.first()).and_then(|it| it.0.place());
        Error::invalid(format!("{head}:{lines}")).at(place)
    }
}

/// The strand that has yet to come to the other end of a channel, with what to say of it. The innermost is the likeliest.
fn partner<'m>(
    live: &[Rc<Strand<'m>>],
    own: &Rc<Strand<'m>>,
    channel: Option<&str>,
    wanted: &str,
) -> Option<(Rc<Strand<'m>>, String)> {
    let candidates = live.iter().filter_map(|strand| {
        let (at, wait) = strand.waits.borrow().clone()?;
        let is_ending = matches!(wait, Wait::Child(_)) && std::ptr::eq(at, strand.op);
        let order = |op: &Op| strand.op.walk().position(|it| std::ptr::eq(it, op));
        let passed = order(at)
            .map_or(0, |position| position + if matches!(wait, Wait::Child(_)) { at.walk().count() } else { 0 });
        let is_other_end = |op: &&Op| op.is(wanted) && op.string("chan_name") == channel && channel.is_some();
        let end = strand
            .op
            .walk()
            .skip(if strand.loops.get() > 0 { 0 } else { passed })
            .find(is_other_end)
            .filter(|_| !is_ending)?;
        Some((strand.op.walk().count(), strand, end))
    });
    let (_, strand, end) = candidates.min_by_key(|it| it.0)?;
    let when = if Rc::ptr_eq(strand, own) { "which only comes after it" } else { "which is held up" };
    Some((Rc::clone(strand), format!(", and so for {}, {when}", named(end))))
}

//! `air-fuse-channels`: two channels become one where their puts come in the same order as their gets.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::tiles::Direction;

use crate::tiles::air::facts::Facts;
use crate::tiles::air::ops::{Channel, EXECUTE, GET, PUT};
use crate::tiles::air::tokens::{join, thread};
use crate::tiles::air::trace::{Core, End, Lane};
use crate::tiles::ir::{Op, TOKEN};

/// The puts or the gets of each channel, by the ops around them.
type Uses<'m> = BTreeMap<(&'m str, &'m str), Vec<(&'m Op, Vec<*const Op>)>>;

fn gather<'m>(op: &'m Op, around: &[*const Op], uses: &mut Uses<'m>) {
    if let Some(name) = op.string("chan_name") {
        uses.entry((name, &op.name)).or_default().push((op, around.to_vec()));
    }
    // A path begins at the nearest scope, and passes the loops and executes.
    let mut inside = if op.is_hierarchy() || op.is("func.func") { Vec::new() } else { around.to_vec() };
    inside.extend((!op.name.ends_with(".if")).then_some(std::ptr::from_ref(op)));
    op.children().for_each(|op| gather(op, &inside, uses));
}

/// The sets of channels to fuse. Channels with an end at one of the `levels` need not take turns in one loop.
pub(crate) fn choose(module: &Op, ends: &[End], levels: &[u8]) -> Vec<Vec<String>> {
    let (mut uses, mut sets) = (Uses::new(), Vec::<Vec<&str>>::new());
    gather(module, &[], &mut uses);
    let declared = module.body().iter().filter(|op| op.is("air.channel"));
    let settings = |name: &str| {
        let attributes = Channel::declaration(module, name).into_iter().flat_map(|op| &op.attributes);
        BTreeSet::from_iter(
            attributes
                .filter(|it| it.0 != "sym_name" && it.0 != "depth")
                .map(|it| (it.0.clone(), it.1.text().to_owned())),
        )
    };
    let suits = |set: &[&str]| {
        let alike = [PUT, GET].iter().all(|side| {
            let own = Vec::from_iter(set.iter().map(|name| uses.get(&(name, side))));
            let all = Vec::from_iter(own.iter().flatten().copied().flatten());
            let memrefs = all.iter().filter_map(|it| it.0.transfer()?.sides().next()?.1.memref.memref().cloned());
            let kinds = BTreeSet::from_iter(memrefs.map(|it| (it.level, it.element)));
            let is_free = ends
                .iter()
                .any(|end| levels.contains(&end.level) && matches!(end.lane, Lane::Channel(name, _) if name == set[0]));
            let is_wrapped =
                |path: &[*const Op]| module.walk().any(|op| op.is(EXECUTE) && path.contains(&std::ptr::from_ref(op)));
            let is_beside = |path: &Vec<_>| if is_free { path.first() == all[0].1.first() } else { *path == all[0].1 };
            own.iter().all(Option::is_some)
                && kinds.len() == 1
                && all.iter().all(|it| is_beside(&it.1) && !is_wrapped(&it.1))
        });
        alike && set.iter().all(|name| settings(name) == settings(set[0])) && are_in_step(set, ends)
    };
    for name in declared.filter_map(Op::symbol) {
        match sets.iter_mut().find(|set| suits(&[&set[..], &[name]].concat())) {
            Some(set) => set.push(name),
            None => sets.push(vec![name]),
        }
    }
    sets.into_iter().filter(|set| set.len() > 1).map(|set| set.into_iter().map(Into::into).collect()).collect()
}

/// Whether each who gets from a lane of these channels gets of each as much, and in the order, that one who puts does.
fn are_in_step(set: &[&str], ends: &[End]) -> bool {
    let mut runs = BTreeMap::<&[i64], BTreeMap<(Direction, Option<Core>), Vec<(&str, i64)>>>::new();
    for end in ends {
        let Lane::Channel(name, lane) = &end.lane else { continue };
        if set.contains(name) {
            let Some(count) = end.part.as_ref().map(|it| it.1.len()) else { return false };
            let run = runs.entry(lane).or_default().entry((end.direction, end.core)).or_default();
            match run.last_mut() {
                Some(last) if last.0 == *name => last.1 += count,
                _ => run.push((name, count)),
            }
        }
    }
    let agree = |sides: &BTreeMap<(Direction, _), Vec<_>>| {
        let senders = sides.keys().filter(|it| it.0 == Direction::Send).count();
        senders == 1 && sides.len() > 1 && sides.values().all(|run| Some(run) == sides.values().next())
    };
    !runs.is_empty() && runs.values().all(agree)
}

/// The first of the set takes over from the rest, and is as deep as they were together.
pub(crate) fn fuse(module: &mut Op, set: &[String]) {
    let (depth, facts): (i64, _) = (set.iter().map(|name| Channel::named(module, name).depth).sum(), Facts::of(module));
    let is_of_set = |name: Option<&str>| set.iter().any(|it| Some(it.as_str()) == name);
    module
        .block_mut()
        .ops
        .retain(|op| !op.is("air.channel") || !is_of_set(op.symbol()) || op.symbol() == Some(&set[0]));
    module.walk_mut(&mut |op| {
        if op.is("air.channel") && is_of_set(op.symbol()) {
            op.set("depth", depth);
        } else if is_of_set(op.string("chan_name")) {
            *op = std::mem::take(op).with_symbol("chan_name", &set[0]);
        }
    });
    module.walk_mut(&mut |scope| {
        if scope.is_hierarchy() || scope.is("func.func") {
            [PUT, GET].into_iter().for_each(|side| keep_in_order(scope, side, &set[0], &facts));
        }
    });
}

/// Makes each put, or each get, of a lane wait for the one before.
fn keep_in_order(scope: &mut Op, side: &str, channel: &str, facts: &Facts) {
    fn own_ops(op: &Op) -> Vec<&Op> {
        let inner = op.children().filter(|it| !it.is_hierarchy());
        inner.flat_map(|it| [it].into_iter().chain(own_ops(it))).collect()
    }
    let lane = |op: &Op| {
        let (_, indices) = op.transfer().filter(|_| op.is(side))?.channel.filter(|it| it.0 == channel)?;
        Some(facts.numbers(&indices).and_then(|it| Channel::default().lane(&it, Direction::Send)))
    };
    let members = Vec::from_iter(own_ops(scope).into_iter().filter_map(|op| Some((lane(op)?, op.token().is_some()))));
    let lanes = BTreeSet::from_iter(members.iter().filter(|_| members.iter().any(|it| it.1)).map(|it| it.0.clone()));
    for wanted in if lanes.contains(&None) { vec![None] } else { Vec::from_iter(lanes) } {
        let (ops, mut head) = (&mut scope.block_mut().ops, Vec::new());
        let is_member = |op: &Op| lane(op).is_some_and(|own| wanted.is_none() || own == wanted);
        thread(ops, join([], TOKEN, &mut head), &is_member, &mut |mut op, token, ops| {
            op.wait_also_for([token.clone()]);
            let next = op.token().cloned().unwrap_or(token);
            ops.push(op);
            next
        });
        ops.splice(..0, head);
    }
}

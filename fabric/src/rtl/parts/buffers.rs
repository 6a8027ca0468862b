//! FIFOs and tag boundaries.

use loom_model::fabric::{Boundary, Discipline, Fifo};

use super::forks::Forks;
use super::inlets::Inlets;
use super::outlets::{Offer, Outlets, Target};
use super::{Draft, Link, REGISTER_SLOTS, room_bits};
use crate::rtl::module::Instance;
use crate::rtl::signal::Signal;

pub(super) fn fifo(draft: &mut Draft, &Fifo { slots, bypassable, discipline }: &Fifo) -> String {
    let (from, to) = (draft.inputs[0].clone(), draft.outputs[0].clone());
    match discipline {
        Discipline::Strict => {
            strict(draft, slots, bypassable, [&from, &to]);
            format!(
                "A FIFO of {slots} slots{}.",
                if bypassable { ", which is a wire unless it is turned on" } else { "" }
            )
        }
        Discipline::Channels { reserved: 0 } => {
            shared(draft, slots, [&from, &to]);
            format!("A FIFO of {slots} slots, which a queue for each tag shares.")
        }
        Discipline::Channels { reserved } => {
            let (mut inlets, mut outlets, count) = (Inlets::default(), Outlets::default(), slots / reserved);
            for channel in 0..count {
                let it = inlets.queue(draft, &format!("channel{channel}"), vec![0], reserved, u32::MAX);
                let [valid, tag, head, accept] = [&it.valid, &it.tag, &it.head, &it.pop].map(Signal::clone);
                outlets.offer(Target::Port(0), Offer { valid, tag, head, accept });
            }
            inlets.close(draft, None);
            outlets.close(draft);
            format!("A FIFO with {count} channels of {reserved} slots, each for one tag.")
        }
    }
}

/// An expression that gives every tag the same room.
fn for_all_tags(link: &Link, has_room: &Signal) -> String {
    format!("{{{}{{{has_room}}}}}", link.room.bits())
}

fn strict(draft: &mut Draft, slots: u32, bypassable: bool, [from, to]: [&Link; 2]) {
    let is_on = bypassable.then(|| draft.setting("is_on", 1));
    let [push, pop] = draft.module.wires("queue", [("push", 1), ("pop", 1)]);
    let [tail, shown] = [from, to].map(|link| Signal::join([&link.data, &link.tag]));
    let [has_room, valid, head] = draft.queue("queue", slots, [&push, &tail, &pop]);
    let mut either = |signal: &Signal, queued: String, bypassed: &Signal| match &is_on {
        Some(is_on) => draft.module.assign(signal, format!("{is_on} ? {queued} : {bypassed}")),
        None => draft.module.assign(signal, queued),
    };
    either(&push, format!("{} & {has_room}", from.valid), &Signal::zeros(1));
    either(&from.ready, has_room.to_string(), &to.ready);
    either(&to.valid, valid.to_string(), &from.valid);
    either(&shown, head.to_string(), &tail);
    if from.is_tagged() {
        either(&from.room, for_all_tags(from, &has_room), &to.room);
        draft.module.ignore(&to.room);
    }
    draft.module.assign(&pop, format!("{valid} & {}", to.ready));
}

fn shared(Draft { module, busy, .. }: &mut Draft, slots: u32, [from, to]: [&Link; 2]) {
    let push = module.define("push", 1, format!("{} & {}", from.valid, from.ready));
    let pop = module.define("pop", 1, format!("{} & {}", to.valid, to.ready));
    let queue = Instance::clocked("loom_shared_queue", "queue")
        .parameters([("WIDTH", from.data.bits()), ("TAG_BITS", from.tag.bits()), ("SLOTS", slots)])
        .ports([("has_room", &from.ready), ("push", &push), ("tail_tag", &from.tag), ("tail", &from.data)]);
    module.add(queue.ports([("valid", &to.valid), ("head_tag", &to.tag), ("head", &to.data), ("pop", &pop)]));
    module.assign(&from.room, for_all_tags(from, &from.ready));
    module.ignore(&to.room);
    busy.push(to.valid.clone());
}

pub(super) fn boundary(draft: &mut Draft, boundary: Boundary) -> String {
    let (from, to) = (draft.inputs[0].clone(), draft.outputs[0].clone());
    match boundary {
        Boundary::AddTag => add_tag(draft, [&from, &to]),
        Boundary::Retag { entries } => retag(draft, entries, [&from, &to]),
        Boundary::DropTag => drop_tag(draft, &from),
    }
}

fn add_tag(draft: &mut Draft, [from, to]: [&Link; 2]) -> String {
    let second = draft.inputs.get(1).cloned();
    let tag = second.as_ref().map_or_else(|| draft.setting("tag", to.tag.bits()), |link| link.data.clone());
    let module = &mut draft.module;
    module.assign(&to.tag, tag);
    module.assign(&to.data, &from.data);
    module.ignore(&to.room);
    let Some(second) = second else {
        module.assign(&to.valid, &from.valid);
        module.assign(&from.ready, &to.ready);
        return "A boundary that adds the tag that it is set to.".into();
    };
    module.assign(&to.valid, format!("{} & {}", from.valid, second.valid));
    [from, &second].iter().for_each(|link| module.assign(&link.ready, format!("{} & {}", to.valid, to.ready)));
    "A boundary that takes a tag from its second input.".into()
}

fn retag(draft: &mut Draft, entries: u32, [from, to]: [&Link; 2]) -> String {
    let (old_bits, new_bits) = (from.tag.bits(), to.tag.bits());
    let [is_used, old, new] = [("is_used", 1), ("from", old_bits), ("to", new_bits)]
        .map(|(name, bits)| draft.table(name, entries, bits, Vec::new()));
    let table = Instance::new("loom_retag", "table")
        .parameters([("ENTRIES", entries), ("FROM_BITS", old_bits), ("TO_BITS", new_bits)])
        .parameters([("FROM_ROOM_BITS", room_bits(old_bits)), ("TO_ROOM_BITS", room_bits(new_bits))])
        .ports([("is_used", &is_used), ("from", &old), ("to", &new), ("in_tag", &from.tag), ("in_room", &from.room)]);
    draft.module.add(table.ports([("out_tag", &to.tag), ("out_room", &to.room)]));
    for (signal, value) in [(&to.valid, &from.valid), (&to.data, &from.data), (&from.ready, &to.ready)] {
        draft.module.assign(signal, value);
    }
    format!("A boundary that gives up to {entries} tags new values.")
}

fn drop_tag(draft: &mut Draft, from: &Link) -> String {
    let (outputs, [push, pop]) = (draft.outputs.clone(), draft.module.wires("queue", [("push", 1), ("pop", 1)]));
    let tail = Signal::join([&from.data, &from.tag].into_iter().take(outputs.len()));
    let [has_room, valid, head] = draft.queue("queue", REGISTER_SLOTS, [&push, &tail, &pop]);
    draft.module.assign(&push, format!("{} & {has_room}", from.valid));
    draft.module.assign(&from.ready, &has_room);
    draft.module.assign(&from.room, for_all_tags(from, &has_room));
    if let [to] = &outputs[..] {
        draft.module.assign(&to.valid, &valid);
        draft.module.assign(&to.data, &head);
        draft.module.assign(&pop, format!("{valid} & {}", to.ready));
        draft.module.ignore(&from.tag);
        return "A boundary that drops the tag, through a register.".into();
    }
    let mut forks = Forks::default();
    let source = forks.add("queue".into(), [&valid, &head, &pop]);
    for (port, (to, low)) in outputs.iter().zip([0, from.data.bits()]).enumerate() {
        let reading = forks.branch(draft, &format!("out{port}"), &[source], head.bits(), &to.ready);
        draft.module.assign(&to.valid, reading.valid);
        draft.module.assign(&to.data, reading.token.slice(low, to.data.bits()));
    }
    forks.close(draft);
    "A boundary that parts data and tag, through a register.".into()
}

//! Switches: an instance for each output.

use loom_model::fabric::{Grant, Routing, Switch};

use super::forks::Forks;
use super::{Draft, Link, room_bits, widest};
use crate::rtl::module::Instance;
use crate::rtl::signal::{Signal, any_of};

pub(super) fn build(draft: &mut Draft, switch: &Switch, tells_room: bool) -> String {
    let links = || draft.inputs.iter().chain(&draft.outputs);
    let widths = (widest(links().map(|it| &it.tag)), widest(links().map(|it| &it.data)));
    let size = format!("{} inputs and {} outputs", draft.inputs.len(), draft.outputs.len());
    let mut rooms = vec![Vec::new(); draft.inputs.len()];
    let purpose = match &switch.temporal {
        None => {
            spatial(draft, switch, widths, &mut rooms);
            format!("A spatial switch with {size}.")
        }
        Some(routing) => {
            temporal(draft, switch, routing, widths, tells_room.then_some(&mut rooms));
            format!("A temporal switch with {size}, and {} rows.", routing.rows)
        }
    };
    for (Link { room, .. }, terms) in draft.inputs.iter().zip(rooms).filter(|(link, _)| link.is_tagged()) {
        draft.module.assign(room, any_of(room.bits(), terms));
    }
    purpose
}

/// `rooms` gets, for each input, the terms of its `room`.
fn spatial(draft: &mut Draft, switch: &Switch, (tag_bits, bits): (u32, u32), rooms: &mut [Vec<String>]) {
    let mut forks = Forks::default();
    for (port, link) in draft.inputs.iter().enumerate() {
        forks.add(
            format!("in{port}"),
            [&link.valid, &Signal::join([link.data.fit(bits), link.tag.fit(tag_bits)]), &link.ready],
        );
    }
    for (port, link) in draft.outputs.clone().iter().enumerate() {
        let sources = Vec::from_iter((0..rooms.len()).filter(|&input| switch.connects(input as u32, port as u32)));
        let reading = forks.branch(draft, &format!("out{port}"), &sources, bits + tag_bits, &link.ready);
        let token =
            Signal::join([reading.token.slice(0, link.data.bits()), reading.token.slice(bits, link.tag.bits())]);
        draft.module.assign(&link.valid, &reading.valid);
        draft.module.assign(&Signal::join([&link.data, &link.tag]), token);
        for (position, &input) in sources.iter().enumerate().filter(|_| link.is_tagged()) {
            let count = draft.inputs[input].room.bits();
            rooms[input].push(format!(
                "({} ? {} : {})",
                reading.awaited.bit(position),
                link.room.fit(count),
                Signal::zeros(count)
            ));
        }
    }
    forks.close(draft);
}

/// Inputs are numbered in the order in which the policy first serves them.
fn temporal(
    draft: &mut Draft,
    switch: &Switch,
    &Routing { rows, ref grant }: &Routing,
    (tag_bits, bits): (u32, u32),
    mut rooms: Option<&mut [Vec<String>]>,
) {
    let count = draft.inputs.len() as u32;
    let order = order_of_service(grant.as_ref(), count);
    let inputs = Vec::from_iter(order.iter().map(|&input| draft.inputs[input as usize].clone()));
    let row_tags = draft.table("row_tags", rows, tag_bits, Vec::new());
    let mut gather = |name: &str, all: Signal| draft.module.define(name, all.bits(), all);
    let valid = gather("valid", Signal::join(inputs.iter().map(|it| &it.valid)));
    let tags = gather("tags", Signal::join(inputs.iter().map(|it| it.tag.fit(tag_bits))));
    let tokens = gather("tokens", Signal::join(inputs.iter().map(|it| it.data.fit(bits))));
    let (shows, leaves) = (draft.module.wire("shows", rows * count), draft.module.wire("leaves", count));
    let lookup =
        Instance::new("loom_lookup", "lookup").parameters([("INPUTS", count), ("ROWS", rows), ("TAG_BITS", tag_bits)]);
    draft.module.add(lookup.ports([("row_tags", &row_tags), ("valid", &valid), ("tags", &tags), ("shows", &shows)]));

    let (mut holders, room_count) = (Vec::new(), 1 << room_bits(tag_bits));
    for (port, link) in draft.outputs.clone().iter().enumerate() {
        let ranks = Vec::from_iter((0..order.len()).filter(|&rank| switch.connects(order[rank], port as u32)));
        let (name, own) = (format!("out{port}"), ranks.len() as u32);
        let reached = |all: &Signal, bits: u32| match own == count {
            true => all.clone(),
            false => Signal::join(
                (0..(all.bits() / bits) as usize)
                    .filter(|it| ranks.contains(&(it % order.len())))
                    .map(|it| all.word(it, bits)),
            ),
        };
        let sources =
            draft.options(&format!("{name}_source"), rows, ranks.iter().map(|&rank| format!("in{}", order[rank])));
        let widths = [("held", own), ("in_room", own * room_count), ("shown_tag", tag_bits), ("shown", bits)];
        let [held, in_room, tag, token] = draft.module.wires(&name, widths);
        let is_round_robin = matches!(grant, Some(Grant::RoundRobin { .. }));
        let route = Instance::clocked("loom_route", name)
            .parameters([
                ("INPUTS", own),
                ("ROWS", rows),
                ("WIDTH", bits),
                ("TAG_BITS", tag_bits),
                ("ROOM_BITS", room_bits(tag_bits)),
            ])
            .parameters([("IS_ROUND_ROBIN", u32::from(is_round_robin)), ("TELLS_ROOM", rooms.is_some().into())])
            .ports([("row_tags", &row_tags), ("sources", &sources), ("shows", &reached(&shows, 1))])
            .ports([
                ("tags", &reached(&tags, tag_bits)),
                ("tokens", &reached(&tokens, bits)),
                ("leaves", &reached(&leaves, 1)),
            ])
            .ports([("held", &held), ("in_room", &in_room), ("valid", &link.valid), ("tag", &tag), ("token", &token)]);
        draft.module.add(route.ports([("ready", &link.ready), ("room", &link.room.fit(room_count))]));
        draft.module.assign(&link.tag, tag.fit(link.tag.bits()));
        draft.module.assign(&link.data, token.fit(link.data.bits()));
        let spread =
            (0..order.len()).map(|rank| ranks.binary_search(&rank).map_or(Signal::zeros(1), |it| held.bit(it)));
        holders.push(if own == count { held.clone() } else { Signal::join(spread) });
        match &mut rooms {
            None => draft.module.ignore(&in_room),
            Some(rooms) => ranks.iter().enumerate().for_each(|(position, &rank)| {
                rooms[order[rank] as usize]
                    .push(in_room.word(position, room_count).fit(inputs[rank].room.bits()).to_string())
            }),
        }
    }
    draft.module.heading("A token leaves once no output holds it");
    draft.module.assign(&leaves, format!("{valid} & ~({})", any_of(count, holders)));
    draft.module.assign(&Signal::join(inputs.iter().map(|it| &it.ready)), &leaves);
}

/// The inputs, as the policy serves them after a reset.
fn order_of_service(grant: Option<&Grant>, count: u32) -> Vec<u32> {
    match grant {
        None => Vec::from_iter(0..count),
        Some(Grant::FixedPriority { order }) => order.clone(),
        Some(Grant::RoundRobin { order, first }) => {
            order.iter().cycle().skip_while(|&input| input != first).take(order.len()).copied().collect()
        }
    }
}

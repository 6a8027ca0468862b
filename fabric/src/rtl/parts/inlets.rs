//! How tokens get from a part's inputs to its readers: straight from an untagged port, and from a tagged one through a
//! queue that is set to one port and one tag.

use std::collections::BTreeMap;

use loom_model::fabric::{QueueSharing, Schedule};

use super::forks::Forks;
use super::{Draft, Link, room_bits, widest};
use crate::rtl::module::Instance;
use crate::rtl::signal::{Signal, any_of, index_bits};

#[derive(Default)]
pub(super) struct Inlets {
    /// The source that each untagged port is.
    direct: BTreeMap<usize, usize>,
    queues: Vec<TagQueue>,
}

pub(super) struct TagQueue {
    name: String,
    ports: Vec<usize>,
    slots: u32,
    port: Signal,
    pub(super) tag: Signal,
    pub(super) valid: Signal,
    pub(super) head: Signal,
    pub(super) pop: Signal,
}

impl Inlets {
    /// The sources by which one operand can read these ports. Its queue, if it needs one, has this name and size.
    pub(super) fn sources(
        &mut self,
        draft: &mut Draft,
        forks: &mut Forks,
        ports: &[usize],
        (name, slots, bits): (&str, u32, u32),
    ) -> Vec<usize> {
        let (tagged, plain): (Vec<usize>, Vec<usize>) = ports.iter().partition(|&&port| draft.inputs[port].is_tagged());
        let direct = |port: usize| {
            let Link { valid, data, ready, .. } = &draft.inputs[port];
            *self.direct.entry(port).or_insert_with(|| forks.add(format!("in{port}"), [valid, data, ready]))
        };
        let mut sources = Vec::from_iter(plain.into_iter().map(direct));
        if !tagged.is_empty() {
            let TagQueue { name, valid, head, pop, .. } =
                self.queue(draft, &format!("{name}_queue"), tagged, slots, bits);
            sources.push(forks.add(name.clone(), [valid, head, pop]));
        }
        sources
    }

    pub(super) fn queue(
        &mut self,
        draft: &mut Draft,
        name: &str,
        ports: Vec<usize>,
        slots: u32,
        bits: u32,
    ) -> &TagQueue {
        let links = || ports.iter().map(|&port| &draft.inputs[port]);
        let (tag_bits, bits) = (widest(links().map(|it| &it.tag)), widest(links().map(|it| &it.data)).min(bits));
        let port = draft.options(&format!("{name}_port"), 1, ports.iter().map(|port| format!("in{port}")));
        let tag = draft.setting(&format!("{name}_tag"), tag_bits);
        let [valid, head, pop] = draft.module.wires(name, [("valid", 1), ("head", bits), ("pop", 1)]);
        draft.busy.push(valid.clone());
        self.queues.push(TagQueue { name: name.into(), ports, slots, port, tag, valid, head, pop });
        &self.queues[self.queues.len() - 1]
    }

    /// `schedule` is a temporal PE's.
    pub(super) fn close(self, draft: &mut Draft, schedule: Option<Schedule>) {
        let all = Vec::from_iter(0..draft.inputs.len());
        match schedule.map(|it| it.operand_sharing).filter(|_| !self.queues.is_empty()) {
            None | Some(QueueSharing::PerInstruction) => self.give_each_a_store(draft),
            Some(QueueSharing::PerInputPort) => self.share(draft, &Vec::from_iter(all.chunks(1))),
            Some(QueueSharing::AllFuShare) => self.share(draft, &[&all]),
        }
    }

    fn give_each_a_store(&self, Draft { module, inputs, .. }: &mut Draft) {
        module.heading("The inputs");
        let (mut blocks, mut read) = (vec![Vec::new(); inputs.len()], vec![0; inputs.len()]);
        let arrival = |(port, link): (usize, &Link)| {
            let is_queued = self.queues.iter().any(|queue| queue.ports.contains(&port));
            is_queued.then(|| module.define(format!("in{port}_arrives"), 1, format!("{} & {}", link.valid, link.ready)))
        };
        let arrivals = Vec::from_iter(inputs.iter().enumerate().map(arrival));
        for TagQueue { name, ports, slots, port, tag, valid, head, pop } in &self.queues {
            let (count, rooms, links) =
                (ports.len() as u32, 1 << room_bits(tag.bits()), || ports.iter().map(|&it| &inputs[it]));
            let arrives = Signal::join(ports.iter().flat_map(|&it| &arrivals[it]));
            let tags = Signal::join(links().map(|it| it.tag.fit(tag.bits())));
            let tokens = Signal::join(links().map(|it| it.data.fit(head.bits())));
            let own = module.wire(format!("{name}_blocks"), count * rooms);
            let queue = Instance::clocked("loom_tag_queue", name)
                .parameters([("PORTS", count), ("WIDTH", head.bits()), ("TAG_BITS", tag.bits())])
                .parameters([("ROOM_BITS", room_bits(tag.bits())), ("SLOTS", *slots)])
                .ports([("port", port), ("tag", tag), ("arrives", &arrives), ("tags", &tags), ("tokens", &tokens)]);
            module.add(queue.ports([("blocks", &own), ("valid", valid), ("head", head), ("pop", pop)]));
            for (position, &port) in ports.iter().enumerate() {
                blocks[port].push(own.word(position, rooms).fit(inputs[port].room.bits()));
                read[port] = head.bits().max(read[port]);
            }
        }
        for (port, link) in inputs.iter().enumerate().filter(|(port, _)| !self.direct.contains_key(port)) {
            module.ignore(&link.data.slice(read[port], link.data.bits()));
            if link.is_tagged() {
                module.assign(&link.room, format!("~({})", any_of(link.room.bits(), &blocks[port])));
                module.assign(&link.ready, link.room_for_tag());
            } else {
                module.assign(&link.ready, Signal::ones(1));
            }
            if arrivals[port].is_none() {
                module.ignore(&Signal::join([&link.valid, &link.tag]));
            }
        }
    }

    /// Each of `stores` is the ports that fill one.
    fn share(&self, draft: &mut Draft, stores: &[&[usize]]) {
        draft.module.heading("The stores that the operand queues share");
        let (queues, TagQueue { slots, tag, head, .. }) = (|| self.queues.iter(), &self.queues[0]);
        let (count, count_bits, bits) = (self.queues.len() as u32, index_bits(slots + 1), head.bits());
        let copies = Signal::join(queues().map(|it| draft.setting(&format!("{}_copies", it.name), count_bits)));
        let shares = draft.table("share", stores.len() as u32, count_bits, Vec::new());
        let (queue_tags, pops) = (Signal::join(queues().map(|it| &it.tag)), Signal::join(queues().map(|it| &it.pop)));
        let mut contents = Vec::new();
        for (number, ports) in stores.iter().enumerate() {
            let (name, Draft { module, inputs, .. }) = (format!("store{number}"), &mut *draft);
            let widths = [("listeners", ports.len() as u32 * count), ("valid", count), ("heads", count * bits)];
            let [listeners, valid, heads] = module.wires(&name, widths);
            for (at, (port, queue)) in ports.iter().flat_map(|port| queues().map(move |it| (port, it))).enumerate() {
                module.assign(
                    &listeners.bit(at),
                    format!("{} == {}", queue.port, Signal::number(queue.port.bits(), *port as u64 + 1)),
                );
            }
            let all = |signal: &dyn Fn(&Link) -> Signal| Signal::join(ports.iter().map(|&port| signal(&inputs[port])));
            let own_pops = module.define(format!("{name}_pops"), count, format!("{pops} & {valid}"));
            let store = Instance::clocked("loom_tag_store", name)
                .parameters([
                    ("PORTS", ports.len() as u32),
                    ("QUEUES", count),
                    ("WIDTH", bits),
                    ("TAG_BITS", tag.bits()),
                ])
                .parameters([("ROOM_BITS", room_bits(tag.bits())), ("SLOTS", *slots)])
                .ports([
                    ("share", &shares.word(number, count_bits)),
                    ("listeners", &listeners),
                    ("queue_tags", &queue_tags),
                ])
                .ports([
                    ("copies", &copies),
                    ("shows", &all(&|it| it.valid.clone())),
                    ("tags", &all(&|it| it.tag.clone())),
                ])
                .ports([("tokens", &all(&|it| it.data.fit(bits))), ("arrives", &all(&|it| it.ready.clone()))])
                .ports([
                    ("room", &all(&|it| it.room.clone())),
                    ("valid", &valid),
                    ("heads", &heads),
                    ("pops", &own_pops),
                ]);
            module.add(store);
            contents.push((valid, heads));
        }
        for (number, TagQueue { valid, head, .. }) in queues().enumerate() {
            draft.module.assign(valid, any_of(1, contents.iter().map(|it| it.0.bit(number))));
            draft.module.assign(head, any_of(bits, contents.iter().map(|it| it.1.word(number, bits))));
        }
    }
}

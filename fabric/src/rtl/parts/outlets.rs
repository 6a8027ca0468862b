//! The queues of results, and how their tokens get to a part's outputs and registers.

use std::collections::BTreeMap;

use super::forks::{Forks, Source};
use super::{Draft, Link, widest};
use crate::rtl::module::Instance;
use crate::rtl::signal::{Signal, any_of, index_bits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum Target {
    #[strum(to_string = "out{0}")]
    Port(usize),
    #[strum(to_string = "register{0}")]
    Register(usize),
}

/// For each target, the queues that can be set to it, in the order in which they take turns.
#[derive(Default)]
pub(super) struct Outlets(BTreeMap<Target, Vec<Offer>>);

pub(super) struct Offer {
    pub(super) valid: Signal,
    pub(super) tag: Signal,
    pub(super) head: Signal,
    /// Is driven here.
    pub(super) accept: Signal,
}

/// What fills a result's queue.
pub(super) struct Filling<'s> {
    pub(super) slots: u32,
    /// How many of them the op that it is set to may use.
    pub(super) limit: &'s Signal,
    pub(super) reserve: &'s Signal,
    pub(super) arrives: &'s Signal,
    pub(super) value: &'s Signal,
    pub(super) falls_through: bool,
}

impl Outlets {
    /// Adds result `number` of an op. Gives whether it has room, and its source for the ops of its row.
    pub(super) fn result(
        &mut self,
        draft: &mut Draft,
        forks: &mut Forks,
        (op, number): (&str, usize),
        targets: &[Target],
        Filling { slots, limit, reserve, arrives, value, falls_through }: Filling,
    ) -> (Signal, usize) {
        let (name, count) = (format!("{op}_result{number}"), targets.len().max(1) as u32);
        let is_read = draft.setting(&format!("{name}_is_read"), 1);
        let widths = [("has_room", 1), ("valid", 1), ("is_held", 1), ("leaves", 1), ("busy", 1), ("offers", count)];
        let [has_room, valid, is_held, leaves, busy, offers] = draft.module.wires(&name, widths);
        let head = draft.module.wire(format!("{name}_head"), value.bits());
        let (target, accepts) = if targets.is_empty() {
            draft.module.ignore(&offers);
            (Signal::zeros(1), Signal::zeros(1))
        } else {
            let target = draft.options(&format!("{name}_target"), 1, targets.iter().map(Target::to_string));
            (target, draft.module.wire(format!("{name}_accepts"), count))
        };
        let port =
            |target: &Target| if let Target::Port(port) = target { Some(&draft.outputs[*port].tag) } else { None };
        let tag = match widest(targets.iter().filter_map(port)) {
            0 => Signal::default(),
            bits => draft.setting(&format!("{name}_tag"), bits),
        };
        let result = Instance::clocked("loom_result", &name)
            .parameters([
                ("WIDTH", value.bits()),
                ("SLOTS", slots),
                ("TARGETS", count),
                ("FALLS_THROUGH", falls_through.into()),
            ])
            .ports([("is_read", &is_read), ("target", &target), ("limit", &limit.fit(index_bits(slots + 1)))])
            .ports([("has_room", &has_room), ("reserve", reserve), ("arrives", arrives), ("value", value)])
            .ports([("valid", &valid), ("head", &head), ("offers", &offers), ("accepts", &accepts)]);
        draft.module.add(result.ports([("is_held", &is_held), ("leaves", &leaves), ("busy", &busy)]));
        draft.busy.push(busy);
        for (position, &target) in targets.iter().enumerate() {
            let (valid, accept) = (offers.bit(position), accepts.bit(position));
            self.offer(target, Offer { valid, tag: tag.clone(), head: head.clone(), accept });
        }
        (has_room, forks.add_source(Source { name, valid, token: head, leaves, is_held: Some(is_held) }))
    }

    pub(super) fn offer(&mut self, target: Target, offer: Offer) {
        self.0.entry(target).or_default().push(offer);
    }

    /// Drives a link that one queue at most is set to, or else a tagged one, which shows its queues in turn.
    pub(super) fn drive(&mut self, draft: &mut Draft, target: Target, link: &Link) {
        let offers = self.0.remove(&target).unwrap_or_default();
        let all = |signal: fn(&Offer) -> &Signal| Vec::from_iter(offers.iter().map(|offer| signal(offer).clone()));
        draft.module.assign(&link.valid, any_of(1, all(|it| &it.valid)));
        let offered = Signal::join(all(|it| &it.valid));
        let takes_turns = link.is_tagged() && !offers.is_empty();
        let chosen = if takes_turns { draft.arbitrate(&target.to_string(), &offered) } else { offered };
        for (what, to, words) in
            [("shown_tag", &link.tag, all(|it| &it.tag)), ("shown", &link.data, all(|it| &it.head))]
        {
            if to.bits() > 0 {
                let words = Vec::from_iter(words.iter().map(|word| word.slice(0, to.bits())));
                let word = draft.select(&format!("{target}_{what}"), &link.valid, &chosen, &words);
                draft.module.assign(to, word.fit(to.bits()));
            }
        }
        for (position, Offer { accept, .. }) in offers.iter().enumerate() {
            draft.module.assign(accept, format!("{} & {}", chosen.bit(position), link.ready));
        }
        draft.module.ignore(&link.room);
    }

    pub(super) fn close(mut self, draft: &mut Draft) {
        draft.module.heading("The outputs");
        for (port, link) in draft.outputs.clone().iter().enumerate() {
            self.drive(draft, Target::Port(port), link);
        }
    }
}

//! The host: `start` on the fabric's inputs, and `finish` on its outputs.

use super::forks::Forks;
use super::inlets::Inlets;
use super::{Draft, REGISTER_SLOTS, op_name, widest};
use crate::rtl::module::Instance;
use crate::rtl::signal::Signal;

/// The place of `finish`. That of `start` is 0.
pub(crate) const FINISH: usize = 1;

pub(super) fn build(draft: &mut Draft) -> String {
    if !draft.outputs.is_empty() {
        start(draft);
    }
    draft.module.heading("Finish");
    let (mut forks, mut inlets, ports) = (Forks::default(), Inlets::default(), Vec::from_iter(0..draft.inputs.len()));
    let (op, fires) = (op_name(0, FINISH), draft.module.wire("fires", 1));
    let [done, value] = [(0, 1), (1, 64)].map(|(position, bits)| {
        let name = format!("{op}_operand{position}");
        let sources = inlets.sources(draft, &mut forks, &ports, (&name, REGISTER_SLOTS, bits));
        forks.operand(draft, &name, &sources, bits, &fires)
    });
    draft.module.assign(&fires, format!("{} & {}", done.valid, value.valid));
    let [has_finished, result] =
        [("has_finished", 1), ("result", 64)].map(|(name, bits)| draft.module.output(name, bits));
    let finish = Instance::clocked("loom_finish", "finish").ports([("fires", &fires), ("value", &value.token)]);
    draft.module.add(finish.ports([("has_finished", &has_finished), ("result", &result)]));
    draft.module.ignore(&done.token);
    forks.close(draft);
    inlets.close(draft, None);
    "The host, where a launch starts and finishes.".into()
}

fn start(draft: &mut Draft) {
    draft.module.heading("Start");
    let outputs = draft.outputs.clone();
    let (count, tag_bits) = (outputs.len() as u32, widest(outputs.iter().map(|it| &it.tag)));
    let is_used = draft.table("start_is_used", count, 1, Vec::new());
    let tags = if tag_bits > 0 { draft.table("start_tag", count, tag_bits, Vec::new()) } else { Signal::default() };
    let (valid, ready) =
        (Signal::join(outputs.iter().map(|it| &it.valid)), Signal::join(outputs.iter().map(|it| &it.ready)));
    let busy = draft.module.wire("start_busy", 1);
    let start = Instance::clocked("loom_start", "start").parameters([("OUTPUTS", count)]);
    draft.module.add(start.ports([("is_used", &is_used), ("valid", &valid), ("ready", &ready), ("busy", &busy)]));
    draft.busy.push(busy);
    for (port, link) in outputs.iter().enumerate() {
        draft.module.assign(&link.data, Signal::zeros(link.data.bits()));
        if link.is_tagged() {
            draft.module.assign(&link.tag, tags.word(port, tag_bits).fit(link.tag.bits()));
            draft.module.ignore(&link.room);
        }
    }
}

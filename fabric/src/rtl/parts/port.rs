//! The configuration port: the library's, and the decoding of its addresses.

use crate::rtl::Layout;
use crate::rtl::module::{Instance, Module};
use crate::rtl::signal::{Signal, any_of, index_bits};

/// Gives the module, and how many of its ports, from the first, are the fabric's own. `busy` counts the components that
/// can be.
pub(crate) fn configuration_port(layout: &Layout, busy: u32) -> (Module, usize) {
    let (mut module, address) = (Module::default(), layout.address_bits);
    module.purpose = "The configuration port.".into();
    let channels = [
        ("aw", true, &[("addr", address)][..]),
        ("w", true, &[("data", 32), ("strb", 4)]),
        ("b", false, &[("resp", 2)]),
        ("ar", true, &[("addr", address)]),
        ("r", false, &[("data", 32), ("resp", 2)]),
    ];
    ["clk", "reset_n"].into_iter().for_each(|name| _ = module.input(name, 1));
    for (channel, is_input, payload) in channels {
        module.port(format!("axi_{channel}valid"), 1, is_input);
        module.port(format!("axi_{channel}ready"), 1, !is_input);
        payload.iter().for_each(|(name, bits)| _ = module.port(format!("axi_{channel}{name}"), *bits, is_input));
    }
    module.output("done", 1);
    let outer = module.ports.len();
    let outputs = [("clear", 1), ("wipe", 1), ("writes_word", 1), ("word", address - 2), ("data", 32)];
    outputs.into_iter().for_each(|(name, bits)| _ = module.output(name, bits));
    [("busy", busy.max(1)), ("has_finished", 1), ("result", 64)]
        .into_iter()
        .for_each(|(name, bits)| _ = module.input(name, bits));
    let signals =
        Vec::from_iter(module.ports.iter().map(|port| (port.name.clone(), Signal::net(&port.name, port.bits))));
    let (reads, [is_block, is_window, read]) = (module.wire("reads_window", 1), decode(&mut module, layout));
    let control = Instance::new("loom_control", "control")
        .parameters([("ADDRESS_BITS", address), ("COMPONENTS", busy.max(1))])
        .ports(signals.iter().map(|(name, signal)| (&name[..], signal)))
        .ports([("key", &Signal::join(layout.key.map(|it| Signal::number(32, it)))), ("is_block", &is_block)]);
    module.add(control.ports([("is_window", &is_window), ("reads_window", &reads), ("window_data", &read)]));
    if layout.windows.is_empty() {
        module.ignore(&reads);
    }
    (module, outer)
}

/// Gives whether the word is one of a block, whether it is one of a window, and what that window has read.
fn decode(module: &mut Module, layout: &Layout) -> [Signal; 3] {
    let word = Signal::net("word", layout.address_bits - 2);
    // Each range begins at a multiple of a power of two that holds it.
    let is_within = |address: u32, words: u64| {
        let (low, high) = (word.fit(index_bits(words)), word.slice(index_bits(words), 32));
        let is_here = format!("{high} == {}", Signal::number(high.bits(), (address / 4) >> low.bits()));
        if words == 1 << low.bits() {
            is_here
        } else {
            format!("{is_here} & {low} < {}", Signal::number(low.bits(), words))
        }
    };
    let blocks =
        layout.components.iter().filter_map(|it| Some(is_within(it.address?, layout.blocks[it.block].words().into())));
    let blocks = Vec::from_iter(blocks);
    let count = blocks.len() as u32;
    let is_block = if count == 0 {
        Signal::zeros(1)
    } else {
        let (is_in, writes) = (module.wire("is_in_block", count), module.output("writes_block", count));
        blocks.iter().enumerate().for_each(|(number, value)| module.assign(&is_in.bit(number), value));
        module.assign(&writes, format!("writes_word ? {is_in} : {}", Signal::zeros(count)));
        module.define("is_block", 1, format!("|{is_in}"))
    };
    let (mut windows, mut read) = (Vec::new(), Vec::new());
    for (number, window) in layout.windows.iter().enumerate() {
        let is_here = module.define(
            format!("is_in_window{number}"),
            1,
            is_within(window.address, window.bytes.max(8).div_ceil(4)),
        );
        let enable = module.output(format!("window{number}_enable"), 1);
        module.assign(&enable, format!("(writes_word | reads_window) & {is_here}"));
        read.push(format!(
            "({is_here} ? {} : {})",
            module.input(format!("window{number}_read"), 32),
            Signal::zeros(32)
        ));
        windows.push(is_here);
    }
    [is_block, module.define("is_window", 1, any_of(1, windows)), module.define("window_data", 32, any_of(32, read))]
}

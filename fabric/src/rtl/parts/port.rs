//! The configuration port: the library's, and the decoding of the local memories' windows.

use crate::rtl::Layout;
use crate::rtl::module::{Instance, Module};
use crate::rtl::signal::{Signal, any_of};

/// Gives the module, and how many of its ports, from the first, are the fabric's own.
pub(crate) fn configuration_port(
    layout: &Layout,
    block_bits: u32,
    [blocks, busy]: [u32; 2],
    window_bits: u32,
) -> (Module, usize) {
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
    let outputs = [("clear", 1), ("wipe", 1), ("writes_block", blocks), ("word", address - 2), ("data", 32)];
    outputs.into_iter().filter(|it| it.1 > 0).for_each(|(name, bits)| _ = module.output(name, bits));
    let inputs = [("busy", busy), ("has_finished", 1), ("result", 64)];
    inputs.into_iter().filter(|it| it.1 > 0).for_each(|(name, bits)| _ = module.input(name, bits));
    let mut signals =
        Vec::from_iter(module.ports.iter().map(|port| (port.name.clone(), Signal::net(&port.name, port.bits))));
    signals.extend((blocks == 0).then(|| ("writes_block".into(), module.wire("unused_block", 1))));
    signals.extend((busy == 0).then(|| ("busy".into(), Signal::zeros(1))));

    let writes =
        if layout.windows.is_empty() { module.wire("writes_window", 1) } else { module.output("writes_window", 1) };
    let (reads, high) = (module.wire("reads_window", 1), Signal::net("word", address - 2).slice(window_bits - 2, 32));
    let mut read = Vec::new();
    for (number, window) in layout.windows.iter().enumerate() {
        let is_here = format!("{high} == {}", Signal::number(high.bits(), window.address >> window_bits));
        let enable = module.output(format!("window{number}_enable"), 1);
        module.assign(&enable, format!("({writes} | {reads}) & {is_here}"));
        read.push(format!(
            "({is_here} ? {} : {})",
            module.input(format!("window{number}_read"), 32),
            Signal::zeros(32)
        ));
    }
    if read.is_empty() {
        module.ignore(&Signal::join([&writes, &reads]));
    }
    let (read, key) =
        (module.define("window_data", 32, any_of(32, read)), Signal::join(layout.key.map(|it| Signal::number(32, it))));
    let control = Instance::new("loom_control", "control")
        .parameters([
            ("ADDRESS_BITS", address),
            ("BLOCK_BITS", block_bits),
            ("BLOCKS", blocks.max(1)),
            ("COMPONENTS", busy.max(1)),
        ])
        .parameters([("WINDOW", layout.windows.first().map_or(0, |window| window.address / 4))])
        .parameters([("WINDOW_WORDS", (layout.windows.len() as u64) << (window_bits - 2))])
        .ports(signals.iter().map(|(name, signal)| (&name[..], signal)))
        .ports([("key", &key), ("writes_window", &writes), ("reads_window", &reads), ("window_data", &read)]);
    module.add(control);
    (module, outer)
}

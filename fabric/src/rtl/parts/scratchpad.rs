//! Local memories: storage, the banks that ration it, and a window for the configuration port.

use loom_model::fabric::Memory;

use super::{Addressing, Request};
use crate::rtl::module::{Instance, Module};
use crate::rtl::signal::{Signal, index_bits};

/// A memory with this many ports. Its window has words of four bytes.
pub(crate) fn scratchpad(memory: &Memory, ports: u32, addressing: &Addressing) -> Module {
    let (bytes, mut module) = (memory.local_bytes.unwrap_or(0), Module::default());
    let (bits, id_bits, bank_bits) = (index_bits(bytes.max(8)), addressing.id_bits, index_bits(memory.banks));
    module.purpose = format!("A local memory of {bytes} bytes, with {} banks and {ports} ports.", memory.banks);
    let read = module.wire("read", 64 * (ports + 1));
    // For each port: valid, is_store, id, bank, word, ready, size, location and data.
    let mut columns = <[Vec<Signal>; 9]>::default();
    for port in 0..ports as usize {
        let name = format!("port{port}");
        module.heading(format!("Port {port}"));
        let (valid, ready) = (module.input(format!("{name}_valid"), 1), module.output(format!("{name}_ready"), 1));
        let Request { is_store, size, id, address, data, array } =
            Request::new(addressing, true, |what, bits| module.input(format!("{name}_{what}"), bits));
        let [location, word, bank] = module.wires(&name, [("location", bits), ("word", bits), ("bank", bank_bits)]);
        let mut low = 0;
        let [base, start, step, spread, first] = addressing.array_fields().map(|(_, bits)| {
            low += bits;
            array.slice(low - bits, bits)
        });
        let locator = Instance::new("loom_locator", format!("{name}_locator"))
            .parameters([
                ("BITS", bits),
                ("BANKS", memory.banks),
                ("WORD_BYTES", memory.word_bytes),
                ("SPREAD_BITS", spread.bits()),
            ])
            .ports([
                ("valid", &valid),
                ("address", &address.fit(bits)),
                ("base", &base.fit(bits)),
                ("start", &start.fit(bits)),
            ])
            .ports([("step", &step.fit(2 * bits + 1)), ("spread", &spread), ("first", &first.fit(bank_bits))]);
        module.add(locator.ports([("location", &location), ("word", &word), ("bank", &bank)]));
        module.ignore(&address.slice(bits, 64));

        let reply = [("valid", 1), ("id", id_bits), ("data", 64)]
            .map(|(it, bits)| module.output(format!("{name}_reply_{it}"), bits));
        let [is_read, read_id] = module.wires(&name, [("is_read", 1), ("read_id", id_bits)]);
        module.add(pipe(&format!("{name}_reading"), 1, [&ready, &id], [&is_read, &read_id]));
        let (early, late) = (Signal::join([read_id, read.word(port, 64)]), Signal::join(&reply[1..]));
        module.add(pipe(&format!("{name}_replying"), memory.latency - 1, [&is_read, &early], [&reply[0], &late]));
        let row = [valid, is_store, id, bank, word, ready, size, location, data];
        columns.iter_mut().zip(row).for_each(|(column, signal)| column.push(signal));
    }
    module.heading("The banks, and the storage");
    let [valid, is_store, ids, banks, words, granted, sizes, locations, written] = columns.map(Signal::join);
    if ports > 0 {
        let arbiter = Instance::new("loom_banks", "banks")
            .parameters([("PORTS", ports), ("BITS", bits), ("BANK_BITS", bank_bits), ("ID_BITS", id_bits)])
            .ports([("valid", &valid), ("is_store", &is_store), ("ids", &ids), ("banks", &banks), ("words", &words)]);
        module.add(arbiter.ports([("granted", &granted)]));
    }
    let window = [("enable", 1), ("is_store", 1), ("word", bits - 2), ("data", 32)];
    let [enable, writes, word, data] = window.map(|(name, bits)| module.input(format!("window_{name}"), bits));
    let ram = Instance::new("loom_ram", "ram")
        .parameters([("PORTS", ports + 1), ("BITS", bits)])
        .ports([("clk", &Signal::net("clk", 1)), ("enable", &Signal::join([granted, enable]))])
        .ports([
            ("is_store", &Signal::join([is_store, writes])),
            ("sizes", &Signal::join([sizes, Signal::number(3, 3_u32)])),
        ])
        .ports([
            ("locations", &Signal::join([locations, Signal::zeros(2), word])),
            ("written", &Signal::join([written, data.fit(64)])),
        ]);
    module.add(ram.ports([("read", &read)]));
    let window_read = module.output("window_read", 32);
    module.assign(&window_read, read.slice(64 * ports, 32));
    module.ignore(&read.slice(64 * ports + 32, 32));
    module.add_clock_ports();
    module
}

fn pipe(name: &str, cycles: u32, [in_valid, input]: [&Signal; 2], [out_valid, output]: [&Signal; 2]) -> Instance {
    let pipe = Instance::clocked("loom_pipe", name).parameters([("WIDTH", input.bits()), ("CYCLES", cycles)]);
    pipe.ports([("in_valid", in_valid), ("in", input), ("out_valid", out_valid), ("out", output)])
}

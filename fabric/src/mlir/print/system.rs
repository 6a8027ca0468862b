//! A system's own op, which follows its modules.

use loom_model::system::{Carrier, Isa, Link, Role, Station, StationId, System};
use loom_syntax::fabric::{CALLEE, CORE, FROM, HOST, LINK, MEMORY, ROUTER, SYMBOL, SYSTEM, TO};
use loom_syntax::{Block, Data, Operation};

pub(super) fn operation(name: &str, system: &System) -> Operation {
    let mut op = Operation::new(SYSTEM);
    // Symbols share one table, and a preset has its module's name.
    let is_taken = system.modules.iter().any(|module| module.name == name);
    op.set(SYMBOL, if is_taken { format!("{name}.system") } else { name.into() }.as_str());
    if is_taken {
        op.set("name", name);
    }
    let stations = system.stations.iter().map(|it| station(it, system));
    let operations = stations.chain(system.links.iter().map(|it| link(it, system))).collect();
    op.regions.push(Block { operations, ..Block::default() });
    op
}

fn station(Station { name, role, position }: &Station, system: &System) -> Operation {
    let with = |kind, isa: Option<&Isa>, figures: &[(&str, u32)]| {
        let mut op = Operation::new(kind);
        op.set(SYMBOL, name.as_str());
        if let Some(isa) = isa {
            op.set("isa", isa.to_string().as_str());
            op.set("abi", isa.abi());
        }
        figures.iter().for_each(|&(key, value)| op.set(key, value));
        op
    };
    let mut op = match role {
        Role::Host(it) => with(HOST, Some(&it.isa), &[("speed", it.speed), ("launch_cycles", it.launch_cycles)]),
        Role::Core(_, it) => with(CORE, Some(&it.isa), &[("contexts", it.contexts), ("cache_bytes", it.cache_bytes)]),
        Role::Memory(it) => with(MEMORY, None, &[("bandwidth", it.bandwidth), ("latency", it.latency)]),
        Role::Router => with(ROUTER, None, &[]),
    };
    match role {
        Role::Core(module, _) => op.set(CALLEE, Data::Symbol(vec![system.modules[*module].name.clone()])),
        Role::Memory(memory) => memory.bytes.into_iter().for_each(|bytes| op.set("bytes", bytes)),
        _ => {}
    }
    position.iter().for_each(|&(x, y)| op.set("position", Data::list([x, y])));
    op
}

fn link(
    &Link { ref name, from, to, carrier: Carrier { bandwidth, latency, channels } }: &Link,
    system: &System,
) -> Operation {
    let (mut op, symbol) =
        (Operation::new(LINK), |end: StationId| Data::Symbol(vec![system.stations[end].name.clone()]));
    op.set(FROM, symbol(from));
    op.set(TO, symbol(to));
    [("bandwidth", bandwidth), ("latency", latency), ("channels", channels)]
        .into_iter()
        .for_each(|(key, it)| op.set(key, it));
    if *name != system.name_of_link(from, to) {
        op.set("name", name.as_str());
    }
    op
}

//! `fabric.system`: its stations, and the links between them.

use loom_model::system::{Carrier, Core, Culprit, Host, Isa, Link, MAX_MODULES, Role, Service, Station, System};
use loom_model::{Fabric, Id, Place};
use loom_syntax::fabric::{CALLEE, CORE, DIALECT, FROM, HOST, LINK, MEMORY, ROUTER, SYMBOL, TO};
use loom_syntax::{Attribute, Operation};

use super::attributes::{Attributes, number, position, text, word};
use super::{Fault, Read, invalid, symbols};

/// Assembles the module that an attribute names.
pub(super) type Modules<'a> = &'a dyn Fn(&Attribute) -> Read<Fabric>;

pub(super) fn read(op: &Operation, modules: Modules, place: &dyn Fn(usize) -> Place) -> Read<Fabric> {
    let own = Attributes::exactly(op, &[SYMBOL, "name"])?;
    let name = own.optional("name", text)?.unwrap_or(own.required(SYMBOL, text)?);
    let (links, stations): (Vec<_>, Vec<_>) =
        op.regions.iter().flat_map(|it| &it.operations).partition(|it| it.name == LINK);
    if let Some(odd) = stations
        .iter()
        .chain(&links)
        .find(|it| !(it.operands.is_empty() && it.results.is_empty() && it.regions.is_empty()))
    {
        return Err(invalid(odd.at, format!("in a system, `{}` cannot have values or a body", odd.name)));
    }
    let (mut system, mut origins) = (System::default(), Vec::new());
    for &op in &stations {
        let station = station(op, &mut system, modules)?;
        system.stations.push(station);
    }
    for op in links {
        add_link(op, &mut system)?;
        origins.resize(system.links.len(), op.at);
    }
    let place_of = |culprit| match culprit {
        Culprit::Station(id) => Some(place(stations[id.index()].at)),
        Culprit::Link(id) => Some(place(origins[id.index()])),
    };
    system.into_fabric(name.into(), place_of).map_err(|error| Fault { at: op.at, error })
}

fn station(op: &Operation, system: &mut System, modules: Modules) -> Read<Station> {
    let own: &[_] = match op.name.as_str() {
        HOST => &["isa", "abi", "speed", "launch_cycles"],
        CORE => &[CALLEE, "isa", "abi", "contexts", "cache_bytes"],
        MEMORY => &["bytes", "bandwidth", "latency"],
        ROUTER => &[],
        other if DIALECT.operations.contains(&other) => {
            return Err(invalid(op.at, format!("`{other}` cannot be in a `fabric.system`")));
        }
        other => return Err(symbols::unknown_operation(op.at, other)),
    };
    let it = Attributes::exactly(op, &[own, &[SYMBOL, "position"]].concat())?;
    let (host, core, memory) = (Host::default(), Core::default(), Service::default());
    let role = match op.name.as_str() {
        HOST => Role::Host(Host {
            isa: isa(&it)?,
            speed: it.number_or("speed", host.speed)?,
            launch_cycles: it.number_or("launch_cycles", host.launch_cycles)?,
        }),
        CORE => {
            let (name, known) = (it.required(CALLEE, word)?, &mut system.modules);
            let module = match known.ids().find(|&id| known[id].name == name) {
                Some(module) => module,
                None if known.len() < MAX_MODULES => known.push(it.required(CALLEE, modules)?),
                None => return Err(invalid(op.at, format!("a system has at most {MAX_MODULES} different modules"))),
            };
            let (contexts, cache_bytes) =
                (it.number_or("contexts", core.contexts)?, it.number_or("cache_bytes", core.cache_bytes)?);
            Role::Core(module, Core { isa: isa(&it)?, contexts, cache_bytes })
        }
        MEMORY => Role::Memory(Service {
            bytes: it.optional("bytes", number)?,
            bandwidth: it.number_or("bandwidth", memory.bandwidth)?,
            latency: it.number_or("latency", memory.latency)?,
        }),
        _ => Role::Router,
    };
    Ok(Station { name: it.required(SYMBOL, text)?.into(), role, position: it.optional("position", position)? })
}

fn isa(attributes: &Attributes) -> Read<Isa> {
    let (name, abi) = (attributes.optional("isa", word)?, attributes.optional("abi", word)?);
    let at = attributes.get("isa").or(attributes.get("abi")).map_or(0, |it| it.at);
    Isa::parse(name.unwrap_or(&Isa::default().to_string()), abi).map_err(|error| Fault { at, error })
}

fn add_link(op: &Operation, system: &mut System) -> Read<()> {
    let it = Attributes::exactly(op, &[FROM, TO, "name", "both_ways", "bandwidth", "latency", "channels"])?;
    let end = |attribute: &Attribute| {
        let (name, stations) = (word(attribute)?, &system.stations);
        let undefined = || {
            invalid(attribute.at, format!("`@{name}` is not defined")).suggesting(
                '@',
                name,
                stations.iter().map(|it| &*it.name),
            )
        };
        stations.ids().find(|&id| stations[id].name == name).ok_or_else(undefined)
    };
    let (from, to, default) = (it.required(FROM, end)?, it.required(TO, end)?, Carrier::default());
    let carrier = Carrier {
        bandwidth: it.number_or("bandwidth", default.bandwidth)?,
        latency: it.number_or("latency", default.latency)?,
        channels: it.number_or("channels", default.channels)?,
    };
    let is_twofold = it.flag_or("both_ways", false)?;
    if is_twofold {
        it.refuse(&["name"], "a link that goes one way")?;
    }
    for (from, to) in [(from, to)].into_iter().chain(is_twofold.then_some((to, from))) {
        let name = it.optional("name", text)?.map_or_else(|| system.name_of_link(from, to), Into::into);
        system.links.push(Link { name, from, to, carrier });
    }
    Ok(())
}

//! Whole systems: a host, accelerator cores and memories, joined by routers and directed links. docs/systems.md is the manual.
//!
//! A [`System`] is carried by a [`Fabric`], and a program's [`TaskGraph`] by a [`Dataflow`](crate::Dataflow), so that their
//! mapping is searched, stored, constrained and repaired like any other. A [`Layout`] says how long launches then take.

mod isa;
mod netlist;
mod tasks;
mod timing;
mod waits;
mod working;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::isa::Isa;
pub use self::tasks::{Array, ArrayId, Channel, ChannelId, Duty, Kernel, KernelId, Tap, TaskGraph, Use, Variant};
pub use self::timing::{Bottleneck, Demand, Layout, Span, Step, Traffic};
use crate::{Error, Fabric, IdVec, Place};

crate::ids! {
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub ModuleId;
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub StationId;
    pub LinkId;
}

const MAX_STATIONS: usize = 256;
pub const MAX_MODULES: usize = 16;
const MAX_LINKS: usize = 8 * MAX_STATIONS;
/// The most that a bandwidth, a latency or any other figure of a station or a link may be.
pub const MAX_FIGURE: u32 = 1 << 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct System {
    pub stations: IdVec<StationId, Station>,
    pub links: IdVec<LinkId, Link>,
    /// The spatial cores that its accelerator cores are instances of.
    pub modules: IdVec<ModuleId, Fabric>,
}

/// Anything that links join.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Station {
    pub name: String,
    pub role: Role,
    #[serde(default, rename = "at", skip_serializing_if = "Option::is_none")]
    pub position: Option<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Host(Host),
    Core(ModuleId, Core),
    Memory(Service),
    /// Nothing else passes traffic on.
    Router,
}

/// The processor that runs the program, and launches its kernels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    pub isa: Isa,
    /// The instructions that it retires in 100 cycles of the fabric.
    pub speed: u32,
    /// What it takes to start one task.
    pub launch_cycles: u32,
}

/// An instruction core, which configures and starts the spatial core beside it. They run one task at a time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Core {
    pub isa: Isa,
    /// How many tasks it can be given.
    pub contexts: u32,
    /// Of its cache of loads. 0 is none.
    pub cache_bytes: u32,
}

/// A memory service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// With none, it is main memory, and holds anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// In bytes a cycle.
    pub bandwidth: u32,
    pub latency: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub name: String,
    pub from: StationId,
    pub to: StationId,
    pub carrier: Carrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Carrier {
    /// In bytes a cycle, which all its traffic shares.
    pub bandwidth: u32,
    pub latency: u32,
    /// How many stream channels it carries, each with buffers of its own. Launches and memory traffic need none.
    pub channels: u32,
}

/// What is at fault in a system.
#[derive(Clone, Copy, Debug)]
pub enum Culprit {
    Station(StationId),
    Link(LinkId),
}

impl Default for Host {
    fn default() -> Self {
        Self { isa: Isa::default(), speed: 100, launch_cycles: 16 }
    }
}

impl Default for Core {
    fn default() -> Self {
        Self { isa: Isa::default(), contexts: 64, cache_bytes: 32 << 10 }
    }
}

impl Default for Service {
    fn default() -> Self {
        Self { bytes: None, bandwidth: 16, latency: 40 }
    }
}

impl Default for Carrier {
    fn default() -> Self {
        Self { bandwidth: 32, latency: 2, channels: 4 }
    }
}

fn within(figures: &[(&str, u32, u32)]) -> Result<(), String> {
    let broken = figures.iter().find(|&&(_, value, least)| !(least..=MAX_FIGURE).contains(&value));
    broken.map_or(Ok(()), |(what, value, least)| {
        Err(format!("needs `{what}` from {least} to {MAX_FIGURE}, and has {value}"))
    })
}

impl System {
    pub const MAX_CACHE_BYTES: u32 = 1 << 26;

    pub fn host(&self) -> &Host {
        let host = self.stations.iter().find_map(|it| if let Role::Host(host) = &it.role { Some(host) } else { None });
        host.expect("a checked system has a host")
    }

    pub fn cores(&self) -> impl Iterator<Item = (StationId, &Fabric, &Core)> + Clone {
        self.stations.entries().filter_map(|(id, it)| match &it.role {
            Role::Core(module, core) => Some((id, &self.modules[*module], core)),
            _ => None,
        })
    }

    pub fn memories(&self) -> impl Iterator<Item = (StationId, &Service)> {
        self.stations
            .entries()
            .filter_map(|(id, it)| if let Role::Memory(it) = &it.role { Some((id, it)) } else { None })
    }

    /// The spatial core that stands for the system wherever one core is wanted.
    pub fn first_core(&self) -> &Fabric {
        self.cores().next().expect("a checked system has a core").1
    }

    /// What a link is called unless it is given a name.
    pub fn name_of_link(&self, from: StationId, to: StationId) -> String {
        format!("link[{},{}]", self.stations[from].name, self.stations[to].name)
    }

    /// What the host and every instruction core can run.
    pub fn cohort(&self) -> Isa {
        self.cores().fold(self.host().isa.clone(), |common, (.., core)| common.common_with(&core.isa))
    }

    /// Checks a system that came from outside, but for the netlists of its modules. `place_of` says where a thing was written.
    pub(crate) fn check(&self, place_of: impl Fn(Culprit) -> Option<Place>) -> Result<(), Error> {
        let (mut names, is_host) = (HashSet::new(), |it: &&Station| matches!(it.role, Role::Host(_)));
        let hosts = self.stations.iter().filter(is_host).count();
        if self.stations.len() > MAX_STATIONS || self.links.len() > MAX_LINKS {
            return Err(Error::invalid(format!("a system has at most {MAX_STATIONS} stations and {MAX_LINKS} links")));
        } else if hosts != 1 {
            return Err(Error::invalid(format!("a system has one host, and this has {hosts}")));
        }
        let stations = self.stations.entries().map(|(id, it)| (&it.name, Culprit::Station(id), self.check_station(it)));
        let links = self.links.entries().map(|(id, it)| (&it.name, Culprit::Link(id), self.check_link(it)));
        for (name, culprit, checked) in stations.chain(links) {
            let fault = match checked {
                _ if name.is_empty() || name.contains(':') => "is empty or has a colon".into(),
                _ if !names.insert(name) => "is defined twice".into(),
                Ok(()) => continue,
                Err(fault) => fault,
            };
            return Err(Error::invalid(format!("`{name}` {fault}")).at(place_of(culprit)));
        }
        let mut names = HashSet::new();
        if let Some(twin) = self.modules.iter().find(|module| !names.insert(&module.name)) {
            Err(Error::invalid(format!("two modules are called `{}`", twin.name)))
        } else if self.modules.iter().any(|module| module.system.is_some()) {
            Err(Error::invalid("a system cannot be the module of a core"))
        } else if self.modules.len() > MAX_MODULES {
            Err(Error::invalid(format!("a system has at most {MAX_MODULES} different modules")))
        } else if self.cores().next().is_none() {
            Err(Error::invalid("a system needs a core"))
        } else if self.memories().all(|(_, memory)| memory.bytes.is_some()) {
            Err(Error::invalid("a system needs a main memory").help("that is a memory with no `bytes`"))
        } else {
            Ok(())
        }
    }

    fn check_station(&self, station: &Station) -> Result<(), String> {
        match &station.role {
            Role::Host(host) => within(&[("speed", host.speed, 1), ("launch_cycles", host.launch_cycles, 0)]),
            Role::Core(module, core) => {
                let module = self.modules.get(*module).ok_or("is of a module that does not exist")?;
                if module.clock.is_some() {
                    return Err(format!("is of {}, and a statically scheduled array cannot be a core", module.name));
                } else if core.cache_bytes > Self::MAX_CACHE_BYTES {
                    return Err(format!("has a cache of over {} bytes", Self::MAX_CACHE_BYTES));
                }
                core.isa.check_against(&self.host().isa).and_then(|()| within(&[("contexts", core.contexts, 1)]))
            }
            Role::Memory(memory) => within(&[("bandwidth", memory.bandwidth, 1), ("latency", memory.latency, 0)]),
            Role::Router => Ok(()),
        }
    }

    fn check_link(
        &self,
        &Link { from, to, carrier: Carrier { bandwidth, latency, channels }, .. }: &Link,
    ) -> Result<(), String> {
        if self.stations.get(from).and(self.stations.get(to)).is_none() {
            Err("joins a station that does not exist".into())
        } else if from == to {
            Err("ends where it begins".into())
        } else {
            within(&[("bandwidth", bandwidth, 1), ("latency", latency, 0), ("channels", channels, 0)])
        }
    }
}

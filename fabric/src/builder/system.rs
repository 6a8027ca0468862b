//! Building a whole system of cores that are finished.

use loom_model::system::{Carrier, Core, Host, Isa, Link, Role, Service, Station, StationId, System};
use loom_model::{Error, Fabric};

/// A system under construction. Faults are reported by [`SystemBuilder::finish`].
pub struct SystemBuilder {
    name: String,
    system: System,
    position: Option<(u32, u32)>,
    fault: Option<Error>,
}

/// A host, a core, a memory or a router of a [`SystemBuilder`].
#[derive(Clone, Copy, Debug)]
pub struct Endpoint(StationId);

/// What is known of the host, or of an instruction core.
#[derive(Clone, Debug)]
pub struct Processor {
    isa: Result<Isa, Error>,
    host: Host,
    core: Core,
}

/// A memory service.
#[derive(Clone, Debug)]
pub struct Store(Service);

/// What a link carries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transport(Carrier);

impl Processor {
    /// Such as `rv64gc`, with the ABI that uses its floats.
    pub fn new(isa: &str) -> Self {
        Self { isa: Isa::parse(isa, None), host: Host::default(), core: Core::default() }
    }

    pub fn abi(self, abi: &str) -> Self {
        Self { isa: self.isa.and_then(|isa| Isa::parse(&isa.to_string(), Some(abi))), ..self }
    }

    /// For the host: its instructions in 100 cycles of the fabric, and the cycles that it takes to start a task.
    pub fn pace(self, speed: u32, launch_cycles: u32) -> Self {
        Self { host: Host { speed, launch_cycles, ..self.host }, ..self }
    }

    /// For a core: how many tasks it can be given.
    pub fn contexts(self, contexts: u32) -> Self {
        Self { core: Core { contexts, ..self.core }, ..self }
    }

    /// For a core: the size of its cache of loads.
    pub fn cache(self, cache_bytes: u32) -> Self {
        Self { core: Core { cache_bytes, ..self.core }, ..self }
    }
}

impl Store {
    /// One that holds anything. `bandwidth` is in bytes a cycle.
    pub fn main(bandwidth: u32, latency: u32) -> Self {
        Self(Service { bytes: None, bandwidth, latency })
    }

    pub fn sized(bytes: u64, bandwidth: u32, latency: u32) -> Self {
        Self(Service { bytes: Some(bytes), bandwidth, latency })
    }
}

impl Transport {
    /// `bandwidth` is in bytes a cycle.
    pub fn new(bandwidth: u32, latency: u32) -> Self {
        Self(Carrier { bandwidth, latency, ..Carrier::default() })
    }

    /// How many stream channels it has buffers for.
    pub fn channels(self, channels: u32) -> Self {
        Self(Carrier { channels, ..self.0 })
    }
}

impl SystemBuilder {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), system: System::default(), position: None, fault: None }
    }

    /// Where what is added next is drawn. Nothing else depends on it.
    pub fn draw_at(&mut self, position: Option<(u32, u32)>) {
        self.position = position;
    }

    pub fn host(&mut self, name: impl Into<String>, Processor { isa, host, .. }: Processor) -> Endpoint {
        let isa = self.known(isa);
        self.add(name, Role::Host(Host { isa, ..host }))
    }

    /// An instruction core, with a spatial core that is an instance of `module`.
    pub fn core(
        &mut self,
        name: impl Into<String>,
        module: &Fabric,
        Processor { isa, core, .. }: Processor,
    ) -> Endpoint {
        let (isa, modules) = (self.known(isa), &mut self.system.modules);
        let module = modules.ids().find(|&id| modules[id] == *module).unwrap_or_else(|| modules.push(module.clone()));
        self.add(name, Role::Core(module, Core { isa, ..core }))
    }

    pub fn memory(&mut self, name: impl Into<String>, store: Store) -> Endpoint {
        self.add(name, Role::Memory(store.0))
    }

    pub fn router(&mut self, name: impl Into<String>) -> Endpoint {
        self.add(name, Role::Router)
    }

    /// One way. It is called `link[FROM,TO]`.
    pub fn link(&mut self, Endpoint(from): Endpoint, Endpoint(to): Endpoint, Transport(carrier): Transport) {
        let name = self.system.name_of_link(from, to);
        self.system.links.push(Link { name, from, to, carrier });
    }

    /// A link each way.
    pub fn join(&mut self, a: Endpoint, b: Endpoint, transport: Transport) {
        self.link(a, b, transport);
        self.link(b, a, transport);
    }

    /// The system, or the first rule that it breaks.
    pub fn finish(self) -> Result<Fabric, Error> {
        self.fault.map_or(Ok(()), Err)?;
        self.system.into_fabric(self.name, |_| None)
    }

    fn known(&mut self, isa: Result<Isa, Error>) -> Isa {
        isa.map_err(|fault| _ = self.fault.get_or_insert(fault)).unwrap_or_default()
    }

    fn add(&mut self, name: impl Into<String>, role: Role) -> Endpoint {
        Endpoint(self.system.stations.push(Station { name: name.into(), role, position: self.position }))
    }
}

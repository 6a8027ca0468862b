//! The built-in system round some cores: a mesh of routers with a core on each, the host and main memory on its west edge, and
//! on-chip memories on its east edge. docs/systems.md says what each parameter means.

use loom_model::system::{Carrier, Core, MAX_FIGURE, Service, System};
use loom_model::{Error, Fabric};

use crate::builder::{Processor, Store, SystemBuilder, Transport};
use crate::spec::Spec;

pub(crate) const MAX_CORES: u32 = 64;
const ISA: &str = "rv64gc";

pub(crate) struct Network {
    cores: u32,
    /// How many of those are of a smaller mesh, and its side.
    pub(crate) little: (u32, u32),
    cache_bytes: u32,
    link: Transport,
    dram: Store,
    srams: u32,
    sram: Store,
}

impl Network {
    pub(crate) fn take(spec: &mut Spec) -> Result<Self, Error> {
        let (cores, link, dram) = (spec.take("cores", 1, 1..=MAX_CORES)?, Carrier::default(), Service::default());
        let little = (spec.take("little_cores", 0, 0..=cores - 1)?, spec.take("little_size", 4, 1..=64)?);
        let cache_bytes = spec.take("cache_bytes", Core::default().cache_bytes, 0..=System::MAX_CACHE_BYTES)?;
        let (srams, sram_bytes) =
            (spec.take("srams", cores / 4, 0..=MAX_CORES)?, spec.take("sram_bytes", 256 << 10, 0..=u32::MAX)?);
        let mut figure = |name, default, least| spec.take(name, default, least..=MAX_FIGURE);
        Ok(Self {
            cores,
            little,
            cache_bytes,
            link: Transport::new(
                figure("link_bandwidth", link.bandwidth, 1)?,
                figure("link_latency", link.latency, 0)?,
            )
            .channels(figure("link_channels", link.channels, 0)?),
            dram: Store::main(figure("dram_bandwidth", dram.bandwidth, 1)?, figure("dram_latency", dram.latency, 0)?),
            srams,
            sram: Store::sized(sram_bytes.into(), figure("sram_bandwidth", 16, 1)?, figure("sram_latency", 4, 0)?),
        })
    }

    /// The names of its parameters.
    pub(crate) fn parameters() -> Vec<&'static str> {
        let mut spec = Spec::default();
        Self::take(&mut spec).map_or(Vec::new(), |_| spec.taken.iter().map(|(name, ..)| *name).collect())
    }

    /// The last cores are the little ones.
    pub(crate) fn around(&self, name: &str, module: &Fabric, little: Option<&Fabric>) -> Result<Fabric, Error> {
        let rows = self.cores.isqrt();
        let (columns, mut builder, mut routers) = (self.cores.div_ceil(rows), SystemBuilder::new(name), Vec::new());
        builder.draw_at(Some((0, 0)));
        let host = builder.host("host", Processor::new(ISA));
        for number in 0..self.cores {
            let (x, y) = (number % columns, number / columns);
            builder.draw_at(Some((1 + x, y)));
            let module = little.filter(|_| number >= self.cores - self.little.0).unwrap_or(module);
            let core = builder.core(format!("core{number}"), module, Processor::new(ISA).cache(self.cache_bytes));
            let router = builder.router(format!("router{number}"));
            builder.join(core, router, self.link);
            let neighbours = [(x > 0).then(|| number - 1), number.checked_sub(columns)];
            neighbours.into_iter().flatten().for_each(|it| builder.join(routers[it as usize], router, self.link));
            routers.push(router);
        }
        let router = |x: u32, y: u32| routers[(y * columns + x).min(self.cores - 1) as usize];
        builder.join(host, router(0, 0), self.link);
        builder.draw_at(Some((0, 1)));
        let dram = builder.memory("dram", self.dram.clone());
        builder.join(dram, router(0, 1.min(rows - 1)), self.link);
        for number in 0..self.srams {
            builder.draw_at(Some((1 + columns + number / rows, number % rows)));
            let sram = builder.memory(format!("sram{number}"), self.sram.clone());
            builder.join(sram, router(columns - 1, number % rows), self.link);
        }
        builder.finish()
    }
}

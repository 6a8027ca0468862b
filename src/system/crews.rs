//! The engines of a mapped system.

use std::process::Command;

use loom_frontend::Program;
use loom_model::dataflow::Op;
use loom_model::system::{Kernel, Layout};
use loom_model::{Elastic, Error, Mapping};
use loom_simulation::{Crew, Ending, Engine, Part, Process, RUNTIME_SOURCE};

use super::Prepared;
use super::package::Launchable;
use super::profile::Profile;
use super::profiler::Profiler;
use crate::runner::DFG_SLOTS;
use crate::{Failure, Outcome, Stop};

/// Only the mappings that some part uses get an engine. `equip` may add to each.
pub(super) fn crews(
    layout: &Layout,
    launchables: &[Launchable],
    equip: &mut dyn FnMut(&mut Engine, &Mapping) -> Result<(), Failure>,
) -> Result<Vec<Crew>, Failure> {
    let mut crews = Vec::new();
    for ((id, Kernel { uses, .. }), Launchable { mappings, join }) in layout.tasks.kernels.entries().zip(launchables) {
        let (mut crew, mut used) =
            (Crew { mapped: Vec::new(), parts: Vec::new(), join: *join }, indexmap::IndexMap::new());
        for part in layout.tasks.parts_of(id) {
            let (module, core) = layout.core(part);
            if !used.contains_key(&module.name) {
                let mapping = mappings
                    .iter()
                    .find(|it| it.fabric.name == module.name)
                    .expect("a part is on a module that it fits");
                let mut engine =
                    Engine::cgra(mapping).map_err(|fault| Failure::new(Outcome::Failed, fault.to_string()))?;
                equip(&mut engine, mapping)?;
                crew.mapped.push((mapping.graph.clone(), engine));
                used.insert(&module.name, (&mapping.graph, Elastic::new(&mapping.graph, module).least_latencies()));
            }
            let (mapped, _, (graph, latencies)) = used.get_full(&module.name).expect("it has been added");
            let latency = |node| {
                let it = &graph.nodes[node];
                let far = uses.iter().find(|used| used.parameter == it.array && matches!(it.op, Op::Load(_)));
                far.map_or(0, |used| layout.round_trip(part, used.array) as u32).max(latencies[node])
            };
            crew.parts.push(Part {
                mapped,
                dfg: Engine::dfg(graph, DFG_SLOTS, latency),
                cache_bytes: core.cache_bytes,
            });
        }
        crews.push(crew);
    }
    Ok(crews)
}

/// Runs the program on this machine, with its launches on the system. `command` sets the run of an executable up. No time of the
/// host's own is counted.
pub(crate) fn time_natively(
    program: &Program,
    prepared: &Prepared,
    mapping: &Mapping,
    command: &dyn Fn(&std::path::Path) -> Command,
    stop: &Stop,
) -> Result<(Ending, Profile), Failure> {
    let (elastic, decisions) = mapping.decisions();
    let layout = Layout::new(&elastic, &decisions.solution).expect("the mapping has been verified");
    let launchable = |it: &super::Spread| Launchable {
        mappings: it.mappings.iter().map(|it| it.mapping.clone()).collect(),
        join: it.join,
    };
    let mut crews = crews(&layout, &Vec::from_iter(prepared.spreads.iter().map(launchable)), &mut |_, _| Ok(()))?;
    let executable = program.link(&Vec::from_iter(prepared.spreads.iter().map(|it| &it.lowered)), RUNTIME_SOURCE)?;
    let process = Process::start(command(&executable))
        .map_err(|cause| Error::invalid(format!("the program cannot be started: {cause}")))?;
    let mut profiler = Profiler::new(&layout);
    let ending = process.serve_cores(&mut crews, &mut |kernel, work| profiler.add(kernel, work), &|| stop.is_due());
    Ok((ending, profiler.finish(&Default::default())))
}

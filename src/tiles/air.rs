//! A function of AIR before its search, and after.

use loom_frontend::PassOptions;
use loom_frontend::tiles::{Execution, Style, TileModule};
use loom_model::tiles::{Design, Device, Role, Tile, TileKind};

use super::part::{Part, device_named, device_of};
use crate::{Error, Fabric, Failure, Mapping, Observer};

/// Herds that ask for no place are kept within `anywhere`, two corners.
pub(super) fn part(
    module: &mut TileModule,
    name: &str,
    fabric: Fabric,
    anywhere: Option<[Tile; 2]>,
    finds_broadcasts: bool,
    observer: &dyn Observer,
) -> Result<Part, Error> {
    let device = device_of(&fabric)?;
    let mut rehearsal = module.rehearse(name).unwrap_or_else(|error| {
        observer.warning(&error.reworded(|cause| format!("`{name}` is not checked for deadlocks and races: {cause}")));
        Default::default()
    });
    if !rehearsal.is_finished && rehearsal.deadlock.is_none() && rehearsal.function == name {
        let cause = format!("`{name}` is long, so only its start is checked for deadlocks and races");
        observer.remark(&Error::invalid(cause).help("`loom interpret` runs all of it"));
    }
    if let Some(deadlock) = rehearsal.deadlock.take() {
        // A deadlock hides the faults that come after it.
        match overlapped(module, name).ok().filter(|it| it.deadlock.is_none()) {
            Some(further) => {
                rehearsal = further;
                rehearsal.deadlock =
                    Some(deadlock.help("after `loom-opt --air-dependency` these overlap, and it ends"));
            }
            None => rehearsal.deadlock = Some(deadlock),
        }
    }
    let findings = [&rehearsal.races, &rehearsal.uninitialised, &rehearsal.leftovers];
    findings.into_iter().flatten().for_each(|it| observer.warning(it));
    let planned = module
        .plan(name, device, anywhere, finds_broadcasts)
        .map_err(|error| rehearsal.deadlock.clone().unwrap_or(error))?;
    planned.warnings.iter().for_each(|it| observer.warning(it));
    planned
        .remarks()
        .iter()
        .chain(&crowding(planned.design(), device, &fabric.name))
        .for_each(|it| observer.remark(it));
    check_descriptors(planned.design(), device, &fabric.name)?;
    Ok(Part {
        is_clean: [&rehearsal.races, &rehearsal.uninitialised].map(Vec::is_empty),
        deadlock: rehearsal.deadlock,
        clauses: planned.clauses.clone(),
        graph: planned.design().clone().into_graph(name.into())?,
        fabric,
        number: 0,
        planned: Some(planned),
    })
}

/// Another compiler might do with fewer descriptors or locks, so too many of those prove nothing of the program.
fn check_descriptors(design: &Design, device: &Device, name: &str) -> Result<(), Error> {
    for (actor, needs) in design.actors.iter().zip(design.least_needs().iter()) {
        let kind = if actor.role == Role::Core { TileKind::Core } else { TileKind::Memory };
        let has_room =
            needs.bytes <= device.provision(kind).bytes && (kind == TileKind::Core || device.memory_rows > 0);
        if let Some((what, needed, room)) = needs.excess(device, kind).first().filter(|_| has_room) {
            let cause = format!(
                "Loom's lowering of `{}` takes {needed} {what}, and a {kind} tile of {name} has {room}",
                actor.name
            );
            return Err(Error::unsupported(cause).help("use fewer buffers or streams there, in a more regular order"));
        }
    }
    Ok(())
}

/// A rehearsal in which ops wait only for those that they conflict with.
fn overlapped(module: &TileModule, name: &str) -> Result<Execution, Error> {
    let (mut module, pass) = (module.clone(), "air-dependency");
    module.run_pass(pass, &PassOptions::new(pass, "", &[])?, &device_named)?;
    module.rehearse(name)
}

/// The counts of the host's streams, if the shims have too few channels to give each its own.
fn crowding(design: &Design, device: &Device, name: &str) -> Option<Error> {
    let is_host = |actor| design.actors[actor].role == Role::Host;
    let inbound = Vec::from_iter(design.streams.iter().filter(|it| is_host(it.source.actor)).map(|it| it.sinks.len()));
    let outbound = design.streams.iter().filter(|it| it.sinks.iter().any(|sink| is_host(sink.actor))).count();
    let room = device.dma_columns.len() * usize::from(device.provision(TileKind::Shim).channels);
    let inputs = match (inbound.iter().sum::<usize>(), inbound.len()) {
        (all, streams) if all == streams => format!("{all} inbound streams"),
        (all, streams) => format!("{all} inbound streams ({streams} with broadcast)"),
    };
    let cause = format!("{inputs} and {outbound} outbound have to share the {room}+{room} shim channels of {name}");
    (inbound.len().max(outbound) > room).then(|| Error::invalid(cause))
}

/// Adds the part's device to the module, and rehearses it there. Gives the estimate of its cycles, if it ran to its end.
pub(super) fn lower(
    module: &mut TileModule,
    part: &Part,
    mapping: &Mapping,
    style: Style,
) -> Result<Option<u64>, Failure> {
    let Some(planned) = &part.planned else { return Ok(None) };
    module.add_device(planned, mapping, style)?;
    let is_comparable = part.deadlock.is_none() && !style.uses_object_fifos && !style.programs_shims;
    let Some(Ok(rehearsal)) = is_comparable.then(|| module.rehearse_on_device(&planned.function)) else {
        return Ok(None);
    };
    let faults = [
        (rehearsal.deadlock.is_some(), "deadlock"),
        (part.is_clean[0] && !rehearsal.races.is_empty(), "have a race"),
        (part.is_clean[1] && !rehearsal.uninitialised.is_empty(), "read memory that nothing has written"),
    ];
    let Some((_, fault)) = faults.into_iter().find(|it| it.0) else {
        return Ok(rehearsal.is_finished.then_some(rehearsal.cycles));
    };
    let cause = format!("as Loom lowers it for {}, `{}` would {fault}", part.fabric.name, part.graph.name);
    let help = "each core has its own L1, the host orders its transfers by whole buffers, and streams that share a channel wait for each other";
    Err(Error::unsupported(cause).help(help).into())
}

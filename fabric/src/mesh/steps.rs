//! The steps by which the parameters of `mesh` add capacity.

use loom_model::Error;

use super::parameters::{MIX, Parameters};
use crate::spec::{Spec, Step};

pub(crate) fn steps(mut spec: Spec) -> Result<Vec<Step>, Error> {
    let it = Parameters::take(&mut spec)?;
    let lanes = |tagged| Step::Set(vec![("lanes", it.lanes + 1), ("tagged_lanes", it.tagged_lanes + tagged)]);
    let counts = [
        ("channels", it.channels),
        ("bridges", it.bridges),
        ("tag_width", it.tag_width),
        ("switch_rows", it.switch_rows),
        ("instruction_rows", it.instruction_rows),
        ("registers", it.registers),
        ("control_pes", it.control_pes),
        ("memory_ports", it.memory_ports),
        ("memory_rows", it.memory_rows),
    ];
    let counts = counts.map(|(name, count)| (name, count + 1));

    // A share is rounded up, so this is the least that takes in another tile.
    let tiles = it.tiles.width * it.tiles.height;
    let next_share = |share: u32| (tiles * share).div_ceil(100) * 100 / tiles + 1;
    let shares = MIX.iter().zip(&it.mix).map(|(&(name, ..), &(_, share))| (name, share));
    let shares = shares.chain([("temporal", it.temporal)]).map(|(name, share)| (name, next_share(share)));

    let single = counts.into_iter().chain(shares).chain([("data_width", (it.data_width + 1).next_power_of_two())]);
    Ok([lanes(0), lanes(1)].into_iter().chain(single.map(|setting| Step::Set(vec![setting]))).collect())
}

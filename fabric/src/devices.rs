//! AIE devices, and the template `aie` for others like the NPUs.

use loom_model::tiles::{Device, Generation};
use loom_model::{Error, Fabric};

use crate::spec::Spec;

const NPUS: [(&str, u32); 2] = [("npu1", 4), ("npu2", 8)];
const NPU_ROWS: u32 = 4;

/// By their cores, the fewest first.
pub fn device_names() -> Vec<String> {
    let mut npus =
        Vec::from_iter(NPUS.iter().flat_map(|&(name, all)| (1..=all).map(move |columns| (columns, name, all))));
    npus.sort_unstable();
    let name = |(columns, name, all): (u32, &str, u32)| {
        if columns == all { name.into() } else { format!("{name}_{columns}col") }
    };
    npus.into_iter().map(name).chain(["xcve2802".into(), "xcvc1902".into()]).collect()
}

fn npu(columns: u32, memory_rows: u32, core_rows: u32) -> Device {
    Device { generation: Generation::Aie2, columns, memory_rows, core_rows, dma_columns: (0..columns).collect() }
}

pub(crate) fn named(name: &str) -> Option<Result<Fabric, Error>> {
    let name = if name == "npu1_4col" { "npu1" } else { name };
    let device = match name {
        "xcvc1902" => {
            let dma_columns = vec![2, 3, 6, 7, 10, 11, 18, 19, 26, 27, 34, 35, 42, 43, 46, 47];
            Device { generation: Generation::Aie1, dma_columns, ..npu(50, 0, 8) }
        }
        "xcve2802" => Device { dma_columns: vec![2, 3, 6, 7, 14, 15, 22, 23, 30, 31, 34, 35], ..npu(38, 2, 8) },
        _ => {
            let &(family, all) = NPUS.iter().find(|(family, _)| name.starts_with(family))?;
            let columns =
                (1..all).find(|columns| name == format!("{family}_{columns}col")).or((name == family).then_some(all));
            npu(columns?, 1, NPU_ROWS)
        }
    };
    Some(device.into_fabric(name.into()))
}

pub(crate) fn take_memory_rows(spec: &mut Spec) -> Result<u32, Error> {
    spec.take("memory_rows", 1, 0..=4)
}

/// Its size counts cores.
pub(crate) fn build(mut spec: Spec) -> Result<Fabric, Error> {
    let (memory_rows, tiles) = (take_memory_rows(&mut spec)?, spec.tiles(512)?);
    npu(tiles.width, memory_rows, tiles.height).into_fabric(spec.finish("aie")?)
}

use rand::prelude::*;

use super::program;
use crate::support::{Ran, Sandbox};

const WHOLE_PIPELINE: &str = "-air-dependency -air-dependency-canonicalize -air-dependency-schedule-opt
    -air-label-scf-for-in-air-segment-ping-pong -air-ping-pong-transform -keep-memref-dealloc -air-fuse-channels
    -air-specialize-channel-wrap-and-stride -air-place-herds -air-to-aie";

/// Maps a faulty example, once its captures have been refused and repaired.
fn repaired(sandbox: &Sandbox, name: &str, passes: &str, device: &str) -> Ran {
    let faulty = program(&format!("air/faulty/{name}"));
    sandbox.loom(&["map", &faulty]).expect(2, "invalid").saying("which is isolated").saying("--air-repair");
    sandbox.transform(&faulty, &format!("--air-repair {passes}"), "repaired.mlir");
    sandbox.loom(&["map", "repaired.mlir", "--fabric", device])
}

/// Checks a corrected example, as it is and as it is lowered to each device, against what `expected` makes of the arguments.
fn computes(name: &str, sizes: &[usize], devices: &[&str], expected: impl Fn(&mut [Vec<f64>])) {
    let (sandbox, file) = (Sandbox::new(), program(&format!("air/{name}")));
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut data =
        Vec::from_iter(sizes.iter().map(|&size| Vec::from_iter((0..size).map(|_| random.random_range(-4..=4)))));
    sandbox.write("data.json", serde_json::to_string(&data).unwrap());
    let mut wanted =
        Vec::from_iter(data.drain(..).map(|array| Vec::from_iter(array.into_iter().map(|it: i32| it.into()))));
    expected(&mut wanted);
    assert!(sandbox.interpreted(&file, &["--data=data.json"]) == wanted, "{name}");
    for device in devices {
        assert!(!sandbox.ok(&["map", &file, "--fabric", device, "-o", "m.json"]).stderr.contains("warning"));
        sandbox.ok(&["verify", "m.json"]);
        sandbox.transform(&file, &format!("{WHOLE_PIPELINE} -device={device} -air-to-std -airrt-to-npu"), "npu.mlir");
        sandbox.ok(&["verify", "npu.mlir"]);
        assert!(sandbox.interpreted("npu.mlir", &["--data=data.json", "--shuffle=1"]) == wanted, "{name} on {device}");
    }
}

/// Adds the product of the first two to the third.
fn multiply(arguments: &mut [Vec<f64>], inner: usize) {
    let [a, b, c] = arguments else { panic!() };
    let width = b.len() / inner;
    for (row, sums) in a.chunks(inner).zip(c.chunks_mut(width)) {
        for (factor, terms) in row.iter().zip(b.chunks(width)) {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
    }
}

#[test]
fn one_core_copies() {
    repaired(&Sandbox::new(), "copy", "", "npu1_1col").expect(0, "ok").saying("2 streams");
    computes("copy", &[1024, 1024], &["npu1_1col", "xcvc1902"], |it| it[1] = it[0].clone());
}

#[test]
fn a_herd_that_is_too_wide_is_offered_a_device_and_a_turn() {
    let ran = repaired(&Sandbox::new(), "rows", "", "npu1_1col").expect(3, "infeasible");
    ran.saying("needs 4 columns, and npu1_1col has 1").saying("use --fabric npu1\n").saying("`loaders` 1x4");
    let shared = Sandbox::new().ok(&["map", &program("air/rows"), "--fabric", "npu1_1col"]).report;
    assert_eq!(shared["shared_channels"]["mm2s[0,0,0]"].as_array().unwrap().len(), 2);
    computes("rows", &[8192, 8192], &["npu1_1col"], |it| it[1] = it[0].clone());
}

#[test]
fn three_loads_share_two_channels() {
    repaired(&Sandbox::new(), "product", "", "npu1_1col").expect(0, "ok").saying("is shared, by packet ids");
    computes("product", &[512, 2048, 1024], &["npu1_1col", "xcvc1902"], |it| multiply(it, 32));
}

#[test]
fn a_feeder_that_waits_for_its_herd_deadlocks_until_they_overlap() {
    let sandbox = Sandbox::new();
    sandbox.loom(&["map", &program("air/faulty/axpy")]).saying("%alpha is defined outside");
    let ran = repaired(&sandbox, "axpy", "", "npu1_1col").expect(1, "failed");
    ran.saying("cycle of waits").saying("@y_out").saying("--air-dependency");
    repaired(&sandbox, "axpy", "--air-dependency", "npu1_1col").expect(0, "ok");
    let doubled =
        sandbox.transform("repaired.mlir", "-air-label-scf-for-to-ping-pong -air-ping-pong-transform", "d.mlir");
    assert_eq!(doubled.matches("memref.alloc").count(), 4);
    computes("axpy", &[1024, 1024, 1], &["npu1_1col"], |it| {
        it[1] = it[0].iter().zip(&it[1]).map(|(u, v)| it[2][0] * u + v).collect();
    });
}

#[test]
fn sixteen_cores_are_refused_with_counts() {
    let sandbox = Sandbox::new();
    repaired(&sandbox, "gemm_4x4", "", "npu1_1col").expect(3, "infeasible").saying("needs 4 columns");
    repaired(&sandbox, "gemm_4x4", "", "xcvc1902").expect(3, "infeasible").saying("needs 36864 bytes");
    let counts = "48 inbound streams (24 with broadcast) and 16 outbound have to share the 8+8 shim channels";
    repaired(&sandbox, "gemm_4x4", "", "npu1").expect(0, "ok").saying(counts);
    computes("gemm_4x4", &[16384; 3], &["npu1"], |it| multiply(it, 128));
}

#[test]
fn swapped_broadcast_sets_are_flagged() {
    let sandbox = Sandbox::new();
    let ran = repaired(&sandbox, "gemm_8x8", "", "xcvc1902").expect(3, "infeasible");
    ran.saying("differs along y")
        .saying("differs along x")
        .saying("before anything has written it")
        .saying("drop line");
    sandbox.loom(&["map", "repaired.mlir", "--fabric=xcve2802", "--explain=verdict"]).expect(3, "infeasible");
    for (device, row) in [("xcvc1902", ",1]"), ("xcve2802", ",3]")] {
        sandbox.ok(&["map", &program("air/gemm_8x8"), "--fabric", device, "-o", "m.json"]).saying("is shared");
        assert!(sandbox.json("m.json")["placement"]["multipliers[0,0]"].as_str().unwrap().ends_with(row));
    }
    computes("gemm_8x8", &[16384; 3], &["xcvc1902", "xcve2802"], |it| {
        it[2].fill(0.0);
        multiply(it, 128);
    });
}

#[test]
fn a_convolution_is_warned_of_its_uninitialised_sums() {
    let (sandbox, warning) = (Sandbox::new(), "before anything has written it");
    let ran = repaired(&sandbox, "convolution", "", "npu1_1col").expect(3, "infeasible");
    ran.saying("needs 4 columns").saying("deadlock").saying(warning);
    repaired(&sandbox, "convolution", "--air-dependency", "npu1").expect(0, "ok").saying(warning);
    computes("convolution", &[256, 16, 192], &["npu1"], |it| {
        it[2] = (0..192).map(|at| it[0][at..].iter().zip(&it[1]).map(|(a, b)| a * b).sum()).collect();
    });
}

#[test]
fn a_large_product_is_refused_with_every_cause_and_its_twin_is_right() {
    let sandbox = Sandbox::new();
    sandbox.loom(&["map", &program("air/faulty/gemm_512")]).saying("%depth is defined outside the `air.segment`");
    let ran = repaired(&sandbox, "gemm_512", "", "npu1_1col").expect(3, "infeasible");
    let causes = ["needs 4 columns", "needs 196608 bytes", "deadlock", "before anything has written it", "race"];
    causes.into_iter().fold(ran, Ran::saying);
    computes("gemm_512", &[512 * 512; 3], &["npu1"], |it| {
        it[2].fill(0.0);
        multiply(it, 512);
    });
}

#[test]
fn a_missing_wait_is_a_race_in_every_order() {
    let text = std::fs::read_to_string(program("air/product")).unwrap();
    let sandbox = Sandbox::with("racy.mlir", text.replace("[%got_a, %got_b, %got_c]", "[%got_a, %has_b, %got_c]"));
    for shuffle in ["--seed=0", "--shuffle=1", "--shuffle=2"] {
        assert!(sandbox.loom(&["interpret", "racy.mlir", shuffle]).expect(1, "failed").report["races"][0].is_string());
    }
}

#[test]
fn doubled_buffers_save_estimated_cycles_on_the_device() {
    let (sandbox, gemm) = (Sandbox::new(), program("air/gemm_512"));
    sandbox.transform(&gemm, "-air-dependency -air-label-scf-for-to-ping-pong -air-ping-pong-transform", "d.mlir");
    let cycles = |file: &str| sandbox.ok(&["map", file]).report["estimated_cycles"].as_u64().unwrap();
    assert!(cycles("d.mlir") < cycles(&gemm));
}

#[test]
fn object_fifos_and_shim_programs_compute_the_same() {
    let (sandbox, file) = (Sandbox::new(), program("air/convolution"));
    let wanted = sandbox.interpreted(&file, &[]);
    for (option, op) in [("-use-objectfifo", "aie.objectfifo"), ("-generate-shim-dma", "aie.shim_dma(")] {
        assert!(
            sandbox.transform(&file, &format!("-air-to-aie -device=npu1 {option} -air-to-std"), "l.mlir").contains(op)
        );
        assert_eq!(sandbox.interpreted("l.mlir", &[]), wanted, "{option}");
    }
}

#[test]
fn a_host_transfer_keeps_an_offset_that_no_stride_divides() {
    let text =
        std::fs::read_to_string(program("air/copy")).unwrap().replace("memref<1024xi32, 2>", "memref<16xi32, 2>");
    let window = "%h_from[0, 0, 1, 1] [2, 2, 2, 2] [100, 30, 9, 2]";
    let sandbox =
        Sandbox::with("a.mlir", text.replace("%h_from[] [] []", window).replace("%h_to[] [] []", "%h_to[0] [16] [1]"));
    sandbox.write("data.json", serde_json::to_string(&[Vec::from_iter(0..1024), vec![0; 1024]]).unwrap());
    sandbox.transform("a.mlir", &format!("{WHOLE_PIPELINE} -device=npu2 -air-to-std -airrt-to-npu"), "npu.mlir");
    assert_eq!(sandbox.interpreted("npu.mlir", &["--data=data.json"])[1][..5], [11.0, 13.0, 20.0, 22.0, 41.0]);
}

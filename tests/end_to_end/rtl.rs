//! Launches on the RTL, which `loom run` itself compares with the CGRA engine and with native execution.
//!
//! Each fabric is built by Verilator once, into the user's cache. All but [`TINY`] take minutes, and so are for thorough runs.
//! scripts/rtl/check has longer ones still.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Ran, Sandbox, example, in_project, is_thorough};

pub(crate) const TINY: &str = "mesh:1x1,temporal=0,multipliers=0,floats=0,doubles=0,dividers=0,specials=0,memory_ports=1,\
    input_slots=0,address_slots=0,local_bytes=0";
const INCREMENT: &str = "#include <loom/loom.h>\n\
    LOOM_ACCEL() void increment(int *count) { *count += 5; }\n\
    int main(void) { int count = 1; increment(&count); return count != 6; }\n";

/// The sum of a figure over the kernels.
fn total(ran: &Ran, key: &str) -> u64 {
    ran.report["kernels"].as_array().unwrap().iter().map(|kernel| kernel[key].as_u64().unwrap_or(0)).sum()
}

fn on_rtl(sandbox: &Sandbox, source: &str, options: &[&str]) -> Ran {
    let ran = sandbox.ok(&[&["run", source, "--engine=rtl", "--effort=quick"], options].concat());
    assert!(ran.report["matches_native"] == true && total(&ran, "launches") > 0, "{source}: {}", ran.stderr);
    ran
}

#[test]
fn kernels_take_the_same_cycles_on_small_and_bear_stalls() {
    if !is_thorough() {
        return eprintln!("skipped: LOOM_TEST_THOROUGH is not set");
    }
    let (sandbox, mut slowed) = (Sandbox::new(), 0);
    for (number, source) in include_str!("../short_examples.txt").lines().map(in_project).enumerate() {
        let ran = on_rtl(&sandbox, &source, &["--fabric=small", "--require-mapped"]);
        assert_eq!(total(&ran, "rtl_cycles"), total(&ran, "cycles"), "{source}");
        if number % 4 == 0 {
            let stalled = on_rtl(&sandbox, &source, &["--fabric=small", "--stalls=30"]);
            slowed += u32::from(total(&stalled, "rtl_cycles") > total(&stalled, "cycles"));
        }
    }
    // Deep FIFOs hide the stalls from a loop that waits for a recurrence.
    assert!(slowed >= 5, "only {slowed} were slowed");
}

#[test]
fn a_repaired_mapping_with_shared_pes_runs_on_the_same_rtl() {
    if !is_thorough() {
        return eprintln!("skipped: LOOM_TEST_THOROUGH is not set");
    }
    let (sandbox, source) = (Sandbox::new(), example("quantized_dense"));
    sandbox.ok(&["map", &source, "--fabric=small", "--effort=quick", "-o", "m.json"]);
    let placement = sandbox.json("m.json")["placement"].take();
    let site =
        placement.as_object().unwrap().values().filter_map(Value::as_str).find(|it| it.starts_with("ctl")).unwrap();
    assert!(
        sandbox.ok(&["repair", "m.json", "--disable", site, "-o", "r.json"]).report["moved_ops"].as_u64() > Some(0)
    );
    assert!(sandbox.json("r.json")["contexts"].as_object().unwrap().values().any(|row| row != 0));
    on_rtl(&sandbox, &source, &["--mapping=r.json"]).saying("cycles on both the rtl and the cgra engine");
}

#[test]
fn every_kind_of_queue_and_arbiter_agrees_to_the_cycle() {
    if !is_thorough() {
        return eprintln!("skipped: LOOM_TEST_THOROUGH is not set");
    }
    let (sandbox, fabric) = (Sandbox::new(), format!("--fabric={}", in_project("examples/fabrics/irregular.mlir")));
    for name in ["edge_update", "linked_list", "merge", "radix_sort", "sparse_dot", "spmv", "transpose"] {
        let ran = on_rtl(&sandbox, &example(name), &[&fabric]);
        assert_eq!(total(&ran, "rtl_cycles"), total(&ran, "cycles"), "{name}");
        on_rtl(&sandbox, &example(name), &[&fabric, "--stalls=50", "--seed=3"]);
    }
    let ran =
        on_rtl(&sandbox, &in_project("tests/programs/local_arrays.c"), &[&fabric]).saying("black boxes: math.exp");
    assert_eq!(total(&ran, "rtl_cycles"), total(&ran, "cycles"));
}

#[test]
fn local_arrays_lie_in_the_same_banks() {
    if !is_thorough() {
        return eprintln!("skipped: LOOM_TEST_THOROUGH is not set");
    }
    let (sandbox, source) = (Sandbox::new(), in_project("tests/programs/local_arrays.c"));
    sandbox.ok(&["map", &source, "--fabric=small", "--kernel=banked", "-o", "m.json"]);
    assert_eq!(sandbox.json("m.json")["arrays"].as_object().unwrap().len(), 2);
    on_rtl(&sandbox, &source, &["--fabric=small", "--mapping=m.json"]);
}

/// A `verilator` that edits the sources first shows that the comparison can fail.
#[test]
fn faulty_hardware_is_caught() {
    let faults = [
        ("s/cycles + 1'b1/cycles + 2'd2/ library/loom_control.sv", "cycles, and not"),
        ("s/value = a + /value = a - / library/loom_add.sv", "bytes of memory differ"),
    ];
    for (edit, complaint) in faults {
        let (sandbox, (script, file)) = (Sandbox::with("k.c", INCREMENT), edit.rsplit_once(' ').unwrap());
        sandbox.write(
            "faulty",
            format!("#!/bin/sh\n[ ! -f {file} ] || sed -i \"{script}\" {file}\nexec verilator \"$@\"\n"),
        );
        std::fs::set_permissions(sandbox.path("faulty"), PermissionsExt::from_mode(0o755)).unwrap();
        sandbox.write("local.toml", "verilator = './faulty'\ncache = 'a cache'");
        let ran = sandbox.loom(&["run", "k.c", "--fabric", TINY, "--engine=rtl", "--local-config=local.toml"]);
        ran.expect(1, "failed").saying("it differs from the CGRA engine").saying(complaint);
    }
}

#[test]
fn a_waveform_has_the_links_and_the_simulator_is_built_once() {
    let sandbox = Sandbox::with("k.c", INCREMENT);
    on_rtl(&sandbox, "k.c", &["--fabric", TINY, "--trace=w.vcd"]);
    assert!(!on_rtl(&sandbox, "k.c", &["--fabric", TINY, "--trace=w.vcd"]).stderr.contains("building"));
    let text = sandbox.read("w.vcd");
    let mut parser = vcd::Parser::new(text.as_bytes());
    let header = parser.parse_header().unwrap();
    let start = header.find_var(&["TOP", "loom_bench", "fabric", "host_out0_valid"]).unwrap().code;
    assert!(parser.any(|command| command.unwrap() == vcd::Command::ChangeScalar(start, vcd::Value::V1)));
}

#[test]
fn a_missing_tool_names_its_package() {
    let sandbox = Sandbox::with("k.c", INCREMENT);
    for (key, package) in [("verilator", "verilator"), ("yosys", "yosys"), ("sta", "opensta")] {
        sandbox.write("local.toml", format!("{key} = 'no-such-tool'"));
        let command: &[&str] =
            if key == "verilator" { &["run", "k.c", "--engine=rtl", "--fabric", TINY] } else { &["synth", TINY] };
        let ran = sandbox.loom(&[command, &["--local-config=local.toml"]].concat());
        ran.expect(2, "invalid").saying(&format!("install Debian's {package}"));
    }
    sandbox.loom(&["synth", TINY, "--liberty=k.c"]).expect(2, "invalid").saying("no Liberty file");
    sandbox.loom(&["run", "k.c", "--stalls=5"]).expect(2, "invalid").saying("--engine rtl");
}

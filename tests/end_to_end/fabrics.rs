//! Fabrics other than the presets: printed, imported, temporal and irregular; their tags, and their progress.

use loom::hardware::{Arbitration, Builder, Fifo, Form, Memory, MemoryPort, Pe, Units, Wire, print_mlir};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, example, in_project};

const KERNELS: [&str; 6] = ["vecadd", "dot_product", "gcd", "histogram", "spmv", "matmul"];

pub(crate) fn run_all(sandbox: &Sandbox, fabric: &str) {
    for name in KERNELS {
        let ran = sandbox.ok(&["run", &example(name), "--fabric", fabric, "--require-mapped"]);
        assert!(
            ran.report["matches_native"] == true && !ran.stderr.contains("might deadlock"),
            "{name} on {fabric}: {}",
            ran.stderr
        );
    }
}

/// `shared.mlir`, with some of its text replaced.
pub(crate) fn shared_with(changes: &[(&str, &str)]) -> Sandbox {
    let text = std::fs::read_to_string(in_project("examples/fabrics/shared.mlir")).unwrap();
    assert!(changes.iter().all(|(old, _)| text.contains(old)));
    Sandbox::with("f.mlir", changes.iter().fold(text, |text, (old, new)| text.replace(old, new)))
}

fn verify_edited(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) -> Ran {
    let mut mapping = sandbox.json("m.json");
    edit(&mut mapping);
    sandbox.write("edited.json", mapping.to_string());
    sandbox.loom(&["verify", "edited.json"])
}

#[test]
fn a_fabric_round_trips_through_both_forms_and_mlir_opt() {
    let sandbox = Sandbox::new();
    let identity = |arguments: &[&str]| sandbox.ok(&[&["fabric"], arguments].concat()).report["identity"].clone();
    let built = identity(&["small", "-o", "custom.mlir"]);
    assert_eq!(identity(&["custom.mlir", "--generic", "-o", "generic.mlir"]), built);
    sandbox.tool("mlir-opt-22", &["--allow-unregistered-dialect", "generic.mlir", "-o", "reprinted.mlir"]);
    assert_eq!(identity(&["reprinted.mlir", "-o", "again.mlir"]), built);
    assert!(sandbox.read("again.mlir") == sandbox.read("custom.mlir"));

    for (fabric, output) in [("small", "built.json"), ("again.mlir", "imported.json")] {
        sandbox.ok(&["map", &example("crc32"), "--fabric", fabric, "-o", output]);
    }
    assert!(sandbox.read("built.json") == sandbox.read("imported.json"));
}

#[test]
fn kernels_run_on_all_temporal_and_on_hand_written_fabrics() {
    let written = ["stock", "shared"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    for fabric in ["mesh:3x3,temporal=100", &written[0], &written[1]] {
        run_all(&Sandbox::new(), fabric);
    }
}

/// A one-way ring of unlike switches with random chords, some with a temporal PE behind boundaries, and no coordinates.
fn irregular(seed: u64) -> String {
    let (mut random, mut builder, plain) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), Builder::new("tangle"), Wire::bits(64));
    let units = || {
        [Units::Steering, Units::Stream, Units::Integer, Units::Multiply, Units::Float, Units::Divide]
            .into_iter()
            .flatten()
    };
    let spatial = builder.pe_kind(&Pe::spatial(units()), plain, 3, 3);
    let temporal = builder.pe_kind(&Pe::temporal(units(), 4, 2).registers(2, 2, 1), plain.tagged(3), 1, 1);
    let port = MemoryPort::new(&[builder.memory("main", Memory::external(3).banks(2, 4))], 1, 1, 2);
    let switches = Vec::from_iter((0..11).map(|number| builder.switch(format!("s{number}"), plain)));
    for (number, &switch) in switches.iter().enumerate() {
        for index in 0..random.random_range(1..=3) {
            let operands = builder.outputs(switch, 3);
            let results = builder.pe(format!("pe{number}.{index}"), spatial, operands);
            builder.feed(switch, results);
        }
        if number % 2 == 0 {
            let requests = builder.outputs(switch, 5);
            let answers = builder.memory_port(format!("port{number}"), &port, requests);
            builder.feed(switch, answers);
        } else {
            let hub = builder.temporal_switch(format!("hub{number}"), plain.tagged(3), 6, Arbitration::FixedPriority);
            for lane in 0..3 {
                let (up, down) = (builder.output(switch), builder.output_of(hub, [3]));
                let (up, down) = (
                    builder.add_tag(format!("up{number}.{lane}"), up, 3),
                    builder.drop_tag(format!("down{number}.{lane}"), down),
                );
                builder.feed(hub, [up]);
                builder.feed(switch, [down]);
            }
            let operands = builder.outputs(hub, 1);
            let results = builder.pe(format!("shared{number}"), temporal, operands);
            builder.feed(hub, results);
        }
        for (lane, ahead) in [1, 1, 1].into_iter().chain((0..4).map(|_| random.random_range(2..11))).enumerate() {
            builder.link(
                format!("link{number}.{lane}"),
                switch,
                switches[(number + ahead) % 11],
                Fifo::new(1 + lane as u32),
            );
        }
    }
    builder.host(switches[0]);
    print_mlir(&builder.finish().unwrap(), Form::Custom)
}

#[test]
fn kernels_run_on_irregular_fabrics() {
    (0..2).for_each(|seed| run_all(&Sandbox::with("f.mlir", irregular(seed)), "f.mlir"));
}

#[test]
fn a_mapping_of_an_expanded_graph_serves_its_kernel() {
    let (sandbox, source) = (Sandbox::new(), example("dot_product"));
    sandbox.ok(&["map", &source, "--fabric", &in_project("examples/fabrics/stock.mlir"), "-o", "m.json"]);
    assert!(!sandbox.read("m.json").contains("\"op\":\"accumulate"));
    sandbox.ok(&["run", &source, "--mapping", "m.json"]);
}

/// Two temporal PEs, each with one port each way. Five nets have to enter them, so three enter one.
#[test]
fn a_problem_maps_with_two_tag_bits_and_is_proved_impossible_with_one() {
    let fabric = |tag_bits| {
        let (mut builder, wire) = (Builder::new("pair"), Wire::bits(8).tagged(tag_bits));
        let hub = builder.temporal_switch("hub", wire, 8, Arbitration::RoundRobin);
        let kind = builder.pe_kind(&Pe::temporal(Units::Integer, 3, 2), wire, 1, 1);
        for name in ["left", "right"] {
            let operands = builder.outputs(hub, 1);
            let results = builder.pe(name, kind, operands);
            builder.feed(hub, results);
        }
        print_mlir(&builder.finish().unwrap(), Form::Custom)
    };
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b -> c -> d -> e -> f }");
    sandbox.write("wide.mlir", fabric(5));
    sandbox.write("two.mlir", fabric(2));
    sandbox.write("one.mlir", fabric(1));
    for roomy in ["wide.mlir", "two.mlir"] {
        assert_eq!(sandbox.ok(&["map", "g.dot", "--fabric", roomy]).saying("2 tag bits").report["tag_width"], 2);
    }
    let ran = sandbox.loom(&["map", "g.dot", "--fabric", "one.mlir", "--certificate", "c.json"]);
    ran.expect(3, "infeasible").saying("add a bit to every tag");
    sandbox.ok(&["verify", "c.json"]).saying("cannot be mapped on pair");
}

#[test]
fn progress_is_proved_refuted_or_not_established() {
    let map = |sandbox: &Sandbox| sandbox.ok(&["map", &example("edit_distance"), "--fabric", "f.mlir", "-o", "m.json"]);
    let sandbox = shared_with(&[]);
    assert_eq!(map(&sandbox).report["progress"], "proved");

    let edited_graph = verify_edited(&sandbox, |mapping| {
        let sum = mapping["graph"]["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node["op"] == "add.i32");
        sum.unwrap()["op"] = json!("sub.i32");
    });
    assert_eq!(edited_graph.saying("not as the compiler left it").report["progress"], "not_established");

    let with_one_store = |slots: u32| {
        verify_edited(&sandbox, |mapping| {
            let mut parts = mapping["fabric"]["parts"].as_array_mut().unwrap().iter_mut();
            let schedule = parts.find_map(|part| part.pointer_mut("/body/pe/temporal")).unwrap();
            (schedule["operand_sharing"], schedule["operand_slots"]) = (json!("all_fu_share"), json!(slots));
        })
    };
    assert_eq!(with_one_store(36).report["progress"], "proved");
    assert_eq!(
        with_one_store(6).expect(0, "ok").saying("queues share the slots of").report["progress"],
        "not_established"
    );
    let refuted = with_one_store(1).expect(1, "failed").saying("can never fire");
    assert_eq!(
        (&refuted.report["progress"], &refuted.report["violations"][0]["rule"]),
        (&json!("refuted"), &json!("deadlock"))
    );
}

#[test]
fn the_search_shares_a_common_store_only_if_it_has_to() {
    let strict = shared_with(&[(r#""per_tag_virtual_channel", reserved_slots = 2"#, r#""strict_fifo""#)]);
    let on =
        |sandbox: &Sandbox, name| sandbox.ok(&["run", &example(name), "--fabric", "f.mlir", "--require-mapped"]).stderr;
    assert!(!on(&strict, "gcd").contains("might deadlock"));
    assert!(on(&strict, "vecadd").contains("every launch matches"));

    let few = [("per_instruction>,", "per_input_port>,"), ("operand_buffer_size = 4", "operand_buffer_size = 8")];
    run_all(&shared_with(&few), "f.mlir");
}

#[test]
fn rows_that_share_a_unit_share_its_configuration() {
    let sandbox = shared_with(&[("per_instruction_fu_config", "per_fu_config")]);
    run_all(&sandbox, "f.mlir");
    sandbox.write("g.c", "#include <loom/loom.h>\nLOOM_ACCEL() int k(int a, int b) { return (a + b) * (a - b); }");
    sandbox.ok(&["map", "g.c", "--fabric", "f.mlir", "-o", "m.json"]);
    let together =
        verify_edited(&sandbox, |mapping| mapping["placement"]["sub_a_b"] = mapping["placement"]["add_a_b"].clone());
    together.expect(1, "failed").saying("unit-clash");
}

#[test]
fn a_narrow_fabric_runs_what_fits_its_width() {
    let on_narrow =
        |name| Sandbox::new().loom(&["run", &example(name), "--fabric", "mesh:4x4,data_width=32", "--require-mapped"]);
    on_narrow("vecadd").expect(0, "ok");
    on_narrow("gcd").expect(3, "infeasible").saying("of up to 64 bits");
    on_narrow("dot_product").expect(3, "infeasible").saying("a PE whose unit has");

    // No 64-bit token travels here, and yet the counter has 64 bits.
    let text = "#include <loom/loom.h>\nLOOM_ACCEL() int k(long n) { int x = 1; for (long i = 0; i < n; ++i) x *= 3; return x; }";
    Sandbox::with("k.c", text).loom(&["map", "k.c", "--fabric", "mesh:4x4,data_width=32"]).expect(3, "infeasible");
}

#[test]
fn every_kind_of_stored_decision_is_checked() {
    let sandbox = shared_with(&[]);
    sandbox.ok(&["map", &example("edit_distance"), "--fabric", "f.mlir", "-o", "m.json"]);
    fn first(object: &mut Value) -> &mut Value {
        object.as_object_mut().unwrap().values_mut().next().unwrap()
    }
    type Edit = fn(&mut Value);
    let edits: [(&str, Edit); 9] = [
        ("bad-context", |mapping| *first(&mut mapping["contexts"]) = json!(12)),
        ("bad-context", |mapping| {
            mapping["contexts"].as_object_mut().unwrap().values_mut().for_each(|row| *row = json!(0))
        }),
        ("bad-tag", |mapping| *first(first(&mut mapping["tags"])) = json!(64)),
        ("bad-tag", |mapping| first(&mut mapping["tags"])["nowhere"] = json!(0)),
        ("bad-fusion", |mapping| mapping["fused"][0] = json!(["start", "finish"])),
        ("wrong-site", |mapping| mapping["fused"] = json!([])),
        ("unknown-name", |mapping| mapping["buffered"] = json!(["pe0"])),
        ("unknown-name", |mapping| mapping["arrays"] = json!({"a": "scratchpad"})),
        ("memory-overfull", |mapping| mapping["fabric"]["memories"][1]["local_bytes"] = json!(8)),
    ];
    for (rule, edit) in edits {
        verify_edited(&sandbox, edit).expect(1, "failed").saying(rule);
    }
    let out_of_reach = verify_edited(&sandbox, |mapping| {
        let mut parts = mapping["fabric"]["parts"].as_array_mut().unwrap().iter_mut();
        *parts.find_map(|part| part.pointer_mut("/body/memory_engine/stores")).unwrap() = json!([[0]]);
    });
    out_of_reach.expect(1, "failed").saying("memory-unreached");
}

#[test]
fn a_stream_unit_that_does_not_add_counts_no_loop() {
    let streams = |kind: &str| {
        let sandbox = shared_with(&[(
            "[@dataflow.stream] (%x, %y, %z)",
            &format!("[@dataflow.stream] (%x, %y, %z) {{step_kind = {kind}}}"),
        )]);
        sandbox.ok(&["map", &example("vecadd"), "--fabric", "f.mlir", "-o", "m.json"]);
        sandbox.read("m.json").matches(r#""op":"stream"#).count()
    };
    assert_eq!([r#""add""#, r#""shl""#].map(streams), [1, 0]);
}

//! How many cycles kernels take, and what Loom says of that.

use loom::Intervals;
use loom_model::timing::{Bounds, hundredths, loops};
use loom_simulation::Engine;
use serde_json::Value;

use crate::built::{Built, map, try_to_map};
use crate::support::{Sandbox, in_project};

/// The name and cycles of each kernel of a program.
fn cycles(sandbox: &Sandbox, arguments: &[&str]) -> Vec<(String, f64)> {
    let report = sandbox.ok(&[&["run", "--require-mapped"], arguments].concat()).report;
    let figures = |kernel: &Value| (kernel["name"].as_str().unwrap().into(), kernel["cycles"].as_f64().unwrap());
    report["kernels"].as_array().unwrap().iter().map(figures).collect()
}

#[test]
fn element_wise_loops_and_integer_dot_products_start_an_iteration_in_almost_every_cycle() {
    let kernels = cycles(&Sandbox::new(), &[&in_project("tests/programs/streaming.c")]);
    assert!(kernels.len() >= 27 && kernels.iter().all(|(_, cycles)| cycles / 4096.0 <= 1.25), "{kernels:?}");
}

#[test]
fn the_static_interval_is_that_of_the_simulation() {
    let built = Built::named("steady");
    for fabric in [
        "default",
        "mesh:6x6,temporal=0,link_slots=1",
        "mesh:6x6,temporal=0,address_slots=0,input_slots=0,memory_latency=9",
        "grid:6x6",
    ] {
        let mappings = Vec::from_iter(built.graphs().map(|graph| map(graph, fabric)));
        let mut remaining = mappings.iter();
        let ending = built.matches_native(fabric, |_| Engine::cgra(remaining.next().unwrap()).unwrap());
        for (mapping, usage) in mappings.iter().zip(ending.usage) {
            let (Intervals { ii, ii_bound, .. }, simulated) = (Intervals::of(mapping), usage.cycles as f64 / 4000.0);
            let name = &mapping.graph.name;
            assert!(
                ii_bound <= ii && (simulated / ii - 1.0).abs() < 0.02,
                "{name} on {fabric}: {ii_bound}, {ii}, {simulated}"
            );
        }
    }
}

#[test]
fn the_simulated_interval_leaves_out_what_a_loop_waits_for_before_it_starts() {
    let source = "#include <loom/loom.h>\nLOOM_ACCEL() float k(const float *a, int m, int n, float x) {\n\
                  LOOM_TRIPCOUNT(1) for (int i = 0; i < m; ++i) x = x * a[i & 7] + 1;\n\
                  LOOM_NO_UNROLL for (int i = 0; i < n; ++i) x += a[i & 7];\nreturn x; }\n\
                  int main(int count, char **words) { static float a[8]; k(a, 500, count > 1 ? 3 : 100, 0); }";
    let sandbox = Sandbox::with("k.c", source);
    let kernel = sandbox.ok(&["run", "k.c"]).report["kernels"][0].take();
    assert_eq!((kernel["simulated_ii"].as_f64(), kernel["ii"].as_f64()), (Some(2.0), Some(2.0)), "{kernel}");
    assert_eq!(sandbox.ok(&["run", "k.c", "--", "short"]).report["kernels"][0]["simulated_ii"], Value::Null);
}

#[test]
fn no_mapping_beats_the_bound_that_counts_delay_on_links() {
    let fabrics = ["default", "grid:7x7", "mesh:4x4,temporal=100", &in_project("examples/fabrics/irregular.mlir")];
    let (mut raised, mut met) = (0, 0);
    for built in include_str!("../short_examples.txt").lines().map(in_project).map(Built::new) {
        let pairs = built.graphs().flat_map(|graph| fabrics.map(|fabric| (graph, fabric)));
        for mapping in pairs.filter_map(|(graph, fabric)| try_to_map(graph, fabric)) {
            let (elastic, loops) = (mapping.decisions().0, loops(&mapping.graph));
            let bounds = Bounds::new(&elastic);
            for interval in Intervals::of(&mapping).loops.into_iter().filter(|it| it.is_innermost) {
                let it = loops.iter().find(|it| it.id == interval.id).unwrap();
                let [plain, bound] = [bounds.of(it), bounds.with_transit(it)].map(hundredths);
                assert!(bound == interval.ii_bound && bound <= interval.ii, "{}: {interval:?}", mapping.fabric.name);
                (raised, met) =
                    (raised + u32::from(plain < bound), met + u32::from(plain < bound && bound == interval.ii));
            }
        }
    }
    assert!(raised >= 10 && met >= 5, "{raised} bounds raised, and {met} of those met");
}

#[test]
fn a_float_total_under_a_condition_is_as_quick_as_any_other() {
    let report = Sandbox::new().ok(&["map", &in_project("examples/fir_filter.c")]).report;
    assert_eq!((report["ii"].as_f64(), report["ii_bound"].as_f64()), (Some(2.0), Some(2.0)));
}

#[test]
fn the_critical_recurrence_is_named_in_source_terms() {
    let ran = Sandbox::new().ok(&["map", &in_project("examples/gcd.c")]).saying("set by the recurrence carry_");
    let hottest = &ran.report["loops"][0];
    assert_eq!((&hottest["source"], &hottest["limit"]), (&"gcd.c:8".into(), &"recurrence".into()));
    assert!(hottest["explanation"].as_str().unwrap().contains("urem_rest (gcd.c:9)"), "{hottest}");
    assert_eq!((&hottest["ii"], &hottest["ii_bound"]), (&ran.report["ii"], &ran.report["ii_bound"]));
}

#[test]
fn a_trip_count_decides_which_loop_is_the_hottest() {
    let source = |first: u32, second: u32| {
        format!(
            "#include <loom/loom.h>\nLOOM_ACCEL() int k(const int *a, int n, unsigned x) {{ int s = 0;\n\
             LOOM_TRIPCOUNT({first}) for (int i = 0; i < n; ++i) s += a[i];\n\
             LOOM_TRIPCOUNT({second}) for (int i = 0; i < n; ++i) x = x * x + 1;\nreturn s + x; }}"
        )
    };
    let hottest = |text| Sandbox::with("k.c", text).ok(&["map", "k.c"]).report["loops"][0]["source"].clone();
    assert_eq!([source(1000, 4), source(4, 1000)].map(hottest), ["k.c:3", "k.c:4"]);
}

#[test]
fn the_bound_counts_ops_that_have_to_take_turns() {
    let report =
        Sandbox::new().ok(&["map", &in_project("examples/vecadd.c"), "--fabric", "mesh:2x2,memory_ports=1"]).report;
    assert_eq!((report["ii_bound"].as_f64(), &report["loops"][0]["limit"]), (Some(3.0), &"sharing".into()));
}

#[test]
fn each_fifo_that_balancing_turns_on_is_a_stored_decision_that_the_run_obeys() {
    let (sandbox, source) = (Sandbox::new(), in_project("examples/vecadd.c"));
    sandbox.ok(&["map", &source, "-o", "m.json"]);
    let mut bypassed = sandbox.json("m.json");
    bypassed["buffered"] = Value::Array(Vec::new());
    sandbox.write("bypassed.json", bypassed.to_string());
    let [balanced, bypassed] = ["m.json", "bypassed.json"].map(|it| cycles(&sandbox, &[&source, "--mapping", it])[0].1);
    assert!(bypassed > 1.5 * balanced, "{balanced} and {bypassed}");
    sandbox.ok(&["verify", "bypassed.json"]).saying("set by too few slots");
}

#[test]
fn longer_routes_stand_in_for_fifos_that_are_not_there() {
    let fabric = "mesh:8x8,temporal=0,input_slots=0,address_slots=0";
    let kernels =
        cycles(&Sandbox::new(), &[&in_project("tests/programs/streaming.c"), "--kernel", "triad", "--fabric", fabric]);
    assert!(kernels[0].1 / 4096.0 <= 1.25, "{kernels:?}");
}

#[test]
fn banks_and_local_memories_show_in_the_cycles() {
    let sandbox = Sandbox::new();
    let on = |example: &str, fabric| {
        cycles(&sandbox, &[&in_project(&format!("examples/{example}.c")), "--fabric", fabric])[0].1
    };
    assert!(on("vecadd", "mesh:4x4,banks=1") >= 3.0 * 1024.0 && on("vecadd", "small") < 1.1 * 1024.0);

    let [local, external] =
        ["mesh:6x6,memory_latency=20", "mesh:6x6,memory_latency=20,local_bytes=255"].map(|it| on("edit_distance", it));
    assert!(local < 0.9 * external, "{local} and {external}");
    sandbox.ok(&["map", &in_project("examples/edit_distance.c"), "-o", "m.json"]);
    assert!(sandbox.json("m.json")["arrays"].as_object().unwrap().values().eq(["scratchpad"]));
}

#[test]
fn a_waveform_has_a_cycle_high_for_each_firing() {
    let sandbox = Sandbox::new();
    let report = sandbox.ok(&["run", &in_project("examples/gcd.c"), "--trace", "t.vcd"]).report;
    let text = sandbox.read("t.vcd");
    let mut parser = vcd::Parser::new(text.as_bytes());
    let header = parser.parse_header().unwrap();
    let scopes = header.find_scope(&["gcd"]).unwrap().items.iter();
    let ops = scopes.filter_map(|item| {
        if let vcd::ScopeItem::Scope(it) = item { it.identifier.contains("_on_").then_some(it) } else { None }
    });
    let signals = Vec::from_iter(ops.map(|scope| scope.find_var("fires").unwrap().code));

    let (mut now, mut high, mut firings) = (0, std::collections::BTreeSet::new(), 0);
    for command in parser.map(Result::unwrap) {
        match command {
            vcd::Command::Timestamp(time) => firings += (time - std::mem::replace(&mut now, time)) * high.len() as u64,
            vcd::Command::ChangeScalar(code, vcd::Value::V1) if signals.contains(&code) => _ = high.insert(code),
            vcd::Command::ChangeScalar(code, _) => _ = high.remove(&code),
            _ => {}
        }
    }
    assert_eq!((firings, signals.len()), (report["kernels"][0]["firings"].as_u64().unwrap(), 8));
}

//! What a sweep finds.

use std::collections::BTreeMap;

use crate::support::{Sandbox, example, in_project};

pub(crate) type Row = BTreeMap<String, String>;

pub(crate) fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}"))
}

/// Two kernels on twelve small meshes, or as `rest` has it.
pub(crate) fn plan(rest: &str) -> String {
    let (spmv, histogram) = (example("spmv"), example("histogram"));
    let axes = if rest.contains("[axes]") {
        ""
    } else {
        "[axes]\nwidth = [2, 3]\nheight = 3\nlanes = [4, 2, 3]\nmemory_ports = [2, 4]"
    };
    format!("workloads = [{{ file = '{spmv}', weight = 3 }}, '{histogram}']\n{rest}\n{axes}\n")
}

fn swept(plan: &str) -> (Sandbox, Vec<Row>) {
    let sandbox = Sandbox::with("plan.toml", plan);
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    (sandbox, rows)
}

fn column(rows: &[Row], name: &str) -> String {
    Vec::from_iter(rows.iter().map(|row| &*row[name])).join(" ")
}

/// By comparing each two rows. Fault tolerance counts the other way.
fn front<'a>(rows: &'a [Row], objectives: &[&str]) -> Vec<&'a Row> {
    let costs = |row| {
        Vec::from_iter(objectives.iter().map(|&it| number(row, it) * if it == "fault_tolerance" { -1.0 } else { 1.0 }))
    };
    let ok = || rows.iter().filter(|row| row["outcome"] == "ok");
    let beats = |a, b| costs(a) != costs(b) && costs(a).iter().zip(costs(b)).all(|(a, b)| *a <= b);
    ok().filter(|row| !ok().any(|other| beats(other, row))).collect()
}

#[test]
fn the_front_has_verified_mappings_that_run_in_the_cycles_of_the_tables() {
    let (sandbox, rows) = swept(&plan(""));
    assert_eq!(column(&rows[..6], "lanes"), "4 4 2 2 3 3");
    let (spmv, histogram) = (sandbox.table("out/kernels/spmv.csv"), sandbox.table("out/kernels/histogram.csv"));
    for ((row, spmv), histogram) in rows.iter().zip(&spmv).zip(&histogram) {
        assert_eq!(number(row, "cycles"), 3.0 * number(spmv, "cycles") + number(histogram, "cycles"));
        assert_eq!([&row["cycles_basis"], &row["area_basis"]], ["simulated", "estimated"]);
        assert!(
            number(spmv, "cycles_bound") <= number(spmv, "cycles") && number(spmv, "ii_bound") <= number(spmv, "ii")
        );
    }
    assert!(spmv.iter().any(|row| row["origin"] == "carried" && !row["from"].is_empty()));

    let (mut written, expected) = (sandbox.table("out/pareto.csv"), front(&rows, &["area", "cycles"]));
    written.sort_by_key(|row| number(row, "point") as u32);
    assert_eq!(Vec::from_iter(&written), expected);
    for row in expected {
        let folder = format!("out/front/{}", row["point"]);
        let (fabric, mapping) = (format!("{folder}/fabric.mlir"), format!("{folder}/spmv.json"));
        let run = sandbox.ok(&["run", &example("spmv"), "--fabric", &fabric, "--mapping", &mapping]).report;
        assert_eq!(run["kernels"][0]["cycles"], number(&spmv[number(row, "point") as usize - 1], "cycles") as u64);
    }
}

#[test]
fn adding_hardware_never_costs_cycles() {
    let workloads = ["crc32", "conv2d"].map(example);
    let axes = "lanes = [5, 2, 3, 4]\nmultipliers = [25, 100]\ncontrol_pes = [2, 3]";
    let (sandbox, _) = swept(&format!("workloads = {workloads:?}\nfabric = 'small'\n[axes]\n{axes}"));
    for kernel in ["crc32", "conv2d"] {
        let rows = sandbox.table(&format!("out/kernels/{kernel}.csv"));
        for (less, more) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
            let is_within =
                ["lanes", "multipliers", "control_pes"].iter().all(|axis| number(less, axis) <= number(more, axis));
            assert!(!is_within || number(more, "cycles") <= number(less, "cycles"), "{less:?}\n{more:?}");
        }
    }
}

#[test]
fn only_proofs_reject_points_and_pruning_keeps_the_front() {
    let axes = "[limits]\narea = 160\n[axes]\nwidth = [2, 4]\nheight = 3\nmemory_latency = [2, 30]\nmemory_ports = [0, 4]\ntagged_lanes = [1, 5]";
    let (sandbox, rows) = swept(&plan(axes));
    let by_valid = Vec::from_iter(rows.iter().step_by(2).cloned());
    assert!(
        rows.iter().skip(1).step_by(2).all(|row| row["outcome"] == "invalid" && row["reason"].contains("tagged_lanes"))
    );
    assert_eq!(
        column(&by_valid, "outcome"),
        "infeasible ok infeasible dominated infeasible over_limit infeasible over_limit"
    );
    assert!(by_valid[0]["reason"].starts_with("spmv: the graph has") && by_valid[3]["cycles"].is_empty());

    let (_, unpruned) = swept(&plan(&format!("[search]\nprune = false\n{axes}")));
    assert!(number(&unpruned[6], "cycles") >= number(&rows[6], "cycles_bound"));
    assert_eq!(front(&unpruned, &["area", "cycles"]), Vec::from_iter(&sandbox.table("out/pareto.csv")));
}

#[test]
fn a_limit_on_cycles_rejects_by_the_bound_alone() {
    let axes = "[axes]\nwidth = 3\nheight = 3\nmemory_latency = [2, 30]";
    let (_, free) = swept(&plan(axes));
    let (_, rows) = swept(&plan(&format!("[limits]\ncycles = {}\n{axes}", free[0]["cycles_bound"])));
    assert_eq!(column(&rows, "outcome"), "incomplete over_limit");
    assert_eq!(column(&rows, "could_reach_front"), "true false");
}

#[test]
fn fabric_files_take_edits_and_mappings_cross_between_them() {
    let edits = "[edits]\nmul = { add = 'units', op = 'fmul.f32', to = 'pe[*]', count = [0, 2] }\n\
                 wide = { add = 'lanes', to = 'link[*,E,*]', count = [0, 1] }\nrows = { add = 'rows', to = 'ctl*', count = 1 }";
    let sandbox = Sandbox::with(
        "plan.toml",
        plan(&format!("[search]\nprune = false\n[axes]\nfabric = ['b.mlir', 'a.mlir']\n{edits}")),
    );
    sandbox.ok(&["fabric", "mesh:3x3,floats=0,doubles=0,lanes=2", "-o", "a.mlir"]);
    sandbox.ok(&["fabric", "mesh:3x3,lanes=3", "-o", "b.mlir"]);
    sandbox.write("b.mlir", sandbox.read("b.mlir").replace("switch[", "xbar[").replace("link[", "link[0"));
    let before = sandbox.read("a.mlir");
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    // A multiplier alone does not add floats.
    assert_eq!(column(&rows, "outcome"), "ok ok ok ok infeasible infeasible infeasible infeasible");
    assert!(number(&rows[0], "area") < number(&rows[1], "area") && number(&rows[1], "area") < number(&rows[3], "area"));
    assert_eq!(sandbox.read("a.mlir"), before);

    sandbox.write(
        "plan.toml",
        format!("workloads = ['{}']\n[search]\nprune = false\n[axes]\nfabric = ['b.mlir', 'a.mlir']", example("crc32")),
    );
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/kernels/crc32.csv");
    assert!(number(&rows[0], "cycles") <= number(&rows[1], "cycles"));
}

#[test]
fn fault_tolerance_time_and_energy_are_objectives() {
    let objectives = ["time", "energy", "fault_tolerance"];
    let rest = format!(
        "objectives = {objectives:?}\n[faults]\ntrials = 6\nrate = 0.15\n[axes]\nwidth = [1, 4]\nheight = [2, 4]"
    );
    let (sandbox, rows) = swept(&plan(&rest));
    assert!(number(&rows[0], "fault_tolerance") < number(&rows[3], "fault_tolerance"), "{rows:?}");
    assert_eq!(sandbox.table("out/pareto.csv").len(), front(&rows, &objectives).len());
    assert!(
        rows.iter()
            .all(|row| (number(row, "time") * number(row, "clock_mhz") / number(row, "cycles") - 1.0).abs() < 1e-3)
    );
}

#[test]
fn another_cost_table_changes_the_estimates_and_reuses_the_work() {
    let (sandbox, rows) = swept(&plan("[axes]\nwidth = 3\nheight = 3"));
    let table = std::fs::read_to_string(in_project("fabric/costs.toml")).unwrap();
    assert_eq!(sandbox.read("out/costs.used.toml"), table);
    sandbox.write("mine.toml", table.replace("register = {", "register = { area = 900.0, energy = 0.9 } #"));
    sandbox.write("plan.toml", plan("costs = 'mine.toml'\n[axes]\nwidth = 3\nheight = 3"));
    assert_eq!(sandbox.ok(&["sweep", "plan.toml", "-o", "out"]).report["units_done"], 0);
    let dearer = &sandbox.table("out/results.csv")[0];
    assert!(["area", "energy"].iter().all(|it| number(dearer, it) > 1.3 * number(&rows[0], it)));
    assert_eq!(dearer["cycles"], rows[0]["cycles"]);
}

#[test]
fn a_guided_search_finds_less_area_than_a_sample_in_a_space_too_large_to_list() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b -> c -> d -> e -> f; a -> d; b -> f }");
    let mut least = ["sample", "guided"].into_iter().map(|kind| {
        let axes = "width = { from = 1, to = 12 }\nheight = { from = 1, to = 12 }\nlanes = { from = 1, to = 8 }\n\
                    link_slots = { from = 2, to = 64 }\ninput_slots = { from = 0, to = 64, step = 4 }";
        sandbox.write(
            "plan.toml",
            format!("workloads = ['g.dot']\n[search]\nkind = '{kind}'\npoints = 36\n[axes]\n{axes}"),
        );
        assert_eq!(sandbox.ok(&["sweep", "plan.toml", "-o", kind]).report["points"], 36);
        let front = sandbox.table(&format!("{kind}/pareto.csv"));
        assert_eq!(front[0]["cycles_basis"], "estimated");
        number(&front[0], "area")
    });
    assert!(least.next() > least.next());
}

#[test]
fn programs_get_their_flags_and_arguments_and_are_recorded_again_when_their_data_changes() {
    let program = "#include <stdio.h>\n#include <loom/loom.h>\n#include <size.h>\nint data[SIZE];\n\
        LOOM_ACCEL() int total(int n) { int s = 0; for (int i = 0; i < n * TIMES; ++i) s += data[i]; return s; }\n\
        int main(int argc, char **argv) { int n; fscanf(fopen(argv[1], \"r\"), \"%d\", &n); TWEAK; total(n); return total(n); }";
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("in/headers")).unwrap();
    let workload = "file = 'p.c', include_dirs = ['headers'], defines = ['TIMES=2'], args = ['n.txt']";
    let files = [
        ("p.c", program),
        ("headers/size.h", "#define SIZE 999\n#ifndef TWEAK\n#define TWEAK\n#endif"),
        ("plan.toml", &format!("workloads = [{{ {workload} }}]\nfabric = 'small'")),
    ];
    files.iter().for_each(|(name, text)| sandbox.write(&format!("in/{name}"), text));
    let cycles = ["100", "300"].map(|n| {
        sandbox.write("in/n.txt", n);
        sandbox.ok(&["sweep", "in/plan.toml", "-o", "out"]);
        number(&sandbox.table("out/results.csv")[0], "cycles")
    });
    assert_eq!(cycles[1] - cycles[0], 800.0);

    // This definition changes what `main` does, and no graph.
    let run = sandbox.ok(&["sweep", "in/plan.toml", "-o", "out", "-D", "TWEAK=n=100"]);
    assert_eq!(number(&sandbox.table("out/results.csv")[0], "cycles"), cycles[0], "{}", run.report);
}

#[test]
fn names_stay_text_in_tables_and_paths() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let workloads = "[{ file = 'g.dot', name = '=cmd|x' }, { file = 'g.dot', name = '../../up' }, 'g.dot', 'g.dot']";
    sandbox.write(
        "plan.toml",
        format!(
            "workloads = {workloads}\nfabric = 'grid:2x1'\n[edits]\n'@SUM(1)' = {{ add = 'lanes', count = [0, 1] }}"
        ),
    );
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    assert!(rows[0]["limit"].starts_with("'=cmd|x") && rows[1]["'@SUM(1)"] == "1", "{rows:?}");
    let mut files =
        Vec::from_iter(std::fs::read_dir(sandbox.path("out/kernels")).unwrap().map(|it| it.unwrap().file_name()));
    files.sort();
    assert_eq!(files, ["_._.._up.csv", "_cmd_x.csv", "g-2.csv", "g.csv"]);
}

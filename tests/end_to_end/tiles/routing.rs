use rand::prelude::*;

use super::program;
use crate::support::Sandbox;

#[test]
fn a_routed_file_verifies_and_is_left_alone_by_another_routing() {
    let sandbox = Sandbox::new();
    let links = sandbox.ok(&["map", &program("tiles/flows"), "-o", "routed.mlir"]).report["links"].clone();
    assert_eq!(sandbox.ok(&["verify", "routed.mlir"]).report["links"], links);
    sandbox.ok(&["map", "routed.mlir", "-o", "again.mlir"]);
    let routed = sandbox.read("routed.mlir");
    assert_eq!(sandbox.read("again.mlir"), routed);
    for op in ["aie.switchbox", "aie.connect", "aie.shim_mux", "aie.packet_rules", "aie.masterset"] {
        assert!(routed.contains(op), "{op}");
    }
    sandbox.loom(&["verify", &program("tiles/flows")]).expect(1, "failed");
}

#[test]
fn the_verifier_misses_no_setting_that_is_taken_out() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["map", &program("tiles/flows"), "-o", "routed.mlir"]);
    let routed = sandbox.read("routed.mlir");
    let lines = Vec::from_iter(routed.lines());
    let is_setting =
        |at: &usize| ["aie.connect", "aie.rule(", "aie.masterset"].iter().any(|it| lines[*at].contains(it));
    let settings = Vec::from_iter((0..lines.len()).filter(is_setting));
    assert!(settings.len() > 20);
    for at in settings {
        sandbox.write("cut.mlir", [&lines[..at], &lines[at + 1..]].concat().join("\n"));
        sandbox.loom(&["verify", "cut.mlir"]).expect(1, "failed");
    }
}

const OVERLAPPING_MASKS: &str = "aie.device(npu1) {
  %t = aie.tile(0, 2)
  aie.packet_flow(1) { aie.packet_source<%t, Core : 0> aie.packet_dest<%t, DMA : 0> }
  aie.packet_flow(3) { aie.packet_source<%t, Core : 0> aie.packet_dest<%t, DMA : 1> }
  aie.switchbox(%t) {
    %a = aie.amsel<0> (0)
    %b = aie.amsel<1> (0)
    aie.masterset(DMA : 0, %a)
    aie.masterset(DMA : 1, %b)
    aie.packet_rules(Core : 0) {
      aie.rule(29, 1, %a)
      aie.rule(31, 3, %b)
    }
  }
}";

#[test]
fn a_mask_that_catches_another_id_is_flagged() {
    let sandbox = Sandbox::with("masks.mlir", OVERLAPPING_MASKS);
    sandbox.loom(&["verify", "masks.mlir"]).expect(1, "failed").saying("id3");
    sandbox.write("masks.mlir", OVERLAPPING_MASKS.replace("rule(29", "rule(31"));
    sandbox.ok(&["verify", "masks.mlir"]);
}

/// Two flows pass each other, and each switchbox gives both one arbiter.
#[test]
fn arbiters_that_wait_for_each_other_are_flagged() {
    let switchbox = |tile: &str, side: &str, [sent, received]: [u8; 2], arbiter: u8| {
        format!(
            "aie.switchbox(%{tile}) {{
              %{tile}_out = aie.amsel<0> (0)
              %{tile}_in = aie.amsel<{arbiter}> (1)
              aie.masterset({side} : 0, %{tile}_out)
              aie.masterset(DMA : 0, %{tile}_in)
              aie.packet_rules(DMA : 0) {{ aie.rule(31, {sent}, %{tile}_out) }}
              aie.packet_rules({side} : 0) {{ aie.rule(31, {received}, %{tile}_in) }}
            }}\n"
        )
    };
    let device = |arbiter| {
        format!(
            "aie.device(npu1) {{\n%a = aie.tile(0, 2)\n%b = aie.tile(0, 3)
            aie.packet_flow(1) {{ aie.packet_source<%a, DMA : 0> aie.packet_dest<%b, DMA : 0> }}
            aie.packet_flow(2) {{ aie.packet_source<%b, DMA : 0> aie.packet_dest<%a, DMA : 0> }}\n{}{}}}",
            switchbox("a", "North", [1, 2], arbiter),
            switchbox("b", "South", [2, 1], arbiter)
        )
    };
    let sandbox = Sandbox::with("shared.mlir", device(0));
    sandbox.loom(&["verify", "shared.mlir"]).expect(1, "failed").saying("deadlock").saying("arbiter 0");
    sandbox.write("apart.mlir", device(1));
    assert_eq!(sandbox.ok(&["verify", "apart.mlir"]).report["progress"], "proved");
}

#[test]
fn five_flows_over_four_links_are_refuted_with_that_cut() {
    let sandbox = Sandbox::new();
    let ran = sandbox.loom(&["map", &program("tiles/crowded"), "--certificate", "proof.json"]).expect(3, "infeasible");
    ran.saying("5 nets").saying("the links out carry 4");
    sandbox.ok(&["verify", "proof.json"]).saying("the links out carry 4");
}

#[test]
fn random_flows_route_as_their_file_then_verifies_or_have_a_valid_proof() {
    let (sandbox, mut random, mut routed) = (Sandbox::new(), rand::rngs::Xoshiro256PlusPlus::seed_from_u64(10), 0);
    let ports = Vec::from_iter(
        (0..2).flat_map(|x| (0..6).flat_map(move |y| (0..2).map(move |k| format!("%t{x}{y}, DMA : {k}")))),
    );
    for round in 0..16 {
        let mut text = "aie.device(npu1_2col) {\n".to_owned();
        text.extend((0..2).flat_map(|x| (0..6).map(move |y| format!("%t{x}{y} = aie.tile({x}, {y})\n"))));
        let [mut sources, mut sinks] = [ports.clone(), ports.clone()];
        sources.shuffle(&mut random);
        sinks.shuffle(&mut random);
        for (id, (from, to)) in sources.iter().zip(&sinks).take(6 + round).enumerate() {
            text += &match random.random_bool(0.3) {
                _ if from[..4] == to[..4] => String::new(),
                true => format!("aie.packet_flow({id}) {{ aie.packet_source<{from}> aie.packet_dest<{to}> }}\n"),
                false => format!("aie.flow({from}, {to})\n"),
            };
        }
        sandbox.write("flows.mlir", text + "}\n");
        let ran =
            sandbox.loom(&["map", "flows.mlir", "-o", "routed.mlir", "--certificate=no.json", "--explain=verdict"]);
        assert!([0, 3].contains(&ran.code), "{}{}", sandbox.read("flows.mlir"), ran.stderr);
        sandbox.ok(&["verify", if ran.code == 0 { "routed.mlir" } else { "no.json" }]);
        routed += usize::from(ran.code == 0);
    }
    assert!(routed >= 12);
}

#[test]
fn constraints_replay_and_repair_work_on_tile_arrays() {
    let (sandbox, gemm) = (Sandbox::new(), program("air/gemm_4x4"));
    sandbox.write("pin.toml", "[[place]]\nop = 'multipliers[0,0]'\non = 'core[3,2]'\n");
    sandbox.ok(&["map", &gemm, "--constraints", "pin.toml", "-o", "m.json"]);
    assert_eq!(sandbox.json("m.json")["placement"]["multipliers[3,3]"], "core[6,5]");
    sandbox.ok(&["constraints", "m.json", "-o", "all.toml"]);
    sandbox.ok(&["replay", "all.toml", &gemm, "-o", "again.json"]);
    assert_eq!(sandbox.read("again.json"), sandbox.read("m.json"));

    let route = sandbox.json("m.json")["routes"]["multipliers.copy0[0,0]"].clone();
    let link =
        route.as_array().unwrap().iter().filter_map(|it| it.as_str()).rfind(|it| it.starts_with("link")).unwrap();
    let report = sandbox.ok(&["repair", "m.json", "--disable", link, "-o", "r.json"]).report;
    assert!(report["moved_ops"] == 0 && report["rerouted_nets"] != 0);
    assert_eq!(sandbox.ok(&["repair", "m.json", "--disable", "core[6,5]", "-o", "r.json"]).report["moved_ops"], 16);
    sandbox.ok(&["verify", "r.json"]);
}

#[test]
fn a_sweep_compares_devices() {
    let plan = format!("workloads = [{:?}]\n[axes]\nfabric = ['npu1_2col', 'npu1', 'npu2']\n", program("air/gemm_4x4"));
    let sandbox = Sandbox::with("plan.toml", plan);
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    let rows = sandbox.table("out/results.csv");
    let seen = Vec::from_iter(rows.iter().map(|row| [&*row["cores"], &row["outcome"], &row["pareto"]]));
    assert_eq!(seen, [["8", "infeasible", "false"], ["16", "ok", "true"], ["32", "ok", "false"]]);
    assert!(rows[0]["reason"].contains("needs 4 columns"));
    sandbox.ok(&["verify", "out/front/2/gemm_4x4.json"]);
}

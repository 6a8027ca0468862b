//! The SystemVerilog as other tools see it, configuration images, and synthesis.

use serde_json::{Value, json};

use crate::rtl::TINY;
use crate::support::{Sandbox, example, in_project};

const LINT: [&str; 6] = ["--lint-only", "-Wall", "--top-module", "loom_fabric", "-f", "sources.f"];
pub(crate) const NARROW: &str =
    "mesh:1x1,data_width=8,temporal=0,multipliers=0,specials=0,memory_ports=0,input_slots=2";

#[test]
fn small_lints_clean() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["rtl", "small", "-o", "."]).saying("black boxes, with a model and no logic: arith.remf");
    sandbox.tool("verilator", &LINT);
}

#[test]
fn small_has_no_latch_and_no_combinational_loop() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["rtl", "small", "-o", "."]);
    sandbox.tool(in_project("scripts/rtl/no-loops"), &["."]);
}

#[test]
fn any_names_give_legal_verilog_and_a_header_that_sets_the_images_words() {
    let (sandbox, source) = (Sandbox::new(), "#include <loom/loom.h>\nLOOM_ACCEL() int twice(int x) { return x + x; }");
    sandbox.ok(&["fabric", TINY, "-o", "f.mlir"]);
    let names = [
        ("pe[0,0]", "*/ module\\0Aé `x"),
        ("ctl[0,0,0]", "9"),
        ("ctl[0,0,1]", "-9-"),
        ("switch[0,0]", "u"),
        ("mem[0,0,0]", "busy"),
    ];
    let renamed = names.iter().fold(sandbox.read("f.mlir"), |text, (old, new)| text.replace(old, new));
    sandbox.write("f.mlir", renamed);
    sandbox.ok(&["rtl", "f.mlir", "-o", "."]);
    sandbox.tool("verilator", &LINT);

    sandbox.write("k.c", source);
    sandbox.ok(&["map", "k.c", "--fabric=f.mlir", "-o", "m.json"]);
    sandbox.ok(&["image", "m.json", "-o", "i.json"]);
    let program = "#include <stdio.h>\n#include \"loom_layout.h\"\nint main(void) {\n\
        uint32_t block[LOOM_HOST_0_WORDS] = {0};\nloom_set(block, LOOM_HOST_0_START_IS_USED, 0, 1);\n\
        printf(\"[%u, %u, %u]\", LOOM_AT_HOST, block[0], LOOM_KEY_HIGH);\n}";
    sandbox.write("header.c", program);
    sandbox.tool("clang-22", &["-Wall", "-Werror", "header.c"]);
    let (printed, image): (Value, _) = (sandbox.tool("./a.out", &[]).parse().unwrap(), sandbox.json("i.json"));
    assert_eq!(printed, json!([image["words"][0][0], image["words"][0][1].as_u64().unwrap() & 1, image["key"][1]]));
    assert_eq!((&printed[1], &printed[0]), (&json!(1), &sandbox.json("layout.json")["components"][0]["address"]));
}

#[test]
fn a_huge_local_memory_is_refused() {
    let fabric = TINY.replace("local_bytes=0", "local_bytes=4000000000");
    Sandbox::new().loom(&["rtl", &fabric, "-o", "."]).expect(5, "unsupported").saying("too many for RTL");
}

#[test]
fn an_image_decodes_to_its_mapping() {
    let (sandbox, mut decoded) = (Sandbox::new(), 0);
    let files = ["irregular", "shared", "stock"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    for fabric in files.iter().map(String::as_str).chain(["small", "mesh:3x3,temporal=100,register_ports=1"]) {
        for name in ["dot_product", "gcd", "linked_list", "matmul", "radix_sort", "spmv"] {
            if sandbox
                .loom(&[
                    "map",
                    &example(name),
                    "--fabric",
                    fabric,
                    "--effort=quick",
                    "--explain=verdict",
                    "-o",
                    "m.json",
                ])
                .code
                == 0
            {
                sandbox.ok(&["image", "m.json", "-o", "i.json"]);
                assert!(
                    sandbox.ok(&["image", "i.json", "--decode", fabric]).stdout == sandbox.read("m.json"),
                    "{name} on {fabric}"
                );
                decoded += 1;
            }
        }
    }
    assert!(decoded >= 22, "only {decoded} were mapped");
}

#[test]
fn an_image_is_refused_by_another_fabric_and_with_any_bit_changed() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["map", &example("gcd"), "--fabric=mesh:2x2", "-o", "m.json"]);
    sandbox.ok(&["image", "m.json", "-o", "i.json"]);
    sandbox
        .loom(&["image", "i.json", "--decode=mesh:2x2,link_slots=3"])
        .expect(2, "invalid")
        .saying("the image is for mesh:2x2");
    let image = sandbox.json("i.json");
    for (word, bit) in (0..image["words"].as_array().unwrap().len()).step_by(3).zip((0..32).cycle().step_by(7)) {
        let mut damaged = image.clone();
        damaged["words"][word][1] = (image["words"][word][1].as_u64().unwrap() ^ 1 << bit).into();
        sandbox.write("d.json", damaged.to_string());
        // Some bits choose between equal ways, such as which input a net takes.
        let ran = sandbox.loom(&["image", "d.json", "--decode=mesh:2x2"]);
        assert!(ran.code == 2 || ran.code == 0 && ran.stdout != sandbox.read("m.json"), "{}", ran.stderr);
    }
}

#[test]
fn synthesis_leaves_a_folder_that_gives_the_same_netlists_alone() {
    let sandbox = Sandbox::new();
    let report = sandbox.ok(&["synth", NARROW, "-o", "gates"]).saying("spatial_pe").report;
    let number = |value: &Value| value.as_f64().unwrap();
    let area: f64 = report["kinds"].as_object().unwrap().values().map(|kind| number(&kind["area"])).sum();
    assert!((area / number(&report["area"]) - 1.0).abs() < 1e-9 && number(&report["power"]) > 0.0);
    assert!((3.0..30.0).contains(&number(&report["period"])) && report["has_rings"] == false, "{}", report["period"]);
    assert!((number(&report["estimated_area"]) / area - 1.0).abs() < 0.25);

    sandbox.tool("mv", &["gates/netlists", "netlists"]);
    sandbox.tool("gates/run.sh", &[]);
    sandbox.tool("diff", &["--recursive", "--exclude=*.sv", "netlists", "gates/netlists"]);
}

#[test]
fn a_sweep_promotes_its_front_alone() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    sandbox.write(
        "plan.toml",
        format!(
            "workloads = ['g.dot']\nfabric = '{}'\n[axes]\nwidth = [2, 3]",
            NARROW.replace("1x1", "height=1,lanes=1")
        ),
    );
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    assert!(!sandbox.read("out/results.csv").contains("synthesised"));
    sandbox.ok(&["sweep", "plan.toml", "-o", "out", "--synth"]);
    let rows = sandbox.table("out/results.csv");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (&row["area_basis"][..], row["synthesised_area"].is_empty()))),
        [("estimated", false), ("estimated", true)]
    );
    let area = sandbox.json("out/front/1/synthesis.json")["area"].as_f64().unwrap();
    assert!((rows[0]["synthesised_area"].parse::<f64>().unwrap() - area).abs() < 1e-3);
}

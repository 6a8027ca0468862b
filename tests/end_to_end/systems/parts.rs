//! Among how many cores a kernel is shared.

use crate::support::Sandbox;

const TWO: &str = "#include <loom/loom.h>\nint a[4096], b[4096];\n\
    LOOM_ACCEL() void up(int *p, int n) { for (int i = 0; i < n; ++i) p[i] = i; }\n\
    LOOM_ACCEL() void down(int *p, int n) { for (int i = 0; i < n; ++i) p[i] = -i; }\n\
    int main(void) { up(a, 4096); down(b, 4096); }";

/// The parts of both kernels together.
fn parts(sandbox: &Sandbox, command: &[&str]) -> usize {
    sandbox.ok(&[command, &["-o", "new.json"]].concat());
    let mapping = sandbox.json("new.json");
    mapping["placement"].as_object().unwrap().values().filter(|it| it.as_str().unwrap().starts_with("core")).count()
}

#[test]
fn only_cores_that_work_are_counted_unless_an_earlier_mapping_has_settled_the_count() {
    let sandbox = Sandbox::with("p.c", TWO);
    let map = |more: &[&str]| parts(&sandbox, &[&["map", "p.c", "--system", "--fabric", "small"], more].concat());
    sandbox.write("K.toml", "[[disable]]\nresource = 'link[router1,core1]'");
    assert_eq!([map(&["--disable", "core0"]), map(&["--constraints", "K.toml"]), map(&[])], [6, 6, 8]);

    sandbox.write("old.json", sandbox.read("new.json"));
    assert_eq!(parts(&sandbox, &["repair", "old.json", "--input", "p.c", "--disable", "core0"]), 8);
    let repaired = sandbox.read("new.json");
    sandbox.ok(&["constraints", "new.json", "-o", "K.toml"]);
    parts(&sandbox, &["replay", "K.toml", "p.c", "--fabric", "small"]);
    assert!(sandbox.read("new.json") == repaired);
}

#[test]
fn a_program_is_not_refused_for_having_too_many_parts() {
    let sandbox = Sandbox::with("p.c", TWO);
    sandbox.write("K.toml", "[[apart]]\nop = ['up*', 'down*']");
    assert_eq!(parts(&sandbox, &["map", "p.c", "--system", "--fabric", "small", "--constraints", "K.toml"]), 4);

    let with_one_context = |cores: &str| {
        sandbox.ok(&["fabric", &format!("mesh:4x4,cores={cores}"), "-o", "f.mlir"]);
        sandbox.write("f.mlir", sandbox.read("f.mlir").replace("contexts = 64", "contexts = 1"));
        ["map", "p.c", "--system", "--fabric", "f.mlir"]
    };
    assert_eq!(parts(&sandbox, &with_one_context("4")), 4);
    assert_eq!(parts(&sandbox, &with_one_context("3")), 2);
}

#[test]
fn a_slow_core_is_left_out() {
    let makespan = |fabric: &str| {
        let ran = Sandbox::new().ok(&["map", &super::program("collatz"), "--system", "--fabric", fabric]);
        ran.report["makespan"].as_f64().unwrap()
    };
    assert!(makespan("mesh:6x6,cores=4,little_cores=1,little_size=3") < 1.05 * makespan("mesh:6x6,cores=3"));
}

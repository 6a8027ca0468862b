//! Exported sets and mappings in a program that has several kernels.

use crate::support::{Sandbox, in_project};

const PROGRAM: &str = "#include <loom/loom.h>
    LOOM_ACCEL() void hist(const int *a, int *restrict bins, int n) { for (int i = 0; i < n; ++i) ++bins[a[i]]; }
    LOOM_ACCEL() int dot(const int *a, const int *b, int n) {
      int s = 0, z = 0;
      for (int i = 0; i < n; ++i) s += a[i] * b[i];
      return s + z;
    }
    int main() { int a[] = {1, 0, 1}, bins[2] = {0}; hist(a, bins, 3); return dot(a, a, 3) - bins[1]; }";

/// With a mapping and an export of each of these kernels.
fn exported(kernels: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with("p.c", PROGRAM);
    for kernel in kernels {
        let (mapping, set) = (format!("{kernel}.json"), format!("{kernel}.toml"));
        sandbox.ok(&["map", "p.c", "--kernel", kernel, "--effort=quick", "-o", &mapping]);
        sandbox.ok(&["constraints", &mapping, "-o", &set]);
    }
    sandbox
}

#[test]
fn an_export_binds_its_own_kernel_alone() {
    let sandbox = exported(&["hist"]);
    let ran = sandbox.ok(&["run", "p.c", "--constraints=hist.toml", "--require-mapped", "--effort=quick"]);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    sandbox.ok(&["replay", "hist.toml", "p.c", "--kernel=dot", "--effort=quick"]).saying("none of it applies to `dot`");

    sandbox.write("p.c", PROGRAM.replace("hist", "count"));
    sandbox.ok(&["replay", "hist.toml", "p.c", "--kernel=count"]).saying("made for the kernel `hist`");
    sandbox.loom(&["replay", "hist.toml", "p.c"]).expect(2, "invalid").saying("several kernels");
    let misapplied = sandbox.loom(&["replay", "hist.toml", "p.c", "--kernel=dot"]);
    misapplied.expect(2, "invalid").saying("the kernel `dot` has no op `load_bins`");
}

#[test]
fn a_set_or_a_mapping_says_which_kernel_is_meant() {
    let sandbox = exported(&["dot"]);
    sandbox.ok(&["replay", "dot.toml", "p.c", "-o", "again.json"]);
    assert_eq!(sandbox.read("again.json"), sandbox.read("dot.json"));
    sandbox.ok(&["map", "p.c", "--from=dot.json", "--effort=quick"]).saying("dot: ");
}

#[test]
fn exports_are_joined_as_the_manual_says() {
    let (sandbox, page) = (exported(&["hist", "dot"]), std::fs::read_to_string(in_project("docs/constraints.md")));
    sandbox.tool("sh", &["-c", page.unwrap().lines().find(|line| line.ends_with("> both.toml")).unwrap()]);
    sandbox.ok(&["run", "p.c", "--constraints=both.toml", "--require-mapped"]);
    for kernel in ["hist", "dot"] {
        sandbox.ok(&["replay", "both.toml", "p.c", "--kernel", kernel, "-o", "again.json"]);
        assert_eq!(sandbox.read("again.json"), sandbox.read(&format!("{kernel}.json")));
    }
}

#[test]
fn a_load_before_the_loop_leaves_the_one_inside_where_it_was() {
    let sandbox = exported(&["dot"]);
    sandbox.write("p.c", PROGRAM.replace("z = 0", "z = a[0] + 3"));
    let ran = sandbox.ok(&["repair", "dot.json", "--input=p.c", "-o", "new.json"]);
    assert_eq!(sandbox.json("new.json")["placement"]["load_a"], sandbox.json("dot.json")["placement"]["load_a"]);
    assert_eq!(ran.report["changes"]["renamed"], serde_json::json!([]));
}

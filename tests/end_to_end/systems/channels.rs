//! Which arrays become channels, and what the verifier and the proofs say of them.

use serde_json::{Value, json};

use super::{deployed, natively, program};
use crate::support::Sandbox;

const KERNELS: &str = "#include <loom/loom.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
    #define EACH for (int i = 0; i < n; ++i)\nint a[64], b[64], c[64];\n\
    LOOM_ACCEL() void make(LOOM_STREAM int *restrict out, int *restrict log, int n) { EACH out[i] = i, log[i] = -i; }\n\
    LOOM_ACCEL() int take(LOOM_STREAM const int *in, const int *other, int n) { int s = 0; EACH s += in[i] * other[i]; return s; }\n";
const CLEAR: &str = "LOOM_ACCEL() void clear(int *p, int n) { EACH p[i] = 0; }\n";

#[test]
fn a_stream_is_a_channel_only_where_that_is_safe() {
    let cases = [
        ("make(a, b, n); return take(a, c, n);", "channel a from"),
        ("int *p = malloc(4 * n); make(p, b, n); return take(p, c, n);", "channel p from"),
        ("LOOM_STREAM int *p = malloc(4 * n); while (rand()) make(p, b, n), take(p, c, n);", "channel p from"),
        ("make(a, b, n); take(a, c, n); clear(a, n);", "channel a from"),
        ("make(a, b, n); clear(c, n); return take(a, c, n);", "`clear` is called between the two"),
        ("make(a, b, n); clear(a + 1, 2); return take(a, c, n);", "`clear` is called between the two"),
        ("extern int *volatile p; make(p, b, n); return take(p, c, n);", "not sure to be given the same pointer"),
        ("make(a, b, n); return take(a, c, n - 1);", "may not have the same number of elements"),
        ("make(a, b, n); a[0] = 4; return take(a, c, n);", "the host does other work between"),
        ("make(a, b, n); puts(\"so far\"); return take(a, c, n);", "the host does other work between"),
        ("make(a, b, n); n += take(a, c, n); return take(b, c, n);", "`take` is called from more than one place"),
        (
            "make(a, b, n); return take(a, b, n);",
            "`make` waits for `take` to read `a`; `take` waits for `make` to finish with `b`",
        ),
    ];
    for (main, expected) in cases {
        let clear = if main.contains("clear") { CLEAR } else { "" };
        let sandbox = Sandbox::with("p.c", format!("{KERNELS}{clear}int main(int n, char **_) {{ {main} }}"));
        let ran = sandbox.ok(&["map", "p.c", "--system", "--fabric", "small"]).saying(expected);
        assert_eq!(
            ran.report["channels"].as_object().unwrap().len(),
            usize::from(expected.starts_with("channel")),
            "{main}"
        );
    }
}

#[test]
fn pipelines_whose_calls_alternate_run_right_and_what_is_no_stage_is_shared() {
    let twin = "LOOM_ACCEL() void make2(LOOM_STREAM int *restrict out, int n) { EACH out[i] = 3 * i; }\n\
        LOOM_ACCEL() int take2(LOOM_STREAM const int *in, int n) { int s = 0; EACH s += in[i]; return s; }\n";
    let main = "make(a, b, 64); make2(c, 64); int x = take(a, b, 64), y = take2(c, 64); printf(\"%d %d\\n\", x, y);";
    let sandbox = Sandbox::with("p.c", format!("{KERNELS}{twin}int main(void) {{ {main} }}"));
    let source = sandbox.path("p.c").display().to_string();
    let ran = deployed(&source, "small").ok(&["system-run", "pkg"]);
    assert_eq!(ran.stdout, natively(&source));
    assert_eq!(ran.report["system"]["kernels"][0]["cores"].as_array().unwrap().len(), 4);
}

#[test]
fn the_verifier_finds_wait_cycles_and_what_exceeds_a_capacity() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["map", &program("pipeline"), "--system", "--fabric", "small", "-o", "m.json"]);
    let check = |edit: &dyn Fn(&mut Value), expected: &str| {
        let mut mapping = sandbox.json("m.json");
        edit(&mut mapping);
        sandbox.write("edited.json", mapping.to_string());
        sandbox.loom(&["verify", "edited.json"]).expect(1, "failed").saying(expected);
    };
    let mends = || assert_eq!(sandbox.ok(&["repair", "edited.json"]).report["moved_ops"], 1);
    check(
        &|it| it["placement"]["smooth"] = it["placement"]["energy"].clone(),
        "`energy` waits for `smooth` to leave core",
    );
    mends();
    let set = |it: &mut Value, list: &str, path: &str, value: u32| {
        let all = it["fabric"]["system"][list].as_array_mut().unwrap();
        all.iter_mut().filter_map(|it| it.pointer_mut(path)).for_each(|it| *it = value.into());
    };
    check(&|it| set(it, "stations", "/role/memory/bytes", 20_000), "sram0 has 20000 bytes, and holds `raw`, `trend`");
    mends();
    check(&|it| set(it, "links", "/carrier/channels", 0), ":channels has room for 0, and carries `channel.level`");
    let back = json!({"name": "back", "producer": [2, 1], "consumers": [[0, 0]], "bytes": 4});
    check(
        &|it| it["graph"]["tasks"]["channels"].as_array_mut().unwrap().push(back.clone()),
        "`calibrate` waits for `energy` to write `back`",
    );
}

#[test]
fn a_system_that_cannot_carry_a_channel_is_refuted_with_the_cut() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["fabric", "mesh:4x4,cores=4", "-o", "whole.mlir"]);
    let narrow = |line: &str| match ["0 -> @router1", "1 -> @router0", "2 -> @router3", "3 -> @router2"]
        .iter()
        .any(|it| line.contains(&format!("@router{it}")))
    {
        true => line.replace("channels = 4", "channels = 0"),
        false => line.into(),
    };
    sandbox.write("halves.mlir", Vec::from_iter(sandbox.read("whole.mlir").lines().map(narrow)).join("\n"));
    let ran =
        sandbox.loom(&["map", &program("pipeline"), "--system", "--fabric", "halves.mlir", "--certificate", "c.json"]);
    let cut = "a cut is too narrow for `channel.level`: the links out of {core0, router0, core2, router2} carry 0";
    ran.expect(3, "infeasible").saying(cut).saying("give every link 1 more channel");
    sandbox.ok(&["verify", "c.json"]).saying(cut);
    sandbox.ok(&["verify", "c.ways-out/1.json"]);

    sandbox.write("forged.json", sandbox.read("c.json").replace("\"channels\":0", "\"channels\":1"));
    sandbox.loom(&["verify", "forged.json"]).expect(1, "failed").saying("its nets can cross between its regions");
}

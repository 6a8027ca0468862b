//! Names from users' files stay text, and lead no file out of its folder.

use crate::support::Sandbox;

const LOOM: &str = env!("CARGO_BIN_EXE_loom");
/// Each language would run or choke on some part of it.
const NAME: &str = "../../../escaped\nendmodule */ `x \"$(touch ../ran)\" [exec touch ../ran] </script><b> =1+1 \\";

/// The samples are in `a/b/c`, so that what climbs out of it is still seen.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_samples();
    sandbox.tool("mkdir", &["-p", "a/b/c/out"]);
    let mut mapping = sandbox.json("elastic.json");
    (mapping["graph"]["name"], mapping["fabric"]["name"]) = (NAME.into(), NAME.into());
    for (number, memory) in mapping["fabric"]["memories"].as_array_mut().unwrap().iter_mut().enumerate() {
        memory["name"] = format!("{NAME}{number}").into();
    }
    let quoted = serde_json::to_string(NAME).unwrap();
    let inner = &quoted[1..quoted.len() - 1];
    let text = mapping.to_string().replace("add_from", inner).replace("pe[0,1]", inner).replace("twice.c", inner);
    sandbox.write("a/b/c/m.json", text);
    sandbox.write("a/b/c/plan.toml", "workloads = ['m.json']\nfabric = 'm.json'\n");
    sandbox
}

#[test]
fn no_command_writes_outside_its_folder_and_each_output_reads_back() {
    let sandbox = sandbox();
    let before = sandbox.files_in(".");
    let lines = [
        "fabric m.json -o out/f.mlir",
        "compile m.json -o out/g.mlir",
        "constraints m.json -o out/k.toml",
        "constraints m.json -o out/k.mlir",
        "replay out/k.toml out/g.mlir --fabric out/f.mlir -o out/again.json",
        "replay out/k.mlir out/g.mlir --fabric out/f.mlir -o out/again.json",
        "image m.json -o out/i.json",
        "view m.json -o out/v.html",
        "rtl m.json -o out/rtl",
        "fit m.json --fabric mesh:2x2 --effort quick -o out/least.mlir",
        "sweep plan.toml -o out/sweep",
    ];
    for line in lines {
        sandbox.tool("env", &[&["-C", "a/b/c", LOOM], &Vec::from_iter(line.split(' '))[..]].concat());
    }
    let (inside, outside) = sandbox.files_in(".").into_iter().partition(|it| it.0.starts_with("a/b/c/out/"));
    assert!(before == outside);
    for (name, bytes) in inside.iter().filter(|it| it.0.ends_with(".html")) {
        assert!(!String::from_utf8_lossy(bytes).contains("</script><b>"), "{name}");
    }
    assert_eq!(sandbox.table("a/b/c/out/sweep/results.csv").len(), 1);
    let lint = "cd a/b/c/out/rtl && clang-22 -fsyntax-only -Werror -x c *.h && verilator --lint-only -f sources.f";
    sandbox.tool("sh", &["-c", lint]);
}

#[test]
fn a_member_of_a_package_names_no_path() {
    let sandbox = Sandbox::with_samples();
    let path = |identity: &str| format!("package/objects/{}.json", identity.trim_start_matches("sha256:"));
    let root = sandbox.json("package/package.json")["manifest"].as_str().unwrap().to_owned();
    let mut manifest = sandbox.json(&path(&root));
    manifest["members"]["../../escaped.json"] = manifest["members"]["system.json"].clone();
    let identity = loom::Identity::of_bytes(manifest.to_string().as_bytes()).to_string();
    sandbox.write(&path(&identity), manifest.to_string());
    sandbox.write("package/package.json", sandbox.read("package/package.json").replace(&root, &identity));
    sandbox.tool("mkdir", &["-p", "a/b"]);
    sandbox.ok(&["repair", "package", "-o", "a/b/out"]);
    assert!(sandbox.files_in("a").keys().all(|it| it.starts_with("b/out/objects/") || it == "b/out/package.json"));
}

#[test]
fn a_link_in_a_package_is_not_written_through() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["repair", "package", "--disable", "core0", "-o", "mended"]);
    sandbox.write("victim", "mine");
    for name in sandbox.files_in("mended/objects").keys() {
        std::os::unix::fs::symlink("../../victim", sandbox.path("package/objects").join(name)).ok();
    }
    sandbox.ok(&["repair", "package", "--disable", "core0", "-o", "package"]);
    assert_eq!(sandbox.read("victim"), "mine");
    sandbox.ok(&["verify", "package"]);
}

#[test]
fn an_empty_name_is_replayed_from_a_layout() {
    let sandbox = Sandbox::with("g.dot", r#"digraph { "" -> b }"#);
    sandbox.ok(&["map", "g.dot", "--fabric", "grid:2x1", "-o", "e.mlir"]);
    sandbox.ok(&["replay", "e.mlir", "g.dot"]);
}

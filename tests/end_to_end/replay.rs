//! Mapping under constraint sets: exported ones, whole and in part, and those that people write.

use std::sync::Mutex;

use loom::{ConstraintSet, Effort, Job, Keep, Mapped, Observer, Progress, Settings, Silent};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::built;
use crate::support::{Sandbox, example, in_project};

#[derive(Default)]
struct Stages(Mutex<Vec<&'static str>>);

impl Observer for Stages {
    fn progress(&self, progress: Progress) {
        self.0.lock().unwrap().push(progress.stage);
    }
}

fn job(name: &str, fabric: &str) -> Job {
    let graph = loom::read_graph(&[example(name).into()], &Default::default(), &Silent).unwrap();
    Job::new(graph, loom::read_fabric(fabric).unwrap())
}

#[test]
fn a_complete_set_gives_the_same_bytes_with_no_search() {
    let [shared, stock] = ["shared", "stock"].map(|name| in_project(&format!("examples/fabrics/{name}.mlir")));
    let cases = [("stencil3d", "small"), ("spmm", "mesh:3x3,temporal=100"), ("edit_distance", "default")];
    for (name, fabric) in cases.into_iter().chain([("gather", &*shared), ("dot_product", &stock)]) {
        let mut job = job(name, fabric);
        let first = built::map(&job.graph, fabric);
        job.constraints = ConstraintSet::parse("k.toml".as_ref(), &first.constraints(Keep::All)).unwrap();
        let stages = Stages::default();
        let second = job.map(&Settings::default().with_seed(99), &stages).unwrap();
        assert_eq!(second.mapping(&job.graph, &job.fabric).unwrap().to_json(), first.to_json(), "{name}");
        assert_eq!(*stages.0.lock().unwrap(), [""; 0]);
    }
}

#[test]
fn a_repaired_bare_graph_replays_with_its_faults() {
    let sandbox = Sandbox::with("g.dot", r#"digraph { "a*" -> "b c" -> "d\"" -> "a*"; "a*" -> "a*"; e }"#);
    sandbox.ok(&["map", "g.dot", "--fabric=grid:3x3", "-o", "m.json"]);
    sandbox.ok(&["repair", "m.json", "--disable", "pe[1,*]", "-o", "m.json"]);
    sandbox.ok(&["constraints", "m.json", "-o", "k.toml"]);
    sandbox.ok(&["replay", "k.toml", "g.dot", "--fabric=grid:3x3", "--seed=3", "-o", "again.json"]);
    assert_eq!(sandbox.read("m.json"), sandbox.read("again.json"));
}

/// The mapping that a set was cut from is a planted solution of it.
#[test]
fn any_part_of_a_complete_set_is_completed() {
    let random = &mut Random::seed_from_u64(2);
    for (name, fabric) in [("spmv", "small"), ("crc32", "mesh:3x3,temporal=100"), ("gather", "default")] {
        let mut job = job(name, fabric);
        let whole =
            ConstraintSet::parse("k.toml".as_ref(), &built::map(&job.graph, fabric).constraints(Keep::All)).unwrap();
        for share in [0.15, 0.5, 0.9] {
            let dropped = (0..whole.len()).filter(|_| !random.random_bool(share)).map(loom_model::Id::new);
            job.constraints = whole.without(&Vec::from_iter(dropped));
            let settings = Settings::default().with_seed(5).with_effort(Effort::Quick);
            match job.map(&settings, &Silent).unwrap() {
                Mapped::Verified(mapping) => assert_eq!(job.check(&mapping).unwrap().violations, []),
                other => panic!("{name}, {share}: {}", other.mapping(&job.graph, &job.fabric).unwrap_err()),
            }
        }
    }
}

#[test]
fn a_kernel_runs_right_under_every_kind_of_clause() {
    let sandbox = Sandbox::with(
        "k.toml",
        r#"
        place = [{ op = { array = "a" }, on = { region = [[3, 0], [3, 3]] }, kernel = "vecadd" }]
        together = [{ op = ["stream_i", "drain_sum"] }]
        apart = [{ op = { opcode = ["load", "store"] } }]
        route = [{ net = "load_a", use = "link[2,1,N,?]" }, { net = "load_b", avoid = { kind = "tagged" }, max_hops = 3 }]
        disjoint = [{ net = ["load_a", "load_b"] }]
        alone = [{ op = "store_sum" }]
        context = [{ op = "stream_i", row = [2, 3] }]
        port = [{ op = { opcode = "fadd" }, net = "load_a", input = 2 }]
        tag = [{ net = "stream_i", value = 3 }]
        buffer = [{ off = "mem*" }]
        disable = [{ resource = "pe[2,2]" }]
        ii = [{ at_most = 4 }]
        forbid = [{ place = [{ op = { opcode = "fadd" }, on = "pe[3,*]" }] }]
        "#,
    );
    let (source, flags) = (example("vecadd"), ["--fabric=small", "--constraints=k.toml"]);
    sandbox.ok(&[&["map", &source, "-o", "m.json"], &flags[..]].concat());
    sandbox.ok(&["verify", "m.json", "--constraints=k.toml"]);
    let ran = sandbox.ok(&[&["run", &source, "--require-mapped"], &flags[..]].concat());
    assert_eq!(ran.report["matches_native"], true);
}

#[test]
fn the_lighter_of_two_wishes_gives_way() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b -> c }");
    let wish = |op, weight| format!("[[place]]\nop = '{op}'\non = 'pe[0,0]'\nweight = {weight}\n");
    sandbox.write(
        "k.toml",
        wish("a", 2) + &wish("b", 3) + &wish("c", 2) + "[[place]]\nop = 'b'\noff = 'pe[0,0]'\nweight = 2",
    );
    let ran =
        sandbox.ok(&["map", "g.dot", "--fabric=grid:2x2", "--constraints=k.toml"]).saying("k.toml:5, of weight 3");
    assert_eq!(ran.report["unmet"].as_array().unwrap().iter().map(|it| it["weight"].as_u64().unwrap()).sum::<u64>(), 5);
}

#[test]
fn a_soft_expansion_gives_way_and_a_hard_one_does_not() {
    let (sandbox, source) = (Sandbox::new(), example("vecadd"));
    let map = |set: &str| {
        sandbox.write("k.toml", set);
        let tight = "--fabric=mesh:2x1,temporal=0,control_pes=1,memory_ports=2";
        sandbox.loom(&["map", &source, tight, "--constraints=k.toml", "--drop-stale", "--explain=verdict"])
    };
    map("[[expand]]\nop = 'stream_i'\nweight = 3").expect(0, "ok").saying("k.toml:1, of weight 3, is not met");
    map("[[expand]]\nop = 'stream_i'").expect(3, "infeasible");
    map("[[expand]]\nop = 'load_a'").expect(5, "unsupported");
}

#[test]
fn a_limit_on_the_interval_is_met_refuted_or_left_open() {
    let sandbox = Sandbox::new();
    let map = |limit: u32| {
        sandbox.write("k.toml", format!("[[ii]]\nat_most = {limit}"));
        sandbox.loom(&["map", &example("gcd"), "--constraints=k.toml", "--effort=quick", "--certificate=c.json"])
    };
    assert!(map(16).expect(0, "ok").report["ii"].as_f64().unwrap() <= 16.0);
    map(11).expect(4, "incomplete").saying("k.toml:1 is not met");
    map(10).expect(3, "infeasible").saying("needs 11 for the recurrence").saying("drop line 1");
    sandbox.ok(&["verify", "c.json"]);
    sandbox.write("c.json", sandbox.read("c.json").replace("at_most = 10", "at_most = 11"));
    sandbox.loom(&["verify", "c.json"]).expect(1, "failed");
}

#[test]
fn a_set_for_another_graph_says_what_differs() {
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b -> c }");
    sandbox.write("h.dot", "digraph { a -> b -> d }");
    sandbox.ok(&["map", "g.dot", "--fabric=grid:3x3", "-o", "m.json"]);
    sandbox.ok(&["constraints", "m.json", "--keep=placement", "-o", "k.toml"]);
    let replay = ["replay", "k.toml", "h.dot", "--fabric=grid:3x3", "-o", "n.json"];
    sandbox.loom(&replay).expect(2, "invalid").saying("no longer appl").saying("`c`").saying("`d`");
    sandbox.ok(&[&replay[..], &["--drop-stale"]].concat());
    assert_eq!(sandbox.json("n.json")["placement"]["b"], sandbox.json("m.json")["placement"]["b"]);
    sandbox.ok(&["replay", "k.toml", "g.dot", "--fabric=grid:4x4"]).saying("warning");
}

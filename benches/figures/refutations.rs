//! How soon a count gives its verdict and certificate, and how soon the causes and ways out follow.

use std::fs;
use std::path::Path;

use crate::loom;

pub(crate) fn print(scratch: &Path) {
    let chain = String::from_iter((1..37).map(|op| format!("{} {op} 0 1\n", op - 1)));
    let fan_in = String::from_iter((1..=5).map(|producer| format!("{producer} 0 0 1\n")));
    let cases = [("37 ops on 36 PEs", chain, "grid:6x6"), ("five producers, four links", fan_in, "grid:6x6,lanes=1")];
    println!(
        "\nRefutations, in seconds for the whole command\n{:30}{:>10}{:>10}{:>10}",
        "", "verdict", "causes", "all"
    );
    let [graph, proof] = ["graph.edges", "proof.json"].map(|name| scratch.join(name).display().to_string());
    for (name, edges, fabric) in cases {
        fs::write(&graph, edges).expect("the scratch folder takes files");
        let times = ["verdict", "causes", "all"].map(|extent| {
            let arguments = ["map", &graph, "--fabric", fabric, "--certificate", &proof, "--explain", extent];
            let (report, seconds, _) = loom(&arguments, scratch);
            assert_eq!(
                (&report["outcome"], &loom(&["verify", &proof], scratch).0["outcome"]),
                (&"infeasible".into(), &"ok".into())
            );
            format!("{seconds:>10.3}")
        });
        println!("{name:30}{}", times.concat());
    }
}

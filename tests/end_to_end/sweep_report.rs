//! The report of a sweep, driven in headless Chromium by report_driver.js.

use serde_json::{Value, json};

use crate::browser::drive;
use crate::support::Sandbox;
use crate::sweeps::{Row, number, plan};
use crate::view::text;

fn report(sandbox: &Sandbox, steps: &[&[&str]]) -> (Vec<Row>, Vec<Value>) {
    sandbox.ok(&["sweep", "plan.toml", "-o", "out"]);
    (sandbox.table("out/results.csv"), drive(sandbox, "out/report.html", include_str!("report_driver.js"), "", steps))
}

fn points<'a>(rows: impl Iterator<Item = &'a Row>) -> Value {
    rows.map(|row| row["point"].clone()).collect()
}

#[test]
fn the_plot_the_table_and_the_details_show_the_results() {
    let sandbox = Sandbox::with("plan.toml", plan("[axes]\nwidth = [3, 2]\nheight = [2, 3]\nmemory_ports = [0, 2, 4]"));
    let by_cycles: &[&str] = &["click", "#points th:nth-child(6) button"];
    let steps: [&[&str]; 8] = [
        &["look"],
        &["click", "#canvas [data-point='3']"],
        &["hover", "#canvas [data-point='5']"],
        by_cycles,
        by_cycles,
        &["pick", "#filter", "the_front"],
        &["pick", "#y", "3"],
        &["click", "#failures button"],
    ];
    let (rows, seen) = report(&sandbox, &steps);
    let (ok, failed): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row["outcome"] == "ok");
    let (front, others): (Vec<&Row>, Vec<&Row>) = ok.iter().partition(|row| row["pareto"] == "true");
    let drawn = [others, front.clone()].concat();
    assert_eq!(
        [&seen[0]["marks"], &seen[0]["front"], &seen[0]["rug"]],
        [&drawn, &front, &failed].map(|it| points(it.iter().copied())).each_ref()
    );
    let heights =
        Vec::from_iter(seen[0]["heights"].as_array().unwrap().iter().map(|it| -text(it).parse::<f64>().unwrap()));
    for (row, height) in drawn.iter().zip(&heights) {
        assert_eq!(number(row, "cycles").total_cmp(&number(drawn[0], "cycles")), height.total_cmp(&heights[0]));
    }

    assert_eq!(seen[1]["chosen"], json!(["3"]));
    assert!(
        [&*rows[2]["limit"], "Point 3", "spmv ×3", "simulated"].iter().all(|it| text(&seen[1]["details"]).contains(it))
    );
    assert!(text(&seen[2]["tip"]).contains("width 3, height 3, memory_ports 2"));
    for (step, sign) in [(3, 1.0), (4, -1.0)] {
        let mut sorted = ok.clone();
        sorted.sort_by(|a, b| (sign * number(a, "cycles")).total_cmp(&(sign * number(b, "cycles"))));
        assert_eq!(seen[step]["rows"], points(sorted.into_iter().chain(failed.iter().copied())));
    }
    assert_eq!(seen[5]["rows"].as_array().unwrap().len(), front.len());
    assert!(seen[5]["stairs"] == 1 && seen[6]["stairs"] == 0 && seen[6]["heights"] != seen[5]["heights"]);
    assert!(
        text(&seen[7]["failures"]).contains("4 infeasible") && text(&seen[7]["details"]).contains(&failed[0]["reason"])
    );
}

#[test]
fn names_stay_text_even_with_no_result_at_all() {
    const NAME: &str = "</script><img src=x onerror=alert(1)><b>{{data}}";
    let sandbox = Sandbox::with("g.dot", "digraph { a -> b }");
    let edits = format!("'{NAME}' = {{ add = 'tag_bits', count = 0 }}\n__proto__ = {{ add = 'tag_bits', count = 0 }}");
    sandbox.write(
        "plan.toml",
        format!("workloads = [{{ file = 'g.dot', name = '{NAME}' }}]\nfabric = 'grid:1x1'\n[edits]\n{edits}"),
    );
    let (_, seen) = report(&sandbox, &[&["click", "#log"], &["click", "#zoom"]]);
    assert!(
        text(&seen[1]["details"]).contains(&format!("{NAME} 0, __proto__ 0"))
            && text(&seen[1]["failures"]).contains(NAME)
    );
    assert_eq!([&seen[1]["strangers"], &seen[1]["rug"]], [&json!(0), &json!(["1"])]);
}

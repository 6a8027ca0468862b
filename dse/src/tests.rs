//! Sweeps with tools that misbehave at will, or that heed software choices.

use std::fs;
use std::path::Path;

use loom_mapping::{Answer, Effort, Settings, Shortfall};
use loom_model::dataflow::{Node, NodeId, Op, Operand};
use loom_model::{Certificate, ConstraintSet, Dataflow, Elastic, Error, Fabric, Id, Mapping};
use serde_json::Value;

use crate::{Choice, Compiled, Compiler, Executor, Mapper, Miss, Plan, Sweep, Tools, Workload};

/// A bare graph, from the producers of each node.
pub(crate) fn graph(producers: &[Vec<usize>]) -> Dataflow {
    let edge = |&from: &usize| Operand::Edge { from: NodeId::new(from), distance: 0, latency: 1, input: None };
    let nodes = producers
        .iter()
        .enumerate()
        .map(|(at, it)| Node::new(format!("n{at}"), Op::Opaque, it.iter().map(edge).collect()));
    Dataflow { name: "chain".into(), nodes: nodes.collect(), ..Dataflow::default() }
}

/// Two nodes for each unrolled iteration.
struct Chains;

impl Compiler for Chains {
    fn compile(&self, _: &Workload, choices: &[Choice]) -> Result<Compiled<'_>, Error> {
        let length = 2 * choices.first().map_or(1, |it| it.value as usize);
        let producers = Vec::from_iter((0..length).map(|node| Vec::from_iter(node.checked_sub(1))));
        Ok(Compiled { graphs: vec![graph(&producers)], ..Compiled::default() })
    }
}

/// The search, unless its function has another answer.
pub(crate) struct Searcher(pub(crate) fn(&Fabric, &Settings) -> Option<Miss>);

impl Mapper for Searcher {
    fn map(&self, graph: &Dataflow, on: &Fabric, _: &ConstraintSet, settings: &Settings) -> Result<Mapping, Miss> {
        self.0(on, settings).map_or(Ok(()), Err)?;
        let elastic = Elastic::new(graph, on);
        match loom_mapping::map(&elastic, settings, &|_| ()) {
            Answer::Solved(decisions) => Ok(Mapping::new(&elastic, &decisions)),
            Answer::Infeasible { refutation, reason } => {
                Err(Miss::Infeasible { certificate: Certificate::new(&elastic, refutation).into(), reason })
            }
            Answer::Incomplete { why, .. } => Err(Miss::Incomplete(why)),
        }
    }

    fn carry(&self, old: &Mapping, _: &Elastic) -> Mapping {
        old.clone()
    }
}

/// The rows of a sweep over grids of one row.
fn sweep(folder: &Path, axes: &str, mapper: &Searcher, executor: &Executor, retry: Option<Effort>) -> Vec<Value> {
    let plan = folder.join("plan.toml");
    fs::write(&plan, format!("workloads = ['plan.toml']\nfabric = 'grid:1x1'\n[axes]\n{axes}")).unwrap();
    let tools = Tools { compiler: &Chains, mapper, on_progress: &|_| (), on_warning: &|it| panic!("{it}") };
    let sweep = Sweep { plan: &Plan::read(&plan).unwrap(), tools, executor, afresh: true, retry, synthesis: None };
    sweep.run(folder, &|_| String::new()).unwrap();
    let results: Value = serde_json::from_slice(&fs::read(folder.join("results.json")).unwrap()).unwrap();
    results["points"].as_array().unwrap().clone()
}

fn column(rows: &[Value], key: &str) -> String {
    Vec::from_iter(rows.iter().map(|row| row[key].to_string().replace('"', ""))).join(" ")
}

#[test]
fn a_panic_is_a_row_and_is_tried_again_by_the_next_run() {
    let (folder, axes, here) = (tempfile::tempdir().unwrap(), "width = [1, 2, 3]", &Executor::InProcess);
    let faulty = Searcher(|fabric, _| if fabric.name == "grid:2x1" { panic!("out of luck") } else { None });
    let rows = sweep(folder.path(), axes, &faulty, here, None);
    assert_eq!(column(&rows, "outcome"), "infeasible crashed ok");
    assert_eq!(column(&rows, "could_reach_front"), "false true false");
    assert_eq!(rows[1]["reason"], "chain: Loom panicked: out of luck");
    assert_eq!(column(&sweep(folder.path(), axes, &Searcher(|_, _| None), here, None), "pareto"), "false true false");
}

#[test]
fn a_unit_that_kills_its_worker_is_a_row() {
    let folder = tempfile::tempdir().unwrap();
    let loom = folder.path().join("loom");
    let copy = std::process::Command::new("sh")
        .args(["-c", r#"printf '#!/bin/sh\necho \\"started\\"; kill -SEGV $$\n' >"$0"; chmod +x "$0""#])
        .arg(&loom)
        .status();
    assert!(copy.unwrap().success());
    let rows = sweep(
        folder.path(),
        "width = [2, 3]",
        &Searcher(|_, _| None),
        &Executor::Subprocess { loom, threads: 1 },
        None,
    );
    assert_eq!(column(&rows, "outcome"), "crashed crashed");
    assert!(rows[0]["reason"].as_str().unwrap().contains("lost 3 times: signal: 11"), "{}", rows[0]);
}

#[test]
fn only_incomplete_points_that_could_reach_the_front_are_retried_and_the_retry_is_kept() {
    let (folder, axes, here) = (tempfile::tempdir().unwrap(), "width = [2, 3, 4]", &Executor::InProcess);
    let lazy = &Searcher(|fabric, settings| {
        (fabric.name != "grid:3x1" && settings.effort < Effort::Thorough)
            .then_some(Miss::Incomplete(Shortfall::OutOfWork))
    });
    let rows = sweep(folder.path(), axes, lazy, here, None);
    assert_eq!(column(&rows, "outcome"), "incomplete ok incomplete");
    assert_eq!(column(&rows, "could_reach_front"), "true false false");
    assert_eq!(rows[0]["figures"]["cycles"]["basis"], "bounded");
    for retry in [Some(Effort::Thorough), None] {
        assert_eq!(column(&sweep(folder.path(), axes, lazy, here, retry), "outcome"), "ok ok incomplete");
    }
}

#[test]
fn a_plan_of_more_effort_leaves_no_trace_in_the_results_of_another() {
    let (folder, here) = (tempfile::tempdir().unwrap(), &Executor::InProcess);
    let lazy = &Searcher(|_, it| (it.effort < Effort::Thorough).then_some(Miss::Incomplete(Shortfall::OutOfWork)));
    let outcome = |rest| column(&sweep(folder.path(), rest, lazy, here, None), "outcome");
    assert_eq!(outcome("width = [2]\n[search]\neffort = 'thorough'"), "ok");
    assert_eq!(outcome("width = [2]"), "incomplete");
}

#[test]
fn software_choices_reach_the_compiler() {
    let (folder, axes) = (tempfile::tempdir().unwrap(), "width = [2, 4]\nunroll.chain = [1, 2]");
    let rows = sweep(folder.path(), axes, &Searcher(|_, _| None), &Executor::InProcess, None);
    assert_eq!(column(&rows, "outcome"), "ok infeasible ok ok");
}

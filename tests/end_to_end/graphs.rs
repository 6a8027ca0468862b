//! The readers of bare graphs.

use loom::{Options, Silent};
use loom_model::dataflow::Operand;

use crate::support::Sandbox;

/// Each node as `name:label<-producer/distance,...`.
fn read(name: &str, content: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::with(name, content);
    let graph = loom::read_graph(&[sandbox.path(name)], &Options::default(), &Silent).unwrap();
    let edge = |operand: &Operand| match *operand {
        Operand::Edge { from, distance, .. } => format!("{}/{distance}", graph.nodes[from].name),
        _ => panic!("a bare graph has only edges"),
    };
    let nodes = graph.nodes.iter().map(|node| {
        format!(
            "{}:{}<-{}",
            node.name,
            node.label.as_deref().unwrap_or(""),
            Vec::from_iter(node.operands.iter().map(edge)).join(",")
        )
    });
    Vec::from_iter(nodes).join(" ")
}

#[test]
fn dot_has_chains_subgraphs_ports_defaults_and_comments() {
    let text = r#"/* one */ strict DiGraph "g" { // two
        # three
        rankdir = LR; graph [label="x"]; node [label=add]
        a -> b:out:n -> { c; "d \"e\"" } [distance=1][color=red]
        subgraph cluster { node [opcode=mul]; edge [distance=2]; -1.5 -> "a" + "" }
        c [label=<<b>shown</b>>, opcode=ld]; c [label=ignored]; größe
    }"#;
    assert_eq!(read("g.dot", text), r#"a:add<--1.5/2 b:add<-a/1 c:ld<-b/1 d "e":add<-b/1 -1.5:mul<- größe:add<-"#);
}

#[test]
fn morpher_files_are_read_although_they_are_not_well_formed() {
    let text = r#"<MutexBB></MutexBB><DFG count="3">
        <Node idx="4" ALAP="0"BB="entry"CONST="1"><OP>LOAD</OP><Outputs>
          <Output idx="7" nextiter="1" type="I1"/><Output idx="9" nextiter="0" type="PS"/></Outputs></Node>
        <Node idx="7"><OP>ADD</OP><Inputs><Input idx="4"/></Inputs></Node>
        <Node idx="9"><OP>STORE</OP></Node>
        <Node idx="7"><OP>SUB</OP><Outputs><Output idx="9" nextiter="0" type="I2"/></Outputs></Node></DFG>"#;
    assert_eq!(read("g.xml", text), "4:LOAD<- 7:ADD<-4/1 9:STORE<-7/0");
    Sandbox::with("g.xml", text)
        .ok(&["map", "g.xml", "--fabric", "grid:2x2"])
        .saying("warning: g.xml:6:9: two nodes have idx 7");
}

#[test]
fn text_may_have_any_line_ending_and_byte_order_mark() {
    let text = "# a comment\nproducer consumer distance latency\n\n0\t1 0 1\n 1 2 3 1 # another\n";
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for content in
        [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), text.replace('\n', "\r").into(), utf16]
    {
        assert_eq!(read("g.edges", content), "0:<- 1:<-0/0 2:<-1/3");
    }
}

#[test]
fn a_recurrence_sets_the_interval() {
    let sandbox = Sandbox::with("g.edges", "0 1 0 3\n1 0 2 2\n");
    let report = sandbox.ok(&["map", "g.edges", "--fabric", "grid:2x1"]).report;
    assert_eq!((report["ii_bound"].as_f64(), report["ii"].as_f64()), (Some(2.5), Some(3.5)));
}

#[test]
fn strict_merges_edges_and_a_subgraph_may_be_reopened() {
    let edges = "{ a -> b; a -> b; b -> a [distance=1]; b -> a [distance=2]; b -> a }";
    assert_eq!(read("g.dot", format!("strict digraph {edges}")), "a:<-b/2 b:<-a/0");
    let text = "digraph { subgraph s { node [label=x] a } subgraph s { b } subgraph t { subgraph s { c } } subgraph s {} -> d }";
    assert_eq!(read("g.dot", text), "a:x<- b:x<- c:<- d:<-a/0,b/0");
}

#[test]
fn defaults_and_unset_values_are_those_of_graphviz() {
    let reopened = "digraph { subgraph s { a } node [opcode=mul] edge [distance=1] subgraph s { b; b -> a } }";
    assert_eq!(read("g.dot", reopened), "a:<-b/1 b:mul<-");
    let saved = r#"digraph { node [label="\N", opcode=mul]; edge [distance=1]
        a [opcode=""]; b [label=load, opcode=""]; a -> b [distance=""]; c; { a b } [label=x] }"#;
    assert_eq!(read("g.dot", saved), "a:<- b:load<-a/0 c:mul<-");
    assert_eq!(read("g.edges", "0 01 0 1\n1 2 0 1"), read("g.edges", "0 1 0 1\n1 2 0 1"));
}

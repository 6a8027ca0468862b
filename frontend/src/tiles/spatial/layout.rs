//! A mapping as a layout. It says all that the mapping's constraint set does.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;
use loom_model::problem::{NetId, TaskId};
use loom_model::tiles::Role;
use loom_model::{Elastic, Error, Id, Keep, Mapping, Solution, free_name};
use loom_syntax::embedded::ALL;
use loom_syntax::escape;
use toml::{Table, Value as Toml};

use super::{NODE, OTHER_CLAUSES, OWN_DEVICE, QUEUE, is_vertex, resources};
use crate::tiles::text::{indent_at, scan};

struct Writer<'a> {
    elastic: Elastic<'a>,
    solution: Solution,
    /// The clauses that are neither `place` nor `route`.
    others: Table,
    /// The nets that the constraint set routes, with their links.
    routes: HashMap<String, Vec<String>>,
    lines: Vec<String>,
}

/// A file of its own, with a node for each op and a queue for each net.
pub fn print_layout(mapping: &Mapping, keep: Keep) -> String {
    let (mut writer, queue, mut taken) = (Writer::new(mapping, keep), format!("{QUEUE}<none>"), HashSet::new());
    let mut value = |name: &str| {
        let plain = format!("v{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        let plain =
            plain.strip_prefix('v').filter(|it| it.starts_with(|it: char| it.is_ascii_alphabetic())).unwrap_or(&plain);
        format!("%{}", free_name(plain, "_", |it| taken.insert(it.clone())))
    };
    let problem = writer.elastic.problem.clone();
    let (nodes, queues) =
        (problem.tasks.map(|it| value(&it.name)), problem.nets.map(|it| value(&format!("{}_q", it.name))));
    let mut text = String::new();
    for (id, net) in problem.nets.entries() {
        text += &format!("{} = spatial.queue<1>() {{name = {}}} : {queue}\n", queues[id], escape(&net.name));
        writer.route(id, None, &format!("{} : {NODE}", nodes[net.source.task]), &format!("{} : {queue}", queues[id]));
        for task in IndexSet::<_>::from_iter(net.sinks.iter().map(|sink| sink.task)) {
            writer.route(id, Some(task), &format!("{} : {queue}", queues[id]), &format!("{} : {NODE}", nodes[task]));
        }
    }
    let (routes, mut functions) = (std::mem::take(&mut writer.lines), BTreeMap::new());
    for (id, task) in problem.tasks.entries() {
        let own = problem
            .nets
            .entries()
            .filter(|(_, net)| net.tasks().any(|it| it == id))
            .map(|(net, _)| queues[net].as_str());
        let own = Vec::from_iter(own);
        let (count, types) =
            (own.len(), functions.entry(own.len()).or_insert(vec![queue.as_str(); own.len()].join(", ")));
        let (own, name) = (own.join(", "), escape(&task.name));
        text += &format!("{} = spatial.node @op{count}({own}) {{name = {name}}} : ({types}) -> {NODE}\n", nodes[id]);
        writer.place(id, &format!("{} : {NODE}", nodes[id]));
    }
    writer.lines.extend(routes);
    let functions =
        String::from_iter(functions.iter().map(|(count, types)| format!("func.func private @op{count}({types})\n")));
    format!("{functions}{text}{} {{loom.graph = {}}}\n", writer.platform(""), escape(&mapping.graph.name))
}

/// The text of a mapping's own `spatial` program, with this layout in the place of any other.
pub fn with_layout(path: &Path, text: &str, mapping: &Mapping) -> Result<String, Error> {
    let found = scan(path, text, ALL)?;
    let vertices = Vec::from_iter(found.iter().filter(|op| is_vertex(&op.name)));
    let mut writer = Writer::new(mapping, Keep::All);
    // The program is in the same file, whatever that is called.
    writer.others.remove("made_for");
    let problem = writer.elastic.problem.clone();
    let vertex = |task: TaskId| {
        let result = vertices.get(task.index()).and_then(|op| op.results.first()).filter(|it| !it.name.is_empty());
        let unnamed =
            || Error::unsupported(format!("`{}` has no value for a layout to name", problem.tasks[task].name));
        result.map(|result| format!("{result} : {}", result.ty)).ok_or_else(unnamed)
    };
    for task in problem.tasks.ids() {
        writer.place(task, &vertex(task)?);
    }
    for (id, net) in problem.nets.entries() {
        for sink in &net.sinks {
            writer.route(id, Some(sink.task), &vertex(net.source.task)?, &vertex(sink.task)?);
        }
    }
    let mut old = Vec::from_iter(found.iter().filter(|op| op.name == "layout.platform").map(|op| op.at..op.end));
    let after_all =
        vertices.last().map_or(text.len(), |op| text[op.end..].find('\n').map_or(text.len(), |at| op.end + at));
    let (span, mut text) = (old.pop(), text.to_owned());
    let indent = indent_at(&text, span.as_ref().map_or(after_all, |it| it.start)).to_owned();
    let gap = if span.is_some() { String::new() } else { format!("\n{indent}") };
    text.replace_range(span.unwrap_or(after_all..after_all), &(gap + &writer.platform(&indent)));
    old.into_iter().rev().for_each(|span| text.replace_range(span, ""));
    Ok(text)
}

impl<'a> Writer<'a> {
    fn new(mapping: &'a Mapping, keep: Keep) -> Self {
        let (elastic, decisions) = mapping.decisions();
        let mut others: Table = mapping.constraints(keep).parse().expect("an exported set is TOML");
        let routes = others
            .remove("place")
            .and(others.remove("route"))
            .and_then(|it| it.as_array().cloned())
            .unwrap_or_default();
        let routes = routes
            .into_iter()
            .filter_map(|it| Some((it.get("net")?.as_str()?.into(), it.get("links")?.clone().try_into().ok()?)));
        Self { elastic, solution: decisions.solution, others, routes: routes.collect(), lines: Vec::new() }
    }

    fn place(&mut self, task: TaskId, vertex: &str) {
        let (Self { elastic, solution, .. }, Some(site)) = (&*self, self.solution.placement[task]) else { return };
        let role = elastic.graph.design.as_ref().map(|it| it.actors[Id::new(task.index())].role);
        let number = solution.placement.iter().take(task.index()).filter(|it| **it == Some(site)).count();
        let slot = match role {
            None | Some(Role::Tile(_)) => elastic.problem.sites[site].name.clone(),
            Some(role) => resources::of_slot(elastic.tile(site), (role != Role::Core).then_some(number)),
        };
        self.lines.push(format!("layout.place<{}>({vertex})", escape(&slot)));
    }

    /// The wires are those on the way to `sink`. The first sink also gets any that lead to none.
    fn route(&mut self, id: NetId, sink: Option<TaskId>, from: &str, to: &str) {
        let (problem, net) = (&self.elastic.problem, &self.elastic.problem.nets[id]);
        let Some(links) = self.routes.get(&net.name) else { return };
        let way = |task| {
            net.sinks.iter().filter(move |it| it.task == task).flat_map(|&it| self.solution.way_to(problem, id, it))
        };
        let served = HashSet::<_>::from_iter(net.sinks.iter().flat_map(|it| way(it.task)).map(|hop| hop.resource));
        let is_first = sink.is_some() && sink == net.sinks.first().map(|it| it.task);
        let stray = self.solution.routes[id].iter().copied().filter(|hop| is_first && !served.contains(&hop.resource));
        let own = IndexSet::<_>::from_iter(sink.into_iter().flat_map(way).chain(stray).map(|hop| hop.resource));
        let wires = own.into_iter().filter(|&it| links.contains(&problem.resources[it].name)).map(|resource| {
            escape(
                &self
                    .elastic
                    .piece(resource)
                    .map_or_else(|| problem.resources[resource].name.clone(), resources::of_wire),
            )
        });
        self.lines.push(format!("layout.route<[{}]>({from} -> {to})", Vec::from_iter(wires).join(", ")));
    }

    fn platform(&self, indent: &str) -> String {
        let others = self.others.iter().map(|(key, value)| match value.as_array() {
            Some(clauses) => {
                let clauses = Vec::from_iter(clauses.iter().map(|it| format!("\n{indent}      {}", attribute(it))));
                format!("\n{indent}    {key} = [{}]", clauses.join(","))
            }
            None => format!("\n{indent}    {key} = {}", attribute(value)),
        });
        let body = String::from_iter(self.lines.iter().map(|line| format!("\n{indent}    {line}")));
        let (name, others) = (escape(&self.elastic.fabric.name), Vec::from_iter(others).join(","));
        let device =
            format!("layout.device<\"{OWN_DEVICE}\"> {{{body}\n{indent}  }} {{{OTHER_CLAUSES} = {{{others}}}}}");
        format!("layout.platform<{name}> {{\n{indent}  {device}\n{indent}}}")
    }
}

fn attribute(value: &Toml) -> String {
    match value {
        Toml::String(text) => escape(text),
        Toml::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(attribute)).join(", ")),
        Toml::Table(entries) => {
            // MLIR has no empty key. It can only be an op of `made_for`, which demands nothing.
            let entries = entries.iter().filter(|(name, _)| !name.is_empty());
            let key = |key: &String| {
                if key.chars().all(|it| it.is_ascii_lowercase() || it == '_') { key.clone() } else { escape(key) }
            };
            format!(
                "{{{}}}",
                Vec::from_iter(entries.map(|(name, it)| format!("{} = {}", key(name), attribute(it)))).join(", ")
            )
        }
        number => number.to_string(),
    }
}

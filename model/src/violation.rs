//! The ways in which a mapping can be illegal.

/// A broken rule, in the user's names.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Violation {
    #[error("`{name}` is not {expected}")]
    UnknownName { name: String, expected: &'static str },
    #[error("`{task}` is not placed")]
    Unplaced { task: String },
    #[error("`{task}` is on {site}, which cannot run it")]
    WrongSite { task: String, site: String },
    #[error("{site} has room for {capacity}, and holds {}", list(tasks))]
    SiteOverfull { site: String, capacity: u32, tasks: Vec<String> },
    #[error("the route of `{net}` does not reach `{sink}`")]
    SinkUnreached { net: String, sink: String },
    #[error("{resource} is in the route of `{net}`, and is not connected to its source")]
    Detached { net: String, resource: String },
    #[error("{resource} is in the route of `{net}`, and leads to none of its sinks")]
    DeadEnd { net: String, resource: String },
    #[error("{resource} takes `{net}` to {junction}, where it already is")]
    Reconverges { net: String, resource: String, junction: String },
    #[error("`{net}` leaves {junction} in several ways, and there is one for each result")]
    CannotFork { net: String, junction: String },
    #[error("{resource} has room for {capacity}, and carries {}", list(nets))]
    ResourceOverfull { resource: String, capacity: u32, nets: Vec<String> },
    #[error("the tag of `{net}` on {resource} is missing, or is not one that it carries")]
    BadTag { net: String, resource: String },
    #[error("{} share tag {tag} on {resource}", list(nets))]
    TagClash { resource: String, tag: u32, nets: Vec<String> },
    #[error("the tag of `{net}` changes at {junction}")]
    TagChanges { net: String, junction: String },
    #[error("{table} has {rows} rows, and routes {tags} different tags")]
    TableOverfull { table: String, rows: u32, tags: usize },
    #[error("{resource} has {bits} bits, and takes `{net}` to `{sink}`, which needs {needed}")]
    TooNarrow { net: String, sink: String, resource: String, bits: u32, needed: u32 },
    #[error("{} cannot be fused: {cause}", list(tasks))]
    BadFusion { tasks: Vec<String>, cause: &'static str },
    #[error("{site} has one configuration for each unit, and too few units for {}", list(tasks))]
    UnitClash { site: String, tasks: Vec<String> },
    #[error("the context of `{task}` is missing, taken, or not one of the {rows} rows of {site}")]
    BadContext { task: String, site: String, rows: u32 },
    #[error("`{task}` is on {site}, which does not reach {memory}")]
    MemoryUnreached { task: String, site: String, memory: String },
    #[error("{memory} has {bytes} bytes, and holds {}", list(arrays))]
    MemoryOverfull { memory: String, bytes: u64, arrays: Vec<String> },
    #[error("`{net}` cannot enter the PE of `{task}` by input {input}")]
    BadPort { task: String, net: String, input: u32 },
    #[error("`ii` is missing, or is not from 1 to the fabric's {contexts} contexts")]
    BadInterval { contexts: u32 },
    #[error("`{task}` has no cycle in the schedule")]
    Unscheduled { task: String },
    #[error("{} share slot {slot} of {site}", list(tasks))]
    SlotTaken { site: String, slot: u32, tasks: Vec<String> },
    #[error("`{task}` overwrites `{net}` on {site} before it is read")]
    Overwritten { net: String, site: String, task: String },
    #[error("`{sink}` reads `{net}` at age {age}, and nothing brings it there then")]
    Mistimed { net: String, sink: String, age: i64 },
    #[error("`{later}` does not fire after `{earlier}` at distance {lag}")]
    OutOfOrder { earlier: String, later: String, lag: u32 },
    #[error("{resource} takes `{net}` beyond the {links} links that it can cross in a cycle")]
    TooFar { net: String, resource: String, links: u32 },
    #[error("{} share slot {slot} of {resource}", list(nets))]
    Collision { resource: String, slot: u32, nets: Vec<String> },
    #[error("the ages of `{net}` on {resource} are missing, or it is not in the route")]
    BadAge { net: String, resource: String },
    #[error("when the schedule is played back, `{sink}` receives {received} in place of `{net}` at distance {lag}")]
    WrongValue { net: String, sink: String, lag: u32, received: String },
    #[error("{switch} {fault}")]
    BadSwitch { switch: String, fault: String },
    #[error("{net} {fault}")]
    Misrouted { net: String, fault: String },
    #[error("the cores of `{herd}` do not form its rectangle")]
    Scattered { herd: String },
    #[error("{tile} has {room} {what}, and {} need {needed}", list(tasks))]
    TileOverfull { tile: String, what: String, needed: u64, room: u64, tasks: Vec<String> },
    #[error("{resource} is disabled, and {state}")]
    Disabled { resource: String, state: String },
    #[error("{clause} is not met: {state}")]
    Constraint { clause: String, state: String },
    #[error("{0}")]
    Deadlock(String),
}

impl Violation {
    /// The name of the rule, such as `sink-unreached`.
    pub fn rule(&self) -> &'static str {
        self.into()
    }
}

fn list(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
}

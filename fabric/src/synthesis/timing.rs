//! The longest path of a fabric, from those of its parts. A whole netlist of millions of cells is never loaded.
//!
//! Ports that differ only in their numbers, as `in0_valid` and `in3_valid` do, are one *bundle*, and each is taken to be
//! as late as the latest. So the period is never less than a flat analysis would give.

use std::collections::{BTreeMap, HashMap};

use crate::rtl::module::Module;

const REGISTERS: &str = "registers";
/// These reach everything. Layout builds trees for them, and they are left out.
const GLOBALS: [&str; 4] = ["clk", "clear", "reset_n", "settings_"];

/// The nanoseconds from one bundle to another, for each pair that a path joins.
pub(super) type Paths = BTreeMap<(String, String), f64>;

/// An instance of the top module, and one of its bundles.
type Point<'a> = (usize, &'a str);

/// Nanoseconds, and the instances on the way.
type Arrival = (f64, Vec<usize>);

fn bundle(port: &str) -> Option<String> {
    (!GLOBALS.iter().any(|it| port.starts_with(it))).then(|| port.replace(|c: char| c.is_ascii_digit(), ""))
}

/// The script for a part whose netlist is made of `units`, the last of which is its own.
pub(super) fn script(module: &Module, units: &[&str]) -> String {
    let [inputs, outputs] = [true, false].map(|is_input| {
        let mut bundles = BTreeMap::<String, Vec<&str>>::new();
        for port in module.ports.iter().filter(|port| port.is_input == is_input) {
            bundle(&port.name).into_iter().for_each(|bundle| bundles.entry(bundle).or_default().push(&port.name));
        }
        String::from_iter(bundles.iter().map(|(bundle, ports)| format!("\n  {bundle} {{{}}}", ports.join(" "))))
    });
    let is_clocked = module.ports.iter().any(|port| port.name == "clk");
    let text = include_str!("../../synthesis/part.tcl")
        .replace("@UNITS@", &units.join(" "))
        .replace("@UNIT@", units[units.len() - 1]);
    text.replace("@INPUTS@", &inputs)
        .replace("@OUTPUTS@", &outputs)
        .replace("@IS_CLOCKED@", &u8::from(is_clocked).to_string())
}

pub(super) fn read_paths(log: &str) -> Paths {
    let path = |line: &str| match Vec::from_iter(line.split(' '))[..] {
        ["path", from, to, delay] => Some(((from.into(), to.into()), delay.parse().ok()?)),
        _ => None,
    };
    log.lines().filter_map(path).collect()
}

pub(super) struct Longest {
    pub(super) nanoseconds: f64,
    /// The instances that it passes.
    pub(super) instances: Vec<usize>,
    /// Whether some ring of wires has no register. It was cut where it was met.
    pub(super) has_rings: bool,
}

struct Search<'a> {
    paths: Vec<&'a Paths>,
    /// The bundles that drive each bundle of inputs.
    drivers: HashMap<(usize, String), Vec<(usize, String)>>,
    /// None while it is being worked out.
    known: HashMap<(usize, String), Option<Arrival>>,
    has_rings: bool,
}

/// `parts` gives the module and the paths of each of the top module's instances, by its module's name.
pub(super) fn longest(top: &Module, parts: &HashMap<&str, (&Module, &Paths)>) -> Longest {
    let (mut sources, mut sinks) = (HashMap::new(), Vec::new());
    for (number, instance) in top.instances().enumerate() {
        for (port, (_, signal)) in parts[&instance.of.module[..]].0.ports.iter().zip(&instance.connections) {
            for (net, bundle) in signal.nets().filter_map(|net| Some((net, bundle(&port.name)?))) {
                if port.is_input {
                    sinks.push((net, (number, bundle)))
                } else {
                    _ = sources.insert(net, (number, bundle))
                }
            }
        }
    }
    let paths = top.instances().map(|it| parts[&it.of.module[..]].1).collect();
    let mut search = Search { paths, drivers: HashMap::new(), known: HashMap::new(), has_rings: false };
    sinks.into_iter().for_each(|(net, sink)| search.drivers.entry(sink).or_default().extend(sources.get(net).cloned()));
    let ends = Vec::from_iter(
        search.paths.iter().enumerate().flat_map(|(number, paths)| paths.keys().map(move |it| (number, &it.1[..]))),
    );
    let (nanoseconds, instances) = latest(ends.into_iter().map(|end| search.arrival(end)));
    Longest { nanoseconds, instances, has_rings: search.has_rings }
}

fn latest(arrivals: impl Iterator<Item = Arrival>) -> Arrival {
    arrivals.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

impl Search<'_> {
    /// At a bundle of outputs, or at the instance's registers.
    fn arrival(&mut self, (instance, end): Point) -> Arrival {
        let key = (instance, end.to_string());
        if let Some(known) = self.known.get(&key) {
            self.has_rings |= known.is_none();
            return known.clone().unwrap_or_default();
        }
        self.known.insert(key.clone(), None);
        let paths = self.paths[instance];
        let through = |((from, _), delay): (&(String, String), &f64)| {
            let drivers =
                self.drivers.get(&(instance, from.clone())).filter(|_| from != REGISTERS).cloned().unwrap_or_default();
            let (before, passed) = latest(drivers.iter().map(|(driver, bundle)| self.arrival((*driver, bundle))));
            (before + delay, [passed, vec![instance]].concat())
        };
        let arrival = latest(paths.iter().filter(|((_, to), _)| to == end).map(through));
        self.known.insert(key, Some(arrival.clone()));
        arrival
    }
}

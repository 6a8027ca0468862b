//! A generated module: ports, wires, instances, and one-line assignments. Behaviour is in the library's files.

use std::fmt::{Display, Write};

use super::signal::Signal;

const LINE: usize = 120;

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) purpose: String,
    pub(crate) ports: Vec<Port>,
    wires: Vec<Signal>,
    items: Vec<Item>,
    ignored: Vec<Signal>,
}

#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub(crate) name: String,
    pub(crate) bits: u32,
    pub(crate) is_input: bool,
}

#[derive(Clone, Debug)]
enum Item {
    Heading(String),
    Assignment(Signal, String),
    Instance(Instance),
}

/// A module with values for its parameters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant {
    pub(crate) module: String,
    pub(crate) parameters: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub(crate) of: Variant,
    pub(crate) name: String,
    pub(crate) connections: Vec<(String, Signal)>,
}

impl Instance {
    pub(crate) fn new(module: &str, name: impl Into<String>) -> Self {
        Self {
            of: Variant { module: module.into(), parameters: Vec::new() },
            name: name.into(),
            connections: Vec::new(),
        }
    }

    /// One with the ports `clk` and `clear`.
    pub(crate) fn clocked(module: &str, name: impl Into<String>) -> Self {
        Self::new(module, name).ports([("clk", &Signal::net("clk", 1)), ("clear", &Signal::net("clear", 1))])
    }

    pub(crate) fn parameters<V: Display>(mut self, values: impl IntoIterator<Item = (&'static str, V)>) -> Self {
        self.of.parameters.extend(values.into_iter().map(|(name, value)| (name, value.to_string())));
        self
    }

    pub(crate) fn ports<'s>(mut self, signals: impl IntoIterator<Item = (&'s str, &'s Signal)>) -> Self {
        self.connections.extend(signals.into_iter().map(|(port, signal)| (port.to_string(), signal.clone())));
        self
    }
}

impl Module {
    pub(crate) fn port(&mut self, name: impl Into<String>, bits: u32, is_input: bool) -> Signal {
        let name = name.into();
        self.ports.push(Port { name: name.clone(), bits, is_input });
        Signal::net(name, bits)
    }

    pub(crate) fn input(&mut self, name: impl Into<String>, bits: u32) -> Signal {
        self.port(name, bits, true)
    }

    pub(crate) fn output(&mut self, name: impl Into<String>, bits: u32) -> Signal {
        self.port(name, bits, false)
    }

    pub(crate) fn wire(&mut self, name: impl Into<String>, bits: u32) -> Signal {
        self.wires.push(Signal::net(name, bits));
        self.wires[self.wires.len() - 1].clone()
    }

    /// A wire for each suffix, each of its own width.
    pub(crate) fn wires<const N: usize>(&mut self, stem: &str, suffixes: [(&str, u32); N]) -> [Signal; N] {
        suffixes.map(|(suffix, bits)| self.wire(format!("{stem}_{suffix}"), bits))
    }

    pub(crate) fn assign(&mut self, signal: &Signal, value: impl Display) {
        self.items.push(Item::Assignment(signal.clone(), value.to_string()));
    }

    /// A new wire with this value.
    pub(crate) fn define(&mut self, name: impl Into<String>, bits: u32, value: impl Display) -> Signal {
        let wire = self.wire(name, bits);
        self.assign(&wire, value);
        wire
    }

    pub(crate) fn add(&mut self, instance: Instance) {
        self.items.push(Item::Instance(instance));
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) {
        self.items.push(Item::Heading(text.into()));
    }

    /// Tells linters that nothing need read it.
    pub(crate) fn ignore(&mut self, signal: &Signal) {
        self.ignored.push(signal.clone());
    }

    /// Puts `clk` and `clear` first among its ports, if its instances use them.
    pub(crate) fn add_clock_ports(&mut self) {
        for name in ["clear", "clk"] {
            if self.instances().flat_map(|it| &it.connections).any(|(port, _)| port == name) {
                self.ports.insert(0, Port { name: name.into(), bits: 1, is_input: true });
            }
        }
    }

    pub(crate) fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.items.iter().filter_map(|item| if let Item::Instance(it) = item { Some(it) } else { None })
    }

    pub(crate) fn text(&self) -> String {
        let with_parameters = |Variant { module, parameters }: &Variant| match &parameters[..] {
            [] => module.clone(),
            _ => format!("{module} #({})", listed(parameters.iter().map(|(name, value)| format!(".{name}({value})")))),
        };
        format!("// {}\n{}", self.purpose, self.text_as(&self.name, &with_parameters))
    }

    /// Under another name, and with what `spell` makes of each variant that it instantiates.
    pub(crate) fn text_as(&self, name: &str, spell: &dyn Fn(&Variant) -> String) -> String {
        let range = |bits: u32| if bits == 1 { String::new() } else { format!("[{}:0] ", bits - 1) };
        let port = |it: &Port| {
            format!("    {} logic {}{}", if it.is_input { "input " } else { "output" }, range(it.bits), it.name)
        };
        let mut text = format!("module {name} (\n{}\n);\n", Vec::from_iter(self.ports.iter().map(port)).join(",\n"));
        for wires in self.wires.chunk_by(|a, b| a.bits() == b.bits()) {
            statement(&mut text, &format!("logic {}{};", range(wires[0].bits()), listed(wires)));
        }
        text.push('\n');
        for item in &self.items {
            match item {
                Item::Heading(heading) => _ = writeln!(text, "\n  // {heading}"),
                Item::Assignment(signal, value) => statement(&mut text, &format!("assign {signal} = {value};")),
                Item::Instance(Instance { of, name, connections }) => {
                    let ports = listed(connections.iter().map(|(port, signal)| format!(".{port}({signal})")));
                    statement(&mut text, &format!("{} u_{name} ({ports});", spell(of)));
                }
            }
        }
        if let ignored @ 1.. = Signal::join(&self.ignored).bits() {
            statement(&mut text, &format!("wire {}unused = {};", range(ignored), Signal::join(&self.ignored)));
        }
        text + "endmodule\n"
    }
}

fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// Adds a statement, over as many lines as it needs.
fn statement(text: &mut String, statement: &str) {
    let mut column = 1;
    text.push(' ');
    for (index, word) in statement.split(' ').enumerate() {
        if index > 0 && column + word.len() >= LINE {
            text.push_str("\n     ");
            column = 5;
        }
        text.extend([" ", word]);
        column += 1 + word.len();
    }
    text.push('\n');
}

/// A user's name as an identifier. Different names may give the same one.
pub(crate) fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut joined = Vec::from_iter(words).join("_").to_ascii_lowercase();
    joined.truncate(48);
    match joined.trim_end_matches('_') {
        // The names of instances begin with `u_`, and those of wires with an identifier.
        stem if stem.starts_with(|c: char| c.is_ascii_alphabetic()) && stem.split('_').next() != Some("u") => {
            stem.into()
        }
        stem => format!("c{stem}"),
    }
}

/// A user's name in a comment, where it can end neither the line nor the comment.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.escape_default().to_string().replace("*/", "*\\/"))
}

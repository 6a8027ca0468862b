//! Tokens with several readers. Each reader takes a token when it can, and the token leaves once all have.

use std::collections::BTreeMap;

use super::Draft;
use crate::rtl::module::Instance;
use crate::rtl::signal::{Signal, any_of};

#[derive(Default)]
pub(super) struct Forks {
    sources: Vec<Source>,
    /// Readers that choose among the same sources share their wires.
    groups: BTreeMap<(Vec<usize>, u32), Group>,
}

pub(super) struct Source {
    /// As a choice of its readers.
    pub(super) name: String,
    pub(super) valid: Signal,
    pub(super) token: Signal,
    pub(super) leaves: Signal,
    /// If it has readers elsewhere too, it decides when it leaves, and is only told whether these hold it.
    pub(super) is_held: Option<Signal>,
}

struct Group {
    name: String,
    shows: Signal,
    tokens: Signal,
    leaves: Signal,
    /// For each reader, an expression for the sources that it still needs after this cycle.
    held: Vec<String>,
}

/// What a reader sees.
pub(super) struct Reading {
    pub(super) valid: Signal,
    pub(super) token: Signal,
    /// For each of its sources, whether it has yet to take from that.
    pub(super) awaited: Signal,
    /// Its setting.
    pub(super) source: Signal,
}

impl Forks {
    pub(super) fn add(&mut self, name: String, [valid, token, leaves]: [&Signal; 3]) -> usize {
        self.add_source(Source {
            name,
            valid: valid.clone(),
            token: token.clone(),
            leaves: leaves.clone(),
            is_held: None,
        })
    }

    pub(super) fn add_source(&mut self, source: Source) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }

    /// A reader that is set to one of `sources`.
    pub(super) fn branch(
        &mut self,
        draft: &mut Draft,
        name: &str,
        sources: &[usize],
        bits: u32,
        ready: &Signal,
    ) -> Reading {
        self.read(draft, Instance::clocked("loom_branch", name), name, (sources, bits), ready)
    }

    /// The same, or else to a literal.
    pub(super) fn operand(
        &mut self,
        draft: &mut Draft,
        name: &str,
        sources: &[usize],
        bits: u32,
        ready: &Signal,
    ) -> Reading {
        let literal = draft.setting(&format!("{name}_literal"), bits);
        if sources.is_empty() {
            return Reading {
                valid: Signal::ones(1),
                token: literal,
                awaited: Signal::default(),
                source: Signal::default(),
            };
        }
        let is_literal = draft.setting(&format!("{name}_is_literal"), 1);
        let operand =
            Instance::clocked("loom_operand", name).ports([("is_literal", &is_literal), ("literal", &literal)]);
        self.read(draft, operand, name, (sources, bits), ready)
    }

    fn read(
        &mut self,
        draft: &mut Draft,
        reader: Instance,
        name: &str,
        (from, bits): (&[usize], u32),
        ready: &Signal,
    ) -> Reading {
        let (sources, count, number) =
            (|| from.iter().map(|&it| &self.sources[it]), from.len() as u32, self.groups.len());
        let source = draft.options(&format!("{name}_source"), 1, sources().map(|it| it.name.clone()));
        let module = &mut draft.module;
        let group = self.groups.entry((from.into(), bits)).or_insert_with(|| {
            let name = format!("fork{number}");
            let mut gather = |what: &str, all: Signal| module.define(format!("{name}_{what}"), all.bits(), all);
            let shows = gather("shows", Signal::join(sources().map(|it| &it.valid)));
            let tokens = gather("tokens", Signal::join(sources().map(|it| it.token.fit(bits))));
            let leaves = gather("leaves", Signal::join(sources().map(|it| &it.leaves)));
            Group { name, shows, tokens, leaves, held: Vec::new() }
        });
        let [awaited, valid, token] = module.wires(name, [("awaited", count), ("present", 1), ("token", bits)]);
        let reader = reader.parameters([("SOURCES", count), ("WIDTH", bits)]).ports([("source", &source)]);
        let reader = reader.ports([("shows", &group.shows), ("tokens", &group.tokens), ("leaves", &group.leaves)]);
        module.add(reader.ports([("awaited", &awaited), ("valid", &valid), ("token", &token), ("ready", ready)]));
        group.held.push(format!("({ready} ? {} : {awaited})", Signal::zeros(count)));
        Reading { valid, token, awaited, source }
    }

    pub(super) fn close(self, Draft { module, .. }: &mut Draft) {
        module.heading("A token leaves once no reader holds it");
        let mut holders = vec![Vec::new(); self.sources.len()];
        let mut widest_reader = vec![0; self.sources.len()];
        for ((sources, bits), Group { name, held, .. }) in self.groups {
            let held = module.define(format!("{name}_held"), sources.len() as u32, held.join(" | "));
            for (position, source) in sources.into_iter().enumerate() {
                holders[source].push(held.bit(position));
                widest_reader[source] = bits.max(widest_reader[source]);
            }
        }
        for ((Source { valid, token, leaves, is_held, .. }, holders), read) in
            self.sources.iter().zip(holders).zip(widest_reader)
        {
            module.ignore(&token.slice(read, token.bits()));
            match is_held {
                Some(is_held) if holders.is_empty() => {
                    module.assign(is_held, Signal::zeros(1));
                    module.ignore(&Signal::join([valid, leaves]));
                }
                Some(is_held) => module.assign(is_held, any_of(1, holders)),
                None => module.assign(leaves, format!("{valid} & ~({})", any_of(1, holders))),
            }
        }
    }
}

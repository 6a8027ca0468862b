//! A switch that is too large for the file format, as a network of smaller ones.
//!
//! Each input is forked to slices, each of which drives a few outputs. Every wire then serves one input or one output
//! of the whole, so no route can block another, and the network routes exactly what the one switch does.

use loom_model::fabric::{Body, Grant, Part, Routing, Switch, Wire};

/// The most inputs times outputs that a `fabric.switch` may have.
pub(super) const MAX_CROSSPOINTS: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Input(usize),
    /// A switch of the network, and one of its outputs.
    Piece(usize, usize),
}

pub(super) struct Piece {
    pub(super) role: &'static str,
    pub(super) part: Part,
    pub(super) inputs: Vec<Source>,
}

pub(super) struct Network {
    pub(super) pieces: Vec<Piece>,
    pub(super) outputs: Vec<Source>,
}

/// A wire of the network, and the input that decides its turn at an arbiter.
#[derive(Clone, Copy)]
struct Strand {
    source: Source,
    wire: Wire,
    input: u32,
}

struct Splitter<'a> {
    routing: Option<&'a Routing>,
    turns: Vec<usize>,
    pieces: Vec<Piece>,
}

/// For each input of a switch, its place in the order of grants after a reset.
pub(super) fn turns(grant: Option<&Grant>, inputs: usize) -> Vec<usize> {
    let (order, start) = match grant {
        None => return (0..inputs).collect(),
        Some(Grant::FixedPriority { order }) => (order, 0),
        Some(Grant::RoundRobin { order, first }) => (order, order.iter().take_while(|&input| input != first).count()),
    };
    let mut turns = vec![0; inputs];
    for (place, &input) in order.iter().enumerate() {
        turns[input as usize] = (place + inputs - start) % inputs;
    }
    turns
}

/// The policy of `whole`'s kind that serves inputs in the order of their `turns`.
pub(super) fn grant_by_turns(whole: &Grant, turns: &[usize]) -> Grant {
    let mut order = Vec::from_iter(0..turns.len() as u32);
    order.sort_by_key(|&input| turns[input as usize]);
    match whole {
        Grant::FixedPriority { .. } => Grant::FixedPriority { order },
        Grant::RoundRobin { .. } => Grant::RoundRobin { first: order[0], order },
    }
}

/// For each output, the inputs that can drive it.
pub(super) fn rows(part: &Part, switch: &Switch) -> Vec<Vec<u32>> {
    let full = || vec![Vec::from_iter(0..part.inputs.len() as u32); part.outputs.len()];
    switch.connectivity.clone().unwrap_or_else(full)
}

/// The model's form of `rows`, which leaves a full table out.
pub(super) fn connectivity(rows: Vec<Vec<u32>>, inputs: usize) -> Option<Vec<Vec<u32>>> {
    rows.iter().any(|row| row.len() != inputs).then_some(rows)
}

pub(super) fn split(part: &Part, switch: &Switch) -> Network {
    let (inputs, rows, routing) = (part.inputs.len(), rows(part, switch), switch.temporal.as_ref());
    let turns = turns(routing.and_then(|routing| routing.grant.as_ref()), inputs);
    let mut splitter = Splitter { routing, turns, pieces: Vec::new() };

    let columns = (MAX_CROSSPOINTS / inputs).max(1);
    let inputs_of = |slice: &[Vec<u32>]| std::collections::BTreeSet::from_iter(slice.iter().flatten().copied());
    let mut needed = vec![0; inputs];
    rows.chunks(columns).flat_map(inputs_of).for_each(|input| needed[input as usize] += 1);
    let mut copies = Vec::from_iter(part.inputs.iter().enumerate().map(|(input, &wire)| {
        splitter.fork(Strand { source: Source::Input(input), wire, input: input as u32 }, needed[input]).into_iter()
    }));

    let mut outputs = Vec::new();
    for (slice, wires) in rows.chunks(columns).zip(part.outputs.chunks(columns)) {
        let used = Vec::from_iter(inputs_of(slice));
        let strands = Vec::from_iter(used.iter().filter_map(|&input| copies[input as usize].next()));
        let renumbered =
            |row: &Vec<u32>| (0..).zip(&used).filter(|(_, it)| row.contains(it)).map(|(at, _)| at).collect();
        outputs.extend(match strands.len() > MAX_CROSSPOINTS {
            true => splitter.merge(strands, wires[0]),
            false => splitter.add("slice", &strands, wires, slice.iter().map(renumbered).collect()),
        });
    }
    Network { pieces: splitter.pieces, outputs: outputs.iter().map(|strand| strand.source).collect() }
}

impl Splitter<'_> {
    fn fork(&mut self, strand: Strand, copies: usize) -> Vec<Strand> {
        match copies {
            1 => vec![strand],
            ..=MAX_CROSSPOINTS => self.add("fork", &[strand], &vec![strand.wire; copies], vec![vec![0]; copies]),
            _ => {
                let halves = self.fork(strand, 2);
                [self.fork(halves[0], copies / 2), self.fork(halves[1], copies.div_ceil(2))].concat()
            }
        }
    }

    /// One output with more inputs than a switch may have, in two stages.
    fn merge(&mut self, mut strands: Vec<Strand>, wire: Wire) -> Vec<Strand> {
        strands.sort_by_key(|strand| self.turns[strand.input as usize]);
        let mut join =
            |strands: &[Strand]| self.add("merge", strands, &[wire], vec![(0..strands.len() as u32).collect()]);
        let groups = Vec::from_iter(strands.chunks(MAX_CROSSPOINTS).flat_map(&mut join));
        join(&groups)
    }

    fn add(&mut self, role: &'static str, strands: &[Strand], outputs: &[Wire], rows: Vec<Vec<u32>>) -> Vec<Strand> {
        let turns = Vec::from_iter(strands.iter().map(|strand| self.turns[strand.input as usize]));
        let merges = rows.iter().any(|row| row.len() > 1);
        let temporal = self.routing.map(|Routing { rows, grant }| Routing {
            rows: *rows,
            grant: grant.as_ref().filter(|_| merges).map(|whole| grant_by_turns(whole, &turns)),
        });
        let body = Body::Switch(Switch { connectivity: connectivity(rows, strands.len()), temporal });
        let part = Part { inputs: strands.iter().map(|strand| strand.wire).collect(), outputs: outputs.into(), body };
        let (piece, input) = (self.pieces.len(), strands[0].input);
        self.pieces.push(Piece { role, part, inputs: strands.iter().map(|strand| strand.source).collect() });
        outputs
            .iter()
            .enumerate()
            .map(|(port, &wire)| Strand { source: Source::Piece(piece, port), wire, input })
            .collect()
    }
}

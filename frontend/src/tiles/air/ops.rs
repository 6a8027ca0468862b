//! The parts of AIR's ops.

use loom_model::tiles::Direction;

use crate::tiles::ir::{Builder, DYNAMIC, Op, TOKEN, Value};

pub(crate) const LAUNCH: &str = "air.launch";
pub(crate) const SEGMENT: &str = "air.segment";
pub(crate) const HERD: &str = "air.herd";
pub(crate) const COPY: &str = "air.dma_memcpy_nd";
pub(crate) const PUT: &str = "air.channel.put";
pub(crate) const GET: &str = "air.channel.get";
pub(crate) const EXECUTE: &str = "air.execute";
pub(crate) const WAIT: &str = "air.wait_all";
const LISTS: [&str; 3] = ["offsets", "sizes", "strides"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Fixed(i64),
    Given(Value),
}

/// One side of a transfer.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub(crate) memref: Value,
    /// The offsets, the sizes and the strides.
    pub(crate) lists: [Vec<Number>; 3],
}

/// A copy, a put or a get.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub(crate) channel: Option<(String, Vec<Number>)>,
    pub(crate) source: Option<Access>,
    pub(crate) target: Option<Access>,
}

/// The values of a launch, a segment or a herd.
pub(crate) struct Space<'o> {
    pub(crate) indices: &'o [Value],
    /// The sizes, and then the arguments.
    pub(crate) inside: &'o [Value],
    pub(crate) outside: &'o [Value],
}

/// A channel, by its declaration if it has one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Channel {
    size: Option<Vec<i64>>,
    broadcast: Option<Vec<i64>>,
    pub(crate) depth: i64,
}

impl Number {
    /// As an index.
    pub(crate) fn value(&self, ops: &mut Vec<Op>) -> Value {
        match self {
            Self::Fixed(number) => ops.index(*number),
            Self::Given(value) => value.clone(),
        }
    }
}

/// An attribute's numbers, with the next of `operands` in the places of its operands.
pub(crate) fn numbers<'v>(op: &Op, key: &str, operands: &mut impl Iterator<Item = &'v Value>) -> Option<Vec<Number>> {
    let number =
        |it: i64| if it == DYNAMIC { operands.next().cloned().map(Number::Given) } else { Some(Number::Fixed(it)) };
    op.integers(key)?.into_iter().map(number).collect()
}

impl Access {
    pub(crate) fn whole(memref: Value) -> Self {
        Self { memref, lists: Default::default() }
    }

    pub(crate) fn read<'v>(op: &Op, side: &str, operands: &mut impl Iterator<Item = &'v Value>) -> Option<Self> {
        let memref = operands.next().filter(|it| it.memref().is_some())?.clone();
        let [offsets, sizes, strides] = LISTS.map(|list| numbers(op, &format!("{side}{list}"), operands));
        Some(Self { memref, lists: [offsets?, sizes?, strides?] })
    }

    pub(crate) fn level(&self) -> u8 {
        self.memref.memref().map_or(3, |it| it.level)
    }
}

impl Transfer {
    /// Each side, by whether it is read or written.
    pub(crate) fn sides(&self) -> impl Iterator<Item = (Direction, &Access)> {
        Direction::BOTH
            .into_iter()
            .zip([&self.source, &self.target])
            .filter_map(|(way, access)| Some((way, access.as_ref()?)))
    }
}

impl<'o> Space<'o> {
    pub(crate) fn sizes(&self) -> &'o [Value] {
        &self.outside[..self.indices.len()]
    }

    /// Each value inside, with the one that it stands for.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = (Value, Value)> + use<'o> {
        self.inside.iter().cloned().zip(self.outside.iter().cloned())
    }
}

impl Op {
    pub(crate) fn is_hierarchy(&self) -> bool {
        matches!(self.name.as_str(), LAUNCH | SEGMENT | HERD)
    }

    pub(crate) fn is_transfer(&self) -> bool {
        matches!(self.name.as_str(), COPY | PUT | GET)
    }

    /// Whether it can wait for tokens, and give one.
    pub(crate) fn takes_tokens(&self) -> bool {
        self.is_hierarchy() || self.is_transfer() || self.is(EXECUTE) || self.is(WAIT)
    }

    pub(crate) fn token(&self) -> Option<&Value> {
        self.results.first().filter(|it| self.takes_tokens() && it.is_token())
    }

    pub(crate) fn dependencies(&self) -> &[Value] {
        let bound = self.space().map_or(0, |it| it.outside.len());
        let own = &self.operands[..if self.takes_tokens() { self.operands.len() - bound } else { 0 }];
        &own[..own.iter().take_while(|it| it.is_token()).count()]
    }

    pub(crate) fn set_dependencies(&mut self, tokens: impl IntoIterator<Item = Value>) {
        self.operands.splice(..self.dependencies().len(), indexmap::IndexSet::<_>::from_iter(tokens));
    }

    pub(crate) fn wait_also_for(&mut self, tokens: impl IntoIterator<Item = Value>) {
        self.set_dependencies(Vec::from_iter(self.dependencies().iter().cloned().chain(tokens)));
    }

    /// Gives its token.
    pub(crate) fn make_async(&mut self) -> Value {
        if self.token().is_none() {
            self.results.insert(0, Value::new(TOKEN));
        }
        self.results[0].clone()
    }

    pub(crate) fn space(&self) -> Option<Space<'_>> {
        let rank = self.is_hierarchy().then(|| self.integer("rank"))??.try_into().ok()?;
        let (indices, inside) = self.arguments().split_at_checked(rank).filter(|it| it.1.len() >= rank)?;
        Some(Space { indices, inside, outside: &self.operands[self.operands.len().checked_sub(inside.len())?..] })
    }

    /// None if it is no transfer, or a malformed one.
    pub(crate) fn transfer(&self) -> Option<Transfer> {
        let operands = &mut self.operands[self.is_transfer().then(|| self.dependencies().len())?..].iter();
        let transfer = if self.is(COPY) {
            let target = Some(Access::read(self, "dst_", operands)?);
            Transfer { channel: None, source: Some(Access::read(self, "src_", operands)?), target }
        } else {
            let channel = Some((self.string("chan_name")?.into(), numbers(self, "indices", operands)?));
            let access = Some(Access::read(self, "", operands)?);
            let (source, target) = if self.is(PUT) { (access, None) } else { (None, access) };
            Transfer { channel, source, target }
        };
        operands.next().is_none().then_some(transfer)
    }

    /// The op, now of this transfer. Its tokens and its other attributes stay.
    pub(crate) fn transferring(mut self, Transfer { channel, source, target }: &Transfer) -> Self {
        self.operands.truncate(self.dependencies().len());
        let sides = if channel.is_some() { ["", ""] } else { ["dst_", "src_"] };
        if let Some((name, indices)) = channel {
            self = self.with_symbol("chan_name", name).with_numbers("indices", indices);
        }
        sides.into_iter().zip([target, source]).fold(self, |op, (side, access)| match access {
            Some(access) => op.with_access(side, access),
            None => op,
        })
    }

    pub(crate) fn with_access(mut self, side: &str, Access { memref, lists }: &Access) -> Self {
        self.operands.push(memref.clone());
        LISTS
            .into_iter()
            .zip(lists)
            .fold(self, |op, (list, numbers)| op.with_numbers(&format!("{side}{list}"), numbers))
    }

    fn with_numbers(mut self, key: &str, numbers: &[Number]) -> Self {
        let listed = Vec::from_iter(numbers.iter().map(|number| match number {
            Number::Fixed(number) => *number,
            Number::Given(value) => {
                self.operands.push(value.clone());
                DYNAMIC
            }
        }));
        self.with_array(key, "i64", listed)
    }

    /// A launch, a segment or a herd of these sizes. `body` may use the indices, and anything else until the op is isolated.
    pub(crate) fn hierarchy(name: &str, indices: Vec<Value>, sizes: Vec<Value>, body: Vec<Self>) -> Self {
        let (rank, inside) = (indices.len(), Vec::from_iter(sizes.iter().map(|_| Value::new("index"))));
        Self::new(name, sizes).with_i32("rank", rank).around([indices, inside].concat(), body)
    }

    /// An `scf.for` with no values to carry.
    pub(crate) fn counting(bounds: [Value; 3], index: Value, mut body: Vec<Self>) -> Self {
        body.push(Self::new("scf.yield", []));
        Self::new("scf.for", bounds).around(vec![index], body)
    }
}

impl Channel {
    pub(crate) fn declaration<'o>(module: &'o Op, name: &str) -> Option<&'o Op> {
        module.body().iter().find(|op| op.is("air.channel") && op.symbol() == Some(name))
    }

    pub(crate) fn named(module: &Op, name: &str) -> Self {
        let declared = Self::declaration(module, name);
        let (list, number) = (|key| declared?.integers(key), |key| declared?.integer(key));
        Self {
            size: list("size"),
            broadcast: list("broadcast_shape"),
            depth: number("depth").or(number("buffer_resources")).unwrap_or(1),
        }
    }

    /// The indices in full, without zeros at their end; or none if they are outside the channel.
    pub(crate) fn lane(&self, indices: &[i64], direction: Direction) -> Option<Vec<i64>> {
        let shape = self.broadcast.as_ref().filter(|_| direction == Direction::Receive).or(self.size.as_ref());
        // mlir-air splits a broadcast into a channel for each row, and leaves the gets their row's index.
        let is_idle =
            |at| direction == Direction::Receive && self.broadcast.as_ref().is_some_and(|it| it.get(at) == Some(&1));
        let indices =
            Vec::from_iter(indices.iter().enumerate().map(|(at, &index)| if is_idle(at) { 0 } else { index }));
        let fits =
            |(at, &index): (usize, &i64)| index >= 0 && shape.is_none_or(|it| index < it.get(at).copied().unwrap_or(1));
        indices.iter().enumerate().all(fits).then(|| trimmed(indices))
    }

    /// The lane that is put into, of one that is got from.
    pub(crate) fn origin(&self, lane: &[i64]) -> Vec<i64> {
        let is_spread =
            |at: usize| self.broadcast.is_some() && self.size.as_ref().is_some_and(|it| it.get(at) == Some(&1));
        trimmed(lane.iter().enumerate().map(|(at, &index)| if is_spread(at) { 0 } else { index }).collect())
    }

    /// The lanes that get what is put into one.
    pub(crate) fn copies(&self, lane: &[i64]) -> Vec<Vec<i64>> {
        let Some((size, broadcast)) = self.size.as_ref().zip(self.broadcast.as_ref()) else { return vec![lane.into()] };
        let mut lanes = vec![Vec::new()];
        for (at, (&size, &spread)) in size.iter().zip(broadcast).enumerate() {
            let own = lane.get(at).copied().unwrap_or(0);
            let choices = if size == 1 { 0..spread } else { own..own + 1 };
            lanes = lanes
                .iter()
                .flat_map(|it: &Vec<i64>| choices.clone().map(move |next| [&it[..], &[next]].concat()))
                .collect();
        }
        lanes.into_iter().map(trimmed).collect()
    }

    /// As in `name[0,1]`, or the name alone if there is one lane.
    pub(crate) fn name_of(&self, name: &str, lane: &[i64]) -> String {
        let shape = self.broadcast.as_ref().filter(|_| self.origin(lane) != lane).or(self.size.as_ref());
        let rank = shape.filter(|it| it.iter().any(|&size| size > 1)).map_or(lane.len(), Vec::len);
        let indices = Vec::from_iter((0..rank).map(|at| lane.get(at).unwrap_or(&0).to_string()));
        if rank == 0 { name.into() } else { format!("{name}[{}]", indices.join(",")) }
    }

    /// How far apart in one number the indices after the first are.
    pub(crate) fn weights(&self, rank: usize) -> Vec<i64> {
        let size = |at: usize| self.size.as_ref().and_then(|it| it.get(at).copied()).unwrap_or(1 << 10);
        (1..rank).map(|at| (1..at).map(size).fold(1, i64::saturating_mul)).collect()
    }
}

fn trimmed(mut lane: Vec<i64>) -> Vec<i64> {
    lane.truncate(lane.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1));
    lane
}

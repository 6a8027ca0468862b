//! A configuration image: the words that set a fabric to run one mapping, and what a launch has to add to them.

mod decode;
mod encode;

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use loom_model::fabric::ComponentId;
use loom_model::{Dataflow, Error, Identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Layout;
use super::layout::Field;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// The name, the identity and the key of the fabric that it is for.
    pub fabric: String,
    pub identity: Identity,
    pub key: [u32; 2],
    /// Each address and its word, ascending. All others are zero.
    pub words: Vec<(u32, u32)>,
    pub arguments: Vec<Argument>,
    pub arrays: Vec<Array>,
    pub symbols: Symbols,
}

/// A field that gets the low bits of an argument at each launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub parameter: u32,
    /// That of its component's block.
    pub address: u32,
    pub offset: u32,
    pub bits: u32,
}

/// One of the kernel's own arrays, in the window of a local memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Array {
    pub parameter: u32,
    pub address: u32,
    pub bytes: u32,
}

/// Names, which the hardware has no use for, and decoding does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Symbols {
    /// For each op: its component, its row and its place there.
    seats: IndexMap<String, (String, u32, usize)>,
    disabled: Vec<String>,
    pub graph: Dataflow,
}

/// A fabric's settings, by their names.
struct Settings<'a> {
    layout: &'a Layout,
    /// For each block.
    fields: Vec<HashMap<&'a str, &'a Field>>,
    words: BTreeMap<u32, u32>,
}

/// One entry of one field.
#[derive(Clone, Copy)]
struct Entry<'a> {
    field: &'a Field,
    address: u32,
    offset: u32,
}

impl Image {
    /// Refuses another fabric's layout.
    pub fn check_for(&self, layout: &Layout) -> Result<(), Error> {
        let Layout { fabric, identity, key, .. } = layout;
        if self.identity != *identity {
            Err(Error::invalid(format!(
                "the image is for {} ({}), not {fabric} ({identity})",
                self.fabric, self.identity
            )))
        } else if self.key != *key {
            Err(Error::invalid(format!("the image is for another layout of {fabric}")).help("encode its mapping again"))
        } else {
            Ok(())
        }
    }

    /// The words that hold a launch's arguments.
    pub fn argument_words(&self, arguments: &[u64]) -> BTreeMap<u32, u32> {
        let mut words = BTreeMap::new();
        let own = |address| self.words.binary_search_by_key(&address, |it| it.0).map_or(0, |at| self.words[at].1);
        for &Argument { parameter, address, offset, bits } in &self.arguments {
            for (bit, (address, place)) in bits_at(address, offset, bits).enumerate() {
                *words.entry(address).or_insert_with(|| own(address)) |=
                    ((arguments[parameter as usize] >> bit) as u32 & 1) << place;
            }
        }
        words
    }
}

/// The word of each bit of a field, and its place in that.
fn bits_at(block: u32, offset: u32, bits: u32) -> impl Iterator<Item = (u32, u32)> {
    (offset..offset + bits).map(move |bit| (block + 4 * (bit / 32), bit % 32))
}

impl<'a> Settings<'a> {
    fn new(layout: &'a Layout, words: BTreeMap<u32, u32>) -> Self {
        let fields = layout.blocks.iter().map(|block| block.fields.iter().map(|it| (&it.name[..], it)).collect());
        Self { layout, fields: fields.collect(), words }
    }

    /// None where the hardware has no such setting, since it has no choice to make.
    fn entry(&self, component: ComponentId, name: &str, index: u32) -> Option<Entry<'a>> {
        let placed = &self.layout.components[component];
        let field = self.fields[placed.block].get(name).filter(|field| index < field.count)?;
        Some(Entry { field, address: placed.address?, offset: field.offset + index * field.bits })
    }

    fn write(&mut self, Entry { field, address, offset }: Entry, value: u64) {
        for (_, (address, place)) in
            bits_at(address, offset, field.bits).enumerate().filter(|(bit, _)| value >> bit & 1 == 1)
        {
            *self.words.entry(address).or_default() |= 1 << place;
        }
    }

    fn read(&self, component: ComponentId, name: &str, index: u32) -> Option<u64> {
        let Entry { field, address, offset } = self.entry(component, name, index)?;
        let bit = |(bit, (address, place)): (usize, (u32, u32))| {
            u64::from(self.words.get(&address).unwrap_or(&0) >> place & 1) << bit
        };
        Some(bits_at(address, offset, field.bits).enumerate().map(bit).sum())
    }

    fn chosen(&self, component: ComponentId, name: &str, index: u32) -> Option<&'a str> {
        self.entry(component, name, index)?
            .field
            .choices
            .get(self.read(component, name, index)? as usize)
            .map(|it| &it[..])
    }
}

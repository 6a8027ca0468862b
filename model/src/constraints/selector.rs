//! Selectors as they are written: a name, a table of keys that must all hold, or a list of alternatives.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use crate::Error;
use crate::toml_source::Source;

pub(super) type Selector<T> = At<Choice<T>>;
pub(super) type OpSelector = Selector<Term<Ops>>;
pub(super) type NetSelector = Selector<Term<Nets>>;
pub(super) type HardwareSelector = Selector<Term<Hardware>>;

/// A value, and where in the text it begins.
#[derive(Debug)]
pub(super) struct At<T> {
    pub(super) offset: usize,
    pub(super) value: T,
}

/// One item, or a list that stands for all that its entries do.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, rename = "{T}_or_list")]
pub(super) enum Choice<T> {
    One(T),
    Many(Vec<At<Choice<T>>>),
}

/// A name, a glob with `*` and `?`, or a table whose keys must all hold.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, rename = "{T}_selector")]
pub(super) enum Term<T> {
    Name(String),
    Table(Box<T>),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "op")]
pub(super) struct Ops {
    pub(super) name: Option<Selector<String>>,
    /// As in `mul` or `mul.i32`, or a bare graph's label, in any letter case.
    pub(super) opcode: Option<Selector<String>>,
    /// As in `12` or `"fir.c:12"`.
    pub(super) line: Option<Selector<Line>>,
    /// The label or the line of a loop. It includes the loops inside that.
    #[serde(rename = "loop")]
    pub(super) in_loop: Option<Selector<Line>>,
    /// The loads and stores of this array.
    pub(super) array: Option<Selector<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "net")]
pub(super) struct Nets {
    pub(super) name: Option<Selector<String>>,
    /// The op that produces it.
    pub(super) from: Option<OpSelector>,
    /// An op that reads it.
    pub(super) to: Option<OpSelector>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "hardware")]
pub(super) struct Hardware {
    pub(super) name: Option<Selector<String>>,
    /// Of a site: `pe`, `spatial`, `temporal`, `memory` or `host`. Of a link: `tagged`, `untagged`, `register` or
    /// `crosspoint`. `disable` takes all those, and `switch`.
    pub(super) kind: Option<Selector<String>>,
    /// Two opposite corners of a rectangle of tiles, as in `[[0, 0], [3, 1]]`. Both are inside it.
    #[schemars(with = "Option<[[u32; 2]; 2]>")]
    pub(super) region: Option<Region>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, rename = "line", expecting = "expected a line such as 12 or \"fir.c:12\", or a loop's label")]
pub(super) enum Line {
    Number(u32),
    Text(String),
}

#[derive(Debug)]
pub(super) struct Region([(u32, u32); 2]);

impl<T> Selector<T> {
    /// The entries of a list, or else the selector itself.
    pub(super) fn entries(&self) -> &[Self] {
        if let Choice::Many(entries) = &self.value { entries } else { std::slice::from_ref(self) }
    }

    /// Its items in order, each with its offset.
    pub(super) fn items(&self) -> Vec<(usize, &T)> {
        match &self.value {
            Choice::One(item) => vec![(self.offset, item)],
            Choice::Many(entries) => entries.iter().flat_map(Self::items).collect(),
        }
    }

    /// All that `find` gives for its items. Each is looked up even after a fault, so that all missing names are noted.
    pub(super) fn select<I: Ord>(
        &self,
        source: &Source,
        find: impl Fn(&T) -> Result<Vec<I>, Error>,
    ) -> Result<Vec<I>, Error> {
        let located = |(offset, item)| find(item).map_err(|error| error.at(source.place(offset)));
        let found = Vec::from_iter(self.items().into_iter().map(located)).into_iter().collect::<Result<Vec<_>, _>>()?;
        if found.is_empty() {
            return Err(source.error(self.offset, "this list is empty"));
        }
        Ok(BTreeSet::from_iter(found.into_iter().flatten()).into_iter().collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }
}

/// What all the keys of a table select. Each part is in ascending order, and is none if its key was left out.
pub(super) fn intersection<I: Ord>(
    noun: &str,
    parts: impl IntoIterator<Item = Option<Result<Vec<I>, Error>>>,
) -> Result<Vec<I>, Error> {
    let mut parts = parts.into_iter().flatten();
    let mut common =
        parts.next().ok_or_else(|| Error::invalid("this table has no keys").help("\"*\" selects all"))??;
    for part in parts {
        let part = part?;
        common.retain(|item| part.binary_search(item).is_ok());
    }
    if common.is_empty() { Err(Error::invalid(format!("this table selects no {noun}"))) } else { Ok(common) }
}

impl Line {
    /// Without any folder, as graphs name files.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Number(line) => line.to_string(),
            Self::Text(text) => text.rsplit('/').next().unwrap_or_default().into(),
        }
    }
}

impl Region {
    pub(super) fn contains(&self, (x, y): (u32, u32)) -> bool {
        let [(x0, y0), (x1, y1)] = self.0;
        (x0.min(x1)..=x0.max(x1)).contains(&x) && (y0.min(y1)..=y0.max(y1)).contains(&y)
    }
}

impl<'de> Deserialize<'de> for Region {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let corners = Vec::<Vec<u32>>::deserialize(deserializer).unwrap_or_default();
        match Vec::from_iter(corners.iter().map(Vec::as_slice))[..] {
            [&[x0, y0], &[x1, y1]] => Ok(Self([(x0, y0), (x1, y1)])),
            _ => Err(de::Error::custom("a region is two corners, as in [[0, 0], [3, 1]]")),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        toml::Spanned::deserialize(deserializer).map(|it| Self { offset: it.span().start, value: it.into_inner() })
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("located_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

// Serde's untagged enums would lose both the offsets and the causes of errors.
struct Visitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<Choice<T>> {
    type Value = Choice<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, a whole number or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(Choice::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(Choice::One)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(Choice::One)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Choice::Many)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Term<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<Term<T>> {
    type Value = Term<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name in quotes, a table or a list")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(Term::Name(name.into()))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(table)).map(Term::Table)
    }
}

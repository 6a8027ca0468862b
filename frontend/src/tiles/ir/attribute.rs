//! Attributes, as their text and what that means.

use std::rc::Rc;

use loom_syntax::affine::Affine;
use loom_syntax::{Data, parse_attribute};

#[derive(Clone, Debug)]
pub(crate) struct Attribute(Rc<(String, Datum)>);

#[derive(Debug)]
pub(crate) enum Datum {
    Integer(i64),
    Float(f64),
    /// Or a symbol.
    String(String),
    /// Or an array.
    List(Vec<Attribute>),
    Dictionary(Vec<(String, Attribute)>),
    Affine(Affine),
    Other,
}

impl Attribute {
    pub(crate) fn new(text: String) -> Self {
        let datum = parse_attribute(&text).map_or(Datum::Other, |it| datum(it.data));
        Self(Rc::new((text, datum)))
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.0
    }

    pub(crate) fn datum(&self) -> &Datum {
        &self.0.1
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        if let Datum::Integer(integer) = self.datum() { Some(*integer) } else { None }
    }

    pub(crate) fn string(&self) -> Option<&str> {
        if let Datum::String(text) = self.datum() { Some(text) } else { None }
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        if let Datum::List(items) = self.datum() { Some(items) } else { None }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Self> {
        let Datum::Dictionary(entries) = self.datum() else { return None };
        entries.iter().find(|it| it.0 == key).map(|it| &it.1)
    }

    pub(crate) fn affine(&self) -> Option<&Affine> {
        if let Datum::Affine(affine) = self.datum() { Some(affine) } else { None }
    }
}

fn datum(data: Data) -> Datum {
    let inner = |it: loom_syntax::Attribute| Attribute(Rc::new((it.to_string(), datum(it.data))));
    match data {
        Data::Bool(value) => Datum::Integer(value.into()),
        Data::Integer(value, _) => Datum::Integer(value as i64),
        Data::String(text) => Datum::String(text),
        Data::Symbol(mut path) => path.pop().map_or(Datum::Other, Datum::String),
        Data::List(items) | Data::Array(_, items) => Datum::List(items.into_iter().map(inner).collect()),
        Data::Dictionary(entries) => {
            Datum::Dictionary(entries.into_iter().map(|it| (it.key, inner(it.value))).collect())
        }
        Data::Opaque(text) if text.starts_with("affine_") => Affine::parse(&text).map_or(Datum::Other, Datum::Affine),
        Data::Opaque(text) => text.split(' ').next().and_then(|it| it.parse().ok()).map_or(Datum::Other, Datum::Float),
        Data::Unit | Data::Dialect(..) | Data::Type(_) => Datum::Other,
    }
}

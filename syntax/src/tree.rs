//! Ops in generic form. Each `at` is a byte offset in the text that was read, and 0 in a tree made for printing.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Operation {
    pub name: String,
    pub at: usize,
    /// Where an embedded op ends, before any location.
    pub end: usize,
    pub operands: Vec<Value>,
    /// Each with its `^`.
    pub successors: Vec<String>,
    pub results: Vec<Value>,
    /// Properties are among them. No key comes twice.
    pub attributes: Vec<Entry>,
    /// Each region is one block.
    pub regions: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub arguments: Vec<Value>,
    pub operations: Vec<Operation>,
    /// All that an embedded op's region holds. Its operations are only ours.
    pub text: Range<usize>,
}

/// A definition or a use of a value, with the type that is written there.
#[derive(Clone, Debug)]
pub struct Value {
    /// Without the `%`. It is empty for a result that is not bound.
    pub name: String,
    /// Its place in a group of results, as in `%name#1`.
    pub index: Option<u32>,
    pub at: usize,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// `i32` or `!fabric.bits<8>`: the name with any `!`, and the text between the angle brackets.
    Named {
        name: String,
        parameters: String,
    },
    /// The shape has an `x` after each extent, as in `?x4x`.
    MemRef {
        shape: String,
        element: Box<Type>,
    },
    Function {
        inputs: Vec<Type>,
        results: Vec<Type>,
    },
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// It is empty for a dialect attribute's parameter that has no key.
    pub key: String,
    pub at: usize,
    pub value: Attribute,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub at: usize,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub enum Data {
    Unit,
    Bool(bool),
    Integer(i128, Option<Box<Type>>),
    String(String),
    /// `@outer::@inner`
    Symbol(Vec<String>),
    List(Vec<Attribute>),
    /// `array<i64: 1, 2>`: the element type, and the elements.
    Array(String, Vec<Attribute>),
    Dictionary(Vec<Entry>),
    /// `#dialect.name<key = value, value>`, without the `#`.
    Dialect(String, Vec<Entry>),
    /// A type, or a bare word.
    Type(Type),
    /// The text of anything else, such as a float or `dense<..>`.
    Opaque(String),
}

impl Operation {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn attribute(&self, key: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// The text of an attribute that is a string.
    pub fn string(&self, key: &str) -> Option<&str> {
        if let Data::String(text) = &self.attribute(key)?.data { Some(text) } else { None }
    }

    /// Adds an attribute, which stands where the op does.
    pub fn set(&mut self, key: &str, data: impl Into<Data>) {
        let value = Attribute { at: self.at, data: data.into() };
        self.attributes.push(Entry { key: key.into(), at: self.at, value });
    }
}

impl Value {
    pub fn new(name: impl Into<String>, index: Option<u32>, ty: Type) -> Self {
        Self { name: name.into(), index, at: 0, ty }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.name)?;
        self.index.map_or(Ok(()), |index| write!(f, "#{index}"))
    }
}

impl Type {
    pub fn named(name: impl Into<String>, parameters: impl Into<String>) -> Self {
        Self::Named { name: name.into(), parameters: parameters.into() }
    }
}

impl Entry {
    pub fn new(key: &str, data: impl Into<Data>) -> Self {
        Self { key: key.into(), at: 0, value: Attribute { at: 0, data: data.into() } }
    }
}

impl Data {
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(attributes(items))
    }

    pub fn array(element: &str, items: impl IntoIterator<Item = u32>) -> Self {
        Self::Array(element.into(), attributes(items))
    }
}

fn attributes(items: impl IntoIterator<Item = impl Into<Data>>) -> Vec<Attribute> {
    items.into_iter().map(|item| Attribute { at: 0, data: item.into() }).collect()
}

impl From<bool> for Data {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<u32> for Data {
    fn from(value: u32) -> Self {
        Self::Integer(value.into(), None)
    }
}

impl From<u64> for Data {
    fn from(value: u64) -> Self {
        // MLIR would print the upper half of the range back as negative numbers.
        Self::Integer(value.into(), i64::try_from(value).is_err().then(|| Type::named("ui64", "").into()))
    }
}

impl From<&str> for Data {
    fn from(value: &str) -> Self {
        Self::String(value.into())
    }
}

impl From<Type> for Data {
    fn from(value: Type) -> Self {
        Self::Type(value)
    }
}

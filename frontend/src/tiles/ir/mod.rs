//! Ops as a plain tree, which passes take apart and put together. MLIR has checked the stock ops of any tree that is read.

mod attribute;
mod edit;
mod export;
mod types;

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use loom_model::dataflow::SourceLine;
use loom_model::{Error, Place};
pub(crate) use loom_syntax::embedded::{DYNAMIC, TOKEN};

pub(crate) use self::attribute::{Attribute, Datum};
pub(crate) use self::edit::{Builder, Renaming, remove_unused};
pub(crate) use self::types::{MemRef, Scalar, Type};

#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    pub(crate) name: String,
    pub(crate) operands: Vec<Value>,
    pub(crate) results: Vec<Value>,
    pub(crate) attributes: Vec<(String, Attribute)>,
    pub(crate) regions: Vec<Vec<Block>>,
    /// Blocks of the region that it is in.
    pub(crate) successors: Vec<usize>,
    pub(crate) place: Option<Rc<Place>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub(crate) arguments: Vec<Value>,
    pub(crate) ops: Vec<Op>,
}

/// Equal only to its own clones.
#[derive(Clone, Debug)]
pub(crate) struct Value(Rc<(Type, Option<String>)>);

impl Value {
    pub(crate) fn new(ty: &str) -> Self {
        Self::named(ty, None)
    }

    pub(crate) fn named(ty: &str, name: Option<String>) -> Self {
        Self(Rc::new((Type::new(ty), name)))
    }

    /// Another of the same type and name.
    pub(crate) fn twin(&self) -> Self {
        Self(Rc::new((*self.0).clone()))
    }

    pub(crate) fn ty(&self) -> &Type {
        &self.0.0
    }

    /// What the user's text calls it, without the `%`.
    pub(crate) fn name(&self) -> Option<&str> {
        self.0.1.as_deref()
    }

    /// For messages.
    pub(crate) fn described(&self) -> String {
        self.name().map_or_else(|| format!("a `{}`", self.ty().text), |name| format!("%{name}"))
    }

    pub(crate) fn memref(&self) -> Option<&MemRef> {
        self.ty().memref.as_ref()
    }

    /// How many elements a memref has, if that is known.
    pub(crate) fn elements(&self) -> Option<i64> {
        Some(self.memref()?.extents()?.into_iter().fold(1, i64::saturating_mul))
    }

    pub(crate) fn is_token(&self) -> bool {
        self.ty().text == TOKEN
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

impl Op {
    pub(crate) fn is(&self, name: &str) -> bool {
        self.name == name
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|it| it.0 == key).map(|it| &it.1)
    }

    pub(crate) fn integer(&self, key: &str) -> Option<i64> {
        self.get(key)?.integer()
    }

    pub(crate) fn integers(&self, key: &str) -> Option<Vec<i64>> {
        self.get(key)?.items()?.iter().map(Attribute::integer).collect()
    }

    /// A string, or the name of a symbol.
    pub(crate) fn string(&self, key: &str) -> Option<&str> {
        self.get(key)?.string()
    }

    pub(crate) fn symbol(&self) -> Option<&str> {
        self.string("sym_name")
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flatten()
    }

    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flatten()
    }

    /// The ops of all its blocks, without those inside them.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.blocks().flat_map(|block| &block.ops)
    }

    pub(crate) fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.blocks_mut().flat_map(|block| &mut block.ops)
    }

    /// The ops of its first block.
    pub(crate) fn body(&self) -> &[Self] {
        self.blocks().next().map_or(&[], |block| &block.ops)
    }

    /// Those of its first block.
    pub(crate) fn arguments(&self) -> &[Value] {
        self.blocks().next().map_or(&[], |block| &block.arguments)
    }

    /// Its first block, which is made if there is none.
    pub(crate) fn block_mut(&mut self) -> &mut Block {
        self.regions.resize_with(self.regions.len().max(1), Vec::new);
        let blocks = &mut self.regions[0];
        blocks.resize_with(blocks.len().max(1), Block::default);
        &mut blocks[0]
    }

    /// Itself and all the ops in it, each before those inside it.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut open = vec![self];
        std::iter::from_fn(move || {
            let op = open.pop()?;
            open.extend(
                op.regions.iter().rev().flat_map(|it| it.iter().rev()).flat_map(|block| block.ops.iter().rev()),
            );
            Some(op)
        })
    }

    pub(crate) fn place(&self) -> Option<Place> {
        self.place.as_deref().cloned()
    }

    pub(crate) fn line(&self) -> u32 {
        self.place.as_ref().map_or(0, |place| place.line)
    }

    pub(crate) fn source(&self) -> Option<SourceLine> {
        let place = self.place.as_ref()?;
        Some(SourceLine(place.file.file_name()?.to_string_lossy().into(), place.line))
    }

    pub(crate) fn invalid(&self, cause: impl Into<String>) -> Error {
        Error::invalid(cause).at(self.place())
    }

    pub(crate) fn unsupported(&self, cause: impl Into<String>) -> Error {
        Error::unsupported(cause).at(self.place())
    }
}

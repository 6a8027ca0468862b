//! Dialects whose ops stand among any others: `air`, `airrt`, `aie`, `spatial` and `layout`.
//!
//! Each op has a [`Format`], which both `read` and `write` go by. All other text is passed through as it is, so [`rewrite`] can
//! hand a file to MLIR with its lines where they were, and put MLIR's output back into the forms that people write.

mod aie;
mod air;
mod read;
mod spatial;
mod write;

use crate::parser::Parser;
use crate::{Error, Operation};

pub use self::aie::ROUTING;

/// Every dialect.
pub const ALL: &[&[Format]] = &[air::AIR, air::RUNTIME, aie::ROUTING, aie::PROGRAM, spatial::SPATIAL];

pub const TOKEN: &str = "!air.async.token";
/// What MLIR has for a number that is not known until run time. In a list of numbers, the place of an operand.
pub const DYNAMIC: i64 = i64::MIN;
/// The op that marks a `gpu.launch` as one that [`Target::Mlir`] has added.
pub const SCOPE: &str = "loom.scope";

/// How one op is written after its name.
pub struct Format {
    name: &'static str,
    pieces: &'static [Piece],
}

#[derive(Clone, Copy)]
enum Piece {
    /// Tokens, with the spaces that they are printed with.
    Text(&'static str),
    /// Read if it is there, and never printed.
    Ignored(&'static str),
    /// Present if its first piece is.
    Optional(&'static [Self]),
    Sequence(&'static [Self]),

    /// With its type, unless a later piece gives that.
    Operand(Option<&'static str>),
    /// Any number, with commas. No operand follows them.
    Operands(Option<&'static str>),
    /// A bracketed list of numbers and of operands of this type. The attribute has the numbers.
    Mixed(&'static str, &'static str),
    /// `async` if the op gives a token, and the tokens that it waits for.
    Async,
    /// Those tokens alone.
    Dependencies,
    Successor,

    /// The type of the next operand that has none.
    Type,
    /// The same for all of them.
    Types,
    /// One type for all of them.
    CommonType,
    /// A result's type, and thereby that of the operand, which is this type around it.
    Unwrapped(&'static str),
    /// A memref's type, and thereby those of a split load or store.
    Accessed,
    ResultType,
    /// A parenthesised list.
    ResultTypes,
    /// A result whose type is not written.
    Yields(&'static str),

    Integer(&'static str, &'static str),
    /// A bare word, as a string.
    Word(&'static str),
    /// `@name`, as a string.
    Name(&'static str),
    Attribute(&'static str),
    /// `[<size = 4, stride = 8>]`, as an array.
    Dimensions(&'static str),
    /// Any other attributes, after this keyword.
    Dictionary(&'static str),

    /// `(%x) in (%size = %n) args(%a = %b) : type`, after this keyword. It names the region's arguments.
    Space(&'static str),
    /// `(%a : type)`, which does so too.
    Arguments,
    Region(Scope),
}

/// What MLIR has to know of a region, and cannot know of an op that it has not registered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Plain,
    /// Its arguments and values are affine symbols.
    Affine,
    /// It has symbols of its own.
    Symbols,
}

/// What [`rewrite`] makes of our ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Custom,
    Generic,
    /// Generic, and such that MLIR can verify the stock ops inside. A region that is a scope is wrapped in a `gpu.launch` or a
    /// module. An op with a region gets an empty second one, or MLIR would take it for a table of symbols.
    Mlir,
}

const fn format(name: &'static str, pieces: &'static [Piece]) -> Format {
    Format { name, pieces }
}

impl Format {
    pub fn of(dialects: &[&'static [Self]], name: &str) -> Option<&'static Self> {
        name.contains('.').then(|| dialects.iter().copied().flatten().find(|format| format.name == name))?
    }
}

/// The ops of these dialects, in either form, however deep they are in other ops. Each has those inside it in its regions.
pub fn scan(text: &str, dialects: &[&'static [Format]]) -> Result<Vec<Operation>, Error> {
    Parser::new(text, &[], dialects).embedded_operations(false)
}

/// The same text, with each of our ops in another form. For MLIR, everything stays on its line.
pub fn rewrite(text: &str, target: Target) -> Result<String, Error> {
    Ok(write::rewritten(text, &scan(text, ALL)?, target))
}

//! MLIR text, in generic form or in the custom forms of Loom's dialects.
//!
//! Start at [`parse`], which gives the same [`Operation`]s for either form, each piece with its offset in the text;
//! [`print()`] writes them in either. What the ops mean, and whether their values are defined, is the caller's business.
//! [`fabric`] has files to itself. Dialects that mix with MLIR's own are [`embedded`].
//!
//! ```
//! use loom_syntax::{Form, fabric, parse, print};
//!
//! let text = "%late = fabric.fifo %early [max_depth = 4] : !fabric.bits<16>";
//! let operations = parse(text, &[fabric::DIALECT])?;
//! let generic = print(&operations, &[fabric::DIALECT], Form::Generic);
//! assert!(generic.contains(r#"%late = "fabric.fifo"(%early) {max_depth = 4} : (!b16) -> !b16"#));
//! # Ok::<(), loom_syntax::Error>(())
//! ```

pub mod affine;
pub mod embedded;
pub mod fabric;
mod lexer;
mod parser;
mod printer;
mod tree;

pub use crate::lexer::{escape, tokens};
use crate::parser::Parser;
pub use crate::parser::{parse, parse_attribute};
use crate::printer::Printer;
pub use crate::printer::print;
pub use crate::tree::{Attribute, Block, Data, Entry, Operation, Type, Value};

/// The two ways to write an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Each op in a syntax of its own, for people.
    Custom,
    /// One syntax for all ops, which any MLIR tool reads.
    Generic,
}

/// The custom forms of the ops whose names share a prefix.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The full names of its ops.
    pub operations: &'static [&'static str],
    /// Reads what follows the op's name. Results get their types, and are named later.
    parse: fn(&mut Parser, &mut Operation) -> Result<(), Error>,
    /// Writes what follows the op's name, or gives up if the op does not fit its custom form.
    print: fn(&mut Printer, &Operation) -> Option<()>,
    /// A short name for one of its types.
    alias: fn(&Type) -> Option<String>,
}

impl Dialect {
    fn of(dialects: &[Self], operation: &str) -> Option<Self> {
        dialects.iter().find(|dialect| dialect.operations.contains(&operation)).copied()
    }
}

/// Text that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// A byte offset in the text.
    pub at: usize,
    pub cause: String,
    /// The name at fault, if this is an op that no dialect has.
    pub unknown_operation: Option<String>,
}

impl Error {
    fn new(at: usize, cause: impl Into<String>) -> Self {
        Self { at, cause: cause.into(), unknown_operation: None }
    }
}

//! Recursive descent over tokens. Nesting and the growth of aliases are bounded, so any text is safe to read.

mod attributes;
mod operations;
mod types;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use self::attributes::check_keys_differ;
pub(crate) use self::operations::Name;
use crate::embedded::Format;
use crate::lexer::{self, Kind, Token};
use crate::{Dialect, Error, Operation};

const MAX_NESTING: u32 = 64;
/// Aliases and counts may stand for this many bytes, and `GROWTH` more for each byte of the text.
const BASE_ALLOWANCE: usize = 1 << 20;
const GROWTH: usize = 16;

pub(crate) type Parsed<T> = Result<T, Error>;

pub(crate) struct Parser<'t> {
    text: &'t str,
    dialects: &'t [Dialect],
    /// With any, all other ops are passed over, and aliases and memrefs are left to MLIR.
    pub(crate) formats: &'t [&'static [Format]],
    /// The types of the embedded ops' results so far.
    pub(crate) defined: HashMap<String, crate::Type>,
    token: Token,
    previous_end: usize,
    nesting: u32,
    allowance: usize,
    /// Where the meaning of each `#name` and `!name` is written.
    aliases: HashMap<&'t str, Range<usize>>,
}

/// Reads a file's ops. Aliases are expanded, locations dropped, and `module { .. }` wrappers opened.
pub fn parse(text: &str, dialects: &[Dialect]) -> Result<Vec<Operation>, Error> {
    let mut parser = Parser::new(text, dialects, &[]);
    let mut operations = Vec::new();
    loop {
        match parser.token.kind {
            Kind::End => return Ok(operations),
            Kind::Prefixed(b'#') => parser.define_alias(Parser::attribute)?,
            Kind::Prefixed(b'!') => parser.define_alias(Parser::ty)?,
            _ => unwrap_modules(parser.operation()?, &mut operations),
        }
    }
}

/// Reads one attribute, whose aliases are spelled out.
pub fn parse_attribute(text: &str) -> Result<crate::Attribute, Error> {
    Parser::new(text, &[], crate::embedded::ALL).attribute()
}

fn unwrap_modules(operation: Operation, operations: &mut Vec<Operation>) {
    if operation.name == operations::WRAPPER {
        let inner = operation.regions.into_iter().flat_map(|block| block.operations);
        inner.for_each(|operation| unwrap_modules(operation, operations));
    } else {
        operations.push(operation);
    }
}

impl<'t> Parser<'t> {
    pub(crate) fn new(text: &'t str, dialects: &'t [Dialect], formats: &'t [&'static [Format]]) -> Self {
        let (token, allowance) = (lexer::token_at(text, 0), BASE_ALLOWANCE + GROWTH * text.len());
        let (defined, aliases) = Default::default();
        Self { text, dialects, formats, defined, token, previous_end: 0, nesting: 0, allowance, aliases }
    }

    fn is_embedded(&self) -> bool {
        !self.formats.is_empty()
    }

    pub(crate) fn previous_end(&self) -> usize {
        self.previous_end
    }

    /// The blanks and comments before the next token.
    pub(crate) fn gap(&self) -> &'t str {
        &self.text[self.previous_end..self.token.start]
    }

    pub(crate) fn peek_second(&self) -> &'t str {
        let second = lexer::token_at(self.text, self.token.end);
        &self.text[second.start..second.end]
    }

    /// The offset of the next token.
    pub(crate) fn at(&self) -> usize {
        self.token.start
    }

    pub(crate) fn peek(&self) -> &'t str {
        &self.text[self.token.start..self.token.end]
    }

    pub(crate) fn advance(&mut self) -> &'t str {
        let taken = self.peek();
        self.seek(self.token.end);
        taken
    }

    fn seek(&mut self, offset: usize) {
        (self.previous_end, self.token) = (offset, lexer::token_at(self.text, offset));
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.advance();
        }
        is_next
    }

    pub(crate) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(crate) fn take(&mut self, kind: Kind, what: &str) -> Parsed<&'t str> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub(crate) fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            "" => "the end of the file".into(),
            "\"" => "a string that does not end on its line".into(),
            token => format!("`{}`", token[..token.floor_char_boundary(40)].replace(char::is_control, "\u{fffd}")),
        };
        Error::new(self.at(), format!("expected {what}, and found {found}"))
    }

    /// Items with commas between them, from `open` to `close`.
    pub(crate) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(crate) fn count(&mut self) -> Parsed<u32> {
        let count = self.peek().parse().map_err(|_| self.expected("a count"))?;
        self.advance();
        Ok(count)
    }

    fn string(&mut self) -> Parsed<String> {
        let at = self.at();
        let text = lexer::unescape(self.take(Kind::String, "a string")?);
        text.ok_or_else(|| Error::new(at, "the string has an unknown escape, or is not UTF-8"))
    }

    /// `@name` or `@"any text"`.
    pub(crate) fn symbol(&mut self) -> Parsed<String> {
        if self.eat("@") { self.string() } else { Ok(self.take(Kind::Prefixed(b'@'), "a `@name`")?[1..].into()) }
    }

    /// Passes the bracket that is next and all up to its partner, and gives the text between them.
    pub(crate) fn bracketed_text(&mut self) -> Parsed<&'t str> {
        let (opening, mut depth) = (self.token, 0_usize);
        loop {
            match self.advance() {
                "<" | ">" if depth > 1 && self.text[self.previous_end..].starts_with('=') => {}
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" if depth > 1 => depth -= 1,
                ")" | "]" | "}" | ">" => return Ok(self.text[opening.end..self.previous_end - 1].trim()),
                "" | "\"" => return Err(Error::new(opening.start, "this bracket is never closed")),
                _ => {}
            }
        }
    }

    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(Error::new(self.at(), format!("the text is nested over {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Accounts for something that stands for `bytes` of text.
    pub(crate) fn grow(&mut self, at: usize, bytes: usize) -> Parsed<()> {
        self.allowance = self.allowance.saturating_sub(bytes);
        if self.allowance == 0 { Err(Error::new(at, "aliases and counts stand for too much text")) } else { Ok(()) }
    }

    fn define_alias<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<()> {
        let (at, name) = (self.at(), self.advance());
        self.expect("=")?;
        let start = self.at();
        read(self)?;
        match self.aliases.insert(name, start..self.previous_end) {
            Some(_) => Err(Error::new(at, format!("the alias `{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    /// Whether the `#name` or `!name` that is next belongs to no dialect.
    fn is_at_alias(&self) -> bool {
        !self.is_embedded() && !self.peek().contains('.') && !self.text[self.token.end..].starts_with('<')
    }

    /// Reads an alias's meaning from where it is written, so that errors in it point there.
    fn expand_alias<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (name, token) = (self.peek(), self.token);
        let undefined = || Error::new(token.start, format!("the alias `{name}` is not defined above"));
        let meaning = self.aliases.get(name).cloned().ok_or_else(undefined)?;
        self.grow(token.start, meaning.len())?;
        self.seek(meaning.start);
        let result = read(self);
        self.seek(token.end);
        result
    }
}

//! Attributes.

use std::collections::HashSet;

use super::{Parsed, Parser};
use crate::lexer::Kind;
use crate::{Attribute, Data, Entry, Error};

/// Built-in attributes with a syntax of their own in brackets.
const OPAQUE_KEYWORDS: [&str; 7] = ["loc", "dense", "dense_resource", "sparse", "affine_map", "affine_set", "strided"];

impl Parser<'_> {
    pub(crate) fn attribute(&mut self) -> Parsed<Attribute> {
        self.nested(|parser| match parser.token.kind {
            Kind::Prefixed(b'#') if parser.is_at_alias() => parser.expand_alias(Self::attribute),
            _ => Ok(Attribute { at: parser.at(), data: parser.data()? }),
        })
    }

    fn data(&mut self) -> Parsed<Data> {
        Ok(match (self.token.kind, self.peek()) {
            (_, "[") => Data::List(self.list(["[", "]"], Self::attribute)?),
            (_, "{") => Data::Dictionary(self.dictionary()?),
            (_, "true" | "false") => Data::Bool(self.advance() == "true"),
            (_, "array") => self.array()?,
            (_, "unit") => self.expect("unit").map(|()| Data::Unit)?,
            (_, word) if OPAQUE_KEYWORDS.contains(&word) => self.opaque()?,
            (Kind::Number, _) => self.number()?,
            (Kind::String, _) => Data::String(self.string()?),
            (Kind::Prefixed(b'@'), _) | (_, "@") => self.symbol_path()?,
            (Kind::Prefixed(b'#'), _) if self.is_embedded() => self.opaque_attribute()?,
            (Kind::Prefixed(b'#'), _) => self.dialect_attribute()?,
            (Kind::Prefixed(b'!') | Kind::Word, _) | (_, "(") => Data::Type(self.ty()?),
            _ => return Err(self.expected("an attribute")),
        })
    }

    pub(crate) fn dictionary(&mut self) -> Parsed<Vec<Entry>> {
        if self.token.kind == Kind::Prefixed(b'#') && self.is_at_alias() {
            return self.nested(|parser| parser.expand_alias(Self::dictionary));
        }
        let entries = self.list(["{", "}"], Self::entry)?;
        check_keys_differ(&entries)?;
        Ok(entries)
    }

    /// `key = value`, or a key alone.
    pub(crate) fn entry(&mut self) -> Parsed<Entry> {
        let at = self.at();
        let key = match self.token.kind {
            Kind::String => self.string()?,
            _ => self.take(Kind::Word, "the name of an attribute")?.into(),
        };
        let value = if self.eat("=") { self.attribute()? } else { Attribute { at, data: Data::Unit } };
        Ok(Entry { key, at, value })
    }

    pub(crate) fn symbol_path(&mut self) -> Parsed<Data> {
        let mut path = vec![self.symbol()?];
        while self.eat("::") {
            path.push(self.symbol()?);
        }
        Ok(Data::Symbol(path))
    }

    fn number(&mut self) -> Parsed<Data> {
        let text = self.peek();
        let integer = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        match integer {
            Ok(integer) => {
                self.advance();
                Ok(Data::Integer(integer, if self.eat(":") { Some(self.ty()?.into()) } else { None }))
            }
            Err(_) if text.parse::<f64>().is_ok() => self.opaque(),
            Err(_) => Err(self.expected("a number")),
        }
    }

    fn array(&mut self) -> Parsed<Data> {
        self.expect("array")?;
        self.expect("<")?;
        let element = self.take(Kind::Word, "the type of the elements")?;
        let items = if self.eat(">") { Vec::new() } else { self.list([":", ">"], Self::attribute)? };
        Ok(Data::Array(element.into(), items))
    }

    /// A token, any brackets after it, and any type.
    fn opaque(&mut self) -> Parsed<Data> {
        let start = self.at();
        self.advance();
        if matches!(self.peek(), "<" | "(") {
            self.bracketed_text()?;
        }
        if self.eat(":") {
            self.ty()?;
        }
        Ok(Data::Opaque(self.text[start..self.previous_end].into()))
    }

    /// An alias, or a dialect's attribute. Brackets belong to it only if they touch it.
    fn opaque_attribute(&mut self) -> Parsed<Data> {
        let (start, _) = (self.at(), self.advance());
        if self.peek() == "<" && self.gap().is_empty() {
            self.bracketed_text()?;
        }
        Ok(Data::Opaque(self.text[start..self.previous_end].into()))
    }

    /// A dialect may put anything in the brackets. What is not a list of parameters stays text.
    fn dialect_attribute(&mut self) -> Parsed<Data> {
        let (start, name) = (self.at(), &self.advance()[1..]);
        let parameters = if self.peek() == "<" { self.list(["<", ">"], Self::parameter) } else { Ok(Vec::new()) };
        parameters.map(|parameters| Data::Dialect(name.into(), parameters)).or_else(|_| {
            self.seek(start);
            let opaque = self.opaque()?;
            self.grow(start, self.previous_end - start).map(|()| opaque)
        })
    }

    fn parameter(&mut self) -> Parsed<Entry> {
        if self.peek_second() == "=" {
            return self.entry();
        }
        Ok(Entry { key: String::new(), at: self.at(), value: self.attribute()? })
    }
}

pub(crate) fn check_keys_differ(entries: &[Entry]) -> Parsed<()> {
    let mut keys = HashSet::new();
    match entries.iter().find(|entry| !keys.insert(&entry.key)) {
        Some(Entry { key, at, .. }) => Err(Error::new(*at, format!("`{}` is given twice", key.escape_debug()))),
        None => Ok(()),
    }
}

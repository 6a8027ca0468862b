//! Types.

use super::{Parsed, Parser};
use crate::Type;
use crate::lexer::Kind;

impl Parser<'_> {
    pub(crate) fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| match (parser.token.kind, parser.peek()) {
            (_, "(") => parser.function_type().map(|(inputs, results)| Type::Function { inputs, results }),
            (_, "memref") if !parser.is_embedded() => parser.memref(),
            (Kind::Prefixed(b'!'), _) if parser.is_at_alias() => parser.expand_alias(Self::ty),
            (Kind::Prefixed(b'!') | Kind::Word, name) => {
                parser.advance();
                Ok(Type::named(name, if parser.peek() == "<" { parser.bracketed_text()? } else { "" }))
            }
            _ => Err(parser.expected("a type")),
        })
    }

    /// The inputs and the results of `(a, b) -> c`.
    pub(crate) fn function_type(&mut self) -> Parsed<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list(["(", ")"], Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// One type, or any number in parentheses.
    pub(crate) fn result_types(&mut self) -> Parsed<Vec<Type>> {
        if self.peek() == "(" { self.list(["(", ")"], Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    fn memref(&mut self) -> Parsed<Type> {
        self.expect("memref")?;
        self.expect("<")?;
        let mut shape = String::new();
        // `4x4xi8` is one token, so extents are taken from the text.
        loop {
            let rest = &self.text[self.at()..];
            let after = rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == '?' || it == '*');
            let extent = &rest[..rest.len() - after.len()];
            let Some(next) = after.trim_start().strip_prefix('x').filter(|_| !extent.is_empty()) else { break };
            shape.extend([extent, "x"]);
            self.seek(self.text.len() - next.len());
        }
        let element = self.ty()?.into();
        self.expect(">")?;
        Ok(Type::MemRef { shape, element })
    }
}

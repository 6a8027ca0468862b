//! Finding our ops among others, and reading each by its format.

use super::{DYNAMIC, Format, Piece, TOKEN};
use crate::lexer::{self, Kind};
use crate::parser::{Name, Parsed, Parser, check_keys_differ};
use crate::{Attribute, Block, Data, Entry, Error, Operation, Type, Value};

/// An op, as far as it has been read.
struct Draft<'t> {
    operation: Operation,
    operands: Vec<(Name<'t>, Option<Type>)>,
    arguments: Vec<Value>,
}

fn named(name: &str) -> Type {
    Type::named(name, "")
}

fn integer(value: i128, ty: &str) -> Data {
    Data::Integer(value, Some(named(ty).into()))
}

fn array(numbers: Vec<i128>) -> Data {
    Data::Array(
        "i64".into(),
        numbers.into_iter().map(|it| Attribute { at: 0, data: Data::Integer(it, None) }).collect(),
    )
}

/// What stands between a memref's shape and its layout.
fn element_of(memref: &Type) -> Type {
    let Type::Named { parameters, .. } = memref else { return memref.clone() };
    let mut rest = parameters.as_str();
    while let Some(after) = rest.strip_prefix(|it: char| it.is_ascii_digit() || it == '?') {
        rest = after.trim_start_matches(|it: char| it.is_ascii_digit()).trim_start_matches('x');
    }
    named(rest.split(',').next().unwrap_or_default().trim())
}

impl Draft<'_> {
    fn untyped(&mut self) -> impl Iterator<Item = &mut Option<Type>> {
        self.operands.iter_mut().map(|it| &mut it.1).filter(|ty| ty.is_none())
    }

    fn add_result(&mut self, ty: Type) {
        self.operation.results.push(Value::new("", None, ty));
    }
}

impl<'t> Parser<'t> {
    /// Up to the end of the text, or the brace that closes a region.
    pub(crate) fn embedded_operations(&mut self, is_in_region: bool) -> Parsed<Vec<Operation>> {
        let (mut operations, mut depth, mut before) = (Vec::new(), 0_usize, [(0, ""); 2]);
        loop {
            if let Some(format) = self.format_ahead() {
                let mut operation = self.nested(|parser| parser.embedded_operation(format))?;
                if let ([(at, name), (_, "=")], [result]) = (before, &mut operation.results[..]) {
                    (result.name, result.at) = (name.trim_start_matches('%').into(), at);
                    self.defined.insert(result.name.clone(), result.ty.clone());
                }
                operations.push(operation);
                before = [(0, ""); 2];
                continue;
            }
            match self.peek() {
                "" if is_in_region => return Err(self.expected("`}`")),
                "}" if is_in_region && depth == 0 => return Ok(operations),
                "" => return Ok(operations),
                "\"" => return Err(self.expected("a token")),
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            before = [before[1], (self.at(), self.advance())];
        }
    }

    /// An op's name may also be a key, or a string that is no op.
    fn format_ahead(&self) -> Option<&'static Format> {
        let format = Format::of(self.formats, self.peek().trim_matches('"'))?;
        let is_op = if self.peek().starts_with('"') {
            self.peek_second() == "("
        } else {
            !matches!(self.peek_second(), "=" | ",")
        };
        is_op.then_some(format)
    }

    fn embedded_operation(&mut self, format: &Format) -> Parsed<Operation> {
        let mut operation = Operation { at: self.at(), ..Operation::new(format.name) };
        if self.peek().starts_with('"') {
            self.generic_form(&mut operation)?;
            operation.regions.truncate(1);
        } else {
            self.advance();
            let mut draft = Draft { operation, operands: Vec::new(), arguments: Vec::new() };
            self.pieces(format.pieces, &mut draft)?;
            let typed = draft.operands.into_iter().map(|(name, ty)| {
                let value = name.typed(named(""));
                let untyped = || Error::new(value.at, format!("the type of {value} is missing"));
                Ok(name.typed(ty.or_else(|| self.defined.get(&value.name).cloned()).ok_or_else(untyped)?))
            });
            operation = Operation { operands: typed.collect::<Parsed<_>>()?, ..draft.operation };
        }
        check_keys_differ(&operation.attributes)?;
        Ok(Operation { end: self.previous_end(), ..operation })
    }

    /// After any label.
    pub(crate) fn embedded_block(&mut self, arguments: Vec<Value>) -> Parsed<Block> {
        let (start, operations) = (self.previous_end(), self.embedded_operations(true)?);
        let text = start..self.at();
        self.expect("}").map(|()| Block { arguments, operations, text })
    }

    fn pieces(&mut self, pieces: &[Piece], draft: &mut Draft<'t>) -> Parsed<()> {
        pieces.iter().try_for_each(|piece| self.piece(*piece, draft))
    }

    fn is_at(&self, pieces: &[Piece]) -> bool {
        match pieces {
            [Piece::Text(" "), rest @ ..] => self.is_at(rest),
            [Piece::Text(text), ..] => tokens(text).next() == Some(self.peek()),
            [Piece::Name(_), ..] => self.is_at_symbol(),
            // A value at the start of a line is the next op's result.
            _ => self.is_at_value() && !self.gap().contains('\n'),
        }
    }

    fn piece(&mut self, piece: Piece, draft: &mut Draft<'t>) -> Parsed<()> {
        let at = self.at();
        let mut set = |key: &str, data| {
            draft.operation.attributes.push(Entry { key: key.into(), at, value: Attribute { at, data } });
        };
        match piece {
            Piece::Text(text) => tokens(text).try_for_each(|token| self.expect(token))?,
            Piece::Ignored(token) => _ = self.eat(token),
            Piece::Optional(pieces) if !self.is_at(pieces) => {}
            Piece::Optional(pieces) | Piece::Sequence(pieces) => self.pieces(pieces, draft)?,

            Piece::Operand(ty) => draft.operands.push((self.operand()?, ty.map(named))),
            Piece::Operands(ty) => draft.operands.extend(self.operands()?.into_iter().map(|it| (it, ty.map(named)))),
            Piece::Mixed(key, ty) => {
                let numbers = self.list(["[", "]"], |parser| match parser.is_at_value() {
                    true => {
                        parser.operand().map(|it| draft.operands.push((it, Some(named(ty))))).map(|()| DYNAMIC.into())
                    }
                    false => parser.whole_number(),
                })?;
                set(key, array(numbers));
            }
            Piece::Async => {
                self.eat("async").then(|| draft.add_result(named(TOKEN)));
                self.piece(Piece::Dependencies, draft)?;
            }
            Piece::Dependencies if self.peek() != "[" => {}
            Piece::Dependencies => {
                draft
                    .operands
                    .extend(self.list(["[", "]"], Self::operand)?.into_iter().map(|it| (it, Some(named(TOKEN)))));
            }
            Piece::Successor => draft.operation.successors.push(self.take(Kind::Prefixed(b'^'), "a `^block`")?.into()),

            Piece::Type => self.ty().map(|ty| draft.untyped().take(1).for_each(|it| *it = Some(ty.clone())))?,
            Piece::Types => self.types_of_operands(draft)?,
            Piece::CommonType => self.ty().map(|ty| draft.untyped().for_each(|it| *it = Some(ty.clone())))?,
            Piece::Unwrapped(wrapper) => {
                let ty = self.ty()?;
                draft.untyped().for_each(|it| *it = Some(Type::named(wrapper, ty.to_string())));
                draft.add_result(ty);
            }
            Piece::Accessed => {
                let (memref, is_store) = (self.ty()?, draft.untyped().count() > 1);
                let element = element_of(&memref);
                draft.add_result(Type::named(
                    "!spatial.promise",
                    if is_store { "none".into() } else { element.to_string() },
                ));
                let types = is_store.then_some(element).into_iter().chain([memref]);
                draft.untyped().zip(types).for_each(|(operand, ty)| *operand = Some(ty));
            }
            Piece::ResultType => draft.add_result(self.ty()?),
            Piece::ResultTypes => self.result_types()?.into_iter().for_each(|ty| draft.add_result(ty)),
            Piece::Yields(ty) => draft.add_result(named(ty)),

            Piece::Integer(key, ty) => set(key, integer(self.whole_number()?, ty)),
            Piece::Word(key) => set(key, self.take(Kind::Word, "a keyword")?.into()),
            Piece::Name(key) => set(key, Data::String(self.symbol()?)),
            Piece::Attribute(key) => set(key, self.attribute()?.data),
            Piece::Dimensions(key) => {
                let field = |parser: &mut Self| {
                    parser.take(Kind::Word, "`size` or `stride`").and(parser.expect("=")).and(parser.whole_number())
                };
                set(key, array(self.list(["[", "]"], |parser| parser.list(["<", ">"], field))?.concat()));
            }
            Piece::Dictionary(keyword) if keyword.is_empty() || self.eat(keyword.trim()) => {
                self.optional_dictionary(&mut draft.operation)?;
            }
            Piece::Dictionary(_) => {}

            Piece::Space(keyword) => self.space(keyword, draft)?,
            Piece::Arguments => draft.arguments = self.list(["(", ")"], Self::argument)?,
            // A herd with nothing to do may have no braces.
            Piece::Region(_) if draft.operation.name == "air.herd" && self.peek() != "{" => {
                let (arguments, end) = (std::mem::take(&mut draft.arguments), self.previous_end());
                draft.operation.regions.push(Block { arguments, operations: Vec::new(), text: end..end });
            }
            Piece::Region(_) => draft.operation.regions.push(self.region(std::mem::take(&mut draft.arguments))?),
        }
        Ok(())
    }

    /// Some spellings go on to list the types of offsets, sizes and strides, in brackets.
    fn types_of_operands(&mut self, draft: &mut Draft) -> Parsed<()> {
        for (number, operand) in draft.untyped().enumerate() {
            if number > 0 {
                self.expect(",")?;
            }
            *operand = Some(self.ty()?);
        }
        while self.peek() == "," && self.peek_second() == "[" {
            self.advance();
            self.bracketed_text()?;
        }
        Ok(())
    }

    fn space(&mut self, keyword: &str, draft: &mut Draft<'t>) -> Parsed<()> {
        let (index, mut rank) = (|| named("index"), 0);
        if !keyword.is_empty() && self.eat(keyword) || self.peek() == "(" {
            draft.arguments = self.list(["(", ")"], |parser| Ok(parser.definition()?.typed(index())))?;
            rank = draft.arguments.len();
            self.expect("in")?;
            let (at, sizes) = (self.at(), self.list(["(", ")"], Self::binding)?);
            if sizes.len() != rank {
                return Err(Error::new(
                    at,
                    format!("each index needs one size: indices {rank}, sizes {}", sizes.len()),
                ));
            }
            for (argument, size) in sizes {
                draft.arguments.push(Value { ty: index(), ..argument });
                draft.operands.push((size, Some(index())));
            }
        }
        draft.operation.set("rank", integer(rank as i128, "i32"));
        let bindings = if self.eat("args") { self.list(["(", ")"], Self::binding)? } else { Vec::new() };
        for (number, (argument, value)) in bindings.into_iter().enumerate() {
            let ty = self.expect(if number == 0 { ":" } else { "," }).and_then(|()| self.ty())?;
            draft.arguments.push(Value { ty: ty.clone(), ..argument });
            draft.operands.push((value, Some(ty)));
        }
        Ok(())
    }

    /// `%inside = %outside`. A size may do without its name inside.
    fn binding(&mut self) -> Parsed<(Value, Name<'t>)> {
        let (at, first) = (self.at(), self.operand()?);
        match self.eat("=") {
            true => Ok((first.typed(named("")), self.operand()?)),
            false => Ok((Value::new(format!("size.{at}"), None, named("")), first)),
        }
    }

    fn whole_number(&mut self) -> Parsed<i128> {
        let text = self.peek();
        let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
        let number = number.ok().filter(|&it| it != DYNAMIC).ok_or_else(|| self.expected("a whole number"))?;
        self.advance();
        Ok(number.into())
    }
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    lexer::tokens(text).map(|(_, token)| token)
}

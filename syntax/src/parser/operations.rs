//! Ops in generic form, and the pieces that custom forms share: values, attributes and regions.

use super::attributes::check_keys_differ;
use super::{Parsed, Parser};
use crate::lexer::Kind;
use crate::{Block, Dialect, Error, Operation, Type, Value};

pub(super) const WRAPPER: &str = "builtin.module";

/// A value whose type comes later in the text.
pub(crate) struct Name<'t> {
    text: &'t str,
    index: Option<u32>,
    at: usize,
}

impl Name<'_> {
    pub(crate) fn typed(&self, ty: Type) -> Value {
        Value { name: self.text.into(), index: self.index, at: self.at, ty }
    }
}

impl Operation {
    /// Gives it operands, whose types start at `types_at`.
    pub(crate) fn set_operands(&mut self, names: &[Name], types: Vec<Type>, types_at: usize) -> Parsed<()> {
        if names.len() != types.len() {
            let cause = format!("each operand needs one type: operands {}, types {}", names.len(), types.len());
            return Err(Error::new(types_at, cause));
        }
        self.operands = names.iter().zip(types).map(|(name, ty)| name.typed(ty)).collect();
        Ok(())
    }

    pub(crate) fn set_result_types(&mut self, types: Vec<Type>) {
        self.results = types.into_iter().map(|ty| Value { at: self.at, ..Value::new("", None, ty) }).collect();
    }

    /// Each group is a name and how many results it binds.
    fn name_results(&mut self, groups: &[(Name, u32)]) -> Parsed<()> {
        let Some((first, _)) = groups.first() else { return Ok(()) };
        let (bound, count) = (groups.iter().map(|&(_, count)| u64::from(count)).sum::<u64>(), self.results.len());
        if bound != count as u64 {
            return Err(Error::new(first.at, format!("each result needs one name: results {count}, names {bound}")));
        }
        let names =
            groups.iter().flat_map(|(name, count)| (0..*count).map(move |it| (name, (*count > 1).then_some(it))));
        for (result, (name, index)) in self.results.iter_mut().zip(names) {
            (result.name, result.index, result.at) = (name.text.into(), index, name.at);
        }
        Ok(())
    }
}

impl<'t> Parser<'t> {
    pub(super) fn operation(&mut self) -> Parsed<Operation> {
        let groups = self.result_groups()?;
        let mut operation = Operation { at: self.at(), ..Operation::default() };
        match (self.token.kind, self.peek()) {
            (Kind::String, _) => self.generic_form(&mut operation)?,
            (_, "module" | WRAPPER) => self.wrapper(&mut operation)?,
            (Kind::Word, _) => self.custom_form(&mut operation)?,
            _ => return Err(self.expected("an op")),
        }
        self.skip_location()?;
        check_keys_differ(&operation.attributes)?;
        operation.name_results(&groups)?;
        Ok(operation)
    }

    fn result_groups(&mut self) -> Parsed<Vec<(Name<'t>, u32)>> {
        let mut groups = Vec::new();
        if self.is_at_value() {
            while groups.is_empty() || self.eat(",") {
                let name = self.definition()?;
                let count = if self.eat(":") { self.count()? } else { 1 };
                self.grow(name.at, name.text.len().saturating_mul(count as usize))?;
                groups.push((name, count));
            }
            self.expect("=")?;
        }
        Ok(groups)
    }

    pub(crate) fn generic_form(&mut self, operation: &mut Operation) -> Parsed<()> {
        operation.name = self.string()?;
        let operands = self.list(["(", ")"], Self::operand)?;
        if self.is_embedded() && self.peek() == "[" {
            operation.successors =
                self.list(["[", "]"], |it| Ok(it.take(Kind::Prefixed(b'^'), "a `^block`")?.into()))?;
        }
        if self.eat("<") {
            operation.attributes = self.dictionary()?;
            self.expect(">")?;
        }
        if self.peek() == "(" {
            operation.regions = self.list(["(", ")"], |parser| parser.region(Vec::new()))?;
        }
        self.optional_dictionary(operation)?;
        self.expect(":")?;
        let (at, (inputs, results)) = (self.at(), self.function_type()?);
        operation.set_result_types(results);
        operation.set_operands(&operands, inputs, at)
    }

    fn custom_form(&mut self, operation: &mut Operation) -> Parsed<()> {
        let name = self.advance();
        let Some(dialect) = Dialect::of(self.dialects, name) else {
            let error = Error::new(operation.at, format!("unknown op `{name}`"));
            return Err(Error { unknown_operation: Some(name.into()), ..error });
        };
        operation.name = name.into();
        (dialect.parse)(self, operation)
    }

    fn wrapper(&mut self, operation: &mut Operation) -> Parsed<()> {
        self.advance();
        operation.name = WRAPPER.into();
        if self.is_at_symbol() {
            self.symbol()?;
        }
        self.body(operation, Vec::new())
    }

    /// Any `attributes {..}`, and then a region.
    pub(crate) fn body(&mut self, operation: &mut Operation, arguments: Vec<Value>) -> Parsed<()> {
        if self.eat("attributes") {
            operation.attributes.extend(self.dictionary()?);
        }
        operation.regions.push(self.region(arguments)?);
        Ok(())
    }

    /// Unless the op has named the block's arguments, a label may.
    pub(crate) fn region(&mut self, mut arguments: Vec<Value>) -> Parsed<Block> {
        self.expect("{")?;
        if arguments.is_empty() && self.token.kind == Kind::Prefixed(b'^') {
            self.advance();
            if self.peek() == "(" {
                arguments = self.list(["(", ")"], Self::argument)?;
            }
            self.expect(":")?;
        }
        if self.is_embedded() {
            return self.embedded_block(arguments);
        }
        let mut operations = Vec::new();
        while !self.eat("}") {
            if self.token.kind == Kind::End {
                return Err(self.expected("`}`"));
            }
            operations.push(self.nested(Self::operation)?);
        }
        Ok(Block { arguments, operations, ..Block::default() })
    }

    pub(crate) fn optional_dictionary(&mut self, operation: &mut Operation) -> Parsed<()> {
        if self.peek() == "{" {
            operation.attributes.extend(self.dictionary()?);
        }
        Ok(())
    }

    /// `%name : type`
    pub(crate) fn argument(&mut self) -> Parsed<Value> {
        let name = self.definition()?;
        self.expect(":")?;
        let argument = name.typed(self.ty()?);
        self.skip_location()?;
        Ok(argument)
    }

    pub(crate) fn definition(&mut self) -> Parsed<Name<'t>> {
        Ok(Name { at: self.at(), text: &self.take(Kind::Prefixed(b'%'), "a `%value`")?[1..], index: None })
    }

    pub(crate) fn operand(&mut self) -> Parsed<Name<'t>> {
        let name = self.definition()?;
        let index = self.peek().strip_prefix('#').and_then(|digits| digits.parse().ok());
        if index.is_some() {
            self.advance();
        }
        Ok(Name { index, ..name })
    }

    /// Any number of operands, without brackets.
    pub(crate) fn operands(&mut self) -> Parsed<Vec<Name<'t>>> {
        let mut operands = Vec::new();
        while if operands.is_empty() { self.is_at_value() } else { self.eat(",") } {
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    pub(crate) fn is_at_value(&self) -> bool {
        self.token.kind == Kind::Prefixed(b'%')
    }

    pub(crate) fn is_at_symbol(&self) -> bool {
        self.peek().starts_with('@')
    }

    pub(crate) fn skip_location(&mut self) -> Parsed<()> {
        if self.eat("loc") {
            if self.peek() != "(" {
                return Err(self.expected("`(`"));
            }
            self.bracketed_text()?;
        }
        Ok(())
    }
}

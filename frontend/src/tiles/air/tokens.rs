//! Carrying tokens through loops and branches.

use super::ops::WAIT;
use crate::tiles::ir::{Block, Builder, Op, TOKEN, Value};

pub(crate) const EVENT: &str = "!airrt.event";

/// One token for all of these, which are of the type `ty`.
pub(crate) fn join(tokens: impl IntoIterator<Item = Value>, ty: &str, ops: &mut Vec<Op>) -> Value {
    let tokens = indexmap::IndexSet::<_>::from_iter(tokens);
    match tokens.first().filter(|_| tokens.len() == 1) {
        Some(only) => only.clone(),
        None => ops.add(Op::new(if ty == TOKEN { WAIT } else { "airrt.wait_all" }, tokens).giving(ty)),
    }
}

impl Op {
    /// Whether [`carry`] takes it.
    pub(crate) fn can_carry(&self) -> bool {
        matches!(self.name.as_str(), "scf.for" | "scf.if" | "scf.parallel" | "affine.for" | "affine.if")
    }

    /// Notes that a loop carries so many more values, if it keeps count.
    pub(crate) fn count_carried(&mut self, more: i64) {
        let Some(mut segments) = self.integers("operandSegmentSizes") else { return };
        if let Some(carried) = segments.last_mut() {
            *carried += more;
        }
        *self = std::mem::take(self).with_array("operandSegmentSizes", "i32", segments);
    }

    /// The tokens that it or any op in it takes from outside.
    pub(crate) fn tokens_taken(&self) -> Vec<Value> {
        self.operands.iter().cloned().chain(self.captures()).filter(Value::is_token).collect()
    }
}

/// Makes a loop or a branch take `tokens` in and give as many out. `body` is handed the ops of each block, short of its
/// terminator, with the tokens at its start, and gives those at its end.
pub(crate) fn carry(
    op: &mut Op,
    tokens: &[Value],
    mut body: impl FnMut(&mut Vec<Op>, Vec<Value>) -> Vec<Value>,
) -> Vec<Value> {
    let fresh = || Vec::from_iter(tokens.iter().map(|it| Value::new(&it.ty().text)));
    let (is_branch, is_parallel) = (op.name.ends_with(".if"), op.is("scf.parallel"));
    if !is_branch {
        op.operands.extend(tokens.iter().cloned());
        op.count_carried(tokens.len() as i64);
    }
    let terminator = Op::new(if op.name.starts_with("affine") { "affine.yield" } else { "scf.yield" }, []);
    for blocks in &mut op.regions {
        blocks.resize(1, Block { arguments: Vec::new(), ops: vec![terminator.clone()] });
        let (block, start) = (&mut blocks[0], if is_branch || is_parallel { tokens.into() } else { fresh() });
        block.arguments.extend(start.iter().filter(|_| !is_branch && !is_parallel).cloned());
        let mut last = block.ops.pop().unwrap_or_else(|| terminator.clone());
        for token in body(&mut block.ops, start) {
            if is_parallel {
                let (pair, mut ops) = (vec![token.twin(), token.twin()], Vec::new());
                let both = join(pair.clone(), &token.ty().text, &mut ops);
                ops.push(Op::new("scf.reduce.return", [both]));
                last = last.around(pair, ops);
            }
            last.operands.push(token);
        }
        block.ops.push(last);
    }
    let results = fresh();
    op.results.extend(results.iter().cloned());
    results
}

/// Hands one token from member to member, in the order of the text. `step` puts a member back, and gives the token after it.
pub(crate) fn thread(
    ops: &mut Vec<Op>,
    mut token: Value,
    is_member: &impl Fn(&Op) -> bool,
    step: &mut impl FnMut(Op, Value, &mut Vec<Op>) -> Value,
) -> Value {
    for mut op in std::mem::take(ops) {
        if op.can_carry() && op.walk().any(is_member) {
            token =
                carry(&mut op, &[token], |ops, start| vec![thread(ops, start[0].clone(), is_member, step)]).remove(0);
            ops.push(op);
        } else if op.walk().any(is_member) {
            token = step(op, token, ops);
        } else {
            ops.push(op);
        }
    }
    token
}

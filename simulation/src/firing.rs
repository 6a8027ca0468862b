//! The firing rules, which both engines share.
//!
//! A rule is a pure function of an op, its state and the tokens at its operands. The engine carries out the firing if
//! there is room for what it emits.

use loom_model::dataflow::{Op, Type};

use crate::arithmetic::{binary, cast, compare, unary};

/// What an op remembers during one run of its loop. The phase's false returns it to `Idle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Idle,
    /// A `start` that has yet to fire.
    Armed,
    Holding(u64),
    Counting {
        index: u64,
        limit: u64,
        step: u64,
    },
}

pub(crate) struct Firing {
    /// A bit for each operand that is consumed.
    pub(crate) consumes: u8,
    pub(crate) emits: [Option<u64>; 3],
    pub(crate) state: State,
    pub(crate) action: Action,
}

/// What a firing does besides moving tokens.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    None,
    /// The loaded value replaces the first result.
    Load(Type, u64),
    Store(Type, u64, u64),
    Finish(u64),
    DivideByZero,
}

/// The operand that an op waits for.
pub(crate) struct Needs(pub(crate) usize);

struct Operands<Token> {
    token: Token,
    consumed: u8,
}

impl<Token: Fn(usize) -> Option<u64>> Operands<Token> {
    #[inline]
    fn take(&mut self, position: usize) -> Result<u64, Needs> {
        self.consumed |= 1 << position;
        (self.token)(position).ok_or(Needs(position))
    }

    #[inline]
    fn flag(&mut self) -> Result<bool, Needs> {
        Ok(self.take(0)? != 0)
    }

    /// The held value, or on the first firing of a run, operand 1.
    #[inline]
    fn held(&mut self, state: State) -> Result<u64, Needs> {
        if let State::Holding(value) = state { Ok(value) } else { self.take(1) }
    }
}

/// `token` gives the token at an operand. With no op, the one token is passed on.
#[inline(always)]
pub(crate) fn fire(op: Option<Op>, state: State, token: impl Fn(usize) -> Option<u64>) -> Result<Firing, Needs> {
    const NOTHING: [Option<u64>; 3] = [None; 3];
    let one = |value| [Some(value), None, None];
    let mut operands = Operands { token, consumed: 0 };
    let Some(op) = op else {
        return Ok(Firing { emits: one(operands.take(0)?), consumes: 1, state, action: Action::None });
    };
    let mut action = Action::None;
    let mut checked = |result: Option<u64>| {
        result.unwrap_or_else(|| {
            action = Action::DivideByZero;
            0
        })
    };
    let (emits, state) = match op {
        Op::Start if state == State::Armed => (one(0), State::Idle),
        Op::Start | Op::Opaque => return Err(Needs(0)),
        Op::Finish(_) => {
            operands.take(0)?;
            action = Action::Finish(operands.take(1)?);
            (NOTHING, state)
        }

        Op::Stream(predicate, ty) => {
            let (index, limit, step) = match state {
                State::Counting { index, limit, step } => (index, limit, step),
                _ => (operands.take(0)?, operands.take(1)?, operands.take(2)?),
            };
            match compare(predicate, ty, index, limit) {
                true => (
                    [Some(index), Some(1), None],
                    State::Counting { index: ty.truncate(index.wrapping_add(step)), limit, step },
                ),
                false => ([None, Some(0), Some(index)], State::Idle),
            }
        }
        Op::Carry(_) | Op::Invariant(_) if state == State::Idle => {
            let first = operands.take(1)?;
            (one(first), State::Holding(first))
        }
        Op::Carry(_) if operands.flag()? => (one(operands.take(2)?), state),
        Op::Invariant(_) if operands.flag()? => (one(operands.held(state)?), state),
        Op::Carry(_) | Op::Invariant(_) => (NOTHING, State::Idle),
        Op::Repeat(_) => match (operands.flag()?, operands.held(state)?) {
            (true, value) => (one(value), State::Holding(value)),
            (false, _) => (NOTHING, State::Idle),
        },
        Op::Accumulate(op, ty) => match (operands.flag()?, operands.held(state)?) {
            (true, total) => (NOTHING, State::Holding(checked(binary(op, ty, total, operands.take(2)?)))),
            (false, total) => (one(total), State::Idle),
        },
        // It counts the trues as they come, so the phase need not wait in a buffer for as long as an iteration takes.
        Op::Drain => match (if let State::Holding(owed) = state { owed } else { 0 }, (operands.token)(0)) {
            (0, Some(0)) => (operands.take(0).map(|_| one(0))?, State::Idle),
            (0, None) => return Err(Needs(0)),
            (owed, Some(0) | None) => (operands.take(1).map(|_| NOTHING)?, State::Holding(owed - 1)),
            (owed, Some(_)) => {
                let is_absorbed = operands.flag()? && (operands.token)(1).is_some() && operands.take(1).is_ok();
                (NOTHING, State::Holding(owed + u64::from(!is_absorbed)))
            }
        },

        Op::Gate(_) | Op::Demux(_) => {
            let (flag, value) = (operands.flag()?, operands.take(1)?);
            let (if_false, if_true) = ((!flag).then_some(value), flag.then_some(value));
            (if matches!(op, Op::Gate(_)) { [if_true, None, None] } else { [if_false, if_true, None] }, state)
        }
        Op::Mux(_) => {
            let lane = 1 + usize::from(operands.flag()?);
            (one(operands.take(lane)?), state)
        }
        Op::Sync => (operands.take(0).and(operands.take(1)).map(|_| one(0))?, state),
        Op::Constant(_) => (one(operands.take(0).and(operands.take(1))?), state),

        Op::Load(ty) => {
            action = Action::Load(ty, operands.take(0)?);
            (operands.take(1).map(|_| [Some(0), Some(0), None])?, state)
        }
        Op::Store(ty) => {
            action = Action::Store(ty, operands.take(0)?, operands.take(1)?);
            (operands.take(2).map(|_| one(0))?, state)
        }

        Op::Address { index, shift } => {
            let (base, scaled) = (operands.take(0)?, (index.signed(operands.take(1)?) as u64) << shift);
            (one(base.wrapping_add(scaled).wrapping_add(operands.take(2)?)), state)
        }
        Op::Binary(op, ty) => (one(checked(binary(op, ty, operands.take(0)?, operands.take(1)?))), state),
        Op::Unary(op, ty) => (one(unary(op, ty, operands.take(0)?)), state),
        Op::Compare(predicate, ty) => (one(compare(predicate, ty, operands.take(0)?, operands.take(1)?).into()), state),
        Op::Cast(kind, from, to) => (one(cast(kind, from, to, operands.take(0)?)), state),
        Op::Select(_) => {
            let (flag, if_true, if_false) = (operands.flag()?, operands.take(1)?, operands.take(2)?);
            (one(if flag { if_true } else { if_false }), state)
        }
    };
    Ok(Firing { consumes: operands.consumed, emits, state, action })
}

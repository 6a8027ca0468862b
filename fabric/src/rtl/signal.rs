//! Bundles of bits in a module: slices of nets, and constants.

use std::fmt;

/// Its pieces run from the lowest bit up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signal(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Piece {
    of: Whole,
    low: u32,
    bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Whole {
    Net { name: String, bits: u32 },
    Number(u64),
    Ones,
}

/// The bits that tell this many things apart, and at least one.
pub(crate) fn index_bits(count: impl TryInto<u64>) -> u32 {
    count.try_into().ok().and_then(u64::checked_next_power_of_two).map_or(64, |count| count.ilog2().max(1))
}

impl Signal {
    fn whole(of: Whole, bits: u32) -> Self {
        Self(Vec::from_iter((bits > 0).then_some(Piece { of, low: 0, bits })))
    }

    pub(crate) fn net(name: impl Into<String>, bits: u32) -> Self {
        Self::whole(Whole::Net { name: name.into(), bits }, bits)
    }

    pub(crate) fn number(bits: u32, value: impl Into<u64>) -> Self {
        Self::whole(Whole::Number(value.into()), bits)
    }

    pub(crate) fn zeros(bits: u32) -> Self {
        Self::number(bits, 0_u64)
    }

    pub(crate) fn ones(bits: u32) -> Self {
        Self::whole(Whole::Ones, bits)
    }

    /// The first is the lowest.
    pub(crate) fn join<S: std::borrow::Borrow<Self>>(signals: impl IntoIterator<Item = S>) -> Self {
        Self(signals.into_iter().flat_map(|signal| signal.borrow().0.clone()).collect())
    }

    pub(crate) fn bits(&self) -> u32 {
        self.0.iter().map(|piece| piece.bits).sum()
    }

    pub(crate) fn slice(&self, low: u32, bits: u32) -> Self {
        let mut start = 0;
        let overlap = |piece: &Piece| {
            let (from, to) = (low.max(start), (low + bits).min(start + piece.bits));
            let kept =
                (from < to).then(|| Piece { of: piece.of.clone(), low: piece.low + from - start, bits: to - from });
            start += piece.bits;
            kept
        };
        Self(self.0.iter().filter_map(overlap).collect())
    }

    /// One of the words of this width that it is made of.
    pub(crate) fn word(&self, index: usize, bits: u32) -> Self {
        self.slice(index as u32 * bits, bits)
    }

    pub(crate) fn bit(&self, index: usize) -> Self {
        self.word(index, 1)
    }

    /// With high bits dropped, or zeros added.
    pub(crate) fn fit(&self, bits: u32) -> Self {
        Self::join([self.slice(0, bits), Self::zeros(bits.saturating_sub(self.bits()))])
    }

    pub(crate) fn nets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| if let Whole::Net { name, .. } = &piece.of { Some(&name[..]) } else { None })
    }
}

/// An expression that is the bitwise or of signals of this width.
pub(crate) fn any_of<S: fmt::Display>(bits: u32, signals: impl IntoIterator<Item = S>) -> String {
    let terms = Vec::from_iter(signals.into_iter().map(|signal| signal.to_string()));
    if terms.is_empty() { Signal::zeros(bits).to_string() } else { terms.join(" | ") }
}

/// An expression of this width whose bits are ones up to and including bit `top`.
pub(crate) fn ones_up_to(bits: u32, top: &Signal) -> String {
    format!("~({} << {top} << 1)", Signal::ones(bits))
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self { ref of, low, bits } = self;
        match of {
            Whole::Net { name, bits: all } if bits == *all => f.write_str(name),
            Whole::Net { name, .. } if bits == 1 => write!(f, "{name}[{low}]"),
            Whole::Net { name, .. } => write!(f, "{name}[{}:{low}]", low + bits - 1),
            Whole::Number(value) => {
                write!(f, "{bits}'d{}", value.checked_shr(low).unwrap_or(0) & u64::MAX >> 64_u32.saturating_sub(bits))
            }
            Whole::Ones if bits == 1 => f.write_str("1'b1"),
            Whole::Ones => write!(f, "{{{bits}{{1'b1}}}}"),
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [only] => only.fmt(f),
            pieces => write!(f, "{{{}}}", Vec::from_iter(pieces.iter().rev().map(Piece::to_string)).join(", ")),
        }
    }
}

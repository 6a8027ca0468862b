//! What ops without effects compute. The interpreter, the trace of transfers and the folding of constants all go by this.

mod pattern;
mod scalar;

use loom_model::Error;

pub(crate) use self::pattern::Pattern;
pub(crate) use self::scalar::{Arithmetic, from_float, wrapped};
use super::ir::{DYNAMIC, Datum, Op, Scalar};

/// A value. `B` is whatever tells buffers apart.
#[derive(Clone, Debug)]
pub(crate) enum Known<B> {
    /// An integer with its sign extended, or the bits of a float as an `f64`.
    Scalar(u64),
    /// A memref, with a dimension of its pattern for each of its own.
    View(B, Pattern),
}

impl<B> Known<B> {
    pub(crate) fn integer(&self) -> Option<i64> {
        if let Self::Scalar(bits) = self { Some(*bits as i64) } else { None }
    }
}

/// The one result of a pure op.
pub(crate) fn evaluate<B: Clone>(op: &Op, operands: &[Known<B>]) -> Result<Known<B>, Error> {
    let unknown = || op.unsupported(format!("the op `{}`, with these types", op.name));
    let integers = |from: usize| operands.iter().skip(from).map_while(Known::integer);
    match (op.name.as_str(), operands.first()) {
        ("arith.constant", _) => constant(op).map(Known::Scalar).ok_or_else(unknown),
        ("ub.poison", _) => Ok(Known::Scalar(0)),
        ("arith.select", _) if let [Known::Scalar(condition), a, b] = operands => {
            Ok(if *condition != 0 { a } else { b }.clone())
        }
        (name @ ("affine.apply" | "affine.min" | "affine.max"), _) => {
            let results =
                op.get("map").and_then(|it| it.affine()?.apply(&Vec::from_iter(integers(0)))).into_iter().flatten();
            let result = if name == "affine.min" { results.min() } else { results.max() };
            result.map(|it| Known::Scalar(it as u64)).ok_or_else(|| op.invalid("the map divides by zero"))
        }
        ("memref.dim", Some(Known::View(_, view))) => {
            let size = integers(1).next().and_then(|at| view.dimensions.get(usize::try_from(at).ok()?));
            size.map(|it| Known::Scalar(it.0 as u64)).ok_or_else(|| op.invalid("the memref has no such dimension"))
        }
        (_, Some(Known::View(buffer, view))) => {
            viewed(op, view, &mut integers(1)).map(|it| Known::View(buffer.clone(), it)).ok_or_else(unknown)
        }
        _ => {
            let mut given = integers(0).map(|it| it as u64);
            let result =
                Arithmetic::of(op).ok_or_else(unknown)?.apply(std::array::from_fn(|_| given.next().unwrap_or(0)));
            result.map(Known::Scalar).ok_or_else(|| op.invalid(format!("`{}` divides by zero", op.name)))
        }
    }
}

fn constant(op: &Op) -> Option<u64> {
    Some(match (op.get("value")?.datum(), op.results.first()?.ty().scalar?) {
        (&Datum::Integer(value), Scalar::Int(bits)) => wrapped(value, bits),
        (&Datum::Float(value), ty) => from_float(value, ty),
        (&Datum::Integer(bits), ty) => scalar::from_encoding(bits as u64, ty),
        _ => return None,
    })
}

/// The numbers of an attribute, with those of `given` in the places of its operands.
fn filled(op: &Op, key: &str, given: &mut impl Iterator<Item = i64>) -> Option<Vec<i64>> {
    op.integers(key)?.into_iter().map(|it| if it == DYNAMIC { given.next() } else { Some(it) }).collect()
}

fn viewed(op: &Op, view: &Pattern, given: &mut impl Iterator<Item = i64>) -> Option<Pattern> {
    let shape = op.results.first()?.memref()?.shape.as_ref();
    let groups = || -> Option<Vec<Vec<usize>>> {
        let group = |it: &super::ir::Attribute| it.items()?.iter().map(|at| at.integer()?.try_into().ok()).collect();
        op.get("reassociation")?.items()?.iter().map(group).collect()
    };
    let mut lists = || ["static_offsets", "static_sizes", "static_strides"].map(|key| filled(op, key, given));
    let dimensions = match op.name.strip_prefix("memref.")? {
        "cast" | "assume_alignment" => return Some(view.clone()),
        "reinterpret_cast" => {
            let [offsets, sizes, strides] = lists();
            return Some(Pattern {
                offset: *offsets?.first()?,
                dimensions: sizes?.into_iter().zip(strides?).collect(),
            });
        }
        "subview" => {
            let [offsets, sizes, steps] = lists();
            let offset = view.address(&offsets?);
            let strides = steps?.into_iter().zip(&view.dimensions).map(|(step, it)| step.wrapping_mul(it.1));
            let (all, mut kept) = (Vec::from_iter(sizes?.into_iter().zip(strides)), Vec::new());
            // A result of lower rank leaves out dimensions of size 1.
            for (at, &dimension) in all.iter().enumerate() {
                let (wanted, may_drop) = (shape?.get(kept.len()), all.len() - at > shape?.len() - kept.len());
                kept.extend(
                    (dimension.0 != 1 || !may_drop || wanted == Some(&Some(1)))
                        .then_some(dimension)
                        .filter(|_| wanted.is_some()),
                );
            }
            return Some(Pattern { offset, dimensions: kept });
        }
        "transpose" => {
            let order = op.get("permutation")?.affine()?.apply(&Vec::from_iter(0..view.dimensions.len() as i64))?;
            order.into_iter().map(|at| view.dimensions.get(at as usize).copied()).collect::<Option<_>>()?
        }
        "collapse_shape" => {
            let merged = |group: &Vec<usize>| {
                let dimensions =
                    group.iter().map(|&at| view.dimensions.get(at).copied()).collect::<Option<Vec<_>>>()?;
                let stride = dimensions.iter().rfind(|it| it.0 > 1).map_or(1, |it| it.1);
                Some((dimensions.iter().map(|it| it.0).product(), stride))
            };
            groups()?.iter().map(merged).collect::<Option<_>>()?
        }
        "expand_shape" => {
            let mut expanded =
                Vec::from_iter(filled(op, "static_output_shape", given)?.into_iter().map(|size| (size, 1)));
            for (group, &(_, mut stride)) in groups()?.iter().zip(&view.dimensions) {
                for &at in group.iter().rev() {
                    expanded.get_mut(at)?.1 = stride;
                    stride = stride.wrapping_mul(expanded[at].0);
                }
            }
            expanded
        }
        _ => return None,
    };
    Some(Pattern { offset: view.offset, dimensions })
}

//! What passes and the interpreter need to know of a type.

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// As MLIR prints it.
    pub(crate) text: String,
    pub(crate) scalar: Option<Scalar>,
    pub(crate) memref: Option<MemRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// An index has 64 bits.
    Int(u32),
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Clone, Debug)]
pub(crate) struct MemRef {
    /// None if it is unranked.
    pub(crate) shape: Option<Vec<Option<i64>>>,
    pub(crate) element: String,
    pub(crate) has_layout: bool,
    /// None unless they are all known.
    pub(crate) strides: Option<Vec<i64>>,
    /// 3 for the host's memory, 2 for a memory tile's, and 1 for a core's.
    pub(crate) level: u8,
}

impl Type {
    pub(crate) fn new(text: &str) -> Self {
        let memref = text.strip_prefix("memref<").and_then(|it| it.strip_suffix('>')).map(MemRef::new);
        Self { text: text.into(), scalar: Scalar::new(text), memref }
    }

    /// What `wrapper<..>` has between its brackets.
    pub(crate) fn inside(&self, wrapper: &str) -> Option<Self> {
        Some(Self::new(self.text.strip_prefix(wrapper)?.strip_prefix('<')?.strip_suffix('>')?.trim()))
    }
}

impl Scalar {
    pub(crate) fn new(text: &str) -> Option<Self> {
        Some(match text {
            "index" => Self::Int(64),
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => Self::Int(text.strip_prefix('i')?.parse().ok().filter(|bits| (1..=64).contains(bits))?),
        })
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub(crate) fn bytes(self) -> i64 {
        self.bits().div_ceil(8).next_power_of_two().into()
    }
}

impl MemRef {
    fn new(mut text: &str) -> Self {
        let (is_ranked, mut shape) = (!text.starts_with('*'), Vec::new());
        while let Some((extent, rest)) =
            text.split_once('x').filter(|it| matches!(it.0, "?" | "*") || it.0.parse::<i64>().is_ok())
        {
            shape.push(extent.parse().ok());
            text = rest;
        }
        let mut depth = 0;
        let mut parts = text.split(|it| {
            depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
            it == ',' && depth == 0
        });
        let (element, rest) = (parts.next().unwrap_or_default().into(), Vec::from_iter(parts.map(str::trim)));
        let space = rest.last().and_then(|it| it.split(' ').next()?.parse::<u8>().ok());
        let has_layout = rest.iter().any(|it| it.starts_with("strided") || it.starts_with("affine_map"));
        let strides = match rest.iter().find_map(|it| it.strip_prefix("strided<[")?.split(']').next()) {
            Some(listed) => listed.split(',').map(|it| it.trim().parse().ok()).collect(),
            None if has_layout || !is_ranked => None,
            None => (1..=shape.len())
                .map(|after| shape[after..].iter().try_fold(1_i64, |all, &it| all.checked_mul(it?)))
                .collect(),
        };
        Self {
            shape: is_ranked.then_some(shape),
            element,
            has_layout,
            strides,
            level: 3 - space.filter(|&it| it < 3).unwrap_or(0),
        }
    }

    /// None unless every extent is known.
    pub(crate) fn extents(&self) -> Option<Vec<i64>> {
        self.shape.as_ref()?.iter().copied().collect()
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        Scalar::new(&self.element)
    }

    pub(crate) fn bytes(&self) -> Option<i64> {
        self.extents()?.into_iter().try_fold(self.scalar()?.bytes(), i64::checked_mul)
    }
}

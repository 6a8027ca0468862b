//! What the source says of a loop. It is `!llvm.loop` metadata in LLVM IR, and the attribute `loom.loop` in MLIR.

/// What is asked of one of a loop's factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wish {
    #[default]
    Unstated,
    Forbidden,
    /// The compiler is to choose.
    Auto,
    Factor(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pragmas {
    pub label: Option<String>,
    pub parallel: Wish,
    pub unroll: Wish,
    /// Whether the workers take iterations in turn. None is like false, and is not written.
    pub is_interleaved: Option<bool>,
    /// Typical, average, least and greatest, with 0 for one that is not given.
    pub(crate) trip_counts: Option<[u64; 4]>,
}

pub(crate) const TRIP_COUNTS: [&str; 4] = ["typical", "avg", "min", "max"];

impl Wish {
    /// `has` says whether there is a key, and `number` gives its value. `auto` ends the key of that form.
    pub(crate) fn read(
        name: &str,
        auto: &str,
        has: impl Fn(&str) -> bool,
        number: impl Fn(&str) -> Option<u64>,
    ) -> Self {
        match number(name) {
            _ if has(&format!("no_{name}")) => Self::Forbidden,
            Some(factor) => Self::Factor(factor.clamp(1, u32::MAX.into()) as u32),
            None if has(&format!("{name}{auto}")) => Self::Auto,
            None => Self::Unstated,
        }
    }

    fn entry(self, name: &str) -> Option<String> {
        match self {
            Self::Unstated => None,
            Self::Forbidden => Some(format!("no_{name}")),
            Self::Auto => Some(format!("{name}_auto")),
            Self::Factor(factor) => Some(format!("{name} = {factor} : i32")),
        }
    }

    /// A prohibition wins, and then this one.
    pub fn or(self, other: Self) -> Self {
        if self == Self::Unstated || other == Self::Forbidden { other } else { self }
    }
}

impl Pragmas {
    pub(crate) fn trips(&self) -> Option<u64> {
        self.trip_counts.map(|counts| match counts {
            [0, 0, least, most] => least + most.saturating_sub(least) / 2,
            [0, average, ..] => average,
            [typical, ..] => typical,
        })
    }

    /// Takes on those of a loop that now runs as part of this one.
    pub(crate) fn join(&mut self, other: Self) {
        (self.parallel, self.unroll) = (self.parallel.or(other.parallel), self.unroll.or(other.unroll));
        self.label = self.label.take().or(other.label);
    }

    /// The value of `loom.loop`, if there is anything to say.
    pub(crate) fn attribute(&self) -> Option<String> {
        let counts = self.trip_counts.map(|counts| {
            let fields = TRIP_COUNTS.iter().zip(counts).map(|(name, count)| format!("{name} = {count} : i32"));
            format!("tripcount = {{{}}}", Vec::from_iter(fields).join(", "))
        });
        let schedule = self.is_interleaved.map(|it| if it { "interleaved" } else { "contiguous" });
        let label = self.label.as_deref().map(|label| format!("label = {}", crate::mlir::quoted(label)));
        let factors = [self.parallel.entry("parallel"), self.unroll.entry("unroll")];
        let all = factors.into_iter().chain([schedule.map(|it| format!("schedule = \"{it}\"")), counts, label]);
        Some(Vec::from_iter(all.flatten())).filter(|it| !it.is_empty()).map(|it| format!("{{{}}}", it.join(", ")))
    }
}

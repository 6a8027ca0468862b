//! Estimates of area, clock and energy, from a table that users can replace. docs/costs.md is its manual.

mod area;
mod bill;
mod clock;
mod energy;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use loom_model::toml_source::Source;
use loom_model::{Error, files};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;
use toml::Spanned;

pub use self::area::Areas;
pub(crate) use self::bill::Stuff;
pub use self::energy::Activity;
use crate::rtl::operator::Function;

const VERSION: u32 = 1;
const OTHER: &str = "other";
/// The width that the table's datapaths have.
const TABLE_BITS: f64 = 32.0;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Loom cost table")]
pub struct Costs {
    #[serde(rename = "version")]
    #[schemars(extend("const" = VERSION))]
    _version: Option<u32>,
    pub description: String,
    idle_power: Amount,
    external_bit: Amount,
    register: Entry,
    crosspoint: Entry,
    setting: Entry,
    #[serde(default)]
    queue: Entry,
    #[serde(default)]
    route: Entry,
    #[serde(default)]
    state: Entry,
    #[serde(default)]
    counter: Entry,
    #[serde(default)]
    locator: Entry,
    #[serde(default)]
    port: Entry,
    ram: Entry,
    #[schemars(with = "BTreeMap<String, Entry>", extend("required" = [OTHER]))]
    datapaths: Spanned<BTreeMap<Spanned<String>, Entry>>,
    /// The file that it was read from.
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    area: Amount,
    #[serde(default)]
    energy: Amount,
    #[serde(default)]
    delay: Amount,
    growth: Option<Amount>,
    stage: Option<Amount>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0, "maximum" = 1e12))]
struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1e12).contains(&number).then_some(Self(number)).ok_or("expected a number from 0 to 1e12")
    }
}

impl Costs {
    pub fn built_in() -> &'static Self {
        static TABLE: LazyLock<Costs> = LazyLock::new(|| {
            Costs::parse("costs.toml".as_ref(), include_str!("../../costs.toml")).expect("the built-in table is valid")
        });
        &TABLE
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read_short_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let source = Source::new(path, text);
        let costs: Self = source.parse("table", VERSION)?;
        let operators = Vec::from_iter(Function::VARIANTS.iter().map(Function::to_string));
        let known = || operators.iter().map(String::as_str).chain([OTHER]);
        for (name, entry) in costs.datapaths.get_ref() {
            let refuse = |cause| source.error(name.span().start, cause);
            if !known().any(|known| known == name.get_ref()) {
                return Err(refuse(format!("there is no operator `{name}`")).expecting(name.get_ref(), known()));
            } else if entry.growth.is_some_and(|growth| growth.0 > 4.0) {
                return Err(refuse("`growth` is at most 4".into()));
            }
        }
        match costs.datapaths.get_ref().contains_key(OTHER) {
            true => Ok(Self { text: text.into(), ..costs }),
            false => Err(source.error(costs.datapaths.span().start, "`datapaths` needs an entry `other`")),
        }
    }

    /// The entry of an operator, and what its area and energy are multiplied by at a width.
    fn datapath(&self, operator: &str, bits: u32) -> (Entry, f64) {
        let table = self.datapaths.get_ref();
        let entry = table.get(operator).unwrap_or_else(|| &table[OTHER]);
        (*entry, (f64::from(bits) / TABLE_BITS).powf(entry.growth.map_or(1.0, |it| it.0)))
    }
}

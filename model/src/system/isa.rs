//! RISC-V instruction sets and their ABIs, as far as it takes to tell whether one binary runs on several processors.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// In their canonical order.
const LETTERS: &str = "imafdqcbvh";
const GENERAL: [&str; 7] = ["i", "m", "a", "f", "d", "zicsr", "zifencei"];
/// Each extension with one that it needs.
const NEEDS: [(&str, &str); 3] = [("d", "f"), ("q", "d"), ("v", "d")];

/// The default is `rv64gc` with `lp64d`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "(String, String)", into = "(String, String)")]
pub struct Isa {
    bits: u32,
    extensions: BTreeSet<String>,
    abi: String,
}

impl Isa {
    /// `name` is such as `rv64gc` or `rv64imafdc_zba`. With no ABI, it has the one that uses its widest floats up to 64 bits.
    pub fn parse(name: &str, abi: Option<&str>) -> Result<Self, Error> {
        let refuse = |why: String| Error::invalid(format!("`{name}` is no RISC-V ISA: {why}"));
        let lower = name.trim().to_ascii_lowercase();
        let (bits, integers, rest) = match lower.split_at_checked(4) {
            Some(("rv32", rest)) if rest.starts_with(['i', 'g']) => (32, "ilp32", rest),
            Some(("rv64", rest)) if rest.starts_with(['i', 'g']) => (64, "lp64", rest),
            _ => return Err(refuse("one begins with rv32 or rv64, and then `i` or `g`".into())),
        };
        let mut extensions = BTreeSet::new();
        for word in rest.split('_') {
            let (letters, long) = word.split_at(word.find(['z', 's', 'x']).unwrap_or(word.len()));
            for letter in letters.chars() {
                match letter {
                    'g' => extensions.extend(GENERAL.map(String::from)),
                    _ if LETTERS.contains(letter) => _ = extensions.insert(letter.to_string()),
                    _ => return Err(refuse(format!("there is no extension `{letter}`"))),
                }
            }
            if long.len() == 1 || !long.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                return Err(refuse(format!("there is no extension `{long}`")));
            }
            extensions.extend((!long.is_empty()).then(|| long.to_owned()));
        }
        if let Some((one, other)) = NEEDS.iter().find(|it| extensions.contains(it.0) && !extensions.contains(it.1)) {
            return Err(refuse(format!("`{one}` needs `{other}`")));
        }
        let floats = ["d", "f", ""].into_iter().filter(|&it| it.is_empty() || extensions.contains(it));
        let abis = Vec::from_iter(floats.map(|floats| format!("{integers}{floats}")));
        let abi = abi.map_or(abis[0].clone(), |it| it.trim().to_ascii_lowercase());
        if !abis.contains(&abi) {
            let error = Error::invalid(format!("{name} cannot have the ABI `{abi}`"));
            return Err(error.help(format!("the choices are {}", abis.join(", "))));
        }
        Ok(Self { bits, extensions, abi })
    }

    pub fn abi(&self) -> &str {
        &self.abi
    }

    /// Whether it runs what is compiled for the other. Any processor with floats has the extensions that `g` spells out.
    pub fn runs(&self, other: &Self) -> bool {
        self.abi == other.abi && other.extensions.difference(&self.extensions).all(|it| GENERAL[5..].contains(&&**it))
    }

    pub(super) fn common_with(self, other: &Self) -> Self {
        Self { extensions: &self.extensions & &other.extensions, ..self }
    }

    /// With one ABI, their common extensions are enough for it. An error is in words that follow a core's name.
    pub(super) fn check_against(&self, host: &Self) -> Result<(), String> {
        match self.abi == host.abi {
            true => Ok(()),
            false => Err(format!(
                "is {self} with {}, and cannot share code with the host's {host} with {}",
                self.abi, host.abi
            )),
        }
    }
}

impl Default for Isa {
    fn default() -> Self {
        Self::parse("rv64gc", None).expect("it is an ISA")
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_general = GENERAL.iter().all(|&it| self.extensions.contains(it));
        let is_shown = |name: &str| self.extensions.contains(name) && !(is_general && GENERAL.contains(&name));
        let letters = String::from_iter(LETTERS.chars().filter(|it| is_shown(&it.to_string())));
        write!(f, "rv{}{}{letters}", self.bits, if is_general { "g" } else { "" })?;
        self.extensions.iter().filter(|it| it.len() > 1 && is_shown(it)).try_for_each(|it| write!(f, "_{it}"))
    }
}

impl TryFrom<(String, String)> for Isa {
    type Error = Error;

    fn try_from((name, abi): (String, String)) -> Result<Self, Error> {
        Self::parse(&name, Some(&abi))
    }
}

impl From<Isa> for (String, String) {
    fn from(isa: Isa) -> Self {
        (isa.to_string(), isa.abi)
    }
}

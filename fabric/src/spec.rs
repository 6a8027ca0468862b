//! The parameters of a template, as in `8x8,lanes=2`.

use std::fmt::Display;
use std::ops::RangeInclusive;

use loom_model::Error;
use strum::VariantArray;

use crate::tiles::Tiles;

#[derive(Clone, Default)]
pub(crate) struct Spec<'a> {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Parameters that no template has taken yet.
    pub(crate) given: Vec<(&'a str, &'a str)>,
    /// Parameters taken, with their values, and whether those are the defaults.
    pub(crate) taken: Vec<(&'static str, String, bool)>,
}

/// One way in which a template grows.
pub(crate) enum Step {
    Column,
    Row,
    Set(Vec<(&'static str, u32)>),
}

impl<'a> Spec<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, Error> {
        let mut parts = text.split(',').map(str::trim);
        let size = parts.next().unwrap_or_default();
        let side = |side: &str| side.trim().parse::<u32>().ok().filter(|&side| side > 0);
        let Some((Some(width), Some(height))) = size.split_once(['x', 'X']).map(|(w, h)| (side(w), side(h))) else {
            return Err(Error::invalid("a template needs a size of at least 1x1").help("write it as in `mesh:8x8`"));
        };
        let mut given: Vec<(&str, &str)> = Vec::new();
        for part in parts.filter(|part| !part.is_empty()) {
            let (name, value) =
                part.split_once('=').ok_or_else(|| Error::invalid(format!("`{part}` is not NAME=VALUE")))?;
            if given.iter().any(|(earlier, _)| *earlier == name.trim()) {
                return Err(Error::invalid(format!("`{name}` is given twice")));
            }
            given.push((name.trim(), value.trim()));
        }
        Ok(Self { width, height, given, taken: Vec::new() })
    }

    /// The text of the parameters that are not yet taken, once the step is made.
    pub(crate) fn after(&self, step: &Step) -> String {
        let (width, height, set) = match step {
            Step::Column => (self.width + 1, self.height, &[][..]),
            Step::Row => (self.width, self.height + 1, &[][..]),
            Step::Set(set) => (self.width, self.height, &set[..]),
        };
        let kept = self.given.iter().filter(|(given, _)| set.iter().all(|(name, _)| name != given));
        let kept = kept.map(|(name, value)| format!(",{name}={value}"));
        let parameters = String::from_iter(kept.chain(set.iter().map(|(name, value)| format!(",{name}={value}"))));
        format!("{width}x{height}{parameters}")
    }

    pub(crate) fn tiles(&self, most: u32) -> Result<Tiles, Error> {
        let fits = self.width.checked_mul(self.height).is_some_and(|tiles| tiles <= most);
        let tiles = fits.then_some(Tiles { width: self.width, height: self.height });
        tiles.ok_or_else(|| Error::invalid(format!("this template has at most {most} tiles")))
    }

    pub(crate) fn take(&mut self, name: &'static str, default: u32, range: RangeInclusive<u32>) -> Result<u32, Error> {
        let value = match self.remove(name) {
            None => default,
            Some(text) => text.parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
                let (least, most) = range.into_inner();
                Error::invalid(format!("`{name}` takes a whole number from {least} to {most}, not `{text}`"))
            })?,
        };
        self.taken.push((name, value.to_string(), value == default));
        Ok(value)
    }

    /// One of the variants of `T`, of which the first is the default.
    pub(crate) fn choose<T: VariantArray + Display + Copy>(&mut self, name: &'static str) -> Result<T, Error> {
        let choices = Vec::from_iter(T::VARIANTS.iter().map(T::to_string));
        let chosen = self.remove(name).map_or(Ok(0), |text| {
            choices.iter().position(|choice| *choice == text.replace('-', "_")).ok_or_else(|| {
                Error::invalid(format!("`{text}` is no `{name}`")).expecting(text, choices.iter().map(String::as_str))
            })
        })?;
        self.taken.push((name, choices[chosen].clone(), chosen == 0));
        Ok(T::VARIANTS[chosen])
    }

    fn remove(&mut self, name: &str) -> Option<&'a str> {
        self.given.extract_if(.., |(given, _)| *given == name).next().map(|(_, text)| text)
    }

    /// Refuses any parameter that was not taken, and gives the fabric's canonical description.
    pub(crate) fn finish(self, template: &str) -> Result<String, Error> {
        if let Some((name, _)) = self.given.first() {
            let known = self.taken.iter().map(|(name, ..)| *name);
            return Err(Error::invalid(format!("`{template}` has no parameter `{name}`")).expecting(name, known));
        }
        let changed = self.taken.iter().filter(|(.., is_default)| !is_default);
        let parameters: String = changed.map(|(name, value, _)| format!(",{name}={value}")).collect();
        Ok(format!("{template}:{}x{}{parameters}", self.width, self.height))
    }
}

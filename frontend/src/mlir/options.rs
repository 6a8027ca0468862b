//! The options of Loom's own passes.

use loom_model::Error;

pub(crate) struct PassOptions<'t> {
    pass: &'t str,
    given: Vec<(&'t str, Option<&'t str>)>,
}

impl<'t> PassOptions<'t> {
    /// Spaces or commas part them.
    pub(crate) fn new(pass: &'t str, text: &'t str, known: &[&str]) -> Result<Self, Error> {
        let words = text.split(|it: char| it.is_whitespace() || it == ',').filter(|it| !it.is_empty());
        let split = |word: &'t str| match word.trim_start_matches('-').split_once('=') {
            Some((name, value)) => (name, Some(value.trim_matches(['"', '\'']))),
            None => (word.trim_start_matches('-'), None),
        };
        let given = Vec::from_iter(words.map(split));
        match given.iter().find(|(name, _)| !known.contains(name)) {
            Some((name, _)) => {
                Err(Error::invalid(format!("`{pass}` has no option `{name}`")).expecting(name, known.iter().copied()))
            }
            None => Ok(Self { pass, given }),
        }
    }

    pub(crate) fn text(&self, name: &str) -> Option<&'t str> {
        self.given.iter().rfind(|it| it.0 == name).map(|it| it.1.unwrap_or_default())
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool, Error> {
        match self.text(name).map(str::to_ascii_lowercase).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("" | "true" | "1") => Ok(true),
            Some(other) => Err(Error::invalid(format!("`{name}` of `{}` is true or false, not `{other}`", self.pass))),
        }
    }
}

//! The options of Loom's own passes.

use loom_model::Error;

pub struct PassOptions<'t> {
    pass: &'t str,
    /// Each with its values.
    given: Vec<(&'t str, Vec<&'t str>)>,
}

/// Of `pass{options}`.
pub fn name_and_options(step: &str) -> (&str, &str) {
    step.strip_suffix('}').and_then(|it| it.split_once('{')).unwrap_or((step, ""))
}

impl<'t> PassOptions<'t> {
    /// Spaces part them, and so do commas, but for those in a list of values.
    pub fn new(pass: &'t str, text: &'t str, known: &[&str]) -> Result<Self, Error> {
        let mut given = Vec::<(_, Vec<_>)>::new();
        for word in text.split_whitespace() {
            for (position, part) in word.split(',').filter(|it| !it.is_empty()).enumerate() {
                let (name, value) = part.split_once('=').map_or((part, None), |(name, value)| (name, Some(value)));
                let (name, value) = (name.trim_start_matches('-'), value.map(|it| it.trim_matches(['"', '\''])));
                match given.last_mut().filter(|last| position > 0 && value.is_none() && !last.1.is_empty()) {
                    _ if known.contains(&name) => given.push((name, Vec::from_iter(value))),
                    Some((_, values)) => values.push(part.trim_matches(['"', '\''])),
                    None => {
                        let error = Error::invalid(format!("`{pass}` has no option `{name}`"));
                        return Err(error.expecting(name, known.iter().copied()));
                    }
                }
            }
        }
        Ok(Self { pass, given })
    }

    pub fn list(&self, name: &str) -> Option<&[&'t str]> {
        self.given.iter().rfind(|it| it.0 == name).map(|it| &it.1[..])
    }

    pub fn text(&self, name: &str) -> Result<Option<&'t str>, Error> {
        match self.list(name) {
            Some(values @ [_, _, ..]) => Err(self.refuse(name, "one value", &values.join(","))),
            values => Ok(values.map(|it| it.first().copied().unwrap_or_default())),
        }
    }

    pub fn flag(&self, name: &str) -> Result<bool, Error> {
        match self.text(name)?.map(str::to_ascii_lowercase).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("" | "true" | "1") => Ok(true),
            Some(other) => Err(self.refuse(name, "true or false", other)),
        }
    }

    pub fn number<N: std::str::FromStr>(&self, name: &str) -> Result<Option<N>, Error> {
        self.text(name)?.map(|text| text.parse().map_err(|_| self.refuse(name, "a whole number", text))).transpose()
    }

    pub fn refuse(&self, name: &str, wanted: &str, given: &str) -> Error {
        Error::invalid(format!("`{name}` of `{}` is {wanted}, not `{given}`", self.pass))
    }
}

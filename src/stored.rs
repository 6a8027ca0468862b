//! JSON that begins with its format and its version.

use std::path::Path;

use loom_model::{Error, Place};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Headed<Body> {
    format: String,
    version: u32,
    #[serde(flatten)]
    body: Body,
}

pub(crate) trait Stored: Serialize + DeserializeOwned {
    const FORMAT: &str;
    const VERSION: u32 = 1;

    fn to_json(&self) -> String {
        let headed = Headed { format: Self::FORMAT.into(), version: Self::VERSION, body: self };
        serde_json::to_string(&headed).expect("stored types have only string keys") + "\n"
    }

    /// Errors are blamed on `path`.
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |cause: String| Error::invalid(cause).at(Place::file(path));
        let damaged = |fault| refuse(format!("this is no `{}` that can be read: {fault}", Self::FORMAT));
        let Headed { format, version, body } =
            serde_json::from_slice::<Headed<serde_json::Value>>(bytes).map_err(damaged)?;
        if format != Self::FORMAT {
            return Err(refuse(format!("this is a `{format}`, and no `{}`", Self::FORMAT)));
        } else if version != Self::VERSION {
            let cause = format!("it has version {version}, and this Loom reads version {}", Self::VERSION);
            return Err(refuse(cause).help("a newer Loom may read it"));
        }
        serde_json::from_value(body).map_err(damaged)
    }
}

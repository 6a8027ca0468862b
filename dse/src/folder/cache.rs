//! Files that are named by the hash of their content: graphs, fabrics, recordings and layouts.
//!
//! Any number of processes may add to it at once, since two that write one name write the same bytes.

use std::path::{Path, PathBuf};

use loom_model::{Error, Identity, Place, files};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) struct Cache(PathBuf);

impl Cache {
    pub(crate) fn new(sweep_folder: &Path) -> Self {
        Self(sweep_folder.join("cache"))
    }

    pub(super) fn prepare(&self) -> Result<(), Error> {
        super::remove_drafts(&self.0);
        files::make_folder(&self.0)
    }

    fn path(&self, identity: Identity) -> PathBuf {
        self.0.join(identity.digits())
    }

    pub(crate) fn put(&self, value: &impl Serialize) -> Result<Identity, Error> {
        self.put_bytes(&json(value))
    }

    pub(crate) fn put_bytes(&self, bytes: &[u8]) -> Result<Identity, Error> {
        let identity = Identity::of_bytes(bytes);
        files::write_within(&self.0, [(identity.digits().into(), bytes)])?;
        Ok(identity)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, identity: Identity) -> Result<T, Error> {
        serde_json::from_slice(&self.get_bytes(identity)?).map_err(|_| self.damaged(identity))
    }

    pub(crate) fn get_bytes(&self, identity: Identity) -> Result<Vec<u8>, Error> {
        let bytes = files::read_bytes(&self.path(identity))?;
        if Identity::of_bytes(&bytes) == identity { Ok(bytes) } else { Err(self.damaged(identity)) }
    }

    pub(crate) fn damaged(&self, identity: Identity) -> Error {
        Error::invalid("the file is damaged").at(Place::file(&self.path(identity))).help("run the sweep again")
    }
}

/// What a value is stored and hashed as.
pub(crate) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored types have only string keys")
}

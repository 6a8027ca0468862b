//! The `air` dialect: what its ops are made of (`ops`), what can be told of them before they run (`facts`, `effects`), their rules
//! (`verify`), and the `passes` from AIR to AIR.

pub(crate) mod effects;
pub(crate) mod facts;
pub(crate) mod ops;
pub(crate) mod passes;
pub(crate) mod plain;
pub(crate) mod tokens;
pub(crate) mod trace;
pub(crate) mod verify;

//! The passes from AIR to AIR. Each takes a module, and keeps what its functions compute.

pub(crate) mod broadcast;
pub(crate) mod calls;
pub(crate) mod copies;
pub(crate) mod dependency;
pub(crate) mod fusion;
pub(crate) mod hierarchy;
pub(crate) mod ping_pong;
pub(crate) mod reduction;
pub(crate) mod repair;
pub(crate) mod wrap;

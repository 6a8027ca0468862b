//! Constraint sets.

crate::ids! {
    pub ClauseId;
}

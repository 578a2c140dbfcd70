//! A kernel's accesses, and how exactly they are known.

use super::Location;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    pub location: Location,
    pub array: String,
    pub kind: AccessKind,
    pub approximation: Approximation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicUpdate,
}

/// Whether control (C) and indices (D) are independent (I) of inexact values, or depend (D) on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Approximation {
    Cidi,
    Cddi,
    Cidd,
    Cddd,
}

impl Approximation {
    pub(super) fn join(self, other: Approximation) -> Approximation {
        if self == other || self.min(other) == Approximation::Cidi { self.max(other) } else { Approximation::Cddd }
    }

    pub fn new(control_dependent: bool, data_dependent: bool) -> Approximation {
        match (control_dependent, data_dependent) {
            (false, false) => Approximation::Cidi,
            (true, false) => Approximation::Cddi,
            (false, true) => Approximation::Cidd,
            (true, true) => Approximation::Cddd,
        }
    }
}

impl From<protocol::AccessKind> for AccessKind {
    fn from(kind: protocol::AccessKind) -> AccessKind {
        match kind {
            protocol::AccessKind::Read => AccessKind::Read,
            protocol::AccessKind::Write => AccessKind::Write,
            protocol::AccessKind::AtomicRead(_) => AccessKind::AtomicRead,
            protocol::AccessKind::AtomicUpdate(_) => AccessKind::AtomicUpdate,
        }
    }
}

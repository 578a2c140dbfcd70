//! What one thread does, in a form that all the interpreters share.

use std::hash::{DefaultHasher, Hash, Hasher};

/// The number of a statement, which is the line of its span in the IR.
pub type Site = u32;

/// The size of an array's elements.
pub(super) const ELEMENT_BYTES: i64 = 4;

/// One execution of a statement.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub site: Site,
    /// The enclosing loops that are past their first iteration, so that it is the same if a loop that never repeats is
    /// replaced by its body.
    pub iteration: Vec<(Site, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Read(char),
    Write(char),
    Sync,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub instance: Instance,
    pub action: Action,
    /// In bytes; 0 for a barrier.
    pub offset: i64,
    /// The canonical value read or written.
    pub value: u64,
}

impl Instance {
    pub(super) fn new(site: Site, loops: &[(Site, u64)]) -> Instance {
        Instance { site, iteration: loops.iter().copied().filter(|&(_, count)| count > 0).collect() }
    }
}

impl Action {
    pub fn array(self) -> Option<char> {
        match self {
            Action::Read(array) | Action::Write(array) => Some(array),
            Action::Sync => None,
        }
    }

    pub(super) fn of(protocol: &protocol::Protocol, access: &protocol::Access) -> Action {
        let array = array_name(protocol, access.array);
        if access.kind.writes() { Action::Write(array) } else { Action::Read(array) }
    }
}

pub(super) fn array_name(protocol: &protocol::Protocol, array: protocol::ArrayId) -> char {
    protocol.array(array).name.chars().next().expect("an array has a name")
}

/// An arbitrary function to `0..4`.
pub fn small_number(key: impl Hash) -> i64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    (hasher.finish() % 4) as i64
}

//! Behaviour that the model drops. A kernel that can reach a gap is never proved.

use crate::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Gap {
    pub span: Span,
    pub kind: GapKind,
    /// The cause, as a phrase for the user: "call to `deposit`, which has no body".
    pub detail: String,
}

/// Causes that share a remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// The kernel, or something that it needs, did not compile.
    ParseError,
    /// As `ParseError`, in a file that includes a header which was not found.
    MissingHeader,
    /// A template with no instance.
    Uninstantiated,
    /// A callee with no body, or a function pointer with no known target.
    UnknownCallee,
    Assembly,
    Recursion,
    /// A construct that is not modelled.
    Unsupported,
    /// A launch site whose shape or arguments were not recovered.
    Launch,
    /// A race proof needs every barrier to be reached uniformly.
    DivergentBarrier,
    /// Every allowed launch overflows where the proof assumes that none does.
    Overflow,
    /// An array whose size is required, and not known.
    Unsized,
    /// The solver gave up on a query.
    Solver,
    /// A limit on work or time.
    Limit,
    /// Code beyond a fixed limit on size or nesting.
    TooLarge,
}

impl Gap {
    pub fn new(kind: GapKind, span: Span, detail: impl Into<String>) -> Gap {
        Gap { span, kind, detail: detail.into() }
    }
}

//! Places in source files.

use serde::{Deserialize, Serialize};

/// An index into a table of file paths, such as [`crate::Program::files`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// A stretch of source text. Code from a macro has the span of the macro's use, or of the argument that spells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// In bytes; the text may run over several lines.
    pub length: u32,
}

//! Why there is no verdict, and what would help.

use super::{Acceptance, Check, Location};
pub use jaminan::GapKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub location: Location,
    pub kind: GapKind,
    pub cause: String,
    pub remedy: String,
    /// The checks that it keeps from a proof.
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
}

impl Gap {
    /// A gap that affects every check. `files` is the table that its span refers to.
    pub fn new(files: &[String], gap: &jaminan::Gap) -> Gap {
        Gap::at(Location::new(files, gap.span), gap.kind, gap.detail.clone())
    }

    /// A gap that affects every check.
    pub fn at(location: Location, kind: GapKind, cause: String) -> Gap {
        Gap { location, kind, cause, remedy: remedy(kind).into(), checks: Check::ALL.into(), accepted: None }
    }

    pub fn only(self, check: Check) -> Gap {
        Gap { checks: vec![check], ..self }
    }
}

fn remedy(kind: GapKind) -> &'static str {
    match kind {
        GapKind::ParseError => "pass the -D, -I and --std options that the file is built with",
        GapKind::MissingHeader => "pass the header's folder with -I",
        GapKind::Uninstantiated => "name an instance with --instantiate 'kernel<arguments>'",
        GapKind::UnknownCallee => "make the definition visible, for example with -include",
        GapKind::Assembly => "write it in CUDA C++, or give a plain equivalent under a macro and pass that with -D",
        GapKind::Recursion => "write the recursion as a loop",
        GapKind::Unsupported => "write this part with constructs that are modelled (see docs/guarantees.md)",
        GapKind::Launch => "give the launch with --block-dim and --grid-dim",
        GapKind::DivergentBarrier => "make every thread of the block reach the barrier; races are then checked",
        GapKind::Overflow => "use a wider type, or a smaller launch",
        GapKind::Unsized => "give the size with --size 'name=count', or with --shared-bytes for dynamic shared memory",
        GapKind::Solver => "fix the launch or parameters (--block-dim, --grid-dim, -p)",
        GapKind::TooLarge => "split or flatten the code (see docs/limits.md)",
        GapKind::Limit => {
            "fix the launch or parameters (--block-dim, --grid-dim, -p); if time ran out, raise --timeout"
        }
    }
}

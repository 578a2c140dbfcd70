//! Protocol inference: one generic thread runs the kernel symbolically, with calls inlined and branches joined.
//!
//! Some facts are needed early and known only at the end, such as which arrays the kernel writes. A run starts from
//! guesses of them, and is repeated until it has borne its guesses out.

mod axes;
mod bounds;
mod call;
mod contents;
mod entry;
mod expr;
mod host;
mod import;
mod limits;
mod local;
mod loops;
mod memory;
mod pointer;
mod state;
mod stmt;
mod transfer;
mod warp;

pub use bounds::is_inside;
pub use entry::MAX_PARAM_LEAVES;
pub use host::find_launches;
pub use limits::{MAX_SHARED_BYTES, launch_limits};

use crate::{ArrayId, Condition, Launch, Protocol, Role, Size, Symbol, SymbolId, Term, Terms, Variation};
use axes::Axes;
use jaminan::{Function, FunctionId, Gap, GapKind, Kernel, Label, Program, Site, Span, Type};
use pointer::{ArrayKey, Objects};
use rustc_hash::FxHashMap;
use state::State;
use std::collections::{BTreeMap, BTreeSet};

/// Statements that one run may execute, after inlining and unrolling, and terms that it may build.
const STATEMENT_LIMIT: usize = 2_000_000;
/// Host code has a cheap way out, so it gets this much less.
const HOST_DIVISOR: usize = 16;

/// What the user says of the launch.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    pub block_dim: Option<[u32; 3]>,
    pub grid_dim: Option<[u32; 3]>,
    /// An open shape is symbolic on every axis, not only on those that the kernel mentions.
    pub all_axes: bool,
    /// One that names something which the kernel lacks is meant for another kernel, and is skipped.
    pub assumptions: Vec<Condition>,
    /// It settles what the shapes above leave open.
    pub site: Option<Site>,
    /// As with the assumptions, one for a pointer that the kernel lacks is skipped.
    pub sizes: Vec<Size>,
    /// Of dynamic shared memory.
    pub shared_bytes: Option<u64>,
    /// Adds the claims that the check of bounds needs.
    pub claims_bounds: bool,
    /// The same for the check of overflow.
    pub claims_overflow: bool,
}

/// An assumption that makes no sense for the kernel's parameters.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot assume `{assumption}` of `{kernel}`: {cause}")]
pub struct BadAssumption {
    pub kernel: String,
    pub assumption: String,
    pub cause: String,
}

/// Needs a stack of some hundred megabytes: the IR and the terms are walked recursively.
pub fn infer(program: &Program, kernel: &Kernel, contract: &Contract) -> Result<Protocol, BadAssumption> {
    let mut guesses = Guesses { axes: Axes::mentioned(program, kernel, contract), ..Guesses::default() };
    loop {
        let mut run = Run::new(program, kernel.title(), kernel.span, guesses.clone());
        let protocol = run.kernel(kernel, contract)?;
        guesses = run.guesses;
        if let Some(protocol) = protocol {
            return Ok(protocol);
        }
    }
}

/// Each only grows, or is settled once, so the repetition ends.
#[derive(Clone, Debug, Default)]
struct Guesses {
    written: BTreeSet<ArrayKey>,
    /// Parameters and dimensions that a precondition fixes, by name.
    fixed: BTreeMap<String, u64>,
    /// An address in shared memory was lost from sight, so an untraced pointer may point there.
    shared_escapes: bool,
    uses_untraced: bool,
    axes: Axes,
}

struct Run<'a> {
    program: &'a Program,
    guesses: Guesses,
    /// A guess that this run relied on was wrong.
    outdated: bool,
    /// All but the body, which is passed around.
    protocol: Protocol,
    objects: Objects,
    /// Arrays that were read as never written.
    read_as_constant: BTreeMap<(ArrayId, Type), SymbolId>,
    /// For such an array, the symbol of a copy from it.
    moved: BTreeMap<ArrayId, SymbolId>,
    /// The counters of the enclosing loops.
    counters: Vec<Term>,
    /// Threads on their way to the end of a block.
    leaving: Vec<(Label, State)>,
    labels: u32,
    halts: usize,
    statements: usize,
    calls: Vec<FunctionId>,
    /// The place to report: the current statement, or the user's call into a built-in header.
    span: Span,
    /// By type, the function from a digest of local memory and an offset to the value there.
    elements: BTreeMap<Type, SymbolId>,
    imported: Option<import::Imported>,
    /// Only while host code is run.
    host: Option<host::Host>,
    origins: host::Origins,
    /// The parameters of the host function that was run can have any values.
    params_are_free: bool,
    loops: loops::Memory,
    lanes: warp::Lanes,
    sizes: bounds::Sizes,
    /// Those of the kernel that a contract may name.
    constants: Vec<(String, Type, u64)>,
    /// For each rule of distinct values, by its position, the function from the values back to their offset.
    inverses: BTreeMap<usize, SymbolId>,
}

/// One call of a function.
struct Frame<'a> {
    id: FunctionId,
    function: &'a Function,
    /// The protocol's label for each open block of the IR.
    labels: FxHashMap<Label, Label>,
    end: Label,
}

impl<'a> Run<'a> {
    fn new(program: &'a Program, name: &str, span: Span, guesses: Guesses) -> Run<'a> {
        let mut terms = Terms::default();
        let (zero, one) = ([terms.int(Type::U32, 0); 3], [terms.int(Type::U32, 1); 3]);
        let protocol = Protocol {
            name: name.to_owned(),
            span,
            files: program.files.clone(),
            terms,
            arrays: Vec::new(),
            launch: Launch { thread_idx: zero, block_idx: zero, block_dim: one, grid_dim: one },
            params: Vec::new(),
            preconditions: Vec::new(),
            contents: Vec::new(),
            assumptions: Vec::new(),
            doubts: Vec::new(),
            has_paired_barriers: false,
            body: Vec::new(),
        };
        Run {
            program,
            guesses,
            outdated: false,
            protocol,
            objects: Objects::default(),
            read_as_constant: BTreeMap::new(),
            moved: BTreeMap::new(),
            counters: Vec::new(),
            leaving: Vec::new(),
            labels: 0,
            halts: 0,
            statements: 0,
            calls: Vec::new(),
            span,
            elements: BTreeMap::new(),
            imported: None,
            host: None,
            origins: host::Origins::default(),
            params_are_free: true,
            loops: loops::Memory::default(),
            lanes: warp::Lanes::default(),
            sizes: bounds::Sizes::default(),
            constants: Vec::new(),
            inverses: BTreeMap::new(),
        }
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.protocol.terms
    }

    fn int(&mut self, ty: Type, number: impl Into<i128>) -> Term {
        self.terms().int(ty, number.into())
    }

    /// The share of its limit that the run has used, in percent.
    fn effort(&self) -> usize {
        let limit = if self.host.is_some() { STATEMENT_LIMIT / HOST_DIVISOR } else { STATEMENT_LIMIT };
        100 * self.statements.max(self.protocol.terms.count()) / limit
    }

    fn too_large(&self) -> crate::Step {
        self.gap(GapKind::TooLarge, format!("more than {STATEMENT_LIMIT} statements or terms after inlining"))
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn gap(&self, kind: GapKind, detail: impl Into<String>) -> crate::Step {
        crate::Step::Gap(Gap::new(kind, self.span, detail))
    }

    fn opaque_symbol(&self, ty: Type, cause: &str) -> Symbol {
        Symbol::new("v", ty, Role::Opaque(cause.to_owned())).at(self.span)
    }

    /// Applies a new symbol to the enclosing counters and `args`.
    fn each_iteration(&mut self, symbol: Symbol, args: &[Term]) -> Term {
        let args = [&self.counters[..], args].concat();
        let id = self.terms().declare(symbol);
        self.terms().apply(id, &args)
    }

    /// A value that may differ in every thread and iteration.
    fn arbitrary(&mut self, ty: Type, cause: &str) -> Term {
        self.each_iteration(self.opaque_symbol(ty, cause).varying(Variation::ByThread), &[])
    }

    /// A value that is not known, but that `inputs` determine.
    fn computed_from(&mut self, ty: Type, cause: &str, inputs: &[Term]) -> Term {
        let symbol = self.opaque_symbol(ty, cause);
        let id = self.terms().declare(symbol);
        self.terms().apply(id, inputs)
    }
}

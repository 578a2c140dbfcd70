//! The protocol of a kernel: the paper's `rd | wr | if | for | sync`, with all that a verdict needs.

use crate::{Launch, Term, Terms};
use jaminan::{Axis, Builtin, ContentRule, Gap, Label, Scope, Shape, Space, Span, Type};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Ends the name of each symbol that stands for a value of the host and is no parameter of the kernel.
const ON_THE_HOST: &str = " on the host";

#[derive(Clone, Debug)]
pub struct Protocol {
    /// The kernel's title.
    pub name: String,
    pub span: Span,
    /// Paths, indexed by [`jaminan::FileId`].
    pub files: Vec<String>,
    pub terms: Terms,
    pub arrays: Vec<Array>,
    pub launch: Launch,
    /// The scalar parameters, those inside structs too. One that the contract fixes is a constant.
    pub params: Vec<Param>,
    /// Hold in every thread.
    pub preconditions: Vec<Term>,
    /// What the contract says of the values in arrays that are never written.
    pub contents: Vec<Contents>,
    /// What a proof rests on, as sentences for the report.
    pub assumptions: Vec<String>,
    /// Reasons why the contract may allow more than the real one. With any, no alarm is certain.
    pub doubts: Vec<Doubt>,
    /// [`crate::phases::pair_barriers`] has made one barrier of several.
    pub has_paired_barriers: bool,
    pub body: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Contents {
    /// Of integers of one size.
    pub arrays: Vec<ArrayId>,
    /// Over `i64`s.
    pub rule: ContentRule<Term>,
}

#[derive(Clone, Debug)]
pub struct Param {
    /// Its path, as [`Shape::leaves`] writes it.
    pub name: String,
    pub value: Term,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    pub span: Span,
    /// A noun phrase: "a value read from `map`".
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(pub u32);

/// An allocation in shared, global or constant memory. Two arrays share no byte, unless one is `untraced`.
#[derive(Clone, Debug)]
pub struct Array {
    /// As in the source; not unique.
    pub name: String,
    pub space: Space,
    /// For a pointer parameter, an array of unknown length.
    pub shape: Arc<Shape>,
    /// Stands for the targets of pointers that could not be traced, in one space. Its offsets are addresses, and it
    /// may overlap every other array of that space.
    pub untraced: bool,
    /// The first offset inside it and the first one after, as `i64`s, where its shape does not say.
    pub extent: Option<[Term; 2]>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Access(Access),
    Sync(Sync),
    /// Holds from here on, in this thread. Inputs that break it are outside the contract.
    Assume {
        condition: Term,
        span: Span,
    },
    Gap(Gap),
    Claim(Claim),
    If {
        condition: Term,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// Labels are unique in a protocol.
    Block {
        label: Label,
        body: Vec<Step>,
    },
    Loop(Loop),
    /// Goes on after an enclosing block.
    Exit(Label),
    /// Ends the thread.
    Halt,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub array: ArrayId,
    pub kind: AccessKind,
    /// In bytes, an `i64`.
    pub offset: Term,
    /// An `i64`.
    pub bytes: Term,
    pub volatile: bool,
    /// Part of a copy that goes on beside its thread, so that lock step does not order it.
    pub asynchronous: bool,
    /// For a read, the applications of the `Load` symbols that it binds. For a write, the values stored, which cover
    /// it without a hole; or one `u8` that fills it, or stands for what does; or none, where they are not known.
    /// For an atomic addition that is never negative, its result, applied last to the offset and the amount.
    pub parts: Vec<Part>,
    pub span: Span,
}

/// What a check asks of a thread that gets here. It has no effect.
#[derive(Clone, Debug)]
pub struct Claim {
    pub kind: ClaimKind,
    /// The object or quantity that it is about, as in the source.
    pub subject: String,
    pub shape: Arc<Shape>,
    /// An `i64`: an offset into the object, or the quantity.
    pub value: Term,
    pub holds: Term,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimKind {
    /// A read stays inside a local variable.
    LocalRead,
    LocalWrite,
    /// A vector of this alignment, in bytes, has it.
    Aligned(u64),
    /// A quantity of the launch is at most this.
    AtMost(u64),
    /// A 32-bit product of constants, with this value, was folded although it overflows.
    Wrapped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Bytes from the start of the access.
    pub at: u64,
    pub value: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead(Scope),
    AtomicUpdate(Scope),
}

/// A place where threads wait for each other.
#[derive(Clone, Debug)]
pub struct Sync {
    pub kind: SyncKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncKind {
    Barrier(Scope),
    WarpBarrier {
        mask: Term,
    },
    /// Orders no memory.
    Exchange {
        mask: Term,
    },
}

/// Repeats its body until an `Exit` or `Halt` leaves it.
#[derive(Clone, Debug)]
pub struct Loop {
    /// A variable of role `Counter`.
    pub counter: Term,
    /// Whether a thread that enters the loop starts the iteration `counter`.
    pub reached: Term,
    /// The iteration in which the thread leaves, an `i32`.
    pub last: Term,
    /// Whether it ever does.
    pub ends: Term,
    /// What is known of `last` where it is a symbol; it holds once the thread has left.
    pub definition: Term,
    pub body: Vec<Step>,
    pub span: Span,
}

impl ArrayId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Array {
    /// One that is traced, and as large as its shape says.
    pub fn new(name: impl Into<String>, space: Space, shape: Arc<Shape>) -> Array {
        Array { name: name.into(), space, shape, untraced: false, extent: None }
    }
}

impl Access {
    pub fn takes_ticket(&self) -> bool {
        matches!(self.kind, AccessKind::AtomicUpdate(_)) && !self.parts.is_empty()
    }
}

impl Param {
    /// The name of the `bool` that says whether a pointer parameter is null, which a kernel that tests it has.
    pub fn null_test(pointer: &str) -> String {
        format!("{pointer} == nullptr")
    }

    /// The pointer, if this is its [`Param::null_test`].
    pub fn as_null_test(&self) -> Option<&str> {
        self.name.strip_suffix(" == nullptr")
    }

    /// The name of the `i64` that says how many bytes one pointer parameter lies after another, in the same buffer.
    pub fn distance(pointer: &str, start: &str) -> String {
        format!("(char*){pointer} - (char*){start}")
    }

    /// The two pointers, if this is their [`Param::distance`].
    pub fn as_distance(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix("(char*)")?.split_once(" - (char*)")
    }

    /// The name of a variable of the host that the launch depends on.
    pub fn on_the_host(variable: &str) -> String {
        format!("{variable}{ON_THE_HOST}")
    }

    /// Whether this is such a name. Primes tell equal ones apart.
    pub fn names_a_host_value(name: &str) -> bool {
        name.trim_end_matches('\'').ends_with(ON_THE_HOST)
    }
}

impl SyncKind {
    pub fn mask(self) -> Option<Term> {
        match self {
            SyncKind::Barrier(_) => None,
            SyncKind::WarpBarrier { mask } | SyncKind::Exchange { mask } => Some(mask),
        }
    }

    pub fn orders_memory(self) -> bool {
        !matches!(self, SyncKind::Exchange { .. })
    }
}

impl AccessKind {
    pub fn writes(self) -> bool {
        matches!(self, AccessKind::Write | AccessKind::AtomicUpdate(_))
    }

    pub fn atomic_scope(self) -> Option<Scope> {
        match self {
            AccessKind::AtomicRead(scope) | AccessKind::AtomicUpdate(scope) => Some(scope),
            AccessKind::Read | AccessKind::Write => None,
        }
    }
}

impl Protocol {
    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.index()]
    }

    /// As [`Array::extent`], from the shape too; `None` if the size is not known.
    pub fn extent(&mut self, id: ArrayId) -> Option<[Term; 2]> {
        let (given, bytes) = (self.array(id).extent, self.array(id).shape.bytes());
        given.or_else(|| (bytes > 0).then(|| [0, bytes].map(|end| self.terms.int(Type::I64, end.into()))))
    }

    /// What a condition may name: the parameters and the launch.
    pub fn named_values(&self) -> BTreeMap<String, Term> {
        let launch = Builtin::ALL.into_iter().flat_map(|builtin| Axis::ALL.map(|axis| (builtin, axis)));
        let launch = launch.map(|(builtin, axis)| (builtin.path(axis), self.launch.get(builtin, axis)));
        launch.chain(self.params.iter().rev().map(|param| (param.name.clone(), param.value))).collect()
    }

    pub fn may_overlap(&self, a: ArrayId, b: ArrayId) -> bool {
        let (first, second) = (self.array(a), self.array(b));
        a == b || (first.space == second.space && (first.untraced || second.untraced))
    }
}

impl Step {
    /// Calls `visit` on each step of `body`, nested ones included, in order.
    pub fn walk<'a>(body: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
        for step in body {
            visit(step);
            match step {
                Step::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|arm| Step::walk(arm, visit))
                }
                Step::Block { body, .. } | Step::Loop(Loop { body, .. }) => Step::walk(body, visit),
                _ => {}
            }
        }
    }

    /// Calls `visit` on each term of `body`, those of nested steps included, but not on the loops' counters.
    pub fn edit_terms(body: &mut [Step], visit: &mut impl FnMut(&mut Term)) {
        for step in body {
            match step {
                Step::Access(Access { offset, bytes, parts, .. }) => [offset, bytes]
                    .into_iter()
                    .chain(parts.iter_mut().map(|part| &mut part.value))
                    .for_each(&mut *visit),
                Step::Sync(sync) => match &mut sync.kind {
                    SyncKind::Barrier(_) => {}
                    SyncKind::WarpBarrier { mask } | SyncKind::Exchange { mask } => visit(mask),
                },
                Step::Assume { condition, .. } => visit(condition),
                Step::Claim(Claim { value, holds, .. }) => [value, holds].into_iter().for_each(&mut *visit),
                Step::If { condition, then, otherwise } => {
                    visit(condition);
                    Step::edit_terms(then, visit);
                    Step::edit_terms(otherwise, visit);
                }
                Step::Block { body, .. } => Step::edit_terms(body, visit),
                Step::Loop(Loop { reached, last, ends, definition, body, .. }) => {
                    [reached, last, ends, definition].into_iter().for_each(&mut *visit);
                    Step::edit_terms(body, visit);
                }
                Step::Gap(_) | Step::Exit(_) | Step::Halt => {}
            }
        }
    }
}

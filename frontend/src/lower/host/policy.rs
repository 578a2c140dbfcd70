//! Which host functions are followed, and what one that is not may do.

use super::{HostState, escape, graph};
use crate::clang::{Cursor, Ty};
use crate::lower::is_builtin;
use clang_sys::*;

/// Limits on a helper, which leads to no launch itself: the calls from one that does, and the nodes in its body.
const MAX_DEPTH: u32 = 5;
const MAX_NODES: usize = 600;
/// A helper that allocates tells which buffers are distinct, and so is worth more.
const MAX_NODES_IF_ALLOCATING: usize = 4000;

/// The standard library's classes and functions that only hold or compute a few numbers.
const PLAIN_CLASSES: [&str; 7] =
    ["array", "__array_traits", "pair", "__pair_base", "integral_constant", "numeric_limits", "initializer_list"];
const PLAIN_FUNCTIONS: [&str; 6] = ["min", "max", "clamp", "swap", "abs", "make_pair"];

/// Library functions that change nothing that a launch could depend on.
const HARMLESS: [&str; 16] = [
    "printf",
    "fprintf",
    "vprintf",
    "vfprintf",
    "puts",
    "fputs",
    "putchar",
    "perror",
    "fflush",
    "fclose",
    "free",
    "cudaFree",
    "cudaFreeHost",
    "cudaFreeAsync",
    "cudaHostRegister",
    "cudaMemPrefetchAsync",
];

fn is_library(declaration: Cursor) -> bool {
    declaration.is_in_system_header() && !is_builtin(declaration)
}

/// A class of the system's whose objects are just bytes.
pub fn is_opaque(ty: Ty) -> bool {
    let class = ty.innermost_element().declaration().filter(|class| class.is_class() && is_library(*class));
    class.is_some_and(|class| !PLAIN_CLASSES.contains(&&*class.name()))
}

pub fn is_harmless(function: Cursor) -> bool {
    function.canonical().is_in_system_header() && HARMLESS.contains(&&*function.name())
}

pub fn never_returns(function: Cursor) -> bool {
    function.ty().result().is_void()
        && [function.ty().name(), function.canonical().printed_head()]
            .iter()
            .any(|text| text.to_lowercase().contains("noreturn"))
}

pub fn is_stream(class: Cursor) -> bool {
    is_library(class) && (class.name().ends_with("stream") || class.name() == "_IO_FILE")
}

/// Whether it may change the program's memory with no pointer to it. A library does not, and a function of the user's
/// with no body is taken for a query if it is asked about something and answers.
pub fn may_write_statics(function: Cursor) -> bool {
    let has_subject = function.is_const_method() || !function.ty().parameters().is_empty();
    let is_query = function.definition().is_none() && has_subject && !function.ty().result().is_void();
    !function.canonical().is_in_system_header() && !is_query
}

/// Whether a callee could change memory through an argument of this type.
pub fn may_write(ty: Ty) -> bool {
    if ty.is_pointer() || ty.is_reference() {
        let pointee = ty.pointee();
        let class = pointee.declaration().filter(|_| pointee.is_record());
        let is_handle = class.is_some_and(|class| pointee.bytes().is_none() || is_stream(class));
        return !pointee.is_function() && !is_handle && (!pointee.is_const() || class.is_some_and(graph::is_closure));
    }
    let ty = ty.innermost_element();
    ty.is_record()
        && !ty.declaration().is_some_and(is_builtin)
        && ty.fields().into_iter().any(|field| may_write(field.ty()))
}

fn takes_function(function: Cursor) -> bool {
    function.ty().parameters().into_iter().any(|parameter| escape::is_function_pointer(parameter.without_reference()))
}

/// A loop in a function with no result only fills or checks arrays.
fn is_small(function: Cursor) -> bool {
    let (mut nodes, mut loops, mut allocates) = (0, false, false);
    function.walk(|inner| {
        nodes += 1;
        loops |= matches!(inner.kind(), CXCursor_ForStmt | CXCursor_WhileStmt | CXCursor_CXXForRangeStmt);
        allocates |= inner.kind() == CXCursor_CallExpr && inner.name().starts_with("cudaMalloc");
        nodes <= MAX_NODES_IF_ALLOCATING
    });
    match allocates {
        true => nodes <= MAX_NODES_IF_ALLOCATING,
        false => {
            nodes <= MAX_NODES
                && !(loops && function.ty().result().is_void() && function.kind() != CXCursor_Constructor)
        }
    }
}

fn is_plain(function: Cursor) -> bool {
    let is_number = |ty: Ty| {
        ty.without_reference().scalar().is_some() || ty.without_reference().name().contains("initializer_list<")
    };
    match function.parent().filter(|scope| scope.is_class()) {
        Some(class) => PLAIN_CLASSES.contains(&&*class.name()),
        None => PLAIN_FUNCTIONS.contains(&&*function.name()) && function.ty().parameters().into_iter().all(is_number),
    }
}

impl<'u> HostState<'u> {
    /// Decides, the first time that it is asked, whether a function that `caller` names is followed.
    pub(super) fn follows(&mut self, caller: Cursor<'u>, function: Cursor<'u>) -> bool {
        if !self.depths.contains_key(&function) {
            let depth = self.depths.get(&caller).copied().flatten().unwrap_or(0) + 1;
            let depth = match function.body() {
                None => None,
                Some(_) if is_builtin(function) => Some(depth),
                Some(_) if is_library(function) => is_plain(function).then_some(depth),
                Some(_) if self.depends_on_side(function) => None,
                Some(_) if self.graph.leads(function) || takes_function(function) => Some(0),
                // This turns a lambda into a pointer.
                Some(_) if function.kind() == CXCursor_ConversionFunction && graph::is_lambda(function) => None,
                Some(_) => (depth <= MAX_DEPTH && is_small(function)).then_some(depth),
            };
            self.depths.insert(function, depth);
        }
        self.depths[&function].is_some()
    }

    pub(super) fn is_followed(&mut self, function: Cursor<'u>) -> bool {
        self.follows(function, function)
    }

    /// Whether what was parsed is what the device would run, and the host may run something else.
    pub(super) fn depends_on_side(&self, function: Cursor<'u>) -> bool {
        let text = graph::text_of(function).filter(|_| !function.is_in_system_header());
        text.is_some_and(|text| self.sides.branch_in(text) || self.sides.declaration_varies(self.outline, function))
    }
}

//! What may be called or launched by code that is not followed. A kernel that escapes is lost, and a function that leads
//! to a launch becomes an entry.

use super::graph::{self, Uses};
use super::{HostState, launch, nodes, policy};
use crate::clang::{Cursor, Ty};
use crate::lower::Lowerer;
use crate::survey::is_kernel;
use clang_sys::*;
use jaminan::{Gap, GapKind};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone)]
pub enum Escape<'u> {
    /// A function or kernel.
    Function(Cursor<'u>),
    /// One that is only registered, so that its arguments are free.
    Export(Cursor<'u>),
    /// Every kernel, function and template so called.
    Name(String),
    /// An instance that does not show: all that the template mentions.
    Template(Cursor<'u>),
    /// A value: every function whose address it could hold, and every call operator that it has.
    Type(Ty<'u>),
    /// As `Type`, to a function of the user's, whose instances of a call operator are in the graph.
    InSight(Ty<'u>),
}

#[derive(Default)]
pub struct Escapes<'u> {
    list: Vec<(Escape<'u>, Gap)>,
    types: FxHashSet<(usize, bool)>,
    /// The kernels and leading functions that are named other than to call them.
    pub taken: FxHashSet<Cursor<'u>>,
}

#[derive(Default)]
pub struct Verdicts<'u> {
    /// True where the callers choose the arguments.
    pub callers: FxHashMap<Cursor<'u>, bool>,
    pub kernels: FxHashMap<Cursor<'u>, Vec<Gap>>,
    pub names: FxHashMap<String, Vec<Gap>>,
}

impl<'u> Escapes<'u> {
    pub fn add(&mut self, escape: Escape<'u>, gap: Gap) {
        if !matches!(escape, Escape::Type(ty) if !self.types.insert(ty.key())) {
            self.list.push((escape, gap));
        }
    }

    /// All that `code` names.
    pub fn add_uses(&mut self, code: Cursor<'u>, gap: &Gap) {
        let uses = Uses::of(code);
        let functions = uses.named.into_iter().map(|(named, _)| Escape::Function(named));
        for escape in functions.chain(uses.lambdas.into_iter().map(|lambda| Escape::Type(lambda.ty()))) {
            self.add(escape, gap.clone());
        }
    }
}

/// The types of the functions and objects that a value leads to. A library's container holds only what has escaped into it.
fn contents<'u>(ty: Ty<'u>, found: &mut FxHashSet<(usize, bool)>, visit: &mut impl FnMut(Ty<'u>)) {
    if !found.insert(ty.key()) {
        return;
    }
    visit(ty);
    if ty.is_pointer() || ty.is_reference() {
        contents(ty.pointee(), found, visit);
    } else if ty.is_array() {
        contents(ty.element(), found, visit);
    } else if ty.is_function() {
        contents(ty.result(), found, visit);
    } else if ty.is_record() && !policy::is_opaque(ty) {
        ty.fields().into_iter().for_each(|field| contents(field.ty(), found, visit));
    }
}

/// Whether a call of an object of the type may run an instance of the template that is not among the `known`.
fn may_make_instance<'u>(template: Cursor<'u>, ty: Ty<'u>, known: &[Cursor<'u>]) -> bool {
    let Some(class) = ty.declaration() else { return false };
    let is_own = |parent: Cursor| {
        [Some(class), class.pattern()].into_iter().flatten().any(|it| it.canonical() == parent.canonical())
    };
    template.parent().is_some_and(is_own)
        && (template.kind() == CXCursor_FunctionTemplate || known.iter().all(|it| it.parent() != Some(class)))
}

impl<'u> HostState<'u> {
    pub(super) fn resolve(&self) -> Verdicts<'u> {
        let (mut verdicts, mut expanded) = (Verdicts::default(), FxHashSet::default());
        let is_operator = |function: &Cursor| function.name() == "operator()";
        let operators: Vec<Cursor> = self.graph.leading().filter(is_operator).collect();
        let generic: Vec<Cursor> = self.graph.templates.iter().copied().filter(is_operator).collect();
        let mut pending = self.escapes.list.clone();
        while let Some((escape, gap)) = pending.pop() {
            let mut also = |escape| pending.push((escape, gap.clone()));
            match escape {
                Escape::Function(named) | Escape::Export(named) if is_kernel(named) => {
                    verdicts.kernels.entry(named).or_default().push(gap)
                }
                Escape::Function(named) => drop(verdicts.callers.insert(named, true)),
                Escape::Export(named) => drop(verdicts.callers.entry(named).or_insert(false)),
                Escape::Name(name) if self.graph.names.contains(&name) => {
                    let is_so_called =
                        |function: &Cursor| function.name() == name || graph::owner(*function).as_ref() == Some(&name);
                    self.graph.leading().filter(is_so_called).map(Escape::Function).for_each(&mut also);
                    self.graph.templates.iter().copied().filter(is_so_called).map(Escape::Template).for_each(&mut also);
                    verdicts.names.entry(name).or_default().push(gap);
                }
                Escape::Template(template) if expanded.insert(template) => {
                    let text = graph::text_of(template.definition().unwrap_or(template));
                    let tokens = text.map(|text| self.outline.tokens(text)).unwrap_or_default();
                    let words = self.outline.mentions(&tokens);
                    let is_own =
                        |name: &str| name == template.name() || graph::owner(template).is_some_and(|it| it == name);
                    let names = self.graph.names.iter().filter(|name| words.contains(name.as_str()) && !is_own(name));
                    names.cloned().map(Escape::Name).for_each(&mut also);
                    // It may launch a kernel that it is handed.
                    self.escapes
                        .taken
                        .iter()
                        .copied()
                        .filter(|_| launch::is_in(&tokens))
                        .map(Escape::Function)
                        .for_each(also);
                }
                Escape::Type(ty) | Escape::InSight(ty)
                    if !operators.is_empty() || !generic.is_empty() || !self.escapes.taken.is_empty() =>
                {
                    contents(ty, &mut FxHashSet::default(), &mut |inner| {
                        let pointed = self.escapes.taken.iter().filter(|taken| taken.ty().is_like(inner));
                        let called =
                            operators.iter().filter(|called| called.parent().is_some_and(|c| c.ty().same(inner)));
                        pointed.chain(called).copied().map(Escape::Function).for_each(&mut also);
                        let unseen = generic.iter().filter(|&&template| {
                            matches!(escape, Escape::Type(_)) && may_make_instance(template, inner, &operators)
                        });
                        unseen.copied().map(Escape::Template).for_each(&mut also);
                    });
                }
                Escape::Name(_) | Escape::Template(_) | Escape::Type(_) | Escape::InSight(_) => {}
            }
        }
        verdicts
    }
}

pub fn is_function_pointer(ty: Ty) -> bool {
    ty.is_function() || (ty.is_pointer() && ty.pointee().is_function())
}

/// What escapes with the value of an expression.
pub fn of_value(expression: Cursor) -> Escape {
    match launch::named_function(expression) {
        Some((named, _)) => Escape::Function(named),
        None => Escape::Type(launch::uncast(expression).ty()),
    }
}

impl<'u> Lowerer<'u> {
    /// A pointer to a function is traced by its type while it stays among local variables. These put it out of sight: a
    /// cast, unless for a callee that only looks at it, and an assignment to any other memory.
    pub(super) fn find_hidden_pointers(&mut self, function: Cursor<'u>) {
        if function.is_in_system_header() || !self.host().is_followed(function) {
            return;
        }
        let mut hidden = Vec::new();
        let mut for_runtime = FxHashSet::from_iter(nodes::followed_casts(self.host(), function));
        function.walk(|node| {
            let is_trusted =
                |callee| launch::is_given_kernel(callee) || (casts_function(node) && only_inspects(callee));
            if node.kind() == CXCursor_CallExpr && node.referenced().is_some_and(is_trusted) {
                for_runtime.extend(node.arguments().into_iter().flat_map(cast_layers));
            } else if node.kind() == CXCursor_BinaryOperator && node.binary_operator() == CXBinaryOperator_Assign {
                let Some(value) = node.last_operand().filter(|_| is_function_pointer(node.ty())) else { return true };
                hidden.extend((!is_local(node.operands()[0])).then_some((value, "a pointer to it is stored")));
            } else if node.is_explicit_cast() || node.kind() == CXCursor_UnexposedExpr {
                let keeps_type = is_function_pointer(node.ty()) && node.kind() != CXCursor_CXXReinterpretCastExpr;
                if !keeps_type
                    && !node.ty().is_void()
                    && node.ty().kind() != CXType_Bool
                    && !for_runtime.contains(&node)
                {
                    let operand = launch::cast_operand(node).filter(|operand| is_function_pointer(operand.ty()));
                    hidden.extend(operand.map(|operand| (operand, "a pointer to it is cast to another type")));
                }
            }
            true
        });
        for (value, cause) in hidden {
            let gap = Gap::new(GapKind::Launch, self.span(value).unwrap_or_default(), cause);
            self.host().escapes.add(of_value(value), gap);
        }
    }
}

/// An expression, and the operand of each cast in turn.
pub fn cast_layers(expression: Cursor) -> impl Iterator<Item = Cursor> {
    std::iter::successors(Some(expression), |&outer| launch::cast_operand(outer))
}

fn casts_function(call: Cursor) -> bool {
    call.arguments().into_iter().any(|argument| is_function_pointer(launch::uncast(argument).ty()))
}

/// Whether a function that is handed a kernel as a `void *` has no way to launch it, or to pass it on.
fn only_inspects(function: Cursor) -> bool {
    let Some(function) = function.definition().filter(|found| found.is_function() && !found.takes_object()) else {
        return false;
    };
    let is_number = |ty: Ty| ty.is_void() || ty.scalar().is_some_and(|scalar| scalar != jaminan::Type::Ptr);
    let is_inert =
        |ty: Ty| is_number(ty) || (ty.is_pointer() && ty.pointee().is_const() && ty.pointee().bytes() == Some(1));
    let may_pass_on = |node: Cursor| match (node.kind(), node.referenced()) {
        (CXCursor_CallExpr, Some(callee)) if callee.is_in_system_header() => {
            ["Launch", "Graph", "Configur"].iter().any(|word| callee.name().contains(word))
        }
        (CXCursor_CallExpr, Some(callee)) if callee.is_defaulted() => false,
        (CXCursor_CallExpr, _) => !node.arguments().into_iter().all(|argument| is_inert(argument.ty())),
        (CXCursor_DeclRefExpr, Some(named)) if named.has_static_storage() => {
            !is_number(named.ty()) && !named.is_in_system_header() && named.parent() != Some(function)
        }
        _ => node.is_expression() && node.ty().kind() == CXType_Dependent,
    };
    is_number(function.ty().result())
        && function.ty().parameters().into_iter().all(|ty| is_inert(ty) || (ty.is_pointer() && ty.pointee().is_void()))
        && function.descendants_that(may_pass_on).is_empty()
}

/// A local variable, or a part of one.
fn is_local(place: Cursor) -> bool {
    let place = place.unwrapped();
    match place.kind() {
        CXCursor_DeclRefExpr => {
            place.referenced().is_some_and(|named| !named.has_static_storage() && !named.ty().is_reference())
        }
        CXCursor_MemberRefExpr | CXCursor_ArraySubscriptExpr => {
            place.operands().first().is_some_and(|whole| whole.unwrapped().ty().is_aggregate() && is_local(*whole))
        }
        _ => false,
    }
}

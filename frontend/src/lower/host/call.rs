//! Calls in host code that are not simply followed.

use super::escape::{self, Escape};
use super::{graph, launch, policy};
use crate::clang::{Cursor, Ty};
use crate::lower::builder::{Builder, Place};
use crate::lower::call::{Call, constructor, is_default_argument};
use crate::lower::place::is_glvalue;
use crate::lower::special::Special;
use crate::lower::{Lowered, fold};
use clang_sys::*;
use jaminan::{Expr, ExprKind, Gap, GapKind, Op, Span, StmtKind, Type};

/// What a call that is not followed was handed.
#[derive(Default)]
struct Handed {
    /// Scalar variables, which it may set.
    outputs: Vec<(Place, Type)>,
    reachable: Vec<Expr>,
}

/// The `x` of `&x`, or of `x` bound to a reference, if it is a scalar of its own.
fn output<'u>(argument: Cursor<'u>, parameter: Ty<'u>) -> Option<Cursor<'u>> {
    let inner = launch::uncast(argument);
    let is_address = inner.kind() == CXCursor_UnaryOperator && inner.unary_operator() == CXUnaryOperator_AddrOf;
    let object =
        if parameter.is_reference() { argument.unwrapped() } else { inner.last_operand().filter(|_| is_address)? };
    let is_variable = object.kind() == CXCursor_DeclRefExpr && is_glvalue(object);
    let is_own = object.referenced().is_some_and(|named| !named.ty().is_reference());
    (is_variable && is_own && object.ty().scalar().is_some() && !policy::may_write(object.ty())).then_some(object)
}

/// Those that an argument of a pointer type is computed from.
fn pointer_variables(argument: Cursor) -> Vec<Cursor> {
    if !argument.ty().is_pointer() || is_default_argument(argument) || argument.kind() == CXCursor_CallExpr {
        Vec::new()
    } else if argument.kind() == CXCursor_DeclRefExpr {
        let is_object = |it: Cursor| it.is_variable() || it.kind() == CXCursor_ParmDecl;
        Vec::from_iter(argument.referenced().is_some_and(is_object).then_some(argument))
    } else {
        argument.operands().into_iter().flat_map(pointer_variables).collect()
    }
}

impl<'u> Builder<'_, 'u> {
    fn follows(&mut self, function: Cursor<'u>) -> bool {
        let caller = self.owner;
        self.unit.host().follows(caller, graph::identity(function))
    }

    pub(super) fn escape(&mut self, escape: Escape<'u>, span: Span, cause: impl Into<String>) {
        self.unit.host().escapes.add(escape, Gap::new(GapKind::Launch, span, cause));
    }

    /// The call's result, as `Builder::call` gives it; `None` if it is lowered as in a kernel.
    pub fn host_call(&mut self, expression: Cursor<'u>, into: Option<&Place>) -> Lowered<Option<Option<Expr>>> {
        if let Some((callee, configuration)) = launch::parts(expression) {
            return self.launch(expression, callee, configuration).map(|()| Some(None));
        }
        let call = Call::of(expression).filter(|call| call.arguments.len() >= call.signature().parameters().len());
        let call = call.ok_or_else(|| self.unsupported(expression, "a call that did not compile"))?;
        let Some(function) = call.function else { return Ok(None) };
        let span = self.span(expression);
        if function.is_virtual_method() && (expression.is_dynamic_call() || call.operand.is_some()) {
            self.escape(Escape::Name(function.name()), span, format!("a virtual call to `{}`", function.name()));
            return self.unfollowed_call(&call, function, into).map(Some);
        }
        if self.is_implicit(function) || self.follows(function) {
            return Ok(None);
        }
        if let Some(result) = self.modelled(&call, function)? {
            return Ok(Some(result));
        }
        if let Some(result) = self.known_function(&call, function, into)? {
            return Ok(Some(result));
        }
        let result = self.unfollowed_call(&call, function, into)?;
        if policy::never_returns(function) {
            self.emit(span, StmtKind::Halt);
        }
        Ok(Some(result))
    }

    /// A destructor, or an assignment that only copies bytes.
    fn is_implicit(&mut self, function: Cursor<'u>) -> bool {
        let class =
            function.parent().map(Cursor::ty).filter(|_| function.is_defaulted() && function.name() == "operator=");
        function.kind() == CXCursor_Destructor
            || class.is_some_and(|class| !self.unit.has_special(class, Special::Assignment))
    }

    fn modelled(&mut self, call: &Call<'u>, function: Cursor<'u>) -> Lowered<Option<Option<Expr>>> {
        if !function.canonical().is_in_system_header() {
            return Ok(None);
        }
        let bytes = match (&*function.name(), &call.arguments[..]) {
            ("__faial_launch", _) => return self.packed_launch(call).map(|()| Some(None)),
            ("__faial_allocate_tensor", &[elements]) => return Ok(Some(Some(self.allocate_tensor(elements)?))),
            ("__faial_tensor_unit", &[pointer, bytes]) => return self.tensor_unit(pointer, bytes).map(|()| Some(None)),
            ("cudaFuncSetAttribute", _) => {
                self.unit.program.host.sets_attributes = true;
                return Ok(None);
            }
            ("__faial_allocate" | "malloc", &[bytes]) => self.value_as(bytes, Type::U64)?,
            ("calloc", &[count, size]) => fold::binary(Op::Mul, self.value_as(count, Type::U64)?, self.value(size)?),
            _ => return Ok(None),
        };
        let span = self.span(call.expression);
        Ok(Some(Some(self.allocate(span, bytes))))
    }

    fn unfollowed_call(
        &mut self,
        call: &Call<'u>,
        function: Cursor<'u>,
        into: Option<&Place>,
    ) -> Lowered<Option<Expr>> {
        let (span, mut handed) = (self.span(call.expression), Handed::default());
        if let (Some(object), Some(class)) = (self.receiver(call, function)?, function.parent()) {
            self.escape(Escape::Type(class.ty()), span, format!("it is handed to `{}`", function.name()));
            let is_const = function.is_const_method() && !graph::is_closure(class);
            handed.reachable.extend((!is_const && !policy::is_stream(class)).then_some(object));
        }
        self.hand_over(span, function, &call.arguments, handed)?;
        let (result, what) = (function.ty().result(), format!("the result of `{}`", function.name()));
        into.into_iter().for_each(|place| self.fill_unknown(place, result, &what));
        let Some(ty) = result.scalar() else { return Ok(None) };
        let mut value = self.havoc(span, ty, &what);
        // A pointer that it returns may lie in a buffer that it was handed.
        for pointer in call.arguments.iter().filter(|_| result.is_pointer()).flat_map(|&it| pointer_variables(it)) {
            let Ok(buffer) = self.value_as(pointer, Type::Ptr) else { continue };
            let inside = fold::offset(buffer, self.havoc(span, Type::I64, &what), 1);
            value = fold::select(self.havoc(span, Type::Bool, &what), inside, value);
        }
        Ok(Some(value))
    }

    /// Evaluates the arguments, and forgets what the function may change.
    fn hand_over(
        &mut self,
        span: Span,
        function: Cursor<'u>,
        arguments: &[Cursor<'u>],
        mut handed: Handed,
    ) -> Lowered<()> {
        let (name, parameters) = (function.name(), function.ty().parameters());
        let (is_harmless, is_query) = (policy::is_harmless(function), launch::is_query(function));
        let is_in_sight = !function.is_in_system_header() && function.definition().and_then(Cursor::body).is_some();
        for (at, &argument) in arguments.iter().enumerate().filter(|(_, argument)| !is_default_argument(**argument)) {
            let ty = parameters.get(at).copied().unwrap_or(argument.ty());
            if !is_harmless && !is_query {
                let escape = match escape::of_value(argument) {
                    Escape::Type(ty) if is_in_sight => Escape::InSight(ty),
                    other => other,
                };
                self.escape(escape, span, format!("it is handed to `{name}`"));
            }
            if launch::named_function(argument).is_some() {
                continue;
            } else if is_harmless || !policy::may_write(ty) {
                self.evaluate(argument);
            } else if let Some(variable) = output(argument, ty) {
                handed.outputs.push((self.place(variable)?, self.scalar_type(variable, variable.ty())?));
            } else {
                handed.reachable.push(self.passed(argument, ty)?);
            }
        }
        self.escape(Escape::Function(graph::identity(function)), span, format!("the call to `{name}` is not followed"));
        let cause = format!("a value that `{name}` may set");
        handed.reachable.retain(|pointer| !matches!(pointer.kind, ExprKind::Const(_)));
        if !handed.reachable.is_empty() || policy::may_write_statics(function) {
            self.clobber(span, handed.reachable, &cause);
        }
        for (place, ty) in handed.outputs {
            let value = self.havoc(span, ty, &cause);
            self.store(&place, value);
        }
        Ok(())
    }

    /// Whether it has dealt with the construction, since the constructor is not followed.
    pub fn host_construct(&mut self, place: &Place, expression: Cursor<'u>) -> Lowered<bool> {
        let Some(constructor) = constructor(expression) else { return Ok(false) };
        if constructor.is_defaulted() || self.follows(constructor) {
            return Ok(false);
        }
        let span = self.span(expression);
        self.hand_over(span, constructor, &expression.arguments(), Handed::default())?;
        self.fill_unknown(place, expression.ty(), &format!("a value that `{}` may set", constructor.name()));
        Ok(true)
    }

    /// A function that is not followed gets a body that forgets what it may change.
    pub fn host_function_address(&mut self, at: Cursor<'u>, function: Cursor<'u>) -> Expr {
        let function = graph::identity(function);
        if at.kind() == CXCursor_DeclRefExpr {
            self.unit.host().escapes.taken.insert(function);
        }
        self.target(at, function).unwrap_or_else(|| {
            self.follows(function);
            Expr { ty: Type::Ptr, kind: ExprKind::FunctionAddress(self.unit.function(function)) }
        })
    }

    /// For its effects alone.
    pub(super) fn evaluate(&mut self, expression: Cursor<'u>) {
        if expression.unwrapped().kind() != CXCursor_StringLiteral
            && let Err(gap) = self.discard(expression)
        {
            self.abandon(expression, &gap);
        }
    }
}

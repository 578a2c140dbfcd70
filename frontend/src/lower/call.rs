//! Calls: who is called, on what object, and how arguments and results travel.

use super::builder::{Builder, Place};
use super::special::Special;
use super::value::evaluated;
use super::{Lowered, fold};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{Expr, ExprKind, Gap, GapKind, HavocCause, StmtKind, Type};

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// A call that is not a constructor's.
pub struct Call<'u> {
    pub expression: Cursor<'u>,
    /// What comes before the arguments.
    pub callee: Cursor<'u>,
    /// `None` for a call through a pointer.
    pub function: Option<Cursor<'u>>,
    /// The left operand of an operator that is a member.
    pub operand: Option<Cursor<'u>>,
    pub arguments: Vec<Cursor<'u>>,
}

pub fn constructor(call: Cursor) -> Option<Cursor> {
    call.referenced().filter(|callee| callee.kind() == CXCursor_Constructor && Call::of(call).is_none())
}

pub fn returns_reference(call: Cursor) -> bool {
    Call::of(call).is_some_and(|call| call.signature().result().is_reference())
}

/// The only expression with no place in the text.
pub fn is_default_argument(argument: Cursor) -> bool {
    argument.kind() == CXCursor_UnexposedExpr && argument.extent().is_none() && argument.children().is_empty()
}

impl<'u> Call<'u> {
    pub fn of(expression: Cursor<'u>) -> Option<Call<'u>> {
        let mut arguments = expression.arguments();
        let is_callable = |ty: Ty| ty.is_function() || (ty.is_pointer() && ty.pointee().is_function());
        let callee = (expression.operands().into_iter().filter(|operand| !arguments.contains(operand)))
            .find(|operand| is_callable(operand.ty()) || operand.ty().kind() == CXType_Unexposed)?;
        let name = callee.unwrapped();
        let is_name = matches!(name.kind(), CXCursor_DeclRefExpr | CXCursor_MemberRefExpr);
        let function = name.referenced().filter(|named| is_name && named.is_function());
        let has_operand = name.kind() == CXCursor_DeclRefExpr && function.is_some_and(Cursor::takes_object);
        let operand = (has_operand && !arguments.is_empty()).then(|| arguments.remove(0));
        Some(Call { expression, callee, function, operand, arguments })
    }

    pub fn signature(&self) -> Ty<'u> {
        match self.function {
            Some(function) => function.ty(),
            None if self.callee.ty().is_pointer() => self.callee.ty().pointee(),
            None => self.callee.ty(),
        }
    }
}

impl<'u> Builder<'_, 'u> {
    pub fn call_value(&mut self, expression: Cursor<'u>, ty: Type) -> Lowered<Expr> {
        if let Some(value) =
            evaluated(expression, ty).filter(|_| self.unit.is_effect_free(expression) && self.may_fold(expression))
        {
            return Ok(value);
        }
        let result = self.call(expression, None)?.ok_or_else(|| self.unknown(expression))?;
        if !returns_reference(expression) {
            return Ok(result);
        }
        let place = Place { volatile: expression.ty().is_volatile(), ..Place::at(result, self.span(expression)) };
        Ok(self.load(&place, ty))
    }

    /// Gives a scalar result, or the address that a reference result is bound to. An aggregate is built in `into`.
    pub fn call(&mut self, expression: Cursor<'u>, into: Option<&Place>) -> Lowered<Option<Expr>> {
        if self.is_host()
            && let Some(result) = self.host_call(expression, into)?
        {
            return Ok(result);
        }
        let call = Call::of(expression).ok_or_else(|| self.unknown(expression))?;
        let mut args: Vec<Expr> = into.iter().map(|place| place.address.clone()).collect();
        let Some(function) = call.function else {
            if !call.signature().is_function() {
                return Err(self.unsupported(expression, "a call through a pointer to a member"));
            }
            let callee = self.decayed(call.callee)?;
            args.extend(self.arguments(None, call.signature(), &call.arguments)?);
            return self.invoke(expression, callee, call.signature().result(), args);
        };
        if let Some(result) = self.known_function(&call, function, into)? {
            return Ok(result);
        }
        if function.is_virtual_method() && (expression.is_dynamic_call() || call.operand.is_some()) {
            return Err(self.unsupported(expression, format!("virtual call to `{}`", function.name())));
        }
        if function.is_defaulted()
            && function.name() == "operator="
            && let Some(result) = self.assign_whole(&call, function)?
        {
            return Ok(Some(result));
        }
        if function.kind() == CXCursor_Destructor {
            let (object, class) = self.object(call.callee.unwrapped())?;
            return self.destroy(&object, class).map(|()| None);
        }
        if function.definition().is_none() {
            return self.undefined(&call, function, into);
        }
        args.extend(self.operands(&call, function)?);
        let callee = self.function_address(expression, function)?;
        self.invoke(expression, callee, function.ty().result(), args)
    }

    /// The `this` and the arguments. An assignment evaluates its right side first.
    fn operands(&mut self, call: &Call<'u>, function: Cursor<'u>) -> Lowered<Vec<Expr>> {
        let (signature, name) = (function.ty(), function.name());
        let is_assignment = name.strip_prefix("operator").is_some_and(|sign| ASSIGNMENTS.contains(&sign));
        match (&call.arguments[..], &signature.parameters()[..]) {
            (&[right], &[ty]) if is_assignment && call.operand.is_some() => {
                let right = self.passed(right, ty)?;
                Ok(self.receiver(call, function)?.into_iter().chain([right]).collect())
            }
            (&[left, right], &[left_type, right_type]) if is_assignment => {
                let right = self.passed(right, right_type)?;
                Ok(vec![self.passed(left, left_type)?, right])
            }
            _ => {
                let object = self.receiver(call, function)?;
                Ok(object.into_iter().chain(self.arguments(Some(function), signature, &call.arguments)?).collect())
            }
        }
    }

    pub fn invoke(&mut self, at: Cursor<'u>, callee: Expr, result: Ty<'u>, args: Vec<Expr>) -> Lowered<Option<Expr>> {
        let span = self.span(at);
        if result.is_void() || result.is_record() {
            self.emit(span, StmtKind::Call { to: None, callee, args });
            return Ok(None);
        }
        let ty = self.scalar_type(at, result)?;
        Ok(Some(self.define(span, ty, |to| StmtKind::Call { to: Some(to), callee, args })))
    }

    pub fn function_address(&mut self, at: Cursor<'u>, function: Cursor<'u>) -> Lowered<Expr> {
        if self.is_host() {
            return Ok(self.host_function_address(at, function));
        }
        match function.definition().filter(|definition| definition.is_function() && definition.body().is_some()) {
            Some(definition) => {
                Ok(Expr { ty: Type::Ptr, kind: ExprKind::FunctionAddress(self.unit.function(definition)) })
            }
            None => Err(self.no_body(at, function)),
        }
    }

    fn no_body(&mut self, at: Cursor<'u>, function: Cursor<'u>) -> Gap {
        Gap::new(GapKind::UnknownCallee, self.span(at), format!("call to `{}`, which has no body", function.name()))
    }

    /// The `this` of a call, if it has one.
    pub fn receiver(&mut self, call: &Call<'u>, function: Cursor<'u>) -> Lowered<Option<Expr>> {
        let Some(owner) = function.parent().filter(|_| function.takes_object()) else {
            return self.discard_object(call.callee.unwrapped()).map(|()| None);
        };
        let (object, class) = match call.operand {
            Some(operand) => (self.place(operand)?, operand.ty()),
            None => self.object(call.callee.unwrapped())?,
        };
        self.related(call.expression, object.address, class, owner.ty()).map(Some)
    }

    /// Arguments beyond the parameters are evaluated and left out: only `va_start`, a gap, could reach them.
    pub fn arguments(
        &mut self,
        function: Option<Cursor<'u>>,
        signature: Ty<'u>,
        arguments: &[Cursor<'u>],
    ) -> Lowered<Vec<Expr>> {
        let (parameters, mut values) = (signature.parameters(), Vec::new());
        for (at, &written) in arguments.iter().enumerate() {
            let argument = match is_default_argument(written) {
                true => function.and_then(|function| function.arguments().get(at)?.initializer()),
                false => Some(written),
            };
            let argument = argument.ok_or_else(|| self.unknown(written))?;
            match parameters.get(at) {
                Some(&ty) => values.push(self.passed(argument, ty)?),
                None => self.discard(argument)?,
            }
        }
        Ok(values)
    }

    /// The scalar that carries an argument or result of type `ty`.
    pub fn passed(&mut self, expression: Cursor<'u>, ty: Ty<'u>) -> Lowered<Expr> {
        if ty.is_reference() {
            Ok(self.referent(expression, ty.pointee())?.address)
        } else if ty.is_record() {
            Ok(self.materialize(expression, ty)?.address)
        } else {
            let scalar = self.scalar_type(expression, ty)?;
            self.value_as(expression, scalar)
        }
    }

    /// A trivial assignment of a class, as one copy.
    fn assign_whole(&mut self, call: &Call<'u>, function: Cursor<'u>) -> Lowered<Option<Expr>> {
        let (Some(class), &[source]) = (function.parent().map(Cursor::ty), &call.arguments[..]) else {
            return Ok(None);
        };
        if self.unit.has_special(class, Special::Assignment) {
            return Ok(None);
        }
        let from = self.referent(source, class)?;
        let to = self.receiver(call, function)?.ok_or_else(|| self.unknown(call.expression))?;
        let span = self.span(call.operand.unwrap_or(call.expression));
        // A base shares its tail padding with the fields of the derived class.
        let bytes = if class.is_pod() { self.bytes(source, class)? } else { self.unit.record(class).data_bytes };
        self.copy(&Place::at(to.clone(), span), &from, class, bytes);
        Ok(Some(to))
    }

    /// A function with no body that gets no pointer is taken to give an unknown value and no more. One that gives
    /// nothing must be called for its effects.
    fn undefined(&mut self, call: &Call<'u>, function: Cursor<'u>, into: Option<&Place>) -> Lowered<Option<Expr>> {
        self.receiver(call, function)?;
        self.arguments(Some(function), function.ty(), &call.arguments)?;
        let result = function.ty().result();
        let mut types =
            function.ty().parameters().into_iter().chain(call.arguments.iter().map(|argument| argument.ty()));
        let failed_instance =
            function.is_invalid() || function.pattern().is_some_and(|pattern| pattern.definition().is_some());
        if function.takes_object()
            || failed_instance
            || result.is_reference()
            || result.is_void()
            || types.any(holds_pointer)
        {
            return Err(self.no_body(call.expression, function));
        }
        self.unknown_result(call.expression, into, HavocCause::Undefined(function.name()))
    }

    pub fn unknown_result(
        &mut self,
        call: Cursor<'u>,
        into: Option<&Place>,
        cause: HavocCause,
    ) -> Lowered<Option<Expr>> {
        let span = self.span(call);
        let havoc = |to| StmtKind::Havoc { to, cause: cause.clone() };
        if let Some(place) = into {
            for leaf in self.unit.shape(call.ty()).leaves("", usize::MAX) {
                let value = self.define(span, leaf.ty, havoc);
                self.store(&place.displaced(leaf.offset), value);
            }
        }
        Ok(call.ty().scalar().map(|ty| self.define(span, ty, havoc)))
    }

    /// Emits the call of a constructor or destructor.
    pub fn call_special(&mut self, object: &Place, function: Cursor<'u>, mut args: Vec<Expr>) -> Lowered<()> {
        let callee = self.function_address(function, function).map_err(|gap| Gap { span: object.span, ..gap })?;
        args.insert(0, object.address.clone());
        self.emit(object.span, StmtKind::Call { to: None, callee, args });
        Ok(())
    }

    /// Copies the bytes of an object. The two sides get a statement each, so that each access has its own span.
    pub fn copy(&mut self, to: &Place, from: &Place, ty: Ty<'u>, bytes: u64) {
        if ty.is_record() && self.unit.record(ty).data_bytes == 0 {
            return;
        }
        let is_own = |place: &Place| matches!(fold::split(&place.address).0.kind, ExprKind::SlotAddress(_));
        if let Some(alignment) = ty.alignment().filter(|&alignment| alignment > 4 && ty.is_record()) {
            for place in [from, to].into_iter().filter(|place| !is_own(place)) {
                self.emit(place.span, StmtKind::Aligned { address: place.address.clone(), bytes: alignment });
            }
        }
        let copy = |to: &Place, from: &Place| StmtKind::Copy {
            to: to.address.clone(),
            from: from.address.clone(),
            bytes: fold::size(bytes),
        };
        if is_own(to) || is_own(from) || to.span == from.span {
            return self.emit(if is_own(to) { from.span } else { to.span }, copy(to, from));
        }
        let between = self.slot(String::new(), from.span, ty);
        self.begin_lifetime(&between);
        self.emit(from.span, copy(&between, from));
        self.emit(to.span, copy(to, &between));
    }
}

fn holds_pointer(ty: Ty) -> bool {
    let ty = ty.innermost_element();
    match ty.scalar() {
        Some(scalar) => scalar == Type::Ptr,
        None => {
            !ty.is_pod() || ty.fields().is_empty() || ty.fields().into_iter().any(|field| holds_pointer(field.ty()))
        }
    }
}

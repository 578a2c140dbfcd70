//! A function's parameters, body and result.

use super::builder::{Builder, Cleanup, Place};
use super::{Lowered, promote};
use crate::clang::Cursor;
use clang_sys::*;
use jaminan::{Expr, Function, StmtKind, Type};

impl<'u> Builder<'_, 'u> {
    pub fn lower_function(mut self) -> Function {
        let owner = self.owner;
        let result = owner.ty().result();
        self.function.result = result.scalar();
        if result.is_record() {
            self.result_address = Some(self.parameter("result".into(), Type::Ptr));
        }
        if let Some(class) = owner.parent().filter(|_| owner.takes_object()) {
            self.this = Some((self.parameter("this".into(), Type::Ptr), class.ty()));
            self.bind_captures(class);
        }
        self.bind_parameters();
        match self.lower_body() {
            Ok(()) => {}
            Err(gap) if self.is_host() => self.lose_control(&gap),
            Err(gap) => self.emit(gap.span, StmtKind::Gap(gap)),
        }
        self.fall_off_the_end();
        self.function.body = self.statements;
        promote::promote(&mut self.function);
        self.function
    }

    fn parameter(&mut self, name: String, ty: Type) -> Expr {
        let var = self.var(name, ty);
        self.function.params.push(var);
        Expr::var(ty, var)
    }

    fn bind_parameters(&mut self) {
        for parameter in self.owner.arguments() {
            let (ty, span) = (parameter.ty(), self.span(parameter));
            let value = self.parameter(parameter.name(), ty.scalar().unwrap_or(Type::Ptr));
            let place = if ty.scalar().is_none() || ty.is_reference() {
                self.own_copies.extend(self.function.params.last().filter(|_| ty.is_record()));
                Place::at(value, span)
            } else {
                let place = self.slot(parameter.name(), span, ty);
                self.store(&place, value);
                place
            };
            self.locals.insert(parameter, place);
        }
    }

    fn lower_body(&mut self) -> Lowered<()> {
        let owner = self.owner;
        self.begin_host_function()?;
        let body = owner.body().ok_or_else(|| self.unknown(owner))?;
        if owner.name() == "__invoke" && body.children().is_empty() {
            return Err(self.unsupported(owner, "a lambda called through a function pointer"));
        }
        match (owner.kind(), self.this.clone()) {
            (CXCursor_Constructor, Some((this, class))) => {
                self.run_initializers(Place::at(this, self.current_span), class)?
            }
            (CXCursor_Destructor, Some((this, class))) => {
                let parts = self.parts(owner, &Place::at(this, self.current_span), class)?;
                self.cleanups.extend(parts.into_iter().map(|(place, ty)| Cleanup { place, ty }));
            }
            _ => {}
        }
        self.statement(body);
        self.end_scope(0);
        Ok(())
    }

    fn fall_off_the_end(&mut self) {
        let returned = self.statements.last().is_some_and(|last| matches!(last.kind, StmtKind::Return(_)));
        if let Some(ty) = self.function.result.filter(|_| !returned) {
            let value = self.havoc(self.function.span, ty, "the result of a function that ends with no `return`");
            self.emit(self.function.span, StmtKind::Return(Some(value)));
        }
    }

    pub fn return_statement(&mut self, statement: Cursor<'u>) {
        let span = self.span(statement);
        let scope = self.cleanups.len();
        let value = statement.last_operand().map_or(Ok(None), |operand| self.returned(operand));
        let value = value.unwrap_or_else(|gap| {
            self.give_up(statement, gap);
            self.function.result.map(|ty| self.havoc(span, ty, "a value from code that is not modelled"))
        });
        self.end_scope(scope);
        self.unwind(0);
        self.emit(span, StmtKind::Return(value));
    }

    fn returned(&mut self, operand: Cursor<'u>) -> Lowered<Option<Expr>> {
        let ty = self.owner.ty().result();
        match self.result_address.clone() {
            Some(address) => {
                let place = Place::at(address, self.span(operand));
                self.initialize(&place, ty, operand).map(|()| None)
            }
            None if ty.is_void() => self.discard(operand).map(|()| None),
            // libclang gives this cast no type, but here it has the function's.
            None if operand.kind() == CXCursor_BuiltinBitCastExpr => {
                let source = operand.last_operand().ok_or_else(|| self.unknown(operand))?;
                let (ty, source) = (self.scalar_type(operand, ty)?, self.place(source)?);
                Ok(Some(self.load(&source, ty)))
            }
            None => self.passed(operand, ty).map(Some),
        }
    }
}

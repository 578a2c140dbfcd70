//! Inline assembly: its operands, and the hand-over to what models the instructions.

use super::Lowered;
use super::builder::{Builder, Place};
use crate::clang::Cursor;
use crate::ptx::{self, Operand};
use jaminan::{Expr, Gap, GapKind, HavocCause, StmtKind};

impl<'u> Builder<'_, 'u> {
    pub fn assembly(&mut self, statement: Cursor<'u>) -> Lowered<()> {
        let span = self.span(statement);
        let mut sections = self.head(statement)?.strings.into_iter();
        let template = sections.next().unwrap_or_default().concat();
        let constraints: Vec<String> = sections.take(2).flatten().collect();
        let expressions = statement.operands();
        if constraints.len() != expressions.len() {
            return Err(Gap::new(GapKind::Assembly, span, "inline assembly whose operands are not understood"));
        }
        // Operands in memory, and inputs tied to an output.
        let is_special = |letter: char| letter == 'm' || letter.is_ascii_digit();
        if let Some(constraint) = constraints.iter().find(|constraint| constraint.contains(is_special)) {
            return Err(Gap::new(GapKind::Assembly, span, format!("the constraint `{constraint}` of inline assembly")));
        }
        let (mut operands, mut outputs) = (Vec::new(), Vec::<(Place, Expr)>::new());
        for (constraint, expression) in std::iter::zip(constraints, expressions) {
            operands.push(if constraint.starts_with(['=', '+']) {
                let (ty, place) = (self.scalar_type(expression, expression.ty())?, self.place(expression)?);
                let to = self.temporary(ty);
                let start = match constraint.starts_with('+') {
                    true => StmtKind::Assign { to, value: self.load(&place, ty) },
                    false => StmtKind::Havoc { to, cause: HavocCause::Uninitialized },
                };
                self.emit(span, start);
                outputs.push((place, Expr::var(ty, to)));
                Operand::Output(to, ty)
            } else {
                let value = self.value(expression)?;
                Operand::Input(self.pinned(span, value))
            });
        }
        match ptx::translate(&template, &operands, span, &mut |ty| self.temporary(ty)) {
            Ok(body) => body.into_iter().for_each(|stmt| self.emit(span, stmt.kind)),
            Err(cause) => {
                self.emit(span, StmtKind::Gap(Gap::new(GapKind::Assembly, span, cause)));
                for (_, value) in &mut outputs {
                    *value = self.havoc(span, value.ty, "an output of inline assembly");
                }
            }
        }
        for (place, value) in outputs {
            self.store(&place, value);
        }
        Ok(())
    }
}

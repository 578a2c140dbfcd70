//! Inline assembly: its operands, and the hand-over to what models the instructions.

use super::Lowered;
use super::builder::{Builder, Place};
use crate::clang::Cursor;
use jaminan::{Expr, Gap, GapKind, Span, StmtKind, VarId};

/// An `asm` statement with its operands evaluated.
pub struct Assembly {
    pub span: Span,
    pub template: String,
    /// Outputs first, as the template numbers them.
    pub operands: Vec<Operand>,
}

#[expect(dead_code, reason = "no instruction is modelled yet")]
pub struct Operand {
    /// Such as `=r`, `+f` or `l`.
    pub constraint: String,
    /// The value going in: of an input, or of an output marked `+`.
    pub input: Option<Expr>,
    /// A temporary of the output's type. It must be assigned, and is stored to the output afterwards.
    pub output: Option<VarId>,
}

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
        let (mut operands, mut outputs) = (Vec::new(), Vec::<(Place, Expr)>::new());
        for (constraint, expression) in std::iter::zip(constraints, expressions) {
            let (input, output) = if constraint.starts_with(['=', '+']) {
                let (ty, place) = (self.scalar_type(expression, expression.ty())?, self.place(expression)?);
                let (input, output) = (constraint.starts_with('+').then(|| self.load(&place, ty)), self.temporary(ty));
                outputs.push((place, Expr::var(ty, output)));
                (input, Some(output))
            } else {
                (Some(self.value(expression)?), None)
            };
            operands.push(Operand { constraint, input, output });
        }
        self.instructions(Assembly { span, template, operands });
        for (place, value) in outputs {
            self.store(&place, value);
        }
        Ok(())
    }

    /// Emits what the instructions do.
    fn instructions(&mut self, assembly: Assembly) {
        let Assembly { span, template, operands } = assembly;
        let first = template.split_whitespace().find(|word| word.contains(char::is_alphabetic)).unwrap_or_default();
        self.emit(span, StmtKind::Gap(Gap::new(GapKind::Assembly, span, format!("inline assembly `{first}`"))));
        for to in operands.iter().filter_map(|operand| operand.output) {
            let cause = jaminan::HavocCause::Opaque("an output of inline assembly".into());
            self.emit(span, StmtKind::Havoc { to, cause });
        }
    }
}

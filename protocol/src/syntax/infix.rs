//! Terms written as C writes them, with no more parentheses than a reader needs.

use super::typing::FUNCTIONS;
use crate::{Interval, Kind, SymbolId, Term, Terms};
use jaminan::{Op, Type};

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Select,
    Or,
    And,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

pub struct Infix<'a> {
    pub terms: &'a Terms,
    pub symbol_name: &'a dyn Fn(SymbolId) -> String,
    /// The name that stands for a term, if it has one.
    pub abbreviation: &'a dyn Fn(Term) -> Option<String>,
    /// Whether to write every conversion and suffix that reading the text back needs.
    pub exact: bool,
}

impl Terms {
    /// The term for a message: without conversions that keep the value, and with `...` for what is nested too deep.
    pub fn display(&self, term: Term) -> String {
        let symbol_name = &|id| self.symbol(id).name.clone();
        let infix = Infix { terms: self, symbol_name, abbreviation: &|_| None, exact: false };
        let mut shown = infix.write(term, 1).0;
        for depth in 2..24 {
            let deeper = infix.write(term, depth).0;
            if deeper.len() > 200 {
                break;
            }
            shown = deeper;
        }
        shown
    }
}

impl Infix<'_> {
    /// The term spelt out at its root, even if it has an abbreviation.
    pub fn definition(&self, term: Term) -> String {
        self.write_out(term, u32::MAX).0
    }

    pub fn text(&self, term: Term) -> String {
        self.write(term, u32::MAX).0
    }

    /// The text of a term, down to `depth` levels.
    fn write(&self, term: Term, depth: u32) -> (String, Binding) {
        (self.abbreviation)(term).map_or_else(|| self.write_out(term, depth), |name| (name, Binding::Atom))
    }

    fn write_out(&self, term: Term, depth: u32) -> (String, Binding) {
        let ty = self.terms.ty(term);
        match self.terms.kind(term) {
            Kind::Const(value) => self.constant(ty, *value),
            Kind::Apply(id, args) if args.is_empty() => ((self.symbol_name)(*id), Binding::Atom),
            _ if depth == 0 => ("...".into(), Binding::Atom),
            Kind::Apply(id, args) => self.call(&(self.symbol_name)(*id), args, depth - 1),
            Kind::Op(op, operands) => self.operation(ty, *op, operands, depth - 1),
        }
    }

    fn constant(&self, ty: Type, value: u64) -> (String, Binding) {
        let shown = ty.show(value);
        let text = match ty {
            _ if !self.exact => shown,
            Type::F32 if !ty.real(value).is_finite() => format!("as_f32({value:#x}u)"),
            Type::F64 if !ty.real(value).is_finite() => format!("as_f64({value:#x}ul)"),
            Type::I32 if ty.number(value) == ty.range().0 => format!("i32({shown})"),
            Type::I64 if ty.number(value) == ty.range().0 => format!("i64({value:#x})"),
            Type::Bool | Type::I32 | Type::F64 => shown,
            Type::U32 => shown + "u",
            Type::I64 => shown + "l",
            Type::U64 => shown + "ul",
            Type::F32 => shown + "f",
            _ => format!("{ty}({shown})"),
        };
        let binding = if text.starts_with('-') { Binding::Prefix } else { Binding::Atom };
        (text, binding)
    }

    fn call(&self, name: &str, args: &[Term], depth: u32) -> (String, Binding) {
        let args: Vec<String> = args.iter().map(|&arg| self.write(arg, depth).0).collect();
        (format!("{name}({})", args.join(", ")), Binding::Atom)
    }

    fn operand(&self, term: Term, at_least: Binding, depth: u32) -> String {
        let (text, binding) = self.write(term, depth);
        if binding < at_least { format!("({text})") } else { text }
    }

    fn operation(&self, ty: Type, op: Op, operands: &[Term], depth: u32) -> (String, Binding) {
        let prefix = |sign: &str| (sign.to_owned() + &self.operand(operands[0], Binding::Atom, depth), Binding::Prefix);
        match (op, operands) {
            (Op::Select, &[test, then, otherwise]) => {
                let [test, then] = [test, then].map(|part| self.operand(part, Binding::Or, depth));
                (format!("{test} ? {then} : {}", self.write(otherwise, depth).0), Binding::Select)
            }
            (Op::Not, _) => prefix(if ty == Type::Bool { "!" } else { "~" }),
            (Op::Neg, _) => prefix("-"),
            (Op::Convert, &[value]) if !self.exact && self.keeps_value(ty, value) => self.write(value, depth),
            (Op::Convert, _) => self.call(&ty.to_string(), operands, depth),
            (Op::Reinterpret, _) => self.call(&format!("as_{ty}"), operands, depth),
            (Op::Math(function), _) => self.call(function.name(), operands, depth),
            _ => match (sign_of(op, ty), FUNCTIONS.iter().find(|function| function.1 == op)) {
                (Some((sign, binding)), _) => self.binary(sign, binding, [operands[0], operands[1]], depth),
                (None, function) => self.call(function.map_or("?", |function| function.0), operands, depth),
            },
        }
    }

    fn keeps_value(&self, ty: Type, value: Term) -> bool {
        ty.is_integer() && !self.terms.ty(value).is_float() && self.terms.range(value).is_within(Interval::of(ty))
    }

    fn binary(&self, sign: &str, binding: Binding, [a, b]: [Term; 2], depth: u32) -> (String, Binding) {
        // Few remember how C ranks shifts and bitwise operators, so their operands get parentheses anyway.
        let (left, right) = match binding {
            Binding::Bitwise | Binding::Shift => (Binding::Prefix, Binding::Prefix),
            Binding::Comparison => (Binding::Shift, Binding::Shift),
            Binding::Or => (Binding::Or, Binding::And),
            Binding::And => (Binding::And, Binding::Bitwise),
            Binding::Sum => (Binding::Sum, Binding::Product),
            _ => (Binding::Product, Binding::Prefix),
        };
        let (ty, number) = (self.terms.ty(b), self.terms.number(b));
        let (first, second) = (self.operand(a, left, depth), || self.operand(b, right, depth));
        // Beside an operand that is at least as wide, an `int` needs no suffix.
        let is_plain = |number: &i128| (ty >= Type::I32 || !self.exact) && (0..=i32::MAX.into()).contains(number);
        let subtracted = number.map(|number| ty.number(ty.wrap((-number) as u64))).filter(is_plain);
        let text = match (sign, number.filter(is_plain), subtracted) {
            (_, Some(number), _) => format!("{first} {sign} {number}"),
            ("+", _, Some(number)) if ty >= Type::I32 => format!("{first} - {number}"),
            ("<" | "<=", ..) => match self.terms.number(a).filter(is_plain) {
                Some(number) => format!("{} {} {number}", second(), sign.replace('<', ">")),
                None => format!("{first} {sign} {}", second()),
            },
            _ => format!("{first} {sign} {}", second()),
        };
        (text, binding)
    }
}

fn sign_of(op: Op, ty: Type) -> Option<(&'static str, Binding)> {
    Some(match op {
        Op::Or if ty == Type::Bool => ("||", Binding::Or),
        Op::And if ty == Type::Bool => ("&&", Binding::And),
        Op::Or => ("|", Binding::Bitwise),
        Op::Xor => ("^", Binding::Bitwise),
        Op::And => ("&", Binding::Bitwise),
        Op::Eq => ("==", Binding::Comparison),
        Op::Ne => ("!=", Binding::Comparison),
        Op::Lt => ("<", Binding::Comparison),
        Op::Le => ("<=", Binding::Comparison),
        Op::Shl => ("<<", Binding::Shift),
        Op::Shr => (">>", Binding::Shift),
        Op::Add => ("+", Binding::Sum),
        Op::Sub => ("-", Binding::Sum),
        Op::Mul => ("*", Binding::Product),
        Op::Div => ("/", Binding::Product),
        Op::Rem => ("%", Binding::Product),
        _ => return None,
    })
}

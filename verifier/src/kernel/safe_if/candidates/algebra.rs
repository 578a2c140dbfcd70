//! A protocol's terms as polynomials, and polynomials as text that `--assume` reads.
//!
//! Widths and signs are ignored: what comes of this is only a candidate.

use jaminan::{Axis, Builtin, Op, Type};
use protocol::poly::Poly;
use protocol::{Kind, Protocol, Role, Symbol, Term, Terms, Variation};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A term whose polynomial would have more parts than this stays whole.
const MAX_PARTS: usize = 40;

pub(super) struct Algebra {
    pub terms: Terms,
    /// Of the kernel's integer parameters and the launch's dimensions.
    names: FxHashMap<Term, String>,
    dimensions: BTreeSet<Term>,
    /// Atoms that stand for a dividend over a divisor, both of which can be written.
    quotients: Vec<(Term, [Poly; 2])>,
    polys: FxHashMap<Term, Poly>,
    uniform: FxHashMap<Term, bool>,
    known: FxHashMap<Term, bool>,
}

impl Algebra {
    /// `scalars` are the names that a condition may use, besides the launch's.
    pub fn new(protocol: &Protocol, scalars: &BTreeSet<String>) -> Algebra {
        let (terms, mut names, mut dimensions) = (protocol.terms.clone(), FxHashMap::default(), BTreeSet::new());
        let is_open = |term: Term| terms.ty(term).is_integer() && terms.number(term).is_none();
        for param in protocol.params.iter().filter(|param| scalars.contains(&param.name) && is_open(param.value)) {
            names.entry(param.value).or_insert_with(|| param.name.clone());
        }
        for builtin in [Builtin::BlockDim, Builtin::GridDim] {
            for axis in Axis::ALL {
                let dim = protocol.launch.get(builtin, axis);
                if is_open(dim) {
                    names.insert(dim, builtin.path(axis));
                    dimensions.insert(dim);
                }
            }
        }
        let (polys, uniform, known) = Default::default();
        Algebra { terms, names, dimensions, quotients: Vec::new(), polys, uniform, known }
    }

    pub fn name(&self, term: Term) -> Option<&str> {
        self.names.get(&term).map(String::as_str)
    }

    pub fn is_dimension(&self, atom: Term) -> bool {
        self.dimensions.contains(&atom)
    }

    /// Whether the term is the same in every thread and iteration.
    pub fn is_uniform(&mut self, term: Term) -> bool {
        if let Some(&known) = self.uniform.get(&term) {
            return known;
        }
        let is_fixed = |symbol: &Symbol| {
            symbol.variation == Variation::Uniform && !matches!(symbol.role, Role::Counter | Role::Load(_))
        };
        let kind = self.terms.kind(term).clone();
        let is_uniform = self.terms.head(term).is_none_or(|id| is_fixed(self.terms.symbol(id)))
            && kind.operands().iter().all(|&operand| self.is_uniform(operand));
        self.uniform.insert(term, is_uniform);
        is_uniform
    }

    /// Whether a condition can speak of the atom.
    pub fn is_known(&mut self, atom: Term) -> bool {
        if self.names.contains_key(&atom) || self.as_quotient(atom).is_some() {
            return true;
        }
        if let Some(&known) = self.known.get(&atom) {
            return known;
        }
        let is_known = match self.terms.kind(atom).clone() {
            Kind::Op(Op::Min | Op::Max | Op::Rem | Op::Shl, operands) if self.terms.ty(atom).is_integer() => {
                operands.iter().all(|&operand| {
                    let operand = self.poly(operand);
                    self.is_written(&operand)
                })
            }
            _ => false,
        };
        self.known.insert(atom, is_known);
        is_known
    }

    pub fn is_written(&mut self, poly: &Poly) -> bool {
        poly.atoms().all(|atom| self.is_known(atom))
    }

    /// The integer that a conversion takes.
    pub fn converted(&self, term: Term) -> Option<Term> {
        let [inner] = self.terms.as_op(term, Op::Convert).filter(|_| !self.names.contains_key(&term))?;
        [inner, term].iter().all(|&term| self.terms.ty(term).is_integer()).then_some(inner)
    }

    /// What `x & 0xffffff` is taken of.
    pub fn low_24_bits(&self, term: Term) -> Option<Term> {
        let [a, b] = self.terms.as_op(term, Op::And)?;
        [(a, b), (b, a)].into_iter().find(|&(_, mask)| self.terms.number(mask) == Some(0xff_ffff)).map(|(x, _)| x)
    }

    /// The dividend and the divisor of a quotient, which a shift is too.
    pub fn division(&mut self, term: Term) -> Option<[Poly; 2]> {
        let Kind::Op(op @ (Op::Div | Op::Shr), operands) = self.terms.kind(term).clone() else { return None };
        let divisor = if op == Op::Div { self.poly(operands[1]) } else { self.power(operands[1])? };
        self.terms.ty(term).is_integer().then(|| [self.poly(operands[0]), divisor])
    }

    pub fn power(&self, exponent: Term) -> Option<Poly> {
        self.terms.number(exponent).filter(|exponent| (0..63).contains(exponent)).map(|bits| Poly::from(1 << bits))
    }

    pub fn poly(&mut self, term: Term) -> Poly {
        if let Some(known) = self.polys.get(&term) {
            return known.clone();
        }
        let poly = self.expand(term).filter(|poly| poly.size() <= MAX_PARTS).unwrap_or(term.into());
        self.polys.insert(term, poly.clone());
        poly
    }

    fn expand(&mut self, term: Term) -> Option<Poly> {
        let ty = self.terms.ty(term);
        if !ty.is_integer() || self.names.contains_key(&term) {
            return None;
        }
        if let Some(inner) = self.converted(term).or(self.low_24_bits(term)) {
            return Some(self.poly(inner));
        }
        if let Some([dividend, divisor]) = self.division(term) {
            return (self.is_written(&dividend) && self.is_written(&divisor)).then(|| self.quotient(dividend, divisor));
        }
        match self.terms.kind(term).clone() {
            // An unsigned `x - 1` is kept as `x + 0xffffffff`.
            Kind::Const(value) if ty.bits() >= 32 => {
                Some(Poly::from(Type::integer(ty.bytes(), true)?.wrap(value) as i64 as i128))
            }
            Kind::Const(value) => Some(ty.number(value).into()),
            Kind::Op(Op::Add, both) => Some(&self.poly(both[0]) + &self.poly(both[1])),
            Kind::Op(Op::Sub, both) => Some(&self.poly(both[0]) - &self.poly(both[1])),
            Kind::Op(Op::Mul, both) => Some(&self.poly(both[0]) * &self.poly(both[1])),
            Kind::Op(Op::Shl, both) => Some(&self.power(both[1])? * &self.poly(both[0])),
            Kind::Op(Op::Neg, one) => Some(-&self.poly(one[0])),
            Kind::Op(..) | Kind::Apply(..) => None,
        }
    }

    /// Rounded down. Both can be written.
    pub fn quotient(&mut self, dividend: Poly, divisor: Poly) -> Poly {
        let (whole, rest) = dividend.divide(&divisor);
        match (rest.as_number(), divisor.as_number()) {
            (Some(rest), Some(divisor)) if divisor > 0 => return &whole + rest.div_euclid(divisor),
            (Some(rest @ (-1 | 0)), _) => return &whole + rest,
            _ => {}
        }
        let division = [dividend, divisor];
        if let Some((atom, _)) = self.quotients.iter().find(|(_, known)| *known == division) {
            return (*atom).into();
        }
        let atom = self.terms.variable(Symbol::new("quotient", Type::I64, Role::Param));
        self.quotients.push((atom, division));
        atom.into()
    }

    pub fn as_quotient(&self, atom: Term) -> Option<&[Poly; 2]> {
        self.quotients.iter().find(|(known, _)| *known == atom).map(|(_, division)| division)
    }

    /// The parameters and dimensions that a written polynomial is made of.
    pub fn inputs(&mut self, poly: &Poly) -> BTreeSet<Term> {
        let mut inputs = BTreeSet::new();
        for atom in poly.atoms() {
            match self.operands(atom) {
                Some(operands) => operands.iter().for_each(|operand| inputs.extend(self.inputs(operand))),
                None => drop(inputs.insert(atom)),
            }
        }
        inputs
    }

    fn operands(&mut self, atom: Term) -> Option<[Poly; 2]> {
        match self.terms.kind(atom).clone() {
            Kind::Op(_, both) if !self.names.contains_key(&atom) => Some([self.poly(both[0]), self.poly(both[1])]),
            _ => self.as_quotient(atom).cloned(),
        }
    }

    /// A written polynomial. Where it meets signed parameters, the launch's unsigned dimensions need `casts`.
    pub fn text(&mut self, poly: &Poly, casts: bool) -> String {
        let mut parts: Vec<_> = poly.parts().collect();
        parts.sort_by_key(|&(monomial, coefficient)| (coefficient < 0, monomial.is_empty()));
        let mut text = String::new();
        for (monomial, coefficient) in parts {
            let is_alone = monomial.len() == 1 && coefficient.abs() == 1;
            let mut factors =
                Vec::from_iter((monomial.is_empty() || coefficient.abs() != 1).then(|| coefficient.abs().to_string()));
            factors.extend(monomial.iter().map(|&atom| self.atom_text(atom, is_alone, casts)));
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &factors.join(" * ");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    /// In parentheses, unless it is a name or a number.
    pub fn operand_text(&mut self, poly: &Poly, casts: bool) -> String {
        let text = self.text(poly, casts);
        if text.contains(' ') { format!("({text})") } else { text }
    }

    fn atom_text(&mut self, atom: Term, is_alone: bool, casts: bool) -> String {
        let Some([a, b]) = self.operands(atom) else {
            let cast = if casts && self.is_dimension(atom) { "(int)" } else { "" };
            return format!("{cast}{}", self.names[&atom]);
        };
        let sign = match self.terms.kind(atom) {
            Kind::Op(op @ (Op::Min | Op::Max), _) => {
                let function = if *op == Op::Min { "min" } else { "max" };
                return format!("{function}({}, {})", self.text(&a, casts), self.text(&b, casts));
            }
            Kind::Op(Op::Rem, _) => "%",
            Kind::Op(..) => "<<",
            Kind::Apply(..) | Kind::Const(_) => "/",
        };
        let text = format!("{} {sign} {}", self.operand_text(&a, casts), self.operand_text(&b, casts));
        if is_alone && sign != "<<" { text } else { format!("({text})") }
    }
}

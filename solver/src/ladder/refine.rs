//! Where a model of the linear problem is wrong about a product or a bit operation, and the lemmas that correct it.

use super::backend::Assignment;
use super::problem::Problem;
use super::system::{Formula, Function, Meaning, Monomial, Poly, Range, System, Var, bitwise_value};

/// Lemmas are not made for values beyond every type.
const MAX_VALUE: i128 = 1 << 64;
/// After this many pins, a bit operation is made exact at one point and not for one mask, which costs divisions.
const MAX_MASKS: usize = 24;

#[derive(Default)]
pub struct Refinement {
    /// Whether the model is wrong about a product or a power.
    pub wrong_arithmetic: bool,
    /// Whether it is wrong about anything.
    pub wrong: bool,
    /// Tautologies that make the problem exact where the `pins` hold.
    pub lemmas: Vec<Formula>,
    /// That one operand of each non-linear operation has the value that it has in the model.
    pub pins: Vec<Formula>,
}

/// The factor to fix so that a product becomes simpler: a size if there is one, and one with few values.
fn pivot(system: &System, product: Monomial) -> Var {
    let rank = |&&var: &&Var| {
        let variable = system.variable(var);
        (variable.range.magnitude() > 4, !variable.shared, !system.is_input(var), variable.range.magnitude())
    };
    *product.factors().iter().min_by_key(rank).expect("a product has factors")
}

/// The lemmas that make a product linear where its pivots have the given values.
pub fn linear_at(system: &mut System, product: Monomial, values: &impl Fn(Var) -> Vec<i128>) -> Vec<Formula> {
    let (mut lemmas, mut product) = (Vec::new(), product);
    while product.is_product() {
        let var = pivot(system, product);
        let rest = product.over(var.into()).expect("the pivot is a factor");
        for value in values(var) {
            let (pinned, exact) =
                (system.is(&var.into(), value), system.equal(&product.into(), &Poly::from(rest).map(|_| value)));
            lemmas.push(system.implies([pinned], exact));
        }
        product = rest;
    }
    lemmas
}

impl Refinement {
    pub fn of(system: &mut System, problem: &mut Problem, model: &Assignment) -> Refinement {
        let mut refinement = Refinement::default();
        for &var in &problem.vars {
            let range = system.variable(var).range;
            if range.is_finite() && !model.get(var).is_some_and(|value| range.contains(value)) {
                problem.bounds.push((var.into(), range));
                refinement.wrong = true;
            }
        }
        problem.products.iter().for_each(|&product| refinement.product(system, model, product));
        problem.defined().iter().for_each(|&var| refinement.variable(system, model, var).unwrap_or(()));
        refinement.wrong |= refinement.wrong_arithmetic;
        refinement
    }

    fn product(&mut self, system: &mut System, model: &Assignment, product: Monomial) {
        let exact = product.factors().iter().try_fold(1i128, |all, &var| all.checked_mul(model.get(var)?));
        self.wrong_arithmetic |= exact.is_none() || exact != model.get(product);
        let value = |var: Var| model.get(var).filter(|value| value.abs() <= MAX_VALUE);
        self.lemmas.extend(linear_at(system, product, &|var| value(var).into_iter().collect()));
        let mut rest = product;
        while rest.is_product() {
            let var = pivot(system, rest);
            // A power is pinned through its exponent, since the model's value for it may be no power at all.
            if !matches!(*system.variable(var).meaning, Meaning::Power(_)) {
                self.pins.extend(value(var).map(|value| system.is(&var.into(), value)));
            } else if let Meaning::Power(exponent) = &*system.meaning(var) {
                let power = model.of(exponent).map(|number| if number < 0 { 0 } else { 1 << number.min(64) });
                self.lemmas
                    .extend(linear_at(system, rest, &|factor| power.filter(|_| factor == var).into_iter().collect()));
            }
            rest = rest.over(var.into()).expect("the pivot is a factor");
        }
    }

    fn variable(&mut self, system: &mut System, model: &Assignment, var: Var) -> Option<()> {
        let own = Poly::from(var);
        let value = |poly: &Poly| model.of(poly).filter(|value| value.abs() <= MAX_VALUE);
        let (pin, exact) = match &*system.meaning(var) {
            Meaning::Power(exponent) => {
                let number = value(exponent)?;
                self.wrong_arithmetic |= number >= 0 && (number > 64 || model.get(var) != Some(1 << number));
                self.lemmas.push(system.power_at(&own, exponent, number));
                self.pins
                    .push(system.within(exponent, if number < 0 { Range::at_most(-1) } else { Range::point(number) }));
                return Some(());
            }
            Meaning::Bitwise(op, a, b) => {
                let (x, y) = (value(a)?, value(b)?);
                let result = bitwise_value(*op, x, y);
                self.wrong |= model.get(var) != Some(result);
                if self.pins.len() < MAX_MASKS && (y ^ (y >> 1)).count_ones() <= 6 {
                    (system.is(b, y), system.bitwise(*op, a, &y.into()))
                } else {
                    let both = [system.is(a, x), system.is(b, y)];
                    (system.all(both), result.into())
                }
            }
            Meaning::Apply(Function::Op(op, ty, from), args) if ty.is_integer() && from.is_integer() => {
                let operand = value(&args[0]).filter(|&operand| from.holds(operand))?;
                let result = ty.number(op.apply(*ty, *from, &[operand as u64])?);
                self.wrong |= model.get(var) != Some(result);
                (system.is(&args[0], operand), result.into())
            }
            _ => return None,
        };
        let equal = system.equal(&own, &exact);
        self.lemmas.push(system.implies([pin], equal));
        self.pins.push(pin);
        Some(())
    }
}

//! Products, choices, divisions and powers of two, as polynomials over new variables.

use super::{Division, Formula, INFINITY, Meaning, Node, Poly, Range, System, Var};
use num_integer::gcd;

/// Shifts by this much or more lose every bit of every type.
const MAX_EXPONENT: i128 = 64;

impl System {
    pub fn product(&mut self, a: &Poly, b: &Poly) -> Poly {
        let [root, other] = [a, b].map(|factor| factor.variable_part().primitive().1);
        if root == other && !self.is_shared(&root) && !self.squared.contains(&root) {
            self.squared.push(root);
        }
        if let Some(product) = a.times(b) {
            return product;
        }
        let (small, large) = if a.terms().len() <= b.terms().len() { (a, b) } else { (b, a) };
        let large = self.name(large);
        large.times(small).unwrap_or_else(|| self.name(small).times(&large).expect("two variables are a small product"))
    }

    pub fn scale(&mut self, poly: &Poly, factor: i128) -> Poly {
        self.product(poly, &factor.into())
    }

    /// A variable that equals the polynomial.
    pub fn name(&mut self, poly: &Poly) -> Poly {
        let meaning = Meaning::Choice(Formula::TRUE, poly.clone(), Poly::default());
        self.define(meaning, self.range(poly), self.is_shared(poly)).into()
    }

    /// 1 where the condition holds, and 0 elsewhere.
    pub fn indicator(&mut self, condition: Formula) -> Poly {
        self.choice(condition, &1.into(), &0.into())
    }

    /// What both arms have in common stays outside the new variable, where the gcd test and the lemmas see it.
    pub fn choice(&mut self, condition: Formula, then: &Poly, otherwise: &Poly) -> Poly {
        if condition == Formula::TRUE || then == otherwise {
            return then.clone();
        }
        if condition == Formula::FALSE {
            return otherwise.clone();
        }
        let common =
            &then.variable_part().filter(|monomial, c| otherwise.coefficient(monomial) == c) + otherwise.constant();
        let (then, otherwise) = (then - &common, otherwise - &common);
        let unit = match then.as_constant() {
            Some(step) if otherwise.terms().is_empty() => step,
            _ => gcd(then.content(), otherwise.content()),
        };
        let (then, otherwise) = (then.map(|c| c / unit), otherwise.map(|c| c / unit));
        let range = self.range(&then).hull(self.range(&otherwise));
        let shared = self.is_shared(&then) && self.is_shared(&otherwise) && self.looks_shared(condition, 3);
        let var = self.define(Meaning::Choice(condition, then, otherwise), range, shared);
        &common + &Poly::from(var).map(|_| unit)
    }

    /// The lesser of two values, with a tighter range than a choice has.
    pub fn minimum(&mut self, a: &Poly, b: &Poly) -> Poly {
        let first = self.at_most(a, b);
        if first == Formula::TRUE || first == Formula::FALSE {
            return self.choice(first, a, b);
        }
        let (x, y) = (self.range(a), self.range(b));
        let range = Range { low: x.low.min(y.low), high: x.high.min(y.high) };
        self.define(Meaning::Choice(first, a.clone(), b.clone()), range, self.is_shared(a) && self.is_shared(b)).into()
    }

    pub fn maximum(&mut self, a: &Poly, b: &Poly) -> Poly {
        let first = self.less(b, a);
        if first == Formula::TRUE || first == Formula::FALSE {
            return self.choice(first, a, b);
        }
        let (x, y) = (self.range(a), self.range(b));
        let range = Range { low: x.low.max(y.low), high: x.high.max(y.high) };
        self.define(Meaning::Choice(first, a.clone(), b.clone()), range, self.is_shared(a) && self.is_shared(b)).into()
    }

    fn looks_shared(&self, formula: Formula, depth: u32) -> bool {
        match self.node(formula) {
            Node::Within(form, _) | Node::Differs(form, _) => self.is_shared(self.form(*form)),
            Node::All(parts) | Node::Any(parts) => {
                depth > 0 && parts.iter().all(|&part| self.looks_shared(part, depth - 1))
            }
        }
    }

    /// The value that an unsigned type gives an ideal value of at least `-2^bits`.
    pub fn borrow(&mut self, ideal: &Poly, bits: u32) -> Poly {
        let negative = self.negative(ideal);
        let borrow = self.indicator(negative);
        if let Some(var) = borrow.as_var().filter(|_| bits == 32) {
            self.borrows.entry(var).or_insert_with(|| ideal.clone());
        }
        ideal + &borrow.map(|c| c << bits)
    }

    /// The quotient, rounded down, and the remainder by a positive number.
    pub fn divide_by(&mut self, dividend: &Poly, divisor: i128) -> (Poly, Poly) {
        let constant = dividend.constant();
        let rest = &dividend.variable_part().filter(|_, c| c % divisor != 0) + constant % divisor;
        let whole = (dividend - &rest).map(|c| c / divisor);
        let quotients = self.range(&rest).floor_div(divisor);
        if let Some(quotient) = quotients.as_point() {
            return (&whole + quotient, &rest + -quotient * divisor);
        }
        let unit = gcd(rest.variable_part().content(), divisor);
        let left_over = rest.constant().rem_euclid(unit);
        let (rest, divisor) = ((&rest + -left_over).map(|c| c / unit), divisor / unit);
        let division = Division { dividend: rest, divisor: divisor.into(), truncates: false };
        let (quotient, remainder) = self.division(division, quotients, Range::new(0, divisor - 1));
        (&whole + &quotient, &remainder.map(|_| unit) + left_over)
    }

    /// The quotient, rounded down, and the remainder by a divisor that is never negative.
    pub fn divide_down(&mut self, dividend: &Poly, divisor: &Poly) -> (Poly, Poly) {
        let (a, d) = (self.range(dividend), self.range(divisor));
        if let Some(number) = divisor.as_constant().filter(|&number| number > 0) {
            return self.divide_by(dividend, number);
        }
        if a.low >= 0 && a.high < d.low {
            return (0.into(), dividend.clone());
        }
        let quotients = a.floor_div(d.low.max(1)).hull(Range::new(if a.low < 0 { -1 } else { 0 }, 0));
        let mut remainders = Range::new(0, (d.high - 1).max(0));
        if d.low <= 0 {
            remainders = remainders.hull(a);
        }
        if a.low >= 0 {
            remainders = remainders.meet(Range::at_most(a.high));
        }
        let division = Division { dividend: dividend.clone(), divisor: divisor.clone(), truncates: false };
        self.division(division, quotients, remainders)
    }

    /// C's quotient and remainder.
    pub fn divide(&mut self, dividend: &Poly, divisor: &Poly) -> (Poly, Poly) {
        let (a, d) = (self.range(dividend), self.range(divisor));
        if d.high < 0 {
            let (quotient, remainder) = self.divide(dividend, &-divisor);
            return (-&quotient, remainder);
        }
        let exact = divisor.as_constant().is_some_and(|number| number > 0 && dividend.content() % number == 0);
        if exact || (a.low >= 0 && d.low >= 0) {
            return self.divide_down(dividend, divisor);
        }
        if let (Some(a), Some(d @ 1..)) = (dividend.as_constant(), divisor.as_constant()) {
            return ((a / d).into(), (a % d).into());
        }
        let signed = a.hull(Range::point(0));
        let quotients = if d.low >= 0 { signed.unscale(d.low.max(1)) } else { signed.hull(-signed) };
        let remainders = if d.low > 0 { signed.meet(Range::new(1 - d.high, d.high - 1)) } else { signed };
        let division = Division { dividend: dividend.clone(), divisor: divisor.clone(), truncates: true };
        self.division(division, quotients, remainders)
    }

    fn division(&mut self, division: Division, quotients: Range, remainders: Range) -> (Poly, Poly) {
        let shared = self.is_shared(&division.dividend) && self.is_shared(&division.divisor);
        let quotient = self.define(Meaning::Quotient(division), quotients, shared);
        (quotient.into(), self.define(Meaning::Remainder(quotient), remainders, shared).into())
    }

    /// The dividend, written as `quotient * divisor + remainder`.
    pub fn recombined(&mut self, quotient: Var, division: &Division) -> Poly {
        &self.product(&quotient.into(), &division.divisor) + &quotient.remainder().into()
    }

    pub(super) fn division_facts(&mut self, quotient: Var, division: &Division) -> Formula {
        let Division { dividend, divisor, truncates } = division;
        let (recombined, remainder) = (self.recombined(quotient, division), Poly::from(quotient.remainder()));
        let mut facts = vec![self.equal(dividend, &recombined)];
        let (positive, natural) = (self.positive(divisor), self.natural(&remainder));
        if !truncates {
            let bounds = [natural, self.less(&remainder, divisor)];
            facts.extend(bounds.map(|bound| self.implies([positive], bound)));
            return self.all(facts);
        }
        for (sign, size) in [(positive, divisor.clone()), (self.negative(divisor), -divisor)] {
            let bounds = [self.less(&remainder, &size), self.less(&-&size, &remainder)];
            facts.extend(bounds.map(|bound| self.implies([sign], bound)));
        }
        let (upwards, at_most_zero) = (self.natural(dividend), self.natural(&-&remainder));
        facts.push(self.either(upwards, natural, at_most_zero));
        self.all(facts)
    }

    /// Two to a power; 0 for a negative one. `2^(k+1)` is `2 * 2^k`.
    pub fn power(&mut self, exponent: &Poly) -> Poly {
        let range = self.range(exponent);
        match exponent.as_constant() {
            _ if range.high < 0 => return 0.into(),
            Some(number @ 0..=MAX_EXPONENT) => return (1 << number).into(),
            _ => {}
        }
        if let Some((base, step)) = self.split_exponent(exponent) {
            return self.power(&base).map(|c| c << step);
        }
        let low = if range.low < 0 { 0 } else { 1 << range.low.min(MAX_EXPONENT) };
        let high = if range.high > MAX_EXPONENT { INFINITY } else { 1 << range.high };
        self.define(Meaning::Power(exponent.clone()), Range::new(low, high), self.is_shared(exponent)).into()
    }

    fn split_exponent(&self, exponent: &Poly) -> Option<(Poly, i128)> {
        let (base, step) = (exponent.variable_part(), exponent.constant());
        ((1..32).contains(&step) && self.range(&base).low >= 0).then_some((base, step))
    }

    /// An arithmetic shift. A negative amount is a huge unsigned one.
    pub fn shift_right(&mut self, value: &Poly, amount: &Poly) -> Poly {
        if let Some((base, step)) = self.split_exponent(amount).filter(|_| amount.as_constant().is_none()) {
            let shifted = self.shift_right(value, &base);
            return self.divide_by(&shifted, 1 << step).0;
        }
        let (gone, range) = (self.negative(amount), self.range(amount));
        let negative = self.negative(value);
        if range.high < 0 || range.low >= MAX_EXPONENT {
            return -&self.indicator(negative);
        }
        let power = self.power(amount);
        let shifted = self.divide_down(value, &power).0;
        let sign = if gone == Formula::FALSE { 0.into() } else { -&self.indicator(negative) };
        self.choice(gone, &sign, &shifted)
    }

    pub(super) fn power_facts(&mut self, power: &Poly, exponent: &Poly) -> Formula {
        let (negative, zero, above) = (self.negative(exponent), self.is(power, 0), self.less(exponent, power));
        let mut facts = vec![self.either(negative, zero, above), self.power_at(power, exponent, 0)];
        let range = self.range(exponent);
        if range.high <= 32 {
            facts.extend((range.low.max(1)..=range.high).map(|number| self.power_at(power, exponent, number)));
        }
        self.all(facts)
    }

    /// What the power is at one exponent, and that it is monotone around it.
    pub fn power_at(&mut self, power: &Poly, exponent: &Poly, number: i128) -> Formula {
        let number = number.clamp(0, MAX_EXPONENT);
        let sides = [Range::at_least, Range::at_most].map(|side| {
            let (premise, conclusion) = (self.within(exponent, side(number)), self.within(power, side(1 << number)));
            self.implies([premise], conclusion)
        });
        self.all(sides)
    }
}

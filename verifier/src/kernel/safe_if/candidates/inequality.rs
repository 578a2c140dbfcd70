//! That a polynomial is not negative, in the words that a person would choose.

use super::algebra::Algebra;
use jaminan::Type;
use protocol::poly::Poly;

/// A longer one would tell a reader nothing.
const MAX_PARTS: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Inequality {
    /// For all sizes that are not negative.
    Holds,
    /// It holds for no size above 1, or is too long.
    Useless,
    /// In lowest terms.
    Open(Poly),
}

impl Algebra {
    /// `slack >= 0`, for a written polynomial.
    pub fn inequality(&mut self, slack: &Poly) -> Inequality {
        let (variable, common) = (slack.without_constant(), slack.common_factors());
        if !common.is_empty() {
            return slack.over(&Poly::of(common, 1)).map_or(Inequality::Useless, |rest| self.inequality(&rest));
        }
        let content = variable.content();
        let slack = &variable.over(&content.into()).unwrap_or(variable) + slack.constant().div_euclid(content);
        if let Some(simpler) = self.without_rounding_up(&slack) {
            return self.inequality(&simpler);
        }
        // A dimension is at least 1.
        let at_least = slack.parts().filter(|(monomial, _)| monomial.iter().all(|&atom| self.is_dimension(atom)));
        let least = at_least.fold(0, |sum: i128, (_, coefficient)| sum.saturating_add(coefficient));
        if least >= 0 && slack.without_constant().parts().all(|(_, coefficient)| coefficient > 0) {
            return Inequality::Holds;
        }
        let is_modest = slack.size() <= MAX_PARTS && slack.parts().all(|(_, c)| c.abs() <= i32::MAX.into());
        // `n <= 1` takes an axis away, and any defect on it.
        if is_modest && slack.parts().any(|(monomial, coefficient)| coefficient > i128::from(monomial.is_empty())) {
            Inequality::Open(slack)
        } else {
            Inequality::Useless
        }
    }

    /// `(n + 3) / 4 <= m` is `n <= 4 * m`.
    fn without_rounding_up(&self, slack: &Poly) -> Option<Poly> {
        let mut quotients = slack.atoms().filter_map(|atom| Some((atom, self.as_quotient(atom)?)));
        let (atom, [dividend, divisor]) = quotients.next().filter(|_| quotients.next().is_none())?;
        let most = slack + &Poly::from(atom);
        let rest = &(dividend - divisor) + 1;
        let is_shorter = rest.size() < dividend.size() || most.as_number().is_some();
        (is_shorter && most.atoms().all(|other| other != atom)).then(|| &(&most * divisor) - &rest)
    }

    pub fn inequality_text(&mut self, slack: &Poly) -> String {
        let inputs = self.inputs(slack);
        let casts = inputs.iter().any(|&input| self.terms.ty(input) <= Type::I32);
        let (large, small) = (slack.filter(|_, c| c > 0), -&slack.filter(|_, c| c < 0));
        let is_launch = small.atoms().next().is_some() && small.atoms().all(|atom| self.is_dimension(atom));
        let is_flipped = large.as_number().is_some() || is_launch;
        let is_strict = small.constant() == 1;
        let small = if is_strict { small.without_constant() } else { small };
        let (large, small) = (self.text(&large, casts), self.text(&small, casts));
        let equal = if is_strict { "" } else { "=" };
        if is_flipped { format!("{small} <{equal} {large}") } else { format!("{large} >{equal} {small}") }
    }
}

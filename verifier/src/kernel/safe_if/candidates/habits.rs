//! What callers usually see to: positive sizes, multiples of a vector or a warp, powers of two, flat launches.

use super::Source;
use super::ceiling::{Ceilings, unknown_part};
use crate::kernel::safe_if::clause::Tier;
use jaminan::{Op, WARP_SIZE};
use protocol::phases::{Event, What};
use protocol::poly::Poly;
use protocol::{Kind, Launch, Term};
use std::collections::BTreeSet;

impl Source<'_> {
    pub(super) fn habits(&mut self, events: &[&Event]) {
        let mut roots = Vec::new();
        for event in events {
            roots.extend(event.guard.conditions());
            roots.extend(event.access().map(|access| access.offset).or(event.sync().and_then(|sync| sync.kind.mask())));
            if let What::Claim(claim) = &event.what {
                roots.push(claim.value);
            }
        }
        let parts = self.algebra.terms.subterms(roots);
        self.signs(&parts);
        self.narrow_factors(&parts);
        events.iter().for_each(|event| self.whole_steps(event));
        self.exact_divisions(&parts);
        // A site's grid is rounded up to whole blocks.
        self.exact_divisions(&self.algebra.terms.subterms(self.protocol.preconditions.iter().copied()));
        self.shapes();
        self.powers_of_two(&parts);
    }

    /// The parameters among the operands of these operations.
    fn operands_of(&mut self, parts: &[Term], is_wanted: impl Fn(Op, usize) -> bool) -> BTreeSet<Term> {
        let mut params = BTreeSet::new();
        for &part in parts {
            let Kind::Op(op, operands) = self.algebra.terms.kind(part).clone() else { continue };
            for (_, &operand) in operands.iter().enumerate().filter(|&(position, _)| is_wanted(op, position)) {
                params.extend(self.algebra.poly(operand).atoms());
            }
        }
        params.retain(|&atom| self.is_param(atom));
        params
    }

    fn is_param(&self, term: Term) -> bool {
        self.algebra.name(term).is_some() && !self.algebra.is_dimension(term)
    }

    fn signs(&mut self, parts: &[Term]) {
        let mut factors = self.operands_of(parts, |op, position| matches!(op, Op::Div | Op::Rem) && position == 1);
        for &part in parts {
            let product = self.algebra.poly(part);
            factors
                .extend(product.parts().filter(|(monomial, _)| monomial.len() > 1).flat_map(|(monomial, _)| monomial));
        }
        for &param in parts {
            let Some(name) = self.algebra.name(param).filter(|_| self.is_param(param)) else { continue };
            let (low, natural, positive) =
                (self.algebra.terms.range(param).low, format!("{name} >= 0"), format!("{name} > 0"));
            if low < 1 && factors.contains(&param) {
                self.offer(positive, Tier::Layout);
            } else if low < 0 {
                self.offer(natural, Tier::Layout);
                self.offer(positive, Tier::Variant);
            }
        }
    }

    /// `__mul24` is meant for factors that fit its 24 bits, of which one may be the sign.
    fn narrow_factors(&mut self, parts: &[Term]) {
        if parts.iter().all(|&part| self.algebra.low_24_bits(part).is_none()) {
            return;
        }
        let sizes = parts.iter().copied().chain([self.protocol.launch.grid_dim[0]]);
        let wide =
            sizes.filter(|&size| self.algebra.name(size).is_some() && self.algebra.terms.range(size).high >> 23 > 0);
        let names: Vec<String> = wide.filter_map(|size| self.algebra.name(size).map(String::from)).collect();
        names.into_iter().for_each(|name| self.offer(format!("{name} < {}", 1 << 23), Tier::Layout));
    }

    /// Where `4 * i < n` guards four elements, `n` is meant to be a multiple of 4.
    fn whole_steps(&mut self, event: &Event) {
        for fact in Ceilings::new(&mut self.algebra, self.protocol.launch, event.guard.conditions()).facts {
            let index = unknown_part(&mut self.algebra, &fact);
            let size = (&fact - &index).without_constant();
            let steps: BTreeSet<i128> = index.parts().map(|(_, coefficient)| coefficient.abs()).collect();
            if size.sign() > 0 {
                steps.into_iter().for_each(|step| self.offer_multiple(&size, &step.into()));
                let width = self.algebra.poly(self.protocol.launch.block_dim[0]);
                if index.atoms().any(|atom| atom == self.protocol.launch.thread_idx[0]) {
                    self.offer_multiple(&size, &width);
                }
            }
        }
    }

    fn exact_divisions(&mut self, parts: &[Term]) {
        for &part in parts {
            if let Some([dividend, divisor]) = self.algebra.division(part) {
                let rounded_up = &dividend - &divisor;
                let size = if rounded_up.without_constant().size() < dividend.without_constant().size() {
                    rounded_up
                } else {
                    dividend
                };
                self.offer_multiple(&size.without_constant(), &divisor);
            }
        }
    }

    pub(super) fn offer_multiple(&mut self, size: &Poly, step: &Poly) {
        let is_plain = size.size() == 1 && size.sign() > 0 && size.over(step).is_none() && step.sign() > 0;
        if is_plain && self.algebra.is_written(size) && self.algebra.is_written(step) {
            let common = Poly::from((size + step).content());
            let [size, step] = [size, step].map(|poly| poly.divide(&common).0);
            let (size, step) = (self.algebra.text(&size, false), self.algebra.operand_text(&step, false));
            self.offer(format!("{size} % {step} == 0"), Tier::Habit);
        }
    }

    fn shapes(&mut self) {
        let Launch { block_dim, grid_dim, .. } = self.protocol.launch;
        let [block, grid] = [block_dim, grid_dim].map(|dims| dims.map(|dim| self.algebra.name(dim).map(String::from)));
        if let Some(width) = &block[0] {
            self.offer(format!("{width} % {WARP_SIZE} == 0"), Tier::Habit);
            self.offer(format!("{width} == {WARP_SIZE}"), Tier::Exact);
        }
        block.iter().flatten().for_each(|dim| self.offer(format!("is_pow2({dim})"), Tier::Habit));
        if let [Some(width), Some(height), _] = &block {
            self.offer(format!("{width} == {height}"), Tier::Exact);
        }
        grid.iter().chain(&block[1..]).rev().flatten().for_each(|dim| self.offer(format!("{dim} == 1"), Tier::Variant));
    }

    fn powers_of_two(&mut self, parts: &[Term]) {
        for param in
            self.operands_of(parts, |op, position| matches!(op, Op::And | Op::Xor) || op == Op::Shr && position == 0)
        {
            let text = self.algebra.text(&param.into(), false);
            self.offer(format!("is_pow2({text})"), Tier::Habit);
        }
    }
}

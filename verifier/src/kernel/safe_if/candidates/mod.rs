//! Clauses that might exclude an alarm, drawn from the offsets and guards of its events.

mod algebra;
mod axes;
mod ceiling;
mod contents;
mod habits;
mod inequality;
mod layout;

use super::clause::{Clause, Tier};
use crate::Check;
use algebra::Algebra;
use inequality::Inequality;
use jaminan::{Kernel, Span, Type};
use protocol::phases::{Event, Flow};
use protocol::poly::Poly;
use protocol::{Protocol, Term};
use std::collections::BTreeSet;

/// Of the events at one place, which inlining and unrolling multiply, so many from each end are looked at.
const EVENTS_FROM_AN_END: usize = 3;

/// A protocol that clauses are drawn from.
pub(super) struct Source<'a> {
    protocol: &'a Protocol,
    flow: &'a Flow,
    algebra: Algebra,
    /// The names of the kernel's pointer parameters.
    pointers: BTreeSet<String>,
    found: Vec<Clause>,
}

impl<'a> Source<'a> {
    pub fn new(kernel: &Kernel, protocol: &'a Protocol, flow: &'a Flow) -> Source<'a> {
        let (mut scalars, mut pointers) = (BTreeSet::new(), BTreeSet::new());
        for leaf in kernel.params.iter().flat_map(|param| param.shape.leaves(&param.name, protocol::MAX_PARAM_LEAVES)) {
            if leaf.ty == Type::Ptr { &mut pointers } else { &mut scalars }.insert(leaf.path);
        }
        Source { protocol, flow, algebra: Algebra::new(protocol, &scalars), pointers, found: Vec::new() }
    }

    /// Within a tier, the likeliest come first. Some may repeat.
    pub fn clauses(&mut self, check: Check, places: &[Span]) -> Vec<Clause> {
        let events: Vec<&Event> = places.iter().flat_map(|&place| self.events_at(place)).collect();
        match check {
            Check::Race => self.keep_apart(&events),
            Check::Bounds => events.iter().for_each(|event| self.keep_inside(event)),
            _ => {}
        }
        self.contents(check, &events);
        self.habits(&events);
        std::mem::take(&mut self.found)
    }

    fn events_at(&self, place: Span) -> Vec<&'a Event> {
        let mut events: Vec<&Event> = self.flow.events.iter().filter(|event| event.span() == place).collect();
        if events.len() > 2 * EVENTS_FROM_AN_END {
            events.drain(EVENTS_FROM_AN_END..events.len() - EVENTS_FROM_AN_END);
        }
        events
    }

    fn offer(&mut self, text: String, tier: Tier) {
        self.found.extend(Clause::on_scalars(text, tier));
    }

    /// The ways to say that one of the polynomials is not negative; `None` if one plainly is not.
    fn open(&mut self, slacks: &[Poly]) -> Option<Vec<Poly>> {
        let mut open = Vec::new();
        for slack in slacks {
            if !self.algebra.is_written(slack) {
                continue;
            }
            match self.algebra.inequality(slack) {
                Inequality::Holds => return None,
                Inequality::Useless => {}
                Inequality::Open(slack) => open.push(slack),
            }
        }
        Some(open)
    }

    /// What callers see to, where the exact bound is a little off. `stride >= n + 1` comes of a step of 2, and they
    /// have `stride >= n` with an even `n`. For a tile of 16, `16 * gridDim.x + blockDim.x - 16` is `16 * gridDim.x`.
    fn rounded(&self, slack: &Poly) -> Poly {
        let (is_tiled, block) = (slack.constant() > 1, self.protocol.launch.block_dim);
        slack.filter(|monomial, coefficient| match monomial[..] {
            [] => false,
            [atom] => !(is_tiled && coefficient < 0 && block.contains(&atom)),
            _ => true,
        })
    }

    /// Any one of the polynomials would do, if it were not negative. The first is offered in `tier`.
    fn require(&mut self, slacks: &[Poly], tier: Tier) {
        let mut open = self.open(slacks).unwrap_or_default();
        // A longer one mixes a guard's bound with the launch's, and no caller means that.
        let longest = open.first().map_or(0, |first| first.without_constant().size().max(2));
        open.retain(|slack| slack.without_constant().size() <= longest);
        for (position, slack) in open.iter().enumerate() {
            let grid = self.protocol.launch.grid_dim;
            let counts_threads = |(monomial, coefficient): (&Vec<Term>, i128)| {
                let dimensions = monomial.iter().filter(|&&atom| self.algebra.is_dimension(atom)).count();
                monomial.iter().any(|atom| grid.contains(atom)) && (dimensions > 1 || coefficient.abs() >= 8)
            };
            let tier = match position {
                0 if slack.parts().any(counts_threads) => tier.max(Tier::Reach),
                0 => tier,
                _ => Tier::Variant,
            };
            let round = self.rounded(slack);
            if round.size() > 1
                && round != *slack
                && self.open(std::slice::from_ref(&round)) == Some(vec![round.clone()])
            {
                let [round, exact] = [&round, slack].map(|slack| self.algebra.inequality_text(slack));
                self.offer(round, tier);
                self.offer(exact, Tier::Variant);
                continue;
            }
            let text = self.algebra.inequality_text(slack);
            if let Some((dimension, size)) = text.split_once(" <= ")
                && dimension.starts_with("blockDim")
                && slack.size() == 2
            {
                self.offer(format!("{dimension} == {size}"), Tier::Exact);
            }
            self.offer(text, tier);
        }
    }
}

//! From values of the linear problem's variables to a small model that the evaluator accepts.

use super::Goal;
use super::backend::Assignment;
use super::encode::Encoder;
use super::system::{Range, Var};
use jaminan::Op;
use protocol::{Evaluator, Kind, Model, Term, Terms};
use std::cell::Cell;

/// How deep applications may be nested in each other's arguments for a model to be found.
const MAX_NESTING: usize = 12;
/// The bits of a float below this are a denormal number, which the solver chose for being small.
const TINY_FLOAT: i128 = 1 << 16;
/// How many terms shrinking may evaluate.
const SHRINKING_WORK: u64 = 30_000;

/// How the values of floats are read.
#[derive(Clone, Copy)]
struct Reading {
    /// Whether the bits 1, 2, … stand for 1.0, 2.0, …
    ordinary: bool,
    /// Whether operations on floats take the solver's results rather than their true ones.
    chosen: bool,
}

const READINGS: [Reading; 3] = [
    Reading { ordinary: true, chosen: false },
    Reading { ordinary: true, chosen: true },
    Reading { ordinary: false, chosen: true },
];

pub struct Witness<'a> {
    pub terms: &'a Terms,
    pub conditions: &'a [Term],
    pub encoder: &'a Encoder,
    /// Gains one for each term that is evaluated.
    pub work: &'a Cell<u64>,
}

impl Witness<'_> {
    /// If every condition holds in the values. Where only a proof was wanted, the model is left empty.
    pub(super) fn model_for(&self, goal: Goal, values: &Assignment) -> Option<Model> {
        match goal {
            Goal::Proof => self.reading(values).map(|_| Model::default()),
            Goal::Witness => self.confirmed(values),
        }
    }

    /// The model, if every condition holds in it, with each input as near to zero as the others let it be.
    fn confirmed(&self, values: &Assignment) -> Option<Model> {
        let (reading, mut values) = (self.reading(values)?, values.clone());
        let limit = self.work.get() + SHRINKING_WORK;
        let inputs = self
            .encoder
            .unknowns
            .iter()
            .filter(|(term, _)| self.terms.head(*term).is_some() && !self.terms.ty(*term).is_float());
        for &(_, var) in inputs.clone().chain(inputs) {
            let Some(mut best) = values.get(var) else { continue };
            let mut failed = None;
            let goal = self.range(var).nearest_zero();
            while self.work.get() < limit && best != goal && failed.is_none_or(|failed: i128| (best - failed).abs() > 1)
            {
                let candidate = failed.map_or(goal, |failed| (failed + best) / 2);
                values.set(var, candidate);
                if self.accepts(&self.model(&values, reading)) { best = candidate } else { failed = Some(candidate) }
            }
            values.set(var, best);
        }
        Some(self.model(&values, reading))
    }

    pub fn best_effort(&self, values: &Assignment) -> Model {
        self.model(values, READINGS[1])
    }

    fn range(&self, var: Var) -> Range {
        self.encoder.system.variable(var).range
    }

    fn reading(&self, values: &Assignment) -> Option<Reading> {
        let has_floats =
            self.encoder.unknowns.iter().any(|&(term, _)| self.terms.ty(term).is_float() || self.is_on_floats(term));
        READINGS
            .into_iter()
            .take(if has_floats { 3 } else { 1 })
            .find(|&reading| self.accepts(&self.model(values, reading)))
    }

    fn accepts(&self, model: &Model) -> bool {
        let mut evaluator = Evaluator::new(self.terms, model);
        let holds = self.conditions.iter().all(|&condition| evaluator.holds(condition));
        self.work.update(|work| work + evaluator.count() as u64);
        holds
    }

    fn is_on_floats(&self, term: Term) -> bool {
        let is_float = |term: Term| self.terms.ty(term).is_float();
        matches!(self.terms.kind(term), Kind::Op(_, operands) if is_float(term) || is_float(operands[0]))
    }

    fn model(&self, values: &Assignment, reading: Reading) -> Model {
        let (mut model, mut applications) = (Model::default(), Vec::new());
        for &(term, var) in &self.encoder.unknowns {
            let (ty, range, solved) = (self.terms.ty(term), self.range(var), values.get(var));
            let number = solved.unwrap_or(0).clamp(range.low, range.high);
            let value = if ty.is_float() && reading.ordinary && number < TINY_FLOAT {
                ty.of_real(number as f64)
            } else {
                number as u64
            };
            match self.terms.kind(term) {
                Kind::Apply(symbol, args) if args.is_empty() => drop(model.values.insert((*symbol, Vec::new()), value)),
                Kind::Apply(symbol, args) => applications.push((solved.is_some(), *symbol, args, value)),
                Kind::Op(op, _)
                    if reading.chosen
                        && self.is_on_floats(term)
                        && (solved.is_some() || number != 0 || !ty.is_float()) =>
                {
                    model.chosen.insert(term, value ^ u64::from(*op == Op::Ne));
                }
                _ => {}
            }
        }
        // Where two applications have equal arguments, the value that the solver chose wins.
        applications.sort_by_key(|application| application.0);
        let inputs = model.values.clone();
        for _ in 0..if applications.is_empty() { 0 } else { MAX_NESTING } {
            let (mut evaluator, mut next) = (Evaluator::new(self.terms, &model), inputs.clone());
            for &(_, symbol, args, value) in &applications {
                let args: Option<Vec<u64>> = args.iter().map(|&arg| evaluator.value(arg)).collect();
                next.extend(args.map(|args| ((symbol, args), value)));
            }
            self.work.update(|work| work + (evaluator.count() + 2 * next.len()) as u64);
            if next == model.values {
                break;
            }
            model.values = next;
        }
        model
    }
}

//! Barriers, and the values that threads trade in them and in exchanges.

use super::pointer::{Value, bits_type};
use super::state::State;
use super::{Frame, Run};
use crate::{Kind, Role, Step, Substitution, Sync, SyncKind, Term, Variation};
use jaminan::{ExchangeKind, Op, Scope, StmtKind, Type, WARP_SIZE};
use rustc_hash::FxHashMap;

/// The largest operand, in terms, that a shuffle recomputes for the source lane.
const MAX_RECOMPUTED: usize = 200;
const SHUFFLED: &str = "a value from another lane";

/// Follows butterflies: `v = op(v, shuffle_xor(v, d))` leaves the lanes `l` and `l ^ d` with one value.
#[derive(Default)]
pub(super) struct Lanes {
    /// For the result of a shuffle from lane `l ^ d`, its operand and `d`.
    swapped: FxHashMap<Term, (Term, u32)>,
    /// The bits of the lane number that a value does not depend on.
    symmetric: FxHashMap<Term, u32>,
}

impl Run<'_> {
    pub(super) fn synchronize(&mut self, frame: &Frame, stmt: &StmtKind, state: &mut State, out: &mut Vec<Step>) {
        let span = self.span;
        let mut wait = |kind| out.push(Step::Sync(Sync { kind, span }));
        match stmt {
            StmtKind::Barrier { scope, tally } => {
                wait(SyncKind::Barrier(*scope));
                if let Some((to, _)) = tally {
                    let variation = if *scope == Scope::Block { Variation::ByBlock } else { Variation::Uniform };
                    let symbol = self.opaque_symbol(Type::I32, "the tally of a barrier").within(0, i32::MAX.into());
                    state.vars[to.index()] = Some(Value::Scalar(self.each_iteration(symbol.varying(variation), &[])));
                }
            }
            StmtKind::WarpBarrier { mask } => wait(SyncKind::WarpBarrier { mask: self.scalar(frame, state, mask) }),
            StmtKind::Exchange { to, kind, mask, value } => {
                let mask = mask.as_ref().map(|mask| self.scalar(frame, state, mask));
                mask.into_iter().for_each(|mask| wait(SyncKind::Exchange { mask }));
                let (ty, value) = (frame.function.vars[to.index()].ty, self.scalar(frame, state, value));
                let result = match (kind, mask) {
                    (ExchangeKind::Shuffle { lane }, _) => {
                        let lane = self.scalar(frame, state, lane);
                        self.shuffle(value, lane, mask, state)
                    }
                    (ExchangeKind::Ballot, _) if value == Term::FALSE => self.int(ty, 0),
                    (_, None) => self.arbitrary(bits_type(ty), "the lanes that happen to be active"),
                    (ExchangeKind::Ballot, Some(mask)) => self.same_in_warp(ty, "the result of a vote", &[mask]),
                    (ExchangeKind::Match, Some(mask)) => self.same_in_warp(ty, "the result of a match", &[mask, value]),
                    (ExchangeKind::Reduce(_), Some(mask)) => self.same_in_warp(ty, "a warp's reduction", &[mask]),
                };
                state.vars[to.index()] = Some(self.value_of(ty, result));
                return;
            }
            _ => unreachable!("only barriers and exchanges are passed"),
        }
        self.continue_copies(state, out);
    }

    fn rank(&mut self) -> Term {
        let launch = self.protocol.launch;
        // While axes are on trial, this must not make them look used.
        if self.guesses.axes.copied.is_empty() { launch.rank(self.terms()) } else { launch.thread_idx[0] }
    }

    /// A value that the lanes of a warp share, where they agree on `inputs`.
    fn same_in_warp(&mut self, ty: Type, cause: &str, inputs: &[Term]) -> Term {
        let rank = self.rank();
        let warp = self.terms().with_number(Op::Div, rank, WARP_SIZE.into());
        let symbol = self.opaque_symbol(bits_type(ty), cause).varying(Variation::ByBlock);
        self.each_iteration(symbol, &[&[warp], inputs].concat())
    }

    fn shuffle(&mut self, value: Term, lane: Term, mask: Option<Term>, state: &State) -> Term {
        let ty = self.protocol.terms.ty(value);
        let inputs: Vec<Term> = mask.into_iter().chain([lane]).collect();
        let mut result = self.same_in_warp(ty, SHUFFLED, &inputs);
        if let Some((present, there)) = self.recompute(value, lane, mask, state) {
            result = self.terms().select(present, there, result);
        }
        if let Some(distance) = self.xor_distance(lane) {
            self.lanes.swapped.insert(result, (value, distance));
        }
        result
    }

    /// Whether the source lane takes part, and its operand, where both follow from its thread index.
    fn recompute(&mut self, value: Term, lane: Term, mask: Option<Term>, state: &State) -> Option<(Term, Term)> {
        let (launch, rank) = (self.protocol.launch, self.rank());
        let terms = &mut self.protocol.terms;
        let path = state.path.term(terms);
        let inside = terms.subterms([value, path]);
        let follows = |id| matches!(terms.symbol(id).role, Role::Builtin(..) | Role::Param | Role::Contents(_));
        let transparent = inside.iter().filter_map(|&term| terms.head(term)).all(follows);
        if !transparent || inside.len() > MAX_RECOMPUTED || terms.ty(value).is_float() || !self.counters.is_empty() {
            return None;
        }
        let warp = terms.with_number(Op::Div, rank, WARP_SIZE.into());
        let first = terms.with_number(Op::Mul, warp, WARP_SIZE.into());
        let source = terms.add(first, lane);
        let threads = launch.threads_per_block(terms);
        let exists = terms.compare(Op::Lt, source, threads);
        let named = mask.map_or(Term::TRUE, |mask| crate::names_lane(terms, mask, lane));
        let index = launch.thread_at(terms, source);
        let mut there =
            Substitution::new(launch.thread_idx.into_iter().zip(index).filter(|&(own, _)| terms.head(own).is_some()));
        let (arrives, value) = (there.apply(terms, path), there.apply(terms, value));
        let arrives = if arrives == path { Term::TRUE } else { arrives };
        Some((terms.all([exists, named, arrives]), value))
    }

    /// `d`, if each lane `l` names the lane `l ^ d`.
    fn xor_distance(&mut self, source: Term) -> Option<u32> {
        let rank = self.rank();
        let terms = self.terms();
        let own = terms.with_number(Op::Rem, rank, WARP_SIZE.into());
        let mut distances = (0..WARP_SIZE).map(|lane| {
            let number = terms.int(Type::U32, lane.into());
            let source = terms.replace(source, own, number);
            terms.number(source).map(|source| source as u32 ^ lane)
        });
        let first = distances.next()??;
        (first.is_power_of_two() && distances.all(|distance| distance == Some(first))).then_some(first)
    }

    /// Replaces the result of a butterfly's step by a value that the lanes which it has combined share.
    pub(super) fn after_butterfly(&mut self, result: Term) -> Term {
        let terms = &self.protocol.terms;
        let Kind::Op(Op::Add | Op::Mul | Op::Min | Op::Max | Op::And | Op::Or | Op::Xor, operands) = terms.kind(result)
        else {
            return result;
        };
        let step = [(operands[0], operands[1]), (operands[1], operands[0])].into_iter().find_map(|(own, other)| {
            let &(operand, distance) = self.lanes.swapped.get(&other)?;
            (operand == own).then(|| self.lanes.symmetric.get(&own).unwrap_or(&0) | distance)
        });
        let Some(combined) = step else { return result };
        let (ty, rank) = (terms.ty(result), self.rank());
        let group = self.terms().with_number(Op::And, rank, (!combined & (WARP_SIZE - 1)).into());
        let shared = self.same_in_warp(ty, "a warp's reduction", &[group]);
        self.lanes.symmetric.insert(shared, combined);
        shared
    }
}

//! Copies and fills of byte ranges, and asynchronous copies in flight.

use super::Run;
use super::local::{Local, Rest};
use super::memory::Target;
use super::pointer::{Object, ObjectId, Pointer, Value};
use super::state::State;
use crate::{Access, AccessKind, Part, Step, Symbol, Term};
use jaminan::{Op, Type};
use std::rc::Rc;

/// The most scalars that a copy is followed by.
const MAX_PIECES: usize = 64;
const COPIED: &str = "bytes from a copy that is not followed";

/// An asynchronous copy that the thread has not waited for.
#[derive(Clone, Debug)]
pub(super) struct InFlight {
    /// Its accesses, under the condition on which it was issued.
    pub steps: Rc<Step>,
    /// The groups closed since, its own included.
    pub commits: i128,
}

impl PartialEq for InFlight {
    fn eq(&self, other: &InFlight) -> bool {
        Rc::ptr_eq(&self.steps, &other.steps) && self.commits == other.commits
    }
}

impl State {
    pub fn commit_copies(&mut self) {
        self.in_flight.iter_mut().for_each(|copy| copy.commits += 1);
    }

    pub fn await_copies(&mut self, pending: i128) {
        self.in_flight.retain(|copy| copy.commits <= pending);
    }
}

impl Run<'_> {
    pub(super) fn set_in_flight(&mut self, accesses: &mut [Step], state: &mut State) {
        each_access(accesses, &|access| access.asynchronous = true);
        let mut then = accesses.to_vec();
        // A repeated read binds nothing again.
        each_access(&mut then, &|access| access.parts.retain(|_| access.kind.writes()));
        let issued = Step::If { condition: state.path.term(self.terms()), then, otherwise: Vec::new() };
        state.in_flight.push(InFlight { steps: Rc::new(issued), commits: 0 });
    }

    /// A barrier does not complete a copy, so its accesses belong to the next phase too.
    pub(super) fn continue_copies(&mut self, state: &State, out: &mut Vec<Step>) {
        out.extend(state.in_flight.iter().map(|copy| Step::clone(&copy.steps)));
    }

    /// The scalars to follow in a copy of `bytes` to or from a place, as offsets from the start of the copy.
    fn layout(&mut self, pointer: Pointer, bytes: u64, state: &State) -> Option<Vec<(u64, Type)>> {
        let (id, start) = (self.candidates(pointer).pop_last()?, self.fixed_offset(pointer.offset)?);
        let Object::Local(shape) = self.objects.get(id) else { return None };
        let known = state.locals.get(&id).map(|local| local.overlapping(start, bytes)).unwrap_or_default();
        let known = known.into_iter().map(|(at, cell)| (at, cell.ty));
        let declared = shape.leaves("", 16 * MAX_PIECES).into_iter().map(|leaf| (leaf.offset as i64, leaf.ty));
        let mut pieces: Vec<(u64, Type)> = Vec::new();
        for (at, ty) in known.chain(declared).filter_map(|(at, ty)| Some((u64::try_from(at - start).ok()?, ty))) {
            let apart = |&(other, other_ty): &(u64, Type)| at + ty.bytes() <= other || other + other_ty.bytes() <= at;
            if at + ty.bytes() <= bytes && pieces.iter().all(apart) {
                pieces.push((at, ty));
            }
        }
        Some(pieces)
    }

    /// Pieces that cover the bytes with no hole, if few enough do.
    fn pieces(&mut self, to: Pointer, from: Pointer, bytes: Term, state: &State) -> Option<Vec<(u64, Type)>> {
        let bytes = u64::try_from(self.fixed_offset(bytes)?).ok()?;
        let mut known = self.layout(from, bytes, state).or_else(|| self.layout(to, bytes, state)).unwrap_or_default();
        known.sort();
        let mut known = known.into_iter().peekable();
        let (mut pieces, mut at) = (Vec::new(), 0);
        while at < bytes && pieces.len() < 16 * MAX_PIECES {
            let room = known.peek().map_or(bytes, |&(next, _)| next) - at;
            let filler = if room >= 4 && at % 4 == 0 { Type::U32 } else { Type::U8 };
            let ty = known.next_if(|_| room == 0).map_or(filler, |(_, ty)| ty);
            pieces.push((at, ty));
            at += ty.bytes();
        }
        let has_pointer = pieces.iter().any(|&(_, ty)| ty == Type::Ptr);
        (at == bytes && (pieces.len() <= MAX_PIECES || has_pointer)).then_some(pieces)
    }

    pub(super) fn copy(&mut self, to: Pointer, from: Pointer, bytes: Term, state: &mut State, out: &mut Vec<Step>) {
        if let (Some(to), Some(from)) = (self.whole_local(to, bytes), self.whole_local(from, bytes)) {
            let contents = state.locals.get(&from).cloned().unwrap_or_default();
            state.locals.insert(to, contents);
            return;
        }
        let pieces = self.pieces(to, from, bytes, state);
        let values = self.read_range(from, bytes, pieces.as_deref(), state, out);
        for (chosen, target) in self.resolve(to) {
            match (target, &pieces) {
                (Target::Local(id), Some(pieces)) => self.update_local(id, chosen, state, |run, local| {
                    for (&(at, ty), &value) in pieces.iter().zip(&values) {
                        let offset = run.terms().with_number(Op::Add, to.offset, at.into());
                        run.write_local(local, offset, ty, value);
                    }
                }),
                (Target::Local(id), None) => self.update_local(id, chosen, state, |run, local| {
                    let cause = run.arbitrary(Type::U64, COPIED);
                    run.blur_range(local, to.offset, bytes, cause);
                }),
                (Target::Arrays(arrays), _) => {
                    let mut access = self.access(AccessKind::Write, to.offset, bytes);
                    let pieces = pieces.iter().flatten().zip(&values);
                    access.parts = match self.moved_contents(from, to.offset) {
                        Some(value) => vec![Part { at: 0, value }],
                        None => {
                            pieces.map(|(&(at, _), &value)| Part { at, value: self.lose_sight_of(value) }).collect()
                        }
                    };
                    self.emit(chosen, &arrays, &access, out);
                }
            }
        }
    }

    /// Stands for the bytes of an array that is never written, moved by some distance. Two copies that agree on it
    /// store the same byte wherever they overlap.
    fn moved_contents(&mut self, from: Pointer, to: Term) -> Option<Term> {
        let id = ObjectId(self.protocol.terms.number(from.object)? as u32);
        let &Object::Array(array) = self.objects.get(id) else { return None };
        if self.may_be_written(array) {
            return None;
        }
        let symbol = Symbol { uses: vec![self.contents(array, Type::U8)], ..self.opaque_symbol(Type::U8, COPIED) };
        let moved = *self.moved.entry(array).or_insert_with(|| self.protocol.terms.declare(symbol));
        let distance = self.terms().sub(from.offset, to);
        Some(self.terms().apply(moved, &[distance]))
    }

    /// The local object that a range is the whole of.
    fn whole_local(&mut self, pointer: Pointer, bytes: Term) -> Option<ObjectId> {
        let terms = &self.protocol.terms;
        let id = ObjectId(terms.number(pointer.object)? as u32);
        let Object::Local(shape) = self.objects.get(id) else { return None };
        (terms.number(pointer.offset)? == 0 && terms.number(bytes)? == shape.bytes().into()).then_some(id)
    }

    fn read_range(
        &mut self,
        from: Pointer,
        bytes: Term,
        pieces: Option<&[(u64, Type)]>,
        state: &State,
        out: &mut Vec<Step>,
    ) -> Vec<Value> {
        let followed = pieces.unwrap_or_default();
        let mut result: Option<Vec<Value>> = None;
        for (chosen, target) in self.resolve(from) {
            let values: Vec<Value> = match target {
                Target::Local(id) => {
                    let local = state.locals.get(&id).cloned().unwrap_or_default();
                    if pieces.is_none() {
                        for cell in local.cells.values() {
                            self.lose_sight_of(cell.value);
                        }
                    }
                    let read = |&(at, ty): &(u64, Type)| {
                        let offset = self.terms().with_number(Op::Add, from.offset, at.into());
                        self.read_local(&local, offset, ty)
                    };
                    followed.iter().map(read).collect()
                }
                Target::Arrays(arrays) => {
                    let mut access = self.access(AccessKind::Read, from.offset, bytes);
                    let values =
                        followed.iter().map(|&(at, ty)| self.read_part(arrays[0], &mut access, at, ty)).collect();
                    self.emit(chosen, &arrays, &access, out);
                    values
                }
            };
            result = Some(match result {
                Some(others) => values.into_iter().zip(others).map(|(a, b)| self.select_value(chosen, a, b)).collect(),
                None => values,
            });
        }
        result.unwrap_or_else(|| followed.iter().map(|&(_, ty)| self.uninitialized(ty)).collect())
    }

    fn blur_range(&mut self, local: &mut Local, offset: Term, bytes: Term, cause: Term) {
        let (starts, most) = (self.protocol.terms.range(offset), self.protocol.terms.range(bytes).high);
        let (first, end) = (starts.low.clamp(0, 1 << 40), (starts.high + most).clamp(0, 1 << 40));
        self.blur(local, local.overlapping(first as i64, (end - first).max(0) as u64), &[offset, bytes, cause]);
    }

    pub(super) fn fill(&mut self, to: Pointer, byte: Term, bytes: Term, state: &mut State, out: &mut Vec<Step>) {
        let is_zero = self.protocol.terms.number(byte) == Some(0);
        if let Some(id) = self.whole_local(to, bytes).filter(|_| is_zero) {
            state.locals.insert(id, Rc::new(Local { cells: Default::default(), rest: Rest::Zero }));
            return;
        }
        let pieces = self.pieces(to, to, bytes, state).zip(self.protocol.terms.number(byte));
        for (chosen, target) in self.resolve(to) {
            match target {
                Target::Local(id) => self.update_local(id, chosen, state, |run, local| {
                    let Some((pieces, byte)) = &pieces else { return run.blur_range(local, to.offset, bytes, byte) };
                    for &(at, ty) in pieces {
                        let bits = ty.wrap(u64::from_le_bytes([*byte as u8; 8]));
                        let bits = run.terms().constant(super::pointer::bits_type(ty), bits);
                        let (offset, value) =
                            (run.terms().with_number(Op::Add, to.offset, at.into()), run.value_of(ty, bits));
                        run.write_local(local, offset, ty, value);
                    }
                }),
                Target::Arrays(arrays) => {
                    let mut access = self.access(AccessKind::Write, to.offset, bytes);
                    access.parts.push(Part { at: 0, value: byte });
                    self.emit(chosen, &arrays, &access, out);
                }
            }
        }
    }
}

fn each_access(steps: &mut [Step], change: &impl Fn(&mut Access)) {
    for step in steps {
        match step {
            Step::Access(access) => change(access),
            Step::If { then, .. } => each_access(then, change),
            _ => {}
        }
    }
}

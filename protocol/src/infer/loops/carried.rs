//! The values that one iteration hands to the next.

use super::super::local::{Local, Rest};
use super::super::pointer::{ObjectId, Pointer, Value};
use super::super::state::State;
use super::super::{Frame, Run};
use crate::Term;
use jaminan::{Stmt, StmtKind, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The places that a loop changes; for a pointer, with the objects that it is moved to.
#[derive(Default)]
pub(super) struct Carried(BTreeMap<Place, BTreeSet<ObjectId>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Var(usize),
    Cell(ObjectId, i64, Type),
    /// The bytes of an object that no cell covers.
    Rest(ObjectId),
}

/// A place's value at the head of the generic iteration, and on entry to the loop.
pub(super) struct Placeholder {
    place: Place,
    current: Value,
    first: Value,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Recurrence {
    /// A variable that stands for the value in the current iteration.
    pub current: Term,
    pub first: Term,
    pub next: Term,
}

impl Carried {
    /// A first guess, which saves running the body just to find its counter.
    pub fn assigned_in(body: &[Stmt]) -> Carried {
        let mut carried = Carried::default();
        Stmt::walk(body, &mut |stmt| {
            if let StmtKind::Assign { to, .. } | StmtKind::Load { to, .. } | StmtKind::Call { to: Some(to), .. } =
                stmt.kind
            {
                carried.0.entry(Place::Var(to.index())).or_default();
            }
        });
        carried
    }

    fn add(&mut self, place: Place, objects: BTreeSet<ObjectId>) -> bool {
        let is_new = !self.0.contains_key(&place);
        let known = self.0.entry(place).or_default();
        let grows = !objects.is_subset(known);
        known.extend(objects);
        is_new || grows
    }
}

impl Run<'_> {
    /// The objects whose lifetime starts inside the body.
    pub(super) fn declared_in(&mut self, frame: &Frame, body: &[Stmt]) -> BTreeSet<ObjectId> {
        let mut declared = BTreeSet::new();
        Stmt::walk(body, &mut |stmt| {
            if let StmtKind::Declare(slot) = stmt.kind {
                declared.insert(self.slot_object(frame, slot));
            }
        });
        declared
    }

    pub(super) fn with_placeholders(
        &mut self,
        frame: &Frame,
        entry: &State,
        carried: &Carried,
        temporaries: &BTreeSet<ObjectId>,
    ) -> (State, Vec<Placeholder>) {
        let mut head = entry.clone();
        head.locals.retain(|id, _| !temporaries.contains(id));
        let mut placeholders = Vec::new();
        for (&place, objects) in &carried.0 {
            let (first, current) = match place {
                Place::Var(var) => {
                    let Some(first) = entry.vars[var] else { continue };
                    let current = self.placeholder(&frame.function.vars[var].name, first, objects);
                    head.vars[var] = Some(current);
                    (first, current)
                }
                Place::Cell(id, at, ty) => {
                    let local = Rc::make_mut(head.locals.entry(id).or_default());
                    let clashes = |(start, cell): &(i64, super::super::local::Cell)| (*start, cell.ty) != (at, ty);
                    if local.overlapping(at, ty.bytes()).iter().any(clashes) {
                        continue;
                    }
                    let first = self.read_cell(local, at, ty);
                    let current = self.placeholder("", first, objects);
                    local.set(at, ty, current);
                    (first, current)
                }
                Place::Rest(id) => {
                    let local = Rc::make_mut(head.locals.entry(id).or_default());
                    let first = self.digest(&Local { cells: BTreeMap::new(), rest: local.rest });
                    let current = self.placeholder_term("", first);
                    local.rest = Rest::Digest(current);
                    (Value::Scalar(first), Value::Scalar(current))
                }
            };
            placeholders.push(Placeholder { place, current, first });
        }
        (head, placeholders)
    }

    fn placeholder(&mut self, name: &str, first: Value, moved_to: &BTreeSet<ObjectId>) -> Value {
        let pointer = match first {
            Value::Scalar(term) => return Value::Scalar(self.placeholder_term(name, term)),
            Value::Pointer(pointer) => pointer,
        };
        let offset = self.placeholder_term(name, pointer.offset);
        if moved_to.is_empty() {
            return Value::Pointer(Pointer { offset, ..pointer });
        }
        let (object, choices) = (self.placeholder_term(name, pointer.object), &self.candidates(pointer) | moved_to);
        self.objects.choices.extend(self.protocol.terms.head(object).map(|symbol| (symbol, choices)));
        Value::Pointer(Pointer { object, offset })
    }

    fn placeholder_term(&mut self, name: &str, first: Term) -> Term {
        let what = if name.is_empty() { "a value".to_owned() } else { format!("`{name}`") };
        let mut symbol = self.opaque_symbol(self.protocol.terms.ty(first), &format!("{what}, which a loop changes"));
        if !name.is_empty() {
            symbol.name = name.to_owned();
        }
        self.terms().variable(symbol)
    }

    /// Adds what the iteration changed to `carried`, and says whether any of it is new.
    pub(super) fn note_changes(
        &mut self,
        carried: &mut Carried,
        head: &State,
        back: &State,
        temporaries: &BTreeSet<ObjectId>,
    ) -> bool {
        let mut grew = false;
        let mut compare = |run: &Self, place, before: Value, after: Value| {
            let moved_to = match (before, after) {
                (Value::Pointer(p), Value::Pointer(q)) if p.object != q.object => run.candidates(q),
                _ => BTreeSet::new(),
            };
            grew |= before != after && carried.add(place, moved_to);
        };
        for (var, pair) in head.vars.iter().zip(&back.vars).enumerate() {
            if let (Some(before), Some(after)) = pair {
                compare(self, Place::Var(var), *before, *after);
            }
        }
        let mut rests = Vec::new();
        for (&id, after) in back.locals.iter().filter(|(id, _)| !temporaries.contains(id)) {
            let before = head.locals.get(&id).cloned().unwrap_or_default();
            if before == *after {
                continue;
            }
            for (&at, cell) in &before.cells {
                let value = self.read_cell(after, at, cell.ty);
                compare(self, Place::Cell(id, at, cell.ty), cell.value, value);
            }
            let uncovered = after.outside(&before);
            let mut rest_changes = after.rest != before.rest;
            for (&at, cell) in &uncovered.cells {
                if before.overlapping(at, cell.ty.bytes()).is_empty() {
                    rests.push(Place::Cell(id, at, cell.ty));
                } else {
                    rest_changes = true;
                }
            }
            rests.extend(rest_changes.then_some(Place::Rest(id)));
        }
        rests.into_iter().fold(grew, |grew, place| carried.add(place, BTreeSet::new()) || grew)
    }

    /// With no `back` state the loop never repeats, and every value keeps its first.
    pub(super) fn recurrences(
        &mut self,
        placeholders: Vec<Placeholder>,
        head: &State,
        back: Option<&State>,
    ) -> Vec<Recurrence> {
        let mut recurrences = Vec::new();
        for Placeholder { place, current, first } in placeholders {
            let next = back.map_or(current, |back| self.value_at(place, head, back).unwrap_or(current));
            match (current, first, next) {
                (Value::Scalar(current), Value::Scalar(first), Value::Scalar(next)) => {
                    recurrences.push(Recurrence { current, first, next })
                }
                _ => {
                    let [current, first, next] = [current, first, next].map(|value| self.as_pointer(value));
                    recurrences.push(Recurrence { current: current.offset, first: first.offset, next: next.offset });
                    if current.object != first.object {
                        recurrences.push(Recurrence {
                            current: current.object,
                            first: first.object,
                            next: next.object,
                        });
                    }
                }
            }
        }
        recurrences
    }

    fn value_at(&mut self, place: Place, head: &State, back: &State) -> Option<Value> {
        match place {
            Place::Var(var) => back.vars[var],
            Place::Cell(id, at, ty) => Some(self.read_cell(back.locals.get(&id)?, at, ty)),
            Place::Rest(id) => Some(Value::Scalar(self.digest(&back.locals.get(&id)?.outside(&head.locals[&id])))),
        }
    }
}

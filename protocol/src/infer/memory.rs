//! Loads, stores and atomics: on local memory they change the state, and on the rest they are steps.

use super::Run;
use super::local::Local;
use super::pointer::{ArrayKey, Object, ObjectId, Pointer, Value, bits_type};
use super::state::State;
use crate::{Access, AccessKind, Array, ArrayId, Interval, Part, Role, Step, Symbol, SymbolId, Term, Variation};
use jaminan::{Expr, ExprKind, HavocCause, Op, Shape, Space, Type};
use std::rc::Rc;

/// The longest constant table in which a computed index is looked up.
const MAX_TABLE: u64 = 64;

/// Where an access goes, under one condition.
pub(super) enum Target {
    Local(ObjectId),
    /// The first is the array to read a value from; an untraced pointer may be in several.
    Arrays(Vec<ArrayId>),
}

impl Run<'_> {
    /// Following a null pointer ends the launch, so it touches nothing.
    pub(super) fn resolve(&mut self, pointer: Pointer) -> Vec<(Term, Target)> {
        let targets = self.targets(pointer).into_iter().filter_map(|(chosen, id)| match *self.objects.get(id) {
            Object::Null | Object::Function(_) => None,
            Object::Local(_) => Some((chosen, Target::Local(id))),
            Object::Array(array) => Some((chosen, Target::Arrays(vec![array]))),
            Object::Untraced => Some((chosen, Target::Arrays(self.untraced_arrays()))),
        });
        targets.collect()
    }

    fn untraced_arrays(&mut self) -> Vec<ArrayId> {
        self.guesses.uses_untraced = true;
        let spaces = [Some(Space::Global), self.guesses.shared_escapes.then_some(Space::Shared)];
        let array_in = |space| {
            let shape = Shape::Array { element: Shape::Scalar(Type::U8).into(), count: None }.into();
            let array = Array { untraced: true, ..Array::new("untraced", space, shape) };
            let object = self.array_object(ArrayKey::Untraced(space), |_| array);
            let Object::Array(array) = self.objects.get(object) else { unreachable!("it was made as an array") };
            *array
        };
        spaces.into_iter().flatten().map(array_in).collect()
    }

    pub(super) fn may_be_written(&self, id: ArrayId) -> bool {
        let (array, written) = (self.protocol.array(id), &self.guesses.written);
        array.untraced
            || array.space == Space::Shared
            || written.contains(&self.objects.array_keys[id.index()])
            || written.contains(&ArrayKey::Untraced(array.space)) && self.initializer(id).is_none()
    }

    /// An access with no value yet, and no array.
    pub(super) fn access(&mut self, kind: AccessKind, offset: Term, bytes: Term) -> Access {
        let bytes = self.terms().convert(Type::I64, bytes);
        Access {
            array: ArrayId(0),
            kind,
            offset,
            bytes,
            volatile: false,
            asynchronous: false,
            parts: Vec::new(),
            span: self.span,
        }
    }

    fn scalar_access(&mut self, kind: AccessKind, offset: Term, ty: Type) -> Access {
        let bytes = self.int(Type::I64, ty.bytes());
        self.access(kind, offset, bytes)
    }

    pub(super) fn emit(&mut self, chosen: Term, arrays: &[ArrayId], access: &Access, out: &mut Vec<Step>) {
        if access.kind.writes() {
            self.guesses.written.extend(arrays.iter().map(|array| self.objects.array_keys[array.index()].clone()));
        }
        let steps = arrays.iter().map(|&array| Step::Access(Access { array, ..access.clone() }));
        match chosen {
            Term::TRUE => out.extend(steps),
            _ => out.push(Step::If { condition: chosen, then: steps.collect(), otherwise: Vec::new() }),
        }
    }

    pub(super) fn load(
        &mut self,
        from: Pointer,
        ty: Type,
        volatile: bool,
        state: &State,
        out: &mut Vec<Step>,
    ) -> Value {
        let mut result = None;
        for (chosen, target) in self.resolve(from) {
            let value = match target {
                Target::Local(id) => {
                    let local = state.locals.get(&id).cloned().unwrap_or_default();
                    self.read_local(&local, from.offset, ty)
                }
                Target::Arrays(arrays) => {
                    let mut access = Access { volatile, ..self.scalar_access(AccessKind::Read, from.offset, ty) };
                    let value = self.read_part(arrays[0], &mut access, 0, ty);
                    self.emit(chosen, &arrays, &access, out);
                    self.assume_of_read(chosen, arrays[0], from.offset, ty, out);
                    value
                }
            };
            result = Some(result.map_or(value, |otherwise| self.select_value(chosen, value, otherwise)));
        }
        result.unwrap_or_else(|| self.uninitialized(ty))
    }

    /// The value that a read finds `at` bytes from its start.
    pub(super) fn read_part(&mut self, array: ArrayId, access: &mut Access, at: u64, ty: Type) -> Value {
        let offset = self.terms().with_number(Op::Add, access.offset, at.into());
        let name = self.protocol.array(array).name.clone();
        if self.host.is_some() && self.initializer(array).is_none() {
            let bits = self.read_host_memory(array, offset, ty);
            return self.value_of(ty, bits);
        }
        if self.may_be_written(array) {
            let symbol = Symbol::new(name, bits_type(ty), Role::Load(array)).varying(Variation::ByThread);
            let value = self.each_iteration(symbol.at(self.span), &[offset]);
            access.parts.push(Part { at, value });
            return self.value_of(ty, value);
        }
        let contents = self.contents(array, ty);
        let bits = self.terms().apply(contents, &[offset]);
        let unknown = self.value_of(ty, bits);
        self.look_up(array, offset, ty, unknown).unwrap_or(unknown)
    }

    /// The symbol for what an array holds, if the kernel never writes it.
    pub(super) fn contents(&mut self, array: ArrayId, ty: Type) -> SymbolId {
        let symbol = Symbol::new(&self.protocol.array(array).name, bits_type(ty), Role::Contents(array)).at(self.span);
        *self.read_as_constant.entry((array, ty)).or_insert_with(|| self.protocol.terms.declare(symbol))
    }

    fn initializer(&self, array: ArrayId) -> Option<&jaminan::Global> {
        let ArrayKey::Global(id) = self.objects.array_keys[array.index()] else { return None };
        Some(self.program.global(id)).filter(|global| global.read_only && global.initial.is_some())
    }

    /// Reads a `const` variable from its initialiser.
    fn look_up(&mut self, array: ArrayId, offset: Term, ty: Type, unknown: Value) -> Option<Value> {
        let global = self.initializer(array)?;
        let (entries, count) = (global.initial.clone()?, global.shape.bytes() / ty.bytes());
        let entry_at = |run: &mut Self, at: u64| {
            let overlaps = |(start, value): &&(u64, Expr)| *start < at + ty.bytes() && at < start + value.ty.bytes();
            match entries.iter().find(overlaps) {
                None => run.constant_value(&Expr { ty, kind: ExprKind::Const(0) }),
                Some((start, value)) if *start == at && value.ty == ty => run.constant_value(value),
                Some(_) => None,
            }
        };
        if let Some(at) = self.fixed_offset(offset) {
            return entry_at(self, u64::try_from(at).ok().filter(|at| at / ty.bytes() < count)?);
        }
        if count > MAX_TABLE || ty.is_float() {
            return None;
        }
        // Outside the table the value is unknown, unless the offset's bounds keep it inside.
        let range = self.protocol.terms.range(offset);
        let inside = range.low >= 0 && range.high < i128::from(count * ty.bytes());
        let mut result = if inside { entry_at(self, 0)? } else { unknown };
        for at in (0..count).map(|index| index * ty.bytes()) {
            let (here, value) = (self.terms().with_number(Op::Eq, offset, at.into()), entry_at(self, at)?);
            result = self.select_value(here, value, result);
        }
        Some(result)
    }

    fn constant_value(&mut self, expr: &Expr) -> Option<Value> {
        let object = match expr.kind {
            ExprKind::Const(bits) => {
                let bits = self.terms().constant(bits_type(expr.ty), bits);
                return Some(self.value_of(expr.ty, bits));
            }
            ExprKind::GlobalAddress(global) => self.global_object(global),
            ExprKind::FunctionAddress(function) => self.objects.function(function),
            _ => return None,
        };
        Some(Value::Pointer(self.start_of(object)))
    }

    /// Applies `change` to a local object, in the threads for which `chosen` holds.
    pub(super) fn update_local(
        &mut self,
        id: ObjectId,
        chosen: Term,
        state: &mut State,
        change: impl FnOnce(&mut Self, &mut Local),
    ) {
        let local = state.locals.entry(id).or_default();
        let before = (chosen != Term::TRUE).then(|| local.clone());
        change(self, Rc::make_mut(local));
        if let Some(before) = before {
            *local = Rc::new(self.join_locals(chosen, local, &before));
        }
    }

    pub(super) fn store(
        &mut self,
        to: Pointer,
        ty: Type,
        value: Value,
        volatile: bool,
        state: &mut State,
        out: &mut Vec<Step>,
    ) {
        for (chosen, target) in self.resolve(to) {
            match target {
                Target::Local(id) => {
                    self.update_local(id, chosen, state, |run, local| run.write_local(local, to.offset, ty, value))
                }
                Target::Arrays(arrays) => {
                    let parts = vec![Part { at: 0, value: self.lose_sight_of(value) }];
                    let access = Access { volatile, parts, ..self.scalar_access(AccessKind::Write, to.offset, ty) };
                    self.emit(chosen, &arrays, &access, out);
                }
            }
        }
    }

    /// `amount` is given for an addition.
    pub(super) fn atomic(
        &mut self,
        at: Pointer,
        ty: Type,
        kind: AccessKind,
        amount: Option<Term>,
        state: &mut State,
        out: &mut Vec<Step>,
    ) -> Value {
        const RESULT: &str = "the result of an atomic operation";
        let targets = self.resolve(at);
        let terms = &self.protocol.terms;
        let grows = |&amount: &Term| terms.range(amount).is_within(Interval { low: 0, high: i32::MAX.into() });
        let is_traced =
            matches!(&targets[..], [(_, Target::Arrays(arrays))] if !self.protocol.array(arrays[0]).untraced);
        let amount = amount.filter(|amount| ty.is_integer() && ty.bits() >= 32 && is_traced && grows(amount));
        let args: Vec<Term> = amount.into_iter().flat_map(|amount| [at.offset, amount]).collect();
        let result = self.each_iteration(self.opaque_symbol(bits_type(ty), RESULT).varying(Variation::ByThread), &args);
        for (chosen, target) in targets {
            match target {
                Target::Local(id) => {
                    let value = self.havoc(ty, &HavocCause::Opaque(RESULT.to_owned()));
                    self.update_local(id, chosen, state, |run, local| run.write_local(local, at.offset, ty, value));
                }
                Target::Arrays(arrays) => {
                    let parts = amount.map(|_| Part { at: 0, value: result }).into_iter().collect();
                    let access = Access { parts, ..self.scalar_access(kind, at.offset, ty) };
                    self.emit(chosen, &arrays, &access, out);
                }
            }
        }
        self.value_of(ty, result)
    }
}

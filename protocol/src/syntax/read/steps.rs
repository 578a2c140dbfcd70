//! The items that may stand in any body.

use super::Reader;
use crate::syntax::SyntaxError;
use crate::syntax::ast::{Expr, Head};
use crate::syntax::outline::{Compound, Extent, Item, ItemKind, Place, Touch};
use crate::{Access, AccessKind, ArrayId, Claim, Loop, Part, Role, Step, Symbol, Sync, SyncKind, Term};
use jaminan::{Gap, Label, Op, Shape, Type};

impl Reader<'_> {
    fn body(&mut self, items: Vec<Item>) -> Result<Vec<Step>, SyntaxError> {
        items.into_iter().filter_map(|item| self.item(item).transpose()).collect()
    }

    pub(super) fn item(&mut self, Item { kind, place }: Item) -> Result<Option<Step>, SyntaxError> {
        let here = |message: String| SyntaxError::new(place.start, message);
        Ok(Some(match kind {
            ItemKind::Var(declaration) => {
                let role = Role::Opaque(format!("the value of `{}`", declaration.id));
                return self.declare(declaration, role, place).map(|_| None);
            }
            ItemKind::Let(name, value) => {
                let value = self.open_term(&value)?;
                return self.scope.define(name, value).map(|()| None).map_err(here);
            }
            ItemKind::Access(touch) => Step::Access(self.access(touch, place)?),
            ItemKind::Barrier(scope) => Step::Sync(Sync { kind: SyncKind::Barrier(scope), span: self.span(place)? }),
            ItemKind::WarpBarrier(mask) => {
                let kind = SyncKind::WarpBarrier { mask: self.term_of(Type::U32, &mask)? };
                Step::Sync(Sync { kind, span: self.span(place)? })
            }
            ItemKind::Exchange(mask) => {
                let kind = SyncKind::Exchange { mask: self.term_of(Type::U32, &mask)? };
                Step::Sync(Sync { kind, span: self.span(place)? })
            }
            ItemKind::Assume(condition) => {
                Step::Assume { condition: self.term_of(Type::Bool, &condition)?, span: self.span(place)? }
            }
            ItemKind::Claim { kind, subject, shape, value, holds } => {
                let (value, holds) = (self.term_of(Type::I64, &value)?, self.term_of(Type::Bool, &holds)?);
                Step::Claim(Claim { kind, subject, shape: shape.into(), value, holds, span: self.span(place)? })
            }
            ItemKind::Gap(kind, detail) => Step::Gap(Gap { kind, detail, span: self.span(place)? }),
            ItemKind::If(test, then, otherwise) => Step::If {
                condition: self.term_of(Type::Bool, &test)?,
                then: self.body(then)?,
                otherwise: self.body(otherwise)?,
            },
            ItemKind::Compound(head, items) => self.compound(head, items, place)?,
            ItemKind::Exit(name) => {
                let block = self.blocks.iter().rfind(|block| block.0 == name);
                Step::Exit(block.ok_or_else(|| here(format!("no enclosing block is called `{name}`")))?.1)
            }
            ItemKind::Halt => Step::Halt,
            _ => return Err(here("this belongs at the top level of the protocol".into())),
        }))
    }

    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    fn compound(&mut self, head: Compound, items: Vec<Item>, place: Place) -> Result<Step, SyntaxError> {
        match head {
            Compound::Block(name) => {
                let label = self.new_label();
                self.blocks.push((name, label));
                let body = self.body(items)?;
                self.blocks.pop();
                Ok(Step::Block { label, body })
            }
            Compound::Loop { counter: name, reached, last, ends, definition } => {
                let counter = self.open_term(&Expr::leaf(place.start, Head::Path(name.clone())))?;
                if !self.is_counter(counter) || !self.spent_counters.insert(counter) {
                    return Err(SyntaxError::new(place.start, format!("`{name}` must be a counter of no other loop")));
                }
                let (last, ends) = (self.term_of(Type::I32, &last)?, self.term_of(Type::Bool, &ends)?);
                let definition = definition.map_or(Ok(Term::TRUE), |known| self.term_of(Type::Bool, &known))?;
                self.counters.push(counter);
                let (reached, body) = (self.term_of(Type::Bool, &reached)?, self.body(items)?);
                self.counters.pop();
                Ok(Step::Loop(Loop { counter, reached, last, ends, definition, body, span: self.span(place)? }))
            }
            Compound::For { name, from, to } => {
                let bounds = [self.term_of(Type::I32, &from)?, self.term_of(Type::I32, &to)?];
                self.counted_loop(name, bounds, items, place)
            }
        }
    }

    /// The paper's `for`: a loop that is left at the start of the iteration in which its variable reaches `to`.
    fn counted_loop(
        &mut self,
        name: String,
        [from, to]: [Term; 2],
        items: Vec<Item>,
        place: Place,
    ) -> Result<Step, SyntaxError> {
        let (span, label, mark) = (self.span(place)?, self.new_label(), self.scope.mark());
        let counter = self.terms.variable(Symbol::counter(&name).at(span));
        let (variable, length) = (self.terms.add(from, counter), self.terms.sub(to, from));
        let last = self.terms.with_number(Op::Max, length, 0);
        let (reached, goes_on) = (self.terms.compare(Op::Le, counter, last), self.terms.compare(Op::Lt, variable, to));
        self.scope.define(name, variable).map_err(|message| SyntaxError::new(place.start, message))?;
        self.counters.push(counter);
        let mut body = vec![Step::If { condition: goes_on, then: Vec::new(), otherwise: vec![Step::Exit(label)] }];
        body.extend(self.body(items)?);
        self.counters.pop();
        self.scope.forget_since(mark);
        let repeat = Loop { counter, reached, last, ends: Term::TRUE, definition: Term::TRUE, body, span };
        Ok(Step::Block { label, body: vec![Step::Loop(repeat)] })
    }

    fn access(&mut self, touch: Touch, place: Place) -> Result<Access, SyntaxError> {
        let here = |message: String| SyntaxError::new(place.start, message);
        let array = self.array_id(&touch.array).map_err(here)?;
        let (offset, bytes) = match &touch.extent {
            Extent::Bytes(offset, bytes) => (self.term_of(Type::I64, offset)?, self.term_of(Type::I64, bytes)?),
            Extent::Element(indices) => self.element(array, indices, place)?,
        };
        let kind = match (touch.writes, touch.atomic) {
            (false, None) => AccessKind::Read,
            (true, None) => AccessKind::Write,
            (false, Some(scope)) => AccessKind::AtomicRead(scope),
            (true, Some(scope)) => AccessKind::AtomicUpdate(scope),
        };
        let parts = touch.parts.iter().map(|(at, value)| Ok(Part { at: *at, value: self.term(value)? }));
        let parts = parts.collect::<Result<_, SyntaxError>>()?;
        let access = Access {
            array,
            kind,
            offset,
            bytes,
            volatile: touch.volatile,
            asynchronous: touch.asynchronous,
            parts,
            span: self.span(place)?,
        };
        self.fault_in_parts(&access).map_or(Ok(access), |fault| Err(here(fault.into())))
    }

    /// The offset and the length.
    fn element(&mut self, array: ArrayId, indices: &[Expr], place: Place) -> Result<(Term, Term), SyntaxError> {
        let (mut shape, mut offset) = (self.arrays[array.index()].shape.clone(), self.terms.int(Type::I64, 0));
        for index in indices {
            let Shape::Array { element, .. } = &*shape else {
                return Err(SyntaxError::new(index.at, "one index too many"));
            };
            shape = element.clone();
            let index = self.term_of(Type::I64, index)?;
            let step = self.terms.with_number(Op::Mul, index, shape.bytes().into());
            offset = self.terms.add(offset, step);
        }
        match i64::try_from(shape.bytes()) {
            Ok(bytes @ 1..) => Ok((offset, self.terms.int(Type::I64, bytes.into()))),
            _ => Err(SyntaxError::new(place.start, "this has no size; add an index, or use `bytes(offset, length)`")),
        }
    }

    fn fault_in_parts(&self, Access { kind, bytes, parts, .. }: &Access) -> Option<&'static str> {
        let size = |part: &Part| self.terms.ty(part.value).bytes();
        let is_load = |part: &Part| {
            self.terms.head(part.value).is_some_and(|id| matches!(self.terms.symbol(id).role, Role::Load(_)))
        };
        let end = parts.iter().try_fold(0, |end, part| (part.at == end).then(|| end + size(part)));
        let fills = matches!(parts[..], [Part { at: 0, value }] if self.terms.ty(value) == Type::U8);
        let covers = end.is_some() && end.map(i128::from) == self.terms.number(*bytes);
        match kind {
            AccessKind::Read if !parts.iter().all(is_load) => Some("a read can bind only values declared with `load`"),
            AccessKind::Write if !(parts.is_empty() || fills || covers) => {
                Some("the values stored must cover the access exactly; convert them, as in `f64(x)`")
            }
            _ => None,
        }
    }
}

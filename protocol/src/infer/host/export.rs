//! From a launch that the executor has seen to sites that stand alone.

use super::super::Run;
use super::super::pointer::{ArrayKey, Object, ObjectId, Pointer, Value};
use super::Launch;
use crate::{Kind, Role, Term, Terms};
use jaminan::{Argument, HostValue, Op, Site, SiteLaunch, Type, ValueId};
use rustc_hash::FxHashMap;

/// The most ways of choosing buffers for a launch's pointers that are told apart.
const MAX_CHOICES: usize = 16;

/// What a pointer is derived from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Object(ObjectId),
    /// An address that was loaded or returned.
    Address(Term),
}

/// One way in which a launch's pointers point.
#[derive(Clone, Default)]
struct Choice {
    conditions: Vec<Term>,
    objects: Vec<ObjectId>,
}

impl Run<'_> {
    /// Several, where host code chooses among buffers, as when it swaps two.
    pub(super) fn sites_of(&mut self, launch: &Launch) -> Vec<Site> {
        let (target, span) = (&self.program.host.targets[launch.target], launch.span);
        let path = self.program.files.get(span.file.0 as usize).cloned().unwrap_or_default();
        let site =
            |launch| Site { key: target.key.clone(), path: path.clone(), line: span.line, column: span.column, launch };
        if launch.conditions.contains(&Term::FALSE) {
            return Vec::new();
        }
        self.choices(launch).into_iter().map(|choice| site(self.export(launch, choice))).collect()
    }

    fn choices(&mut self, launch: &Launch) -> Vec<Choice> {
        let pointers =
            launch.args.iter().filter_map(|arg| if let Value::Pointer(pointer) = arg { Some(*pointer) } else { None });
        let pointers: Vec<Pointer> = pointers.collect();
        let candidates: Vec<_> = pointers.iter().map(|&pointer| self.candidates(pointer)).collect();
        let mut choices = vec![Choice::default()];
        for (position, &pointer) in pointers.iter().enumerate() {
            let is_buffer = |id: &ObjectId| *id != ObjectId::NULL;
            let shared = |id: &&ObjectId| {
                is_buffer(id) && candidates.iter().enumerate().any(|(at, other)| at != position && other.contains(id))
            };
            let mut targets = self.targets(pointer);
            // The choice matters only where another argument may point into the same buffer.
            if targets.len() > 1
                && (choices.len() * targets.len() > MAX_CHOICES || !candidates[position].iter().any(|id| shared(&id)))
            {
                targets =
                    vec![(Term::TRUE, candidates[position].iter().find(shared).copied().unwrap_or(ObjectId::UNTRACED))];
            }
            let extend = |choice: &Choice, (chosen, id)| Choice {
                conditions: [&choice.conditions[..], &[chosen]].concat(),
                objects: [&choice.objects[..], &[id]].concat(),
            };
            choices = choices.iter().flat_map(|choice| targets.iter().map(|&target| extend(choice, target))).collect();
            let terms = self.terms();
            choices.retain(|choice| crate::Path::default().and_all(terms, &choice.conditions).is_some());
        }
        choices
    }

    fn export(&mut self, launch: &Launch, choice: Choice) -> SiteLaunch {
        let mut exporter =
            Exporter { known: FxHashMap::default(), values: Vec::new(), params_are_free: self.params_are_free };
        let mut objects = choice.objects.into_iter();
        let mut earlier: Vec<(Origin, usize, Term)> = Vec::new();
        let mut args = Vec::new();
        for (position, &arg) in launch.args.iter().enumerate() {
            let (pointer, object) = match arg {
                Value::Scalar(term) => {
                    args.push(Argument::Scalar(exporter.value(&self.protocol.terms, term)));
                    continue;
                }
                Value::Pointer(pointer) => (pointer, objects.next().unwrap_or(ObjectId::UNTRACED)),
            };
            let origin = match object {
                ObjectId::NULL => None,
                ObjectId::UNTRACED => root_address(&self.protocol.terms, pointer.offset).map(Origin::Address),
                _ => Some(Origin::Object(object)),
            };
            let is_allocated = matches!(self.objects.get(object), Object::Array(array) if !matches!(self.objects.array_keys[array.index()], ArrayKey::Param(_)));
            args.push(match earlier.iter().find(|&&(other, ..)| Some(other) == origin) {
                Some(&(_, of, start)) => {
                    let distance = self.distance(pointer.offset, start, origin);
                    Argument::Alias { of, distance: exporter.value(&self.protocol.terms, distance) }
                }
                None if object == ObjectId::NULL => Argument::Null,
                None if is_allocated && object != ObjectId::UNTRACED => Argument::Buffer,
                None => Argument::Open,
            });
            earlier.extend(origin.map(|origin| (origin, position, pointer.offset)));
        }
        let terms = &self.protocol.terms;
        let [block_dim, grid_dim] =
            [launch.block_dim, launch.grid_dim].map(|dims| dims.map(|dim| Some(exporter.value(terms, dim))));
        let conditions = launch.conditions.iter().chain(&choice.conditions).flat_map(|&all| terms.conjuncts(all));
        let conditions = conditions.map(|condition| exporter.value(terms, condition)).collect();
        let mut site = SiteLaunch { values: exporter.values, block_dim, grid_dim, args, conditions };
        site.prune();
        site
    }

    fn distance(&mut self, offset: Term, start: Term, origin: Option<Origin>) -> Term {
        let terms = self.terms();
        let [offset, start] = [offset, start].map(|term| match origin {
            Some(Origin::Address(root)) => {
                super::super::loops::difference(terms, term, root, Type::I64).unwrap_or(term)
            }
            _ => term,
        });
        terms.sub(offset, start)
    }
}

/// The unknown address that a sum starts from.
fn root_address(terms: &Terms, address: Term) -> Option<Term> {
    match terms.kind(address) {
        Kind::Apply(..) => (terms.ty(address) == Type::U64).then_some(address),
        Kind::Op(Op::Add | Op::Convert, operands) => operands.iter().find_map(|&operand| root_address(terms, operand)),
        Kind::Op(Op::Sub, operands) => root_address(terms, operands[0]),
        Kind::Op(Op::Select, _) => Some(address),
        Kind::Op(..) | Kind::Const(_) => None,
    }
}

struct Exporter {
    known: FxHashMap<Term, ValueId>,
    values: Vec<HostValue>,
    params_are_free: bool,
}

impl Exporter {
    fn value(&mut self, terms: &Terms, term: Term) -> ValueId {
        if let Some(&known) = self.known.get(&term) {
            return known;
        }
        let (ty, range) = (terms.ty(term), terms.range(term));
        let bounds = [range.low, range.high];
        let value = match terms.kind(term) {
            Kind::Const(value) => HostValue::Const(ty, *value),
            Kind::Op(op, operands) => {
                HostValue::Op(ty, *op, operands.iter().map(|&operand| self.value(terms, operand)).collect())
            }
            Kind::Apply(id, _) => match terms.symbol(*id) {
                symbol if symbol.role == Role::Counter => {
                    HostValue::Free { ty, name: format!("the iteration at line {}", symbol.span.line), bounds }
                }
                symbol if symbol.role == Role::Param && self.params_are_free => {
                    HostValue::Free { ty, name: symbol.name.clone(), bounds }
                }
                crate::Symbol { role: Role::Opaque(cause), .. } => {
                    HostValue::Unknown { ty, cause: cause.clone(), bounds }
                }
                symbol => HostValue::Unknown {
                    ty,
                    cause: format!("`{}`, from a caller that is not followed", symbol.name),
                    bounds,
                },
            },
        };
        self.values.push(value);
        self.known.insert(term, self.values.len() - 1);
        self.values.len() - 1
    }
}

//! What an address in host code may be derived from, so that pointers into one buffer are recognised after they have
//! been through the host's memory.

use super::super::pointer::ObjectId;
use crate::{Access, Kind, SymbolId, Term, Terms};
use jaminan::{Op, Type};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Object(ObjectId),
    /// Whatever was loaded, at any time, from an array at an offset.
    Place(u32, Term),
    /// The result of a call.
    Value(Term),
}

#[derive(Default)]
pub(in crate::infer) struct Origins {
    /// The symbols whose values are used as pointers.
    pub addresses: BTreeSet<SymbolId>,
    /// Where each value that was read from the host's memory stands.
    places: BTreeMap<SymbolId, Option<Origin>>,
    /// The addresses that may have been stored at each place.
    stored: BTreeMap<Origin, Vec<Term>>,
}

impl Origins {
    /// With no place, the symbol's last two arguments are the array and the offset.
    pub(super) fn note_read(&mut self, symbol: SymbolId, place: Option<Origin>) {
        self.places.insert(symbol, place);
    }

    pub(super) fn note_write(&mut self, terms: &mut Terms, write: &Access) {
        for part in &write.parts {
            if terms.ty(part.value) == Type::U64 {
                let offset = terms.with_number(Op::Add, write.offset, part.at.into());
                self.stored.entry(Origin::Place(write.array.0, offset)).or_default().push(part.value);
            }
        }
    }

    /// `bases` has the address of each object.
    pub(super) fn of(&self, terms: &Terms, bases: &BTreeMap<ObjectId, Term>, address: Term) -> BTreeSet<Origin> {
        let (mut found, mut seen, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![address]);
        while let Some(term) = waiting.pop() {
            match terms.kind(term) {
                _ if !seen.insert(term) => {}
                Kind::Const(_) => {}
                Kind::Op(Op::Select, operands) => waiting.extend(&operands[1..]),
                Kind::Op(_, operands) => {
                    waiting.extend(operands.iter().filter(|&&operand| terms.ty(operand).bits() == 64))
                }
                Kind::Apply(symbol, args) if self.addresses.contains(symbol) => {
                    let origin = match (self.places.get(symbol), &args[..]) {
                        (Some(&Some(place)), _) => place,
                        (Some(None), &[.., array, offset]) => {
                            Origin::Place(terms.number(array).unwrap_or(0) as u32, offset)
                        }
                        _ => Origin::Value(term),
                    };
                    found.insert(origin);
                    waiting.extend(self.stored.get(&origin).into_iter().flatten());
                }
                Kind::Apply(..) => {
                    found.extend(bases.iter().find(|&(_, &base)| base == term).map(|(&id, _)| Origin::Object(id)))
                }
            }
        }
        found
    }
}

//! Clauses on arrays of indices: a scatter's are distinct, the starts of rows are sorted, and columns lie in a range.

use super::Source;
use super::axes::Axes;
use crate::Check;
use crate::kernel::safe_if::clause::{Clause, Subject, Tier};
use jaminan::Op;
use protocol::phases::Event;
use protocol::poly::Poly;
use protocol::{Access, Condition, Role, Term};
use std::collections::BTreeMap;

impl Source<'_> {
    pub(super) fn contents(&mut self, check: Check, events: &[&Event]) {
        for (event, access) in events.iter().filter_map(|event| Some((event, event.access()?))) {
            let offset = self.algebra.poly(access.offset);
            let indices: Vec<(Term, String)> =
                offset.atoms().filter_map(|atom| Some((atom, self.array_of(atom)?))).collect();
            if check == Check::Race && !access.kind.writes() {
                continue;
            }
            let starts = self.row_starts(event, access);
            starts
                .iter()
                .for_each(|array| self.offer_contents(format!("sorted({array})"), Subject::Sorted(array.clone())));
            for (atom, array) in &indices {
                self.range_of(check, access, *atom, array);
            }
            let mut arrays: Vec<String> = indices.into_iter().map(|(_, array)| array).collect();
            arrays.sort();
            arrays.dedup();
            arrays.retain(|array| !starts.contains(array));
            if check == Check::Race && !arrays.is_empty() && !self.is_histogram(access) {
                self.offer_contents(format!("distinct({})", arrays.join(", ")), Subject::Distinct(arrays));
            }
        }
    }

    fn offer_contents(&mut self, text: String, subject: Subject) {
        if Condition::parse(&text).is_ok() {
            self.found.push(Clause { text, subject, tier: Tier::Habit });
        }
    }

    /// The pointer parameter that the term is an element of, if the kernel only reads that.
    fn array_of(&self, term: Term) -> Option<String> {
        let terms = &self.algebra.terms;
        let Role::Contents(array) = terms.symbol(terms.head(term)?).role else { return None };
        let name = &self.protocol.array(array).name;
        (terms.ty(term).is_integer() && self.pointers.contains(name)).then(|| name.clone())
    }

    /// The arrays of which the access depends on two neighbours, as on `start[row]` and `start[row + 1]`.
    fn row_starts(&mut self, event: &Event, access: &Access) -> Vec<String> {
        let mut places: BTreeMap<(String, Poly), usize> = BTreeMap::new();
        for part in self.algebra.terms.subterms(event.guard.conditions().iter().copied().chain([access.offset])) {
            if let (Some(array), &[at]) = (self.array_of(part), self.algebra.terms.kind(part).operands()) {
                *places.entry((array, self.algebra.poly(at).without_constant())).or_default() += 1;
            }
        }
        let parts = self.algebra.terms.subterms([access.offset]);
        let indexing: Vec<String> = parts.into_iter().filter_map(|part| self.array_of(part)).collect();
        places.retain(|(array, _), count| *count > 1 && indexing.contains(array));
        places.into_keys().map(|(array, _)| array).collect()
    }

    /// An index that is a digit by itself stays below the next stride, or inside the array.
    fn range_of(&mut self, check: Check, access: &Access, index: Term, array: &str) {
        let mut axes = Axes::of(&mut self.algebra, access.offset);
        axes.sort(&mut self.algebra);
        let digits: Vec<(Poly, Poly)> =
            axes.digits().map(|(stride, digit)| (stride, digit.without_constant())).collect();
        let Some(position) = digits.iter().position(|(_, digit)| digit.atoms().any(|atom| atom == index)) else {
            return;
        };
        let step = |(stride, digit): &(Poly, Poly)| stride * &digit.content().into();
        let own = digits[position].1.filter(|monomial, _| monomial[..] == [index]);
        let outer = digits[position].1.parts().map(|(_, scale)| scale).filter(|&scale| scale > own.content()).min();
        let room = (outer.map(|scale| &digits[position].0 * &scale.into()))
            .or_else(|| digits.get(position + 1).map(step))
            .or_else(|| self.extent(access.array).filter(|_| check == Check::Bounds));
        let limit = room.and_then(|room| room.over(&step(&(digits[position].0.clone(), own))));
        let Some(limit) = limit.filter(|limit| self.algebra.is_written(limit)) else { return };
        let limit = self.algebra.text(&limit, false);
        if let Ok(is_inside) = Condition::parse(&format!("0 <= __element && __element < {limit}")) {
            self.offer_contents(format!("range({array}, 0, {limit})"), Subject::Range(array.to_owned(), is_inside));
        }
    }

    /// Whether the write counts its index, or has one of only 8 bits. Equal indices are then the purpose.
    fn is_histogram(&mut self, access: &Access) -> bool {
        let terms = &self.algebra.terms;
        let is_old_value = |term| terms.head(term).is_some_and(|id| terms.symbol(id).role == Role::Load(access.array));
        let counts = access
            .parts
            .iter()
            .filter_map(|part| terms.as_op(part.value, Op::Add))
            .any(|[old, step]| is_old_value(old) && matches!(terms.kind(step), protocol::Kind::Const(_)));
        let offset = self.algebra.poly(access.offset);
        counts || offset.atoms().any(|atom| self.algebra.terms.ty(atom).bits() <= 8)
    }
}

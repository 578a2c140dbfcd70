//! Benign writes: two plain writes are no race if their overlapping bytes are equal.

use super::Prover;
use super::alarm::Query;
use jaminan::{Op, Type};
use protocol::phases::Meeting;
use protocol::{Access, Doubt, Kind, Side, Term, Terms};

/// Beyond this many pairs of parts, only writes that cover the same bytes are compared.
const MAX_PAIRS: usize = 300;

/// A part of a write, as one thread sees it.
#[derive(Clone, Copy)]
struct Stored {
    at: u64,
    /// The start and the length.
    range: [Term; 2],
    value: Term,
    /// One byte fills the range.
    repeats: bool,
    is_computable: bool,
}

impl Prover<'_> {
    /// Narrows the query to writes whose bytes may differ, and says what it takes to be sure that they do.
    pub(super) fn assume_values_differ(&mut self, query: &mut Query, meeting: Meeting) {
        let accesses = self.accesses(meeting);
        let [first, second] = Side::BOTH.map(|side| self.stored(query, side, accesses[side as usize]));
        let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b)));
        let is_small = first.len() * second.len() <= MAX_PAIRS;
        let (mut may_differ, mut surely_differ) = (Vec::new(), Vec::new());
        for (a, b) in pairs.filter(|(a, b)| is_small || a.at == b.at) {
            let overlap = self.ranges_overlap([a.range, b.range]);
            let (unequal, is_decisive) = bytes_differ(self.terms(), a, b);
            may_differ.push(self.terms().and(overlap, unequal));
            if a.is_computable && b.is_computable {
                surely_differ.push(self.terms().all([overlap, unequal, is_decisive]));
            }
        }
        let layout = |parts: &[Stored]| parts.iter().map(|part| (part.at, part.range[1])).collect::<Vec<_>>();
        if first.is_empty() || second.is_empty() || !is_small && layout(&first) != layout(&second) {
            may_differ.push(Term::TRUE);
        } else if !is_small {
            may_differ.push(self.terms().compare(Op::Ne, first[0].range[0], second[0].range[0]));
        }
        query.conditions.push(self.terms().any(may_differ));

        let values: Vec<Term> = accesses.iter().flat_map(|access| &access.parts).map(|part| part.value).collect();
        let mut doubts = self.analysis.blame(self.protocol, self.flow, &values, accesses[0].span);
        if doubts.is_empty() {
            doubts.insert(Doubt { span: accesses[0].span, cause: "whether the values written differ".to_owned() });
        }
        query.values_differ = Some((self.terms().any(surely_differ), doubts));
    }

    fn stored(&mut self, query: &Query, side: Side, access: &Access) -> Vec<Stored> {
        let [offset, bytes] = [access.offset, access.bytes].map(|term| self.seen_in(query, side, term));
        let see = |part: &protocol::Part| {
            let (value, is_computable) =
                (self.seen_in(query, side, part.value), self.analysis.is_computable(part.value));
            let terms = self.terms();
            let repeats = access.parts.len() == 1 && terms.ty(value).bytes() == 1;
            let length = if repeats { bytes } else { terms.int(Type::I64, terms.ty(value).bytes().into()) };
            let start = terms.with_number(Op::Add, offset, part.at.into());
            Stored { at: part.at, range: [start, length], value, repeats, is_computable }
        };
        access.parts.iter().map(see).collect()
    }
}

/// For overlapping parts: a condition that holds if their common bytes differ, and one on which the converse is true.
fn bytes_differ(terms: &mut Terms, a: Stored, b: Stored) -> (Term, Term) {
    if let (Some(x), Some(y)) = (only_byte(terms, a), only_byte(terms, b)) {
        return (terms.compare(Op::Ne, x, y), Term::TRUE);
    }
    let (x, y) = (bits(terms, a.value), bits(terms, b.value));
    if terms.ty(x) != terms.ty(y) || a.repeats || b.repeats {
        return (Term::TRUE, Term::FALSE);
    }
    let (shifted, unequal) = (terms.compare(Op::Ne, a.range[0], b.range[0]), terms.compare(Op::Ne, x, y));
    (terms.or(shifted, unequal), terms.not(shifted))
}

/// The value of every byte, if they are all alike.
fn only_byte(terms: &mut Terms, stored: Stored) -> Option<Term> {
    let size = terms.ty(stored.value).bytes() as usize;
    match *terms.kind(stored.value) {
        _ if size == 1 => Some(bits(terms, stored.value)),
        Kind::Const(value) => {
            let bytes = &value.to_le_bytes()[..size];
            bytes.iter().all(|&byte| byte == bytes[0]).then(|| terms.int(Type::I8, bytes[0].into()))
        }
        _ => None,
    }
}

fn bits(terms: &mut Terms, value: Term) -> Term {
    let ty = Type::integer(terms.ty(value).bytes(), true).unwrap_or(Type::I64);
    terms.op(ty, Op::Reinterpret, &[value])
}

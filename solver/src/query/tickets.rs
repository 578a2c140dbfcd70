//! Counters that only grow: what `atomicAdd` hands to two threads does not overlap.

use super::Prover;
use super::alarm::Query;
use jaminan::{Op, Scope, Space};
use protocol::phases::{EventId, Level};
use protocol::{Access, AccessKind, Kind, Side, Term};

/// The result of an addition, the offset of its counter, and what it added.
#[derive(Clone, Copy)]
struct Ticket {
    value: Term,
    offset: Term,
    amount: Term,
}

impl Prover<'_> {
    pub(super) fn assume_distinct_tickets(&mut self, query: &mut Query) {
        let flow = self.flow;
        let takers: Vec<(EventId, &Access)> = flow.accesses().filter(|(_, access)| access.takes_ticket()).collect();
        if takers.is_empty() {
            return;
        }
        let mentioned = self.protocol.terms.subterms(query.conditions.iter().copied());
        for (&(_, a), &(_, b)) in takers.iter().flat_map(|a| takers.iter().map(move |b| (a, b))) {
            if a.array != b.array || a.bytes != b.bytes || !self.only_grows(a, query.level) {
                continue;
            }
            let firsts = self.tickets_in(&mentioned, a, query.level, Side::First);
            for second in self.tickets_in(&mentioned, b, query.level, Side::Second) {
                for &first in &firsts {
                    query.conditions.push(self.apart([first, second]));
                }
            }
        }
    }

    /// Whether two such threads share the counter, and nothing lowers it between their additions.
    fn only_grows(&self, taker: &Access, level: Level) -> bool {
        let is_shared = self.protocol.array(taker.array).space == Space::Shared;
        let writes =
            self.flow.accesses().filter(|(_, a)| a.kind.writes() && self.protocol.may_overlap(a.array, taker.array));
        let mut has_started = false;
        (!is_shared || level == Level::Block)
            && writes.into_iter().all(|(event, write)| {
                has_started |= write.takes_ticket();
                // A block may set its own counter beforehand; unless a barrier follows, that is a race of its own.
                let sets_up = is_shared
                    && !has_started
                    && write.kind == AccessKind::Write
                    && self.flow.events[event].loops.is_empty();
                let is_covered = is_shared || write.kind == AccessKind::AtomicUpdate(Scope::Grid);
                sets_up
                    || write.takes_ticket() && is_covered && (write.array, write.bytes) == (taker.array, taker.bytes)
            })
    }

    fn tickets_in(&mut self, mentioned: &[Term], taker: &Access, level: Level, side: Side) -> Vec<Ticket> {
        let own = self.of(taker.parts[0].value, level, side);
        let terms = &self.protocol.terms;
        let ticket = |&value: &Term| match terms.kind(value) {
            Kind::Apply(symbol, args) if terms.head(own) == Some(*symbol) => {
                args.last_chunk().map(|&[offset, amount]| Ticket { value, offset, amount })
            }
            _ => None,
        };
        mentioned.iter().filter_map(ticket).collect()
    }

    fn apart(&mut self, [a, b]: [Ticket; 2]) -> Term {
        let terms = self.terms();
        if terms.ty(a.value) != terms.ty(b.value) {
            return Term::TRUE;
        }
        let follows = [(a, b), (b, a)].map(|(earlier, later)| {
            let [start, amount, next] =
                [earlier.value, earlier.amount, later.value].map(|term| terms.convert(jaminan::Type::I64, term));
            let end = terms.add(start, amount);
            terms.compare(Op::Le, end, next)
        });
        let (same_counter, ordered) = (terms.equal(a.offset, b.offset), terms.any(follows));
        terms.implies(same_counter, ordered)
    }
}

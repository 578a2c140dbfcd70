//! Which reads of a written array see the same contents.
//!
//! A write that falls between two reads of one address, with no barrier between them, races with one of them. So reads
//! that race with nothing agree wherever the program has neither a barrier nor a write to the array between them.

use super::{EventId, Flow, LoopId, What};
use crate::{Access, ArrayId, Kind, Protocol, SymbolId};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Epoch {
    /// The read that binds the symbol.
    pub read: EventId,
    /// Equal for reads of one array in one epoch.
    pub number: usize,
    /// The positions of the arguments that count: the loops that start a new epoch in each iteration, and the offset.
    pub arguments: Vec<usize>,
}

/// The epoch of each `Load` symbol.
pub fn epochs(protocol: &Protocol, flow: &Flow) -> BTreeMap<SymbolId, Epoch> {
    let mut changes: BTreeMap<ArrayId, Vec<EventId>> = BTreeMap::new();
    let mut latest: BTreeMap<ArrayId, (usize, Option<LoopId>, usize)> = BTreeMap::new();
    let mut epochs = BTreeMap::new();
    // An asynchronous copy may land between any two reads of its own thread.
    let copies = flow.accesses().filter(|(_, access)| access.asynchronous && access.kind.writes());
    let unsteady: BTreeSet<ArrayId> = copies.map(|(_, access)| access.array).collect();
    let is_steady = |access: &Access| unsteady.iter().all(|&array| !protocol.may_overlap(array, access.array));
    let reads = flow.accesses().filter(|(_, access)| !access.kind.writes() && !access.parts.is_empty());
    for (read, access) in reads.filter(|(_, access)| is_steady(access)) {
        let changes = changes.entry(access.array).or_insert_with(|| changes_to(protocol, flow, access.array));
        let before = |event: EventId| changes.partition_point(|&change| change < event);
        let changing = |&&id: &&LoopId| before(flow.loops[id].events.start) < before(flow.loops[id].events.end);
        let loops: Vec<LoopId> = flow.events[read].loops.iter().take_while(changing).copied().collect();
        let place = (before(read), loops.last().copied());
        let number = match latest.get(&access.array) {
            Some(&(count, innermost, number)) if (count, innermost) == place => number,
            _ => read,
        };
        latest.insert(access.array, (place.0, place.1, number));
        for part in &access.parts {
            let Kind::Apply(symbol, args) = protocol.terms.kind(part.value) else { continue };
            let positions = loops.iter().map(|&id| args.iter().position(|&arg| arg == flow.loops[id].counter));
            if let Some(arguments) = positions.chain([args.len().checked_sub(1)]).collect() {
                epochs.insert(*symbol, Epoch { read, number, arguments });
            }
        }
    }
    epochs
}

fn changes_to(protocol: &Protocol, flow: &Flow, array: ArrayId) -> Vec<EventId> {
    let changes = |&id: &EventId| match &flow.events[id].what {
        What::Access(access) => access.kind.writes() && protocol.may_overlap(array, access.array),
        What::Sync(sync) => sync.kind.orders_memory(),
        What::Gap(_) => true,
        What::Claim(_) => false,
    };
    (0..flow.events.len()).filter(changes).collect()
}

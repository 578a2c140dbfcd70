//! The pairs of accesses that may conflict in one phase, array by array.

use super::{EventId, Flow, LoopId};
use crate::{Access, ArrayId, Protocol, SyncKind};
use jaminan::{Scope, Space};
use std::collections::BTreeMap;

/// Where the two threads are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// In one block.
    Block,
    /// In different blocks.
    Grid,
}

/// An event of one thread, and an event of another that comes no earlier in program order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meeting {
    pub events: [EventId; 2],
    pub order: Order,
}

/// Only loops that hold a barrier are counted: in the others, any two iterations meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// In one iteration of the outermost `depth` loops.
    Same { depth: usize },
    /// As `Same`, and the second thread is one iteration ahead in the loop inside those.
    Next { depth: usize },
    /// As `Next`, but two or more ahead.
    Beyond { depth: usize },
}

impl Level {
    /// Whether a barrier of this kind can order two such threads.
    pub fn is_ordered_by(self, kind: SyncKind) -> bool {
        kind == SyncKind::Barrier(Scope::Grid) || self == Level::Block && kind.orders_memory()
    }

    /// Whether two such threads race if they make these accesses to one byte, unordered.
    fn conflicts(self, a: &Access, b: &Access) -> bool {
        let covers =
            |access: &Access| access.kind.atomic_scope().is_some_and(|s| s == Scope::Grid || self == Level::Block);
        (a.kind.writes() || b.kind.writes()) && !(covers(a) && covers(b))
    }
}

/// The accesses with no barrier between them that surely parts them.
/// `is_uniform` says whether all the threads of a barrier's scope execute it if one does, and `may_touch` whether
/// two accesses to one array can have a byte in common.
pub fn meetings(
    protocol: &Protocol,
    flow: &Flow,
    level: Level,
    is_uniform: impl Fn(EventId) -> bool,
    may_touch: impl Fn(EventId, EventId) -> bool,
) -> Vec<Meeting> {
    let barriers: Vec<EventId> =
        flow.syncs().filter(|(_, sync)| level.is_ordered_by(sync.kind)).map(|(id, _)| id).collect();
    let is_wall =
        |&id: &EventId| matches!(flow.events[id].sync().map(|s| s.kind), Some(SyncKind::Barrier(_))) && is_uniform(id);
    let walls: Vec<EventId> = barriers.iter().copied().filter(is_wall).collect();
    let holds_barrier = |id: LoopId| {
        let events = &flow.loops[id].events;
        barriers.get(barriers.partition_point(|&barrier| barrier < events.start)).is_some_and(|b| events.contains(b))
    };
    let mut by_array: BTreeMap<ArrayId, Vec<Extent>> = BTreeMap::new();
    for (id, access) in flow.accesses() {
        if level == Level::Block || protocol.array(access.array).space != Space::Shared {
            by_array.entry(access.array).or_default().push(Extent::of(flow, id, access, &walls));
        }
    }
    by_array.retain(|&array, _| {
        flow.accesses().any(|(_, access)| access.kind.writes() && protocol.may_overlap(array, access.array))
    });

    let mut found = Vec::new();
    for (&array, firsts) in &by_array {
        for (&other, seconds) in by_array.iter().filter(|&(&other, _)| protocol.may_overlap(array, other)) {
            for (a, b) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                if !level.conflicts(a.access, b.access) || array == other && !may_touch(a.event, b.event) {
                    continue;
                }
                let common = flow.common_loops(a.event, b.event);
                let depth = common.iter().take_while(|&&id| holds_barrier(id)).count();
                let mut meet = |order| found.push(Meeting { events: [a.event, b.event], order });
                if a.event <= b.event && b.event < a.until && b.since <= a.event {
                    meet(Order::Same { depth });
                }
                for (depth, &id) in common[..depth].iter().enumerate() {
                    let events = &flow.loops[id].events;
                    if a.until >= events.end && b.since <= events.start {
                        meet(Order::Next { depth });
                        meet(Order::Beyond { depth });
                    }
                }
            }
        }
    }
    found
}

/// An access, with the stretch of events around it that its phase can reach in its own iterations.
struct Extent<'a> {
    event: EventId,
    access: &'a Access,
    /// Just after the nearest earlier barrier that the whole block has executed.
    since: EventId,
    /// The nearest later barrier that the whole block will execute.
    until: EventId,
}

impl<'a> Extent<'a> {
    fn of(flow: &Flow, id: EventId, access: &'a Access, walls: &[EventId]) -> Extent<'a> {
        let event = &flow.events[id];
        let is_sure = |wall: &&EventId| {
            let wall = &flow.events[**wall];
            event.loops.starts_with(&wall.loops) && wall.guard.conditions().iter().all(|&part| event.guard.has(part))
        };
        let (earlier, later) = walls.split_at(walls.partition_point(|&wall| wall < id));
        let since = earlier.iter().rev().find(is_sure).map_or(0, |wall| wall + 1);
        Extent { event: id, access, since, until: later.iter().find(is_sure).copied().unwrap_or(flow.events.len()) }
    }
}

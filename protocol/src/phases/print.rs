//! Phases as text, for `show --stage phases`.

use super::{EventId, Flow, Level, Meeting, Order, What, meetings};
use crate::{AccessKind, ArrayId, Protocol, SyncKind};
use std::collections::BTreeMap;
use std::fmt::Write;

/// The events between barriers, then for each written array the pairs of its accesses that may meet.
pub fn describe(protocol: &mut Protocol, flow: &Flow, is_uniform: impl Fn(EventId) -> bool) -> String {
    let mut text = format!("kernel {}\n  phase 0\n", protocol.name);
    let mut phase = 0;
    for (id, event) in flow.events.iter().enumerate() {
        let guard = event.guard.term(&mut protocol.terms);
        let (what, line) = (describe_event(protocol, &event.what), event.span().line);
        let condition = match event.guard.conditions() {
            [] => String::new(),
            _ => format!(" if {}", protocol.terms.display(guard)),
        };
        let _ = writeln!(text, "    #{id} line {line}: {what}{condition}");
        if event.sync().is_some_and(|sync| sync.kind.orders_memory()) {
            phase += 1;
            let _ = writeln!(text, "  phase {phase}");
        }
    }
    let mut by_array: BTreeMap<(ArrayId, Level), Vec<String>> = BTreeMap::new();
    for level in [Level::Block, Level::Grid] {
        for meeting in meetings(protocol, flow, level, &is_uniform, |_, _| true) {
            let array = flow.events[meeting.events[0]].access().map(|access| access.array);
            array.into_iter().for_each(|array| by_array.entry((array, level)).or_default().push(pair(flow, meeting)));
        }
    }
    for ((array, level), pairs) in by_array {
        let threads = if level == Level::Block { "in a block" } else { "between blocks" };
        let _ = writeln!(text, "  array {}, {threads}\n    {}", protocol.array(array).name, pairs.join("\n    "));
    }
    text
}

fn describe_event(protocol: &Protocol, what: &What) -> String {
    let terms = &protocol.terms;
    match what {
        What::Access(access) => {
            let kind = match access.kind {
                AccessKind::Read => "rd",
                AccessKind::Write => "wr",
                AccessKind::AtomicRead(_) => "atomic rd",
                AccessKind::AtomicUpdate(_) => "atomic wr",
            };
            let (offset, bytes) = (terms.display(access.offset), terms.display(access.bytes));
            format!("{kind} {}[{offset}; {bytes}]", protocol.array(access.array).name)
        }
        What::Sync(sync) => match sync.kind {
            SyncKind::Barrier(scope) => format!("sync {scope:?}").to_lowercase(),
            SyncKind::WarpBarrier { mask } => format!("sync warp {}", terms.display(mask)),
            SyncKind::Exchange { mask } => format!("exchange {}", terms.display(mask)),
        },
        What::Claim(claim) => format!("claim {}", terms.display(claim.holds)),
        What::Gap(gap) => format!("gap {:?}", gap.detail),
    }
}

fn pair(flow: &Flow, Meeting { events: [a, b], order }: Meeting) -> String {
    let line = |depth: usize| flow.loops[flow.events[a].loops[depth]].span.line;
    match order {
        Order::Same { .. } => format!("#{a} with #{b}"),
        Order::Next { depth } => format!("#{a} with #{b} in the next iteration of the loop at line {}", line(depth)),
        Order::Beyond { depth } => format!("#{a} with #{b} in a later iteration of the loop at line {}", line(depth)),
    }
}

//! The events of a `Flow` against a run of its protocol.

use super::{Action, Instance, Run, Site, Valuation};
use protocol::Protocol;
use protocol::phases::{EventId, Flow, LoopId};
use std::collections::BTreeSet;

/// Iterations looked at beyond the last that was run.
const MARGIN: usize = 3;

/// An execution of an event, with its offset if that is known.
type Claim = (Instance, Action, Option<i64>);

/// Checks that a guard never fails where the run made the event, nor holds where it did not. Gives the number of
/// executions whose guard or address the valuation leaves open.
pub fn check_flow(protocol: &Protocol, flow: &Flow, valuation: &mut Valuation, run: &Run) -> Result<usize, String> {
    let (sure, possible) = (BTreeSet::new(), BTreeSet::new());
    let mut claims = Claims { protocol, flow, valuation, run, sure, possible };
    claims.collect(&mut Vec::new(), &mut Vec::new());
    let mut made = BTreeSet::new();
    let mut open = 0;
    for event in &run.events {
        let forms = [Some(event.offset), None].map(|offset| (event.instance.clone(), event.action, offset));
        if !forms.iter().any(|claim| claims.possible.contains(claim)) {
            return Err(format!("the flow leaves out {event:?}"));
        }
        open += usize::from(!claims.sure.contains(&forms[0]));
        made.extend(forms);
    }
    match claims.sure.difference(&made).next() {
        Some(claim) if run.is_complete => Err(format!("the flow adds {claim:?}")),
        _ => Ok(open),
    }
}

struct Claims<'a, 'v> {
    protocol: &'a Protocol,
    flow: &'a Flow,
    valuation: &'a mut Valuation<'v>,
    run: &'a Run,
    sure: BTreeSet<Claim>,
    possible: BTreeSet<Claim>,
}

impl Claims<'_, '_> {
    /// In one iteration of `loops`, and in all those of the loops inside.
    fn collect(&mut self, loops: &mut Vec<LoopId>, iteration: &mut Vec<(Site, u64)>) {
        let events = &self.flow.events;
        for id in (0..events.len()).filter(|&id| events[id].loops == *loops) {
            self.claim(id, iteration);
        }
        let inner: BTreeSet<LoopId> =
            events.iter().filter_map(|e| e.loops.strip_prefix(&loops[..])?.first().copied()).collect();
        for id in inner {
            let repetition = &self.flow.loops[id];
            loops.push(id);
            let site = repetition.span.line;
            let started =
                (0..).take_while(|&count| self.run.started.contains(&[&iteration[..], &[(site, count)][..]].concat()));
            for count in 0..(started.count() + MARGIN) as u64 {
                self.valuation.set_counter(repetition.counter, count);
                if self.valuation.all(repetition.head.conditions()) != Some(false) {
                    iteration.push((site, count));
                    self.collect(loops, iteration);
                    iteration.pop();
                }
            }
            loops.pop();
        }
    }

    fn claim(&mut self, id: EventId, iteration: &[(Site, u64)]) {
        let event = &self.flow.events[id];
        let holds = self.valuation.all(event.guard.conditions());
        let (action, offset) = match event.access() {
            Some(access) => (Action::of(self.protocol, access), self.valuation.value(access.offset)),
            None => (Action::Sync, Some(0)),
        };
        let claim = (Instance::new(event.span().line, iteration), action, offset.map(|offset| offset as i64));
        if holds == Some(true) {
            self.sure.insert(claim.clone());
        }
        if holds != Some(false) {
            self.possible.insert(claim);
        }
    }
}

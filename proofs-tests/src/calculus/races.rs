//! Races by their definition, from the traces of two threads.

use super::{Action, Event, Instance, Site, ThreadRun};
use std::collections::BTreeSet;

/// Two statements, the earlier first.
pub type Pair = [Site; 2];

/// The traces of two threads, cut at their barriers.
pub struct Schedule<'a> {
    phases: [Vec<&'a [Event]>; 2],
    barriers: [Vec<&'a Instance>; 2],
}

/// Two accesses to one element, of which one writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conflict {
    pub pair: Pair,
    /// Two writes of one value.
    pub is_benign: bool,
    /// They are in one phase. Otherwise, one thread has exited with no barrier after its access.
    pub is_concurrent: bool,
}

impl<'a> Schedule<'a> {
    pub fn of(threads: [&'a ThreadRun; 2]) -> Schedule<'a> {
        let is_barrier = |event: &Event| event.action == Action::Sync;
        let barriers =
            |thread: &'a ThreadRun| thread.events.iter().filter(|e| is_barrier(e)).map(|e| &e.instance).collect();
        Schedule {
            phases: threads.map(|thread| thread.events.split(is_barrier).collect()),
            barriers: threads.map(barriers),
        }
    }

    pub fn of_each_pair(threads: &'a [ThreadRun]) -> impl Iterator<Item = Schedule<'a>> {
        (0..threads.len()).flat_map(move |a| (0..a).map(move |b| Schedule::of([&threads[a], &threads[b]])))
    }

    fn barriers_together(&self) -> usize {
        self.barriers[0].iter().zip(&self.barriers[1]).take_while(|(a, b)| a == b).count()
    }

    /// The threads wait at different barriers, or in different iterations.
    pub fn diverges(&self) -> bool {
        self.barriers.iter().all(|barriers| barriers.len() > self.barriers_together())
    }

    /// The barriers of which some execution is by one thread only.
    pub fn one_sided_barriers(&self) -> BTreeSet<Site> {
        let [first, second] = self.barriers.each_ref().map(BTreeSet::from_iter);
        first.symmetric_difference(&second).map(|barrier| barrier.site).collect()
    }

    /// Those with no barrier between them that both threads execute, as far as the threads do not diverge.
    pub fn conflicts(&self) -> BTreeSet<Conflict> {
        let (together, diverges) = (self.barriers_together(), self.diverges());
        let mut conflicts = BTreeSet::new();
        for (i, first) in self.phases[0].iter().enumerate() {
            for (j, second) in self.phases[1].iter().enumerate() {
                let is_concurrent = i == j && i <= together;
                if is_concurrent || !diverges && i.min(j) == together {
                    let pairs = first.iter().flat_map(|a| second.iter().map(move |b| (a, b)));
                    conflicts.extend(pairs.filter_map(|(a, b)| conflict(a, b, is_concurrent)));
                }
            }
        }
        conflicts
    }
}

fn conflict(a: &Event, b: &Event, is_concurrent: bool) -> Option<Conflict> {
    let writes = [a, b].into_iter().filter(|event| matches!(event.action, Action::Write(_))).count();
    let (x, y) = (a.instance.site, b.instance.site);
    (writes > 0 && (a.action.array(), a.offset) == (b.action.array(), b.offset)).then_some(Conflict {
        pair: [x.min(y), x.max(y)],
        is_benign: writes == 2 && a.value == b.value,
        is_concurrent,
    })
}

//! Whether a witness's threads really come to their iterations.
//!
//! A loop's test is asked only of the first and the latest iteration, so a counter that wraps around seems to be back
//! in range long after the loop has ended. It cannot wrap without failing a bound below 2^31 in an iteration whose
//! number is a power of two, since doubling its distance from the start takes it at most to twice the bound.

use super::Prover;
use super::alarm::Query;
use jaminan::Type;
use protocol::{Doubt, Evaluator, Model, Side};

impl Prover<'_> {
    pub(super) fn doubts_about_iterations(&mut self, query: &Query, model: &Model) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for side in Side::BOTH {
            for (depth, &id) in self.flow.events[query.events[side as usize]].loops.iter().enumerate() {
                if self.ends_earlier(query, side, depth, model) {
                    let cause = "whether this loop runs on until its counter wraps around".to_owned();
                    doubts.push(Doubt { span: self.flow.loops[id].span, cause });
                }
            }
        }
        doubts
    }

    fn ends_earlier(&mut self, query: &Query, side: Side, depth: usize, model: &Model) -> bool {
        let (flow, event) = (self.flow, query.events[side as usize]);
        let head = &flow.loops[flow.events[event].loops[depth]].head;
        let mut iteration = query.at[side as usize].clone();
        let wanted = Evaluator::new(&self.protocol.terms, model).number(iteration[depth]).unwrap_or(0);
        // An iteration starts if the one before it passed the test.
        (0..31).map(|bit| (1 << bit) + 1).take_while(|&earlier| earlier < wanted).any(|earlier| {
            iteration[depth] = self.terms().int(Type::I32, earlier);
            let starts = self.path_seen(head, self.view(event, query.level, side, &iteration));
            let mut evaluator = Evaluator::new(&self.protocol.terms, model);
            starts.into_iter().any(|condition| !evaluator.holds(condition))
        })
    }
}

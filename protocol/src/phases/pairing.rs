//! Barriers that pair by count: `if (c) { A; sync; B } else { C; sync; D }`.
//!
//! CUDA C++ leaves this undefined, but PTX lets whole warps arrive at one barrier from different instructions, and
//! kernels that give their warps different roles rely on it.

use crate::{Protocol, Step, Sync, SyncKind, Term};
use jaminan::{Scope, Span, Type};

/// Rewrites such branches as `if (c) A else C; sync; if (c) B else D`, and gives the places of their barriers.
/// Each arm is left with an exchange of the whole warp in its barrier's place, which diverges unless `c` is
/// uniform in every warp.
pub fn pair_barriers(protocol: &mut Protocol) -> Vec<Span> {
    let mut pairing = Pairing { whole_warp: protocol.terms.int(Type::U32, -1), paired: Vec::new() };
    pairing.body(&mut protocol.body);
    protocol.has_paired_barriers |= !pairing.paired.is_empty();
    pairing.paired
}

struct Pairing {
    whole_warp: Term,
    paired: Vec<Span>,
}

impl Pairing {
    fn body(&mut self, body: &mut Vec<Step>) {
        for mut step in std::mem::take(body) {
            match &mut step {
                Step::Block { body, .. } => self.body(body),
                Step::Loop(repeated) => self.body(&mut repeated.body),
                Step::If { condition, then, otherwise } => {
                    self.body(then);
                    self.body(otherwise);
                    if barriers(then).count() == barriers(otherwise).count() {
                        while let Some(steps) = self.split_off_first(*condition, [then, otherwise]) {
                            body.extend(steps);
                        }
                    }
                }
                Step::Access(_)
                | Step::Sync(_)
                | Step::Assume { .. }
                | Step::Gap(_)
                | Step::Claim(_)
                | Step::Exit(_)
                | Step::Halt => {}
            }
            body.push(step);
        }
    }

    /// The branch up to each arm's first barrier, and the one barrier for both.
    fn split_off_first(&mut self, condition: Term, arms: [&mut Vec<Step>; 2]) -> Option<[Step; 2]> {
        let firsts = [barriers(arms[0]).next()?, barriers(arms[1]).next()?];
        let mut heads = arms.into_iter().zip(firsts).map(|(arm, (position, span))| {
            self.paired.push(span);
            let mut head: Vec<Step> = arm.drain(..=position).collect();
            head[position] = Step::Sync(Sync { kind: SyncKind::Exchange { mask: self.whole_warp }, span });
            head
        });
        let branch = Step::If { condition, then: heads.next()?, otherwise: heads.next()? };
        Some([branch, Step::Sync(Sync { kind: SyncKind::Barrier(Scope::Block), span: firsts[0].1 })])
    }
}

/// The block barriers that every thread in the arm comes to, with their positions.
fn barriers(arm: &[Step]) -> impl Iterator<Item = (usize, Span)> {
    arm.iter().enumerate().filter_map(|(position, step)| match step {
        Step::Sync(Sync { kind: SyncKind::Barrier(Scope::Block), span }) => Some((position, *span)),
        _ => None,
    })
}

//! The launch's variables, and the terms that follow from them.

use crate::{Term, Terms};
use jaminan::{Axis, Builtin, Op, Type};

/// The `u32` terms of the launch's variables, by axis; constants where the shape fixes them.
/// That an index is below its dimension goes without saying.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub thread_idx: [Term; 3],
    pub block_idx: [Term; 3],
    pub block_dim: [Term; 3],
    pub grid_dim: [Term; 3],
}

impl Launch {
    pub fn get(&self, builtin: Builtin, axis: Axis) -> Term {
        [self.thread_idx, self.block_idx, self.block_dim, self.grid_dim][builtin as usize][axis as usize]
    }

    pub fn threads_per_block(&self, terms: &mut Terms) -> Term {
        let plane = terms.mul(self.block_dim[0], self.block_dim[1]);
        terms.mul(plane, self.block_dim[2])
    }

    /// The thread's number in its block. Warps are runs of these.
    pub fn rank(&self, terms: &mut Terms) -> Term {
        let ([x, y, z], [width, height, _]) = (self.thread_idx, self.block_dim);
        let planes = terms.mul(height, z);
        let rows = terms.add(y, planes);
        let before = terms.mul(width, rows);
        terms.add(x, before)
    }

    /// The index of the thread with this rank, if the block has it.
    pub fn thread_at(&self, terms: &mut Terms, rank: Term) -> [Term; 3] {
        let [width, height, depth] = self.block_dim;
        let is_flat = terms.number(depth) == Some(1);
        if is_flat && terms.number(height) == Some(1) {
            return [rank, self.thread_idx[1], self.thread_idx[2]];
        }
        let (x, rows) = (terms.binary(Op::Rem, rank, width), terms.binary(Op::Div, rank, width));
        if is_flat {
            return [x, rows, self.thread_idx[2]];
        }
        [x, terms.binary(Op::Rem, rows, height), terms.binary(Op::Div, rows, height)]
    }

    /// That each index is below its dimension.
    pub fn is_inside(&self, terms: &mut Terms) -> Vec<Term> {
        let indices = self.thread_idx.into_iter().chain(self.block_idx);
        let dims = self.block_dim.into_iter().chain(self.grid_dim);
        indices.zip(dims).map(|(index, dim)| terms.compare(Op::Lt, index, dim)).collect()
    }
}

/// Whether a warp's mask has the bit of a lane.
pub fn names_lane(terms: &mut Terms, mask: Term, lane: Term) -> Term {
    if terms.number(mask) == Some(Type::U32.range().1) {
        return Term::TRUE;
    }
    let shifted = terms.binary(Op::Shr, mask, lane);
    let bit = terms.with_number(Op::And, shifted, 1);
    terms.with_number(Op::Ne, bit, 0)
}

//! The accesses that each word remembers, and the test of a new one against them.

use super::{Object, Piece, WORD_BYTES};
use crate::code::Place;
use crate::value::{Taint, doubt_of};
use crate::{AccessKind, Doubt};

/// Unordered accesses kept for one word and place, besides those of threads in focus.
const MAX_KEPT: u32 = 5;

/// One thread's access to some bytes of one word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub next: u32,
    pub place: Place,
    /// The block's number in the run, and the thread's in the block.
    pub block: u32,
    pub thread: u16,
    pub kind: AccessKind,
    pub flags: u8,
    /// The thread's own clock; [`Record::IN_FLIGHT`] until an asynchronous copy is waited for.
    pub tick: u32,
    /// The run's clock, which moves at each barrier and each step in lock step.
    pub stamp: u32,
    /// The bytes written, in their places in the word.
    pub value: u32,
    /// The bytes touched, as 0xff in their places in the word.
    pub mask: u32,
    /// On reaching the access, and on its address.
    pub taint: Taint,
    pub value_taint: Taint,
}

impl Record {
    pub const IN_FLIGHT: u32 = u32::MAX;

    pub const VOLATILE: u8 = 1;
    /// An atomic of block scope.
    pub const NARROW: u8 = 2;
    /// An atomic or volatile write after a fence.
    pub const RELEASE: u8 = 4;
    pub const FOCUS: u8 = 8;

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Whether the two would race if nothing ordered them.
    #[inline]
    fn conflicts_with(&self, other: &Record) -> bool {
        let overlap = self.mask & other.mask;
        if overlap == 0 || !(self.kind.writes() || other.kind.writes()) {
            return false;
        }
        if self.kind.is_atomic() && other.kind.is_atomic() {
            return self.block != other.block && (self.has(Record::NARROW) || other.has(Record::NARROW));
        }
        !self.both_plain_writes(other)
            || (self.value ^ other.value) & overlap != 0
            || self.value_taint | other.value_taint != 0
    }

    fn both_plain_writes(&self, other: &Record) -> bool {
        self.kind == AccessKind::Write && other.kind == AccessKind::Write
    }

    fn signals(&self, reader: &Record) -> bool {
        let polls = reader.kind.is_atomic() || (reader.kind == AccessKind::Read && reader.has(Record::VOLATILE));
        self.has(Record::RELEASE) && polls && !(self.kind.is_atomic() && reader.kind.is_atomic())
    }

    fn doubt_with(&self, other: &Record) -> Option<Doubt> {
        if self.signals(other) || other.signals(self) {
            return Some(Doubt::HandOffFlag);
        }
        let values = if self.both_plain_writes(other) { self.value_taint | other.value_taint } else { 0 };
        doubt_of(self.taint | other.taint | values)
    }
}

/// How an earlier access stands to the running thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// It happens before, or the pair is not asked about.
    Before,
    /// It happens before, thanks to the block's last barrier alone.
    ByLastBarrier,
    Unordered(Option<Doubt>),
}

pub(crate) enum Clash {
    Race(Option<Doubt>),
    /// The last barrier prevented one.
    Prevented,
}

/// How the remembered accesses of the same place differ from a new one.
#[derive(Default)]
struct Peers {
    unordered: u32,
    before_last_barrier: u32,
    same_block: bool,
    same_warp: bool,
    same_value: bool,
    /// One that the new access makes redundant.
    outdated: Option<usize>,
    /// The newest that may be dropped if there is no room.
    spare: Option<usize>,
}

impl Object {
    /// Checks an access against the earlier ones, then remembers it. `data` and `taints` are empty for a read.
    #[inline]
    pub fn observe(
        &mut self,
        piece: Piece,
        mut access: Record,
        (data, taints): (&[u8], &[Taint]),
        order: &impl Fn(&Record) -> Order,
        clash: &mut impl FnMut(&Record, i64, Clash),
    ) {
        let mut done = 0;
        while done < piece.length {
            let (word, first) = ((piece.start + done) / WORD_BYTES, (piece.start + done) % WORD_BYTES);
            let count = (WORD_BYTES - first).min(piece.length - done);
            access.mask = (u32::MAX >> (32 - 8 * count)) << (8 * first);
            if !data.is_empty() {
                access.value = (super::from_bytes(&data[done..done + count]) as u32) << (8 * first);
                access.value_taint = taints[done..done + count].iter().fold(0, |all, one| all | one);
            }
            let word_offset = piece.offset + done as i64 - first as i64;
            let mut clash = |earlier: &Record, kind| {
                clash(earlier, word_offset + i64::from((earlier.mask & access.mask).trailing_zeros() / 8), kind)
            };
            let peers = self.compare(self.pages[piece.page].newest[word], &access, order, &mut clash);
            self.remember(piece.page, word, access, &peers);
            done += count;
        }
    }

    #[inline]
    fn compare(
        &self,
        mut link: u32,
        access: &Record,
        order: &impl Fn(&Record) -> Order,
        clash: &mut impl FnMut(&Record, Clash),
    ) -> Peers {
        let mut peers = Peers::default();
        while link != 0 {
            let index = link as usize - 1;
            let earlier = &self.records[index];
            link = earlier.next;
            let conflicts = earlier.conflicts_with(access);
            let peer = earlier.place == access.place && earlier.kind == access.kind && earlier.mask == access.mask;
            if !conflicts && !peer {
                continue;
            }
            let order = order(earlier);
            match order {
                Order::Unordered(doubt) if conflicts => {
                    clash(earlier, Clash::Race(doubt.or(earlier.doubt_with(access))))
                }
                Order::ByLastBarrier if conflicts => clash(earlier, Clash::Prevented),
                _ => {}
            }
            if peer {
                peers.add(index, earlier, access, order);
            }
        }
        peers
    }

    #[inline]
    fn remember(&mut self, page: usize, word: usize, access: Record, peers: &Peers) {
        let novel = !(peers.same_block && peers.same_warp && peers.same_value);
        let room = peers.unordered < 2 || (novel && peers.unordered < MAX_KEPT);
        let must_keep = access.has(Record::FOCUS) && peers.unordered < 4 * MAX_KEPT;
        match peers.outdated.or(peers.spare.filter(|_| !room)) {
            Some(index) => self.records[index] = Record { next: self.records[index].next, ..access },
            None if room || must_keep => {
                let newest = &mut self.pages[page].newest[word];
                self.records.push(Record { next: *newest, ..access });
                *newest = self.records.len() as u32;
            }
            None => {}
        }
    }

    /// Ends the flight of a thread's asynchronous accesses to some bytes.
    pub fn land(&mut self, piece: Piece, landed: &Record) {
        for word in piece.start / WORD_BYTES..(piece.start + piece.length).div_ceil(WORD_BYTES) {
            let mut link = self.pages[piece.page].newest[word];
            while link != 0 {
                let record = &mut self.records[link as usize - 1];
                let own = (record.block, record.thread, record.place) == (landed.block, landed.thread, landed.place);
                if own && record.tick == Record::IN_FLIGHT {
                    (record.tick, record.stamp) = (landed.tick, landed.stamp);
                }
                link = record.next;
            }
        }
    }
}

impl Peers {
    #[inline]
    fn add(&mut self, index: usize, earlier: &Record, access: &Record, order: Order) {
        let same_thread = (earlier.block, earlier.thread) == (access.block, access.thread);
        let same_value = earlier.value == access.value;
        let as_certain = (access.taint | access.value_taint) & !(earlier.taint | earlier.value_taint) == 0;
        let may_drop = as_certain && (same_thread || !earlier.has(Record::FOCUS));
        if order == Order::ByLastBarrier && self.before_last_barrier < 2 {
            self.before_last_barrier += 1;
        } else if may_drop && !matches!(order, Order::Unordered(_)) && (same_value || self.unordered > 0) {
            // Whatever races with the earlier access races with the new one. A second value is kept, since a later
            // write may equal only one of them.
            self.outdated = Some(index);
        } else {
            self.unordered += 1;
            self.same_block |= earlier.block == access.block;
            self.same_warp |= earlier.block == access.block && earlier.thread / 32 == access.thread / 32;
            self.same_value |= same_value;
            if may_drop && (same_value || earlier.taint != 0) {
                self.spare = self.spare.or(Some(index));
            }
        }
    }
}

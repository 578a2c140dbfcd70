//! Loads, stores, copies and atomics.

use super::clock;
use super::execute::Executor;
use super::thread::{Flight, State};
use crate::code::{Effects, Reg, Regs};
use crate::memory::shadow::{Clash, Record};
use crate::value::{Taint, UNDEFINED, Value, pointer};
use crate::{AccessKind, Breach, Ending};
use jaminan::{AtomicOp, GapKind, Scope, Type};

const MAX_COPY_BYTES: u64 = 16 << 20;
/// So that the budget of steps bounds time and memory for scattered accesses too.
const STEPS_PER_PAGE: u64 = 64;

#[derive(Clone, Copy)]
struct Manner {
    kind: AccessKind,
    flags: u8,
    asynchronous: bool,
}

impl Manner {
    fn plain(kind: AccessKind, volatile: bool) -> Manner {
        Manner { kind, flags: if volatile { Record::VOLATILE } else { 0 }, asynchronous: false }
    }
}

impl Executor<'_, '_> {
    #[inline]
    pub fn load(&mut self, to: Reg, address: Value, ty: Type, volatile: bool) {
        if volatile {
            self.acquire(address, Scope::Grid);
        }
        let value = self.load_value(address, ty, Manner::plain(AccessKind::Read, volatile));
        if volatile {
            self.poll(address, value);
        }
        self.thread.set(to, value);
    }

    #[inline]
    pub fn store(&mut self, address: Value, value: Value, ty: Type, volatile: bool) {
        let mut manner = Manner::plain(AccessKind::Write, volatile);
        if volatile {
            // Unlike an atomic update, a store does not pass on what earlier writers released.
            self.world.released.remove(&self.location(address));
            manner.flags |= self.release(address, Scope::Grid);
        }
        self.store_value(address, value, ty, manner);
    }

    pub fn atomic(&mut self, Regs(to, first, second): Regs, address: Value, op: AtomicOp, ty: Type, scope: Scope) {
        let (first, second) = (self.thread.get(first), self.thread.get(second));
        let flags = if scope == Scope::Block { Record::NARROW } else { 0 };
        self.acquire(address, scope);
        let old = self.load_value(address, ty, Manner { kind: AccessKind::AtomicRead, flags, asynchronous: false });
        let taint = old.taint | first.taint | second.taint;
        let computed = |bits| Some(Value { bits, taint });
        let new = match op {
            AtomicOp::Load => None,
            AtomicOp::Exchange => Some(first),
            AtomicOp::CompareExchange => computed(if old.bits == first.bits { second.bits } else { old.bits }),
            AtomicOp::Apply(op) => op.apply(ty, ty, &[old.bits, first.bits]).and_then(computed),
            AtomicOp::Increment => computed(if old.bits >= first.bits { 0 } else { old.bits + 1 }),
            AtomicOp::Decrement => {
                computed(if old.bits == 0 || old.bits > first.bits { first.bits } else { old.bits - 1 })
            }
        };
        if let Some(new) = new.filter(|_| self.thread.state == State::Ready) {
            let flags = flags | self.release(address, scope);
            self.store_value(address, new, ty, Manner { kind: AccessKind::AtomicWrite, flags, asynchronous: false });
        }
        if new.is_none_or(|new| new.bits == old.bits) {
            self.poll(address, old);
        }
        self.thread.set(to, old);
    }

    /// An address, with its block if it is in shared memory.
    fn location(&self, address: Value) -> (u64, u32) {
        (address.bits, if pointer::region(address.bits) < pointer::DEVICE { self.block.number } else { u32::MAX })
    }

    fn acquire(&mut self, address: Value, scope: Scope) {
        if self.world.code.effects.has(Effects::FENCE) {
            self.world.taint |= address.taint;
            if let Some(released) = self.world.released.get(&self.location(address)) {
                self.world.statistics.steps +=
                    self.thread.time.hand_offs_mut().read(released, self.block.number, scope);
            }
        }
    }

    /// Returns the flags of the write.
    fn release(&mut self, address: Value, scope: Scope) -> u8 {
        let location = self.location(address);
        let Some(hand_offs) = self.thread.time.hand_offs.as_ref().filter(|all| all.has_fenced()) else { return 0 };
        self.world.taint |= address.taint;
        let released = self.world.released.entry(location).or_default();
        self.world.statistics.steps += hand_offs.write(released, self.block.number, scope);
        Record::RELEASE
    }

    fn poll(&mut self, address: Value, value: Value) {
        let seen = (address.bits, value.bits);
        self.spinning =
            std::mem::replace(&mut self.thread.last_poll, seen) == seen && self.world.time.lock_step.is_none();
    }

    #[inline]
    fn load_value(&mut self, address: Value, ty: Type, manner: Manner) -> Value {
        let (mut data, mut taints, length) = ([0; 8], [0; 8], ty.bytes() as usize);
        self.transfer(address, &mut data[..length], &mut taints[..length], manner);
        let taint = if taints == [0; 8] { 0 } else { taints.iter().fold(0, |all, one| all | one) };
        Value { bits: ty.wrap(u64::from_le_bytes(data)), taint: taint | address.taint | self.world.device.taint }
    }

    #[inline]
    fn store_value(&mut self, address: Value, value: Value, ty: Type, manner: Manner) {
        let length = ty.bytes() as usize;
        let taint = value.taint | self.path_taint();
        self.transfer(address, &mut value.bits.to_le_bytes()[..length], &mut [taint; 8][..length], manner);
    }

    fn size_buffer(&mut self, bytes: Value) {
        let fits = bytes.bits <= MAX_COPY_BYTES;
        if !fits {
            self.give_up(GapKind::Limit, "a copy too large to simulate");
        }
        self.thread.buffer.0.resize(if fits { bytes.bits as usize } else { 0 });
        self.thread.buffer.1 = bytes.taint;
        self.world.statistics.steps += self.thread.buffer.0.data.len() as u64 / 4;
    }

    pub fn read_bytes(&mut self, mut address: Value, bytes: Value, asynchronous: bool) {
        self.size_buffer(bytes);
        address.taint |= bytes.taint;
        self.transfer_buffer(address, Manner { kind: AccessKind::Read, flags: 0, asynchronous });
        let taint = address.taint | self.world.device.taint;
        self.thread.buffer.0.taints.iter_mut().for_each(|byte| *byte |= taint);
    }

    pub fn repeat_byte(&mut self, value: Value, bytes: Value) {
        self.size_buffer(bytes);
        self.thread.buffer.0.data.fill(value.bits as u8);
        self.thread.buffer.0.taints.fill(value.taint);
    }

    pub fn write_bytes(&mut self, mut address: Value, asynchronous: bool) {
        address.taint |= self.thread.buffer.1;
        let taint = self.path_taint();
        self.thread.buffer.0.taints.iter_mut().for_each(|byte| *byte |= taint);
        self.transfer_buffer(address, Manner { kind: AccessKind::Write, flags: 0, asynchronous });
    }

    fn transfer_buffer(&mut self, address: Value, manner: Manner) {
        let mut buffer = std::mem::take(&mut self.thread.buffer.0);
        if !buffer.data.is_empty() {
            self.transfer(address, &mut buffer.data, &mut buffer.taints, manner);
        }
        if manner.asynchronous {
            let flight = Flight { address: address.bits, length: buffer.data.len(), place: self.place() };
            self.thread.open_flights.push(flight);
        }
        self.thread.buffer.0 = buffer;
    }

    pub fn wait_for_copies(&mut self, pending: Value) {
        self.block.taint |= pending.taint;
        let landed = self.record(Manner::plain(AccessKind::Write, false), 0);
        let count = self.thread.committed_flights.len().saturating_sub(pending.bits as usize);
        for flight in self.thread.committed_flights.drain(..count).flatten() {
            let (region, offset) = pointer::split(flight.address);
            let Some(object) = super::object(&mut self.world.device, &mut self.block.shared, region) else { continue };
            let mut done = 0;
            while done < flight.length {
                let piece = object.piece(offset + done as i64, flight.length - done);
                object.land(piece, &Record { place: flight.place, ..landed });
                done += piece.length;
            }
        }
    }

    /// On the thread's being where it is.
    #[inline]
    fn path_taint(&self) -> Taint {
        self.thread.control_taint() | self.block.taint | self.world.taint
    }

    #[inline]
    fn record(&self, manner: Manner, address_taint: Taint) -> Record {
        Record {
            next: 0,
            place: self.place(),
            block: self.block.number,
            thread: self.thread.number as u16,
            kind: manner.kind,
            flags: manner.flags | if self.thread.focus { Record::FOCUS } else { 0 },
            tick: if manner.asynchronous { Record::IN_FLIGHT } else { self.thread.time.tick },
            stamp: self.world.time.stamp,
            value: 0,
            mask: 0,
            taint: address_taint | self.path_taint(),
            value_taint: 0,
        }
    }

    /// Reads into the slices or writes from them, as `manner` says.
    #[inline]
    fn transfer(&mut self, address: Value, data: &mut [u8], taints: &mut [Taint], manner: Manner) {
        if address.taint != 0 && manner.kind.writes() {
            self.taint_object(address.bits, address.taint);
        }
        let (region, offset) = pointer::split(address.bits);
        let access = self.record(manner, address.taint);
        if self.world.tracer.is_some() {
            self.trace_use(region, offset, data.len(), manner.kind.writes());
        }
        match region {
            pointer::LOCAL..pointer::DEVICE => {
                self.transfer_local(region - pointer::LOCAL, offset, data, taints, &access)
            }
            _ => self.transfer_remote(region, offset, data, taints, access),
        }
    }

    /// An allocation starts aligned.
    pub fn check_alignment(&mut self, address: Value, alignment: u32) {
        let ((region, offset), access) =
            (pointer::split(address.bits), self.record(Manner::plain(AccessKind::Read, false), address.taint));
        let object = super::object(&mut self.world.device, &mut self.block.shared, region);
        if let Some(object) = object.filter(|object| (offset - object.start) % i64::from(alignment) != 0) {
            let name = || (object.name.clone(), object.element_name(offset, 1));
            self.world.findings.out_of_bounds(&access, region, offset, Breach::Alignment(alignment.into()), name);
        }
    }

    fn fault(&mut self) {
        self.stop(Ending::Fault(self.world.span(self.place())));
    }

    #[inline]
    fn transfer_local(&mut self, index: u32, offset: i64, data: &mut [u8], taints: &mut [Taint], access: &Record) {
        let Some(local) = self.thread.locals.get(index as usize) else { return self.fault() };
        if offset < 0 || offset as usize + data.len() > local.size {
            let (slot, bytes) = (local.slot, data.len() as u64);
            let name = || (slot.name.clone(), slot.shape.element_name(&slot.name, offset.into(), bytes));
            self.world.findings.out_of_bounds(
                access,
                pointer::LOCAL,
                offset,
                Breach::Size { bytes: local.size as u64, element: slot.shape.element_bytes() },
                name,
            );
            return taints.fill(UNDEFINED);
        }
        let (stack, start) = (&mut self.thread.stack, local.start + offset as usize);
        let kept = stack.data[start..].iter_mut().zip(&mut stack.taints[start..]);
        let pairs = data.iter_mut().zip(taints).zip(kept);
        if access.kind.writes() {
            pairs.for_each(|(new, kept)| (*kept.0, *kept.1) = (*new.0, *new.1));
        } else {
            pairs.for_each(|(out, kept)| (*out.0, *out.1) = (*kept.0, *kept.1));
        }
    }

    fn transfer_remote(&mut self, region: u32, offset: i64, data: &mut [u8], taints: &mut [Taint], access: Record) {
        let writes = access.kind.writes();
        if !writes && region >= pointer::DEVICE {
            self.link_pointers((region - pointer::DEVICE) as usize, offset, data.len());
        }
        let (world, block, thread) = (&mut *self.world, &mut *self.block, &mut *self.thread);
        let Some(object) = super::object(&mut world.device, &mut block.shared, region) else { return self.fault() };
        if let Some(size) =
            object.size.filter(|&size| offset < object.start || offset + data.len() as i64 > size as i64)
        {
            let name = || (object.name.clone(), object.element_name(offset, data.len() as u64));
            world.findings.out_of_bounds(
                &access,
                region,
                offset,
                Breach::Size { bytes: size, element: object.shape.element_bytes() },
                name,
            );
        }
        if !object.constant && thread.control_taint() == 0 {
            thread.touch.at = Some((thread.pc, access.place));
            thread.touch.levels_are_current = true;
        }
        let (mut done, pages) = (0, object.page_count());
        while done < data.len() {
            let piece = object.piece(offset + done as i64, data.len() - done);
            let (data, taints) = (&mut data[done..], &mut taints[done..]);
            let before = if writes { object.write(piece, data, taints) } else { object.read(piece, data, taints) };
            if !writes && before.fresh_input() {
                world.inputs_read += 1;
                object.note_input(piece, world.inputs_read);
            }
            if object.watched {
                world.statistics.accesses += 1;
                world.statistics.addresses += u64::from(before.untouched());
                object.extent = (object.extent.0.min(offset), object.extent.1.max(piece.offset + piece.length as i64));
                let order = |earlier: &Record| clock::order(&world.time, &block.time, &thread.time, &access, earlier);
                let mut clash = |earlier: &Record, at: i64, clash: Clash| match clash {
                    Clash::Race(doubt) => world.findings.race(region, at, earlier, &access, doubt),
                    Clash::Prevented => block.last_barrier_needed = true,
                };
                let written = if access.kind == AccessKind::Write { (&*data, &*taints) } else { Default::default() };
                object.observe(piece, access, written, &order, &mut clash);
                if world.findings.has_unnamed() {
                    world.findings.name_races(object, data.len() as u64);
                }
            }
            done += piece.length;
        }
        world.statistics.steps += (object.page_count() - pages) as u64 * STEPS_PER_PAGE;
    }

    #[inline]
    fn link_pointers(&mut self, index: usize, offset: i64, length: usize) {
        if self.world.device.holds_pointers(index) {
            self.world.device.link_pointers(index, offset, length, self.world.input);
        }
    }
}

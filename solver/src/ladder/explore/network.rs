//! A search through the values of integer unknowns, which learns a clause from each dead end.

use super::clauses::Clauses;
use super::rules::Rule;
use super::store::{Bound, Clash, Reason, Side, Store};
use crate::ladder::system::Range;
use std::collections::{BinaryHeap, VecDeque};

/// Bounds can creep towards each other for ever, as in `x < y && y < z && z < x`. So between two decisions, only so
/// many bounds of one side are passed on to the rules, and any that fixes its value.
const MAX_TIGHTENINGS: u8 = 16;
/// What it costs to set one up, with its rules.
const STEPS_FOR_AN_UNKNOWN: u64 = 150;
const CLASHES_FOR_A_RESTART: u32 = 64;
/// How much more a clash counts than the one before it.
const RECENCY: f64 = 1.05;
/// Between every other two restarts, a side that has crept is tried at its highest value, if that is so near.
const MAX_LEAP: i128 = 1 << 17;
/// No value beyond this is tried.
const MAX_VALUE: i128 = 1 << 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Every unknown that matters has a value, and every constraint holds.
    Solved,
    Refuted,
    Open,
}

#[derive(Default)]
pub struct Network {
    pub store: Store,
    /// Are decided first, where they still can be.
    pub wishes: Vec<Bound>,
    clauses: Clauses,
    rules: Vec<Rule>,
    /// By side: the rules that read it, and how often it was tightened since the last decision.
    readers: Vec<Vec<u32>>,
    tightenings: Vec<u8>,
    /// The sides that have reached the limit on that, the latest last.
    creepers: Vec<Side>,
    /// The rules that are to be applied, and for each rule whether it is among them.
    due: VecDeque<u32>,
    is_due: Vec<bool>,
    /// How many events of the trail the clauses and rules have been told of.
    noticed: usize,
    /// By unknown: below 1 until it takes part in a clash. The highest is decided first, and none with 0.
    urgencies: Vec<f64>,
    /// By unknown: the value that it gets if nothing speaks against that.
    targets: Vec<i128>,
    bump: f64,
    clashes: u32,
    is_refuted: bool,
}

impl Network {
    /// `urgency` is below 1, and 0 only if the others' values settle the unknown's.
    pub fn unknown(&mut self, range: Range, urgency: f64) -> Side {
        self.store.steps += STEPS_FOR_AN_UNKNOWN;
        self.is_refuted |= range.is_empty();
        self.clauses.add_unknown();
        self.readers.extend([Vec::new(), Vec::new()]);
        self.tightenings.extend([0; 2]);
        self.urgencies.push(urgency);
        self.targets.push(0);
        self.store.add(range)
    }

    pub fn prefer(&mut self, side: Side, value: i128) {
        self.targets[side.unknown()] = value;
    }

    /// Takes back all decisions, as is needed before a rule or a clause is added.
    pub fn restart(&mut self) {
        self.retreat(0);
    }

    pub fn rule(&mut self, rule: Rule) {
        let id = self.rules.len() as u32;
        rule.inputs().into_iter().for_each(|side| self.readers[side.index()].push(id));
        self.rules.push(rule);
        self.is_due.push(true);
        self.due.push_back(id);
    }

    /// That one of the bounds holds.
    pub fn clause(&mut self, mut clause: Vec<Bound>) {
        assert_eq!(self.store.level(), 0, "a clause would be simplified by decisions");
        self.store.steps += 4 * clause.len() as u64;
        if clause.iter().any(|&bound| self.store.holds(bound)) {
            return;
        }
        clause.retain(|&bound| !self.store.fails(bound));
        clause.sort_unstable();
        clause.dedup_by_key(|bound| bound.side);
        let reason = self.clauses.add(&clause);
        match clause[..] {
            [] => self.is_refuted = true,
            [only] => self.is_refuted |= self.store.imply(only, reason).is_err(),
            _ => {}
        }
    }

    /// Goes on until the store's steps pass the limit.
    pub fn search(&mut self, limit: u64) -> Progress {
        while !self.is_refuted {
            match self.propagate() {
                Err(clash) => self.learn(clash),
                Ok(()) if self.store.steps > limit => return Progress::Open,
                Ok(()) => match self.next_decision() {
                    None => return Progress::Solved,
                    Some(bound) if bound.least.abs() > MAX_VALUE => return Progress::Open,
                    Some(bound) => self.store.decide(bound),
                },
            }
        }
        Progress::Refuted
    }

    fn retreat(&mut self, level: usize) {
        if level < self.store.level() {
            self.store.retreat(level);
            self.noticed = self.noticed.min(self.store.trail.len());
            self.due.drain(..).for_each(|id| self.is_due[id as usize] = false);
        }
    }

    fn propagate(&mut self) -> Result<(), Clash> {
        let first = self.noticed;
        let outcome = self.settle();
        self.store.trail[first..].iter().for_each(|event| self.tightenings[event.side.index()] = 0);
        outcome
    }

    fn settle(&mut self) -> Result<(), Clash> {
        loop {
            while let Some(side) = self.store.trail.get(self.noticed).map(|event| event.side) {
                self.noticed += 1;
                self.clauses.notice(side, &mut self.store)?;
                let count = &mut self.tightenings[side.index()];
                *count = count.saturating_add(1);
                if *count == MAX_TIGHTENINGS {
                    self.creepers.retain(|&other| other != side);
                    self.creepers.push(side);
                }
                let is_fixed = self.store.value(side).is_some();
                // The other side's last bound may have been kept from its readers.
                let sides = [(*count <= MAX_TIGHTENINGS || is_fixed).then_some(side), is_fixed.then_some(-side)];
                for &id in sides.into_iter().flatten().flat_map(|side| &self.readers[side.index()]) {
                    if !std::mem::replace(&mut self.is_due[id as usize], true) {
                        self.due.push_back(id);
                    }
                }
            }
            let Some(id) = self.due.pop_front() else { return Ok(()) };
            self.is_due[id as usize] = false;
            self.rules[id as usize].apply(id, &mut self.store)?;
        }
    }

    /// Values near 0 come first. An unknown that has clashed is closed in on by halves.
    fn next_decision(&mut self) -> Option<Bound> {
        let store = &self.store;
        if let Some(&wish) = self.wishes.iter().find(|&&wish| !store.holds(wish) && !store.fails(wish)) {
            return Some(wish);
        }
        let may_leap =
            |&&side: &&Side| (1..=MAX_LEAP).contains(&(store.high(side) - store.low(side))) && store.low(side) > 0;
        if self.clashes / CLASHES_FOR_A_RESTART % 2 == 1
            && let Some(&side) = self.creepers.iter().rev().find(may_leap)
        {
            return Some(side.at_least(store.high(side)));
        }
        let mut best = (0.0, None);
        for (number, &urgency) in self.urgencies.iter().enumerate() {
            if urgency > best.0 && store.value(Side::of_unknown(number)).is_none() {
                best = (urgency, Some(Side::of_unknown(number)));
            }
        }
        self.store.steps += self.urgencies.len() as u64 / 8;
        let (urgency, side) = (best.0, best.1?);
        let target = side.at_least(self.targets[side.unknown()]);
        if !self.store.holds(target) && !self.store.fails(target) {
            return Some(target);
        }
        let side = if self.store.high(side) <= 0 { -side } else { side };
        let (low, high) = (self.store.low(side), self.store.high(side));
        Some(match low {
            ..0 => side.at_least(0),
            _ if urgency < 1.0 || low == target.least => side.at_most(low),
            _ => side.at_most((2 * low + 1).min((low + high) / 2)),
        })
    }

    /// Adds bounds that hold, and from which the reason gave `inferred` or a stronger one.
    fn explain(&self, inferred: Bound, reason: Reason, premises: &mut Vec<Bound>) {
        match reason {
            Reason::Decision => unreachable!("nothing at its level comes before a decision"),
            Reason::Premises(start, end) => premises.extend_from_slice(self.store.premises(start, end)),
            Reason::Clause(id) => {
                premises.extend(self.clauses.get(id).iter().filter(|it| it.side != inferred.side).map(|&other| !other));
            }
            Reason::Sum(id) => match &self.rules[id as usize] {
                Rule::Sum(sum) => sum.explain(inferred, &self.store, premises),
                Rule::Product(_) | Rule::Bitwise(..) => unreachable!("these give their premises at once"),
            },
        }
    }

    /// Replaces the latest of the bounds that cannot hold together by its premises, until it is alone at its level. Then
    /// goes back to where the others held, and denies it.
    fn learn(&mut self, Clash(side, reason): Clash) {
        let opposite = self.store.current(-side);
        let (mut premises, mut culprits) = (vec![opposite], BinaryHeap::new());
        self.explain(!opposite, reason, &mut premises);
        self.bump = self.bump.max(1.0) * RECENCY;
        let latest = loop {
            for premise in premises.drain(..) {
                self.store.steps += 4;
                culprits.extend(self.store.cause(premise).map(|position| (position, premise)));
            }
            let Some((position, bound)) = culprits.pop() else { return self.is_refuted = true };
            while culprits.peek().is_some_and(|&(other, _)| other == position) {
                culprits.pop();
            }
            self.urgencies[bound.side.unknown()] += self.bump;
            let event = self.store.trail[position];
            if culprits.peek().is_none_or(|&(other, _)| self.store.trail[other].level < event.level) {
                break bound;
            }
            self.store.rewind(position);
            self.explain(bound, event.reason, &mut premises);
        };
        let (mut lesson, mut level) = (vec![!latest], 0);
        // Of two bounds of one side, the later implies the earlier.
        while let Some((position, bound)) = culprits.pop() {
            if lesson.iter().all(|known| known.side != -bound.side) {
                self.urgencies[bound.side.unknown()] += self.bump;
                level = level.max(self.store.trail[position].level as usize);
                lesson.push(!bound);
            }
        }
        self.retreat(level);
        let reason = self.clauses.add(&lesson);
        assert!(self.store.imply(lesson[0], reason).is_ok(), "a bound held before its cause");
        self.age();
    }

    fn age(&mut self) {
        self.clashes += 1;
        if self.clashes.is_multiple_of(CLASHES_FOR_A_RESTART) {
            self.restart();
        }
        if self.bump > 1e100 {
            self.urgencies.iter_mut().filter(|it| **it >= 1.0).for_each(|urgency| *urgency = 1.0 + *urgency / 1e90);
            self.bump /= 1e90;
        }
    }
}

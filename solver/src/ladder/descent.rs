//! A search for a witness with no solver: small inputs change one at a time, to bring false conditions nearer to true.
//!
//! Where indices multiply and divide many free sizes, witnesses abound but the problem is too large to solve in order.

use super::backend::Assignment;
use super::encode::Encoder;
use super::system::{Range, Var};
use jaminan::{Op, Type};
use protocol::{Kind, SymbolId, Term, Terms};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// How many terms a search may evaluate.
const WORK: usize = 800_000;
/// So many of those take as long as one of the ladder's units of work.
const TERMS_FOR_A_UNIT: usize = 6;
const MOVES_FOR_A_START: usize = 100;
/// How many inputs of a false condition are tried for one move.
const INPUTS_FOR_A_MOVE: usize = 12;
/// An input stays this close to the least natural number that it can be.
const WINDOW: i128 = 4096;
/// The distance of a condition that hangs on an overflow or a division by zero. No comparison is as far.
const UNDEFINED: f64 = 4.0;

enum Source {
    Const(u64),
    /// A position among the inputs, and whether the term is its negation.
    Input(usize, bool),
    Op(Op),
}

struct Node {
    ty: Type,
    source: Source,
    operands: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct State {
    value: Option<u64>,
    /// How far a condition is from being false, and from being true.
    distances: [f64; 2],
}

struct Input {
    var: Var,
    range: Range,
    is_size: bool,
    value: i128,
    /// The nodes that depend on it, operands first.
    cone: Vec<usize>,
}

pub struct Descent {
    nodes: Vec<Node>,
    states: Vec<State>,
    inputs: Vec<Input>,
    /// Each condition's node, and its weight, which grows while it stays false.
    goals: Vec<(usize, f64)>,
    /// The nodes that apply a symbol to arguments.
    applications: Vec<(SymbolId, usize)>,
    constants: Vec<i128>,
    work: usize,
    draws: u64,
}

impl Descent {
    pub fn new(terms: &Terms, conditions: &[Term], encoder: &Encoder) -> Descent {
        let all = terms.subterms(conditions.iter().copied());
        let place = |term: &Term| all.binary_search(term).expect("it is a subterm");
        let unknowns: FxHashMap<Term, Var> = encoder.unknowns.iter().copied().collect();
        let (mut inputs, mut positions) = (Vec::new(), FxHashMap::default());
        let mut input = |var: Var| {
            *positions.entry(var).or_insert_with(|| {
                let variable = encoder.system.variable(var);
                let least = variable.range.nearest_zero();
                let range = variable.range.meet(Range::new(least, least + WINDOW));
                inputs.push(Input { var, range, is_size: variable.shared, value: least, cone: Vec::new() });
                inputs.len() - 1
            })
        };
        let node = |&term: &Term| {
            let (ty, kind) = (terms.ty(term), terms.kind(term));
            let is_on_floats = |operands: &[Term]| ty.is_float() || terms.ty(operands[0]).is_float();
            let source = match (kind, unknowns.get(&term)) {
                (Kind::Const(value), _) => Source::Const(*value),
                (Kind::Apply(..), Some(&var)) => Source::Input(input(var), false),
                (Kind::Apply(..), None) => Source::Const(Range::from(terms.range(term)).nearest_zero() as u64),
                (Kind::Op(op, operands), Some(&var)) if is_on_floats(operands) => {
                    Source::Input(input(var), *op == Op::Ne)
                }
                (Kind::Op(op, _), _) => Source::Op(*op),
            };
            Node { ty, source, operands: kind.operands().iter().map(place).collect() }
        };
        let nodes: Vec<Node> = all.iter().map(node).collect();
        let mut constants: Vec<i128> = all.iter().filter_map(|&term| terms.number(term)).collect();
        constants.retain(|constant| (3..=WINDOW).contains(constant));
        constants.push(2);
        let goals = conditions.iter().map(|condition| (place(condition), 1.0)).collect();
        let applied =
            |(at, &term): (usize, &Term)| Some((terms.head(term)?, at)).filter(|_| !nodes[at].operands.is_empty());
        let applications = all.iter().enumerate().filter_map(applied).collect();
        let states = vec![State::default(); nodes.len()];
        Descent { nodes, states, inputs, goals, applications, constants, work: 0, draws: 0 }
    }

    /// In the ladder's units.
    pub fn work(&self) -> u64 {
        (self.work / TERMS_FOR_A_UNIT) as u64
    }

    /// The first values in which every condition seems to hold that `accept` makes something of.
    pub fn find<T>(&mut self, mut accept: impl FnMut(&Assignment) -> Option<T>) -> Option<T> {
        for start in 0.. {
            self.restart(start);
            for _ in 0..MOVES_FOR_A_START {
                let open: Vec<usize> = (0..self.goals.len()).filter(|&goal| self.distance(goal) > 0.0).collect();
                if self.work > WORK {
                    return None;
                } else if open.is_empty() && self.demand_functions() {
                    continue;
                } else if open.is_empty() {
                    let mut values = Assignment::default();
                    self.inputs.iter().for_each(|input| values.set(input.var, input.value));
                    if let Some(found) = accept(&values) {
                        return Some(found);
                    }
                    self.work += WORK / 8;
                    break;
                }
                let goal = open[self.draw(open.len())];
                self.improve(goal);
            }
        }
        None
    }

    /// Where a symbol has two values for equal arguments, adds the goal that it should not. Says whether it has.
    fn demand_functions(&mut self) -> bool {
        let (mut firsts, goals) = (FxHashMap::default(), self.goals.len());
        for (symbol, node) in self.applications.clone() {
            let args: Vec<_> = self.nodes[node].operands.iter().map(|&arg| self.states[arg].value).collect();
            let first = *firsts.entry((symbol, args)).or_insert(node);
            if self.states[first].value != self.states[node].value {
                let mut goal = self.add(Op::Eq, [first, node]);
                for (a, b) in std::iter::zip(self.nodes[first].operands.clone(), self.nodes[node].operands.clone()) {
                    let differ = self.add(Op::Ne, [a, b]);
                    goal = self.add(Op::Or, [goal, differ]);
                }
                self.goals.push((goal, 1.0));
            }
        }
        self.inputs.iter_mut().for_each(|input| input.cone.clear());
        self.goals.len() > goals
    }

    fn add(&mut self, op: Op, operands: [usize; 2]) -> usize {
        self.nodes.push(Node { ty: Type::Bool, source: Source::Op(op), operands: operands.into() });
        self.states.push(State::default());
        self.evaluate(self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    /// Sizes start at 1 or 2, so that nothing divides by zero; later they start at random.
    fn restart(&mut self, start: i128) {
        for position in 0..self.inputs.len() {
            let random = self.draw(4) as i128;
            let input = &mut self.inputs[position];
            let value = if start < 2 { i128::from(input.is_size) << start } else { random };
            input.value = value.clamp(input.range.low, input.range.high);
        }
        self.goals.iter_mut().for_each(|goal| goal.1 = 1.0);
        (0..self.nodes.len()).for_each(|node| self.evaluate(node));
    }

    /// Makes the best change to an input of a false condition. If none helps, that condition counts for more.
    fn improve(&mut self, goal: usize) {
        let mut inputs = self.inputs_of(self.goals[goal].0);
        let mut best = (self.cost(), None);
        for _ in 0..inputs.len().min(INPUTS_FOR_A_MOVE) {
            let drawn = self.draw(inputs.len());
            let position = inputs.swap_remove(drawn);
            let before = self.inputs[position].value;
            for value in self.candidates(position) {
                self.set(position, value);
                // A move that changes nothing yet may be the first of two that do.
                let cost = self.cost();
                if cost < best.0 || cost == best.0 && value.abs() <= 4 && self.draw(2) == 0 {
                    best = (cost, Some((position, value)));
                }
            }
            self.set(position, before);
        }
        best.1.into_iter().for_each(|(position, value)| self.set(position, value));
        if self.distance(goal) > 0.0 {
            self.goals[goal].1 += 1.0;
        }
    }

    fn candidates(&mut self, position: usize) -> Vec<i128> {
        let (other, constant) = (self.draw(self.inputs.len()), self.draw(self.constants.len()));
        let (other, constant) = (self.inputs[other].value, self.constants[constant]);
        let far = self.draw(WINDOW as usize / 8) as i128 * 8;
        let Input { value, range, .. } = self.inputs[position];
        let mut values =
            vec![0, 1, value + far, value + 1, value - 1, 2 * value, value / 2, value + constant, constant, other];
        values.retain(|&candidate| candidate != value && range.contains(candidate));
        values.sort_unstable();
        values.dedup();
        values
    }

    fn inputs_of(&mut self, root: usize) -> Vec<usize> {
        let (mut needed, mut inputs) = (vec![false; root + 1], Vec::new());
        needed[root] = true;
        for (at, node) in self.nodes[..=root].iter().enumerate().rev() {
            match node.source {
                _ if !needed[at] => {}
                // An input's operands matter only if they leave it undefined.
                Source::Input(position, _) if self.states[at].value.is_some() => inputs.push(position),
                _ => node.operands.iter().for_each(|&operand| needed[operand] = true),
            }
        }
        self.work += root / 4 + 1;
        inputs.sort_unstable();
        inputs.dedup();
        inputs.retain(|&position| self.inputs[position].range.as_point().is_none());
        inputs
    }

    fn set(&mut self, position: usize, value: i128) {
        self.inputs[position].value = value;
        let mut cone = std::mem::take(&mut self.inputs[position].cone);
        if cone.is_empty() {
            let mut depends = Vec::with_capacity(self.nodes.len());
            for node in &self.nodes {
                let is_own = matches!(node.source, Source::Input(own, _) if own == position);
                depends.push(is_own || node.operands.iter().any(|&operand| depends[operand]));
            }
            cone.extend((0..depends.len()).filter(|&node| depends[node]));
            self.work += depends.len();
        }
        cone.iter().for_each(|&node| self.evaluate(node));
        self.inputs[position].cone = cone;
    }

    fn distance(&self, goal: usize) -> f64 {
        self.states[self.goals[goal].0].distances[1]
    }

    fn cost(&self) -> f64 {
        self.goals.iter().map(|&(node, weight)| weight * self.states[node].distances[1]).sum()
    }

    /// A number below `count`, the same on every run.
    fn draw(&mut self, count: usize) -> usize {
        self.draws += 1;
        (FxBuildHasher.hash_one(FxBuildHasher.hash_one(self.draws)) >> 16) as usize % count
    }

    fn evaluate(&mut self, at: usize) {
        self.work += 1;
        let node = &self.nodes[at];
        let operand = |position: usize| self.states[node.operands[position]];
        let is_defined = || node.operands.iter().all(|&operand| self.states[operand].value.is_some());
        self.states[at] = match node.source {
            Source::Const(value) => State::of(Some(value), 0),
            Source::Input(position, negated) => {
                State::of(is_defined().then(|| self.inputs[position].value as u64 ^ u64::from(negated)), 0)
            }
            Source::Op(Op::Select) => match operand(0).value {
                Some(condition) => operand(if condition != 0 { 1 } else { 2 }),
                None => State::of(None, 0),
            },
            Source::Op(Op::Not) if node.ty == Type::Bool => operand(0).negated(),
            Source::Op(Op::And) if node.ty == Type::Bool => operand(0).and(operand(1)),
            Source::Op(Op::Or) if node.ty == Type::Bool => operand(0).negated().and(operand(1).negated()).negated(),
            Source::Op(op) if is_defined() => {
                let mut values = [0; 3];
                (0..node.operands.len()).for_each(|position| values[position] = operand(position).value.unwrap_or(0));
                let (from, values) = (self.nodes[node.operands[0]].ty, &values[..node.operands.len()]);
                let value = op.apply(node.ty, from, values).filter(|_| !outgrows(op, node.ty, from, values));
                let is_comparison = matches!(op, Op::Eq | Op::Lt | Op::Le) && from.is_integer();
                State::of(value, if is_comparison { from.number(values[0]) - from.number(values[1]) } else { 0 })
            }
            Source::Op(_) => State::of(None, 0),
        };
    }
}

impl State {
    /// `gap` is the difference between the sides of a comparison.
    fn of(value: Option<u64>, gap: i128) -> State {
        let gap = gap.unsigned_abs() as u64 as f64;
        let away = if gap == 0.0 { 1.0 } else { 1.0 + gap / (gap + 16.0) };
        State {
            value,
            distances: value.map_or([UNDEFINED; 2], |value| if value == 0 { [0.0, away] } else { [away, 0.0] }),
        }
    }

    fn negated(self) -> State {
        State { value: self.value.map(|value| value ^ 1), distances: [self.distances[1], self.distances[0]] }
    }

    fn and(self, other: State) -> State {
        let is_false = self.value == Some(0) || other.value == Some(0);
        let distances = [self.distances[0].min(other.distances[0]), self.distances[1] + other.distances[1]];
        State { value: if is_false { Some(0) } else { self.value.and(other.value) }, distances }
    }
}

/// Whether the operation overflows, with unsigned numbers read as signed: proofs assume that indices do not.
fn outgrows(op: Op, ty: Type, from: Type, values: &[u64]) -> bool {
    let signed = |ty: Type| match ty {
        Type::I32 | Type::U32 => Some(Type::I32),
        Type::I64 | Type::U64 => Some(Type::I64),
        _ => None,
    };
    let (Some(result), Some(operand)) = (signed(ty), signed(from)) else { return false };
    let [a, b] = [values[0], values[values.len() - 1]].map(|value| operand.number(operand.wrap(value)));
    match op {
        Op::Add => !result.holds(a + b),
        Op::Sub => !result.holds(a - b),
        Op::Mul => !result.holds(a * b),
        Op::Shl => !(0..64).contains(&b) || !result.holds(a << b),
        Op::Convert => !result.holds(a) && !ty.holds(a),
        _ => false,
    }
}

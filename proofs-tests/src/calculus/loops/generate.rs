//! Turns a list of choices into loops. A choice of 0 is always the plainest, so that shrinking the list simplifies.

use super::super::Site;
use super::super::ir::{self, Builder, assign, at, binary, convert, element, int, not};
use super::PARAMS;
use jaminan::{Expr, Label, Op, Program, Stmt, StmtKind, Type};

const LOCAL_ELEMENTS: i64 = 4;
const MAX_DEPTH: usize = 2;

pub(super) fn program(choices: &[u8]) -> Program {
    let mut builder = Builder::default();
    let [a, b, input, probe] = ["A", "B", "I", "P"].map(|name| builder.param(name, Type::Ptr));
    let params = [0, 1, 2].map(|position| builder.param(PARAMS[position], [Type::I32, Type::I32, Type::U32][position]));
    let scalars = [("x", Type::I32), ("y", Type::I32), ("z", Type::U32)].map(|(name, ty)| builder.var(name, ty));
    let (pointers, local) = (["p", "q"].map(|name| builder.var(name, Type::Ptr)), builder.local_array("t", 4));
    let (counters, exits, choices) = (Vec::new(), Vec::new(), choices.iter());
    let mut generator =
        Generator { builder, choices, sites: 0, input, probe, params, scalars, pointers, local, counters, exits };
    let body = generator.kernel([a, b]);
    generator.builder.finish(body)
}

struct Generator<'a> {
    builder: Builder,
    choices: std::slice::Iter<'a, u8>,
    sites: Site,
    /// An array that is never written.
    input: Expr,
    /// Where values are stored just to be seen.
    probe: Expr,
    params: [Expr; 3],
    scalars: [Expr; 3],
    pointers: [Expr; 2],
    local: Expr,
    /// Of the enclosing loops.
    counters: Vec<Expr>,
    /// Where `break` and `continue` go in each of them.
    exits: Vec<[Label; 2]>,
}

/// The three clauses of a `for`.
struct Header {
    start: Expr,
    test: Expr,
    next: Expr,
}

impl Generator<'_> {
    fn choose(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) * count / 256)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.choose(count) == count - 1
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.choose(options.len())].clone()
    }

    fn number(&mut self, options: &[i64]) -> Expr {
        int(self.pick(options))
    }

    fn stmt(&mut self, kind: StmtKind) -> Stmt {
        self.sites += 1;
        at(self.sites, kind)
    }

    fn store(&mut self, address: Expr, value: Expr) -> Stmt {
        self.stmt(StmtKind::Store { address, value, volatile: false })
    }

    fn set(&mut self, to: &Expr, value: Expr) -> Stmt {
        self.stmt(assign(to, value))
    }

    fn when(&mut self, condition: Expr, then: Vec<Stmt>) -> Stmt {
        self.stmt(StmtKind::If { condition, then, otherwise: Vec::new() })
    }

    fn kernel(&mut self, arrays: [Expr; 2]) -> Vec<Stmt> {
        let mut body = Vec::new();
        for (pointer, array) in self.pointers.clone().into_iter().zip(arrays) {
            body.push(self.set(&pointer, array));
        }
        for scalar in self.scalars.clone() {
            let value = self.invariant();
            body.push(self.set(&scalar, value));
        }
        for index in 0..self.pick(&[LOCAL_ELEMENTS, LOCAL_ELEMENTS, LOCAL_ELEMENTS, 2]) {
            body.push(self.store(element(&self.local, int(index)), int(index + 1)));
        }
        for _ in 0..self.pick(&[1, 1, 1, 1, 1, 2]) {
            body.extend(self.repetition());
        }
        for pointer in self.pointers.clone() {
            body.push(self.store(pointer, int(0)));
        }
        for index in 0..LOCAL_ELEMENTS {
            body.extend(self.load(self.scalars[0].clone(), element(&self.local, int(index))));
        }
        body
    }

    /// Shows the value of each scalar, and of the counter.
    fn probes(&mut self, counter: &Expr) -> Vec<Stmt> {
        let values = [std::slice::from_ref(counter), &self.scalars].concat();
        values.into_iter().map(|value| self.store(self.probe.clone(), value)).collect()
    }

    fn load(&mut self, to: Expr, address: Expr) -> Vec<Stmt> {
        let load = self.stmt(StmtKind::Load { to: ir::id(&to), address, volatile: false });
        vec![load, self.store(self.probe.clone(), to)]
    }

    fn invariant(&mut self) -> Expr {
        match self.choose(8) {
            0..=2 => self.number(&[0, 1, 2, 5, 8, -1]),
            3..=5 => self.pick(&self.params.clone()),
            6 => convert(self.pick(&[Type::I32, Type::U32]), ir::thread_idx()),
            _ => binary(self.pick(&[Op::Add, Op::Sub, Op::Mul]), self.pick(&self.params.clone()), self.invariant()),
        }
    }

    /// Of a loop: it may hang on an outer loop, or on what the body changes.
    fn limit(&mut self) -> Expr {
        match self.choose(10) {
            0..=3 => self.pick(&self.params.clone()),
            4 | 5 => self.number(&[4, 1, 7, 16, 0]),
            6 | 7 => self.invariant(),
            _ => self.variable(),
        }
    }

    fn variable(&mut self) -> Expr {
        let counters = self.counters.iter().rev().filter(|counter| counter.ty != Type::Ptr);
        let variables: Vec<Expr> = counters.clone().chain(counters).chain(&self.scalars).cloned().collect();
        self.pick(&variables)
    }

    fn signed_scalar(&mut self) -> Expr {
        let position = self.choose(2);
        self.scalars[position].clone()
    }

    fn value(&mut self) -> Expr {
        match self.choose(8) {
            0..=2 => self.variable(),
            3 | 4 => self.invariant(),
            5 | 6 => binary(self.pick(&[Op::Add, Op::Sub, Op::Xor, Op::Min]), self.variable(), self.value()),
            _ => binary(self.pick(&[Op::Mul, Op::Rem, Op::Div, Op::Shr]), self.variable(), self.number(&[2, 3])),
        }
    }

    fn condition(&mut self) -> Expr {
        let (op, a, b) = (self.pick(&[Op::Lt, Op::Eq, Op::Le, Op::Ne]), self.value(), self.limit());
        if self.one_in(2) { binary(op, b, a) } else { binary(op, a, b) }
    }

    fn header(&mut self, counter: &Expr) -> Header {
        let i = || counter.clone();
        if counter.ty == Type::Ptr {
            let start = self.pointers[0].clone();
            let end = element(&start, self.limit());
            let test = binary(self.pick(&[Op::Lt, Op::Ne, Op::Le]), i(), end);
            return Header { start, test, next: element(counter, self.number(&[1, 2])) };
        }
        let step = if self.one_in(3) { self.invariant() } else { self.number(&[1, 1, 2, 3]) };
        let (rises, next) = match self.choose(8) {
            0..=2 => (true, binary(Op::Add, i(), step)),
            3..=5 => (false, binary(Op::Sub, i(), step)),
            6 => (true, binary(self.pick(&[Op::Mul, Op::Shl]), i(), self.number(&[2, 1, 3, 4]))),
            _ => (false, binary(self.pick(&[Op::Div, Op::Shr]), i(), self.number(&[2, 1, 3, 4]))),
        };
        let (low, high) = (if self.one_in(2) { self.invariant() } else { self.number(&[0, 1]) }, self.limit());
        let (start, end) = if rises { (low, high) } else { (high, low) };
        let tested = match self.choose(10) {
            0..=6 => i(),
            7 => binary(self.pick(&[Op::Add, Op::Sub]), i(), self.invariant()),
            8 => binary(Op::Mul, i(), self.invariant()),
            _ => convert(self.pick(&[Type::I32, Type::U32, Type::I64, Type::U64]), i()),
        };
        let op = self.pick(&[Op::Lt, Op::Lt, Op::Le, Op::Ne]);
        let test = if rises != self.one_in(12) { binary(op, tested, end) } else { binary(op, end, tested) };
        Header { start, test, next }
    }

    fn repetition(&mut self) -> Vec<Stmt> {
        use Type::*;
        let ty = self.pick(&[I32, I32, I32, I32, U32, U32, U32, I64, U64, U8, I16, Ptr]);
        let counter = self.builder.var("i", ty);
        let Header { start, mut test, next } = self.header(&counter);
        let shown = if ty == Ptr { int(0) } else { counter.clone() };
        let mut before = vec![self.set(&counter, start)];
        if ty == Ptr {
            // The end is fixed on entry, so that both sides of the test stay in one array.
            let jaminan::ExprKind::Op(_, sides) = &mut test.kind else { unreachable!("the test is a comparison") };
            let end = self.builder.var("e", Ptr);
            before.push(self.set(&end, std::mem::replace(&mut sides[1], end.clone())));
        }
        let labels = [self.builder.label(), self.builder.label()];
        self.counters.push(counter.clone());
        self.exits.push(labels);
        if self.one_in(6) {
            test = binary(self.pick(&[Op::And, Op::And, Op::Or]), test, self.condition());
        }
        let head = if self.one_in(6) { Vec::new() } else { self.probes(&shown) };
        let (tests_last, inside) = (self.one_in(4), self.statements(3));
        self.exits.pop();
        self.counters.pop();

        let exit = self.stmt(StmtKind::Exit(labels[0]));
        let test = self.when(not(test), vec![exit]);
        let (inside, step) = (self.stmt(StmtKind::Block { label: labels[1], body: inside }), self.set(&counter, next));
        let body = [head, if tests_last { vec![inside, step, test] } else { vec![test, inside, step] }].concat();
        let repeat = self.stmt(StmtKind::Loop { body });
        let whole = self.stmt(StmtKind::Block { label: labels[0], body: vec![repeat] });
        [before, vec![whole], self.probes(&shown)].concat()
    }

    fn statements(&mut self, most: usize) -> Vec<Stmt> {
        (0..self.choose(most + 1)).flat_map(|_| self.statement()).collect()
    }

    fn statement(&mut self) -> Vec<Stmt> {
        let pointers: Vec<Expr> =
            self.pointers.iter().chain(&self.counters).filter(|p| p.ty == Type::Ptr).cloned().collect();
        match self.choose(18) {
            0..=2 => {
                let address = element(&self.pick(&pointers), self.value());
                vec![self.store(address, int(1))]
            }
            3..=6 => self.update(),
            7 | 8 => {
                let (condition, [outer, inner]) =
                    (self.condition(), [0, self.exits.len() - 1].map(|at| self.exits[at]));
                let exits = [inner[0], inner[1], inner[0], outer[0], outer[1]].map(StmtKind::Exit);
                let exit = self.pick(&[&exits[..], &[StmtKind::Return(None)]].concat());
                let then = [self.statements(1), vec![self.stmt(exit)]].concat();
                vec![self.when(condition, then)]
            }
            9 => {
                let (condition, then, otherwise) = (self.condition(), self.statement(), self.statements(1));
                vec![self.stmt(StmtKind::If { condition, then, otherwise })]
            }
            10 => self.move_pointers(),
            11 => {
                let (to, array) =
                    (self.signed_scalar(), self.pick(&[&pointers[..1], std::slice::from_ref(&self.input)].concat()));
                let address = element(&array, self.value());
                self.load(to, address)
            }
            12 | 13 => self.use_local(),
            _ if self.counters.len() < MAX_DEPTH => self.repetition(),
            _ => self.update(),
        }
    }

    fn update(&mut self) -> Vec<Stmt> {
        let own = self.counters.last().filter(|counter| counter.ty != Type::Ptr).cloned();
        let to = own.filter(|_| self.one_in(8)).unwrap_or_else(|| self.pick(&self.scalars.clone()));
        let value = match self.choose(8) {
            0..=2 => binary(self.pick(&[Op::Add, Op::Sub]), to.clone(), self.invariant()),
            3 => binary(self.pick(&[Op::Mul, Op::Div, Op::Shl, Op::Shr, Op::Xor]), to.clone(), self.number(&[2, 1])),
            4 => binary(Op::Rem, binary(Op::Add, to.clone(), int(1)), self.number(&[2, 3])),
            5 => binary(Op::Sub, self.invariant(), to.clone()),
            _ => self.value(),
        };
        vec![self.set(&to, value)]
    }

    fn move_pointers(&mut self) -> Vec<Stmt> {
        let [p, q] = self.pointers.clone();
        match self.choose(4) {
            0 | 1 => {
                let kept = self.builder.var("s", Type::Ptr);
                vec![self.set(&kept, p.clone()), self.set(&p, q.clone()), self.set(&q, kept)]
            }
            2 => {
                let moved = element(&p, self.invariant());
                vec![self.set(&p, moved)]
            }
            _ => vec![self.set(&p, q)],
        }
    }

    fn use_local(&mut self) -> Vec<Stmt> {
        let index = if self.one_in(2) { self.variable() } else { self.number(&[0, 1, 2, 3]) };
        let address = element(&self.local, binary(Op::And, index, int(LOCAL_ELEMENTS - 1)));
        if self.one_in(2) {
            let to = self.signed_scalar();
            return self.load(to, address);
        }
        let value = convert(Type::I32, self.value());
        vec![self.store(address, value)]
    }
}

//! Linear problems in Z3. Nothing else touches the library.

use super::GaveUp;
use super::problem::Problem;
use super::system::{Form, Formula, Function, INFINITY, Monomial, Node, Poly, Range, System, Var};
use protocol::Terms;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use z3::ast::{Ast, Bool, Int};
use z3::{Context, ContextHandle, FuncDecl, Params, SatResult, Solver, Sort, StatisticsValue, Tactic};

/// One of Z3's solvers for arithmetic.
struct Arithmetic {
    number: u32,
    /// How much more time a unit of its work takes.
    weight: u32,
    /// Its part of a check's limit, unless it would get nowhere.
    share: fn(Task) -> Option<u32>,
}

#[derive(Clone, Copy)]
struct Task {
    limit: u32,
    assertions: usize,
    has_bit_operations: bool,
}

/// In the order in which they are tried.
/// Work is limited, not time: that would make answers depend on the machine, and hangs Z3 4.8.12.
const ARITHMETIC_SOLVERS: [Arithmetic; 2] = [
    Arithmetic { number: 2, weight: 1, share: |task| Some(task.limit) },
    Arithmetic { number: 6, weight: 12, share: share_of_the_second },
];
/// What it costs to set up a check, and each of its assertions, in Z3's units of work.
const WORK_FOR_A_CHECK: u64 = 4000;
const WORK_FOR_AN_ASSERTION: u64 = 50;

/// It decides other problems at once or not at all, but is the better one where numbers are spelt out bit by bit.
fn share_of_the_second(Task { limit, assertions, has_bit_operations }: Task) -> Option<u32> {
    let (most_assertions, divisor) = if has_bit_operations { (400, 5) } else { (200, 15) };
    (limit >= 200_000 && assertions <= most_assertions).then_some(limit / divisor)
}

/// Lets another thread stop a check, once there is a context.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<Mutex<Option<ContextHandle<'static>>>>);

impl Interrupter {
    pub fn interrupt(&self) {
        if let Ok(Some(handle)) = self.0.lock().as_deref() {
            handle.interrupt();
        }
    }

    fn set(&self, handle: Option<ContextHandle<'static>>) {
        *self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) = handle;
    }
}

/// The Z3 context of this thread.
pub struct Engine {
    tactics: Vec<Tactic>,
    interrupter: Interrupter,
    _context: Rc<Context>,
    /// Z3's own count of its work, and that count as weighted here.
    counted: Cell<u32>,
    work: Cell<u64>,
}

impl Engine {
    pub fn new(interrupter: Interrupter) -> Engine {
        let context = Rc::new(Context::thread_local());
        // SAFETY: the context does not move, and `drop` takes the handle back, under its lock, before the context goes.
        interrupter.set(Some(unsafe { &*Rc::as_ptr(&context) }.handle()));
        let tactic = |arithmetic: &Arithmetic| {
            let mut params = Params::new();
            params.set_u32("arith.solver", arithmetic.number);
            Tactic::new("smt").with(&params)
        };
        let tactics = ARITHMETIC_SOLVERS.iter().map(tactic).collect();
        Engine { tactics, interrupter, _context: context, counted: Cell::new(0), work: Cell::new(0) }
    }

    /// The work of all checks so far; a million units take about 50 ms.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    fn charge(&self, solver: &Solver, weight: u32, assertions: usize) {
        let before = self.counted.get();
        if let Some(StatisticsValue::UInt(count)) = solver.get_statistics().value("rlimit count") {
            self.counted.set(count);
        }
        let spent = u64::from(self.counted.get().wrapping_sub(before)) * u64::from(weight);
        self.work.set(self.work() + spent + WORK_FOR_A_CHECK + WORK_FOR_AN_ASSERTION * assertions as u64);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.interrupter.set(None);
    }
}

/// The values of the variables and products in a model.
#[derive(Clone, Default)]
pub struct Assignment(FxHashMap<Monomial, i128>);

impl Assignment {
    pub fn get(&self, monomial: impl Into<Monomial>) -> Option<i128> {
        self.0.get(&monomial.into()).copied()
    }

    pub fn set(&mut self, var: Var, value: i128) {
        self.0.insert(var.into(), value);
    }

    /// The value as the linear problem sees it; `None` if a part has none, or it is too large.
    pub fn of(&self, poly: &Poly) -> Option<i128> {
        let value = |monomial| if monomial == Monomial::ONE { Some(1) } else { self.get(monomial) };
        poly.terms().iter().try_fold(0i128, |sum, &(monomial, c)| sum.checked_add(value(monomial)?.checked_mul(c)?))
    }
}

impl FromIterator<(Monomial, i128)> for Assignment {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(values: I) -> Assignment {
        Assignment(values.into_iter().collect())
    }
}

pub enum Check {
    Sat(Assignment),
    /// With the assumptions that the refutation used.
    Unsat(Vec<Formula>),
}

/// A problem as Z3's terms. It follows the problem as that grows.
#[derive(Default)]
pub struct Translation {
    assertions: Vec<Bool>,
    /// How many assertions, bounds and links of the problem are translated.
    done: [usize; 3],
    monomials: FxHashMap<Monomial, Int>,
    forms: FxHashMap<Form, Int>,
    formulas: FxHashMap<Formula, Bool>,
    functions: FxHashMap<Function, FuncDecl>,
    /// Names for people; without them variables are numbered.
    names: FxHashMap<Monomial, String>,
}

impl Translation {
    pub fn check(
        &mut self,
        engine: &Engine,
        system: &System,
        problem: &Problem,
        assumptions: &[Formula],
        limit: u32,
    ) -> Result<Check, GaveUp> {
        self.catch_up(system, problem);
        let assumed: Vec<Bool> = assumptions.iter().map(|&formula| self.formula(system, formula)).collect();
        let task =
            Task { limit, assertions: self.assertions.len(), has_bit_operations: problem.has_bit_operations(system) };
        for (tactic, arithmetic) in engine.tactics.iter().zip(ARITHMETIC_SOLVERS) {
            let Some(share) = (arithmetic.share)(task) else { continue };
            let (solver, mut params) = (tactic.solver(), Params::new());
            params.set_u32("rlimit", share);
            params.set_bool("unsat_core", !assumed.is_empty());
            solver.set_params(&params);
            self.assertions.iter().for_each(|assertion| solver.assert(assertion));
            let verdict = solver.check_assumptions(&assumed);
            engine.charge(&solver, arithmetic.weight, self.assertions.len());
            match verdict {
                SatResult::Sat => return self.assignment(&solver).map(Check::Sat).ok_or(GaveUp::Budget),
                SatResult::Unsat if assumed.is_empty() => return Ok(Check::Unsat(Vec::new())),
                SatResult::Unsat => {
                    let core = solver.get_unsat_core();
                    let used = assumptions.iter().zip(&assumed).filter(|(_, ast)| core.contains(ast));
                    return Ok(Check::Unsat(used.map(|(&formula, _)| formula).collect()));
                }
                SatResult::Unknown => {}
            }
        }
        Err(GaveUp::Budget)
    }

    /// The problem in SMT-LIB, with the names of the symbols.
    pub fn text(terms: &Terms, system: &System, problem: &Problem) -> String {
        let name = |var: &Var| {
            let symbol = system.variable(*var).term.and_then(|term| terms.head(term));
            let name = symbol.map_or("", |id| &terms.symbol(id).name);
            format!("{}#{}", name.replace(|c: char| c.is_control() || c == '|' || c == '\\', "_"), var.index())
        };
        let names =
            problem.bounds.iter().map(|(m, _)| (*m, m.factors().iter().map(name).collect::<Vec<_>>().join("*")));
        let mut translation = Translation { names: names.collect(), ..Translation::default() };
        translation.catch_up(system, problem);
        let solver = Solver::new();
        translation.assertions.iter().for_each(|assertion| solver.assert(assertion));
        format!("{solver}(check-sat)\n")
    }

    fn assignment(&self, solver: &Solver) -> Option<Assignment> {
        let model = solver.get_model()?;
        let value = |ast: &Int| match model.get_const_interp(ast) {
            Some(value) => value
                .as_i64()
                .map(i128::from)
                .or_else(|| value.as_i128())
                .filter(|value| value.unsigned_abs() < 1 << 100),
            None => Some(0),
        };
        Some(Assignment(self.monomials.iter().filter_map(|(&monomial, ast)| Some((monomial, value(ast)?))).collect()))
    }

    fn catch_up(&mut self, system: &System, problem: &Problem) {
        for &(monomial, range) in &problem.bounds[self.done[1]..] {
            let value = self.monomial(monomial);
            self.assertions.extend(bounds(&value, range));
        }
        for &formula in &problem.assertions[self.done[0]..] {
            let assertion = self.formula(system, formula);
            self.assertions.push(assertion);
        }
        for link in &problem.links[self.done[2]..] {
            let args: Vec<Int> = link.args.iter().map(|arg| self.poly(arg)).collect();
            let (result, count, int) = (self.monomial(link.result.into()), self.functions.len(), Sort::int());
            let declare = || FuncDecl::new(format!("f{count}"), &vec![&int; args.len()], &int);
            let function = self.functions.entry(link.function).or_insert_with(declare);
            let applied = function.apply(&args.iter().map(|arg| arg as &dyn Ast).collect::<Vec<_>>());
            self.assertions.extend(applied.as_int().map(|applied| result.eq(applied)));
        }
        self.done = [problem.assertions.len(), problem.bounds.len(), problem.links.len()];
    }

    fn monomial(&mut self, monomial: Monomial) -> Int {
        let count = self.monomials.len() as u32;
        let declare =
            || self.names.get(&monomial).map_or_else(|| Int::new_const(count), |name| Int::new_const(name.as_str()));
        self.monomials.entry(monomial).or_insert_with(declare).clone()
    }

    fn poly(&mut self, poly: &Poly) -> Int {
        let term = |&(monomial, coefficient): &(Monomial, i128)| match coefficient {
            _ if monomial == Monomial::ONE => number(coefficient),
            1 => self.monomial(monomial),
            _ => Int::mul(&[number(coefficient), self.monomial(monomial)]),
        };
        match &poly.terms().iter().map(term).collect::<Vec<_>>()[..] {
            [] => number(0),
            [only] => only.clone(),
            terms => Int::add(terms),
        }
    }

    fn form(&mut self, system: &System, form: Form) -> Int {
        if let Some(known) = self.forms.get(&form) {
            return known.clone();
        }
        let ast = self.poly(system.form(form));
        self.forms.insert(form, ast.clone());
        ast
    }

    fn formula(&mut self, system: &System, formula: Formula) -> Bool {
        if let Some(known) = self.formulas.get(&formula) {
            return known.clone();
        }
        let mut each = |parts: &[Formula]| parts.iter().map(|&part| self.formula(system, part)).collect::<Vec<_>>();
        let ast = match system.node(formula) {
            Node::All(parts) => conjunction(each(parts)),
            Node::Any(parts) if parts.is_empty() => Bool::from_bool(false),
            Node::Any(parts) => Bool::or(&each(parts)),
            Node::Within(form, range) => conjunction(bounds(&self.form(system, *form), *range)),
            Node::Differs(form, value) => {
                let form = self.form(system, *form);
                Bool::or(&[form.le(number(value - 1)), form.ge(number(value + 1))])
            }
        };
        self.formulas.insert(formula, ast.clone());
        ast
    }
}

fn number(value: i128) -> Int {
    i64::try_from(value).map_or_else(|_| Int::from_i128(value), Int::from_i64)
}

fn bounds(value: &Int, range: Range) -> Vec<Bool> {
    let low = (range.low > -INFINITY).then(|| value.ge(number(range.low)));
    low.into_iter().chain((range.high < INFINITY).then(|| value.le(number(range.high)))).collect()
}

fn conjunction(parts: Vec<Bool>) -> Bool {
    match &parts[..] {
        [] => Bool::from_bool(true),
        [only] => only.clone(),
        _ => Bool::and(&parts),
    }
}

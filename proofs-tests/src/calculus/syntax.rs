//! The paper's core calculus, with barriers and early exits.

use super::Site;
use std::fmt::{self, Debug, Display, Formatter};
use std::ops::{Add, Mul, RangeInclusive, Rem, Sub};

/// The arrays that a kernel may use.
pub const ARRAYS: [char; 3] = ['A', 'B', 'M'];

#[derive(Clone, Debug)]
pub enum Expr {
    Number(i64),
    Tid,
    /// The kernel's one scalar parameter.
    N,
    /// The variable of an enclosing `let`, `var` or `for`; 0 is the innermost.
    Bound(usize),
    Add(Box<Expr>, Box<Expr>),
    Sub(Box<Expr>, Box<Expr>),
    Mul(Box<Expr>, i64),
    /// As in C, by a positive number.
    Rem(Box<Expr>, i64),
}

#[derive(Clone, Debug)]
pub enum Test {
    Less(Expr, Expr),
    Equal(Expr, Expr),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub site: Site,
    pub kind: Kind,
}

/// A list of statements is their sequence, and the empty one is `skip`.
#[derive(Clone, Debug)]
pub enum Kind {
    Let { array: char, index: Expr, body: Vec<Stmt> },
    Store { array: char, index: Expr, value: Expr },
    If { test: Test, then: Vec<Stmt>, otherwise: Vec<Stmt> },
    For { from: Expr, to: Expr, body: Vec<Stmt> },
    Var { body: Vec<Stmt> },
    Sync,
    Break,
    Continue,
    Return,
}

/// A closed program whose statements are numbered from 1, in order.
#[derive(Clone)]
pub struct Kernel {
    pub body: Vec<Stmt>,
    /// The values that the contract allows for `n`.
    pub sizes: RangeInclusive<i64>,
}

impl From<Kind> for Stmt {
    fn from(kind: Kind) -> Stmt {
        Stmt { site: 0, kind }
    }
}

impl Kernel {
    /// Any statements make a kernel: an unbound variable counts round the bound ones, or is `tid` if there are none,
    /// and an exit from no loop is a `return`.
    pub fn new(mut body: Vec<Stmt>, sizes: RangeInclusive<i64>) -> Kernel {
        close(&mut body, 0, false, &mut 0);
        Kernel { body, sizes }
    }
}

fn close(body: &mut [Stmt], bound: usize, in_loop: bool, sites: &mut Site) {
    for stmt in body {
        *sites += 1;
        stmt.site = *sites;
        match &mut stmt.kind {
            Kind::Let { index, body, .. } => {
                index.close(bound);
                close(body, bound + 1, in_loop, sites);
            }
            Kind::Store { index, value, .. } => [index, value].into_iter().for_each(|expr| expr.close(bound)),
            Kind::If { test: Test::Less(a, b) | Test::Equal(a, b), then, otherwise } => {
                [a, b].into_iter().for_each(|expr| expr.close(bound));
                [then, otherwise].into_iter().for_each(|arm| close(arm, bound, in_loop, sites));
            }
            Kind::For { from, to, body } => {
                [from, to].into_iter().for_each(|expr| expr.close(bound));
                close(body, bound + 1, true, sites);
            }
            Kind::Var { body } => close(body, bound + 1, in_loop, sites),
            Kind::Break | Kind::Continue if !in_loop => stmt.kind = Kind::Return,
            Kind::Sync | Kind::Break | Kind::Continue | Kind::Return => {}
        }
    }
}

impl Expr {
    fn close(&mut self, bound: usize) {
        match self {
            Expr::Bound(_) if bound == 0 => *self = Expr::Tid,
            Expr::Bound(index) => *index %= bound,
            Expr::Add(a, b) | Expr::Sub(a, b) => [a, b].into_iter().for_each(|side| side.close(bound)),
            Expr::Mul(a, _) | Expr::Rem(a, _) => a.close(bound),
            Expr::Number(_) | Expr::Tid | Expr::N => {}
        }
    }
}

impl Add for Expr {
    type Output = Expr;

    fn add(self, other: Expr) -> Expr {
        Expr::Add(self.into(), other.into())
    }
}

impl Sub for Expr {
    type Output = Expr;

    fn sub(self, other: Expr) -> Expr {
        Expr::Sub(self.into(), other.into())
    }
}

impl Mul<i64> for Expr {
    type Output = Expr;

    fn mul(self, factor: i64) -> Expr {
        Expr::Mul(self.into(), factor)
    }
}

impl Rem<i64> for Expr {
    type Output = Expr;

    fn rem(self, modulus: i64) -> Expr {
        Expr::Rem(self.into(), modulus)
    }
}

/// An expression, under a number of binders.
struct Scoped<'a>(&'a Expr, usize);

impl Display for Scoped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bound = self.1;
        match self.0 {
            Expr::Number(number) => write!(f, "{number}"),
            Expr::Tid => write!(f, "tid"),
            Expr::N => write!(f, "n"),
            Expr::Bound(index) => write!(f, "x{}", bound - 1 - index),
            Expr::Add(a, b) => write!(f, "({} + {})", Scoped(a, bound), Scoped(b, bound)),
            Expr::Sub(a, b) => write!(f, "({} - {})", Scoped(a, bound), Scoped(b, bound)),
            Expr::Mul(a, factor) => write!(f, "{} * {factor}", Scoped(a, bound)),
            Expr::Rem(a, modulus) => write!(f, "{} % {modulus}", Scoped(a, bound)),
        }
    }
}

/// A failing property shows its kernel this way.
impl Debug for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nn in {:?}", self.sizes)?;
        print(f, &self.body, 0, 0)
    }
}

fn print(f: &mut Formatter<'_>, body: &[Stmt], bound: usize, depth: usize) -> fmt::Result {
    let (indent, show) = ("  ".repeat(depth), |expr| Scoped(expr, bound));
    for Stmt { site, kind } in body {
        write!(f, "{site:3} {indent}")?;
        match kind {
            Kind::Let { array, index, .. } => writeln!(f, "let x{bound} = {array}[{}] in", show(index)),
            Kind::Store { array, index, value } => writeln!(f, "{array}[{}] := {}", show(index), show(value)),
            Kind::If { test: Test::Less(a, b), .. } => writeln!(f, "if {} < {}", show(a), show(b)),
            Kind::If { test: Test::Equal(a, b), .. } => writeln!(f, "if {} == {}", show(a), show(b)),
            Kind::For { from, to, .. } => writeln!(f, "for x{bound} in {}..{}", show(from), show(to)),
            Kind::Var { .. } => writeln!(f, "var x{bound}."),
            Kind::Sync | Kind::Break | Kind::Continue | Kind::Return => {
                writeln!(f, "{}", format!("{kind:?}").to_lowercase())
            }
        }?;
        if let Kind::Let { body, .. } | Kind::For { body, .. } | Kind::Var { body } = kind {
            print(f, body, bound + 1, depth + 1)?;
        } else if let Kind::If { then, otherwise, .. } = kind {
            print(f, then, bound, depth + 1)?;
            if !otherwise.is_empty() {
                writeln!(f, "    {indent}else")?;
                print(f, otherwise, bound, depth + 1)?;
            }
        }
    }
    Ok(())
}

//! Random typed expressions over three inputs with few values, and their meaning without any simplification.

use jaminan::{Op, Type};
use proptest::prelude::*;
use proptest::sample::select;
use protocol::{Role, Symbol, Term, Terms};

/// Few enough for every assignment to be tried.
const VALUES: i128 = 7;
const TYPES: [Type; 11] = {
    use Type::*;
    [I32, I32, I32, U32, U32, U32, I64, U64, I8, U8, U16]
};

#[derive(Clone, Debug)]
pub enum Expr {
    Input(usize),
    Number(Type, i128),
    Op(Type, Op, Vec<Expr>),
}

/// The type and the least value of each input.
#[derive(Clone, Debug)]
pub struct Inputs(pub [(Type, i128); 3]);

/// An expression without types, which [`Shape::typed`] gives it.
#[derive(Clone, Debug)]
pub enum Shape {
    Input(usize),
    Number(i128),
    Op(Op, Vec<Shape>),
    /// Computed in another type, and then converted.
    As(Type, Box<Shape>),
    Compare(Op, Type, Vec<Shape>),
}

pub fn inputs() -> impl Strategy<Value = Inputs> {
    let input = (select(&TYPES[..]), select(&[0, 0, 0, -3, 1, 28, 120][..]));
    [input.clone(), input.clone(), input].prop_map(|inputs| Inputs(inputs.map(|(ty, low)| (ty, low.max(ty.range().0)))))
}

pub fn shape() -> impl Strategy<Value = Shape> {
    use Op::*;
    use proptest::collection::vec;
    let special = select(&[8, 15, 16, 24, 31, 32, 33, 85, 255, 256, -32, 1 << 30, 1 << 31, 0x9e37_79b9, 1 << 32][..]);
    let leaf = prop_oneof![6 => (0..3usize).prop_map(Shape::Input), 3 => (-2..7i128).prop_map(Shape::Number), 1 => special.prop_map(Shape::Number)];
    let operations = &[
        Add,
        Add,
        Add,
        Sub,
        Sub,
        Mul,
        Mul,
        Mul,
        Div,
        Div,
        Rem,
        Rem,
        Shl,
        Shl,
        Shr,
        Shr,
        And,
        And,
        Or,
        Xor,
        Not,
        Neg,
        Min,
        Max,
        Select,
        Select,
        MulHigh,
        Popcount,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
    ];
    leaf.prop_recursive(4, 20, 2, move |inner| {
        let operation = (select(&operations[..]), vec(inner.clone(), 3));
        prop_oneof![
            10 => operation.prop_map(|(op, operands)| Shape::Op(op, operands[..op.arity()].to_vec())),
            2 => (select(&TYPES[..]), inner.clone()).prop_map(|(ty, shape)| Shape::As(ty, shape.into())),
            1 => comparison(inner),
        ]
    })
}

pub fn comparison(side: impl Strategy<Value = Shape>) -> impl Strategy<Value = Shape> {
    let parts =
        (select(&[Op::Eq, Op::Eq, Op::Ne, Op::Lt, Op::Le][..]), select(&TYPES[..]), proptest::collection::vec(side, 2));
    parts.prop_map(|(op, ty, sides)| Shape::Compare(op, ty, sides))
}

impl Shape {
    pub fn typed(&self, ty: Type) -> Expr {
        let converted = |inner: Expr| Expr::Op(ty, Op::Convert, vec![inner]);
        match self {
            Shape::Input(place) => converted(Expr::Input(*place)),
            Shape::As(from, inner) => converted(inner.typed(*from)),
            Shape::Compare(op, of, sides) => {
                converted(Expr::Op(Type::Bool, *op, sides.iter().map(|side| side.typed(*of)).collect()))
            }
            Shape::Op(op @ (Op::And | Op::Or | Op::Xor | Op::Not | Op::Select), operands) if ty == Type::Bool => {
                Expr::Op(ty, *op, operands.iter().map(|operand| operand.typed(ty)).collect())
            }
            _ if ty == Type::Bool => converted(self.typed(Type::I32)),
            Shape::Number(number) => Expr::Number(ty, *number),
            Shape::Op(op, operands) => {
                let operand = |(place, shape): (usize, &Shape)| match (op, place) {
                    (Op::Select, 0) => shape.typed(Type::Bool),
                    (Op::Shl | Op::Shr, 1) => shape.typed(Type::U32),
                    _ => shape.typed(ty),
                };
                Expr::Op(ty, *op, operands.iter().enumerate().map(operand).collect())
            }
        }
    }
}

impl Inputs {
    pub fn declare(&self, terms: &mut Terms, role: &Role) -> [Term; 3] {
        self.0.map(|(ty, low)| terms.variable(Symbol::new("x", ty, role.clone()).within(low, low + VALUES - 1)))
    }

    /// Every assignment, as numbers.
    pub fn assignments(&self) -> impl Iterator<Item = [i128; 3]> + '_ {
        (0..VALUES.pow(3))
            .map(|count| std::array::from_fn(|place| self.0[place].1 + count / VALUES.pow(place as u32) % VALUES))
    }
}

impl Expr {
    pub fn build(&self, terms: &mut Terms, inputs: [Term; 3]) -> Term {
        match self {
            Expr::Input(place) => inputs[*place],
            Expr::Number(ty, number) => terms.int(*ty, *number),
            Expr::Op(ty, op, operands) => {
                let operands: Vec<Term> = operands.iter().map(|operand| operand.build(terms, inputs)).collect();
                terms.op(*ty, *op, &operands)
            }
        }
    }

    /// The type and canonical value; `None` on a division by zero, or where `allowed` rejects an operation, given the
    /// types of its result and first operand and the operands' values.
    pub fn evaluate(
        &self,
        inputs: &Inputs,
        numbers: [i128; 3],
        allowed: fn(Op, Type, Type, &[u64]) -> bool,
    ) -> Option<(Type, u64)> {
        match self {
            Expr::Input(place) => Some((inputs.0[*place].0, numbers[*place] as u64)),
            Expr::Number(ty, number) => Some((*ty, ty.wrap(*number as u64))),
            Expr::Op(ty, Op::Select, operands) => {
                let arm = if operands[0].evaluate(inputs, numbers, allowed)?.1 != 0 { 1 } else { 2 };
                Some((*ty, operands[arm].evaluate(inputs, numbers, allowed)?.1))
            }
            Expr::Op(ty, op, operands) => {
                let operands = operands.iter().map(|operand| operand.evaluate(inputs, numbers, allowed));
                let (types, values): (Vec<Type>, Vec<u64>) = operands.collect::<Option<_>>()?;
                allowed(*op, *ty, types[0], &values).then_some((*ty, op.apply(*ty, types[0], &values)?))
            }
        }
    }
}

/// Whether the operation overflows when its operands are read as signed numbers of at least 32 bits.
pub fn overflows_as_signed(op: Op, ty: Type, values: &[u64]) -> bool {
    let Some(signed) = Type::integer(ty.bytes(), true).filter(|_| ty.bits() >= 32) else { return false };
    let [a, b] = [values[0], values[values.len() - 1]].map(|value| signed.number(signed.wrap(value)));
    !signed.holds(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Neg => -a,
        Op::Div if b == -1 && ty.is_signed() => -a,
        _ => 0,
    })
}

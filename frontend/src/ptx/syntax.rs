//! The text of a template, as declarations and instructions.

use super::{Translated, Unmodelled};
use jaminan::Type;

/// The most registers that `.reg .b32 r<N>` may declare.
const MAX_REGISTERS: u64 = 256;

#[derive(Debug, PartialEq)]
pub enum Item {
    Open,
    Close,
    Register {
        name: String,
        ty: Type,
    },
    /// With the predicate that guards it, if any.
    Instruction(Option<Argument>, Instruction),
}

/// `ld.global.u32 %0, [%1]` has the opcode `ld` and the modifiers `global` and `u32`.
#[derive(Debug, PartialEq)]
pub struct Instruction {
    pub opcode: String,
    pub modifiers: Vec<String>,
    pub arguments: Vec<Argument>,
}

#[derive(Debug, PartialEq)]
pub enum Argument {
    /// `%0`.
    Operand(usize),
    /// A register that is declared or special, or `_`.
    Name(String),
    Integer(i64),
    /// The bits of `0f3F800000` or of its `0d` form, or a decimal.
    Float(Type, u64),
    Not(Box<Argument>),
    /// `{a, b}`, or the two results `a|b`.
    List(Vec<Argument>),
    /// The sum of the terms in `[a + b]`.
    Address(Vec<Argument>),
}

impl Instruction {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|own| own == modifier)
    }

    pub fn unmodelled(&self) -> Unmodelled {
        let name: Vec<&str> = std::iter::once(&self.opcode).chain(&self.modifiers).map(String::as_str).collect();
        format!("the PTX instruction `{}`", name.join("."))
    }

    /// Fails unless every modifier is accepted.
    pub fn only(&self, accept: impl Fn(&str) -> bool) -> Translated {
        if self.modifiers.iter().all(|modifier| accept(modifier)) { Ok(()) } else { Err(self.unmodelled()) }
    }

    pub fn argument(&self, index: usize) -> Translated<&Argument> {
        self.arguments.get(index).ok_or_else(|| self.unmodelled())
    }
}

impl Argument {
    /// The members of a list; anything else is its own only member.
    pub fn members(&self) -> &[Argument] {
        match self {
            Argument::List(members) => members,
            single => std::slice::from_ref(single),
        }
    }
}

/// The type of a suffix that the IR computes with. Untyped bits are unsigned.
pub fn scalar_type(suffix: &str) -> Option<Type> {
    match suffix {
        "pred" => Some(Type::Bool),
        "f32" => Some(Type::F32),
        "f64" => Some(Type::F64),
        _ => {
            let bits: u64 = suffix.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
            Type::integer(bits / 8, suffix.starts_with('s')).filter(|ty| u64::from(ty.bits()) == bits)
        }
    }
}

/// As [`scalar_type`], with 16-bit floats and their pairs as bits.
pub fn storage_type(suffix: &str) -> Option<Type> {
    match suffix {
        "f16" | "bf16" => Some(Type::U16),
        "f16x2" | "bf16x2" => Some(Type::U32),
        _ => scalar_type(suffix),
    }
}

pub fn parse(template: &str) -> Translated<Vec<Item>> {
    let mut parser = Parser { rest: template };
    let mut items = Vec::new();
    loop {
        parser.skip_blanks();
        let start = parser.rest;
        if start.is_empty() {
            return Ok(items);
        }
        if parser.item(&mut items).is_none() {
            let text: String = start.chars().take_while(|c| !matches!(c, ';' | '\n')).take(60).collect();
            return Err(format!("the PTX `{}`", text.trim_end()));
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn item(&mut self, items: &mut Vec<Item>) -> Option<()> {
        if self.eat('{') {
            items.push(Item::Open);
        } else if self.eat('}') {
            items.push(Item::Close);
        } else if !self.eat(';') {
            let guard = if self.eat('@') { Some(self.simple()?) } else { None };
            let head = self.word()?;
            match head.strip_prefix(".reg") {
                Some(attached) => self.declaration(attached, items)?,
                None => items.push(Item::Instruction(guard, self.instruction(head)?)),
            }
            return self.eat(';').then_some(());
        }
        Some(())
    }

    /// The type is `attached` in `.reg.b32 r`, and the next word in `.reg .b32 r`.
    fn declaration(&mut self, attached: &'a str, items: &mut Vec<Item>) -> Option<()> {
        let suffix = if attached.is_empty() { self.word()? } else { attached };
        let ty = storage_type(suffix.strip_prefix('.')?)?;
        let names = self.separated(',', |this| {
            let name = register_name(this.word()?);
            if !this.eat('<') {
                return Some(vec![name]);
            }
            let count: u64 = this.word()?.parse().ok().filter(|&count| count <= MAX_REGISTERS)?;
            this.eat('>').then(|| (0..count).map(|i| format!("{name}{i}")).collect())
        })?;
        items.extend(names.into_iter().flatten().map(|name| Item::Register { name, ty }));
        Some(())
    }

    fn instruction(&mut self, head: &str) -> Option<Instruction> {
        let mut parts = head.split('.').map(str::to_owned);
        let opcode = parts.next()?;
        self.skip_blanks();
        let arguments = if self.rest.starts_with(';') { Vec::new() } else { self.separated(',', Self::argument)? };
        Some(Instruction { opcode, modifiers: parts.collect(), arguments })
    }

    fn argument(&mut self) -> Option<Argument> {
        if self.eat('{') {
            let members = self.separated(',', Self::simple)?;
            return self.eat('}').then_some(Argument::List(members));
        }
        if self.eat('[') {
            let terms = self.separated('+', Self::simple)?;
            return self.eat(']').then_some(Argument::Address(terms));
        }
        let first = self.simple()?;
        Some(if self.eat('|') { Argument::List(vec![first, self.simple()?]) } else { first })
    }

    fn simple(&mut self) -> Option<Argument> {
        if self.eat('!') {
            return Some(Argument::Not(Box::new(atom(self.word()?)?)));
        }
        match (self.eat('-'), atom(self.word()?)?) {
            (false, argument) => Some(argument),
            (true, Argument::Integer(number)) => Some(Argument::Integer(number.wrapping_neg())),
            (true, Argument::Float(ty, bits)) => Some(Argument::Float(ty, bits ^ 1 << (ty.bits() - 1))),
            (true, _) => None,
        }
    }

    fn separated<T>(&mut self, separator: char, member: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut members = vec![member(self)?];
        while self.eat(separator) {
            members.push(member(self)?);
        }
        Some(members)
    }

    fn word(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let inside = |c: char| c.is_ascii_alphanumeric() || "_%$.:".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(|c| !inside(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }
}

fn atom(word: &str) -> Option<Argument> {
    if let Some(index) = word.strip_prefix('%').and_then(|digits| digits.parse().ok()) {
        return Some(Argument::Operand(index));
    }
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(Argument::Name(register_name(word)));
    }
    let lower = word.to_ascii_lowercase();
    let digits = |from: usize, radix| u64::from_str_radix(lower[from..].trim_end_matches('u'), radix).ok();
    Some(match lower.get(..2) {
        Some("0f") => Argument::Float(Type::F32, Type::F32.wrap(digits(2, 16)?)),
        Some("0d") => Argument::Float(Type::F64, digits(2, 16)?),
        Some("0x") => Argument::Integer(digits(2, 16)? as i64),
        Some("0b") => Argument::Integer(digits(2, 2)? as i64),
        _ if lower.contains('.') => Argument::Float(Type::F64, lower.parse::<f64>().ok()?.to_bits()),
        _ => Argument::Integer(digits(0, if lower.starts_with('0') { 8 } else { 10 })? as i64),
    })
}

/// A template with operands writes `%` twice.
fn register_name(word: &str) -> String {
    word.replace("%%", "%")
}

//! What the names in a protocol's text stand for.

use super::Reader;
use crate::syntax::SyntaxError;
use crate::syntax::outline::{self, Declaration, Place, Source};
use crate::syntax::typing::Function;
use crate::{ArrayId, Interval, Role, Symbol, SymbolId, Term, Terms};
use jaminan::{Axis, Builtin, Span, Type};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Scope {
    meanings: FxHashMap<String, Meaning>,
    /// In order of declaration.
    names: Vec<String>,
    /// The types of the arguments that each symbol was first applied to.
    signatures: FxHashMap<SymbolId, Vec<Type>>,
    launch: FxHashMap<(Builtin, Axis), Term>,
}

enum Meaning {
    Value(Term),
    /// With the counters around its declaration, which are the arguments if none is written.
    Symbol(SymbolId, Vec<Term>),
}

impl Scope {
    pub(super) fn define(&mut self, name: String, value: Term) -> Result<(), String> {
        self.bind(name, Meaning::Value(value))
    }

    fn bind(&mut self, name: String, meaning: Meaning) -> Result<(), String> {
        if outline::launch_variable(&name).is_some() || name.parse::<bool>().is_ok() {
            return Err(format!("`{name}` is built in"));
        }
        if self.meanings.insert(name.clone(), meaning).is_some() {
            return Err(format!("`{name}` is declared twice"));
        }
        self.names.push(name);
        Ok(())
    }

    pub(super) fn mark(&self) -> usize {
        self.names.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        for name in self.names.drain(mark..) {
            self.meanings.remove(&name);
        }
    }

    pub(super) fn resolve(&mut self, terms: &mut Terms, name: &str, args: &[Term]) -> Result<Option<Term>, String> {
        let (id, args) = match (self.meanings.get(name), args) {
            (Some(Meaning::Value(value)), []) => return Ok(Some(*value)),
            (Some(Meaning::Value(_)), _) => return Err(format!("`{name}` takes no arguments")),
            (Some(Meaning::Symbol(id, counters)), []) => (*id, &counters[..]),
            (Some(Meaning::Symbol(id, _)), _) => (*id, args),
            (None, _) => {
                let variable = outline::launch_variable(name).filter(|_| args.is_empty());
                return Ok(variable.map(|(builtin, axis)| self.launch_value(terms, builtin, axis)));
            }
        };
        let types: Vec<Type> = args.iter().map(|&arg| terms.ty(arg)).collect();
        let expected = match terms.symbol(id).role {
            Role::Builtin(..) | Role::Param | Role::Counter if !types.is_empty() => "no arguments",
            Role::Contents(_) if types != [Type::I64] => "one argument, an i64 offset",
            Role::Load(_) if types.last() != Some(&Type::I64) => "counters and then an i64 offset",
            _ if *self.signatures.entry(id).or_insert_with(|| types.clone()) != types => {
                "arguments of the same number and types everywhere"
            }
            _ => return Ok(Some(terms.apply(id, args))),
        };
        Err(format!("`{name}` takes {expected}"))
    }

    /// A dimension that is not declared is 1, and an index is anything below its dimension.
    pub(super) fn launch_value(&mut self, terms: &mut Terms, builtin: Builtin, axis: Axis) -> Term {
        if let Some(&value) = self.launch.get(&(builtin, axis)) {
            return value;
        }
        let dimension = outline::dimension_of(builtin).map(|dimension| self.launch_value(terms, dimension, axis));
        let value = match dimension.map(|dimension| terms.range(dimension).high) {
            None => terms.int(Type::U32, 1),
            Some(1) => terms.int(Type::U32, 0),
            Some(most) => terms.variable(outline::launch_symbol(builtin, axis, 0, most - 1)),
        };
        self.launch.insert((builtin, axis), value);
        value
    }

    pub(super) fn fix_launch(&mut self, terms: &Terms, name: &str, value: Term) -> Result<(), String> {
        let (builtin, axis) = launch_variable(name)?;
        if outline::dimension_of(builtin).is_none() && terms.range(value).high == 0 {
            return Err(format!("`{name}` cannot be 0"));
        }
        match self.launch.insert((builtin, axis), value) {
            Some(_) => Err(format!("`{name}` is declared twice, or after it or its index was used")),
            None => Ok(()),
        }
    }

    pub(super) fn open_launch(&mut self, terms: &mut Terms, name: &str, range: (i128, i128)) -> Result<(), String> {
        let ((builtin, axis), Interval { low, high }) = (launch_variable(name)?, interval(Type::U32, range)?);
        let value = terms.variable(outline::launch_symbol(builtin, axis, low, high));
        self.fix_launch(terms, name, value)
    }
}

fn launch_variable(name: &str) -> Result<(Builtin, Axis), String> {
    outline::launch_variable(name).ok_or_else(|| format!("`{name}` is not a launch variable such as `blockDim.x`"))
}

fn interval(ty: Type, (low, high): (i128, i128)) -> Result<Interval, String> {
    let fits = low <= high && ty.holds(low) && ty.holds(high);
    fits.then_some(Interval { low, high }).ok_or_else(|| format!("{low}..={high} is not a range of {ty}"))
}

impl Reader<'_> {
    pub(super) fn array_id(&self, name: &str) -> Result<ArrayId, String> {
        self.array_ids.get(name).copied().ok_or_else(|| format!("`{name}` is not a declared array"))
    }

    /// `role` is that of a declaration which names no source.
    pub(super) fn declare(
        &mut self,
        declaration: Declaration,
        role: Role,
        place: Place,
    ) -> Result<SymbolId, SyntaxError> {
        let here = |message: String| SyntaxError::new(place.start, message);
        let symbol = self.symbol(&declaration, role).map_err(here)?;
        let is_launch_value = matches!(symbol.role, Role::Param | Role::Builtin(..));
        let span = if is_launch_value && place.span.is_none() { Span::default() } else { self.span(place)? };
        let counters = if matches!(symbol.role, Role::Opaque(_)) { self.counters.clone() } else { Vec::new() };
        if !symbol.role.is_exact() && Function::named(&declaration.id).is_some() {
            return Err(here(format!("`{}` is built in", declaration.id)));
        }
        let id = self.terms.declare(symbol.at(span));
        self.scope.bind(declaration.id, Meaning::Symbol(id, counters)).map_err(here)?;
        Ok(id)
    }

    fn symbol(&mut self, declaration: &Declaration, default_role: Role) -> Result<Symbol, String> {
        let Declaration { id, name, ty, source, range, variation, uses } = declaration;
        let role = match source {
            None => default_role,
            Some(Source::Opaque(phrase)) => Role::Opaque(phrase.clone()),
            Some(Source::Load(array)) => Role::Load(self.array_id(array)?),
            Some(Source::Contents(array)) => Role::Contents(self.array_id(array)?),
            Some(Source::Param) => Role::Param,
            Some(Source::Counter) if *ty == Type::I32 => Role::Counter,
            Some(Source::Counter) => return Err("a counter is an i32".into()),
            Some(Source::Builtin(name)) if *ty == Type::U32 => {
                launch_variable(name).map(|(builtin, axis)| Role::Builtin(builtin, axis))?
            }
            Some(Source::Builtin(_)) => return Err("a launch variable is a u32".into()),
        };
        let plain = outline::plain_symbol(name.as_ref().unwrap_or(id), *ty, role);
        Ok(Symbol {
            range: range.map_or(Ok(plain.range), |range| interval(*ty, range))?,
            variation: variation.unwrap_or(plain.variation),
            uses: uses.iter().map(|used| self.used_symbol(used)).collect::<Result<_, _>>()?,
            ..plain
        })
    }

    fn used_symbol(&mut self, name: &str) -> Result<SymbolId, String> {
        let launch_value = outline::launch_variable(name)
            .map(|(builtin, axis)| self.scope.launch_value(&mut self.terms, builtin, axis));
        let symbol = match self.scope.meanings.get(name) {
            Some(Meaning::Symbol(id, _)) => Some(*id),
            _ => launch_value.and_then(|value| self.terms.head(value)),
        };
        symbol.ok_or_else(|| format!("`{name}` is not a declared symbol"))
    }
}

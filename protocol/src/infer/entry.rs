//! The start and end of a run: the launch, the parameters and the contract.

use super::axes::Level;
use super::local::Local;
use super::pointer::{ArrayKey, ObjectId, Pointer, Value};
use super::state::State;
use super::{BadAssumption, Contract, Run};
use crate::{Array, Doubt, Interval, Kind, Param, Protocol, Role, Step, Symbol, Term, Variation};
use jaminan::{Argument, Axis, Builtin, GapKind, Kernel, LaunchBounds, Leaf, Op, Shape, Space, Type};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

pub(super) const MAX_BLOCK_THREADS: u32 = 1024;
pub(super) const MAX_BLOCK_DIM: [u32; 3] = [1024, 1024, 64];
pub(super) const MAX_GRID_DIM: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// A kernel's parameters take at most 4 KB.
pub const MAX_PARAM_LEAVES: usize = 4096;

impl Run<'_> {
    /// `None` if the guesses have changed, and the run must be repeated.
    pub(super) fn kernel(&mut self, kernel: &Kernel, contract: &Contract) -> Result<Option<Protocol>, BadAssumption> {
        contract.site.iter().for_each(|site| self.import(site, kernel));
        self.declare_launch(kernel, contract);
        let mut state = State::default();
        let args: Vec<Value> =
            kernel.params.iter().map(|param| self.param(&param.name, &param.shape, &mut state)).collect();
        self.assume_site();
        self.constants = kernel.scope.constants.clone();
        self.assume_contract(contract)?;
        self.declare_sizes(contract)?;
        if self.outdated {
            return Ok(None);
        }
        let mut body = Vec::new();
        match &kernel.body {
            Ok(function) => drop(self.call(*function, &args, state, &mut body)),
            Err(gap) => body.push(Step::Gap(gap.clone())),
        }
        // The part that was run is too large to check as well, and no other guess would make it smaller.
        if self.effort() >= 100 {
            self.span = kernel.span;
            return Ok(Some(Protocol { body: vec![self.too_large()], ..self.protocol.clone() }));
        }
        if !self.objects.escaped.is_empty() && self.guesses.written.contains(&ArrayKey::Untraced(Space::Global)) {
            self.span = kernel.span;
            let detail = "a write through an untraced pointer, which may point to a local variable";
            body.insert(0, self.gap(GapKind::Unsupported, detail));
        }
        body.splice(..0, self.wrapped_products().filter(|_| contract.claims_overflow));
        self.settle_copied_axes(&mut body);
        self.outdated |= self.read_as_constant.keys().any(|&(array, _)| self.may_be_written(array));
        Ok((!self.outdated).then(|| Protocol { body, ..self.protocol.clone() }))
    }

    fn declare_launch(&mut self, kernel: &Kernel, contract: &Contract) {
        let most_threads = match kernel.launch_bounds {
            LaunchBounds::AtMost(threads) => threads.clamp(1, MAX_BLOCK_THREADS),
            LaunchBounds::Absent | LaunchBounds::Unevaluated => MAX_BLOCK_THREADS,
        };
        let block_limits = MAX_BLOCK_DIM.map(|limit| limit.min(most_threads));
        let (thread_idx, block_dim) = self.declare_level(Level::Block, contract.block_dim, block_limits);
        let (block_idx, grid_dim) = self.declare_level(Level::Grid, contract.grid_dim, MAX_GRID_DIM);
        self.protocol.launch = crate::Launch { thread_idx, block_idx, block_dim, grid_dim };
        if contract.block_dim.is_none() {
            let threads = self.protocol.launch.threads_per_block(&mut self.protocol.terms);
            let legal = self.terms().with_number(Op::Le, threads, most_threads.into());
            self.protocol.preconditions.extend(Some(legal).filter(|&legal| legal != Term::TRUE));
            if kernel.launch_bounds == LaunchBounds::Unevaluated {
                let cause = "`__launch_bounds__`, which could not be evaluated".to_owned();
                self.protocol.doubts.push(Doubt { span: kernel.span, cause });
            }
        }
    }

    /// The indices and the dimensions.
    fn declare_level(&mut self, level: Level, given: Option<[u32; 3]>, limits: [u32; 3]) -> ([Term; 3], [Term; 3]) {
        let (index, dim, variation) = match level {
            Level::Block => (Builtin::ThreadIdx, Builtin::BlockDim, Variation::ByThread),
            Level::Grid => (Builtin::BlockIdx, Builtin::GridDim, Variation::ByBlock),
        };
        let symbol = |builtin, axis| Symbol::new(Builtin::path(builtin, axis), Type::U32, Role::Builtin(builtin, axis));
        let launched = Axis::ALL.map(|axis| if given.is_none() { self.imported_dim(level, axis) } else { None });
        let dims = Axis::ALL.map(|axis| {
            let (launched, limit) = (launched[axis as usize], limits[axis as usize].into());
            let size = match (given, launched.map(|size| self.protocol.terms.range(size))) {
                (Some(given), _) => self.int(Type::U32, given[axis as usize]),
                (None, Some(range)) => match (range.low.clamp(1, limit), range.high.clamp(1, limit)) {
                    (low, high) if low == high => self.int(Type::U32, low),
                    (low, high) => self.unless_fixed(symbol(dim, axis).within(low, high)),
                },
                (None, None) if self.guesses.axes.is_open(level, axis) => {
                    self.unless_fixed(symbol(dim, axis).within(1, limit))
                }
                (None, None) => self.int(Type::U32, 1),
            };
            let as_launched = launched.map_or(Term::TRUE, |launched| self.terms().equal(size, launched));
            self.protocol.preconditions.extend(Some(as_launched).filter(|&holds| holds != Term::TRUE));
            size
        });
        let indices = Axis::ALL.map(|axis| match self.protocol.terms.range(dims[axis as usize]).high {
            ..=1 => self.int(Type::U32, 0),
            most => self.terms().variable(symbol(index, axis).within(0, most - 1).varying(variation)),
        });
        let shown = [0, 1, 2].map(|axis| match (self.protocol.terms.range(dims[axis]), launched[axis]) {
            (Interval { low, high }, _) if low == high => low.to_string(),
            (_, Some(size)) => self.describe(size),
            (Interval { low, high }, None) => format!("{low} to {high}"),
        });
        let origin = match &self.imported {
            _ if given.is_some() => "as given".to_owned(),
            Some(imported) if launched.iter().any(Option::is_some) => {
                format!("from the launch at {}:{}", imported.site.path, imported.site.line)
            }
            _ => "1 on each axis that the kernel does not mention".to_owned(),
        };
        self.protocol.assumptions.push(format!("{} = ({}), {origin}", dim.name(), shown.join(", ")));
        (indices, dims)
    }

    fn describe(&self, size: Term) -> String {
        let terms = &self.protocol.terms;
        let is_plain = |&term: &Term| terms.head(term).is_none_or(|symbol| terms.symbol(symbol).role.is_exact());
        let parts = terms.subterms([size]);
        if parts.len() < 16 && parts.iter().all(is_plain) {
            terms.display(size).to_string()
        } else {
            "as computed".to_owned()
        }
    }

    pub(super) fn unless_fixed(&mut self, symbol: Symbol) -> Term {
        match self.guesses.fixed.get(&symbol.name) {
            Some(&value) => self.terms().constant(symbol.ty, value),
            None => self.terms().variable(symbol),
        }
    }

    pub(super) fn param(&mut self, name: &str, shape: &Shape, state: &mut State) -> Value {
        let leaves = shape.leaves(name, MAX_PARAM_LEAVES);
        let values: Vec<Value> = leaves.iter().map(|leaf| self.param_leaf(leaf)).collect();
        if shape.scalar().is_some() {
            return values[0];
        }
        // Bit fields and the like are not leaves, but they too are the same in every thread.
        let mut local = Local::holding(self.computed_from(Type::U64, &format!("a part of `{name}`"), &[]));
        for (leaf, value) in leaves.iter().zip(values) {
            local.set(leaf.offset as i64, leaf.ty, value);
        }
        let object = self.objects.argument(shape.clone().into());
        self.objects.names.insert(object, name.to_owned());
        state.locals.insert(object, Rc::new(local));
        Value::Pointer(self.start_of(object))
    }

    fn param_leaf(&mut self, leaf: &Leaf) -> Value {
        let argument = self.next_argument(&leaf.path);
        let mut symbol = Symbol::new(&leaf.path, leaf.ty, Role::Param);
        match leaf.shape {
            Shape::Pointer(element) => return Value::Pointer(self.pointer_param(&leaf.path, element, argument)),
            Shape::Enum { low, high, .. } => symbol = symbol.within((*low).into(), (*high).into()),
            Shape::Scalar(_) | Shape::Array { .. } | Shape::Record { .. } => {}
        }
        let passed = if let Argument::Scalar(id) = argument { Some(self.imported_value(id)) } else { None };
        let passed = passed.filter(|&passed| self.protocol.terms.ty(passed) == leaf.ty);
        let value = passed.unwrap_or_else(|| self.unless_fixed(symbol));
        self.protocol.params.push(Param { name: leaf.path.clone(), value });
        Value::Scalar(value)
    }

    fn pointer_param(&mut self, path: &str, element: &Arc<Shape>, argument: Argument) -> Pointer {
        let shape = Shape::Array { element: element.clone(), count: None }.into();
        let array = Array::new(path, Space::Global, shape);
        if let (Argument::Alias { of, distance }, Some(imported)) = (argument, &self.imported) {
            let (mut of, mut distances) = (of, vec![distance]);
            while let Argument::Alias { of: earlier, distance } = imported.site.launch.args[of] {
                of = earlier;
                distances.push(distance);
            }
            let (start, zero) = (imported.leaves[of].clone(), self.int(Type::I64, 0));
            let offset = distances.into_iter().fold(zero, |sum, id| {
                let distance = self.imported_value(id);
                self.terms().add(sum, distance)
            });
            self.protocol.params.push(Param { name: Param::distance(path, &start), value: offset });
            self.protocol.assumptions.push(format!("`{path}` and `{start}` point into one buffer at the launch"));
            let object = self.array_object(ArrayKey::Param(start), |_| array);
            self.sizes.note_param(path, object, offset, element);
            return Pointer { offset, ..self.start_of(object) };
        }
        let object = self.array_object(ArrayKey::Param(path.to_owned()), |_| array);
        let start = self.start_of(object);
        self.sizes.note_param(path, object, start.offset, element);
        match argument {
            Argument::Null => {
                self.protocol.params.push(Param { name: Param::null_test(path), value: Term::TRUE });
                return self.start_of(ObjectId::NULL);
            }
            Argument::Buffer { is_null, extent, is_shifted } => {
                self.sizes.shifted.extend(is_shifted.then_some(object));
                self.sizes.allocations.extend(extent.map(|extent| (object, extent)));
                self.imported.iter_mut().for_each(|imported| imported.null_tests.push((object, is_null)))
            }
            Argument::Open | Argument::Scalar(_) | Argument::Alias { .. } => {}
        }
        start
    }

    /// What the contract may name. A parameter hides a constant.
    pub(super) fn scope(&mut self) -> BTreeMap<String, Term> {
        let terms = &mut self.protocol.terms;
        let constants = self.constants.iter().map(|(name, ty, value)| (name.clone(), terms.constant(*ty, *value)));
        let mut scope: BTreeMap<String, Term> = constants.collect();
        scope.append(&mut self.protocol.named_values());
        scope
    }

    pub(super) fn assume_contract(&mut self, contract: &Contract) -> Result<(), BadAssumption> {
        let named = self.scope();
        let mut lookup = |wanted: &str| named.get(wanted).copied();
        for assumption in &contract.assumptions {
            let mut arrays = assumption.contents().iter().flat_map(|clause| &clause.arrays);
            if assumption.names().iter().all(|name| lookup(name).is_some())
                && arrays.all(|path| self.sizes.has_param(path))
            {
                self.assume_contents(assumption, &mut lookup)?;
                let condition = assumption.to_term(self.terms(), &mut lookup);
                let condition = condition.map_err(|error| self.refusal(assumption, error))?;
                self.require(condition, assumption.to_string());
            }
        }
        Ok(())
    }

    pub(super) fn refusal(&self, assumption: impl ToString, cause: impl ToString) -> BadAssumption {
        BadAssumption {
            kernel: self.protocol.name.clone(),
            assumption: assumption.to_string(),
            cause: cause.to_string(),
        }
    }

    /// Adds a precondition. Where it fixes a parameter, the next run starts with the constant.
    pub(super) fn require(&mut self, condition: Term, sentence: String) {
        for part in self.protocol.terms.conjuncts(condition) {
            if let Some((name, value)) = self.fixed_by(part) {
                self.guesses.fixed.entry(name).or_insert(value);
                self.outdated = true;
            }
            self.protocol.preconditions.push(part);
        }
        self.note_assumption(sentence);
    }

    pub(super) fn note_assumption(&mut self, sentence: String) {
        if !self.protocol.assumptions.contains(&sentence) {
            self.protocol.assumptions.push(sentence);
        }
    }

    fn fixed_by(&self, condition: Term) -> Option<(String, u64)> {
        let terms = &self.protocol.terms;
        let [mut variable, constant] = terms.as_op(condition, Op::Eq)?;
        let (Kind::Const(value), compared_as) = (terms.kind(constant), terms.ty(constant)) else { return None };
        if let Some([inner]) = terms.as_op(variable, Op::Convert) {
            let from = terms.ty(inner);
            variable = Some(inner)
                .filter(|_| from.bits() <= compared_as.bits() && from.is_float() == compared_as.is_float())?;
        }
        let Kind::Apply(id, _) = terms.kind(variable) else { return None };
        let symbol = terms.symbol(*id);
        let is_input = matches!(symbol.role, Role::Param | Role::Builtin(Builtin::BlockDim | Builtin::GridDim, _));
        let is_new = !self.guesses.fixed.contains_key(&symbol.name);
        let own = Op::Convert.apply(symbol.ty, compared_as, &[*value])?;
        let is_possible = Op::Convert.apply(compared_as, symbol.ty, &[own]) == Some(*value)
            && symbol.range.contains(symbol.ty.number(own));
        (is_input && is_new && is_possible).then(|| (symbol.name.clone(), own))
    }

    /// Ends the trial of the axes that are only copied: those that reached the protocol are used.
    fn settle_copied_axes(&mut self, body: &mut [Step]) {
        if self.guesses.axes.copied.is_empty() {
            return;
        }
        let mut roots = Vec::new();
        Step::edit_terms(body, &mut |term| roots.push(*term));
        let copied = std::mem::take(&mut self.guesses.axes.copied);
        for id in self.protocol.terms.symbols_in(roots) {
            if let Role::Builtin(builtin, axis) = self.protocol.terms.symbol(id).role {
                self.guesses.axes.used.extend(copied.get(&(Level::of(builtin), axis)));
            }
        }
        self.outdated = true;
    }
}

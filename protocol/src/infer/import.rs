//! A launch site's values, as terms of the kernel's protocol.

use super::Run;
use super::axes::Level;
use super::pointer::ObjectId;
use crate::{Param, Role, Symbol, Term};
use jaminan::{Argument, Axis, FileId, HostValue, Kernel, Site, Span, ValueId};

/// The site that a kernel is launched from.
pub(super) struct Imported {
    pub site: Site,
    pub span: Span,
    terms: Vec<Option<Term>>,
    /// By value, the kernel's parameter that is just that value, and lends it its name.
    names: Vec<Option<String>>,
    /// The kernel's leaves so far.
    pub leaves: Vec<String>,
    /// Whether each pointer is null, which is imported only if the kernel asks.
    pub null_tests: Vec<(ObjectId, ValueId)>,
}

impl Run<'_> {
    pub(super) fn import(&mut self, site: &Site, kernel: &Kernel) {
        let files = &mut self.protocol.files;
        let file = files.iter().position(|path| *path == site.path).unwrap_or_else(|| {
            files.push(site.path.clone());
            files.len() - 1
        });
        let span = Span { file: FileId(file as u32), line: site.line, column: site.column, length: 1 };
        let leaves =
            kernel.params.iter().flat_map(|param| param.shape.leaves(&param.name, super::entry::MAX_PARAM_LEAVES));
        let leaves: Vec<_> = leaves.collect();
        let mut site = site.clone();
        if site.launch.args.len() != leaves.len() {
            site.launch.args.clear();
        }
        let mut names = vec![None; site.launch.values.len()];
        for (arg, leaf) in site.launch.args.iter().zip(&leaves) {
            if let Argument::Scalar(id) = *arg {
                names[id].get_or_insert_with(|| leaf.path.clone());
            }
        }
        self.imported = Some(Imported {
            terms: vec![None; names.len()],
            names,
            site,
            span,
            leaves: Vec::new(),
            null_tests: Vec::new(),
        });
    }

    /// What the site passes for the next leaf of the kernel's parameters.
    pub(super) fn next_argument(&mut self, path: &str) -> Argument {
        let Some(imported) = &mut self.imported else { return Argument::Open };
        imported.leaves.push(path.to_owned());
        imported.site.launch.args.get(imported.leaves.len() - 1).copied().unwrap_or(Argument::Open)
    }

    /// The site's value for a dimension, unless it leaves that open.
    pub(super) fn imported_dim(&mut self, level: Level, axis: Axis) -> Option<Term> {
        let launch = &self.imported.as_ref()?.site.launch;
        let id = (if level == Level::Block { launch.block_dim } else { launch.grid_dim })[axis as usize]?;
        // A `dim3` that is only handed on says no more about an axis than no launch site would.
        let is_handed_on = match &launch.values[id] {
            HostValue::Free { name, .. } if name.ends_with(&format!(".{}", axis.name())) => true,
            HostValue::Free { .. } | HostValue::Const(..) | HostValue::Op(..) => false,
            HostValue::Unknown { .. } => axis != Axis::X && !self.guesses.axes.is_open(level, axis),
        };
        (!is_handed_on || launch.uses_of(id) > 1).then(|| self.imported_value(id))
    }

    pub(super) fn imported_value(&mut self, id: ValueId) -> Term {
        let imported = self.imported.as_ref().expect("a site's value has a site");
        if let Some(known) = imported.terms[id] {
            return known;
        }
        let (span, lent_name) = (imported.span, imported.names[id].clone());
        let term = match imported.site.launch.values[id].clone() {
            HostValue::Const(ty, value) => self.terms().constant(ty, value),
            HostValue::Op(ty, op, operands) => {
                let operands: Vec<Term> = operands.into_iter().map(|operand| self.imported_value(operand)).collect();
                self.terms().op(ty, op, &operands)
            }
            HostValue::Unknown { ty, cause, bounds: [low, high] } => {
                let symbol = Symbol::new(
                    Param::on_the_host(lent_name.as_deref().unwrap_or("a value")),
                    ty,
                    Role::Opaque(format!("{cause}, at the launch")),
                );
                self.terms().variable(symbol.within(low, high).at(span))
            }
            HostValue::Free { ty, name, bounds: [low, high] } => {
                let own = lent_name.clone().unwrap_or_else(|| self.unused_param_name(&Param::on_the_host(&name)));
                let value = self.unless_fixed(Symbol::new(&own, ty, Role::Param).within(low, high));
                self.protocol.params.extend(lent_name.is_none().then_some(Param { name: own, value }));
                value
            }
        };
        self.imported.iter_mut().for_each(|imported| imported.terms[id] = Some(term));
        term
    }

    fn unused_param_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.protocol.params.iter().any(|param| param.name == name) {
            name.push('\'');
        }
        name
    }

    /// The guards on the way to the launch, and a sentence on what the site has fixed.
    pub(super) fn assume_site(&mut self) {
        let Some(Imported { site, leaves, .. }) = &self.imported else { return };
        let is_constant = |arg: &Argument| matches!(*arg, Argument::Scalar(id) if matches!(site.launch.values[id], HostValue::Const(ty, _) if !ty.is_float()));
        let constants =
            leaves.iter().zip(&site.launch.args).filter(|(_, arg)| is_constant(arg)).filter_map(|(name, _)| {
                let param = self.protocol.params.iter().find(|param| param.name == *name)?;
                Some(format!("{name} = {}", self.protocol.terms.number(param.value)?))
            });
        let constants: Vec<String> = constants.collect();
        let (place, conditions) =
            (format!("{}:{}", site.path, site.line), [&site.launch.conditions[..], &site.launch.choices].concat());
        if !constants.is_empty() {
            let sentence = format!("only for the constants that reach the launch at {place}: {}", constants.join(", "));
            self.protocol.assumptions.push(sentence);
        }
        for id in conditions {
            let condition = self.imported_value(id);
            self.require(condition, format!("the host's guards on the way to the launch at {place}"));
        }
    }
}

//! Finds a unit's kernels, and decides which of them clang's recovery from errors has left as they were written.

mod bounds;
mod directives;
mod intact;
mod lost;
mod outline;
mod scope;
mod sides;
mod taint;
mod unbuilt;

pub use intact::Inspector;
pub use outline::Outline;
pub use sides::{Sides, directive_lines};
pub use taint::stretch_around;
pub use unbuilt::unbuilt;

use crate::clang::Cursor;
use crate::lexer;
use crate::lower::Lowerer;
use clang_sys::*;
use jaminan::{Gap, GapKind, Kernel, KernelParam};
use rustc_hash::FxHashSet;

pub fn is_kernel(function: Cursor) -> bool {
    let is_marked = |declaration: Cursor| declaration.has_child(CXCursor_CUDAGlobalAttr);
    is_marked(function) || is_marked(function.canonical()) || function.pattern().is_some_and(is_marked)
}

pub fn qualified_name(declaration: Cursor) -> String {
    let scopes = declaration.ancestors().filter(|scope| scope.kind() == CXCursor_Namespace || scope.is_class());
    let scopes = scopes.map(Cursor::name).filter(|name| lexer::is_identifier(name));
    scopes.fold(declaration.name(), |name, scope| format!("{scope}::{name}"))
}

/// The kernels in source order, with their bodies promised by `lowerer`, and each with its function if clang made one.
pub fn kernels<'u>(outline: &Outline<'u>, lowerer: &mut Lowerer<'u>) -> Vec<(Kernel, Option<Cursor<'u>>)> {
    let mut inspector = Inspector::new(outline);
    let has_templates = !outline.kernel_templates().is_empty();
    let instantiated = if has_templates { lowerer.instances().to_vec() } else { Vec::new() };
    let named = if has_templates { named_instances(outline, &instantiated) } else { Vec::new() };
    let mut seen = FxHashSet::default();
    let instances: Vec<Cursor> = (named.into_iter().chain(instantiated))
        .filter(|&function| function.pattern().is_some() && is_kernel(function) && seen.insert(function.canonical()))
        .collect();
    let mut kernels = Vec::new();
    for &written in &outline.kernels {
        let is_made_from = |instance: &Cursor<'u>| {
            let definition = instance.definition().unwrap_or(*instance);
            instance.pattern().is_some_and(|pattern| pattern.canonical() == written.canonical())
                && !outline.kernels.contains(&definition)
        };
        let made: Vec<Cursor> = instances.iter().copied().filter(is_made_from).collect();
        for function in if made.is_empty() { vec![written] } else { made } {
            let kernel = describe(outline, lowerer, &mut inspector, written, function.definition().unwrap_or(function));
            kernels.push((kernel, Some(function)));
        }
    }
    for lost in lost::kernels(outline, lowerer) {
        let is_later = |(kernel, _): &(Kernel, _)| kernel.span.file == lost.span.file && kernel.span > lost.span;
        kernels.insert(kernels.iter().position(is_later).unwrap_or(kernels.len()), (lost, None));
    }
    kernels
}

/// The functions that the user's code names, and that are called as a kernel template is, in source order.
fn named_instances<'u>(outline: &Outline<'u>, instantiated: &[Cursor<'u>]) -> Vec<Cursor<'u>> {
    let names: FxHashSet<String> = outline.kernels.iter().map(|kernel| kernel.name()).collect();
    let written = outline.items.iter().filter(|item| item.is_users).map(|item| item.cursor);
    (written.chain(instantiated.iter().copied().filter(|function| !function.is_in_system_header())))
        .flat_map(|code| code.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr))
        .filter_map(Cursor::referenced)
        .filter(|named| named.kind() == CXCursor_FunctionDecl && names.contains(&named.name()))
        .map(Cursor::canonical)
        .collect()
}

/// `function` is `written`, or an instance of it.
fn describe<'u>(
    outline: &Outline<'u>,
    lowerer: &mut Lowerer<'u>,
    inspector: &mut Inspector<'_, 'u>,
    written: Cursor<'u>,
    function: Cursor<'u>,
) -> Kernel {
    let (name, span) = (written.name(), lowerer.span(written).unwrap_or_default());
    let body = match inspector.damage(function) {
        Some(damage) => Err(outline.gap(lowerer, &damage, span)),
        None if function.kind() == CXCursor_FunctionTemplate => {
            Err(Gap::new(GapKind::Uninstantiated, span, format!("the template `{name}` has no instance in this file")))
        }
        None if function.body().is_none() => Err(Gap::new(
            GapKind::Uninstantiated,
            span,
            format!("this instance of `{name}` is only declared in this file"),
        )),
        None => Ok(lowerer.function(function)),
    };
    let params = params(lowerer, function);
    Kernel {
        qualified_name: qualified_name(written),
        instance: function.pattern().and_then(|_| instance_name(function)),
        guessed: false,
        launch_bounds: bounds::launch_bounds(outline, written, function),
        scope: scope::of(function, &params),
        directives: directives::above(outline, written),
        name,
        span,
        params,
        body,
    }
}

pub fn params<'u>(lowerer: &mut Lowerer<'u>, function: Cursor<'u>) -> Vec<KernelParam> {
    let mut params: Vec<KernelParam> = Vec::new();
    for (at, param) in function.arguments().into_iter().enumerate() {
        // The members of a pack share one name.
        let name = Some(param.name()).filter(|name| !name.is_empty() && params.iter().all(|other| other.name != *name));
        params.push(KernelParam { name: name.unwrap_or(format!("_{at}")), shape: lowerer.shape(param.ty()) });
    }
    params
}

/// Cut from the printed declaration, which alone shows every kind of template argument.
pub fn instance_name(instance: Cursor) -> Option<String> {
    let (head, name) = (instance.printed_head(), instance.name());
    let tokens = lexer::tokens(head.as_bytes());
    let start = tokens.windows(2).position(|pair| pair[0].text == name && pair[1].text == "<")?;
    let mut depth = 0;
    let close = tokens[start + 1..].iter().find(|token| {
        depth += i32::from(token.text == "<") - i32::from(token.text == ">");
        depth == 0
    })?;
    Some(head[tokens[start].offset as usize..=close.offset as usize].into())
}

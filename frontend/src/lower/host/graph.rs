//! Which host functions name which, and so which of them lead to a launch.

use super::escape::{Escape, Escapes};
use super::launch;
use crate::clang::Cursor;
use crate::lower::{Lowerer, global, is_builtin};
use crate::survey::{Outline, is_kernel};
use clang_sys::*;
use jaminan::{Gap, GapKind};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Graph<'u> {
    /// Definitions, instances and the call operators of lambdas among them.
    pub functions: Vec<Cursor<'u>>,
    /// Function templates, members of class templates, and generic lambdas.
    pub templates: Vec<Cursor<'u>>,
    /// The first declarations of the kernels that are named.
    pub kernels: Vec<Cursor<'u>>,
    /// The names of kernels, and of the functions and templates that may lead to a launch, with their [`owner`]s.
    pub names: FxHashSet<String>,
    known: FxHashSet<Cursor<'u>>,
    callers: FxHashMap<Cursor<'u>, Vec<Cursor<'u>>>,
    leading: FxHashSet<Cursor<'u>>,
    scanned: usize,
}

/// What some code does that bears on launches, apart from the bodies of its lambdas.
#[derive(Default)]
pub struct Uses<'u> {
    /// A function or kernel, and the expression that names it.
    pub named: Vec<(Cursor<'u>, Cursor<'u>)>,
    /// Names that clang did not resolve, or did not make a call of.
    pub unresolved: Vec<Cursor<'u>>,
    /// Calls that did not compile, of which clang has kept the parts.
    broken: Vec<Cursor<'u>>,
    pub lambdas: Vec<Cursor<'u>>,
    /// Declarations with code that runs at another time: classes, and static variables.
    nested: Vec<Cursor<'u>>,
    launches: bool,
}

impl<'u> Uses<'u> {
    pub fn of(code: Cursor<'u>) -> Uses<'u> {
        let mut uses = Uses::default();
        if !code.is_code() || uses.note(code) {
            code.walk(|inner| uses.note(inner));
        }
        uses
    }

    /// Whether to look inside it.
    fn note(&mut self, node: Cursor<'u>) -> bool {
        let is_call = matches!(node.kind(), CXCursor_CallExpr | CXCursor_UnexposedExpr);
        self.broken.extend((is_call && node.ty().kind() == CXType_Dependent).then_some(node));
        match node.kind() {
            CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_CallExpr => match node.referenced() {
                Some(named) if launch::is_launcher(named) => self.launches = true,
                Some(named) if node.kind() == CXCursor_CallExpr && named.kind() != CXCursor_Constructor => {}
                Some(named) if named.is_function() => self.named.push((identity(named), node)),
                _ => {}
            },
            CXCursor_OverloadedDeclRef => self.unresolved.push(node),
            CXCursor_UnexposedExpr if !node.ty().is_pointer() && !node.ty().is_function() => {
                let is_function = |first: &Cursor| first.kind() == CXCursor_DeclRefExpr && first.ty().is_function();
                self.unresolved.extend(node.operands().first().copied().filter(is_function));
            }
            CXCursor_LambdaExpr => {
                self.lambdas.push(node);
                node.operands().into_iter().for_each(|captured| self.absorb(Uses::of(captured)));
                return false;
            }
            _ if node.is_class() || (node.kind() == CXCursor_VarDecl && global::is_global(node)) => {
                self.nested.push(node);
                return false;
            }
            _ => {}
        }
        true
    }

    fn absorb(&mut self, other: Uses<'u>) {
        self.named.extend(other.named);
        self.unresolved.extend(other.unresolved);
        self.lambdas.extend(other.lambdas);
    }
}

/// The one cursor that stands for a function: for a kernel its first declaration, or else its definition.
pub fn identity(function: Cursor) -> Cursor {
    if is_kernel(function) { function.canonical() } else { function.definition().unwrap_or(function) }
}

pub fn is_closure(class: Cursor) -> bool {
    class.kind() == CXCursor_ClassDecl && class.name().contains("lambda at ")
}

pub fn is_lambda(function: Cursor) -> bool {
    function.parent().is_some_and(is_closure)
}

/// The class whose name alone may make a member run: as a functor, or in a new instance of its template.
pub fn owner(function: Cursor) -> Option<String> {
    let class = function.parent().filter(|class| class.is_class() && !is_closure(*class))?;
    (is_template(class) || function.name() == "operator()").then(|| class.name())
}

/// A function that another unit could call with no more than its declaration.
pub fn is_plain_extern(function: Cursor) -> bool {
    function.has_external_linkage() && function.pattern().is_none() && !function.is_inline()
}

pub fn is_for_device(function: Cursor) -> bool {
    let is_device_only = || {
        function.children_of_kind(CXCursor_CUDADeviceAttr).iter().any(|attribute| attribute.extent().is_some())
            && !function.has_child(CXCursor_CUDAHostAttr)
    };
    is_kernel(function) || is_device_only()
}

fn is_template(declaration: Cursor) -> bool {
    std::iter::once(declaration).chain(declaration.ancestors()).any(|scope| {
        matches!(
            scope.kind(),
            CXCursor_FunctionTemplate | CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization
        )
    })
}

fn call_operator(lambda: Cursor) -> Option<Cursor> {
    lambda.ty().declaration()?.children().into_iter().find(|member| member.name() == "operator()")
}

/// Finds the graph, and what escapes from code that belongs to no function.
struct Scan<'a, 'u> {
    graph: Graph<'u>,
    escapes: Escapes<'u>,
    lowerer: &'a mut Lowerer<'u>,
}

impl<'u> Graph<'u> {
    pub fn new(outline: &Outline<'u>, lowerer: &mut Lowerer<'u>, end: u32) -> (Graph<'u>, Escapes<'u>) {
        let mut scan = Scan { graph: Graph::default(), escapes: Escapes::default(), lowerer };
        for item in outline.items.iter().filter(|item| item.is_users) {
            if Some(item.extent.file) != outline.main || item.extent.start < end {
                scan.declaration(item.cursor);
            }
        }
        scan.functions();
        // An explicit instantiation has no cursor, and finding it takes a pass over the whole unit.
        if scan.graph.add_template_names(outline) {
            let mut instances = scan.lowerer.instances().to_vec();
            instances.retain(|instance| !instance.is_in_system_header() && scan.graph.names.contains(&instance.name()));
            instances.into_iter().filter(|&instance| !is_template(instance)).for_each(|found| scan.graph.add(found));
            scan.functions();
            scan.graph.add_template_names(outline);
            scan.uncalled_lambdas();
        }
        (scan.graph, scan.escapes)
    }

    fn add(&mut self, function: Cursor<'u>) {
        if self.known.insert(function) && function.body().is_some() {
            if is_kernel(function) {
                self.names.insert(function.name());
            }
            match (is_for_device(function), is_template(function)) {
                (true, _) => {}
                (_, true) => self.templates.push(function),
                _ if !function.is_in_system_header() || is_builtin(function) => self.functions.push(function),
                _ => {}
            }
        }
    }

    fn lead(&mut self, function: Cursor<'u>) {
        let mut pending = vec![function];
        while let Some(function) = pending.pop() {
            if self.leading.insert(function) {
                if !function.is_in_system_header() {
                    self.names.extend(owner(function).into_iter().chain([function.name()]));
                }
                pending.extend(self.callers.get(&function).into_iter().flatten());
            }
        }
    }

    /// Whether any template mentions a launch, or a name that leads to one.
    fn add_template_names(&mut self, outline: &Outline<'u>) -> bool {
        let mut rest: Vec<_> = (self.templates.iter())
            .filter_map(|&template| Some((template, outline.tokens(text_of(template)?))))
            .map(|(template, tokens)| (template, launch::is_in(&tokens), outline.mentions(&tokens)))
            .collect();
        let total = rest.len();
        loop {
            let before = rest.len();
            rest.retain(|&(template, launches, ref words)| {
                let leads = launches || words.iter().any(|word| self.names.contains(*word));
                if leads {
                    self.names.extend(owner(template).into_iter().chain([template.name()]));
                }
                !leads
            });
            if rest.len() == before {
                return before < total;
            }
        }
    }

    pub fn leads(&self, function: Cursor<'u>) -> bool {
        self.leading.contains(&function)
    }

    /// The user's functions that lead to a launch.
    pub fn leading(&self) -> impl Iterator<Item = Cursor<'u>> {
        self.functions.iter().copied().filter(|&function| self.leads(function) && !function.is_in_system_header())
    }

    /// Those that nothing names; that run with no mention of their name; or that a header offers to other units.
    pub fn roots(&self) -> Vec<Cursor<'u>> {
        let is_library = !self.functions.iter().any(|function| function.name() == "main");
        let is_offered = |function: Cursor| {
            let [declared, defined] = [function.canonical(), function].map(|at| at.position().map(|at| at.file));
            is_library && is_plain_extern(function) && (declared != defined || function.has_c_linkage())
        };
        let is_root = |function: &Cursor<'u>| {
            !self.callers.contains_key(function)
                || matches!(function.kind(), CXCursor_Constructor | CXCursor_Destructor)
                || function.is_virtual_method()
                || is_offered(*function)
        };
        self.leading().filter(is_root).collect()
    }
}

/// The text of a function. That of a lambda's call operator ends with its head, and a generic one has none.
pub fn text_of(function: Cursor) -> Option<crate::clang::Extent> {
    let body = function.body().and_then(Cursor::extent);
    let mut whole = function.extent().or(body)?;
    whole.end = body.filter(|body| body.file == whole.file).map_or(whole.end, |body| body.end.max(whole.end));
    Some(whole)
}

impl<'u> Scan<'_, 'u> {
    fn declaration(&mut self, declaration: Cursor<'u>) {
        if declaration.is_function() || declaration.kind() == CXCursor_FunctionTemplate {
            self.graph.names.extend(is_kernel(declaration).then(|| declaration.name()));
            self.graph.add(declaration);
            // Only here does a default argument show, if the definition comes later.
            let defaults = declaration.arguments().into_iter().filter(|_| declaration.body().is_none());
            defaults.for_each(|parameter| self.initializer(parameter));
        } else if declaration.is_class() || declaration.kind() == CXCursor_FriendDecl {
            let members = declaration.children().into_iter().filter(|member| member.is_declaration());
            members.for_each(|member| self.declaration(member));
        } else {
            self.initializer(declaration);
        }
    }

    /// What the initialiser of a static variable or a field names is out of sight from then on.
    fn initializer(&mut self, variable: Cursor<'u>) {
        let uses = Uses::of(variable);
        let cause = format!("the initialiser of `{}` names it", variable.name());
        let is_called = |name: Cursor| {
            let calls = variable.descendants_that(|inner| inner.kind() == CXCursor_CallExpr);
            calls.iter().any(|call| call.referenced() == name.referenced())
        };
        for &(named, name) in &uses.named {
            self.note(named);
            let escape = if is_called(name) { Escape::Function(named) } else { Escape::Export(named) };
            self.escape(escape, name, &cause);
        }
        for &name in &uses.unresolved {
            self.escape(Escape::Name(name.name()), name, &cause);
        }
        uses.lambdas.into_iter().filter_map(call_operator).for_each(|operator| self.graph.add(operator));
    }

    /// The instances of a generic lambda that only a library calls do not show.
    fn uncalled_lambdas(&mut self) {
        let operators = self.graph.functions.iter().filter(|function| function.name() == "operator()");
        let called: FxHashSet<Cursor> = operators.filter_map(|instance| instance.parent()).collect();
        let is_uncalled =
            |it: &Cursor<'u>| it.parent().is_some_and(|class| is_closure(class) && !called.contains(&class));
        for lambda in self.graph.templates.clone().into_iter().filter(is_uncalled) {
            self.escape(Escape::Template(lambda), lambda, "this lambda is called only by code that is not followed");
        }
    }

    fn escape(&mut self, escape: Escape<'u>, at: Cursor<'u>, cause: &str) {
        self.escapes.add(escape, Gap::new(GapKind::Launch, self.lowerer.span(at).unwrap_or_default(), cause));
    }

    /// It may run the functors among its operands, and members of the templates that they name.
    fn broken_call(&mut self, call: Cursor<'u>) {
        const CAUSE: &str = "it may be used by a call that did not compile";
        for operand in call.operands() {
            if operand.ty().is_record() {
                self.escape(Escape::Type(operand.ty()), operand, CAUSE);
            } else if operand.kind() == CXCursor_DeclRefExpr {
                for template in operand.children_of_kind(CXCursor_TemplateRef) {
                    self.escape(Escape::Name(template.name()), template, CAUSE);
                }
            }
        }
    }

    fn note(&mut self, named: Cursor<'u>) {
        if !is_kernel(named) {
            self.graph.add(named);
        } else if !self.graph.kernels.contains(&named) {
            self.graph.kernels.push(named);
        }
    }

    fn functions(&mut self) {
        let mut seeds = Vec::new();
        while let Some(&function) = self.graph.functions.get(self.graph.scanned) {
            self.graph.scanned += 1;
            let uses = Uses::of(function);
            let operators = uses.lambdas.iter().copied().filter_map(call_operator);
            for named in uses.named.iter().map(|(named, _)| *named).chain(operators) {
                self.note(named);
                self.graph.callers.entry(named).or_default().push(function);
                seeds.extend((self.graph.leads(named) || is_kernel(named)).then_some(function));
            }
            seeds.extend(uses.launches.then_some(function));
            for &(named, name) in uses.named.iter().filter(|(named, _)| is_failed_instance(*named)) {
                let cause = format!("this instance of `{}` did not compile", named.name());
                self.escape(Escape::Template(named.pattern().unwrap_or(named)), name, &cause);
            }
            for name in uses.unresolved {
                self.escape(Escape::Name(name.name()), name, &format!("this use of `{}` did not compile", name.name()));
            }
            uses.broken.into_iter().for_each(|call| self.broken_call(call));
            uses.nested.into_iter().for_each(|nested| self.declaration(nested));
        }
        seeds.into_iter().for_each(|seed| self.graph.lead(seed));
    }
}

fn is_failed_instance(function: Cursor) -> bool {
    function.is_invalid() && !function.is_in_system_header() && !is_kernel(function) && function.body().is_none()
}

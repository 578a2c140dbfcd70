//! How to name an instance of a kernel template from the end of its file.

use crate::clang::Cursor;
use crate::survey::Outline;
use clang_sys::*;

/// Only text, so that it outlives its unit.
#[derive(Clone, PartialEq)]
pub struct Template {
    pub name: String,
    /// Innermost first.
    namespaces: Vec<String>,
    /// If the name is overloaded: the template's parameters and the function's, which tell it from the others.
    signature: Option<[String; 2]>,
}

pub fn parameters(template: Cursor) -> Vec<Cursor> {
    let mut children = template.children();
    children
        .retain(|child| matches!(child.kind(), CXCursor_TemplateTypeParameter..=CXCursor_TemplateTemplateParameter));
    children
}

impl Template {
    pub fn new<'u>(outline: &Outline<'u>, template: Cursor<'u>) -> Template {
        let name = template.name();
        let is_overloaded = outline.items.iter().map(|item| item.cursor).any(|other| {
            other.kind() == CXCursor_FunctionTemplate
                && other.canonical() != template.canonical()
                && other.name() == name
        });
        let list = |cursors: Vec<Cursor>| cursors.into_iter().map(Cursor::printed).collect::<Vec<_>>().join(", ");
        let signature =
            is_overloaded.then(|| [parameters(template), template.children_of_kind(CXCursor_ParmDecl)].map(list));
        let namespaces = template.ancestors().filter(|scope| scope.kind() == CXCursor_Namespace);
        Template { name, namespaces: namespaces.map(Cursor::name).collect(), signature }
    }

    /// Declares `variable` inside the template's namespace, where the arguments mean what they would mean next to it.
    pub fn address(&self, variable: &str, arguments: &str) -> String {
        let ty = match &self.signature {
            None => "auto *".into(),
            Some([outer, inner]) => {
                format!("template <{outer}> void {variable}_like({inner}); decltype(&{variable}_like{arguments})")
            }
        };
        let declaration = format!("{ty} {variable} = &{}{arguments};", self.name);
        self.namespaces.iter().fold(declaration, |code, scope| format!("namespace {scope} {{ {code} }}"))
    }
}

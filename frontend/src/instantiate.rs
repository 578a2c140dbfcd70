//! Forces instances of kernel templates, by appending to the source a variable that takes each one's address.

use crate::clang::Cursor;
use crate::survey::{self, Outline};
use crate::{Error, lexer, options};
use clang_sys::*;

const VARIABLE: &str = "__faial_instance_";

/// The requests that name a template of this file.
pub struct Probes(Vec<Probe>);

struct Probe {
    request: String,
    /// One line of C++.
    code: String,
}

/// `ns::k<int>` as `ns::k` and `<int>`.
fn split(request: &str) -> (&str, &str) {
    let (name, arguments) = request.trim().split_at(request.trim().find('<').unwrap_or(request.trim().len()));
    (name.trim().trim_start_matches("::"), arguments)
}

pub fn validate(requests: &[String]) -> Result<(), Error> {
    let is_sound = |request: &&String| {
        let (name, arguments) = split(request);
        name.split("::").all(lexer::is_identifier)
            && arguments.ends_with('>')
            && !arguments.contains(|letter: char| letter.is_control() || ";{}#\\\"".contains(letter))
            && !["//", "/*"].iter().any(|comment| arguments.contains(comment))
    };
    match requests.iter().find(|request| !is_sound(request)) {
        Some(request) => {
            let option = format!("--instantiate {}", request.escape_debug());
            Err(options::bad(option, "expected a name with template arguments, such as `reduce<float, 256>`"))
        }
        None => Ok(()),
    }
}

impl Probes {
    pub fn new(outline: &Outline, requests: &[String]) -> Probes {
        let mut probes = Vec::new();
        for request in requests {
            let (name, arguments) = split(request);
            let is_named = |template: &&Cursor| {
                format!("::{}", survey::qualified_name(**template)).ends_with(&format!("::{name}"))
            };
            for template in outline.kernel_templates().iter().filter(is_named) {
                // Inside the template's namespace, the arguments mean what they would mean next to it.
                let declaration = format!("auto *{VARIABLE}{} = &{}{arguments};", probes.len(), template.name());
                let namespaces = template.ancestors().filter(|scope| scope.kind() == CXCursor_Namespace);
                let code =
                    namespaces.fold(declaration, |code, scope| format!("namespace {} {{ {code} }}", scope.name()));
                probes.push(Probe { request: request.clone(), code });
            }
        }
        Probes(probes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The blank line ends a last line that ends in a backslash.
    pub fn text(&self) -> String {
        self.0.iter().map(|probe| format!("\n\n{}", probe.code)).collect()
    }

    /// Fails on a request that gave no kernel, for a reason that the file did not have without it.
    pub fn check(&self, plain: &Outline, probed: &Outline) -> Result<(), Error> {
        let known = |message: &str| plain.errors.iter().any(|old| old.message == message);
        let new_errors: Vec<_> = probed.errors.iter().filter(|error| !known(&error.message)).collect();
        for (number, probe) in self.0.iter().enumerate() {
            let variable = probed.items.iter().find(|item| item.cursor.name() == format!("{VARIABLE}{number}"));
            let names = variable.map(|item| item.cursor.descendants_that(|inner| inner.kind() == CXCursor_DeclRefExpr));
            let instance = names.into_iter().flatten().filter_map(Cursor::referenced).find(|named| named.is_function());
            let compiled = instance.and_then(Cursor::definition).is_some_and(|instance| !instance.is_invalid());
            let template =
                instance.and_then(Cursor::pattern).and_then(|pattern| pattern.definition().unwrap_or(pattern).extent());
            let inside = new_errors.iter().find(|error| {
                error.position.zip(template).is_some_and(|(at, template)| template.holds(at.file, at.offset))
            });
            if let Some(error) =
                inside.or(new_errors.first()).filter(|_| !compiled || (inside.is_some() && self.0.len() == 1))
            {
                return Err(Error::Instantiate { instance: probe.request.clone(), cause: error.message.clone() });
            }
        }
        Ok(())
    }
}

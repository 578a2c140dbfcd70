//! Plausible arguments for a kernel template that has no instance, from the kinds and names of its parameters.

use super::template;
use crate::clang::Cursor;
use crate::lexer;
use crate::survey::{self, Outline};
use clang_sys::*;

/// The most instances of one template. They differ in booleans and enumerators.
const MAX_INSTANCES: usize = 4;
/// The most argument lists that are tried for one instance.
const MAX_TRIES: usize = 12;

struct Parameter {
    name: String,
    role: Role,
    /// The likeliest first, which is the default if there is one. Never empty.
    choices: Vec<String>,
    has_default: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// One choice that compiles is enough.
    Type,
    Value,
    /// Each choice selects other code, and deserves an instance.
    Mode,
}

/// For each instance, the argument lists to try, in order; none is empty.
pub fn arguments<'u>(outline: &Outline<'u>, template: Cursor<'u>, block_size: Option<u32>) -> Vec<Vec<String>> {
    let is_single =
        |parameter: &Cursor| !parameter.printed().split('=').next().is_some_and(|head| head.contains("..."));
    let declared = template::parameters(template).into_iter().take_while(is_single);
    let parameters: Option<Vec<_>> = declared.map(|parameter| Parameter::new(outline, parameter, block_size)).collect();
    let Some(parameters) = parameters else { return Vec::new() };
    let mut instances: Vec<Vec<String>> = Vec::new();
    for number in 0..MAX_INSTANCES {
        let tries = tries(&parameters, modes(&parameters, number));
        let tries: Vec<String> = tries.iter().map(|picks| spell(&parameters, picks)).collect();
        if !instances.contains(&tries) {
            instances.push(tries);
        }
    }
    instances
}

/// A position in each parameter's choices. Over the instances, two neighbouring booleans take all four pairs of values.
fn modes(parameters: &[Parameter], instance: usize) -> Vec<usize> {
    let mut booleans = 0;
    let pick = |parameter: &Parameter| match (parameter.role, parameter.choices.len()) {
        (Role::Mode, 2) => {
            booleans += 1;
            (instance >> ((booleans - 1) % 2)) & 1
        }
        (Role::Mode, count) => instance % count,
        (Role::Type | Role::Value, _) => 0,
    };
    parameters.iter().map(pick).collect()
}

/// `first`, and then for each next choice in turn: all the types changed, all the values, and one parameter at a time.
fn tries(parameters: &[Parameter], first: Vec<usize>) -> Vec<Vec<usize>> {
    let with_role = |role| (0..parameters.len()).filter(|&at| parameters[at].role == role).collect::<Vec<_>>();
    let mut sets = vec![with_role(Role::Type), with_role(Role::Value)];
    sets.extend(sets.concat().into_iter().map(|at| vec![at]));
    let mut tries = vec![first];
    for choice in 1..parameters.iter().map(|parameter| parameter.choices.len()).max().unwrap_or(0) {
        for set in &sets {
            let mut picks = tries[0].clone();
            set.iter().filter(|&&at| choice < parameters[at].choices.len()).for_each(|&at| picks[at] = choice);
            if !tries.contains(&picks) {
                tries.push(picks);
            }
        }
    }
    tries.truncate(MAX_TRIES);
    tries
}

/// Defaults at the end are left to clang. The others are written out, and may name earlier parameters.
fn spell(parameters: &[Parameter], picks: &[usize]) -> String {
    let is_written = |at: &usize| picks[*at] != 0 || !parameters[*at].has_default;
    let count = (0..picks.len()).rfind(is_written).map_or(0, |last| last + 1);
    let mut arguments: Vec<String> = Vec::new();
    for (parameter, &pick) in parameters.iter().zip(picks).take(count) {
        let mut argument = parameter.choices[pick].clone();
        for token in lexer::tokens(parameter.choices[pick].as_bytes()).into_iter().rev() {
            if let Some((_, value)) = parameters.iter().zip(&arguments).find(|(earlier, _)| earlier.name == token.text)
            {
                argument.replace_range(token.offset as usize..token.offset as usize + token.text.len(), value);
            }
        }
        arguments.push(argument);
    }
    format!("<{}>", arguments.join(", "))
}

impl Parameter {
    fn new<'u>(outline: &Outline<'u>, parameter: Cursor<'u>, block_size: Option<u32>) -> Option<Parameter> {
        let (name, ty) = (parameter.name(), parameter.ty());
        let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let (role, mut choices) = match (parameter.kind(), ty.kind()) {
            (CXCursor_TemplateTypeParameter, _) => (Role::Type, words(types(&name.to_lowercase()))),
            (CXCursor_TemplateTemplateParameter, _) => (Role::Type, Vec::new()),
            (_, CXType_Bool) => (Role::Mode, words(&["false", "true"])),
            (_, CXType_Enum) => (Role::Mode, enumerators(ty.declaration()?)),
            (_, CXType_Pointer) => (Role::Value, functions(outline, parameter)),
            _ => (Role::Value, sizes(&name.to_lowercase(), block_size).iter().map(u32::to_string).collect()),
        };
        let default = parameter.printed().split_once(" = ").map(|(_, default)| default.to_owned());
        if let Some(default) = &default {
            choices.retain(|choice| choice != default);
            choices.insert(0, default.clone());
        }
        (!choices.is_empty()).then_some(Parameter { name, role, choices, has_default: default.is_some() })
    }
}

fn types(name: &str) -> &'static [&'static str] {
    let is_index = ["idx", "index", "offset", "size", "count"].iter().any(|word| name.contains(word))
        || name.replace("point", "").contains("int");
    if is_index {
        &["int", "float", "long", "unsigned"]
    } else {
        &["float", "int", "__half", "unsigned char", "float4"]
    }
}

fn sizes(name: &str, block_size: Option<u32>) -> Vec<u32> {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let counted = name.split("per").next().unwrap_or(name);
    let is_block = counted.contains("thread")
        || (has(&["block", "cta"]) && has(&["size", "dim"]) && !has(&["per"]))
        || ["block", "bs", "nt", "tpb"].contains(&name);
    match () {
        () if has(&["warp"]) && has(&["size"]) => vec![32],
        () if has(&["tile"]) || (is_block && name.ends_with(['x', 'y'])) => vec![16, 32, 4, 128],
        () if is_block => block_size.into_iter().chain([256, 128, 32]).collect(),
        () => vec![4, 1, 32, 128],
    }
}

fn enumerators(declaration: Cursor) -> Vec<String> {
    let name = |enumerator: Cursor| match declaration.is_scoped_enum() {
        true => format!("{}::{}", survey::qualified_name(declaration), enumerator.name()),
        false => survey::qualified_name(enumerator),
    };
    declaration.children_of_kind(CXCursor_EnumConstantDecl).into_iter().map(name).collect()
}

/// The device functions that a parameter could point to.
fn functions<'u>(outline: &Outline<'u>, parameter: Cursor<'u>) -> Vec<String> {
    let fits = |function: &Cursor<'u>| {
        function.kind() == CXCursor_FunctionDecl
            && function.ty().same(parameter.ty().pointee())
            && function.has_child(CXCursor_CUDADeviceAttr)
    };
    let users = outline.items.iter().filter(|item| item.is_users).map(|item| item.cursor);
    users.filter(fits).map(survey::qualified_name).collect()
}

//! Finds instantiated functions, which no walk over cursors reaches.

use super::{Cursor, Unit};
use clang_sys::*;
use rustc_hash::FxHashSet;

#[derive(Default)]
struct Found<'u> {
    seen: FxHashSet<Cursor<'u>>,
    functions: Vec<Cursor<'u>>,
}

/// The indexer does not report an instance itself, but names it as the container of what is inside it.
/// This runs on a thread of libclang's, and so must not call it.
fn note(found: CXClientData, container: *const CXIdxContainerInfo) {
    let found = unsafe { &mut *found.cast::<Found>() };
    let Some(container) = (unsafe { container.as_ref() }) else { return };
    let cursor = Cursor::new(container.cursor);
    if cursor.is_function() && found.seen.insert(cursor) {
        found.functions.push(cursor);
    }
}

extern "C" fn on_declaration(found: CXClientData, info: *const CXIdxDeclInfo) {
    note(found, unsafe { (*info).semanticContainer });
}

extern "C" fn on_reference(found: CXClientData, info: *const CXIdxEntityRefInfo) {
    note(found, unsafe { (*info).container });
}

impl Unit {
    /// The instances of templates and of their members, except those that neither declare nor name anything.
    pub fn instances(&self) -> Vec<Cursor<'_>> {
        let mut found = Found::default();
        let mut callbacks = IndexerCallbacks {
            indexDeclaration: Some(on_declaration),
            indexEntityReference: Some(on_reference),
            ..IndexerCallbacks::default()
        };
        unsafe {
            let action = clang_IndexAction_create(self.index);
            clang_indexTranslationUnit(
                action,
                (&raw mut found).cast(),
                &mut callbacks,
                size_of::<IndexerCallbacks>() as _,
                CXIndexOptIndexImplicitTemplateInstantiations | CXIndexOptIndexFunctionLocalSymbols,
                self.raw,
            );
            clang_IndexAction_dispose(action);
        }
        found.functions.into_iter().filter(|function| function.pattern().is_some()).collect()
    }
}

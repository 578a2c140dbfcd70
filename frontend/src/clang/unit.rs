//! A parsed translation unit, its files and its errors.

use super::{Cursor, text};
use clang_sys::*;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::null_mut;

pub struct Unit {
    pub(super) index: CXIndex,
    pub(super) raw: CXTranslationUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct File<'u>(CXFile, PhantomData<&'u Unit>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'u> {
    pub file: File<'u>,
    pub line: u32,
    pub column: u32,
    pub offset: u32,
}

/// Bytes of a file, with each macro counted at its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent<'u> {
    pub file: File<'u>,
    pub start: u32,
    pub end: u32,
}

/// An error; warnings are not kept.
#[derive(Clone, Debug)]
pub struct Diagnostic<'u> {
    pub message: String,
    /// `None` for an error in the command line.
    pub position: Option<Position<'u>>,
    /// Nothing after it can be trusted.
    pub fatal: bool,
    /// It arose while a template was being instantiated.
    pub in_instance: bool,
    /// Where its notes are, among them each request for an instance that led to it.
    pub notes: Vec<Position<'u>>,
}

pub struct Inclusion<'u> {
    pub file: File<'u>,
    /// The `#include` lines that lead to it.
    pub through: Vec<Position<'u>>,
}

type Locate = unsafe fn(CXSourceLocation, *mut CXFile, *mut u32, *mut u32, *mut u32);

impl<'u> Position<'u> {
    /// Where the outermost macro is used.
    pub(super) fn expanded(location: CXSourceLocation) -> Option<Position<'u>> {
        Position::by(clang_getExpansionLocation, location)
    }

    /// As `expanded`, but a macro's argument is where it is written.
    pub(super) fn written(location: CXSourceLocation) -> Option<Position<'u>> {
        Position::by(clang_getFileLocation, location)
    }

    fn by(locate: Locate, location: CXSourceLocation) -> Option<Position<'u>> {
        let (mut file, mut line, mut column, mut offset) = (null_mut(), 0, 0, 0);
        unsafe { locate(location, &mut file, &mut line, &mut column, &mut offset) };
        (!file.is_null()).then_some(Position { file: File(file, PhantomData), line, column, offset })
    }
}

impl<'u> Extent<'u> {
    pub(super) fn of(range: CXSourceRange) -> Option<Extent<'u>> {
        let start = Position::expanded(unsafe { clang_getRangeStart(range) })?;
        let end = Position::written(unsafe { clang_getRangeEnd(range) })?;
        let end = if end.file == start.file { end.offset.max(start.offset + 1) } else { u32::MAX };
        Some(Extent { file: start.file, start: start.offset, end })
    }

    pub fn holds(self, file: File<'u>, offset: u32) -> bool {
        self.file == file && (self.start..self.end).contains(&offset)
    }
}

impl File<'_> {
    pub fn path(self) -> String {
        text(unsafe { clang_getFileName(self.0) })
    }
}

impl Unit {
    /// Parses `main`, taking the text of `files` from memory. The error is libclang's code.
    pub fn parse(main: &str, arguments: &[String], files: &[(String, &[u8])]) -> Result<Unit, CXErrorCode> {
        let c_string = |text: &str| CString::new(text).map_err(|_| CXError_InvalidArguments);
        let main = c_string(main)?;
        let arguments = arguments.iter().map(|argument| c_string(argument)).collect::<Result<Vec<_>, _>>()?;
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let names = files.iter().map(|(name, _)| c_string(name)).collect::<Result<Vec<_>, _>>()?;
        let mut unsaved: Vec<_> = std::iter::zip(&names, files)
            .map(|(name, (_, text))| CXUnsavedFile {
                Filename: name.as_ptr(),
                Contents: text.as_ptr().cast(),
                Length: text.len() as _,
            })
            .collect();
        // Making an index registers LLVM's targets, which is not safe from two threads at once.
        static REGISTRY: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let index = {
            let _alone = REGISTRY.lock();
            unsafe { clang_createIndex(0, 0) }
        };
        let mut unit = Unit { index, raw: null_mut() };
        let code = unsafe {
            clang_parseTranslationUnit2(
                unit.index,
                main.as_ptr(),
                arguments.as_ptr(),
                arguments.len() as _,
                unsaved.as_mut_ptr(),
                unsaved.len() as _,
                CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord,
                &mut unit.raw,
            )
        };
        if code == CXError_Success { Ok(unit) } else { Err(code) }
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor::new(unsafe { clang_getTranslationUnitCursor(self.raw) })
    }

    pub fn errors(&self) -> Vec<Diagnostic<'_>> {
        let read = |number| unsafe {
            let raw = clang_getDiagnostic(self.raw, number);
            let severity = clang_getDiagnosticSeverity(raw);
            let error = (severity >= CXDiagnostic_Error).then(|| Diagnostic {
                message: text(clang_getDiagnosticSpelling(raw)),
                position: Position::expanded(clang_getDiagnosticLocation(raw)),
                fatal: severity == CXDiagnostic_Fatal,
                in_instance: is_in_instance(raw),
                notes: notes(raw).filter_map(|note| Position::expanded(clang_getDiagnosticLocation(note))).collect(),
            });
            clang_disposeDiagnostic(raw);
            error
        };
        (0..unsafe { clang_getNumDiagnostics(self.raw) }).filter_map(read).collect()
    }

    /// Each time that a file was read.
    pub fn inclusions(&self) -> Vec<Inclusion<'_>> {
        extern "C" fn visit(file: CXFile, stack: *mut CXSourceLocation, depth: u32, found: CXClientData) {
            let through = (0..depth as usize).filter_map(|at| Position::expanded(unsafe { *stack.add(at) })).collect();
            unsafe { &mut *found.cast::<Vec<Inclusion>>() }.push(Inclusion { file: File(file, PhantomData), through });
        }
        let mut found: Vec<Inclusion> = Vec::new();
        unsafe { clang_getInclusions(self.raw, visit, (&raw mut found).cast()) };
        found
    }

    pub fn text<'u>(&'u self, file: File<'u>) -> &'u [u8] {
        let mut length = 0;
        let start = unsafe { clang_getFileContents(self.raw, file.0, &mut length) };
        if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
    }

    pub fn position<'u>(&'u self, file: File<'u>, offset: u32) -> Option<Position<'u>> {
        Position::written(unsafe { clang_getLocationForOffset(self.raw, file.0, offset) })
    }

    /// Whether it is the system's or built in, rather than the user's.
    pub fn is_system(&self, file: File) -> bool {
        unsafe { clang_Location_isInSystemHeader(clang_getLocationForOffset(self.raw, file.0, 0)) != 0 }
    }

    /// What conditional directives left out, from the opening directive on.
    pub fn skipped<'u>(&'u self, file: File<'u>) -> Vec<Extent<'u>> {
        unsafe {
            let list = clang_getSkippedRanges(self.raw, file.0);
            let skipped = (0..(*list).count as usize).filter_map(|at| Extent::of(*(*list).ranges.add(at))).collect();
            clang_disposeSourceRangeList(list);
            skipped
        }
    }
}

unsafe fn notes(error: CXDiagnostic) -> impl Iterator<Item = CXDiagnostic> {
    let notes = unsafe { clang_getChildDiagnostics(error) };
    (0..unsafe { clang_getNumDiagnosticsInSet(notes) }).map(move |at| unsafe { clang_getDiagnosticInSet(notes, at) })
}

unsafe fn is_in_instance(error: CXDiagnostic) -> bool {
    unsafe { notes(error).any(|note| text(clang_getDiagnosticSpelling(note)).starts_with("in instantiation")) }
}

impl Drop for Unit {
    fn drop(&mut self) {
        unsafe {
            if !self.raw.is_null() {
                clang_disposeTranslationUnit(self.raw);
            }
            clang_disposeIndex(self.index);
        }
    }
}

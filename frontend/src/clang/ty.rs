//! Canonical types.

use super::{Cursor, Unit, text};
use clang_sys::*;
use jaminan::Type;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug)]
pub struct Ty<'u> {
    raw: CXType,
    /// The pointer that the array or function `raw` decays to, which libclang has no handle for.
    decayed: bool,
    unit: PhantomData<&'u Unit>,
}

impl<'u> Ty<'u> {
    pub(super) fn new(raw: CXType) -> Ty<'u> {
        Ty { raw: unsafe { clang_getCanonicalType(raw) }, decayed: false, unit: PhantomData }
    }

    pub(super) fn decay(self) -> Ty<'u> {
        Ty { decayed: true, ..self }
    }

    pub fn kind(self) -> CXTypeKind {
        if self.decayed { CXType_Pointer } else { self.raw.kind }
    }

    pub fn has_mutable_part(self) -> bool {
        self.innermost_element().fields().into_iter().any(|field| field.is_mutable() || field.ty().has_mutable_part())
    }

    pub fn name(self) -> String {
        text(unsafe { clang_getTypeSpelling(self.raw) })
    }

    /// Equal for types that differ only in their outer qualifiers.
    pub fn key(self) -> (usize, bool) {
        if self.raw.kind == CXType_Invalid {
            return (0, false);
        }
        (unsafe { clang_getUnqualifiedType(self.raw) }.data[0] as usize, self.decayed)
    }

    pub fn same(self, other: Ty) -> bool {
        self.key() == other.key()
    }

    /// Whether they differ only in qualifiers, at any depth of pointers.
    pub fn is_similar(self, other: Ty) -> bool {
        self.same(other) || (self.is_pointer() && other.is_pointer() && self.pointee().is_similar(other.pointee()))
    }

    /// Whether both are functions with the same parameters, whatever their results and exception specifications.
    pub fn is_like(self, other: Ty<'u>) -> bool {
        let keys = |function: Ty<'u>| function.parameters().into_iter().map(Ty::key).collect::<Vec<_>>();
        self.is_function() && other.is_function() && keys(self) == keys(other)
    }

    pub fn is_void(self) -> bool {
        self.kind() == CXType_Void
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == CXType_Pointer
    }

    pub fn is_reference(self) -> bool {
        matches!(self.kind(), CXType_LValueReference | CXType_RValueReference)
    }

    pub fn is_record(self) -> bool {
        self.kind() == CXType_Record
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind(), CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray)
    }

    pub fn is_aggregate(self) -> bool {
        self.is_record() || self.is_array()
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind(), CXType_FunctionProto | CXType_FunctionNoProto)
    }

    pub fn is_const(self) -> bool {
        !self.decayed && unsafe { clang_isConstQualifiedType(self.raw) != 0 }
    }

    pub fn is_volatile(self) -> bool {
        !self.decayed && unsafe { clang_isVolatileQualifiedType(self.raw) != 0 }
    }

    pub fn is_pod(self) -> bool {
        self.decayed || unsafe { clang_isPODType(self.raw) != 0 }
    }

    /// Of a pointer or reference.
    pub fn pointee(self) -> Ty<'u> {
        match Ty::new(self.raw) {
            array if self.decayed && array.is_array() => array.element(),
            function if self.decayed => function,
            _ => Ty::new(unsafe { clang_getPointeeType(self.raw) }),
        }
    }

    pub fn without_reference(self) -> Ty<'u> {
        if self.is_reference() { self.pointee() } else { self }
    }

    pub fn element(self) -> Ty<'u> {
        Ty::new(unsafe { clang_getArrayElementType(self.raw) })
    }

    /// The type itself, unless it is an array.
    pub fn innermost_element(self) -> Ty<'u> {
        if self.is_array() { self.element().innermost_element() } else { self }
    }

    pub fn count(self) -> Option<u64> {
        unsafe { clang_getArraySize(self.raw) }.try_into().ok()
    }

    /// The size in memory, where a reference is a pointer.
    pub fn bytes(self) -> Option<u64> {
        match self.kind() {
            CXType_Pointer | CXType_LValueReference | CXType_RValueReference => Some(Type::Ptr.bytes()),
            CXType_Void | CXType_Invalid | CXType_Unexposed | CXType_Dependent | CXType_Auto => None,
            _ => unsafe { clang_Type_getSizeOf(self.raw) }.try_into().ok(),
        }
    }

    pub fn alignment(self) -> Option<u64> {
        unsafe { clang_Type_getAlignOf(self.raw) }.try_into().ok()
    }

    /// Of a record or enumeration: its definition, if it has one.
    pub fn declaration(self) -> Option<Cursor<'u>> {
        let declaration = Cursor::valid(unsafe { clang_getTypeDeclaration(self.raw) })?;
        Some(declaration.definition().unwrap_or(declaration))
    }

    /// A record's own fields, an instance's and a closure's too.
    pub fn fields(self) -> Vec<Cursor<'u>> {
        extern "C" fn visit(field: CXCursor, fields: CXClientData) -> CXVisitorResult {
            unsafe { &mut *fields.cast::<Vec<Cursor>>() }.push(Cursor::new(field));
            CXVisit_Continue
        }
        let mut fields: Vec<Cursor> = Vec::new();
        unsafe { clang_Type_visitFields(self.raw, visit, (&raw mut fields).cast()) };
        fields
    }

    pub fn result(self) -> Ty<'u> {
        Ty::new(unsafe { clang_getResultType(self.raw) })
    }

    pub fn parameters(self) -> Vec<Ty<'u>> {
        let count = unsafe { clang_getNumArgTypes(self.raw) }.max(0) as u32;
        (0..count).map(|at| Ty::new(unsafe { clang_getArgType(self.raw, at) })).collect()
    }

    /// The IR's type for a value of this one, where a reference is a pointer.
    pub fn scalar(self) -> Option<Type> {
        match self.kind() {
            CXType_Bool => Some(Type::Bool),
            CXType_Char_U..=CXType_ULongLong => Type::integer(self.bytes()?, false),
            CXType_Char_S..=CXType_LongLong => Type::integer(self.bytes()?, true),
            CXType_Float => Some(Type::F32),
            CXType_Double | CXType_LongDouble => Some(Type::F64),
            CXType_Pointer | CXType_LValueReference | CXType_RValueReference | CXType_NullPtr => Some(Type::Ptr),
            CXType_Enum => self.declaration()?.enum_integer_type().scalar(),
            _ => None,
        }
    }
}

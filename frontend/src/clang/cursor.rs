//! Nodes of the syntax tree.

use super::{Ty, Unit, text};
use clang_sys::*;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'u> {
    pub(super) raw: CXCursor,
    unit: PhantomData<&'u Unit>,
}

#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Integer(i128),
    Real(f64),
}

/// One node is one cursor, by whatever path it was reached.
impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node() == other.node()
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node().hash(state);
    }
}

macro_rules! predicates {
    ($($name:ident $function:ident;)+) => {$(
        pub fn $name(self) -> bool {
            unsafe { $function(self.raw) != 0 }
        }
    )+};
}

/// The tree.
impl<'u> Cursor<'u> {
    pub(super) fn new(raw: CXCursor) -> Cursor<'u> {
        Cursor { raw, unit: PhantomData }
    }

    pub(super) fn valid(raw: CXCursor) -> Option<Cursor<'u>> {
        (!(CXCursor_InvalidFile..=CXCursor_InvalidCode).contains(&raw.kind)).then(|| Cursor::new(raw))
    }

    fn node(self) -> usize {
        self.raw.data[usize::from(self.is_code())] as usize
    }

    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn kind_name(self) -> String {
        text(unsafe { clang_getCursorKindSpelling(self.kind()) })
    }

    pub fn name(self) -> String {
        text(unsafe { clang_getCursorSpelling(self.raw) })
    }

    pub fn is_expression(self) -> bool {
        matches!(self.kind(), 100..200 | CXCursor_BuiltinBitCastExpr)
    }

    /// An expression or a statement.
    pub fn is_code(self) -> bool {
        matches!(self.kind(), 100..350)
    }

    pub fn is_declaration(self) -> bool {
        matches!(self.kind(), 1..40 | 600..700)
    }

    pub fn is_function(self) -> bool {
        self.kind() == CXCursor_FunctionDecl || self.is_member_function()
    }

    fn is_member_function(self) -> bool {
        matches!(
            self.kind(),
            CXCursor_CXXMethod | CXCursor_Constructor | CXCursor_Destructor | CXCursor_ConversionFunction
        )
    }

    /// Whether it is a function with a `this`.
    pub fn takes_object(self) -> bool {
        self.is_member_function() && !self.is_static_method()
    }

    /// A record, or a template of one.
    pub fn is_class(self) -> bool {
        matches!(
            self.kind(),
            CXCursor_StructDecl
                ..=CXCursor_ClassDecl | CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization
        )
    }

    pub fn is_explicit_cast(self) -> bool {
        matches!(
            self.kind(),
            CXCursor_CStyleCastExpr
                | CXCursor_CXXStaticCastExpr
                | CXCursor_CXXReinterpretCastExpr
                | CXCursor_CXXConstCastExpr
                | CXCursor_CXXFunctionalCastExpr
        )
    }

    /// Calls `enter` in pre-order on what is below this cursor, and goes deeper where it returns true.
    pub fn walk(self, mut enter: impl FnMut(Cursor<'u>) -> bool) {
        type Enter<'a, 'u> = &'a mut dyn FnMut(Cursor<'u>) -> bool;
        extern "C" fn visit(cursor: CXCursor, _: CXCursor, enter: CXClientData) -> CXChildVisitResult {
            let enter = unsafe { &mut *enter.cast::<Enter>() };
            if enter(Cursor::new(cursor)) { CXChildVisit_Recurse } else { CXChildVisit_Continue }
        }
        let mut enter: Enter<'_, 'u> = &mut enter;
        unsafe { clang_visitChildren(self.raw, visit, (&raw mut enter).cast()) };
    }

    fn children_that(self, accepts: impl Fn(Cursor<'u>) -> bool) -> Vec<Cursor<'u>> {
        let mut children = Vec::new();
        self.walk(|child| {
            children.extend(accepts(child).then_some(child));
            false
        });
        children
    }

    pub fn descendants_that(self, accepts: impl Fn(Cursor<'u>) -> bool) -> Vec<Cursor<'u>> {
        let mut found = Vec::new();
        self.walk(|inner| {
            found.extend(accepts(inner).then_some(inner));
            true
        });
        found
    }

    pub fn children(self) -> Vec<Cursor<'u>> {
        self.children_that(|_| true)
    }

    pub fn children_of_kind(self, kind: CXCursorKind) -> Vec<Cursor<'u>> {
        self.children_that(|child| child.kind() == kind)
    }

    pub fn has_child(self, kind: CXCursorKind) -> bool {
        !self.children_of_kind(kind).is_empty()
    }

    /// The children that are expressions.
    pub fn operands(self) -> Vec<Cursor<'u>> {
        self.children_that(Cursor::is_expression)
    }

    /// The operand of a cast or unary operator: expressions inside a written type come before it.
    pub fn last_operand(self) -> Option<Cursor<'u>> {
        self.operands().pop()
    }

    /// What parentheses, an implicit conversion or one of clang's bookkeeping nodes wraps. Such a node covers the
    /// same text as its operand, unlike the other unexposed expressions.
    pub fn wrapped(self) -> Option<Cursor<'u>> {
        match self.kind() {
            CXCursor_ParenExpr => self.last_operand(),
            CXCursor_UnexposedExpr => match self.children()[..] {
                [inner] if inner.is_expression() && (self.is_at(inner) || self.covers_same_text(inner)) => Some(inner),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn unwrapped(self) -> Cursor<'u> {
        std::iter::successors(Some(self), |outer| outer.wrapped()).last().unwrap_or(self)
    }

    /// The arguments of a call, or the parameters of a function.
    pub fn arguments(self) -> Vec<Cursor<'u>> {
        let count = unsafe { clang_Cursor_getNumArguments(self.raw) }.max(0) as u32;
        (0..count).map(|at| Cursor::new(unsafe { clang_Cursor_getArgument(self.raw, at) })).collect()
    }

    pub fn body(self) -> Option<Cursor<'u>> {
        self.children_that(|child| matches!(child.kind(), CXCursor_CompoundStmt | CXCursor_CXXTryStmt)).pop()
    }

    /// Of a variable; of a parameter, its default; of a field, its default member initialiser.
    pub fn initializer(self) -> Option<Cursor<'u>> {
        if self.kind() != CXCursor_FieldDecl {
            return Cursor::valid(unsafe { clang_Cursor_getVarDeclInitializer(self.raw) });
        }
        self.last_operand().filter(|_| self.printed() != self.print(Some(CXPrintingPolicy_SuppressInitializers)))
    }

    pub fn binary_operator(self) -> CXBinaryOperatorKind {
        unsafe { clang_getCursorBinaryOperatorKind(self.raw) }
    }

    pub fn unary_operator(self) -> CXUnaryOperatorKind {
        unsafe { clang_getCursorUnaryOperatorKind(self.raw) }
    }
}

/// Meaning.
impl<'u> Cursor<'u> {
    predicates! {
        is_invalid clang_isInvalidDeclaration;
        is_static_method clang_CXXMethod_isStatic;
        is_virtual_method clang_CXXMethod_isVirtual;
        is_defaulted clang_CXXMethod_isDefaulted;
        is_deleted clang_CXXMethod_isDeleted;
        is_default_constructor clang_CXXConstructor_isDefaultConstructor;
        is_copy_constructor clang_CXXConstructor_isCopyConstructor;
        is_move_constructor clang_CXXConstructor_isMoveConstructor;
        is_virtual_base clang_isVirtualBase;
        is_dynamic_call clang_Cursor_isDynamicCall;
        is_anonymous_member clang_Cursor_isAnonymousRecordDecl;
        is_const_method clang_CXXMethod_isConst;
        is_inline clang_Cursor_isFunctionInlined;
        is_mutable clang_CXXField_isMutable;
        is_scoped_enum clang_EnumDecl_isScoped;
        is_function_like_macro clang_Cursor_isMacroFunctionLike;
    }

    /// A variable or an instance of a variable template, but no parameter.
    pub fn is_variable(self) -> bool {
        self.kind() == CXCursor_VarDecl || (self.kind() == CXCursor_UnexposedDecl && self.has_static_storage())
    }

    pub fn has_static_storage(self) -> bool {
        unsafe { clang_Cursor_hasVarDeclGlobalStorage(self.raw) == 1 }
    }

    pub fn has_external_linkage(self) -> bool {
        unsafe { clang_getCursorLinkage(self.raw) == CXLinkage_External }
    }

    pub fn has_c_linkage(self) -> bool {
        self.usr() == format!("c:@F@{}", self.name())
    }

    /// Names a declaration in the same way in every unit.
    pub fn usr(self) -> String {
        text(unsafe { clang_getCursorUSR(self.raw) })
    }

    pub fn referenced(self) -> Option<Cursor<'u>> {
        Cursor::valid(unsafe { clang_getCursorReferenced(self.raw) })
    }

    pub fn definition(self) -> Option<Cursor<'u>> {
        Cursor::valid(unsafe { clang_getCursorDefinition(self.raw) })
    }

    /// The first declaration.
    pub fn canonical(self) -> Cursor<'u> {
        Cursor::new(unsafe { clang_getCanonicalCursor(self.raw) })
    }

    pub fn parent(self) -> Option<Cursor<'u>> {
        Cursor::valid(unsafe { clang_getCursorSemanticParent(self.raw) })
    }

    /// The scopes around a declaration, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Cursor<'u>> {
        std::iter::successors(self.parent(), |scope| scope.parent())
    }

    /// The template, or member of a template, that this was made from.
    pub fn pattern(self) -> Option<Cursor<'u>> {
        Cursor::valid(unsafe { clang_getSpecializedCursorTemplate(self.raw) })
    }

    /// The kind of what a template makes.
    pub fn template_kind(self) -> CXCursorKind {
        unsafe { clang_getTemplateCursorKind(self.raw) }
    }

    pub fn ty(self) -> Ty<'u> {
        let ty = Ty::new(unsafe { clang_getCursorType(self.raw) });
        if (ty.is_array() || ty.is_function()) && self.is_decayed() { ty.decay() } else { ty }
    }

    /// libclang gives a parameter declared as an array or function that type, and so too whatever takes its type
    /// from the parameter. They are pointers.
    fn is_decayed(self) -> bool {
        let is_pointer = |operand: Option<Cursor>| operand.is_some_and(|operand| operand.ty().is_pointer());
        let points_to_pointer = |operand: Cursor| operand.ty().is_pointer() && operand.ty().pointee().is_pointer();
        match self.kind() {
            CXCursor_ParmDecl => true,
            CXCursor_VarDecl => is_pointer(self.initializer()),
            CXCursor_DeclRefExpr => self.referenced().is_some_and(|named| named.ty().without_reference().is_pointer()),
            CXCursor_UnaryOperator if self.unary_operator() != CXUnaryOperator_Deref => is_pointer(self.last_operand()),
            CXCursor_UnaryOperator | CXCursor_ArraySubscriptExpr => self.operands().into_iter().any(points_to_pointer),
            CXCursor_BinaryOperator if self.binary_operator() != CXBinaryOperator_Comma => true,
            CXCursor_CompoundAssignOperator => true,
            CXCursor_CallExpr => {
                self.referenced().is_some_and(|callee| callee.ty().result().without_reference().is_pointer())
            }
            CXCursor_BinaryOperator | CXCursor_ConditionalOperator | CXCursor_ParenExpr | CXCursor_UnexposedExpr => {
                is_pointer(self.last_operand())
            }
            _ => self.is_explicit_cast() && is_pointer(self.last_operand().filter(|inner| inner.wrapped().is_some())),
        }
    }

    pub(super) fn enum_integer_type(self) -> Ty<'u> {
        Ty::new(unsafe { clang_getEnumDeclIntegerType(self.raw) })
    }

    /// The bits of an enumerator's value, to be wrapped to its type.
    pub fn enumerator_value(self) -> i64 {
        unsafe { clang_getEnumConstantDeclValue(self.raw) }
    }

    /// The value of a function's template argument, if it is an integer.
    pub fn template_value(self, position: u32) -> Option<i64> {
        let kind = unsafe { clang_Cursor_getTemplateArgumentKind(self.raw, position) };
        (kind == CXTemplateArgumentKind_Integral)
            .then(|| unsafe { clang_Cursor_getTemplateArgumentValue(self.raw, position) })
    }

    /// Of a field, in the record that declares it.
    pub fn bit_offset(self) -> Option<u64> {
        unsafe { clang_Cursor_getOffsetOfField(self.raw) }.try_into().ok()
    }

    pub fn bit_width(self) -> Option<u32> {
        unsafe { clang_getFieldDeclBitWidth(self.raw) }.try_into().ok()
    }

    /// The value, if clang can fold it. **Side effects are ignored.**
    pub fn evaluate(self) -> Option<Constant> {
        unsafe {
            let result = clang_Cursor_Evaluate(self.raw);
            if result.is_null() {
                return None;
            }
            let constant = match clang_EvalResult_getKind(result) {
                CXEval_Int if clang_EvalResult_isUnsignedInt(result) != 0 => {
                    Some(Constant::Integer(clang_EvalResult_getAsUnsigned(result).into()))
                }
                CXEval_Int => Some(Constant::Integer(clang_EvalResult_getAsLongLong(result).into())),
                CXEval_Float => Some(Constant::Real(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            constant
        }
    }
}

// The few type computations that the built-in headers need, without `<type_traits>`.
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned int uint;
typedef unsigned short ushort;

template <bool, class Then> struct __faial_enable {};
template <class Then> struct __faial_enable<true, Then> { typedef Then type; };
template <bool Condition, class Then = void> using __faial_if = typename __faial_enable<Condition, Then>::type;

template <bool, class Then, class Else> struct __faial_choose { typedef Else type; };
template <class Then, class Else> struct __faial_choose<true, Then, Else> { typedef Then type; };

// The type itself if it is arithmetic; otherwise the overload drops out. A parameter of this type is not deduced.
template <class Value> using __faial_number = __faial_if<__is_arithmetic(Value), Value>;
// The type itself, not deduced.
template <class Value> using __faial_same = __faial_if<sizeof(Value *) != 0, Value>;

template <class Value> __FAIAL_BOTH Value __faial_declval();
// What an operand is promoted to.
template <class Value> using __faial_promoted = __faial_number<decltype(+__faial_declval<Value>())>;

// The type in which a math function computes: integers count as `double`.
template <class Value>
using __faial_real =
    typename __faial_choose<__is_integral(__faial_promoted<Value>), double, __faial_promoted<Value>>::type;
template <class Left, class Right> using __faial_real2 = decltype(__faial_real<Left>() + __faial_real<Right>());

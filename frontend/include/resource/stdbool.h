// Stands in for clang's header. C++ has the keywords.
#pragma once

#define _Bool bool
#define __bool_true_false_are_defined 1

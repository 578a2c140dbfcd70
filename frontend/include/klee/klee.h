// GKLEE's interface. `klee_assume` is in the prelude.
#pragma once

extern "C" void klee_make_symbolic(void *address, size_t bytes, const char *name);

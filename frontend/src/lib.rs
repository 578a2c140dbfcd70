//! CUDA source to the kernel IR, through libclang.

//! Runs the kernel IR on the CPU and watches for defects.

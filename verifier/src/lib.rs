//! From CUDA files and a contract to a report.

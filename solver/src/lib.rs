//! Race and divergence queries, decided with Z3.

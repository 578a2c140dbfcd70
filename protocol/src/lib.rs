//! Memory access protocols: terms, inference, phases and text syntax.

//! Tests: saved_files.

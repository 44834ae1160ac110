//! Tests: stages.

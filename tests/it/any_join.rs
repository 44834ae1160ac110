//! Tests: any_join.

//! Tests: submit.

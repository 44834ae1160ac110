//! Tests: real_hadoop.

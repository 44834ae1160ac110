//! Tests: check_on_hadoop.

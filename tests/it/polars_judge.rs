//! Tests: polars_judge.

//! Tests of the product from outside. They are one binary, because each binary links polars.

mod run;
mod support;

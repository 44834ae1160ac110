//! Tests of the product from outside. They are one binary, because each binary links polars.

mod any_join;
mod check;
mod check_on_hadoop;
mod model;
mod polars_judge;
mod reader;
mod real_hadoop;
mod run;
mod saved_files;
mod sql;
mod stages;
mod submit;
mod support;

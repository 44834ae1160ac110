//! Tests of the product from outside. They are one binary, because each binary links polars.

mod any_join;
mod check;
mod check_on_hadoop;
mod docs;
mod driver;
mod explorer;
mod layers;
mod mock_hadoop;
mod model;
mod monkey;
mod nothing_lost;
mod polars_judge;
mod reader;
mod real_hadoop;
mod reports;
mod run;
mod saved_files;
mod screens;
mod sql;
mod stages;
mod stored;
mod submit;
mod support;
mod terminal;
mod timeline;

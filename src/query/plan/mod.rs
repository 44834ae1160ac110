//! From a query to polars' operations.
//!
//! polars' own SQL gives wrong answers silently for many ordinary queries: an outer join with
//! an inequality becomes an inner one, and a running sum steps through ties. So clauses, names and
//! arithmetic are planned here, and polars translates only plain functions of a row.
//!
//! Every value gets a numeric id, and its column in a frame is `#ID`. Once names are replaced by
//! ids, two expressions mean the same exactly when they are equal.

mod aggregate;
mod coerce;
mod correlated;
mod first_rows;
mod from;
mod function;
mod group;
mod interval;
mod join;
mod listed;
mod names;
mod number;
mod pattern;
mod planner;
mod query;
mod read_time;
mod scalar;
mod select;
mod shorthand;
mod sort;
mod syntax;
mod time;
mod value;
mod window;
mod window_frame;

pub use first_rows::plain_limit;
pub use function::function_names;
pub use interval::duration_text;
pub use planner::{OutputColumn, Planner};
pub use syntax::parse;

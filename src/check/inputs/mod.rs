//! The lines that scripts are tried on: loading them, finding their keys, generating more, and shrinking them.

mod case;
mod generate;
mod learn;
mod load;
mod placeholder;
mod rekey;
mod shrink;

pub use case::{Case, CaseLine, File, by_file, case, keys, only, text_of};
pub use generate::Generated;
pub use learn::with_learned_keys;
pub use load::{CaseLoader, Lines};
pub use placeholder::placeholder_job;
pub use rekey::Keying;
pub use shrink::{fewest, shrink};

//! Lines that the user's regular expression describes. Its named groups are the columns.

use serde::{Deserialize, Serialize};

use super::parser::{LineParser, Rejection};
use super::problem::Kind;
use super::split::{Quoting, SplitLine};
use crate::job::Pattern;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatternLines(pub Pattern);

impl LineParser for PatternLines {
    fn names(&self) -> Vec<String> {
        self.0.regex().capture_names().flatten().map(String::from).collect()
    }

    fn summary(&self) -> &'static str {
        "read by --pattern"
    }

    fn parse(&self, line: &[u8], fields: &mut SplitLine) -> Result<(), Rejection> {
        let Some(groups) = self.0.regex().captures(line) else {
            let message = "the line does not match the pattern".into();
            return Err(Rejection::Fault { kind: Kind::UnfitLine, span: 0..line.len(), message });
        };
        let named = groups.iter().zip(self.0.regex().capture_names()).filter(|(_, name)| name.is_some());
        for (field, (group, _)) in named.enumerate() {
            fields.set(field, group.map_or(0..0, |group| group.range()), Quoting::Bare);
        }
        Ok(())
    }
}

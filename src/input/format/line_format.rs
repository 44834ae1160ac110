//! The formats that have a [`LineParser`].

use serde::{Deserialize, Serialize};

use super::access_log::AccessLog;
use super::json_lines::JsonLines;
use super::message_log::MessageLog;
use super::parser::LineParser;
use super::pattern::PatternLines;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LineFormat {
    Json(JsonLines),
    AccessLog(AccessLog),
    Messages(MessageLog),
    Pattern(PatternLines),
}

impl LineFormat {
    #[inline]
    pub fn parser(&self) -> &dyn LineParser {
        match self {
            Self::Json(parser) => parser,
            Self::AccessLog(parser) => parser,
            Self::Messages(parser) => parser,
            Self::Pattern(parser) => parser,
        }
    }
}

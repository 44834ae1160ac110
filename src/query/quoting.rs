//! Writing names and text into SQL, so that they stay names and text.

use sqlparser::ast::{Expr, Ident};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::{RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

/// A table's or column's name, in quotes if it needs them.
pub fn quoted_name(name: &str) -> String {
    let is_reserved = matches!(Token::make_keyword(name), Token::Word(word)
        if RESERVED_FOR_COLUMN_ALIAS.contains(&word.keyword) || RESERVED_FOR_TABLE_ALIAS.contains(&word.keyword));
    let parsed = Parser::new(&GenericDialect).try_with_sql(name).and_then(|mut parser| parser.parse_expr());
    let is_plain = !is_reserved && parsed.is_ok_and(|parsed| parsed == Expr::Identifier(Ident::new(name)));
    if is_plain && !["case", "not", "interval"].contains(&name.to_lowercase().as_str()) {
        name.into()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

/// Text as a value in SQL.
pub fn quoted_text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

//! Ready queries that fit a job, and the quoting that keeps its names and values from being read as SQL.

use itertools::Itertools;
use sqlparser::ast::{Expr, Ident};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::{RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::catalog::{Catalog, Table};
use crate::job::{Output, Plan, Side};
use crate::text::{capitalised, plural};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub title: String,
    pub sql: String,
}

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

pub(super) fn suggestions(plan: &Plan, catalog: &Catalog) -> Vec<Suggestion> {
    let mut all = Vec::new();
    let mut add = |title: String, sql: String| all.push(Suggestion { title: capitalised(&title), sql });
    let joined_name = |column: (Side, usize)| {
        let field = catalog.fields(Table::Joined).iter().find(|field| field.origin == Some(column))?;
        Some(field.name.as_str())
    };
    let top = |columns: &str, filter: &str| {
        format!("select {columns}, count(*) as n from joined {filter}group by {columns} order by n desc limit 20")
    };
    let group = match &plan.output {
        Output::Totals { groups, .. } => groups.first().and_then(|field| joined_name(plan.column_of(*field))),
        Output::Rows(_) => None,
    };
    let (left, right) = (&plan.sides.left, &plan.sides.right);

    if let Some(rank) = plan.drill.rank.and_then(joined_name) {
        add(format!("top {} in the join", plural(rank)), top(&quoted_name(rank), ""));
        for (group, value) in group.into_iter().cartesian_product(plan.job.always_list.iter().take(2)) {
            let filter = format!("where {} = {} ", quoted_name(group), quoted_text(value));
            let whose = format!("{} {value} {}", right.flag, plural(&plan.drill.noun));
            add(format!("top {} of {whose}", plural(rank)), top(&quoted_name(rank), &filter));
        }
    }
    if let Some(group) = group {
        add(format!("rows of the join for each {group}"), top(&quoted_name(group), ""));
    }
    let drilled = plan.drill.part.map_or(&left.key[..], |part| &left.key[part..=part]);
    let names = drilled.iter().filter_map(|column| joined_name((Side::Left, *column))).map(quoted_name).join(", ");
    if !names.is_empty() {
        add(format!("{} with the most rows in the join", plural(&plan.drill.noun)), top(&names, ""));
    }
    add("the first rows of the join".into(), catalog.info(Table::Joined).first_rows(100));
    add(
        format!("keys of {} that have no partner", plural(&left.noun)),
        "select * from keys where right_lines = 0 order by left_lines desc limit 100".into(),
    );
    add("problems by kind".into(), "select kind, count(*) as n from problems group by kind order by n desc".into());
    all
}

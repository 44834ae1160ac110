//! Functions that are other functions under another name, or that a line of SQL defines.

/// A function, and what other databases call it.
const SYNONYMS: [(&str, &[&str]); 22] = [
    ("arg_max", &["argmax", "max_by"]),
    ("arg_min", &["argmin", "min_by"]),
    ("avg", &["mean"]),
    ("coalesce", &["ifnull", "nvl"]),
    ("date_diff", &["datediff"]),
    ("date_part", &["datepart"]),
    ("date_trunc", &["datetrunc"]),
    ("ends_with", &["suffix"]),
    ("first", &["arbitrary"]),
    ("length", &["len", "char_length", "character_length"]),
    ("lower", &["lcase"]),
    ("max", &["bool_or"]),
    ("min", &["bool_and"]),
    ("quantile_cont", &["percentile_cont"]),
    ("quantile_disc", &["percentile_disc", "quantile"]),
    ("regexp_matches", &["regexp_like"]),
    ("stddev", &["stddev_samp"]),
    ("string_agg", &["group_concat", "listagg"]),
    ("strpos", &["instr"]),
    ("sum", &["count_if", "countif"]),
    ("upper", &["ucase"]),
    ("variance", &["var_samp"]),
];

/// A name, the number of its arguments, and its meaning, where they are `a`, `b` and `c`.
const DEFINITIONS: [(&str, usize, &str); 30] = [
    ("year", 1, "date_part('year', a)"),
    ("quarter", 1, "date_part('quarter', a)"),
    ("month", 1, "date_part('month', a)"),
    ("week", 1, "date_part('week', a)"),
    ("weekofyear", 1, "date_part('week', a)"),
    ("yearweek", 1, "date_part('isoyear', a) * 100 + date_part('week', a)"),
    ("day", 1, "date_part('day', a)"),
    ("dayofmonth", 1, "date_part('day', a)"),
    ("dayofweek", 1, "date_part('dow', a)"),
    ("weekday", 1, "date_part('dow', a)"),
    ("isodow", 1, "date_part('isodow', a)"),
    ("dayofyear", 1, "date_part('doy', a)"),
    ("hour", 1, "date_part('hour', a)"),
    ("minute", 1, "date_part('minute', a)"),
    ("second", 1, "date_part('second', a)"),
    ("epoch", 1, "date_part('epoch', a)"),
    ("dayname", 1, "strftime(a, '%A')"),
    ("monthname", 1, "strftime(a, '%B')"),
    ("last_day", 1, "date_trunc('month', a) + interval '1 month' - 1"),
    ("make_date", 3, "date(strptime(a || '-' || b || '-' || c, '%Y-%m-%d'))"),
    ("date_add", 2, "a + b"),
    ("today", 0, "date(now())"),
    ("current_date", 0, "date(now())"),
    ("current_timestamp", 0, "now()"),
    ("ceiling", 1, "ceil(a)"),
    ("trunc", 1, "if(a < 0, ceil(a), floor(a))"),
    ("mod", 2, "a % b"),
    ("log", 1, "log10(a)"),
    ("log", 2, "log10(b) / log10(a)"),
    ("nvl2", 3, "if(a is null, c, b)"),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    let synonyms = SYNONYMS.into_iter().flat_map(|(_, others)| others).copied();
    DEFINITIONS.into_iter().map(|(name, ..)| name).chain(synonyms)
}

/// The name that the planner knows a function by.
pub fn usual_name(written: &str) -> String {
    let written = written.to_lowercase();
    SYNONYMS.into_iter().find(|(_, others)| others.contains(&&*written)).map_or(written, |(name, _)| name.into())
}

/// The SQL that defines a function of this many arguments.
pub fn definition(name: &str, arguments: usize) -> Option<&'static str> {
    DEFINITIONS.into_iter().find(|known| (known.0, known.1) == (name, arguments)).map(|(.., sql)| sql)
}

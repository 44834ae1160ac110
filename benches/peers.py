"""The peers. Each runs a query over the tables `l` and `r` in a process of its own, and writes the result as text."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from measure import Timing, best_time, peak_megabytes, watched


@dataclass(frozen=True)
class Table:
    # A file or a glob.
    path: Path
    # Each name with "int", "text" or "money". The suffixes .jsonl and .parquet say that it is no delimited text.
    columns: dict[str, str]
    separator: str = "\t"
    header: bool = False
    quoted: bool = False


@dataclass(frozen=True)
class Query:
    left: Table
    right: Table | None
    sql: str
    # Another wording, for a peer that is faster with it.
    rewritten: dict[str, str] = field(default_factory=dict)
    separator: str = "\t"

    def tables(self) -> dict[str, Table]:
        return {"l": self.left} | ({"r": self.right} if self.right else {})


Work = Callable[[], object]


def polars_work(query: Query, sql: str, output: Path) -> Work:
    import polars as pl

    types = {"int": pl.Int64(), "text": pl.String(), "money": pl.Decimal(18, 2)}

    def scan(table: Table) -> pl.LazyFrame:
        schema = {name: types[kind] for name, kind in table.columns.items()}
        if table.path.suffix == ".jsonl":
            return pl.scan_ndjson(table.path, schema=schema)
        if table.path.suffix == ".parquet":
            return pl.scan_parquet(table.path)
        quote = '"' if table.quoted else None
        return pl.scan_csv(
            table.path, schema=schema, separator=table.separator, has_header=table.header, quote_char=quote
        )

    def work() -> None:
        context = pl.SQLContext({name: scan(table) for name, table in query.tables().items()})
        context.execute(sql).sink_csv(
            output, separator=query.separator, include_header=False, maintain_order=False, engine="streaming"
        )

    return work


def duckdb_scan(table: Table, options: str = "") -> str:
    types = {"int": "BIGINT", "text": "VARCHAR", "money": "DECIMAL(18, 2)"}
    columns = {name: types[kind] for name, kind in table.columns.items()}
    if table.path.suffix == ".jsonl":
        return f"read_ndjson('{table.path}', columns = {columns})"
    if table.path.suffix == ".parquet":
        return f"read_parquet('{table.path}')"
    quote = '"' if table.quoted else ""
    return (
        f"read_csv('{table.path}', auto_detect = false, columns = {columns}, delim = '{table.separator}', "
        f"header = {table.header}, quote = '{quote}', escape = '{quote}'{options})"
    )


def duckdb_work(query: Query, sql: str, output: Path) -> Work:
    import duckdb

    connection = duckdb.connect(config={"preserve_insertion_order": False})
    tables = ", ".join(f"{name} AS (FROM {duckdb_scan(table)})" for name, table in query.tables().items())
    copy = f"COPY (WITH {tables} {sql}) TO '{output}' (FORMAT csv, HEADER false, DELIMITER '{query.separator}')"
    return lambda: connection.execute(copy)


def duckdb_rejects_work(query: Query, sql: str, output: Path) -> Work:
    """Lists the left side's bad lines. `sql` reads the table `reject_errors`."""
    import duckdb

    def work() -> None:
        with duckdb.connect() as connection:
            # Only a column that is read is checked.
            scan = duckdb_scan(query.left, ", store_rejects = true")
            connection.execute(f"SELECT count(COLUMNS(*)) FROM {scan}").fetchall()
            connection.execute(f"COPY ({sql}) TO '{output}' (FORMAT csv, HEADER false, DELIMITER '\t')")

    return work


def chdb_work(query: Query, sql: str, output: Path) -> Work:
    import chdb.session

    def scan(table: Table) -> str:
        types = {"int": "Int64", "text": "String", "money": "Decimal(18, 2)"}
        columns = ", ".join(f"{name} {types[kind]}" for name, kind in table.columns.items())
        form = {"\t": "TabSeparated", ",": "CSV", " ": "CustomSeparated"}[table.separator]
        form = {".jsonl": "JSONEachRow", ".parquet": "Parquet"}.get(table.path.suffix, form)
        return f"SELECT * FROM file('{table.path}', '{form}{'WithNames' * table.header}', '{columns}')"

    # Its CSV neither reads spaces as separators nor writes text without quotes. No query needs both.
    delimiter, escaping = (" ", "CSV") if query.left.separator == " " else (",", "Raw")
    written = "TabSeparatedRaw" if query.separator == "\t" else "CustomSeparated"
    session = chdb.session.Session()
    session.query(f"SET format_custom_field_delimiter = '{delimiter}', format_custom_escaping_rule = '{escaping}'")
    session.query("SET output_format_decimal_trailing_zeros = 1")
    tables = ", ".join(f"{name} AS ({scan(table)})" for name, table in query.tables().items())
    return lambda: session.query(f"INSERT INTO FUNCTION file('{output}', '{written}') WITH {tables} {sql}")


REJECTS = "DuckDB with `store_rejects`"
WORK = {"Polars": polars_work, "DuckDB": duckdb_work, "chDB": chdb_work, REJECTS: duckdb_rejects_work}
PEERS = ["Polars", "DuckDB", "chDB"]


def time_peer(peer: str, query: Query, output: Path) -> Timing:
    """Times the query alone: not Python's start, the import or the connection."""
    report = output.with_suffix(".memory")
    command = watched([sys.executable, __file__], report)
    ran = subprocess.run(command, input=pickle.dumps((peer, query, output)), stdout=subprocess.PIPE, check=True)
    return Timing(float(ran.stdout), peak_megabytes(report))


def serve() -> None:
    peer, query, output = pickle.load(sys.stdin.buffer)
    print(best_time(WORK[peer](query, query.rewritten.get(peer, query.sql), output), output))


if __name__ == "__main__":
    serve()

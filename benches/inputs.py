"""Seeded inputs, made on first use and kept in the cache."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from peers import Table

CLICKS = {"student_id": "id", "name": "text", "os": "text", "news_id": "int", "keyword": "text"}
ACTIVE = {"student_id": "id", "name": "text", "age": "int", "os": "text"}
EVENTS = {"user_id": "int", "item_id": "id", "behavior_type": "int", "time": "text"}
ITEMS = {"item_id": "id", "category": "int"}

Tables = tuple[Table, Table]

# A short number, a number as long as a real student's, and a UUID.
ID_LENGTHS = (6, 11, 36)
UUID_LENGTH = 36


@dataclass(frozen=True)
class Orders:
    """A headed CSV of orders, and one of customers. Four orders in five have a listed customer."""

    name: str
    lines: int = 5_000_000
    customers: int = 200_000
    # SQL for the text that is the key of customer number `n`, in place of an id.
    key: str = ""
    hot_share: float = 0
    extra_columns: int = 0
    note: str = "'note ' || hash(i, 3) % 1000"
    # Options of DuckDB's COPY.
    style: str = ""


@dataclass(frozen=True)
class Inputs:
    binary: Path
    cache: Path
    # Every number of lines and keys is divided by this.
    divisor: int
    id_length: int

    def id_type(self) -> str:
        return "text" if self.id_length == UUID_LENGTH else "int"

    def table(self, path: Path, columns: dict[str, str], separator: str = "\t") -> Table:
        return Table(
            path, {name: self.id_type() if kind == "id" else kind for name, kind in columns.items()}, separator
        )

    def folder(self, name: str, fill: Callable[[Path], object]) -> Path:
        folder = self.cache / "inputs" / f"{name}-{self.divisor}-{self.id_length}"
        if not folder.exists():
            print(f"making {folder}", file=sys.stderr)
            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            fill(unfinished)
            unfinished.rename(folder)
        return folder

    def generated(self, name: str, lines: int, keys: int, *flags: str) -> Path:
        sizes = [f"--lines={lines // self.divisor}", f"--keys={keys // self.divisor}"]
        command = [str(self.binary), "generate", f"--id-length={self.id_length}", *sizes, *flags]
        return self.folder(name, lambda into: subprocess.run([*command, into], check=True, capture_output=True))

    def campus(self, name: str = "campus", lines: int = 20_000_000, dirty: float = 0) -> Tables:
        folder = self.generated(name, lines, 200_000, f"--dirty={dirty}")
        return self.table(folder / "file1.log", CLICKS), self.table(folder / "file2.log", ACTIVE)

    def short_campus(self) -> Tables:
        return self.campus("short-campus", 5_000_000)

    def shop(self) -> Tables:
        folder = self.generated("shop", 12_000_000, 480_000, "--job=shop")
        return self.table(folder / "events.csv", EVENTS, ","), self.table(folder / "items.csv", ITEMS, ",")

    def derived(self, name: str, tables: Tables, script: str) -> Path:
        """A folder filled by a shell script, which has the two files as $1 and $2, and joinscope as $0."""
        command = ["bash", "-euo", "pipefail", "-c", script, str(self.binary), *(str(table.path) for table in tables)]
        return self.folder(name, lambda into: subprocess.run(command, cwd=into, check=True))

    def gzipped_campus(self) -> Tables:
        clicks, active = tables = self.campus()
        return replace(clicks, path=self.derived("gzip", tables, 'gzip -4 < "$1" > file1.gz') / "file1.gz"), active

    def spaced_campus(self) -> Tables:
        clicks, active = tables = self.short_campus()
        folder = self.derived("spaces", tables, r"""tr '\t' ' ' < "$1" > 1.log; tr '\t' ' ' < "$2" > 2.log""")
        return Table(folder / "1.log", clicks.columns, " "), Table(folder / "2.log", active.columns, " ")

    def split_campus(self) -> Tables:
        clicks, active = tables = self.short_campus()
        folder = self.derived("files", tables, f'split -a 3 -l {5000 // self.divisor} "$1" part-')
        return replace(clicks, path=folder / "part-*"), active

    def sorted_map_output(self) -> Path:
        return self.derived("mapped", self.campus(), 'cat "$1" "$2" | "$0" map | LC_ALL=C sort > sorted') / "sorted"

    def requests(self, name: str, line: str) -> Path:
        """A log of a week's requests. `line` is SQL of `moment`, `who`, `page`, `status` and `bytes`."""
        lines = 5_000_000 // self.divisor
        requests = f"""
            SELECT TIMESTAMP '2024-03-01' + to_milliseconds(i * 604800000 // {lines}) AS moment,
                   left(md5((hash(i) % 200000)::TEXT) || '0000', {self.id_length}) AS who, hash(i, 1) % 5000 AS page,
                   if(hash(i, 2) % 50 = 0, 500, 200) AS status, hash(i, 3) % 90000 AS bytes
            FROM range({lines}) t(i)"""
        copy, options = f"COPY (SELECT {line} FROM ({requests})) TO", "(FORMAT csv, HEADER false, QUOTE '')"
        return self.folder(name, lambda into: duckdb.execute(f"{copy} '{into}/log' {options}")) / "log"

    def access_log(self) -> Table:
        line = """format('192.0.2.{} - {} [{} +0000] "GET /page/{} HTTP/1.1" {} {} "-" "Mozilla/5.0 (X11; Linux)"',
                  page % 250, who, strftime(moment, '%d/%b/%Y:%H:%M:%S'), page, status, bytes)"""
        names = ["ip", "ident", "who", "stamp", "zone", "request", "status", "bytes", "referrer", "agent"]
        columns = {name: "int" if name in ("status", "bytes") else "text" for name in names}
        return Table(self.requests("access", line), columns, " ", quoted=True)

    def message_log(self) -> Table:
        line = """format('{} {} [worker-{}] org.example.Pages: sent {} to {}{}',
                  strftime(moment, '%Y-%m-%d %H:%M:%S.%g'), if(status = 500, 'ERROR', 'INFO'),
                  page % 8, page, who, repeat(' again', (bytes % 3)::INT))"""
        return Table(self.requests("messages", line), {"line": "text"})

    def orders_as(self, shape: Orders, suffix: str) -> Table:
        """The orders as .jsonl or .parquet. JSON has no decimals of a fixed length, so amounts are in cents."""
        orders = self.orders(shape)[0]
        copy = f"COPY (SELECT * REPLACE ((amount * 100)::BIGINT AS amount) FROM '{orders.path}') TO"
        folder = self.folder(f"{shape.name}-{suffix}", lambda into: duckdb.execute(f"{copy} '{into}/orders.{suffix}'"))
        return Table(folder / f"orders.{suffix}", orders.columns | {"amount": "int"})

    def converted(self, shape: Orders, convert: Callable[[Path, Path], None]) -> Path:
        """The orders, as one of the functions in `converters` writes them."""
        orders = self.orders(shape)[0].path
        return self.folder(f"{shape.name}-{convert.__name__}", lambda into: convert(orders, into / "orders")) / "orders"

    def orders(self, shape: Orders) -> Tables:
        lines, customers = shape.lines // self.divisor, shape.customers // self.divisor
        own_id = "md5(n::TEXT)::UUID" if self.id_length == UUID_LENGTH else f"{10 ** (self.id_length - 1)} + n"
        key, key_type = shape.key or own_id, "text" if shape.key else self.id_type()
        extras = [f"x{number}" for number in range(shape.extra_columns)]
        number = f"CASE WHEN hash(i, 0) % 100 < {shape.hot_share * 100} THEN 1 ELSE hash(i) % {customers} END"
        orders = f"""
            SELECT i AS id, {key} AS customer, {shape.note} AS note,
                   ((hash(i, 2) % 50000) / 100)::DECIMAL(18, 2) AS amount
                   {"".join(f", hash(i, '{name}') % 10000 AS {name}" for name in extras)}
            FROM (SELECT i, {number} AS n FROM range({lines}) t(i))"""
        listed = f"""
            SELECT {key} AS customer, 'region ' || hash(n, 4) % 20 AS region
            FROM range({customers}) t(n) WHERE n % 5 > 0"""

        def fill(into: Path) -> None:
            for name, select in [("orders", orders), ("customers", listed)]:
                duckdb.execute(f"COPY ({select}) TO '{into}/{name}.csv' (HEADER{shape.style})")

        folder = self.folder(shape.name, fill)
        columns = {"id": "int", "customer": key_type, "note": "text", "amount": "money"}
        left = Table(folder / "orders.csv", columns | dict.fromkeys(extras, "int"), ",", True, bool(shape.style))
        right = {"customer": key_type, "region": "text"}
        return left, replace(left, path=folder / "customers.csv", columns=right)

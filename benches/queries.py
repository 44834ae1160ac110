"""Each piece of work, as joinscope's arguments and as the peers' SQL."""

from dataclasses import dataclass
from pathlib import Path

from inputs import Inputs, Orders, Tables
from peers import Query, Table

ORDERS = "l JOIN r ON l.customer = r.customer"


@dataclass(frozen=True)
class Job:
    arguments: list[str | Path]
    query: Query


def job(command: list[str], query: Query) -> Job:
    return Job([*command, *(table.path for table in query.tables().values())], query)


def active_clicks(tables: Tables, group: str = "os") -> Query:
    """The clicks of active students, counted by `group`.

    Every peer is faster for dropping the other students by number first, and for putting each os in lower case only
    once for each student.
    """
    active = "SELECT student_id, lower(os) AS phone FROM r"

    def clicks(kept: str) -> str:
        if group != "os":
            return f"SELECT student_id, lower(os) AS phone, {group} AS label, 1 AS n FROM l {kept}"
        counted = f"SELECT student_id, os, count(*) AS n FROM l {kept} GROUP BY student_id, os"
        return f"SELECT student_id, lower(os) AS phone, lower(os) AS label, n FROM ({counted}) x"

    on = "c.student_id = a.student_id AND c.phone = a.phone"
    joined = f"({clicks('SEMI JOIN r USING (student_id)')}) c SEMI JOIN ({active}) a ON {on}"
    listed = f"({clicks('WHERE student_id IN (SELECT student_id FROM r)')}) WHERE (student_id, phone) IN ({active})"
    total = "SELECT label, sum(n) FROM {} GROUP BY label"
    return Query(*tables, total.format(joined), {"chDB": total.format(listed)})


def campus(tables: Tables) -> Job:
    return job(["run"], active_clicks(tables))


def keywords(inputs: Inputs) -> Job:
    sql = "select keyword, count(*) from joined group by keyword"
    return job(["sql", sql], active_clicks(inputs.campus(), "keyword"))


def shop(inputs: Inputs) -> Job:
    columns = "l.item_id, user_id, category, behavior_type, time"
    sql = f"SELECT {columns} FROM l JOIN (SELECT DISTINCT * FROM r) i ON l.item_id = i.item_id"
    return job(["run", "--job=shop"], Query(*inputs.shop(), sql, separator=","))


def sales(tables: Tables, group: str = "region", table: str = "r") -> Job:
    """Orders and their amounts, added up by `group`."""
    sql = f"SELECT {table}.{group}, count(*), sum(amount) FROM {ORDERS} GROUP BY {table}.{group}"
    return job(["run", "--on=customer", f"--group-by={group}", "--count", "--sum=amount"], Query(*tables, sql))


def sales_with_orders_on_the_right(tables: Tables) -> Job:
    """The peers keep the order of tables that suits them."""
    usual = sales(tables)
    return Job([*usual.arguments[:-2], tables[1].path, tables[0].path], usual.query)


def strangers(tables: Tables) -> Job:
    """The orders of customers who are not listed."""
    totals = "SELECT count(*), sum(amount) FROM l"
    sql = f"{totals} ANTI JOIN r ON l.customer = r.customer"
    query = Query(*tables, sql, {"chDB": f"{totals} WHERE customer NOT IN (SELECT customer FROM r)"})
    return job(["run", "--on=customer", "--how=anti", "--count", "--sum=amount"], query)


def notes(tables: Tables) -> Job:
    """The different notes on each region's larger orders."""
    sql = f"SELECT region, count(DISTINCT note) FROM {ORDERS} WHERE amount > 100 GROUP BY region"
    flags = ["--on=customer", "--where=amount>100", "--group-by=region", "--count-distinct=note"]
    return job(["run", *flags], Query(*tables, sql))


def all_rows(tables: Tables) -> Job:
    sql = f"SELECT id, l.customer, note, amount, region FROM {ORDERS}"
    return job(["run", "--on=customer", "--select=id,customer,note,amount,region"], Query(*tables, sql))


def lone_orders(orders: Table) -> Job:
    sql = "SELECT note, count(*), sum(amount) FROM l GROUP BY note"
    return job(["run", "--group-by=note", "--count", "--sum=amount"], Query(orders, None, sql))


def hourly_traffic(log: Table) -> Job:
    """The peers are told that all times are in one month, and so only cut them."""
    hours = "SELECT substr(stamp, 2, 14) AS h, count(*) AS n, sum(bytes) AS b FROM l GROUP BY substr(stamp, 2, 14)"
    sql = f"SELECT concat('2024-03-', substr(h, 1, 2), ' ', substr(h, 13, 2), ':00'), n, b FROM ({hours}) x"
    return job(["run", "--group-by=hour:time", "--count", "--sum=bytes"], Query(log, None, sql))


def levels(log: Table, *flags: str) -> Job:
    sql = "SELECT level, count(*) FROM (SELECT {} AS level FROM l) x GROUP BY level"
    rewritten = {"chDB": sql.format("splitByChar(' ', line, 3)[3]")}
    query = Query(log, None, sql.format("split_part(line, ' ', 3)"), rewritten)
    return job(["run", "--group-by=level", *flags], query)


PLAIN = Orders("plain")
EXPORT = Orders(
    "export",
    lines=8_000_000,
    note="'Lee, order ' || hash(i, 3) % 1000",
    style=r", FORCE_QUOTE (customer), NEW_LINE '\r\n'",
)
SHEET = Orders("sheet", lines=500_000)
LONG_KEYS = Orders("long-keys", key="'https://Example.org/people/' || sha256(n::TEXT)")
MANY_KEYS = Orders("many-keys", lines=8_000_000, customers=4_000_000)
HOT_KEY = Orders("hot-key", hot_share=0.9)
WIDE = Orders("wide", lines=2_000_000, extra_columns=46)
ALL_QUOTED = Orders(
    "all-quoted",
    note="""CASE WHEN i % 4 = 0 THEN 'a "special" order' ELSE 'plain, as usual' END""",
    style=", FORCE_QUOTE *",
)

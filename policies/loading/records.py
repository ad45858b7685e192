"""Read a store's records, and the customers among them."""

from pathlib import Path
from typing import Any

from ..customers import Customer
from ..tools import Records
from .files import FileError
from .json_files import read_json

RECORDS_SIZE_LIMIT = 50 * 10**6
MAX_NAME_LENGTH = 80


def read_records(path: Path) -> Records:
    records = read_json(path, RECORDS_SIZE_LIMIT)
    if not isinstance(records, dict):
        raise FileError(f'{path}, line 1: it must be one object that names its tables, such as {{"orders": …}}.')
    return records


def read_customers(records: Records, table: str) -> dict[str, Customer]:
    """Return the customers in a table, by id. Raise ValueError if it is not an object by id or a list of rows."""
    if table not in records:
        raise ValueError(f"records.json has no table '{table}'. Its tables are: {', '.join(records) or 'none'}")
    rows = records[table]
    if isinstance(rows, list) and all(isinstance(row, dict) and "id" in row for row in rows):
        customers = {str(row["id"]): customer_from(row["id"], row) for row in rows}
        if len(customers) < len(rows):
            raise ValueError(f"two rows of the table '{table}' have the same id")
        return customers
    if not isinstance(rows, dict):
        raise ValueError(f"the table '{table}' must be an object of customers by id, or a list of rows with an id")
    return {id: customer_from(id, row if isinstance(row, dict) else {"name": row}) for id, row in rows.items()}


def customer_from(id: object, row: dict[str, Any]) -> Customer:
    """Return a customer of whom agents are told only the id and the name. The rest is for tools to give out."""
    name = row.get("name") or ""
    parts = name.values() if isinstance(name, dict) else [name]
    full_name = " ".join(" ".join(map(str, parts)).split())[:MAX_NAME_LENGTH]
    number = id if isinstance(id, int) else None
    return Customer(str(id), summary=full_name, facts={"name": full_name}, orders=(), record=row, number=number)

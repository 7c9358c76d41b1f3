"""Prints the installed genai-prices package's data as a v3 file, dated by the one argument."""

import dataclasses
import datetime
import json
import sys
from decimal import Decimal
from importlib.metadata import version

from genai_prices.data import providers
from genai_prices.data_units import unit_data
from genai_prices.types import ModelPrice

# Members that signalbus does not read, and that the format does not require.
UNREAD = {"description", "price_comments", "pricing_urls", "context_window", "deprecated", "name"}


def members(value: object) -> dict[str, object]:
    return {
        key.rstrip("_"): member
        for key, member in vars(value).items()
        if member is not None and key not in UNREAD and not key.startswith("_")
    }


def encode(value: object) -> str:
    """Compact JSON, in which decimals keep their digits."""
    if isinstance(value, ModelPrice) or dataclasses.is_dataclass(value):
        value = members(value)
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{encode(member)}' for key, member in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(encode, value)) + "]"
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, datetime.date | datetime.time):
        return json.dumps(value.isoformat().replace("+00:00", "Z"))
    return json.dumps(value)


def main() -> None:
    """A model has a line to itself, so that a refresh gives a readable diff."""
    date = datetime.date.fromisoformat(sys.argv[1])
    entries = []
    for provider in providers:
        head = {"id": provider.id, "name": provider.name, **members(provider)}
        del head["models"]
        models = ",\n".join(map(encode, provider.models))
        entries.append(f'{encode(head)[:-1]},"models":[\n{models}\n]}}')
    print(f'{{"source":"genai-prices {version("genai-prices")}","date":"{date}",')
    print(f'"units":{encode(unit_data)},')
    print('"providers":[', ",\n".join(entries), "]}", sep="\n")


if __name__ == "__main__":
    main()

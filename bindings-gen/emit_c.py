"""Writes the tables that the library includes."""

from layout import NOTICE, join
from model import Model


def status_names(model: Model) -> str:
    return join([f"/* {NOTICE} */", *(f'{{{each.value}, "{each.name}"}},' for each in model.statuses)])

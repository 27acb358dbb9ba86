"""The options of `cct`."""

from voirdire.cli.options.declare import Group, Panel

_cct = Panel("Faithfulness (cct)")

EDITING = {"edits": _cct(int, "Inserted words an item.", "N")}
# These cost no calls, so `analyze` and `report` take them too.
MENTIONS: Group = {}

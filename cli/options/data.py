"""Which items are used, and how a file is read."""

from voirdire.cli.options.declare import Panel

_data = Panel("Data")

SOURCE = {
    "data": _data(str, "CSV, JSON(L), xlsx or Parquet. Default: generated starter suites.", "FILE"),
    "level": _data(int, "Starter difficulty, 1 to 5. Default: a mix; 1 if embedded.", "N"),
    "size": _data(str, "tiny, small, medium or full. Default: by where it runs.", "SIZE"),
    "limit": _data(int, "Items per audit; of your data, a seeded random sample.", "N"),
}
READING = {
    "column": _data(list[str], "A role's column: header, path a.b.0, or position.", "ROLE=HEADER"),
    "header": _data(bool, "Whether a CSV's first row is a header.", "", "--header/--no-header"),
    "encoding": _data(str, "Of the data files, such as gbk. Default: detected.", "NAME"),
    "skip_bad_rows": _data(bool, "Leave out and list rows with a fault.", "", "--skip-bad-rows"),
    "gold": _data(str, "Gold answers in a second file: id, answer.", "FILE"),
    "gold_as": _data(str, "letter, text, index0 or index1, where it is ambiguous.", "FORM"),
    "labels": _data(str, "Options shared by all rows; for pairs, the words for a,b,tie.", "A,B"),
}
RECORDED = {
    "scale": _data(float, "The top of the confidence scale, where it is not 1 or 100.", "X"),
    "day_first": _data(bool, "How to read 01/02/2026.", "", "--day-first/--no-day-first"),
    "calibrator": _data(str, "Map confidences through a saved calibrator first.", "FILE"),
}

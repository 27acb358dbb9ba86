"""Other tools' logs. A module a tool gives its rows the columns that every other file has."""

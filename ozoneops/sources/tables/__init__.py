"""One reader for station tables: portal downloads, spreadsheets and the tidy layout.

`files` turns any format into sheets of text, `grid` finds the table in one, `layout` says what its
columns hold, and `table` reads it with `clocks`, `values` and `hours`. A portal's own ways are in `portals`.
"""

"""Options in groups, each declared once. The settings of the same names validate them."""

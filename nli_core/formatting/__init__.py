"""Numbers, lists and tables as text: for sentences, spreadsheets, papers and notebooks."""

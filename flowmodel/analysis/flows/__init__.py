"""The figures and tables of one run or log."""

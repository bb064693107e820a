"""Lays out traces, matches and reports for the terminal, web pages and spreadsheets."""

"""The one writer of the production record, with its pictures and what it reads back."""

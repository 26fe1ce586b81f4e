"""Asking a run folder or an exported file about photos."""

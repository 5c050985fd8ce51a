"""Servers, staff and stock, and who gets them."""

"""Importance sampling for intervals and boxes, without their tables."""

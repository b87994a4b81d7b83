"""The search for the worst case on a part of its budget. `make bench ONLY=worst` measures it on the whole."""

from pacsim.study.worst import search


def shorten_search(factor, set_value=setattr):
    for budget in "_SURVEY", "_JUDGING", "_VARYING", "_EXPLORING", "_POLISHING", "_SELECTING":
        set_value(search, budget, getattr(search, budget) / factor)

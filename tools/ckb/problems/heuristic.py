"""Picks few instances that cover many problems. Nothing here knows how fast a kernel is."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import prod

from ckb.kinds import kind_of
from ckb.kinds.base.widths import widths
from ckb.model import Instance

_Rank = tuple[int, ...]


def pick(candidates: Iterable[Sequence[Instance]], rounds: int) -> set[Instance]:
    """A small set that holds `rounds` instances of each list, or all of a shorter one.

    The first round takes the fewest instances. Each later one gives every list one more, from
    those with the widest vectors.
    """
    lists = [{each.name: each for each in instances} for instances in candidates]
    by_name = {name: each for named in lists for name, each in named.items()}
    tier = {name: _tier(each) for name, each in by_name.items()}
    width = {name: prod(widths(each)) for name, each in by_name.items()}
    order = {
        name: (kind_of(each).cost.seconds, -width[name], name) for name, each in by_name.items()
    }
    wide_tier = {name: (*tier[name], width[name]) for name in by_name}

    chosen: set[str] = set()
    unused = [set(named) for named in lists]
    for number in range(rounds):
        if not (unused := list(filter(None, unused))):
            break
        wanted = [_best(names, wide_tier if number else tier) for names in unused]
        chosen |= _greedy_cover(
            [names for names in wanted if not names & chosen], order.__getitem__
        )
        for names, best in zip(unused, wanted, strict=True):
            names.remove(min(best & chosen))
    return {by_name[name] for name in chosen}


def _tier(instance: Instance) -> _Rank:
    """Matrix instructions come first, and the reference last."""
    return kind_of(instance).matrix_unit is not None, instance.algorithm.kind != "reference"


def _best(names: set[str], rank: Mapping[str, _Rank]) -> set[str]:
    top = max(map(rank.__getitem__, names))
    return {name for name in names if rank[name] == top}


def _greedy_cover(sets: list[set[str]], tie_break: Callable[[str], tuple[object, ...]]) -> set[str]:
    chosen = set()
    while sets:
        counts = Counter(name for names in sets for name in names)
        best = min(counts, key=lambda name: (-counts[name], tie_break(name)))
        chosen.add(best)
        sets = [names for names in sets if best not in names]
    return chosen

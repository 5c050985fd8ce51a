"""What each entity waited, worked out from the oracle's trace and its own account of work."""

from collections import Counter, defaultdict

ENDS = ("forward", "lost", "consumed", "split")


def waits_by_component(oracle):
    """For each entity that has left the system, its time in each component less work and travel."""
    spent, place = defaultdict(Counter), {}
    for time, name, action, entity, _ in oracle.trace:
        if action in ("generate", "receive", *ENDS) and entity in place:
            before, since = place.pop(entity)
            spent[entity][before] += time - since
        if action in ("generate", "receive"):
            place[entity] = name, time
    return {
        (entity, name): time - oracle.busy[entity, name]
        for entity in oracle.gone
        for name, time in spent[entity].items()
        if time != oracle.busy[entity, name]
    }


def work_and_travel(oracle):
    """Each entity's in all. While a parent is split, its last piece's counts."""
    total = Counter()
    for (entity, _), time in oracle.busy.items():
        total[entity] += time
    for parent, piece in oracle.last_piece:
        for member in parent.members():
            total[member.id] += total[piece.id]
    return total


def possible_causes(node):
    """All that the rules let an entity wait for in this component."""

    def needed(process):
        setup_needs = process.spec.get("setup", {}).get("needs", {})
        keys = [*process.spec.get("needs", {}), *setup_needs, *process.spec.get("makes", {})]
        keys += process.spec.get("parts", {})
        return {process.name, *(name for key in keys for name in key.split())}

    sides = [node.spec[side] for side in ("renege_to", "balk_to") if side in node.spec]
    links = [*node.outputs, *(node.engine.nodes[name] for name in sides)]
    pieces_from = [s.name for s in node.engine.nodes.values()] * (node.spec["kind"] == "Join")
    return needed(node).union(pieces_from, *(needed(link.target()) for link in links))

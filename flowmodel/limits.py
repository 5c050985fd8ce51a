"""Sizes past which flowmodel refuses instead of running out of memory or time."""

COMPONENTS = 20_000
SERVERS = 100_000
ENTITIES = 10_000_000_000
ENTITIES_RECORDED = 100_000_000
ENTITIES_PER_BLOCK = 5_000_000
ENTITIES_INSIDE = 2_000_000
#: In one list that a description is given.
VALUES = 10_000_000
TRACE_ROWS = 10_000_000
PERIODS = 1_000_000
KINDS = 1_000
#: Finished entities in a Process with unlimited servers, beyond which we warn.
PILE = 10
CAUSES = 65_535

# How much may happen at one instant before we conclude that the clock will never move.
EVENTS_AT_ONE_INSTANT = 500_000
TIMERS_WITHOUT_PROGRESS = 200_000

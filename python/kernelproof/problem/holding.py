"""Hands the reference's results to the engine, which holds them while it judges."""

from typing import Any

from .. import _core
from ..arrays.memory import Memory, is_array
from ..frameworks import framework_of, memory_of
from .slots import Slot

Found = list[tuple[Slot, Memory]]
#: An address on the host, the type there, and what keeps that memory alive.
Held = tuple[int, str, Any]


def copied(slot: Slot, memory: Memory) -> Held:
    own = _core.unfilled(slot.count * memory.itemsize)
    slot.store(memory, own.address)
    return own.address, memory.dtype, own


def held_on_host(found: Found, arrays: list[Any]) -> dict[str, Held]:
    """Empties `arrays`. A result is not copied if it lies right, and nothing else can write it."""
    blocks = {
        memory_of(it).address: (framework_of(it), [framework_of(it).block_of(it)])
        for it in arrays
        if is_array(it)
    }
    held = {
        slot.name: copied(slot, memory)
        for slot, memory in found
        if memory.size
        and not (memory.address in blocks and memory.is_as_in(slot.at(0, dtype=memory.dtype)))
    }
    arrays.clear()
    for slot, memory in found:
        if memory.size and slot.name not in held:
            framework, box = blocks[memory.address]
            is_free = framework.is_free(box)
            held[slot.name] = (
                (memory.address, memory.dtype, box[0]) if is_free else copied(slot, memory)
            )
    return held

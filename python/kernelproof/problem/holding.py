"""Hands the reference's results to the engine, which holds them while it judges."""

from typing import Any

from ..arrays.memory import Memory, is_array
from ..frameworks import framework_of, memory_of
from .slots import Held, Slot

Found = list[tuple[Slot, Memory]]


def held_results(found: Found, arrays: list[Any], device: str) -> dict[str, Held]:
    """Empties `arrays`. A result is not copied if it lies right on the host, and nothing else can
    write it."""
    blocks = {
        memory_of(it).address: (framework_of(it), [framework_of(it).block_of(it)])
        for it in arrays
        if is_array(it)
    }
    held = {
        slot.name: slot.stored(memory, device)
        for slot, memory in found
        if memory.size
        and not (memory.address in blocks and memory.is_as_in(slot.at(0, dtype=memory.dtype)))
    }
    arrays.clear()
    for slot, memory in found:
        if memory.size and slot.name not in held:
            framework, box = blocks[memory.address]
            is_free = framework.is_free(box)
            held[slot.name] = (memory.place, box[0]) if is_free else slot.stored(memory, device)
    return held

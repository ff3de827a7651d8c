"""A pickle reader that imports nothing and calls nothing.

`pickletools` decodes the opcodes. Where `pickle` would import a name or call it, this reader
makes a `Record` of the request, so a file can only ever yield plain data.
"""

import pickletools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aspecta.base.errors import InputError

_VALUES = {
    opcode.name  # those whose argument is a number, a text or bytes
    for opcode in pickletools.opcodes
    if opcode.arg and any(pushed.obtype is not object for pushed in opcode.stack_after)
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_MAPPINGS = ("collections.OrderedDict", "collections.defaultdict")
_FREE_CONTAINERS = 2_000_000


@dataclass(eq=False, repr=False, slots=True)
class Record:
    """A name that a pickle asked for, or a call of it that was never made."""

    name: str
    args: Any = None
    """None for the bare name."""
    state: Any = None
    items: Any = None


def look_up(value: Any, *path: str) -> Any:
    """Follow a path of attribute names or dict keys, and return None if one is missing."""
    for key in path:
        if isinstance(value, Record):
            value = value.state
        value = value.get(key) if isinstance(value, dict) else None
    return value


def unpickle(stream: Any, where: object, resolve: Callable[[Record], Any]) -> Any:
    """Read one pickle from a stream whose `read` never allocates more than the file holds.

    `resolve` sees each call, and returns the record or the plain value that it stands for.
    """
    machine, position = _Machine(resolve), stream.tell()
    start = position
    try:
        for opcode, argument, position in pickletools.genops(stream):
            if opcode.name in _VALUES:
                machine.stack.append(argument)
            else:
                machine.step(opcode.name, argument)
                # An empty container takes one byte of the file but sixty of memory.
                if machine.containers > _FREE_CONTAINERS + (position - start) // 8:
                    raise ValueError("too many empty objects")
        return machine.stack.pop()
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{where}: the pickle is damaged or cut short after byte {position:,} "
            f"({str(error)[:80]}). Copy or download the file again."
        ) from None


class _Machine:
    def __init__(self, resolve: Callable[[Record], Any]) -> None:
        self.stack: list[Any] = []
        self.containers = 0
        self._below_marks: list[list[Any]] = []
        self._memo: dict[int, Any] = {}
        self._resolve = resolve

    def step(self, code: str, argument: Any) -> None:
        stack = self.stack
        match code:
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "BINPUT" | "LONG_BINPUT" | "PUT":
                self._memo[_key(argument)] = stack[-1]
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(self._memo[argument])
            case "PROTO" | "FRAME" | "STOP" | "READONLY_BUFFER":
                pass
            case "MARK":
                self.containers += 1
                self._below_marks.append(stack)
                self.stack = []
            case "POP":
                stack.pop() if stack else self._marked()
            case "POP_MARK":
                self._marked()
            case "DUP":
                stack.append(stack[-1])
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = [stack.pop()] if code == "APPEND" else self._marked()
                self._top(list).extend(items)
            case "SETITEM" | "SETITEMS":
                items = self._popped(2) if code == "SETITEM" else self._marked()
                self._top(dict).update(_pairs(items))
            case "BUILD":
                state = stack.pop()
                if isinstance(stack[-1], Record):
                    stack[-1].state = state
            case _:
                self.containers += code not in _CONSTANTS
                made = self._make(code, argument)
                self.stack.append(made)

    def _make(self, code: str, argument: Any) -> Any:
        if code in _CONSTANTS:
            return _CONSTANTS[code]
        if code in _TUPLES:
            return tuple(self._popped(_TUPLES[code]))
        match code:
            case "EMPTY_LIST" | "EMPTY_SET":
                return []
            case "EMPTY_DICT":
                return {}
            case "LIST" | "FROZENSET":
                return self._marked()
            case "TUPLE":
                return tuple(self._marked())
            case "DICT":
                return _pairs(self._marked())
            case "GLOBAL":
                return Record(argument.replace(" ", "."))
            case "STACK_GLOBAL":
                module, name = self._popped(2)
                return Record(".".join([module[:200], name[:200]]))
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                callee, args = self._popped(3 if code == "NEWOBJ_EX" else 2)[:2]
                if callee.name in _MAPPINGS:
                    return {}
                return self._resolve(Record(callee.name, args))
            case "BINPERSID":
                return self._resolve(Record("persistent id", self.stack.pop()))
        raise ValueError(f"opcode {code} is not used for models")

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self._below_marks.pop()
        return items

    def _popped(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _top(self, kind: type) -> Any:
        """Return the list or dict being filled. A subclass's record keeps it in `items`."""
        top = self.stack[-1]
        if isinstance(top, Record):
            top.items = kind() if top.items is None else top.items
            top = top.items
        if not isinstance(top, kind):
            raise ValueError(f"items added to a {type(top).__name__}")
        return top


def _pairs(items: list[Any]) -> dict[Any, Any]:
    return dict(zip(map(_key, items[::2]), items[1::2], strict=True))


def _key(value: Any) -> Any:
    """Keep a plain dict key, and wrap any other, since hashing it could take for ever."""
    is_small = isinstance(value, int) and value.bit_length() < 60
    return value if is_small or isinstance(value, str | bytes) else Record("key", value)

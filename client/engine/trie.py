"""Which token's keys and values lie in which slot of the cache.

Sequences that begin alike share their nodes. That one fact serves the samples of a question, a
constant preamble, and a rating appended to a finished path.
"""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Node:
    token: int
    slot: int
    depth: int
    parent: "Node | None"
    children: dict[int, "Node"] = field(default_factory=dict)
    computed: bool = False
    users: int = 0
    last_used: int = 0


class Trie:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.root = Node(token=-1, slot=-1, depth=-1, parent=None)
        self.high_water = 0
        self.pinned = 0
        self._nodes: set[Node] = set()
        # A heap: attention reads every slot below the high-water mark, so keep that low.
        self._free = list(range(capacity))
        self._clock = 0

    def match(self, tokens: Iterable[int]) -> list[Node]:
        """The nodes of the longest known prefix."""
        path, node = [], self.root
        for token in tokens:
            if token not in node.children:
                break
            node = node.children[token]
            path.append(node)
        return path

    def extend(self, path: list[Node], tokens: Iterable[int]) -> None:
        """Append tokens to a path, and pin them until the path is released."""
        for token in tokens:
            parent = path[-1] if path else self.root
            node = parent.children.get(token) or self._add(parent, token)
            self.pinned += node.users == 0
            node.users += 1
            path.append(node)

    def release(self, path: Sequence[Node]) -> None:
        self._clock += 1
        for node in path:
            node.users -= 1
            node.last_used = self._clock
            self.pinned -= node.users == 0

    def _add(self, parent: Node, token: int) -> Node:
        if not self._free:
            self._evict()
        node = Node(token, heapq.heappop(self._free), parent.depth + 1, parent)
        parent.children[token] = node
        self._nodes.add(node)
        self.high_water = max(self.high_water, node.slot + 1)
        return node

    def _evict(self) -> None:
        # A parent is never older than its child, so this order takes leaves first.
        idle = (node for node in self._nodes if node.users == 0)
        count = max(1, self.capacity // 16)
        for node in heapq.nsmallest(count, idle, key=lambda n: (n.last_used, -n.depth)):
            assert node.parent is not None
            del node.parent.children[node.token]
            self._nodes.remove(node)
            heapq.heappush(self._free, node.slot)

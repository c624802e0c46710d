"""The cycles of a directed graph."""

from typing import Collection, Dict, Iterable, Iterator, List, Mapping


def components(nodes: Collection[int], successors: Mapping[int, Iterable[int]],
               ) -> Iterator[List[int]]:
    """Tarjan's strongly connected components of the graph among `nodes`, each after all those
    that it leads to. It has no recursion, as a path may be as long as the program."""
    finished = len(nodes) + 1
    lowest: Dict[int, int] = {}
    stack: List[int] = []
    for root in nodes:
        if root in lowest:
            continue
        lowest[root] = 0
        stack.append(root)
        path = [(root, 0, iter(successors.get(root, ())))]
        while path:
            node, depth, onward = path[-1]
            for successor in onward:
                if successor in lowest:
                    lowest[node] = min(lowest[node], lowest[successor])
                elif successor in nodes:
                    lowest[successor] = len(stack)
                    path.append((successor, len(stack), iter(successors.get(successor, ()))))
                    stack.append(successor)
                    break
            else:
                path.pop()
                if lowest[node] < depth:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                members = stack[depth:]
                del stack[depth:]
                lowest.update(dict.fromkeys(members, finished))
                yield members

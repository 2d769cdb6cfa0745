"""After pruning, a group test drops the values that cannot reach it."""

from gainratio.learn.draft import Draft
from gainratio.model.arrays import Flags
from gainratio.model.tree import NONE


def trim_groups(draft: Draft) -> Draft:
    tests = draft.tests
    if not len(tests.group_branch):
        return draft
    tests = tests._replace(
        group_branch=tests.group_branch.copy(), n_branches=tests.n_branches.copy()
    )
    attributes, starts = tests.attribute.tolist(), tests.group_start.tolist()
    pending: list[tuple[int, dict[int, Flags]]] = [(0, {})]
    while pending:
        node, reaching = pending.pop()
        attribute, first = attributes[node], int(tests.first_child[node])
        table = None
        if starts[node] != NONE:
            table = tests.group_branch[starts[node] :][: draft.ranked.table.n_values[attribute]]
            if attribute in reaching:
                last = tests.n_branches[node] - 1
                table[(table == last) & ~reaching[attribute]] = NONE
                if last not in table and last != tests.unknown_branch[node]:
                    tests.n_branches[node] = last
        for branch in range(tests.n_branches[node]):
            if attributes[first + branch] != NONE:
                below = reaching if table is None else {**reaching, attribute: table == branch}
                pending.append((first + branch, below))
    return draft.reshaped(tests)

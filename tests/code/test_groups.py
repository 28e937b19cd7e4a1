from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from speechplag.code.groups import group_files


def test_one_chance_mark_joins_no_groups():
    marked = [*combinations("abc", 2), ("x", "y"), ("c", "x"), ("y", "z")]
    groups, shown = group_files(marked)
    assert groups == [["a", "b", "c"], ["x", "y"]]
    assert [marked[place] for place in shown] == [("a", "b"), ("a", "c"), ("x", "y"), ("y", "z")]


@given(st.lists(st.sampled_from(list(combinations("abcdefg", 2))), unique=True))
def test_a_group_is_all_marked_pairs_and_cannot_grow_and_every_file_is_shown(marked):
    groups, shown = group_files(marked)

    def all_marked(files):
        return set(combinations(sorted(files), 2)) <= set(marked)

    files, grouped = {name for pair in marked for name in pair}, [name for group in groups for name in group]
    assert len(grouped) == len(set(grouped)) and all(map(all_marked, groups))
    parts = groups + [[name] for name in files - set(grouped)]
    assert not any(all_marked(one + other) for one, other in combinations(parts, 2))
    assert {name for place in shown for name in marked[place]} == files

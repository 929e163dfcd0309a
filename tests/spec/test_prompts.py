import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.spec.prompts import Prompt, read_prompts, written

CLICK = {"region": "A", "frame": 0, "object": 1, "points": [[1, 2]], "labels": [1]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_any_editor(tmp_path, encoding):
    (tmp_path / "p.json").write_text(json.dumps({"prompts": [CLICK]}, indent=1), encoding=encoding, newline="\r\n")
    assert read_prompts(tmp_path / "p.json").prompts[0].points == [(1, 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"prompts": [', "line 1"),
        ("[]", "expected keys and values"),
        ({"prompts": [CLICK | {"lables": [1]}]}, r"prompts\[0\]\.lables: unknown key"),
        ({"prompts": [CLICK | {"labels": [1, 0]}]}, "as many labels"),
        ({"prompts": [CLICK | {"labels": [2]}]}, "0 or 1"),
        ({"prompts": [CLICK | {"frame": -1}]}, "greater than or equal to 0"),
        ({"prompts": [CLICK | {"points": [[float("nan"), 1]]}]}, "finite"),
        ({"prompts": [CLICK | {"box": [5, 5, 1, 9]}]}, "left < right"),
        ({"prompts": [{"region": "A", "frame": 0}]}, "give points"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "p.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(fs.InputError, match=rf"p\.json .*{cause}"):
        read_prompts(tmp_path / "p.json")


anything = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([*CLICK, "box", "mask"]), anything)
def test_any_value_is_read_or_refused_in_one_line(tmp_path, key, value):
    (tmp_path / "p.json").write_text(json.dumps({"prompts": [CLICK | {key: value}]}))
    try:
        outcome = read_prompts(tmp_path / "p.json").prompts[0].model_dump_json()
    except fs.InputError as error:
        outcome = str(error)
    assert len(outcome.splitlines()) == 1


@pytest.mark.parametrize("deleted", [{1}, {2}, {1, 2}])
def test_any_lines_of_a_saved_file_may_be_deleted(tmp_path, deleted):
    lines = written([Prompt(**CLICK | {"frame": frame}) for frame in (1, 2)], tmp_path).splitlines()
    (tmp_path / "p.json").write_text("\n".join(line for at, line in enumerate(lines) if at not in deleted))
    assert {prompt.frame for prompt in read_prompts(tmp_path / "p.json").prompts} == {1, 2} - deleted

import json
import threading

import numpy as np
import pytest

import firesentry_data as fs
from firesentry_data.segment.patches import spread_points
from firesentry_data.steps.annotating import writing
from firesentry_data.store.dataset import open_store
from tests.making import fires, iou, snapshot, write_masks
from tests.viewer.visiting import CLICKED, RefusedError, filled, fire, saved_prompts

RUN = {"first": CLICKED, "last": CLICKED + 1, "auto": False}


def click(client, points, labels, number=1001, frame=CLICKED, layer="sam2", replaces=()):
    clicks = {"object": number, "points": points, "labels": labels, "replaces": replaces}
    client("PUT", "label/clicks", clicks, layer=layer, frame=frame)


def write_prompts(store, prompts):
    store.with_suffix(".prompts").mkdir(exist_ok=True)
    (store.with_suffix(".prompts") / "sam2.json").write_text(json.dumps({"prompts": prompts}))


def test_clicks_leave_every_other_prompt_as_it_was(client, burned):
    others = [
        {"region": "A", "frame": 2, "object": 7, "mask": "drawn.png"},
        {"region": "A", "frame": CLICKED, "object": 1, "points": [[5, 5]], "automatic": True},
        {"region": "A", "frame": CLICKED, "object": 2, "box": [1, 1, 9, 9]},
        {"region": "B", "frame": CLICKED, "object": 2, "points": [[3, 3]]},
    ]
    write_prompts(burned, others)
    click(client, [[4, 4], [20, 20]], [1, 0], number=2)
    added = {"region": "A", "frame": CLICKED, "object": 2, "points": [[4, 4], [20, 20]], "labels": [1, 0]}
    assert saved_prompts(burned) == [*others[:3], added, others[3]]
    listed = client.get("label/prompts", layer="sam2")
    assert (len(listed["prompts"]), listed["automatic"], listed["auto"]) == (3, 1, False)
    with pytest.raises(RefusedError, match="has a mask as its prompt"):
        click(client, [[4, 4]], [1], number=7, frame=2)
    with pytest.raises(RefusedError, match="changed in another tab"):
        click(client, [[9, 9]], [1], number=2)
    click(client, [], [], number=2, replaces=added["points"])
    assert saved_prompts(burned) == others


def test_what_must_not_be_replaced_is_not(client, burned):
    write_prompts(burned, [{"region": "A", "frame": "one"}])
    before = snapshot(burned.parent)
    for changes, cause in [
        ({}, "sam2.json is not a prompts file"),
        ({"layer": "truth"}, "is not SAM2's"),
        ({"layer": "threshold"}, "is not SAM2's"),
        ({"layer": "../up"}, "cannot name a layer"),
        ({"layer": "new", "points": [[96, 0]]}, "outside the frame"),
        ({"layer": "new", "labels": [1, 0]}, "as many labels"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            click(client, **{"points": [[4, 4]], "labels": [1]} | changes)
    with pytest.raises(RefusedError, match="is not SAM2's"):
        client("POST", "label/propagate", RUN, layer="truth")
    assert snapshot(burned.parent) == before


@pytest.mark.usefixtures("sam2")
def test_the_preview_is_the_mask_that_annotate_makes_of_the_saved_file(client, burned):
    main, spot = fires(fire(burned, "truth", CLICKED))
    click(client, [*spread_points(main, 3), (3, 3)], [1, 1, 1, 0])
    click(client, spread_points(spot, 1), [1], number=1002)
    outlines = client.get("label/outlines", layer="sam2", frame=CLICKED)
    assert iou(filled(outlines["1001"]), main) > 0.8
    # Under another name it shares no saved work with the preview.
    file = burned.with_suffix(".prompts") / "sam2.json"
    fs.annotate(burned, prompts=file, frames=slice(CLICKED, CLICKED + 1), accumulate=False, layer="again")
    assert (filled(outlines["1001"]) | filled(outlines["1002"]) == fire(burned, "again", CLICKED)).all()


@pytest.mark.usefixtures("sam2")
def test_a_negative_click_takes_out_a_fire_that_was_found_automatically(client, burned):
    main, spot = fires(fire(burned, "truth", CLICKED))
    client("POST", "label/propagate", RUN | {"auto": True}, layer="sam2")
    assert client.finished_job()["state"] == "done"
    automatic, before = saved_prompts(burned), fire(burned, "sam2", CLICKED)
    assert before[spot].mean() > 0.5
    client("POST", "label/propagate", RUN | {"first": CLICKED + 1}, layer="sam2")
    assert f"would vanish from these. Propagate from frame {CLICKED} to" in client.finished_job()["message"]

    click(client, spread_points(spot & before, 1), [0])
    foreseen = filled(client.get("label/removed", layer="sam2", frame=CLICKED))
    client("POST", "label/propagate", RUN, layer="sam2")
    assert client.finished_job()["state"] == "done"
    after = fire(burned, "sam2", CLICKED)
    assert after[spot].mean() < 0.1
    assert (after[main] == before[main]).all()
    assert iou(foreseen, before & ~after) > 0.9
    assert [each for each in saved_prompts(burned) if each.get("automatic")] == automatic


@pytest.mark.usefixtures("sam2")
def test_a_layer_keeps_its_settings_and_can_take_back_the_prompts_of_another_file(client, burned, tmp_path):
    true = fire(burned, "truth", CLICKED)
    points = {"region": "A", "frame": CLICKED, "object": 1, "points": [list(*spread_points(true, 1))]}
    mask = {"region": "A", "frame": CLICKED, "object": 2, "mask": write_masks(tmp_path, {0: true}) / "0.png"}
    options = {"frames": slice(CLICKED, CLICKED + 1), "accumulate": False, "causal": True}
    fs.annotate(burned, prompts=fs.Prompts(prompts=[points, mask]), **options)
    listed = client.get("label/prompts", layer="sam2")
    assert (listed["unsaved"], listed["auto"], listed["span"]) == (2, False, [CLICKED, CLICKED])
    client("POST", "label/restore", layer="sam2")
    assert (saved_prompts(burned), client.get("label/prompts", layer="sam2")["unsaved"]) == ([points], 1)
    client("POST", "label/propagate", RUN, layer="sam2")
    assert client.finished_job()["state"] == "done"
    made = fs.info(burned).regions["A"].layers["sam2"]
    assert (made.meaning, made.causal, made.labelled_frames) == ("active", True, 2)


@pytest.mark.usefixtures("sam2")
def test_cancelling_leaves_the_store_as_it_was(client, burned, monkeypatch):
    reached, label = threading.Event(), writing.Labeller.__call__

    def stalled(*arguments, **options):
        reached.set()
        assert client.viewer._site.jobs._cancelled.wait(60)
        return label(*arguments, **options)

    click(client, spread_points(fire(burned, "truth", CLICKED), 1), [1])
    before = snapshot(burned)
    with monkeypatch.context() as patch:
        patch.setattr(writing.Labeller, "__call__", stalled)
        client("POST", "label/propagate", RUN, layer="sam2")
        assert reached.wait(60)
        assert client.get("pulse")["job"]["share"] == 1
        with pytest.raises(RefusedError, match="is being labelled"):
            click(client, [], [])
        client("POST", "label/cancel")
    assert (client.get("pulse")["job"]["state"], snapshot(burned)) == ("cancelled", before)
    client("POST", "label/propagate", RUN, layer="sam2")
    assert client.finished_job()["state"] == "done"
    assert np.flatnonzero((open_store(burned).region("A").layer("sam2").read() == 1).any((1, 2))).tolist() == [20, 21]


def test_a_run_that_fails_says_why(client):
    client("POST", "label/propagate", RUN, layer="sam2")
    assert "Click on the fire first" in client.finished_job()["message"]

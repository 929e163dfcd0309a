import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics

from firesentry_data.metrics.counts import Counts, count
from firesentry_data.metrics.errors import squared_error

stored_masks = arrays(np.uint8, (3, 4, 5), elements=st.sampled_from([0, 1, 255]), fill=st.nothing())


@given(stored_masks, stored_masks)
def test_pooled_scores_agree_with_scikit_learn(prediction, reference):
    both = (prediction != 255) & (reference != 255)
    ours, true = prediction[both], reference[both]
    assume(len(set(ours)) == len(set(true)) == 2)
    total = sum(map(count, prediction, reference), Counts())
    assert [[total.tn, total.fp], [total.fn, total.tp]] == metrics.confusion_matrix(true, ours).tolist()
    assert total.accuracy == pytest.approx(metrics.accuracy_score(true, ours))
    assert total.iou == pytest.approx(metrics.jaccard_score(true, ours))
    assert total.miou == pytest.approx(metrics.jaccard_score(true, ours, average="macro"))
    assert total.commission == pytest.approx(1 - metrics.precision_score(true, ours))
    assert total.omission == pytest.approx(1 - metrics.recall_score(true, ours))
    assert total.pixels_left_out + 20 * total.frames_left_out == (~both).sum()


def test_scores_without_fire_are_undefined():
    empty = count(np.zeros((2, 2), bool), np.zeros((2, 2), bool))
    assert (empty.accuracy, empty.iou, empty.miou, empty.commission, empty.omission) == (1, None, None, None, None)


def test_squared_error_counts_valid_pixels_only():
    prediction = np.uint8([[[0, 0, 0], [255, 255, 255]]])
    error = squared_error(prediction, np.full((1, 2, 3), 51, np.uint8), np.array([[True, False]]), peak=255)
    assert error.mean == pytest.approx(0.04)
    assert error.psnr == pytest.approx(13.9794)

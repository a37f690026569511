from itertools import combinations

import numpy as np
import pytest

from covey.report.key import looks_of

# Machado, Oliveira and Fernandes (2009): linear RGB as seen without red or without green cones.
BLINDNESS = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}
TO_XYZ = np.array([[0.412, 0.358, 0.180], [0.213, 0.715, 0.072], [0.019, 0.119, 0.950]])


def seen_in_lab(colour, blindness):
    linear = (np.array(list(bytes.fromhex(colour[1:]))) / 255) ** 2.2
    x, y, z = np.cbrt(TO_XYZ @ (blindness @ linear).clip(0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("blindness", BLINDNESS)
def test_colour_blind_readers_can_tell_the_colours_apart(blindness):
    looks = looks_of(range(9))
    seen = [seen_in_lab(looks[id].colour, np.array(BLINDNESS[blindness])) for id in range(9)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 10


def test_a_cluster_keeps_its_colour_when_others_go():
    assert looks_of([1, 4])[4] == looks_of(range(5))[4]


@pytest.mark.parametrize("ids", [[0, 9, 18, 27], range(63), range(0, 189, 3)])
def test_no_two_clusters_look_alike(ids):
    assert len(set(looks_of(ids).values())) == len(ids) + 1

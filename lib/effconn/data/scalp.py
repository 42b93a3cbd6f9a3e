"""Where the sensors of MNE's objects are on the head."""

from typing import Any

import numpy as np

INSIDE = ("seeg", "ecog", "dbs")  # kinds of channel that are not on the scalp


def scalp_of(data: Any) -> dict[str, tuple[float, float]]:
    """Each sensor that has a place, seen from above with the nose up.

    The projection is azimuthal and equidistant: the crown is at 0, and the level of the ears at 1.
    """
    places = {}
    for channel, kind in zip(data.info["chs"], data.get_channel_types()):
        x, y, z = channel["loc"][:3]
        if kind not in INSIDE and np.linalg.norm([x, y, z]) > 0:
            spot = np.arctan2(np.hypot(x, y), z) / (np.pi / 2) * np.exp(1j * np.arctan2(y, x))
            places[channel["ch_name"]] = round(spot.real, 4), round(spot.imag, 4)
    return places

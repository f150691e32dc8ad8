import math
import struct

import msgpack
import pytest

from host.controller import Controller
from protocol.controller_file import seal, unseal
from protocol.errors import InputError


def test_a_controller_survives_its_file(make_controller, tmp_path):
    controller = make_controller(robot="pioneer", world={"size": [5, 5]})
    controller.save(tmp_path / "a.controller")
    loaded = Controller.load(tmp_path / "a.controller")
    assert (loaded.setup, loaded.to_bytes()) == (controller.setup, controller.to_bytes())


def test_every_cut_and_every_flipped_byte_is_noticed(make_controller):
    data = make_controller().to_bytes()
    for place in range(len(data)):
        with pytest.raises(InputError, match="cut short"):
            unseal(data[:place])
        with pytest.raises(InputError):
            unseal(data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :])


def test_a_file_from_a_newer_release_says_so(make_controller):
    magic, version, *rest = msgpack.unpackb(make_controller().to_bytes())
    with pytest.raises(InputError, match="upgrade ethobot"):
        Controller.from_bytes(msgpack.packb([magic, version + 1, *rest]))


@pytest.mark.parametrize(
    "change",
    [
        {"sources": bytes([200] * 18)},
        {"targets": bytes(18)},
        {"weights": struct.pack("<f", math.nan) * 18},
        {"weights": b""},
        {"hidden": 10**6},
        {"sensors": 3},
        {"outputs": []},
        {"top_speed": 1.0},
    ],
)
def test_a_well_sealed_but_wrong_program_is_refused(make_controller, change):
    fields = unseal(make_controller().to_bytes())
    with pytest.raises(InputError):
        Controller.from_bytes(seal(fields | {"program": fields["program"] | change}))

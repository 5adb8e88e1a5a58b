import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.gate.pictures import LARGEST_SENT_BYTES, sendable
from firstlaw.robots.frames import encode_jpeg
from tests.support.recordings import SECRET, phone_photo, picture


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def saved(kind, image=None, **options):
    file = io.BytesIO()
    (image or PIL.Image.new("RGB", (32, 24))).save(file, kind, **options)
    return file.getvalue()


def png_with_text():
    text = PIL.PngImagePlugin.PngInfo()
    text.add_text("Location", SECRET.decode())
    return saved("PNG", pnginfo=text)


CARRIERS = {
    **{f"exif in {kind}": phone_photo(kind=kind) for kind in ("JPEG", "PNG", "WEBP")},
    "comment": saved("JPEG", comment=SECRET),
    "colour profile": saved("JPEG", icc_profile=SECRET),
    "text": png_with_text(),
    "after a JPEG": picture(9, "JPEG") + SECRET + b"\xff\xd9",
    "after a PNG": picture(9) + SECRET,
}


@pytest.mark.parametrize("name", CARRIERS)
def test_no_metadata_survives_and_a_second_pass_changes_nothing(name):
    assert SECRET in CARRIERS[name]
    sent = sendable(CARRIERS[name])
    assert SECRET not in sent and not opened(sent).getexif()
    assert sendable(sent) is sent


def test_a_camera_frame_is_passed_on_as_it_is():
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    for frame in (encode_jpeg(noise), picture(9), saved("JPEG", progressive=True)):
        assert sendable(frame) is frame


def test_a_12_megapixel_photo_is_turned_upright_and_scaled():
    image = opened(sendable(phone_photo((4000, 3000)))).convert("L")
    assert image.size == (1440, 1920)
    assert image.getpixel((1400, 40)) > 240 > image.getpixel((40, 40))


def test_a_png_too_heavy_for_a_server_becomes_a_jpeg():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1300, 3), np.uint8)
    heavy = saved("PNG", PIL.Image.fromarray(noise), compress_level=0)
    assert len(sendable(heavy)) < LARGEST_SENT_BYTES < len(heavy)


def test_heic_is_named_and_not_called_damaged():
    with pytest.raises(InputError, match=r"^red: HEIC is a format .* Export a JPEG\.$"):
        sendable((Path(__file__).parent / "data/red.heic").read_bytes(), "red")


@settings(max_examples=100)
@given(st.sampled_from(sorted(CARRIERS)), st.integers(0, 800))
def test_a_file_cut_short_is_refused_or_still_loses_its_metadata(name, length):
    with suppress(InputError):
        assert SECRET not in sendable(CARRIERS[name][:length])

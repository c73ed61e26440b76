from functools import partial

import httpx
import pytest

from posefold.demo import sample
from posefold.errors import InputError


def test_a_wheel_with_another_hash_is_not_unpacked(monkeypatch, tmp_path):
    def answer(request):
        listing = {"files": [{"filename": sample._WHEEL, "url": "../wheel"}]}
        return (
            httpx.Response(200, content=b"other")
            if request.url.path.endswith("wheel")
            else httpx.Response(200, json=listing)
        )

    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=httpx.MockTransport(answer), trust_env=False))
    with pytest.raises(InputError, match="another hash"):
        sample.fetch_sample(tmp_path / "sample")
    assert not (tmp_path / "sample").exists()

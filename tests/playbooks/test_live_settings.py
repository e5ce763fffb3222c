"""`make test-live` has no controller to fall back on."""

import pytest

from support.stage import live_settings

SETTINGS = {"CONTROLLER_HOST": "127.0.0.1:1", "CONTROLLER_OAUTH_TOKEN": "token", "BIDE_LIVE_SCM_URL": "file:///repo"}


@pytest.mark.parametrize("missing", SETTINGS)
def test_each_missing_setting_is_named(missing, monkeypatch):
    for name, value in {**SETTINGS, "CONTROLLER_PASSWORD": "", missing: ""}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(pytest.UsageError, match=f"Set {missing}") as refusal:
        live_settings()
    assert str(refusal.value).count("Set ") == 1

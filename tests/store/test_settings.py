from pathlib import Path

import pytest

from jamel_workbench.records.errors import JamelError
from jamel_workbench.settings import load_settings


@pytest.fixture
def ini(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("JAMEL_PORT", "JAMEL_RUNS", "JAMEL_DATA", "JAMEL_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "settings.ini"


def test_a_flag_beats_a_variable_which_beats_the_file(ini, monkeypatch):
    ini.write_text("[jamel]\nport = 1001\n")
    assert load_settings(port=None).port == 1001
    monkeypatch.setenv("JAMEL_PORT", "1002")
    assert load_settings().port == 1002
    assert load_settings(port=1003).port == 1003


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff[jamel]\r\nruns = my 100% runs\r\n",
        '[Jamel]\nRUNS: "my 100% runs"  # where they go\n',
        "[jamel]\n  runs = my 100% runs  \n  port =\n\n[other]\ncolour = red\n",
        "[DEFAULT]\nlib_name = theirs\n[jamel]\nruns = my 100% runs\n",
    ],
)
def test_a_file_as_people_save_it_reads_the_same(ini, text):
    ini.write_bytes(text.encode())
    assert load_settings().runs == Path("my 100% runs")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[jamel]\nprot = 1\n", "Did you mean 'port'"),
        (b"[jamel]\nport = many\n", "Wrong setting 'port'"),
        (b"port = 1\n", r"\[jamel\] section"),
        (b"[DEFAULT]\nport = 1\n", r"\[jamel\] section"),
        ("[jamel]\nport = 1\n".encode("utf-16"), "must be UTF-8"),
    ],
)
def test_a_wrong_file_gets_one_clear_line(ini, content, message):
    ini.write_bytes(content)
    with pytest.raises(JamelError, match=message) as caught:
        load_settings()
    assert "\n" not in str(caught.value)


def test_the_data_folder_follows_the_cache(ini):
    assert load_settings(cache="/somewhere").data == Path("/somewhere/data")

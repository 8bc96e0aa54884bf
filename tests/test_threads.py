import pyarrow as pa
from series import series

import rss_cli


def test_long_data_gives_the_same_result_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr("rss_cli.stats.rows.CHUNK_CELLS", 500)
    frame, found = series(3000), []
    for cores in (1, 3):
        monkeypatch.setattr(pa, "cpu_count", lambda cores=cores: cores)
        found.append(rss_cli.select(frame).selection.model)
    assert found[0] == found[1]

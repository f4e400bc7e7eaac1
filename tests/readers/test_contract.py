"""What holds for every reader, on the samples and on the corpus."""

import csv

import pytest

from ctxcore import Policy, analyze, load, replay
from ctxcore.readers import READERS
from ctxcore.readers.records import Warnings, read_records
from tests.logs import SAMPLES


def check_contract(path):
    with path.open("rb") as file:
        records = list(read_records(file, Warnings()))
    session = load(path)
    assert [name for name, reader in READERS.items() if reader.claims(records)] == [session.format]
    last_line = path.read_bytes().count(b"\n") + 1
    for each in (session, replay(session, Policy(window_tokens=40_000))):
        for thread, report in zip(each.threads, analyze(each).threads, strict=True):
            assert [call.number for call in report.calls] == list(range(1, len(report.calls) + 1))
            for call in report.calls:
                assert sum(call.sections.values()) == call.input_tokens
                assert 0 <= call.noise_ratio <= 1
                assert 1 <= call.line <= last_line
            # Nothing leaves without a cut.
            cut = {(cut.call, block) for cut in thread.cuts for block in cut.left}
            for call, ended, started in thread.changes():
                left = {stay.block for stay in ended} - {stay.block for stay in started}
                assert {(call.number, block) for block in left} <= cut
    return session


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json*")), ids=lambda path: path.name)
def test_a_sample(path):
    assert check_contract(path).warnings == ()


@pytest.mark.parametrize("format", READERS)
def test_real_logs_give_the_manifests_figures(corpus, format):
    with (corpus / "logs/MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == "real"]
    rows = [row for row in rows if row["file"].startswith(f"{format}/")]
    assert rows
    for row in rows:
        report = analyze(check_contract(corpus / "logs" / row["file"]))
        calls = [call for thread in report.threads for call in thread.calls if not call.pending]
        cuts = [cut.kind for thread in report.threads for cut in thread.cuts]
        peak = str(max(call.input_tokens for call in calls)) if row["peak_tokens"] else ""
        found = (report.format, str(len(calls)), str(cuts.count("compaction")), peak)
        assert found == (format, row["model_calls"], row["compactions"], row["peak_tokens"]), row[
            "file"
        ]

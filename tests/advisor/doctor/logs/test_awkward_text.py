import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.doctor.finding import Evidence
from advisor.doctor.logs import MAX_LOG_BYTES, LogTooLarge, decode, read_log
from advisor.doctor.logs.rules import all_rules
from advisor.doctor.scripts import mended, read_script
from tests.support.properties import seeded

ERROR = "OSError: [Errno 122] Disk quota exceeded"


def quoted(log):
    return read_log(log).findings[0].evidence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1"])
def test_encodings(encoding):
    assert decode(f"café\n{ERROR}".encode(encoding)) == f"café\n{ERROR}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "a", "é\n", "#SBATCH \u2013time=5", f"{ERROR}\n" * 10_000 + "café\n"], ids=len
)
def test_short_texts_and_late_accents(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_coloured_log_is_not_taken_for_utf16():
    log = "\x1b[1mx\x1b[0m " * 5 + "é\n"
    assert decode(log.encode()) == log


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_typographic_dash_is_mended_in_either_encoding(encoding):
    script = read_script(decode("#!/bin/sh\n#SBATCH \u2013time=5\nls\n".encode(encoding)))
    assert mended(script, None).text == "#!/bin/sh\n#SBATCH --time=5\nls\n"


def test_broken_bytes_hide_no_error():
    bar = " 10%|██▏ | café\n".encode()
    assert decode(bar + "█".encode()[:2]) == bar.decode() + "\ufffd"
    for log in (bar[6:] + ERROR.encode(), bar[:-1] + b"\xff\x81\n" + ERROR.encode()):
        assert quoted(decode(log)) == (Evidence("log", 2, ERROR),)
    assert quoted(decode(bytes(5000) + b"\xfe\x01\n" + ERROR.encode())) == (Evidence("log", 2, ERROR),)


def test_the_limit():
    with pytest.raises(LogTooLarge, match="over 12 MB"):
        decode(bytes(MAX_LOG_BYTES + 1))
    with pytest.raises(LogTooLarge):
        read_log("x" * (MAX_LOG_BYTES + 1))


@pytest.mark.parametrize(
    ("log", "line"),
    [
        (f"a\r\nb\r\n{ERROR}\r\n", 3),
        (f"a\rb\r{ERROR}", 3),
        (f"a\n 10%|█  |\r 20%|██ |\r{ERROR}\n", 2),
        (f"a\x0c\x0b\x85\u2028\n{ERROR}", 2),
        ("\x1b[1mOSError\x1b[0m: [Errno 122] \x1b[38;5;9mDisk\x1b[0m quota exceeded\x07", 1),
        ("OSError: [Errno 122] [1;31mDisk quota exceeded[0m", 1),
    ],
)
def test_evidence_is_clean_and_numbered_as_in_an_editor(log, line):
    assert quoted(log) == (Evidence("log", line, ERROR),)


def test_a_huge_line_is_cut_around_the_error():
    (evidence,) = quoted("x " * 50_000 + ERROR + " y" * 50_000)
    assert ERROR in evidence.text
    assert (len(evidence.text), evidence.text[0], evidence.text[-1]) == (322, "…", "…")


def test_an_error_that_every_rank_repeats_is_quoted_once():
    assert [e.line for e in quoted("".join(f"[rank{n}]: {ERROR}\n" for n in range(8)))] == [1]


@pytest.mark.parametrize("width", range(40, 70, 3))
def test_wrapped_lines(width):
    line = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
    cut = "\n".join(textwrap.wrap("." * 10 + line, width))
    chopped = "\n".join((("." * 10) + line)[i : i + width] for i in range(0, len(line) + 10, width))
    assert {read_log(log).findings[0].cause for log in (cut, chopped)} == {"arch-unsupported"}


pieces = st.sampled_from([example for rule in all_rules() for example in rule.examples]) | st.text(
    max_size=30
)


@seeded
@given(st.lists(pieces, max_size=6), st.sampled_from(["\n", "\r", " ", ""]))
def test_any_mixture_gives_ordered_findings_with_printable_evidence(parts, joint):
    log = joint.join(parts) + "\n"
    findings = read_log(log).findings
    without_cause = [f.cause is None for f in findings]
    assert without_cause == sorted(without_cause)
    for evidence in (e for finding in findings for e in finding.evidence):
        assert 1 <= evidence.line <= log.count("\n")
        assert evidence.text.isprintable()


@seeded
@given(st.binary(max_size=200))
def test_an_error_is_found_after_any_junk(junk):
    data = b"start of the log\n" * 30 + junk + b"\n\n" + ERROR.encode()
    assert quoted(decode(data))[-1] == Evidence("log", data.count(b"\n") + 1, ERROR)


def test_no_break_spaces_from_a_web_page_are_spaces():
    assert quoted(ERROR.replace(" ", "\xa0")) == quoted(ERROR)

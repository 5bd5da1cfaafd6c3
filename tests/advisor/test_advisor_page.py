import pytest

pytestmark = pytest.mark.usefixtures("demo")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("vram_gb=24G", "The smallest card that fits</p>\n  <h2>V100S 32 GB"),
        ("vram_gb=24", "starts in about"),
        ("", "The portal chose the CPUs, the RAM and the time for you."),
        ("mode=batch", "#SBATCH --gres=gpu:titanv:1"),
        ("vram_gb=24", "It has 11.7 GB of GPU memory; you need 24 GB."),
        ("vram_gb=200", 'href="/advisor/?vram_gb=93.5"'),
        ("time=4", "reads that time as 4 min"),
        ("mem_gb=<b>", "System RAM</a>: Cannot read &quot;&lt;b&gt;&quot;"),
        ("partitions=nope", "no partition &quot;nope&quot;"),
        ("mem_gb=12x", 'value="12x"'),
    ],
)
def test_the_page_answers_without_javascript(client, query, words):
    assert words in client.get(f"/advisor/?{query}").text


def test_a_card_that_is_too_small_is_not_offered_another_build(client, demo):
    page = client.get("/advisor/?vram_gb=24&software=torch==2.14&format=text").text

    said = dict(line.strip().split("  ", 1) for line in page.partition("do not fit:\n")[2].splitlines())
    assert said["Titan V 12 GB"].strip() == "It has 11.7 GB of GPU memory; you need 24 GB."
    assert "build instead" in said["V100 32 GB"]

import pytest

pytestmark = pytest.mark.usefixtures("demo")


def ask(client, **need):
    return client.post("/api/v1/advice/", need, content_type="application/json")


def test_options_come_smallest_first_with_commands_and_rejections(client):
    reply = ask(client, vram_gb=40, gpus=2, cpus=8, mem_gb=64, time="4:00:00").json()

    assert [(each["card"], each["starts_now"]) for each in reply["options"]] == [
        ("l40s", True),
        ("a100-80gb", True),
        ("h100-nvl", False),
    ]
    first = reply["options"][0]
    assert (first["gres"], first["vram_mib"], first["compute_capability"]) == ("l40s", 46068, "8.9")
    assert first["srun"] == (
        "srun --partition=gpu --gres=gpu:l40s:2 --nodes=1 --cpus-per-task=8 --mem=64G "
        "--time=04:00:00 --pty bash"
    )
    assert all(f"#SBATCH {arg}\n" in first["sbatch"] for arg in first["args"])
    assert {each["card"]: each["reasons"][0]["code"] for each in reply["rejected"]} == dict.fromkeys(
        ["titan-v", "v100-32gb", "v100s"], "vram"
    )


def test_an_address_and_a_body_mean_the_same(client):
    by_address = client.get(
        "/api/v1/advice/?vram_gb=24+GB&time=1.5h&cpus=&partitions=gee&partitions[]=bstgpu&x11=1"
    ).json()
    by_body = ask(client, vram_gb=24, time=90, cpus=None, partitions=["gee", "bstgpu"], x11=True).json()

    assert by_address["need"] == by_body["need"]
    assert [each["srun"] for each in by_address["options"]] == [each["srun"] for each in by_body["options"]]
    assert [each["partition"] for each in by_body["options"]] == ["bstgpu", "gee"]
    assert by_body["options"][0]["srun"].endswith(" --time=01:30:00 --x11 --pty bash")
    assert "--x11" not in by_body["options"][0]["args"]


def test_blanks_get_defaults_that_the_answer_shows(client):
    first = client.post("/api/v1/advice/", content_type="application/json").json()["options"][0]

    assert (first["card"], first["cpus"], first["mem_gb"], first["time"]) == ("titan-v", 4, 16, "02:00:00")
    assert first["defaults"] == ["cpus", "mem_gb", "time"]


def test_when_nothing_fits_the_nearest_need_does(client):
    reply = ask(client, vram_gb=100)

    nearest = reply.json()["nearest"]
    assert (reply.status_code, reply.json()["options"]) == (200, [])
    assert [each["card"] for each in ask(client, **nearest["need"]).json()["options"]] == ["h100-nvl"]


@pytest.mark.parametrize(
    ("need", "words"),
    [
        ({"vram": 24}, "Did you mean vram_gb?"),
        ({"vram_gb": "lots"}, "Write a size such as 24"),
        ({"vram_gb": -1}, "Write a size such as 24"),
        ({"vram_gb": "NaN"}, "Write a size such as 24"),
        ({"vram_gb": 24000}, "If it is in MB, add the unit"),
        ({"vram_gb": True}, "Give a number or text"),
        ({"mem_gb": 0}, "Give more than 0"),
        ({"gpus": 0}, "from 1 to 1,024"),
        ({"gpus": 1.5}, "from 1 to 1,024"),
        ({"time": "0"}, "from a minute to 365 days"),
        ({"time": "9" * 5000}, "Write a time such as 2h"),
        ({"min_compute_capability": "ampere"}, "such as 7.0"),
        ({"partitions": ["gpus"]}, "Did you mean gpu?"),
        ({"partitions": ["gpu"] * 501}, "at most 500"),
        ({"account": "a; rm -rf ~"}, "letters, digits"),
    ],
)
def test_bad_input_is_refused_with_the_field_and_the_way_out(client, need, words):
    reply = ask(client, **need)

    assert reply.status_code == 400
    assert words in reply.json()["error"]["fields"][next(iter(need))][0]

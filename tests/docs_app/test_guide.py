from django.utils.html import strip_tags

from tests.support.clusters import collect_lines, node_line


def test_tables_and_commands_follow_the_inventory(db, client):
    collect_lines(node_line("n1", "gpu:4", "a40", "main"), node_line("n2", "gpu:4", "l4", "main"))
    guide = strip_tags(client.get("/guide/").text)
    assert "srun --partition=main --gres=gpu:1 --constraint=l4 " in guide
    assert "--partition=main --gres=gpu:1 --constraint=a40" in guide

    collect_lines(node_line("n1", "gpu:t4:4", partitions="new"))

    guide = strip_tags(client.get("/guide/").text)
    assert "#SBATCH --gres=gpu:t4:1" in guide
    assert "A40" not in guide
    assert "{{" not in guide

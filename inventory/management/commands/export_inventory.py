from typing import Any

from inventory.management.base import ClusterCommand
from inventory.models import Cluster
from inventory.sheet.export import export_inventory


class Command(ClusterCommand):
    help = "Print the inventory as CSV, in the form that import_inventory reads."

    def handle(self, *args: Any, cluster: str | None, **options: Any) -> None:
        self.stdout.write(export_inventory(Cluster.objects.get(pk=self.cluster(cluster).id)), ending="")

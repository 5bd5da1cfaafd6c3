from inventory.admin import cards, clusters, nodes, partitions

__all__ = ["cards", "clusters", "nodes", "partitions"]

"""Agents' reports as JSON, for tests of what the portal makes of them."""

from portal.models import ApiToken


def gpu(name="Tesla V100-SXM2-32GB", mib=32768, capability="7.0", **readings):
    facts = {"name": name, "memory_mib": mib, "compute_capability": capability}
    return facts | {"memory_used_mib": 0, "utilisation": 0, "processes": []} | readings


def mig_slice(profile, mib, **readings):
    return {"profile": profile, "memory_mib": mib, "processes": []} | readings


def process(job, mib, user="ada"):
    return {"pid": 1, "job": job, "user": user, "memory_mib": mib}


def node_report(node, *gpus, **fields):
    numbered = [{"index": index} | each for index, each in enumerate(gpus)]
    return {"node": node, "driver": "550.54.15", "cuda": "12.4", "gpus": numbered} | fields


def bearer(user, scope):
    return {"Authorization": f"Bearer {ApiToken(user=user, name='test', scope=scope).issue()}"}

"""Short records in the layout of `scontrol show`. A key set to None is left out."""


def _record(first_line, defaults, changes):
    pairs = (f"{key}={value}" for key, value in (defaults | changes).items() if value is not None)
    return "\n   ".join([first_line, *pairs]) + "\n\n"


def node_text(name="g1", **changes):
    defaults = {
        "CoresPerSocket": 8,
        "CPUAlloc": 4,
        "CPUTot": 32,
        "CPULoad": "3.50",
        "AvailableFeatures": "ib,GPU_MEM:16GB",
        "Gres": "gpu:t4:2(S:0-1)",
        "GresUsed": "gpu:t4:1(IDX:0)",
        "OS": "Linux 6.1.0 #1 SMP x=y",
        "RealMemory": 64000,
        "AllocMem": 8000,
        "FreeMem": "N/A",
        "Sockets": 2,
        "State": "MIXED",
        "ThreadsPerCore": 2,
        "Owner": "N/A",
        "Partitions": "gpu,short",
    }
    return _record(f"NodeName={name}", defaults, changes)


def partition_text(name="gpu", **changes):
    defaults = {"AllowGroups": "ALL", "QoS": "N/A", "MaxTime": "UNLIMITED", "Nodes": "g1", "State": "UP"}
    return _record(f"PartitionName={name}", defaults, changes)


def job_text(ids="7", name="train", **changes):
    defaults = {
        "UserId": "ada(1000) GroupId=lab(1000)",
        "Priority": 50,
        "JobState": "PENDING",
        "Reason": "Resources",
        "TimeLimit": "02:00:00",
        "StartTime": "Unknown",
        "Partition": "gpu",
        "ExcNodeList": "(null)",
        "NumNodes": "1-1",
        "NumCPUs": 4,
        "NumTasks": 1,
        "ReqTRES": "cpu=4,mem=8G,node=1",
        "Features": "(null)",
        "Command": "(null)",
    }
    return _record(f"JobId={ids} JobName={name}", defaults, changes)

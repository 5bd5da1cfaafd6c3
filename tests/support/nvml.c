/* A libnvidia-ml.so.1 for tests. It lets the real pynvml run where there is no GPU.
 *
 * Every call reads the file that TEST_NVML_FILE names, so a test can change the cards at any time.
 * Its lines are "DEVICE KEY VALUE". Device 0 is the system, 100 the first card and 101 its first MIG slot.
 * A missing key is an unsupported reading, and the value "!N" is NVML's error N.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };
enum { SYSTEM = 0, CARD_STEP = 100, MIG_SLOTS = 7, VALUE_SIZE = 16384 };

typedef uintptr_t Device;
typedef unsigned long long Big;
typedef struct { Big total, free, used; } Memory;
typedef struct { unsigned version; Big total, reserved, free, used; } MemoryV2;
typedef struct { unsigned pid; Big bytes; unsigned gpu_instance, compute_instance; } Process;
typedef struct { unsigned engines[6], gpu_slices, compute_slices; Big memory_mib; } Attributes;

static int users;
static char value[VALUE_SIZE];

#define MIB(count) ((Big)(count) << 20)
#define TRY(call) do { int status = (call); if (status) return status; } while (0)

static int look_up(Device device, const char *key) {
    static char line[VALUE_SIZE];
    char start[64];
    int length = snprintf(start, sizeof start, "%u %s ", (unsigned)device, key), status = NOT_SUPPORTED;
    FILE *file = fopen(getenv("TEST_NVML_FILE"), "r");
    if (!file) abort();
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, start, length)) continue;
        line[strcspn(line, "\n")] = 0;
        strcpy(value, line + length);
        status = value[0] == '!' ? atoi(value + 1) : SUCCESS;
    }
    fclose(file);
    return status;
}

static int get(Device device, const char *key) { return users ? look_up(device, key) : UNINITIALIZED; }

static int text(Device device, const char *key, char *out, unsigned size) {
    TRY(get(device, key));
    return (unsigned)snprintf(out, size, "%s", value) < size ? SUCCESS : INSUFFICIENT_SIZE;
}

static int number(Device device, const char *key, unsigned *out) {
    TRY(get(device, key));
    *out = strtoul(value, NULL, 10);
    return SUCCESS;
}

/* Pairs of a process id and its MiB. -1 MiB is NVML's "not available". */
static int processes(Device device, unsigned *room, Process *out) {
    unsigned count = 0, pid;
    int mib, length;
    TRY(get(device, "processes"));
    FILE *log = fopen(getenv("TEST_NVML_LOG"), "a"); /* so that a test can wait for a sample */
    if (!log) abort();
    fputc('.', log);
    fclose(log);
    for (char *rest = value; sscanf(rest, "%u %d%n", &pid, &mib, &length) == 2; rest += length, count++)
        if (count < *room) out[count] = (Process){pid, mib < 0 ? ~0ULL : MIB(mib), 0, 0};
    int fits = count <= *room;
    *room = count;
    return fits ? SUCCESS : INSUFFICIENT_SIZE;
}

int nvmlInitWithFlags(unsigned flags) { (void)flags; TRY(look_up(SYSTEM, "init")); users++; return SUCCESS; }
int nvmlShutdown(void) { return users ? (users--, SUCCESS) : UNINITIALIZED; }
const char *nvmlErrorString(int status) { (void)status; return "an error of the test library"; }

int nvmlSystemGetDriverVersion(char *out, unsigned size) { return text(SYSTEM, "driver", out, size); }
int nvmlSystemGetCudaDriverVersion_v2(unsigned *out) { return number(SYSTEM, "cuda", out); }
int nvmlDeviceGetCount_v2(unsigned *out) { return number(SYSTEM, "count", out); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device *out) {
    *out = (index + 1) * CARD_STEP;
    return get(*out, "handle");
}

int nvmlDeviceGetName(Device device, char *out, unsigned size) { return text(device, "name", out, size); }
int nvmlDeviceGetUUID(Device device, char *out, unsigned size) { return text(device, "uuid", out, size); }
int nvmlDeviceGetPowerUsage(Device device, unsigned *out) { return number(device, "milliwatts", out); }
int nvmlDeviceGetUtilizationRates(Device device, unsigned *out) { return number(device, "utilisation", out); }

int nvmlDeviceGetTemperature(Device device, unsigned sensor, unsigned *out) {
    return sensor ? NOT_SUPPORTED : number(device, "temperature", out);
}

int nvmlDeviceGetCudaComputeCapability(Device device, int *major, int *minor) {
    TRY(get(device, "capability"));
    sscanf(value, "%d.%d", major, minor);
    return SUCCESS;
}

int nvmlDeviceGetTotalEccErrors(Device device, unsigned uncorrected, unsigned lifetime, Big *out) {
    TRY(lifetime ? NOT_SUPPORTED : get(device, uncorrected ? "uncorrected" : "corrected"));
    *out = strtoull(value, NULL, 10);
    return SUCCESS;
}

static int memory(Device device, MemoryV2 *out) {
    unsigned total, reserved, used;
    TRY(number(device, "mib", &total));
    TRY(number(device, "reserved", &reserved));
    TRY(number(device, "used", &used));
    *out = (MemoryV2){out->version, MIB(total), MIB(reserved), MIB(total - reserved - used), MIB(used)};
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(Device device, Memory *out) {
    MemoryV2 full = {0};
    TRY(memory(device, &full));
    *out = (Memory){full.total, full.free, full.used + full.reserved};
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(Device device, unsigned *room, Process *out) {
    return processes(device, room, out);
}

#ifndef OLD_DRIVER
int nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2 *out) { return memory(device, out); }

int nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned *room, Process *out) {
    return processes(device, room, out);
}
#endif

int nvmlDeviceGetMigMode(Device device, unsigned *current, unsigned *pending) {
    TRY(number(device, "mig", current));
    *pending = *current;
    return SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned *out) { (void)device; *out = MIG_SLOTS; return SUCCESS; }

int nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned slot, Device *out) {
    *out = device + 1 + slot;
    return get(*out, "handle") ? NOT_FOUND : SUCCESS;
}

int nvmlDeviceGetAttributes_v2(Device device, Attributes *out) {
    TRY(number(device, "gpu_slices", &out->gpu_slices));
    return number(device, "compute_slices", &out->compute_slices);
}

/*
 * A stand-in for libcuda that answers cudacfg's questions. It proves nothing about a driver.
 *
 * $DRIVER_GPUS has a line "SM BUS NAME" for each GPU that it lists, with - for an unknown bus. It
 * fails unless CUDA_VISIBLE_DEVICES is still $DRIVER_MASK. It creates $DRIVER_LOG when it is
 * loaded. $DRIVER_FAULT is slow, hang, crash or 802.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	NO_DEVICE = 100,
	UNKNOWN = 999
};

static struct {
	int sm;
	char bus[32], name[128];
} gpus[16];
static int gpu_count;

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

static int fault_is(const char *name)
{
	return strcmp(setting("DRIVER_FAULT"), name) == 0;
}

__attribute__((constructor)) static void leave_trace(void)
{
	FILE *log = fopen(setting("DRIVER_LOG"), "w");

	if (log)
		fclose(log);
}

int cuInit(unsigned flags)
{
	char *rest = (char *)setting("DRIVER_GPUS");

	while (fault_is("hang"))
		pause();
	if (fault_is("slow"))
		sleep(7);
	if (fault_is("crash"))
		abort();
	if (strcmp(setting("DRIVER_MASK"), setting("CUDA_VISIBLE_DEVICES")) != 0)
		return UNKNOWN;
	for (int length; (gpus[gpu_count].sm = (int)strtol(rest, &rest, 10));
	     rest += length, gpu_count++)
		if (sscanf(rest, "%31s %127[^\n]%n", gpus[gpu_count].bus, gpus[gpu_count].name,
		           &length) != 2)
			return UNKNOWN;
	return fault_is("802") ? 802 : gpu_count ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
	*version = 12040;
	return 0;
}

int cuDeviceGetCount(int *count)
{
	*count = gpu_count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, (size_t)size, "%s", gpus[device].name);
	return 0;
}

int cuDeviceGetPCIBusId(char *text, int size, int device)
{
	snprintf(text, (size_t)size, "%s", gpus[device].bus[0] == '-' ? "" : gpus[device].bus);
	return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	*value = attribute == 75 ? gpus[device].sm / 10 : gpus[device].sm % 10;
	return 0;
}

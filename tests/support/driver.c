/* A stand-in for libcuda that answers cudacfg's questions. $DRIVER_FAULT makes it misbehave. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fault_is(const char *name)
{
	const char *fault = getenv("DRIVER_FAULT");

	return fault && strcmp(fault, name) == 0;
}

int cuInit(unsigned flags)
{
	while (fault_is("hang"))
		pause();
	if (fault_is("crash"))
		abort();
	return fault_is("802") ? 802 : (int)flags;
}

int cuDriverGetVersion(int *version)
{
	*version = 12040;
	return 0;
}

int cuDeviceGetCount(int *count)
{
	*count = 1;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, (size_t)size, "Unlisted GPU %d", device);
	return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	*value = attribute == 75 ? 8 : 9;
	return device;
}

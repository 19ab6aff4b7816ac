#include "prove/nvrtc.h"

#include "base/pool.h"
#include "prove/abi.h"
#include "prove/part.h"

ABI_NVRTC_FUNCTIONS(PART_DECLARE)

void nvrtc_probe(void)
{
	static const char source[] = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }";
	struct _nvrtcProgram *program = NULL;
	size_t size = 0;
	int major = 0;
	int minor = 0;

	ABI_NVRTC_FUNCTIONS(PART_BIND)

	unsigned status = nvrtcCreateProgram(&program, source, "probe.cu", 0, NULL, NULL);

	nvrtcVersion(&major, &minor);
	if (!status)
		status = nvrtcCompileProgram(program, 0, NULL);
	if (!status)
		part_conclude(STAGE_PASSED, str_fmt("NVRTC %d.%d compiles a kernel", major, minor));
	nvrtcGetProgramLogSize(program, &size);

	char *log = pool_alloc(size + 1);

	nvrtcGetProgramLog(program, log);
	part_conclude(STAGE_FAILED, str_fmt("%s: %s", nvrtcGetErrorString(status), str_trim(log)));
}

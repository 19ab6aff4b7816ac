// The kernel of cudacfg's probe. It shows that nvcc, its host compiler and -arch work together.

// These are the headers in which glibc and libstdc++ have clashed with nvcc.
#include <cmath>
#include <cstring>
#include <functional>

static __global__ void reverse_and_scale(const float *in, float *out, int count)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	if (i < count)
		out[i] = 2 * in[count - 1 - i] + i;
}

extern "C" cudaError_t probe_launch(const float *in, float *out, int count)
{
	reverse_and_scale<<<(count + 127) / 128, 128>>>(in, out, count);
	return cudaGetLastError();
}

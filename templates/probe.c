/*
 * cudacfg's probe: a convolution, its two gradients and a matrix product on the GPU, each compared
 * with the same sums on the CPU. It uses only calls that are the same in cuDNN 5 to 9.
 *
 *   probe versions      needs no GPU: versions, and the files that are mapped
 *   probe load          the same with descriptor calls, which a JIT-only cuDNN lacks
 *   probe run [DEVICE]  goes on to compute, on one GPU or on each up to the first failure
 *
 * Exit status: 0 passed, 1 failed, 77 no GPU.
 *
 * PROBE_CUBLAS adds the matrix product, and PROBE_KERNEL the kernel of kernel.cu. With
 * PROBE_DIRECT this file is part of cudacfg, which then calls the libraries through dlsym().
 */
#ifndef PROBE_DIRECT
#define _POSIX_C_SOURCE 200809L
#include <cuda_runtime_api.h>
#include <cudnn.h>
#ifdef PROBE_CUBLAS
#include <cublas_v2.h>
#endif
#define HAS_CUBLAS 1
#endif

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* No two sizes are equal, so that no transposition or flip can go unnoticed. */
enum {
	BATCH = 2,
	CHANNELS = 5,
	HEIGHT = 7,
	WIDTH = 12,
	FILTERS = 8,
	FILTER_HEIGHT = 3,
	FILTER_WIDTH = 4,
	PAD_HEIGHT = 2,
	PAD_WIDTH = 1,
	STRIDE_HEIGHT = 1,
	STRIDE_WIDTH = 2,
	OUT_HEIGHT = (HEIGHT + 2 * PAD_HEIGHT - FILTER_HEIGHT) / STRIDE_HEIGHT + 1,
	OUT_WIDTH = (WIDTH + 2 * PAD_WIDTH - FILTER_WIDTH) / STRIDE_WIDTH + 1,

	X_SIZE = BATCH * CHANNELS * HEIGHT * WIDTH,
	W_SIZE = FILTERS * CHANNELS * FILTER_HEIGHT * FILTER_WIDTH,
	Y_SIZE = BATCH * FILTERS * OUT_HEIGHT * OUT_WIDTH,
	LARGEST = Y_SIZE > X_SIZE ? Y_SIZE : X_SIZE,

	ROWS = 13, /* of the matrix product */
	COLUMNS = 11,
	INNER = 17,

	EXIT_NO_GPU = 77
};

/*
 * Every input is a non-zero multiple of 1/16 between -1 and 1. That takes five bits, so it is exact
 * even in TF32's ten; each product is then exact, and so is each sum of a few hundred in a float.
 * A correct result has no error at all, and one product that is missing or doubled is off by at
 * least 1/256. The tolerance lies between the two, to allow for a library that rescales.
 */
#define TOLERANCE 1e-3

static float x[X_SIZE], w[W_SIZE], dy[Y_SIZE];
static double y_wanted[Y_SIZE], dx_wanted[X_SIZE], dw_wanted[W_SIZE];
static double largest_error;
static int is_on_device;

struct descriptors {
	cudnnTensorDescriptor_t x, y;
	cudnnFilterDescriptor_t w;
	cudnnConvolutionDescriptor_t convolution;
};

struct buffers {
	void *x, *w, *dy, *out;
};

/* The files that are mapped as code show whose code has run. cudacfg maps others to read them. */
static void print_mapped_files(void)
{
	static char line[8192], last[sizeof(line)];
	FILE *maps = fopen("/proc/self/maps", "r");

	while (maps && fgets(line, sizeof(line), maps)) {
		const char *path = strchr(line, '/');
		const char *name = path ? strrchr(path, '/') : "";

		if ((strncmp(name, "/libcu", 6) == 0 || strncmp(name, "/libnv", 6) == 0) &&
		    strstr(line, " r-xp ") && strcmp(path, last) != 0) {
			printf("mapped %s", path);
			snprintf(last, sizeof(last), "%s", path);
		}
	}
	last[0] = '\0';
	if (maps)
		fclose(maps);
}

/* _Exit, because after a failure the libraries' own clean-up may hang or hide the status. */
static void give_up(const char *what, const char *why, int code)
{
	size_t free_bytes, total_bytes;

	printf("failed %s: %s (error %d)\n", what, why, code);
	/* On a GPU that is nearly full, the libraries fail with errors that do not say so. */
	if (is_on_device && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess)
		printf("free-mib %d\n", (int)(free_bytes >> 20));
	print_mapped_files();
	fflush(stdout);
	_Exit(EXIT_FAILURE);
}

static void check_cuda(cudaError_t status, const char *call)
{
	if (status != cudaSuccess)
		give_up(call, cudaGetErrorString(status), (int)status);
}

static void check_cudnn(cudnnStatus_t status, const char *call)
{
	if (status != CUDNN_STATUS_SUCCESS)
		give_up(call, cudnnGetErrorString(status), (int)status);
}

#define CUDA(function, ...) check_cuda(function(__VA_ARGS__), #function)
#define CUDNN(function, ...) check_cudnn(function(__VA_ARGS__), #function)

static void fill(float *values, int count, unsigned state)
{
	int i;

	for (i = 0; i < count; i++) {
		int step;

		state = state * 1664525U + 1013904223U;
		step = (int)(state >> 27) - 16;
		values[i] = (float)(step < 0 ? step : step + 1) / 16;
	}
}

/* Each product of the convolution adds to the output and to both gradients. */
static void add_products(int n, int k, int p, int q)
{
	int out = ((n * FILTERS + k) * OUT_HEIGHT + p) * OUT_WIDTH + q;
	int tap;

	for (tap = 0; tap < W_SIZE / FILTERS; tap++) {
		int c = tap / (FILTER_HEIGHT * FILTER_WIDTH);
		int row = p * STRIDE_HEIGHT - PAD_HEIGHT + tap / FILTER_WIDTH % FILTER_HEIGHT;
		int column = q * STRIDE_WIDTH - PAD_WIDTH + tap % FILTER_WIDTH;
		int in = ((n * CHANNELS + c) * HEIGHT + row) * WIDTH + column;
		int weight = k * (W_SIZE / FILTERS) + tap;

		if (row < 0 || row >= HEIGHT || column < 0 || column >= WIDTH)
			continue;
		y_wanted[out] += (double)x[in] * (double)w[weight];
		dx_wanted[in] += (double)dy[out] * (double)w[weight];
		dw_wanted[weight] += (double)dy[out] * (double)x[in];
	}
}

static void compute_on_cpu(void)
{
	int i;

	fill(x, X_SIZE, 1);
	fill(w, W_SIZE, 2);
	fill(dy, Y_SIZE, 3);
	for (i = 0; i < Y_SIZE; i++)
		add_products(i / (FILTERS * OUT_HEIGHT * OUT_WIDTH),
		             i / (OUT_HEIGHT * OUT_WIDTH) % FILTERS, i / OUT_WIDTH % OUT_HEIGHT,
		             i % OUT_WIDTH);
}

static void describe(struct descriptors *d)
{
	static const int pad[] = { PAD_HEIGHT, PAD_WIDTH };
	static const int stride[] = { STRIDE_HEIGHT, STRIDE_WIDTH };
	static const int dilation[] = { 1, 1 };
	int n = 0, k = 0, p = 0, q = 0;

	CUDNN(cudnnCreateTensorDescriptor, &d->x);
	CUDNN(cudnnCreateTensorDescriptor, &d->y);
	CUDNN(cudnnCreateFilterDescriptor, &d->w);
	CUDNN(cudnnCreateConvolutionDescriptor, &d->convolution);
	CUDNN(cudnnSetTensor4dDescriptor, d->x, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, BATCH,
	      CHANNELS, HEIGHT, WIDTH);
	CUDNN(cudnnSetFilter4dDescriptor, d->w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, FILTERS,
	      CHANNELS, FILTER_HEIGHT, FILTER_WIDTH);
	/* The 2d form of this call gained an argument in cuDNN 6; the Nd form never changed. */
	CUDNN(cudnnSetConvolutionNdDescriptor, d->convolution, 2, pad, stride, dilation,
	      CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
	CUDNN(cudnnGetConvolution2dForwardOutputDim, d->convolution, d->x, d->w, &n, &k, &p, &q);
	if (n != BATCH || k != FILTERS || p != OUT_HEIGHT || q != OUT_WIDTH)
		give_up("cudnnGetConvolution2dForwardOutputDim", "the shape is wrong", 0);
	CUDNN(cudnnSetTensor4dDescriptor, d->y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, n, k, p, q);
}

static void print_versions(void)
{
	int runtime = 0;

#ifdef CUDNN_VERSION
	printf("cudnn-header %d\n", (int)CUDNN_VERSION);
	printf("cuda-header %d\n", (int)CUDART_VERSION);
#endif
	printf("cudnn-library %d\n", (int)cudnnGetVersion());
#if !defined(CUDNN_MAJOR) || CUDNN_MAJOR >= 6
	printf("cudnn-built-for %d\n", (int)cudnnGetCudartVersion());
#endif
	/* Older runtimes answer only when there is a driver. */
	if (cudaRuntimeGetVersion(&runtime) == cudaSuccess)
		printf("cuda-library %d\n", runtime);
}

static void *upload(const float *values, int count)
{
	size_t size = (size_t)count * sizeof(float);
	void *device = NULL;

	CUDA(cudaMalloc, &device, size);
	CUDA(cudaMemcpy, device, values, size, cudaMemcpyHostToDevice);
	return device;
}

/* The output starts as NaN, so that whatever a call leaves untouched fails. */
static void spoil(void *out)
{
	CUDA(cudaMemset, out, 0xff, LARGEST * sizeof(float));
}

static void compare(const char *what, const void *out, const double *wanted, int count)
{
	static float got[LARGEST];
	char why[128];
	int i;

	check_cuda(cudaDeviceSynchronize(), what);
	CUDA(cudaMemcpy, got, out, (size_t)count * sizeof(float), cudaMemcpyDeviceToHost);
	for (i = 0; i < count; i++) {
		double error = fabs((double)got[i] - wanted[i]);

		if (!(error <= TOLERANCE)) {
			snprintf(why, sizeof(why), "wrong result: element %d is %g, not %g", i,
			         (double)got[i], wanted[i]);
			give_up(what, why, 0);
		}
		largest_error = error > largest_error ? error : largest_error;
	}
}

/* Fixed algorithms, since the call that chooses one was replaced in cuDNN 8. */
#define FORWARD CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM
#define BACKWARD_DATA CUDNN_CONVOLUTION_BWD_DATA_ALGO_1
#define BACKWARD_FILTER CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1

static size_t workspace_size(cudnnHandle_t cudnn, const struct descriptors *d)
{
	size_t forward = 0, data = 0, filter = 0;

	CUDNN(cudnnGetConvolutionForwardWorkspaceSize, cudnn, d->x, d->w, d->convolution, d->y,
	      FORWARD, &forward);
	CUDNN(cudnnGetConvolutionBackwardDataWorkspaceSize, cudnn, d->w, d->y, d->convolution, d->x,
	      BACKWARD_DATA, &data);
	CUDNN(cudnnGetConvolutionBackwardFilterWorkspaceSize, cudnn, d->x, d->y, d->convolution,
	      d->w, BACKWARD_FILTER, &filter);
	return forward + data + filter + 1;
}

static void convolve(const struct descriptors *d, const struct buffers *b)
{
	const float one = 1, zero = 0;
	cudnnHandle_t cudnn;
	void *workspace = NULL;
	size_t size;

	CUDNN(cudnnCreate, &cudnn);
	size = workspace_size(cudnn, d);
	CUDA(cudaMalloc, &workspace, size);

	spoil(b->out);
	CUDNN(cudnnConvolutionForward, cudnn, &one, d->x, b->x, d->w, b->w, d->convolution, FORWARD,
	      workspace, size, &zero, d->y, b->out);
	compare("cudnnConvolutionForward", b->out, y_wanted, Y_SIZE);

	spoil(b->out);
	CUDNN(cudnnConvolutionBackwardData, cudnn, &one, d->w, b->w, d->y, b->dy, d->convolution,
	      BACKWARD_DATA, workspace, size, &zero, d->x, b->out);
	compare("cudnnConvolutionBackwardData", b->out, dx_wanted, X_SIZE);

	spoil(b->out);
	CUDNN(cudnnConvolutionBackwardFilter, cudnn, &one, d->x, b->x, d->y, b->dy, d->convolution,
	      BACKWARD_FILTER, workspace, size, &zero, d->w, b->out);
	compare("cudnnConvolutionBackwardFilter", b->out, dw_wanted, W_SIZE);

	CUDA(cudaFree, workspace);
	CUDNN(cudnnDestroy, cudnn);
}

#ifdef PROBE_CUBLAS
static void check_cublas(cublasStatus_t status, const char *call)
{
	if (status != CUBLAS_STATUS_SUCCESS)
		give_up(call,
		        status == CUBLAS_STATUS_ALLOC_FAILED ? "cuBLAS is out of memory"
		                                             : "cuBLAS refused",
		        (int)status);
}

/* The starts of x and w serve as column-major matrices. */
static void multiply(const struct buffers *b)
{
	const float one = 1, zero = 0;
	double wanted[ROWS * COLUMNS] = { 0 };
	cublasHandle_t cublas;
	int i, k;

	for (i = 0; i < ROWS * COLUMNS; i++)
		for (k = 0; k < INNER; k++)
			wanted[i] +=
				(double)x[k * ROWS + i % ROWS] * (double)w[i / ROWS * INNER + k];
	spoil(b->out);
	check_cublas(cublasCreate_v2(&cublas), "cublasCreate");
	check_cublas(cublasSgemm_v2(cublas, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLUMNS, INNER, &one,
	                            (const float *)b->x, ROWS, (const float *)b->w, INNER, &zero,
	                            (float *)b->out, ROWS),
	             "cublasSgemm");
	compare("cublasSgemm", b->out, wanted, ROWS * COLUMNS);
	check_cublas(cublasDestroy_v2(cublas), "cublasDestroy");
}
#endif

#ifdef PROBE_KERNEL
cudaError_t probe_launch(const float *in, float *out, int count);

static void launch(const struct buffers *b)
{
	static double wanted[X_SIZE];
	int i;

	for (i = 0; i < X_SIZE; i++)
		wanted[i] = 2 * (double)x[X_SIZE - 1 - i] + i;
	spoil(b->out);
	check_cuda(probe_launch((const float *)b->x, (float *)b->out, X_SIZE),
	           "the kernel's launch");
	compare("the kernel", b->out, wanted, X_SIZE);
}
#endif

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void run_on(int device, const struct descriptors *d)
{
	double start = milliseconds();
	struct cudaDeviceProp properties;
	cudaError_t status;
	struct buffers b;

	/* The name comes first, since selecting a busy GPU fails. */
	status = cudaGetDeviceProperties(&properties, device);
	printf("device %d %s\n", device, status == cudaSuccess ? properties.name : "unknown");
	check_cuda(status, "cudaGetDeviceProperties");
	CUDA(cudaSetDevice, device);
	is_on_device = 1;
	largest_error = 0;
	b.x = upload(x, X_SIZE);
	b.w = upload(w, W_SIZE);
	b.dy = upload(dy, Y_SIZE);
	CUDA(cudaMalloc, &b.out, LARGEST * sizeof(float));
#ifdef PROBE_KERNEL
	launch(&b);
#endif
	convolve(d, &b);
#ifdef PROBE_CUBLAS
	if (HAS_CUBLAS)
		multiply(&b);
#endif
	CUDA(cudaFree, b.x);
	CUDA(cudaFree, b.w);
	CUDA(cudaFree, b.dy);
	CUDA(cudaFree, b.out);
	is_on_device = 0;
	printf("result %g %.1f\n", largest_error, milliseconds() - start);
}

/* With no driver at all, the runtime says that it is too old, and gives its version as 0. */
static int count_devices(void)
{
	int count = 0, driver = 0;
	cudaError_t status = cudaGetDeviceCount(&count);

	if (status == cudaErrorInsufficientDriver &&
	    (cudaDriverGetVersion(&driver) != cudaSuccess || !driver)) {
		printf("no-gpu there is no driver\n");
		return 0;
	}
	/* Runtimes before 10.1 numbered their errors differently, so this goes by the text. */
	if (status == cudaSuccess
	            ? !count
	            : strstr(cudaGetErrorString(status), "no CUDA-capable device") != NULL) {
		printf("no-gpu the driver sees no GPU\n");
		return 0;
	}
	check_cuda(status, "cudaGetDeviceCount");
	return count;
}

static int run(int only_device, const struct descriptors *d)
{
	int count = count_devices();
	int device;

	if (!count)
		return EXIT_NO_GPU;
	if (only_device >= count)
		give_up("cudaSetDevice", "there is no GPU of that number", only_device);
	printf("devices %d\n", count);
	compute_on_cpu();
	for (device = 0; device < count; device++)
		if (only_device < 0 || device == only_device)
			run_on(device, d);
	print_mapped_files();
	printf("ran\n");
	return EXIT_SUCCESS;
}

/* A negative device means each. */
static int probe(const char *mode, int device)
{
	int has_descriptors = strcmp(mode, "versions") != 0;
	struct descriptors d;
	int status = EXIT_SUCCESS;

	setvbuf(stdout, NULL, _IOLBF, 0);
	print_versions();
	if (has_descriptors)
		describe(&d);
	print_mapped_files();
	printf("loaded\n");
	if (!has_descriptors)
		return status;
	if (strcmp(mode, "load") != 0)
		status = run(device, &d);
	CUDNN(cudnnDestroyConvolutionDescriptor, d.convolution);
	CUDNN(cudnnDestroyFilterDescriptor, d.w);
	CUDNN(cudnnDestroyTensorDescriptor, d.y);
	CUDNN(cudnnDestroyTensorDescriptor, d.x);
	return status;
}

#ifndef PROBE_DIRECT
int main(int argc, char **argv)
{
	return probe(argc > 1 ? argv[1] : "run", argc > 2 ? (int)strtol(argv[2], NULL, 10) : -1);
}
#endif

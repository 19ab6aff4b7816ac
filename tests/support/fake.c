/*
 * Tiny files with the bytes that identify the real ones, for layouts that cannot be installed.
 * helpers.bash builds each with one of these macros. detect.bats holds the same patterns to the
 * real libraries.
 */
#define TEXT(x) #x
#define EXPANDED(x) TEXT(x)

#if defined(CUDART)
int cudaRuntimeGetVersion(int *version)
{
	*version = CUDART;
	return 0;
}
#elif defined(CUDNN)
#if CUDNN >= 90000
const unsigned char cudnn_graph_version[] = { CUDNN % 100, CUDNN / 100 % 100, CUDNN / 10000, 0 };
#elif CUDNN >= 8000
const unsigned char cudnn_ops_infer_version[] = { CUDNN % 100, CUDNN / 100 % 10, CUDNN / 1000, 0 };
#endif
unsigned long cudnnGetVersion(void)
{
	return CUDNN;
}

unsigned long cudnnGetCudartVersion(void)
{
	return BUILT_FOR;
}
#elif defined(NVCC)
const char banner[] = "Cuda compilation tools, release " EXPANDED(NVCC) ", V" EXPANDED(NVCC) ".42";
#elif defined(STUB)
int cuInit(void)
{
	return 34;
}
#else
const int nothing_in_particular = 0;
#endif

/*
 * The smallest useful cuDNN program: it sets a convolution up, which needs no GPU, and prints the
 * CUDA libraries that it ended up with.
 *
 *	cc conv.c $(pkg-config --cflags --libs cudnn-env)
 */
#include <cudnn.h>
#include <stdio.h>
#include <string.h>

static int describe_convolution(int shape[4])
{
	const int pad[] = { 1, 1 }, stride[] = { 2, 2 }, dilation[] = { 1, 1 };
	cudnnTensorDescriptor_t image;
	cudnnFilterDescriptor_t filter;
	cudnnConvolutionDescriptor_t convolution;

	return cudnnCreateTensorDescriptor(&image) || cudnnCreateFilterDescriptor(&filter) ||
	       cudnnCreateConvolutionDescriptor(&convolution) ||
	       cudnnSetTensor4dDescriptor(image, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 3, 32,
	                                  32) ||
	       cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 8, 3, 3,
	                                  3) ||
	       cudnnSetConvolutionNdDescriptor(convolution, 2, pad, stride, dilation,
	                                       CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT) ||
	       cudnnGetConvolution2dForwardOutputDim(convolution, image, filter, &shape[0],
	                                             &shape[1], &shape[2], &shape[3]);
}

static void print_mapped_libraries(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[8192];

	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, " r-xp ") && strstr(line, "/libcud"))
			printf("mapped %s", strchr(line, '/'));
	if (maps)
		fclose(maps);
}

int main(void)
{
	int shape[4] = { 0 };
	int failed = describe_convolution(shape);

	printf("header %d, library %zu, output %dx%dx%dx%d\n", CUDNN_VERSION, cudnnGetVersion(),
	       shape[0], shape[1], shape[2], shape[3]);
	print_mapped_libraries();
	return failed || cudnnGetVersion() / 100 != CUDNN_VERSION / 100;
}

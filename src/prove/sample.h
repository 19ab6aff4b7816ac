/* The convolution that the graph API is given: its shape, its numbers and the right result. */
#ifndef CUDACFG_SAMPLE_H
#define CUDACFG_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Tensor cores need channels in multiples of eight. With this filter and these strides, no engine
 * can use Winograd's method or an FFT, which round.
 */
enum {
	BATCH = 2,
	CHANNELS = 32,
	HEIGHT = 9,
	WIDTH = 16,
	FILTERS = 64,
	FILTER_HEIGHT = 3,
	FILTER_WIDTH = 2,
	PAD_HEIGHT = 1,
	STRIDE_WIDTH = 2,
	OUT_HEIGHT = HEIGHT + 2 * PAD_HEIGHT - FILTER_HEIGHT + 1,
	OUT_WIDTH = (WIDTH - FILTER_WIDTH) / STRIDE_WIDTH + 1,
};

/* Sizes and strides are in the order N, C, H, W, whatever the order in memory. */
struct tensor {
	int64_t id;
	int64_t sizes[4], strides[4];
	float *values;
	void *on_device;
};

struct sample {
	struct tensor x, w, y;
};

/* The output starts as NaN, so that whatever an engine leaves untouched fails. */
struct sample sample_make(bool channels_last);

/* Concludes the part by comparing `y` with the CPU's sums, or with their absolute values. */
_Noreturn void sample_judge(const struct sample *sample, bool is_absolute);

size_t element_count(const struct tensor *tensor);

/* Exact for a sample's inputs and NaN, and for nothing else. */
uint16_t to_half(float value);
float from_half(uint16_t half);

#endif

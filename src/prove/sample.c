#include "prove/sample.h"

#include <math.h>

#include "base/pool.h"
#include "prove/part.h"

/*
 * Inputs are non-zero quarters from -1 to 1, so every sum is a small multiple of 1/16, and exact
 * even in half precision. One missing product is off by twice this.
 */
#define TOLERANCE (1.0 / 32)

static struct tensor tensor_of(bool channels_last, char id, int64_t n, int64_t c, int64_t h,
                               int64_t w)
{
	const int64_t first[] = { c * h * w, h * w, w, 1 };
	const int64_t last[] = { c * h * w, 1, w * c, c };
	struct tensor tensor = { .id = id, .sizes = { n, c, h, w } };

	memcpy(tensor.strides, channels_last ? last : first, sizeof(tensor.strides));
	tensor.values = pool_alloc((size_t)(n * c * h * w) * sizeof(float));
	return tensor;
}

size_t element_count(const struct tensor *tensor)
{
	return (size_t)(tensor->sizes[0] * tensor->strides[0]);
}

static float *element(const struct tensor *tensor, int n, int c, int h, int w)
{
	const int64_t *strides = tensor->strides;

	return tensor->values + n * strides[0] + c * strides[1] + h * strides[2] + w * strides[3];
}

static void fill(struct tensor *tensor, unsigned state)
{
	for (size_t i = 0; i < element_count(tensor); i++) {
		state = state * 1664525U + 1013904223U;

		int step = (int)(state >> 29) - 4;

		tensor->values[i] = (float)(step < 0 ? step : step + 1) / 4;
	}
}

struct sample sample_make(bool channels_last)
{
	struct sample sample = {
		.x = tensor_of(channels_last, 'x', BATCH, CHANNELS, HEIGHT, WIDTH),
		.w = tensor_of(channels_last, 'w', FILTERS, CHANNELS, FILTER_HEIGHT, FILTER_WIDTH),
		.y = tensor_of(channels_last, 'y', BATCH, FILTERS, OUT_HEIGHT, OUT_WIDTH),
	};

	fill(&sample.x, 1);
	fill(&sample.w, 2);
	for (size_t i = 0; i < element_count(&sample.y); i++)
		sample.y.values[i] = NAN;
	return sample;
}

/* The exponent moves by 112, and the fraction loses 13 zeros. */
uint16_t to_half(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return isnan(value) ? UINT16_MAX
	                    : (uint16_t)((bits >> 16 & 0x8000) |
	                                 (((bits & INT32_MAX) >> 13) - (112 << 10)));
}

float from_half(uint16_t half)
{
	int exponent = half >> 10 & 31;
	float size = (float)(exponent ? 1024 + half % 1024 : 2 * (half % 1024)) *
	             (float)(1U << exponent) / (1 << 25);

	return exponent == 31 ? NAN : half >> 15 ? -size : size;
}

static double sum_at(const struct sample *sample, int n, int k, int p, int q)
{
	double sum = 0;

	for (int tap = 0; tap < CHANNELS * FILTER_HEIGHT * FILTER_WIDTH; tap++) {
		int c = tap % CHANNELS;
		int r = tap / CHANNELS / FILTER_WIDTH;
		int s = tap / CHANNELS % FILTER_WIDTH;
		int row = p - PAD_HEIGHT + r;

		if (row >= 0 && row < HEIGHT)
			sum += (double)*element(&sample->x, n, c, row, q * STRIDE_WIDTH + s) *
			       (double)*element(&sample->w, k, c, r, s);
	}
	return sum;
}

void sample_judge(const struct sample *sample, bool is_absolute)
{
	double largest = 0;

	for (int i = 0; i < BATCH * FILTERS * OUT_HEIGHT * OUT_WIDTH; i++) {
		int n = i / (FILTERS * OUT_HEIGHT * OUT_WIDTH);
		int k = i / (OUT_HEIGHT * OUT_WIDTH) % FILTERS;
		int p = i / OUT_WIDTH % OUT_HEIGHT;
		int q = i % OUT_WIDTH;
		double got = *element(&sample->y, n, k, p, q);
		double sum = sum_at(sample, n, k, p, q);
		double wanted = is_absolute ? fabs(sum) : sum;

		if (!(fabs(got - wanted) <= TOLERANCE))
			part_conclude(
				STAGE_FAILED,
				str_fmt("wrong result: element %d is %g, not %g", i, got, wanted));
		largest = fabs(got - wanted) > largest ? fabs(got - wanted) : largest;
	}
	part_conclude(STAGE_PASSED, str_fmt("largest error %.2g", largest));
}

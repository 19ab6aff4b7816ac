/*
 * The probes for what frameworks use beyond the legacy API. Each runs in a child of its own, with
 * the libraries loaded already, and ends that child after printing one line: "outcome", a status as
 * stage_status_name() spells it, and a sentence.
 *
 * "failed" takes evidence that no mistake in these calls could give: a library that is missing, or
 * numbers that are wrong. Any other error is "inconclusive".
 */
#ifndef CUDACFG_PROVE_GRAPH_H
#define CUDACFG_PROVE_GRAPH_H

#include <stdbool.h>

enum graph_kind {
	GRAPH_FLOAT,
	GRAPH_HALF,
	GRAPH_COMPILED, /* half precision and fused, on an engine that cuDNN compiles with NVRTC */
};

/* A convolution through cuDNN's graph API. With a negative device it only builds the graph. */
_Noreturn void graph_probe(enum graph_kind kind, int device);

/* Compiles a kernel, which needs no GPU. */
_Noreturn void nvrtc_probe(void);

#endif

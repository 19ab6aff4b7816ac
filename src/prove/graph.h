/* The parts that try cuDNN's graph API. Each runs in a child, as part.h describes. */
#ifndef CUDACFG_PROVE_GRAPH_H
#define CUDACFG_PROVE_GRAPH_H

enum graph_kind {
	GRAPH_FLOAT,
	GRAPH_HALF,
	GRAPH_COMPILED, /* half precision and fused, on an engine that cuDNN compiles with NVRTC */
};

/* A convolution through cuDNN's graph API. With a negative device it only builds the graph. */
_Noreturn void graph_probe(enum graph_kind kind, int device);

#endif

/* The parts that try cuDNN's graph API. Each runs in a child, as part.h describes. */
#ifndef CUDACFG_GRAPH_H
#define CUDACFG_GRAPH_H

#include "prove/proof.h"

enum graph_kind {
	GRAPH_FLOAT,
	GRAPH_HALF,
	GRAPH_COMPILED, /* half precision and fused, on an engine that cuDNN compiles with NVRTC */
};

/*
 * What an error or a crash of unknown cause counts as. Frameworks run the two plain convolutions,
 * so an error in them on a GPU is a failure. In the fused one it may be a limit of cuDNN's.
 */
enum stage_status graph_status_of_error(enum graph_kind kind, int device);

/* A convolution through cuDNN's graph API. With a negative device it only builds the graph. */
_Noreturn void graph_probe(enum graph_kind kind, int device);

#endif

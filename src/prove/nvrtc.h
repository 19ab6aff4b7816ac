/* The part that tries NVRTC. It runs in a child, as part.h describes. */
#ifndef CUDACFG_NVRTC_H
#define CUDACFG_NVRTC_H

/* Compiles a kernel, which needs no GPU. */
_Noreturn void nvrtc_probe(void);

#endif

/* What the files of one package link, and which of them Python loads. */
#ifndef CUDACFG_EXTENSION_H
#define CUDACFG_EXTENSION_H

#include "scan/python/contents.h"

/* Completes one that has its package and its files. */
void extension_identify(const struct inventory *inventory, const struct python *python,
                        struct extension *extension, struct map *links_by_file);

/* A copy that is a consumer too, because those libraries of its own link CUDA statically. */
const struct extension *extension_using_gpu_in(const struct inventory *inventory,
                                               const struct python *python,
                                               const struct extension *extension,
                                               struct strlist libraries);

/* All that the imports of its modules do. */
struct import_trace extension_trace(struct machine *machine, const struct python *python,
                                    const struct extension *extension);

/* Whether it cannot be imported, or cannot work, without the file. */
bool extension_needs(struct machine *machine, const struct python *python,
                     const struct extension *extension, const char *path);

#endif

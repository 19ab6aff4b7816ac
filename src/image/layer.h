/* Laying the entries of a plain tar file on a tree. Only the headers are read. */
#ifndef CUDACFG_LAYER_H
#define CUDACFG_LAYER_H

#include "host/filetree.h"

/* The file has to stay open while the tree is used. `name` is for messages. */
bool layer_apply(struct file_tree *tree, const struct fs_file *tar, const char *name,
                 struct error *error);

#endif

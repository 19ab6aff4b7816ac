/* Sorts the interleaved lines of a launcher's output by who sent them. */
#ifndef CUDACFG_STREAM_H
#define CUDACFG_STREAM_H

#include "report/launcher.h"

struct sender {
	const char *label; /* a node, a set of nodes or a task's number; "" for unlabelled lines */
	char *text;        /* its lines, without the label */
	size_t length;
	const char *remark; /* its first line that is not empty, or NULL */
	bool is_announced;  /* by a heading, which no banner would be mistaken for */
};

LIST_OF(sender_list, struct sender);

struct stream {
	struct sender_list senders;
	struct notice_list notices;
};

/*
 * Knows the labels of srun, pdsh, clush and mpirun --tag-output, and the headings of clush -b,
 * dshbak and parallel-ssh -i. Fails if labels or lines of launchers exceed MAX_NODES.
 */
bool stream_split(const char *text, struct stream *stream);

#endif

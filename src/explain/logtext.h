/*
 * A log as people have it, turned into one flat run of clean text in constant memory. Line breaks
 * become spaces, so a message that a mail program wrapped is whole again; marks keep the lines.
 */
#ifndef CUDACFG_LOGTEXT_H
#define CUDACFG_LOGTEXT_H

#include "base/bounds.h"
#include "base/text.h"

enum {
	LOG_CONTEXT = 4 * KIB, /* what a reader may look at on either side of a place */
	LOG_BLOCK = 64 * KIB,
	LOG_CAPACITY = 3 * LOG_BLOCK + 2 * LOG_CONTEXT,
	LOG_MARKS = 16 * KIB,
};

struct line_mark {
	size_t offset; /* in the text */
	size_t number;
	size_t returns;  /* the CRs before it, which number the lines of a log that has no LF */
	bool is_listing; /* a line of source code, not a message */
};

struct logtext {
	/* Gets each stretch of the text once, from `start` up to `end`. */
	void (*read)(const struct logtext *log, size_t start, size_t end, void *context);
	void *context;

	char text[LOG_CAPACITY + 16];
	size_t length;
	size_t dropped; /* the length of the text that came before */
	struct line_mark marks[LOG_MARKS];
	size_t mark_count;

	size_t unread;
	size_t feeds, returns; /* the LFs and CRs so far */
	long listing_number;
	bool is_mid_line;

	char pending[LOG_BLOCK];
	size_t pending_length;
};

/* Feed any number of bytes of UTF-8 at a time, or a whole stream, and then finish. */
void logtext_feed(struct logtext *log, const char *bytes, size_t length);
bool logtext_feed_stream(struct logtext *log, int fd, const char *name, struct error *error);
void logtext_finish(struct logtext *log);

/* The mark of the line that holds that offset. */
const struct line_mark *logtext_line_at(const struct logtext *log, size_t offset);
/* Whether the text there is source code that the log quotes, and so no message. */
bool logtext_is_source(const struct logtext *log, size_t offset);
/* The offset at which that line ends. */
size_t logtext_line_end(const struct logtext *log, const struct line_mark *line);

#endif
